"""The update of weights from a gradient: Adam, SGD with momentum, and iRPROP-."""

import math
from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Flags, Floats, Floats2, Record
from wirebrain.engine.compiling import inline
from wirebrain.engine.matmul import clear
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import (
    Vector,
    at_least,
    at_most,
    fma,
    load,
    load_part,
    magnitude,
    splat,
    sqrt,
    store_part,
    total,
    where,
    with_sign,
)

EPSILON = 1e-8
RPROP_GROW, RPROP_SHRINK, RPROP_LEAST, RPROP_MOST = 1.2, 0.5, 1e-6, 50.0

# A stretch of weights that learn alike. `pace` multiplies the learning rate, and `l1` is the
# strength of a penalty on size. Frozen weights are in no stretch. If they read sparse inputs,
# `row` is the number of weights for each input, and otherwise 0.
STRETCH = np.dtype(
    [("start", "i8"), ("stop", "i8"), ("pace", "f8"), ("decay", "f8"), ("l1", "f8"), ("row", "i8")],
    align=True,
)


class Rule(IntEnum):
    ADAM = 0
    SGD = 1
    RPROP = 2


class Optimizer(NamedTuple):
    """`first` and `second` are Adam's moments; or the velocity; or the last gradient and step.

    A gradient that is longer than `clip`, unless that is 0, is shortened to it.
    """

    rule: int
    momentum: float
    second_momentum: float
    clip: float
    stretches: Annotated[Any, STRETCH, 1]
    first: Floats
    second: Floats


@inline
def _sign(x: Vector) -> Vector:
    return where(magnitude(x) > 0, with_sign(1, x), x)


@inline
def _update_span(
    optimizer: Optimizer,
    weights: Floats,
    gradients: Floats2,
    rate: float,
    scale: float,
    stretch: Record,
    unbias: tuple[float, float],
    start: int,
    stop: int,
) -> None:
    shards, stride = gradients.shape
    beta1, beta2 = optimizer.momentum, optimizer.second_momentum
    rate, l1 = rate * stretch.pace, stretch.l1
    kept = 1 - rate * stretch.decay
    for at in range(start, stop, WIDTH):
        gradient = load(gradients, at)
        for shard in range(1, shards):
            gradient += load(gradients, shard * stride + at)
        weight = load(weights, at)
        first, second = load(optimizer.first, at), load(optimizer.second, at)
        gradient *= scale
        if l1:
            gradient = fma(_sign(weight), l1, gradient)
        if optimizer.rule == Rule.ADAM:
            first = fma(gradient - first, 1 - beta1, first)
            second = fma(fma(gradient, gradient, -second), 1 - beta2, second)
            change = first * (rate * unbias[0]) / (sqrt(second * unbias[1]) + EPSILON)
        elif optimizer.rule == Rule.SGD:
            first = fma(first, beta1, gradient)
            change = first * rate
        else:
            agreement = _sign(first) * _sign(gradient)
            factor = where(agreement > 0, RPROP_GROW, where(agreement < 0, RPROP_SHRINK, 1))
            second = at_most(at_least(second * factor, RPROP_LEAST), RPROP_MOST)
            second = where(load(optimizer.second, at) > 0, second, rate)
            first = where(agreement < 0, 0, gradient)
            change = _sign(first) * second
        store_part(optimizer.first, at, first, stop - at)
        store_part(optimizer.second, at, second, stop - at)
        store_part(weights, at, fma(weight, kept, -change), stop - at)


@inline
def _length(optimizer: Optimizer, gradients: Floats2) -> float:
    squares = splat(0)
    for stretch in optimizer.stretches:
        for at in range(stretch.start, stretch.stop, WIDTH):
            gradient = splat(0)
            for shard in range(len(gradients)):
                gradient += load_part(gradients, shard * gradients.shape[1] + at, stretch.stop - at)
            squares = fma(gradient, gradient, squares)
    return math.sqrt(total(squares))


@inline
def _part_of(start: int, stop: int, part: int, parts: int) -> tuple[int, int]:
    share = (stop - start + parts - 1) // parts + 15 & -16
    return start + part * share, min(start + (part + 1) * share, stop)


@inline
def update(
    optimizer: Optimizer,
    weights: Floats,
    gradients: Floats2,
    touched: Flags,
    batch: Record,
    part: int,
) -> None:
    """Update one part of each stretch from the sum of the shards' gradients, taken in order.

    Of sparse inputs only the `touched` are updated, and their gradients go back to zero.
    """
    shards, number = len(gradients), float(batch.number)
    unbias = 1 / (1 - optimizer.momentum**number), 1 / (1 - optimizer.second_momentum**number)
    rate, scale = batch.rate, batch.scale
    if optimizer.clip:  # each part works it out for itself, which spares the threads a meeting
        scale = min(scale, optimizer.clip / _length(optimizer, gradients))
    first_input, last_input = _part_of(0, len(touched), part, shards)
    for stretch in optimizer.stretches:
        if not stretch.row:
            start, stop = _part_of(stretch.start, stretch.stop, part, shards)
            _update_span(optimizer, weights, gradients, rate, scale, stretch, unbias, start, stop)
            continue
        for column in range(first_input, last_input):
            if touched[column]:
                start = stretch.start + column * stretch.row
                stop = start + stretch.row
                _update_span(
                    optimizer, weights, gradients, rate, scale, stretch, unbias, start, stop
                )
                for shard in range(shards):
                    clear(gradients[shard], start, stretch.row)
    for column in range(first_input, last_input):
        touched[column] = False

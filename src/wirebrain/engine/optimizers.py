"""The update of weights from a gradient: Adam, SGD with momentum, and iRPROP-."""

from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Floats, Floats2, Record
from wirebrain.engine.compiling import inline
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import (
    Vector,
    at_least,
    at_most,
    fma,
    load,
    magnitude,
    sqrt,
    store_part,
    where,
    with_sign,
)

EPSILON = 1e-8
RPROP_GROW, RPROP_SHRINK, RPROP_LEAST, RPROP_MOST = 1.2, 0.5, 1e-6, 50.0

# A stretch of weights that learn alike. `pace` multiplies the learning rate, and `l1` is the
# strength of a penalty on size. Frozen weights are in no stretch.
STRETCH = np.dtype(
    [("start", "i8"), ("stop", "i8"), ("pace", "f8"), ("decay", "f8"), ("l1", "f8")], align=True
)


class Rule(IntEnum):
    ADAM = 0
    SGD = 1
    RPROP = 2


class Optimizer(NamedTuple):
    """`first` and `second` are Adam's moments; or the velocity; or the last gradient and step."""

    rule: int
    momentum: float
    second_momentum: float
    stretches: Annotated[Any, STRETCH, 1]
    first: Floats
    second: Floats


@inline
def _sign(x: Vector) -> Vector:
    return where(magnitude(x) > 0, with_sign(1, x), x)


@inline
def update(
    optimizer: Optimizer, weights: Floats, gradients: Floats2, batch: Record, part: int
) -> None:
    """Update one part of each stretch from the sum of the shards' gradients, taken in order."""
    shards, stride = gradients.shape
    beta1, beta2 = optimizer.momentum, optimizer.second_momentum
    unbias1 = 1 / (1 - beta1 ** float(batch.number))
    unbias2 = 1 / (1 - beta2 ** float(batch.number))
    for stretch in optimizer.stretches:
        share = (stretch.stop - stretch.start + shards - 1) // shards + 15 & -16
        start = stretch.start + part * share
        stop = min(start + share, stretch.stop)
        rate, scale, l1 = batch.rate * stretch.pace, batch.scale, stretch.l1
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
                change = first * (rate * unbias1) / (sqrt(second * unbias2) + EPSILON)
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

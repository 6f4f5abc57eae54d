"""A frozen vision transformer, whose dense layers multiply 16-bit integers.

Each token is rounded on a scale of its own, and integer sums are exact. So a picture's features
depend on no other picture, and are within rounding of those from floats.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.activations import exp
from wirebrain.engine.arrays import Floats, aligned_zeros, round_up
from wirebrain.engine.compiling import inline, kernel, routine
from wirebrain.engine.matmul import (
    TILE_VECTORS,
    Extent,
    Matrix,
    matmul,
    pair_product,
    transpose,
    whole_vectors,
)
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import (
    Vector,
    at_least,
    fma,
    from_integer,
    largest,
    load,
    magnitude,
    pair,
    splat,
    store,
    total,
)

PANEL = TILE_VECTORS * WIDTH
HEAD_WIDTH, EPSILON = 64, 1e-6
MOST_LEVEL = 10_000  # 1,536 of these, times weights of 8 bits, fit in 32
SET, ADD, GELU = range(3)  # what becomes of a dense layer's sums


class Dense(NamedTuple):
    """Outputs are (inputs * gains) @ weights * scales + biases. The weights are `packed`."""

    gains: Floats
    weights: Floats
    scales: Floats
    biases: Floats


class Block(NamedTuple):
    """The gains and biases of its layer normalisations are folded into the layers after them."""

    attention_in: Dense  # queries, keys and values
    attention_out: Dense
    expand: Dense
    contract: Dense


class Scratch(NamedTuple):
    pairs: Floats
    steps: Floats  # for each token, what one level of `pairs` is worth
    tile: Floats
    wide: Floats
    narrow: Floats
    keys: Floats
    scores: Floats

    @classmethod
    def sized(cls, tokens: int, width: int, hidden: int) -> "Scratch":
        rows = round_up(tokens, WIDTH)
        return cls(
            *(
                aligned_zeros(rows * each)
                for each in (hidden // 2, 1, PANEL, hidden, width, HEAD_WIDTH, rows)
            )
        )


def packed(weights: NDArray[Any]) -> Floats:
    """Whole (inputs, outputs) in panels of columns, each row paired with that half way down."""
    inputs, outputs = weights.shape
    panels = weights.reshape(2, inputs // 2, outputs // PANEL, PANEL).transpose(2, 1, 3, 0)
    lanes = aligned_zeros(weights.size // 2)
    for half in range(2):
        lanes.view(np.int16).reshape(panels.shape)[..., half] = panels[..., half]
    return lanes


@inline
def _gelu(x: Vector) -> Vector:
    """x times the normal distribution function, by Abramowitz and Stegun's 7.1.28, within 1e-6."""
    size = magnitude(x)
    z = size * math.sqrt(0.5)
    series = fma(fma(fma(z, 0.0000430638, 0.0002765672), z, 0.0001520143), z, 0.0092705272)
    power = fma(fma(fma(series, z, 0.0422820123), z, 0.0705230784), z, 1)
    for _ in range(4):
        power *= power
    return at_least(x, 0) - size * 0.5 / power


@routine
def _round(values: Floats, gains: Floats, tokens: int, normalise: bool, scratch: Scratch) -> None:
    """Write `pairs` and `steps` for values * gains, perhaps after a layer normalisation."""
    width, half = len(gains), len(gains) // 2
    for token in range(tokens):
        start, sums, squares, peaks = token * width, splat(0), splat(0), splat(1e-12)
        for k in range(0, width if normalise else 0, WIDTH):
            sums += load(values, start + k)
        mean = total(sums) / width
        for k in range(0, width, WIDTH):
            x = load(values, start + k) - mean
            squares, peaks = fma(x, x, squares), at_least(peaks, magnitude(x * load(gains, k)))
        gain = MOST_LEVEL / largest(peaks)
        scratch.steps[token] = 1 / gain
        if normalise:
            scratch.steps[token] /= math.sqrt(total(squares) / width + EPSILON)
        for k in range(0, half, WIDTH):
            low = (load(values, start + k) - mean) * load(gains, k)
            high = (load(values, start + half + k) - mean) * load(gains, half + k)
            store(scratch.pairs, token * half + k, pair(low * gain, high * gain))


@routine
def _dense(layer: Dense, tokens: int, outputs: Floats, then: int, scratch: Scratch) -> None:
    """From the tokens that `_round` left."""
    width, depth = len(layer.scales), len(layer.gains) // 2
    tile, inputs = Matrix(scratch.tile, 0, PANEL, 1, 0), Matrix(scratch.pairs, 0, depth, 1, 0)
    for first in range(0, width, PANEL):
        panel = Matrix(layer.weights, first * depth, PANEL, 1, 0)
        pair_product(tile, inputs, panel, Extent(tokens, PANEL, depth, 1, 0))
        for token in range(tokens):
            for k in range(0, PANEL, WIDTH):
                sums = from_integer(load(scratch.tile, token * PANEL + k)) * scratch.steps[token]
                y, at = (
                    fma(sums, load(layer.scales, first + k), load(layer.biases, first + k)),
                    token * width + first + k,
                )
                if then == ADD:
                    y += load(outputs, at)
                elif then == GELU:
                    y = _gelu(y)
                store(outputs, at, y)


@routine
def _attend(tokens: int, width: int, scratch: Scratch) -> None:
    """From the queries, keys and values in `wide` to the mixed values in `narrow`."""
    stride, padded, scores = 3 * width, whole_vectors(tokens), scratch.scores
    keys, weights = Matrix(scratch.keys, 0, padded, 1, 0), Matrix(scores, 0, padded, 1, 0)
    for head in range(0, width, HEAD_WIDTH):
        transpose(keys, Matrix(scratch.wide, width + head, stride, 1, 0), tokens, HEAD_WIDTH)
        queries = Matrix(scratch.wide, head, stride, 1, 0)
        matmul(weights, queries, keys, Extent(tokens, padded, HEAD_WIDTH, 1, 0))
        for token in range(tokens):
            start, peaks, sums = token * padded, splat(-1e30), splat(0)
            for k in range(tokens, padded):
                scores[start + k] = -1e30
            for k in range(start, start + padded, WIDTH):
                peaks = at_least(peaks, load(scores, k))
            peak = largest(peaks)
            for k in range(start, start + padded, WIDTH):
                # The floor keeps denormal numbers out of the product that follows.
                grown = exp(at_least(load(scores, k) - peak, -40))
                store(scores, k, grown)
                sums += grown
            scratch.steps[token] = 1 / total(sums)
        mixed = Matrix(scratch.narrow, head, width, 1, 0)
        values = Matrix(scratch.wide, 2 * width + head, stride, 1, 0)
        matmul(mixed, weights, values, Extent(tokens, HEAD_WIDTH, tokens, 1, 0))
        for token in range(tokens):
            for k in range(token * width + head, token * width + head + HEAD_WIDTH, WIDTH):
                store(scratch.narrow, k, load(scratch.narrow, k) * scratch.steps[token])


@kernel
def add_product(sums: Floats, inputs: Floats, weights: Floats, rows: int) -> None:
    """sums += inputs @ weights, in floats."""
    depth, width = len(inputs) // rows, len(sums) // rows
    matmul(
        Matrix(sums, 0, width, 1, 0),
        Matrix(inputs, 0, depth, 1, 0),
        Matrix(weights, 0, width, 1, 0),
        Extent(rows, width, depth, 1, 1),
    )


@kernel
def run_block(block: Block, stream: Floats, scratch: Scratch) -> None:
    """Add a block's attention, and then its two dense layers, to the (tokens, width) `stream`."""
    width = len(block.contract.scales)
    tokens = len(stream) // width
    _round(stream, block.attention_in.gains, tokens, True, scratch)
    _dense(block.attention_in, tokens, scratch.wide, SET, scratch)
    _attend(tokens, width, scratch)
    _round(scratch.narrow, block.attention_out.gains, tokens, False, scratch)
    _dense(block.attention_out, tokens, stream, ADD, scratch)
    _round(stream, block.expand.gains, tokens, True, scratch)
    _dense(block.expand, tokens, scratch.wide, GELU, scratch)
    _round(scratch.wide, block.contract.gains, tokens, False, scratch)
    _dense(block.contract, tokens, stream, ADD, scratch)

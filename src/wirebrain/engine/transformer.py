"""A frozen vision transformer, whose matrix products are of 16-bit integers.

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
# The largest levels whose sums of products fit in 32 bits.
MOST_LEVEL = 10_000  # 1,536 times weights of 8 bits
HEAD_LEVEL = 5_700  # 64 of a query times a key
FULL_LEVEL = 32_000  # values times shares of it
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
    panel: Floats
    scores: Floats
    key_steps: Floats
    mask: Floats  # added to the scores, so that padding gets no attention

    @classmethod
    def sized(cls, tokens: int, width: int, hidden: int) -> "Scratch":
        rows = round_up(tokens, 2 * WIDTH)
        widths = hidden // 2, 1, PANEL, hidden, width, HEAD_WIDTH, rows, 1, 1
        scratch = cls(*(aligned_zeros(rows * each) for each in widths))
        scratch.mask[tokens:] = -1e30
        return scratch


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


@inline
def _peak(values: Floats, start: int, rows: int, stride: int) -> float:
    """The largest size in one head's part of these rows."""
    peaks = splat(1e-12)
    for row in range(start, start + rows * stride, stride):
        for k in range(row, row + HEAD_WIDTH, WIDTH):
            peaks = at_least(peaks, magnitude(load(values, k)))
    return largest(peaks)  # type: ignore[no-any-return]


@routine
def _round_head(start: int, tokens: int, stride: int, steps: Floats, scratch: Scratch) -> None:
    """As `_round`, for one head's queries or keys."""
    wide, half = scratch.wide, HEAD_WIDTH // 2
    for token in range(tokens):
        at = start + token * stride
        steps[token] = _peak(wide, at, 1, stride) / HEAD_LEVEL
        gain = 1 / steps[token]
        for k in range(0, half, WIDTH):
            lanes = pair(load(wide, at + k) * gain, load(wide, at + half + k) * gain)
            store(scratch.pairs, token * half + k, lanes)


@routine
def _softmax(tokens: int, padded: int, scratch: Scratch) -> None:
    """From the integer `scores` to `pairs` of shares, which add up to `FULL_LEVEL`."""
    scores, row, half = scratch.scores, scratch.tile, padded // 2
    for token in range(tokens):
        peaks, sums = splat(-1e30), splat(0)
        for k in range(0, padded, WIDTH):
            levels = from_integer(load(scores, token * padded + k)) * scratch.steps[token]
            score = fma(levels, load(scratch.key_steps, k), load(scratch.mask, k))
            store(row, k, score)
            peaks = at_least(peaks, score)
        peak = largest(peaks)
        for k in range(0, padded, WIDTH):
            grown = exp(at_least(load(row, k) - peak, -40))
            store(row, k, grown)
            sums += grown
        gain = FULL_LEVEL / total(sums)
        for k in range(0, half, WIDTH):
            lanes = pair(load(row, k) * gain, load(row, half + k) * gain)
            store(scratch.pairs, token * half + k, lanes)


@routine
def _attend(tokens: int, width: int, scratch: Scratch) -> None:
    """From the queries, keys and values in `wide` to the mixed values in `narrow`."""
    wide, narrow, stride, padded = scratch.wide, scratch.narrow, 3 * width, len(scratch.mask)
    depth, half = HEAD_WIDTH // 2, padded // 2
    rounded, keys = Matrix(scratch.pairs, 0, depth, 1, 0), Matrix(scratch.panel, 0, padded, 1, 0)
    for head in range(0, width, HEAD_WIDTH):
        _round_head(width + head, tokens, stride, scratch.key_steps, scratch)
        transpose(keys, rounded, tokens, depth)
        _round_head(head, tokens, stride, scratch.steps, scratch)
        scores = Matrix(scratch.scores, 0, padded, 1, 0)
        pair_product(scores, rounded, keys, Extent(tokens, padded, depth, 1, 0))
        _softmax(tokens, padded, scratch)
        first = 2 * width + head
        gain = FULL_LEVEL / _peak(wide, first, tokens, stride)
        for token in range(half):  # the rows of padding get no share, so they may hold anything
            for k in range(0, HEAD_WIDTH, WIDTH):
                low, high = first + token * stride + k, first + (half + token) * stride + k
                store(
                    scratch.panel,
                    token * HEAD_WIDTH + k,
                    pair(load(wide, low) * gain, load(wide, high) * gain),
                )
        shares, values = (
            Matrix(scratch.pairs, 0, half, 1, 0),
            Matrix(scratch.panel, 0, HEAD_WIDTH, 1, 0),
        )
        pair_product(
            Matrix(narrow, head, width, 1, 0),
            shares,
            values,
            Extent(tokens, HEAD_WIDTH, half, 1, 0),
        )
        for token in range(tokens):
            for k in range(token * width + head, token * width + head + HEAD_WIDTH, WIDTH):
                store(narrow, k, from_integer(load(narrow, k)) * (1 / (gain * FULL_LEVEL)))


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

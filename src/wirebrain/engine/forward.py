"""One thought: the interpreter of a plan's steps.

Frames are laid out neuron by neuron, with one *lane* for each row of a batch. Every step then
works on whole vectors of rows, whatever the wiring or the width of a layer. A single thought has
one lane, and works on vectors of neurons instead.
"""

from typing import NamedTuple

import numpy as np

from wirebrain.engine.activations import activate, softmax
from wirebrain.engine.arrays import Floats, Floats3, Indices, Record
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.matmul import (
    DEPTH_BLOCK,
    Extent,
    Matrix,
    clear,
    copy,
    matmul,
    row_matmul,
    shifted,
    transpose_rows,
    whole_vectors,
)
from wirebrain.engine.plan import Activation, Listed, Op, Steps
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import (
    Vector,
    at_least,
    fma,
    load,
    scalar_fma,
    splat,
    store,
    store_part,
    uniform,
    where,
)


class Frame(NamedTuple):
    """Slot s of lane r is at `now + s * lanes + r` in `sums` and `values`, which may be one."""

    sums: Floats
    values: Floats
    scratch: Floats
    now: int
    lanes: int


@inline
def position(frame: Frame, slot: int) -> int:
    return frame.now + slot * frame.lanes


@inline
def _taps(origin: int, extent: int, size: int, dilation: int) -> tuple[int, int, int]:
    """Along one axis of a filter: (first tap inside the picture, its pixel, taps inside)."""
    if dilation == 1:  # which spares the divisions
        tap = max(0, -origin)
        return tap, origin + tap, min(size, extent - origin) - tap
    tap = max(0, -(origin // dilation))
    return tap, origin + tap * dilation, min(size, -((origin - extent) // dilation)) - tap


@inline
def taps_down(y: int, step: Record) -> tuple[int, int, int]:
    return _taps(y * step.stride_y - step.padding_y, step.height, step.size_y, step.dilation_y)


@inline
def taps_across(x: int, step: Record) -> tuple[int, int, int]:
    return _taps(x * step.stride_x - step.padding_x, step.width, step.size_x, step.dilation_x)


@inline
def joined_taps(step: Record, columns: int) -> int:
    """How many of a row's taps lie side by side, and so make one product."""
    return max(columns, 1) if step.dilation_x == 1 else 1


@inline
def pixel_at(step: Record, frame: Frame, y: int, x: int) -> int:
    return position(frame, step.source + (y * step.width + x) * step.channels)


@inline
def tap_at(step: Record, y: int, x: int) -> int:
    """Where its weights start."""
    return step.weights + (y * step.size_x + x) * step.channels * step.filters  # type: ignore[no-any-return]


@inline
def keep_factor(step: Record, key: int, at: int) -> Vector:
    """Dropout's factors: zero for a dropped neuron, and more than one for the others."""
    return where(uniform(key, at) < step.share, 0, 1 / (1 - step.share))


@inline
def _set_biases(frame: Frame, target: int, count: int, weights: Floats, first: int) -> None:
    start, lanes = position(frame, target), frame.lanes
    if first < 0:
        clear(frame.sums, start, count * lanes)
    elif lanes == 1:
        copy(frame.sums, start, weights, first, count)
    else:
        for k in range(count):
            bias = splat(weights[first + k])
            for lane in range(0, lanes, WIDTH):
                store(frame.sums, start + k * lanes + lane, bias)


@inline
def _add_products(
    frame: Frame, target: int, sources: Matrix, weights: Matrix, size: Extent
) -> None:
    """Add to the sums of `size.rows` neurons; `weights` is (targets, sources)."""
    sums = Matrix(frame.sums, position(frame, target), frame.lanes, 1, 0)
    if frame.lanes == 1:
        by_source = Matrix(weights.data, weights.at, weights.right, 1, weights.across)
        row_matmul(sums, sources, by_source, Extent(1, size.rows, size.depth, size.pages, 1))
    else:
        matmul(sums, weights, sources, size)


@inline
def _convolve(step: Record, frame: Frame, weights: Floats) -> None:
    lanes, channels, filters = frame.lanes, step.channels, step.filters
    target, down = step.target, step.dilation_y * step.width * channels * lanes
    for y in range(step.out_height):
        tap_y, top, rows = taps_down(y, step)
        for x in range(step.out_width):
            tap_x, left, columns = taps_across(x, step)
            _set_biases(frame, target, filters, weights, step.bias)
            # Deep rows go one at a time, so that one lane and many sum in the same order.
            joined = joined_taps(step, columns)
            depth = joined * channels
            size = Extent(filters, lanes, depth, 1 if depth > DEPTH_BLOCK else rows, 1)
            column = 0
            while column < columns:
                row = 0
                while row < rows:
                    corner = pixel_at(
                        step, frame, top + row * step.dilation_y, left + column * step.dilation_x
                    )
                    first = tap_at(step, tap_y + row, tap_x + column)
                    taps = Matrix(weights, first, 1, filters, step.size_x * channels * filters)
                    _add_products(
                        frame, target, Matrix(frame.values, corner, lanes, 1, down), taps, size
                    )
                    row += size.pages
                column += joined
            target += filters


@inline
def pooled_at(step: Record, pixel: int, y: int, x: int) -> int:
    """How far a tap lies from its window's corner, if pixels lie `pixel` apart."""
    return (y * step.dilation_y * step.width + x * step.dilation_x) * pixel  # type: ignore[no-any-return]


@inline
def pooled(step: Record, values: Floats, corner: int, pixel: int) -> Vector:
    """The maximum or mean of the window at `corner`."""
    top, whole = load(values, corner), splat(0)
    for y in range(step.size_y):
        for x in range(step.size_x):
            value = load(values, corner + pooled_at(step, pixel, y, x))
            top, whole = at_least(value, top), whole + value
    return top if step.op == Op.MAX_POOL else whole * (1 / (step.size_y * step.size_x))


@inline
def _pool(step: Record, frame: Frame) -> None:
    pixel, target = step.channels * frame.lanes, position(frame, step.target)
    for y in range(step.out_height):
        for x in range(step.out_width):
            corner = pixel_at(step, frame, y * step.stride_y, x * step.stride_x)
            for k in range(0, pixel, WIDTH):
                result = pooled(step, frame.values, corner + k, pixel)
                store_part(frame.sums, target + k, result, pixel - k)
            target += pixel


@inline
def add_scaled(
    target: Floats, to: int, source: Floats, start: int, factor: float, lanes: int
) -> None:
    for lane in range(0, lanes, WIDTH):
        store(target, to + lane, fma(load(source, start + lane), factor, load(target, to + lane)))


@inline
def _add_listed(dendrites: Listed, frame: Frame, weights: Floats) -> None:
    sums, values, now = frame.sums, frame.values, frame.now
    if frame.lanes == 1:
        for d in dendrites:
            # Unsigned positions spare a test for negative indices.
            source, target = np.uint64(now + d.source), np.uint64(now + d.target)
            sums[target] = scalar_fma(values[source], weights[d.weight], sums[target])
    else:
        for d in dendrites:
            source_at, target_at = position(frame, d.source), position(frame, d.target)
            add_scaled(sums, target_at, values, source_at, weights[d.weight], frame.lanes)


@inline
def neuron_end(dendrites: Listed, first: int) -> int:
    """Where the dendrites of one product neuron stop."""
    stop = first + 1
    while stop < len(dendrites) and dendrites[stop].target == dendrites[first].target:
        stop += 1
    return stop


@inline
def term(d: Record, frame: Frame, weights: Floats, lane: int) -> Vector:
    return load(frame.values, position(frame, d.source) + lane) * weights[d.weight]


@routine
def _multiply(dendrites: Listed, frame: Frame, weights: Floats) -> None:
    first, lanes = 0, frame.lanes
    while first < len(dendrites):
        stop, at = neuron_end(dendrites, first), position(frame, dendrites[first].target)
        if stop == first + 2 and lanes > 1:  # a gate
            a, b = dendrites[first], dendrites[first + 1]
            for lane in range(0, lanes, WIDTH):
                product = term(a, frame, weights, lane) * term(b, frame, weights, lane)
                store(frame.sums, at + lane, load(frame.sums, at + lane) + product)
            first = stop
            continue
        for lane in range(0, lanes, WIDTH):
            product = term(dendrites[first], frame, weights, lane)
            for k in range(first + 1, stop):
                product *= term(dendrites[k], frame, weights, lane)
            store_part(frame.sums, at + lane, load(frame.sums, at + lane) + product, lanes - lane)
        first = stop


@inline
def _activate_listed(kind: int, neurons: Listed, frame: Frame) -> None:
    if frame.lanes == 1:
        for k in range(len(neurons)):
            frame.scratch[k] = frame.sums[frame.now + neurons[k].target]
        activate(kind, frame.scratch, frame.scratch, 0, whole_vectors(len(neurons)))
        for k in range(len(neurons)):
            frame.values[frame.now + neurons[k].target] = frame.scratch[k]
    else:
        for neuron in neurons:
            start = position(frame, neuron.target)
            activate(kind, frame.values, frame.sums, start, start + frame.lanes)


@routine
def forward(steps: Steps, listed: Listed, weights: Floats, frame: Frame, key: int) -> None:
    """Fill the frame's sums and values, whose inputs are set. `key` seeds dropout."""
    lanes = frame.lanes
    for step in steps:
        start = position(frame, step.target)
        stop = start + step.targets * lanes
        if step.op == Op.BIAS:
            _set_biases(frame, step.target, step.targets, weights, step.weights)
        elif step.op == Op.DENSE:
            sources = Matrix(frame.values, position(frame, step.source), lanes, 1, 0)
            by_target = Matrix(weights, step.weights, 1, step.targets, 0)
            size = Extent(step.targets, lanes, step.sources, 1, 1)
            _add_products(frame, step.target, sources, by_target, size)
        elif step.op == Op.ACTIVATE:
            if step.activation != Activation.LINEAR or frame.values is not frame.sums:
                activate(step.activation, frame.values, frame.sums, start, stop)
        elif step.op == Op.SOFTMAX:
            softmax(frame.values, frame.sums, start, step.targets, lanes)
        elif step.op == Op.LISTED:
            _add_listed(listed[step.first : step.first + step.length], frame, weights)
        elif step.op == Op.PRODUCT:
            _multiply(listed[step.first : step.first + step.length], frame, weights)
        elif step.op == Op.ACTIVATE_LISTED:
            _activate_listed(step.activation, listed[step.first : step.first + step.length], frame)
        elif step.op == Op.CONVOLVE:
            _convolve(step, frame, weights)
        elif step.op == Op.DROP:
            for at in range(start, stop, WIDTH):
                store(frame.values, at, load(frame.values, at) * keep_factor(step, key, at))
        elif step.op == Op.MAX_POOL or step.op == Op.MEAN_POOL:
            _pool(step, frame)
        else:
            raise NotImplementedError("forward has no such op")


@routine
def gather(target: Matrix, source: Floats3, rows: Indices, time: int) -> None:
    """Lay source[rows, time, :] out in lanes. Lanes past the last row repeat it."""
    _, times, width = source.shape
    by_row = Matrix(source, time * width, times * width, 1, 0)
    for lane in range(0, len(rows), WIDTH):
        transpose_rows(shifted(target, 0, lane), by_row, rows[lane:], width)

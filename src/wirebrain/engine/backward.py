"""Back-propagation through one frame: the interpreter of a training plan's backward steps.

A neuron's *error* is the derivative of the loss by its value, until the step of its activation
turns it into the derivative by its sum.
"""

from typing import NamedTuple

from wirebrain.engine.activations import apply_slope, log
from wirebrain.engine.arrays import Floats, Record
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.forward import (
    Frame,
    add_scaled,
    joined_taps,
    keep_factor,
    neuron_end,
    pixel_at,
    pooled,
    pooled_at,
    position,
    tap_at,
    taps_across,
    taps_down,
    term,
)
from wirebrain.engine.matmul import Extent, Matrix, clear, matmul, transpose, whole_vectors
from wirebrain.engine.plan import Listed, Op, Steps
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import fma, load, splat, store, total, where

TIMES_AT_ONCE = 4


class Gradient(NamedTuple):
    """One number for each weight. When `fresh`, what it holds is stale, and is replaced."""

    data: Floats
    fresh: bool


class Goal(NamedTuple):
    """What the outputs should be, laid out in lanes: one row for each output, or one for all."""

    wanted: Floats
    importance: Floats
    importance_stride: int
    class_numbers: bool
    smoothing: float


@inline
def _add_loss(step: Record, frame: Frame, errors: Floats, goal: Goal) -> float:
    """Add to the errors of the outputs from number `step.first` on, and return their loss."""
    loss, lanes = splat(0), frame.lanes
    even_share = goal.smoothing / (step.targets if step.op == Op.SOFTMAX_LOSS else 2)
    for k in range(step.targets):
        output = step.first + k
        for lane in range(0, lanes, WIDTH):
            at = position(frame, step.target + k) + lane
            got = load(frame.values, at)
            importance = load(goal.importance, output * goal.importance_stride + lane)
            if goal.class_numbers:
                wanted = where(load(goal.wanted, lane) == k, 1, 0)
            else:
                wanted = load(goal.wanted, output * lanes + lane)
            if step.op == Op.SQUARED_LOSS:
                cost = 0.5 * (got - wanted) * (got - wanted)
            else:
                wanted = fma(wanted, 1 - goal.smoothing, even_share)
                cost = -wanted * log(got)
                if step.op == Op.SIGMOID_LOSS:
                    cost -= (1 - wanted) * log(1 - got)
            loss = fma(cost, importance, loss)
            store(errors, at, fma(got - wanted, importance, load(errors, at)))
    return float(total(loss))


@inline
def _softmax_back(step: Record, frame: Frame, errors: Floats) -> None:
    start, lanes = position(frame, step.target), frame.lanes
    for first in range(start, start + lanes, WIDTH):
        mean = splat(0)
        for k in range(step.targets):
            mean = fma(load(errors, first + k * lanes), load(frame.values, first + k * lanes), mean)
        for k in range(step.targets):
            at = first + k * lanes
            store(errors, at, load(frame.values, at) * (load(errors, at) - mean))


@inline
def _collect(gradient: Gradient, at: int, share: float) -> None:
    gradient.data[at] = share if gradient.fresh else gradient.data[at] + share


@inline
def _bias_gradient(step: Record, frame: Frame, errors: Floats, gradient: Gradient) -> None:
    """`step.filters` biases serve the step's neurons in rotation."""
    lanes, start = frame.lanes, position(frame, step.target)
    pixels = step.targets // step.filters
    for k in range(step.filters):
        whole = splat(0)
        for pixel in range(pixels):
            for lane in range(0, lanes, WIDTH):
                whole += load(errors, start + (pixel * step.filters + k) * lanes + lane)
        _collect(gradient, step.weights + k, total(whole))


@inline
def errors_by_lane(frame: Frame, errors: Floats, slot: int, count: int, at: int) -> Matrix:
    """Transpose the errors of `count` neurons into the scratch array, as (lanes, count)."""
    stride = whole_vectors(count) | 16  # an odd number of cache lines spreads over the cache
    turned = Matrix(frame.scratch, at * stride, stride, 1, frame.lanes * stride)
    transpose(turned, Matrix(errors, position(frame, slot), frame.lanes, 1, 0), count, frame.lanes)
    return turned


@routine
def add_gradient_over_time(
    steps: Steps, first: Frame, errors: Floats, gradient: Gradient, times: int, frame_size: int
) -> None:
    """DENSE_GRADIENT for the frames from `first` on. Several make one deep product."""
    for step in steps:
        block = Matrix(gradient.data, step.weights, step.targets, 1, 0)
        for time in range(0, times, TIMES_AT_ONCE):
            count = min(TIMES_AT_ONCE, times - time)
            for k in range(count - 1, -1, -1):
                now = first.now + (time + k) * frame_size
                frame = Frame(first.sums, first.values, first.scratch, now, first.lanes)
                turned = errors_by_lane(frame, errors, step.target, step.targets, k * frame.lanes)
            sources = Matrix(frame.values, position(frame, step.source), frame.lanes, 1, frame_size)
            size = Extent(step.sources, step.targets, frame.lanes, count, time + 1 - gradient.fresh)
            matmul(block, sources, turned, size)


@inline
def _filter_gradient(step: Record, frame: Frame, errors: Floats, gradient: Gradient) -> None:
    lanes, channels, filters = frame.lanes, step.channels, step.filters
    for y in range(step.out_height):
        tap_y, top, rows = taps_down(y, step)
        x = 0
        while x < step.out_width:
            # Neighbours whose filters overlap the picture alike share one product.
            tap_x, left, columns = taps_across(x, step)
            run, joined = 1, joined_taps(step, columns)
            if columns == step.size_x:
                reach = (step.size_x - 1) * step.dilation_x + 1
                run = (
                    min((step.width + step.padding_x - reach) // step.stride_x + 1, step.out_width)
                    - x
                )
            slot = step.target + (y * step.out_width + x) * filters
            for k in range(run - 1, -1, -1):
                turned = errors_by_lane(frame, errors, slot + k * filters, filters, k * lanes)
            size = Extent(joined * channels, filters, lanes, run, 1)
            for row in range(rows):
                for column in range(0, columns, joined):
                    corner = pixel_at(
                        step, frame, top + row * step.dilation_y, left + column * step.dilation_x
                    )
                    patch = Matrix(frame.values, corner, lanes, 1, step.stride_x * channels * lanes)
                    first = tap_at(step, tap_y + row, tap_x + column)
                    matmul(Matrix(gradient.data, first, filters, 1, 0), patch, turned, size)
            x += run


@inline
def _convolve_back(step: Record, frame: Frame, errors: Floats, weights: Floats) -> None:
    lanes, filters = frame.lanes, step.filters
    for y in range(step.out_height):
        tap_y, top, rows = taps_down(y, step)
        for x in range(step.out_width):
            tap_x, left, columns = taps_across(x, step)
            slot, joined = (
                step.target + (y * step.out_width + x) * filters,
                joined_taps(step, columns),
            )
            here = Matrix(errors, position(frame, slot), lanes, 1, 0)
            size = Extent(joined * step.channels, lanes, filters, 1, 1)
            for row in range(rows):
                for column in range(0, columns, joined):
                    corner = pixel_at(
                        step, frame, top + row * step.dilation_y, left + column * step.dilation_x
                    )
                    taps = Matrix(weights, tap_at(step, tap_y + row, tap_x + column), filters, 1, 0)
                    matmul(Matrix(errors, corner, lanes, 1, 0), taps, here, size)


@inline
def _pool_back(step: Record, frame: Frame, errors: Floats) -> None:
    pixel, target = step.channels * frame.lanes, position(frame, step.target)
    for y in range(step.out_height):
        for x in range(step.out_width):
            corner = pixel_at(step, frame, y * step.stride_y, x * step.stride_x)
            for k in range(0, pixel, WIDTH):
                error = load(errors, target + k)
                top = pooled(step, frame.values, corner + k, pixel)
                share = error * (1 / (step.size_y * step.size_x))
                for down in range(step.size_y):
                    for right in range(step.size_x):
                        at = corner + k + pooled_at(step, pixel, down, right)
                        if step.op == Op.MAX_POOL:  # of equal maxima, the first takes it all
                            share = where(load(frame.values, at) == top, error, 0)
                            error -= share
                        store(errors, at, load(errors, at) + share)
            target += pixel


@inline
def _gate_back(a: Record, b: Record, frame: Frame, errors: Floats, weights: Floats) -> None:
    one, other, at = position(frame, a.source), position(frame, b.source), position(frame, a.target)
    both = splat(weights[a.weight] * weights[b.weight])
    for lane in range(0, frame.lanes, WIDTH):
        error = load(errors, at + lane) * both
        store(
            errors,
            one + lane,
            fma(error, load(frame.values, other + lane), load(errors, one + lane)),
        )
        store(
            errors,
            other + lane,
            fma(error, load(frame.values, one + lane), load(errors, other + lane)),
        )


@routine
def _product_back(
    dendrites: Listed,
    frame: Frame,
    errors: Floats,
    weights: Floats,
    gradient: Gradient,
    learns: bool,
) -> None:
    """Pass errors to the sources or, if it `learns`, add to the gradient.

    A term's error is the neuron's, times the terms before it and those after it. Dividing the
    product by the term would fail at zero.
    """
    first = 0
    while first < len(dendrites):
        stop, at = neuron_end(dendrites, first), position(frame, dendrites[first].target)
        if stop == first + 2 and not learns:  # a gate
            _gate_back(dendrites[first], dendrites[first + 1], frame, errors, weights)
            first = stop
            continue
        for lane in range(0, frame.lanes, WIDTH):
            before, after = load(errors, at + lane), splat(1)
            for k in range(first, stop):
                store(frame.scratch, (k - first) * WIDTH, before)
                before *= term(dendrites[k], frame, weights, lane)
            for k in range(stop - 1, first - 1, -1):
                d, error = dendrites[k], load(frame.scratch, (k - first) * WIDTH) * after
                source = position(frame, d.source) + lane
                if learns:
                    share = total(error * load(frame.values, source))
                    _collect(Gradient(gradient.data, gradient.fresh and not lane), d.weight, share)
                else:
                    store(errors, source, fma(error, weights[d.weight], load(errors, source)))
                after *= term(d, frame, weights, lane)
        first = stop


@inline
def _listed_gradient(dendrites: Listed, frame: Frame, errors: Floats, gradient: Gradient) -> None:
    for d in dendrites:
        source, target, whole = position(frame, d.source), position(frame, d.target), splat(0)
        for lane in range(0, frame.lanes, WIDTH):
            whole = fma(load(frame.values, source + lane), load(errors, target + lane), whole)
        _collect(gradient, d.weight, total(whole))


@inline
def _drop_back(step: Record, frame: Frame, errors: Floats, key: int) -> None:
    """Pass on the errors of kept neurons, and restore the values that their slopes need."""
    start = position(frame, step.target)
    for at in range(start, start + step.targets * frame.lanes, WIDTH):
        store(errors, at, load(errors, at) * keep_factor(step, key, at))
        store(frame.values, at, load(frame.values, at) * (1 - step.share))


@routine
def backward(
    steps: Steps,
    listed: Listed,
    weights: Floats,
    frame: Frame,
    errors: Floats,
    gradient: Gradient,
    goal: Goal,
    key: int,
) -> float:
    """Add this frame's share to `gradient` and to the earlier frame's errors; return its loss."""
    lanes, loss = frame.lanes, 0.0
    for step in steps:
        start, source = position(frame, step.target), position(frame, step.source)
        dendrites = listed[step.first : step.first + step.length]
        if step.op == Op.DENSE:
            by_source = Matrix(weights, step.weights, step.targets, 1, 0)
            size = Extent(step.sources, lanes, step.targets, 1, 1)
            here = Matrix(errors, start, lanes, 1, 0)
            matmul(Matrix(errors, source, lanes, 1, 0), by_source, here, size)
        elif step.op == Op.DENSE_GRADIENT:
            turned = errors_by_lane(frame, errors, step.target, step.targets, 0)
            block = Matrix(gradient.data, step.weights, step.targets, 1, 0)
            size = Extent(step.sources, step.targets, lanes, 1, 1 - gradient.fresh)
            matmul(block, Matrix(frame.values, source, lanes, 1, 0), turned, size)
        elif step.op == Op.BIAS_GRADIENT:
            _bias_gradient(step, frame, errors, gradient)
        elif step.op == Op.ACTIVATE:
            stop = start + step.targets * lanes
            apply_slope(step.activation, errors, frame.values, frame.sums, start, stop)
        elif step.op == Op.ACTIVATE_LISTED:
            for neuron in dendrites:
                at = position(frame, neuron.target)
                apply_slope(step.activation, errors, frame.values, frame.sums, at, at + lanes)
        elif step.op == Op.SOFTMAX:
            _softmax_back(step, frame, errors)
        elif step.op == Op.LISTED:
            for d in dendrites:
                to, of = position(frame, d.source), position(frame, d.target)
                add_scaled(errors, to, errors, of, weights[d.weight], lanes)
        elif step.op == Op.LISTED_GRADIENT:
            _listed_gradient(dendrites, frame, errors, gradient)
        elif step.op == Op.PRODUCT or step.op == Op.PRODUCT_GRADIENT:
            _product_back(dendrites, frame, errors, weights, gradient, step.op != Op.PRODUCT)
        elif step.op == Op.CONVOLVE:
            _convolve_back(step, frame, errors, weights)
        elif step.op == Op.FILTER_GRADIENT:
            if gradient.fresh:
                clear(gradient.data, step.weights, tap_at(step, step.size_y, 0) - step.weights)
            _filter_gradient(step, frame, errors, gradient)
        elif step.op == Op.DROP:
            _drop_back(step, frame, errors, key)
        elif step.op == Op.SQUARED_LOSS or step.op == Op.SIGMOID_LOSS or step.op == Op.SOFTMAX_LOSS:
            loss += _add_loss(step, frame, errors, goal)
        elif step.op == Op.MAX_POOL or step.op == Op.MEAN_POOL:
            _pool_back(step, frame, errors)
        else:
            raise NotImplementedError("backward has no such op")
    return loss

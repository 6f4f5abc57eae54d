"""Each activation beside its slope, and the elementary functions that they need."""

import math

import numpy as np

from wirebrain.engine.arrays import Floats
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.plan import LEAK, STEPWISE_CORNERS, Activation
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import (
    Vector,
    at_least,
    at_most,
    exponent,
    fma,
    load,
    magnitude,
    nearest,
    power_of_two,
    splat,
    store,
    store_part,
    where,
    with_sign,
)

# Constants in two parts, the first short enough that whole multiples of it are exact.
LN2_HIGH, PI_HIGH = 0.693359375, 3.140625
LN2_LOW, PI_LOW = math.log(2) - LN2_HIGH, math.pi - PI_HIGH
LOWEST_POWER = -80.0  # exp is zero below this, which keeps denormal numbers out
(X1, Y1), (X2, Y2), (X3, Y3) = STEPWISE_CORNERS


@inline
def _split_exp(x: Vector) -> tuple[Vector, Vector]:
    """(scale, rest) with exp(x) = scale * (1 + rest), for x within 87 of zero."""
    twos = nearest(x * (1 / math.log(2)))
    r = fma(twos, -LN2_LOW, fma(twos, -LN2_HIGH, x))
    series = fma(fma(fma(fma(r, 1 / 720, 1 / 120), r, 1 / 24), r, 1 / 6), r, 1 / 2)
    return power_of_two(twos), fma(series, r * r, r)


@inline
def exp(x: Vector) -> Vector:
    scale, rest = _split_exp(at_most(x, 87))
    return where(x < LOWEST_POWER, 0, fma(scale, rest, scale))


@inline
def log(x: Vector) -> Vector:
    """The logarithm of a probability; of zero, that of the smallest one that `exp` gives."""
    x = at_least(x, math.exp(LOWEST_POWER))
    twos = exponent(x * math.sqrt(2))
    near_one = x * power_of_two(-twos)
    t = (near_one - 1) / (near_one + 1)
    square = t * t
    return fma(twos, math.log(2), t * fma(fma(fma(square, 2 / 7, 2 / 5), square, 2 / 3), square, 2))


@inline
def _wave(x: Vector, lead: Vector) -> Vector:
    """sin(x + lead * pi): `lead` is 0 for the sine and one half for the cosine."""
    turns = nearest(fma(x, 1 / math.pi, lead))
    r = fma(turns - lead, -PI_LOW, fma(turns - lead, -PI_HIGH, x))
    r = at_most(at_least(r, -1.6), 1.6)  # a sum too large to reduce still gives a bounded value
    square = r * r
    series = fma(fma(square, -1 / 39916800, 1 / 362880), square, -1 / 5040)
    series = fma(fma(fma(series, square, 1 / 120), square, -1 / 6), square * r, r)
    return where(nearest(turns * 0.5) * 2 == turns, series, -series)


@inline
def _stepwise(x: Vector) -> tuple[Vector, Vector]:
    """The value and slope of straight lines through points of tanh."""
    size = magnitude(x)
    outer = where(size < X2, (Y2 - Y1) / (X2 - X1), (Y3 - Y2) / (X3 - X2))
    value = where(size < X1, size * (Y1 / X1), where(size < X3, fma(size - X2, outer, Y2), 1))
    return with_sign(value, x), where(size < X1, Y1 / X1, where(size < X3, outer, 0))


@inline
def _relu(x: Vector) -> Vector:
    return at_least(x, 0)


@inline
def _tanh(x: Vector) -> Vector:
    scale, rest = _split_exp(at_most(magnitude(x), 10) * 2)
    grown = fma(scale, rest, scale - 1)  # exp(2x) - 1, without cancellation near zero
    return with_sign(grown / (grown + 2), x)


@inline
def _sigmoid(x: Vector) -> Vector:
    return 1 / (1 + exp(at_most(-x, -LOWEST_POWER)))


@inline
def _plain_slope(kind: int, y: Vector) -> Vector:
    """The slope of an activation in `SLOPE_FROM_VALUE`, at the value y."""
    if kind == Activation.RELU:
        return where(y > 0, 1, 0)
    if kind == Activation.TANH:
        return fma(-y, y, 1)
    if kind == Activation.SIGMOID:
        return fma(-y, y, y)
    if kind == Activation.LEAKY_RELU:
        return where(y > 0, 1, LEAK)
    return splat(kind == Activation.LINEAR)


@inline
def _rare(kind: int, x: Vector) -> tuple[Vector, Vector]:
    """The value and slope of an activation whose slope needs the sum x."""
    if kind == Activation.GAUSSIAN or kind == Activation.SYMMETRIC_GAUSSIAN:
        value = exp(-x * x)
        slope = -2 * x * value
    elif kind == Activation.STEPWISE_TANH or kind == Activation.STEPWISE_SIGMOID:
        value, slope = _stepwise(x)
    elif kind == Activation.SOFTSIGN or kind == Activation.ELLIOT:
        shrink = 1 / (1 + magnitude(x))
        value, slope = x * shrink, shrink * shrink
    elif kind == Activation.RAMP or kind == Activation.HARD_TANH:
        low = splat(0 if kind == Activation.RAMP else -1)
        value, slope = at_most(at_least(x, low), 1), where(x > low, where(x < 1, 1, 0), 0)
    else:
        is_sine = kind == Activation.SINE or kind == Activation.UNIT_SINE
        if not (is_sine or kind == Activation.COSINE or kind == Activation.UNIT_COSINE):
            raise NotImplementedError("the engine has no such activation")
        lead = splat(0 if is_sine else 0.5)
        value, slope = _wave(x, lead), _wave(x, lead + 0.5)
    if kind == Activation.SYMMETRIC_GAUSSIAN:
        return fma(value, 2, -1), slope * 2
    if (
        kind == Activation.STEPWISE_SIGMOID
        or kind == Activation.ELLIOT
        or kind == Activation.UNIT_SINE
        or kind == Activation.UNIT_COSINE
    ):
        return fma(value, 0.5, 0.5), slope * 0.5
    return value, slope


@inline
def _is_rare(kind: int) -> bool:
    return kind > Activation.STEP and kind != Activation.THRESHOLD and kind != Activation.SIGN


@inline
def _value(kind: int, x: Vector) -> Vector:
    if kind == Activation.LINEAR:
        return x
    if kind == Activation.SIGMOID:
        return _sigmoid(x)
    if kind == Activation.LEAKY_RELU:
        return where(x > 0, x, x * LEAK)
    if kind == Activation.STEP:
        return where(x > 0, 1, 0)
    if kind == Activation.THRESHOLD:
        return where(x < 0, 0, 1)
    if kind == Activation.SIGN:
        return where(x < 0, -1, 1)
    return _rare(kind, x)[0]


@routine
def activate(kind: int, values: Floats, sums: Floats, start: int, stop: int) -> None:
    """values[start:stop] = activation(sums[start:stop]). The arrays may be the same."""
    if kind == Activation.RELU:  # the commonest three get loops free of branches
        for at in range(start, stop, WIDTH):
            store_part(values, at, _relu(load(sums, at)), stop - at)
    elif kind == Activation.TANH:
        for at in range(start, stop, WIDTH):
            store_part(values, at, _tanh(load(sums, at)), stop - at)
    elif kind == Activation.SIGMOID:
        for at in range(start, stop, WIDTH):
            store_part(values, at, _sigmoid(load(sums, at)), stop - at)
    else:
        for at in range(start, stop, WIDTH):
            store_part(values, at, _value(kind, load(sums, at)), stop - at)


@routine
def apply_slope(
    kind: int, errors: Floats, values: Floats, sums: Floats, start: int, stop: int
) -> None:
    """Turn errors of values into errors of sums, in place, over whole vectors."""
    if kind == Activation.RELU or kind == Activation.SIGMOID:
        for at in range(start, stop, WIDTH):
            store(errors, at, load(errors, at) * _plain_slope(kind, load(values, at)))
    elif _is_rare(kind):
        for at in range(start, stop, WIDTH):
            store(errors, at, load(errors, at) * _rare(kind, load(sums, at))[1])
    else:
        for at in range(start, stop, WIDTH):
            store(errors, at, load(errors, at) * _plain_slope(kind, load(values, at)))


@routine
def softmax(values: Floats, sums: Floats, start: int, neurons: int, lanes: int) -> None:
    """Softmax over `neurons` that lie `lanes` apart, for each lane."""
    stop = start + neurons * lanes
    if lanes == 1:
        top, whole = sums[start], np.float32(0)
        for at in range(start, stop):
            top = max(top, sums[at])
        for at in range(start, stop, WIDTH):
            store_part(values, at, exp(load(sums, at) - top), stop - at)
        for at in range(start, stop):
            whole += values[at]
        for at in range(start, stop, WIDTH):
            store_part(values, at, load(values, at) * (1 / splat(whole)), stop - at)
        return
    for first in range(start, start + lanes, WIDTH):
        tops, wholes = load(sums, first), splat(0)
        for k in range(neurons):
            tops = at_least(load(sums, first + k * lanes), tops)
        for k in range(neurons):
            grown = exp(load(sums, first + k * lanes) - tops)
            store(values, first + k * lanes, grown)
            wholes += grown
        for k in range(neurons):
            store(values, first + k * lanes, load(values, first + k * lanes) * (1 / wholes))

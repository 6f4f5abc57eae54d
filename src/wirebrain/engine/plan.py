"""A lowered brain: a table of steps over flat arrays. Kernels and exporters interpret it.

Every neuron has a *slot*: the inputs come first and the outputs last. A *frame* holds one number
per slot for one thought. The frame of the thought before lies directly below the present one, so
a delayed dendrite is simply one whose source slot is negative: its slot less the number of slots.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Indices


class Activation(IntEnum):
    """Files and users name these in lower case. The second group serves FANN's networks."""

    LINEAR = 0
    RELU = 1
    LEAKY_RELU = 2
    TANH = 3
    SIGMOID = 4
    STEP = 5
    GAUSSIAN = 6
    SINE = 7
    SOFTMAX = 8

    THRESHOLD = 9
    SIGN = 10
    STEPWISE_SIGMOID = 11
    STEPWISE_TANH = 12
    SYMMETRIC_GAUSSIAN = 13
    ELLIOT = 14
    SOFTSIGN = 15
    RAMP = 16
    HARD_TANH = 17
    COSINE = 18
    UNIT_SINE = 19
    UNIT_COSINE = 20


# These have no slope anywhere, so no gradient passes them.
FLAT = frozenset({Activation.STEP, Activation.THRESHOLD, Activation.SIGN})
# These rise and fall, so the teaching rule could push either way.
WAVY = frozenset(
    {
        Activation.GAUSSIAN,
        Activation.SINE,
        Activation.SYMMETRIC_GAUSSIAN,
        Activation.COSINE,
        Activation.UNIT_SINE,
        Activation.UNIT_COSINE,
    }
)
# The slope of these follows from their value, so training need not keep their sums.
SLOPE_FROM_VALUE = FLAT | {
    Activation.LINEAR,
    Activation.RELU,
    Activation.LEAKY_RELU,
    Activation.TANH,
    Activation.SIGMOID,
    Activation.SOFTMAX,
}
LEAK = 0.01
# (sum, value) corners of the stepwise tanh, which is odd, and jumps to 1 at the last corner.
STEPWISE_CORNERS = ((0.54930615, 0.5), (1.47221935, 0.9), (2.64665294, 0.99))


class Op(IntEnum):
    """What a step does. `target` and `targets` are the first slot and the number of slots."""

    # sums[target + k] = weights[weights + k], or 0 when `weights` is negative
    BIAS = 0
    # sums[target + j] += values[source + i] * weights[weights + i * targets + j]
    DENSE = 1
    # sums[d.target] += values[d.source] * weights[d.weight] for d in listed[first:][:length]
    LISTED = 2
    # Sets the sums of a picture from `bias` (none when negative) and the filters at `weights`,
    # shaped (size_y, size_x, channels, filters). Pictures are laid out (height, width, channels).
    CONVOLVE = 3
    # Set the sums of a picture from each window of the source, channel by channel.
    MAX_POOL = 4
    MEAN_POOL = 5
    # values[target + k] = activation(sums[target + k])
    ACTIVATE = 6
    # values[d.target] = activation(sums[d.target]) for d in listed[first:][:length]
    ACTIVATE_LISTED = 7
    SOFTMAX = 8
    # As LISTED, but the terms of one target, which are neighbours in the list, are multiplied.
    PRODUCT = 9

    # The rest occur in training only. Run backward, the steps above pass errors to their sources.
    DROP = 10
    BIAS_GRADIENT = 11
    DENSE_GRADIENT = 12
    LISTED_GRADIENT = 13
    PRODUCT_GRADIENT = 14
    FILTER_GRADIENT = 15
    SQUARED_LOSS = 16
    SIGMOID_LOSS = 17
    SOFTMAX_LOSS = 18


class Step(NamedTuple):
    """One row of a plan. Each op reads only the fields that its comment names."""

    op: int
    target: int = 0
    targets: int = 0
    source: int = 0
    sources: int = 0
    weights: int = -1
    bias: int = -1
    activation: int = 0
    first: int = 0
    length: int = 0
    height: int = 0
    width: int = 0
    channels: int = 0
    out_height: int = 0
    out_width: int = 0
    filters: int = 0
    size_y: int = 0
    size_x: int = 0
    stride_y: int = 0
    stride_x: int = 0
    padding_y: int = 0
    padding_x: int = 0
    dilation_y: int = 0
    dilation_x: int = 0
    share: float = 0.0


STEP = np.dtype([(name, "f8" if name == "share" else "i8") for name in Step._fields], align=True)
LISTED = np.dtype([("source", "i4"), ("target", "u4"), ("weight", "u4")], align=True)
Steps = Annotated[Any, STEP, 1]
Listed = Annotated[Any, LISTED, 1]


def table(steps: list[Step]) -> Steps:
    return np.array(steps, STEP)


@dataclass(frozen=True)
class Plan:
    """How to think: `steps` in order, over frames of `slots` neurons."""

    steps: Steps
    listed: Listed
    slots: int
    inputs: int
    outputs: int
    remembered: Indices  # the slots that delayed dendrites read: the brain's state
    work: int  # about how many multiplications one thought takes
    needs_sums: bool  # whether some slope cannot be had from the value alone


@dataclass(frozen=True)
class TrainingPlan:
    """How to find a gradient: `forward` in order, then `backward` in order."""

    plan: Plan
    forward: Steps
    backward: Steps
    listed: Listed

"""The kernels that answer: one thought, a batch, and many agents."""

from wirebrain.engine.arrays import Floats, Floats2, Floats3, Indices
from wirebrain.engine.compiling import brief_kernel, inline, kernel
from wirebrain.engine.forward import Frame, forward, gather, position
from wirebrain.engine.matmul import Matrix, clear, copy, transpose, whole_vectors
from wirebrain.engine.plan import Listed, Steps
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.sparse import SparseRows, enter_sparse
from wirebrain.engine.vectors import load_part, splat, total


@inline
def _is_finite(numbers: Floats, start: int, count: int) -> bool:
    poison = splat(0)
    for k in range(0, count, WIDTH):
        poison += load_part(numbers, start + k, count - k) * 0
    return bool(total(poison) == 0)


@kernel
def is_finite(numbers: Floats) -> bool:
    return _is_finite(numbers, 0, len(numbers))


@brief_kernel
def think(
    steps: Steps, listed: Listed, weights: Floats, mind: Floats2, inputs: Floats, outputs: Floats
) -> bool:
    """One thought, unless an input is not finite.

    `mind` has a row each for values, sums and scratch. A row holds the frame of the thought before,
    the present frame, and one vector of slack.
    """
    if not _is_finite(inputs, 0, len(inputs)):
        return False
    values, slots = mind[0], (mind.shape[1] - WIDTH) // 2
    copy(values, 0, values, slots, slots)
    copy(values, slots, inputs, 0, len(inputs))
    forward(steps, listed, weights, Frame(mind[1], values, mind[2], slots, 1), 0)
    copy(outputs, 0, values, 2 * slots - len(outputs), len(outputs))
    return True


@inline
def _write_outputs(frame: Frame, first: int, outputs: Floats3, rows: Indices, time: int) -> None:
    _, times, width = outputs.shape
    answers = Matrix(frame.values, position(frame, first), frame.lanes, 1, 0)
    if frame.lanes == 1:
        copy(outputs, (rows[0] * times + time) * width, frame.values, answers.at, width)
        return
    turned = Matrix(frame.scratch, 0, whole_vectors(width), 1, 0)
    transpose(turned, answers, width, frame.lanes)
    for lane, row in enumerate(rows):
        copy(outputs, (row * times + time) * width, frame.scratch, lane * turned.down, width)


@kernel
def run(
    steps: Steps,
    listed: Listed,
    weights: Floats2,
    inputs: Floats3,
    outputs: Floats3,
    states: Floats2,
    remembered: Indices,
    rows: Indices,
    values: Floats,
    scratch: Floats,
    slots: int,
    first_output: int,
    most_lanes: int,
) -> bool:
    """Fill outputs[rows] from inputs[rows], both (rows, times, width); False if one is not finite.

    `weights` has one row, or one for each input row; then `most_lanes` must be 1. `states` has no
    rows, to start from rest, or else holds each row's remembered values, and is updated.
    """
    times = outputs.shape[1]
    for first in range(0, len(rows), most_lanes):
        some = rows[first : first + most_lanes]
        lanes = 1 if len(some) == 1 else whole_vectors(len(some))
        size, count = slots * lanes, inputs.shape[2]
        frame = Frame(values, values, scratch, size if len(remembered) else 0, lanes)
        clear(values, size, frame.now)
        for lane in range(len(some) if len(states) else 0):
            for k in range(len(remembered)):
                values[size + remembered[k] * lanes + lane] = states[some[lane], k]
        for time in range(times):
            copy(values, 0, values, size, frame.now)
            at = some[0] * times + time
            if lanes == 1:
                copy(values, frame.now, inputs, at * count, count)
            else:
                gather(Matrix(values, frame.now, lanes, 1, 0), inputs, some, time)
            if not _is_finite(values, frame.now, count * lanes):
                return False
            forward(steps, listed, weights[some[0] if len(weights) > 1 else 0], frame, 0)
            _write_outputs(frame, first_output, outputs, some, time)
        for lane in range(len(some) if len(states) else 0):
            for k in range(len(remembered)):
                states[some[lane], k] = values[size + remembered[k] * lanes + lane]
    return True


@kernel
def run_sparse(
    blocks: Steps,
    steps: Steps,
    listed: Listed,
    weights: Floats,
    sparse: SparseRows,
    outputs: Floats3,
    rows: Indices,
    values: Floats,
    scratch: Floats,
    first_output: int,
    most_lanes: int,
) -> None:
    """Fill outputs[rows] from sparse rows. `blocks` read those, and `steps` do the rest."""
    for first in range(0, len(rows), most_lanes):
        some = rows[first : first + most_lanes]
        frame = Frame(values, values, scratch, 0, 1 if len(some) == 1 else whole_vectors(len(some)))
        enter_sparse(blocks, weights, sparse, some, frame)
        forward(steps, listed, weights, frame, 0)
        _write_outputs(frame, first_output, outputs, some, 0)

"""The compiled training loop: gather, forward, backward, update.

A batch is cut into shards, whose number depends on shapes alone. Any number of threads may call
`train` with the same job. They claim shards, then parts of the update, and never wait for a thread
that holds no claim; so the result is the same for all, and a busy machine loses little.
"""

from typing import Annotated, Any, NamedTuple

import numpy as np

from wirebrain.engine.arrays import Doubles2, Flags, Floats, Floats2, Floats3, Indices, Indices2
from wirebrain.engine.backward import Goal, Gradient, add_gradient_over_time, backward
from wirebrain.engine.compiling import inline, kernel, routine
from wirebrain.engine.forward import Frame, forward, gather
from wirebrain.engine.matmul import Matrix, clear, whole_vectors
from wirebrain.engine.optimizers import Optimizer, update
from wirebrain.engine.plan import Listed, Steps
from wirebrain.engine.processor import (
    FLUSH_DENORMALS,
    atomic_advance,
    atomic_increment,
    atomic_read,
    swap_float_mode,
    yield_core,
)
from wirebrain.engine.sparse import SparseRows, add_sparse_gradient, enter_sparse

# The rows order[start:stop]. A batch too long for one call comes as several of these: the first
# is `fresh`, and only the last has a `scale`, the factor of the gradient. `number` counts updates.
BATCH = np.dtype(
    [
        ("start", "i8"),
        ("stop", "i8"),
        ("fresh", "i8"),
        ("number", "i8"),
        ("rate", "f8"),
        ("scale", "f8"),
    ],
    align=True,
)
COUNTER_SPACING = 16  # keeps each counter on a cache line of its own
SPINS_BEFORE_YIELD = 2000


class Program(NamedTuple):
    """A training plan, with the sizes that go with it. `history` is 1 if anything is delayed."""

    forward: Steps
    backward: Steps
    over_time: Steps  # the steps of `backward` that wait until all times have their errors
    listed: Listed
    sparse_forward: Steps
    sparse_backward: Steps
    slots: int
    history: int
    lanes: int
    smoothing: float
    seed: int


class Examples(NamedTuple):
    """Each is (rows, times, width). Class numbers have width 1; `importance` may, or no rows.

    If `inputs` has no rows, they are `sparse`.
    """

    inputs: Floats3
    targets: Floats3
    importance: Floats3
    class_numbers: bool
    sparse: SparseRows


class Workspace(NamedTuple):
    """One thread's memory. The first three hold a frame for each time, after one at rest."""

    sums: Floats
    values: Floats
    errors: Floats
    scratch: Floats
    wanted: Floats
    importance: Floats


class Job(NamedTuple):
    """Batches to learn. Shard s writes gradients[s], and losses[b, s] for batch b."""

    order: Indices
    batches: Annotated[Any, BATCH, 1]
    weights: Floats
    gradients: Floats2
    touched: Flags
    losses: Doubles2
    counters: Indices


@inline
def mix(state: int) -> int:
    """Scramble 64 bits, by the finaliser of SplitMix64; the result is not negative."""
    bits = np.uint64(state) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(1)
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ bits >> np.uint64(31)) >> np.uint64(1))  # type: ignore[return-value]


@kernel
def shuffle(orders: Indices2, seed: int, first_epoch: int) -> None:
    """Fill each row of `orders` with the permutation that belongs to its epoch."""
    for epoch in range(len(orders)):
        key = mix(mix(seed) + first_epoch + epoch)
        for k in range(orders.shape[1]):
            other = (mix(key + k) >> 32) * (k + 1) >> 31
            orders[epoch, k] = orders[epoch, other]
            orders[epoch, other] = k


@routine
def _learn_rows(
    program: Program,
    examples: Examples,
    space: Workspace,
    rows: Indices,
    weights: Floats,
    gradient: Gradient,
    touched: Flags,
    key: int,
) -> float:
    """Add the gradient of up to `program.lanes` rows or sequences, and return their loss."""
    lanes = whole_vectors(len(rows))
    size, times = program.slots * lanes, examples.inputs.shape[1]
    inputs = examples.inputs.shape[2] * lanes
    clear(space.values, 0, program.history * size)
    for time in range(times):
        frame = Frame(
            space.sums, space.values, space.scratch, (program.history + time) * size, lanes
        )
        if len(examples.inputs):
            gather(Matrix(space.values, frame.now, lanes, 1, 0), examples.inputs, rows, time)
        else:
            enter_sparse(program.sparse_forward, weights, examples.sparse, rows, frame)
        forward(program.forward, program.listed, weights, frame, key)
    clear(space.errors, (program.history + times - 1) * size + inputs, size - inputs)

    loss, widths = 0.0, examples.importance.shape[2]
    stride = lanes if widths > 1 else 0
    goal = Goal(space.wanted, space.importance, stride, examples.class_numbers, program.smoothing)
    for time in range(times - 1, -1, -1):
        frame = Frame(
            space.sums, space.values, space.scratch, (program.history + time) * size, lanes
        )
        if time:  # only now, so that they are still in the cache when they are added to
            clear(space.errors, frame.now - size + inputs, size - inputs)
        gather(Matrix(space.wanted, 0, lanes, 1, 0), examples.targets, rows, time)
        if len(examples.importance):
            into = Matrix(space.importance, 0, lanes, 1, 0)
            gather(into, examples.importance, rows, time)
        else:
            for lane in range(lanes):
                space.importance[lane] = 1
        for output in range(widths):
            clear(space.importance, output * lanes + len(rows), lanes - len(rows))
        share = Gradient(gradient.data, gradient.fresh and time == times - 1)
        loss += backward(
            program.backward, program.listed, weights, frame, space.errors, share, goal, key
        )
        add_sparse_gradient(
            program.sparse_backward, examples.sparse, rows, frame, space.errors, share.data, touched
        )
    add_gradient_over_time(program.over_time, frame, space.errors, gradient, times, size)
    return loss


@kernel
def train(
    program: Program, examples: Examples, optimizer: Optimizer, job: Job, space: Workspace, me: int
) -> None:
    """Work on the job until it is done. Thread `me` tries shard `me` first, which it has cached.

    Even phases find gradients and odd ones update. Counter 0 counts finished tasks, and counter
    1 + s holds the next phase in which shard s is free to claim.
    """
    mode = swap_float_mode(-1, FLUSH_DENORMALS)
    shards, spins, tried = len(job.gradients), 0, -1
    while True:
        phase = atomic_read(job.counters, 0) // shards
        if phase == 2 * len(job.batches):
            break
        if phase == tried:
            spins += 1
            if spins > SPINS_BEFORE_YIELD:
                yield_core()
            continue
        spins, tried = 0, phase
        batch = job.batches[phase // 2]
        for turn in range(shards):
            shard = (me + turn) % shards
            if not atomic_advance(job.counters, (1 + shard) * COUNTER_SPACING, phase):
                continue
            if phase % 2 == 0:
                share = whole_vectors((batch.stop - batch.start + shards - 1) // shards)
                first, loss = batch.start + shard * share, 0.0
                stop = min(first + share, batch.stop)
                if batch.fresh and stop <= first:
                    clear(job.gradients[shard], 0, job.gradients.shape[1])
                for start in range(first, stop, program.lanes):
                    rows = job.order[start : min(start + program.lanes, stop)]
                    gradient = Gradient(job.gradients[shard], batch.fresh > 0 and start == first)
                    key = mix(mix(program.seed + batch.number) + start - batch.start)
                    loss += _learn_rows(
                        program, examples, space, rows, job.weights, gradient, job.touched, key
                    )
                job.losses[phase // 2, shard] = loss
            elif batch.scale:
                update(optimizer, job.weights, job.gradients, job.touched, batch, shard)
            atomic_increment(job.counters, 0)
    swap_float_mode(0, mode)

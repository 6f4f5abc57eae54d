"""Passes of the training kernel over examples: its memory, its shards and its threads."""

from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.learn.examples import Examples, Feed
from wirebrain.brain.sparse import (
    SparseSteps,
    checked_sparse,
    sparse_rows,
    split_gradient_steps,
    split_steps,
)
from wirebrain.brain.thinking import lanes_for
from wirebrain.engine import training as kernels
from wirebrain.engine.arrays import Floats, Floats3, Indices, aligned_zeros, round_up
from wirebrain.engine.backward import TIMES_AT_ONCE
from wirebrain.engine.optimizers import STRETCH, Optimizer
from wirebrain.engine.plan import Op, TrainingPlan
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.sparse import SparseRows
from wirebrain.engine.threads import SLICE_WORK, spread
from wirebrain.errors import DataError

MOST_SHARDS = 8
SHARD_WORK = 400_000  # a smaller shard would be done before its results reach another core
ROWS_PER_GRADIENT = 128  # rows of a dense net that pay for keeping one more gradient
FED_FLOATS = 2**21  # how much of a `Feed` is made at once
_NOTHING = np.zeros(0, np.float32)
_NO_OPTIMIZER = Optimizer(0, 0.0, 0.0, 0.0, np.zeros(0, STRETCH), _NOTHING, _NOTHING)
_NO_SPARSE_ROWS = SparseRows(np.zeros(1, np.int64), np.zeros(0, np.int32), _NOTHING, 0, 0)


def _shards(rows: int, row_work: int, weights: int) -> int:
    """How many shards a batch gets. Shapes alone decide, so that threads cannot change a result."""
    least_rows = max(16, ROWS_PER_GRADIENT * 3 * weights // row_work)
    most = min(MOST_SHARDS, rows * row_work // SHARD_WORK, rows // 16)
    most = min(most, max(rows // least_rows, 2 if 2 * rows >= least_rows else 1))
    return 1 << max(most, 1).bit_length() - 1


class Passes:
    """Runs batches through a training plan. It serves any examples of the shape it was made for."""

    def __init__(
        self,
        training: TrainingPlan,
        examples: Examples,
        weight_count: int,
        batch_size: int,
        *,
        threads: int = 1,
        split: bool = True,
        smoothing: float = 0.0,
        seed: int = 0,
        keep_sums: bool = False,
    ) -> None:
        plan, self.rows = training.plan, examples.rows
        self._inputs = plan.inputs
        forward = SparseSteps(training.forward[:0], training.forward, 0)
        if examples.entries:
            forward = split_steps(plan, training.forward, training.listed)
        backward = split_gradient_steps(training.backward, forward.width)
        self.row_work = 3 * forward.work(plan, examples.entries) * examples.times
        dense_weights = max(weight_count - forward.width * int(forward.blocks["targets"].sum()), 0)
        shards = _shards(batch_size, self.row_work, dense_weights) if split else 1
        lanes = lanes_for(plan.slots - forward.width, dense_weights, examples.times)
        lanes = min(lanes, round_up(-(-batch_size // shards), WIDTH))
        self._touched = np.zeros(forward.width, bool)
        self.most_rows = 2**62
        if isinstance(examples.inputs, Feed):
            row_floats = int(2 * examples.entries) or max(plan.inputs, 1)
            self.most_rows = max(FED_FLOATS // row_floats, lanes * shards)
        self.portion = round_up(
            min(self.most_rows, 4 * SLICE_WORK // self.row_work + 1), lanes * shards
        )
        ops = backward.others["op"]  # dropout changes the values on the way back
        waits = (ops == Op.DENSE_GRADIENT) & (examples.times > 1) & (Op.DROP not in ops)
        history = int(len(plan.remembered) > 0)
        self.program = kernels.Program(
            forward.others,
            backward.others[~waits],
            backward.others[waits],
            training.listed,
            forward.blocks,
            backward.blocks,
            plan.slots,
            history,
            lanes,
            float(smoothing),
            seed,
        )
        stride = round_up(weight_count + WIDTH, 16)
        self.gradients = aligned_zeros(shards * stride).reshape(shards, stride)
        frames = ((examples.times + history) * plan.slots + WIDTH) * lanes
        self.batches = self._epoch_of_batches(batch_size)
        self.spaces = [
            _workspace(training, frames, lanes, keep_sums or plan.needs_sums)
            for _ in range(min(threads, shards))
        ]

    def _epoch_of_batches(self, batch_size: int) -> Any:
        """The batches of one epoch. `number` counts from 0, and `rate` is left unset."""
        rows = self.rows
        starts = np.arange(0, rows, batch_size)[:, None] + np.arange(0, batch_size, self.portion)
        starts = starts[starts < rows]
        batches = np.zeros(len(starts), kernels.BATCH)
        number = starts // batch_size
        first, end = number * batch_size, np.minimum((number + 1) * batch_size, rows)
        batches["start"], batches["stop"] = starts, np.append(starts[1:], rows)
        batches["fresh"], batches["number"] = starts == first, number
        batches["scale"] = (batches["stop"] == end) / (end - first)
        return batches

    def run(
        self,
        given: Examples,
        weights: Floats,
        order: Indices,
        batches: Any,
        optimizer: Optimizer = _NO_OPTIMIZER,
        position: int = 0,
    ) -> Any:
        """Learn consecutive batches of `order`, and return the summed loss of each."""
        inputs, targets, importance = given.inputs, given.targets, given.importance
        sparse = _NO_SPARSE_ROWS
        if isinstance(inputs, Feed):
            start, stop = int(batches["start"][0]), int(batches["stop"][-1])
            rows, order = order[start:stop], np.arange(-start, stop - start)
            inputs, sparse = self._make(inputs, rows, position + start)
            targets, importance = targets[rows], importance[rows] if len(importance) else importance
        examples = kernels.Examples(inputs, targets, importance, given.class_numbers, sparse)
        shards = len(self.gradients)
        counters = np.zeros((shards + 1) * kernels.COUNTER_SPACING, np.int64)
        losses = np.zeros((len(batches), shards))
        job = kernels.Job(order, batches, weights, self.gradients, self._touched, losses, counters)
        train, threads = kernels.train.compiled, len(self.spaces)

        def join_in(number: int) -> None:
            first_shard = number * shards // threads
            train(self.program, examples, optimizer, job, self.spaces[number], first_shard)

        spread(join_in, range(threads), threads)
        return job.losses.sum(axis=1)

    def _make(self, feed: Feed, rows: Indices, position: int) -> tuple[Floats3, SparseRows]:
        if feed.entries:
            made = checked_sparse(feed.make(rows, position), self._inputs)
        else:
            share = -(-len(rows) // len(self.spaces))
            starts = range(0, len(rows), share)
            parts = spread(lambda k: feed.make(rows[k:][:share], position + k), starts, len(starts))
            made = checks.floats(parts[0] if len(parts) == 1 else np.concatenate(parts), "X")
        if made.shape != (shape := (len(rows), self._inputs)):
            raise DataError(f"The feed must make inputs of shape {shape}, not {made.shape}.")
        if feed.entries:
            return np.empty((0, 1, self._inputs), np.float32), sparse_rows(made, len(self._touched))
        return made[:, None], _NO_SPARSE_ROWS

    def mean_loss(self, examples: Examples, weights: Floats, most_rows: int | None = None) -> float:
        """Go over the examples as one batch with no update; the gradient is left in `gradients`."""
        batches = self._epoch_of_batches(self.rows)
        batches["scale"] = 0
        order = np.arange(self.rows)
        chosen = batches if most_rows is None else batches[batches["start"] < most_rows]
        loss = sum(
            self.run(examples, weights, order, chosen[k : k + 1])[0] for k in range(len(chosen))
        )
        return float(loss / examples.total_importance)


def _workspace(
    training: TrainingPlan, frames: int, lanes: int, keep_sums: bool
) -> kernels.Workspace:
    plan, steps = training.plan, training.backward
    dense = plan.steps[plan.steps["op"] == Op.DENSE]
    filters = steps[steps["op"] == Op.FILTER_GRADIENT]
    turned = max(
        (dense["targets"].max(initial=0) + 2 * 16) * TIMES_AT_ONCE,
        (filters["out_width"] * (filters["filters"] + 2 * 16)).max(initial=0),
        steps["length"][np.isin(steps["op"], (Op.PRODUCT, Op.PRODUCT_GRADIENT))].max(initial=0),
    )
    values = aligned_zeros(frames)
    return kernels.Workspace(
        sums=aligned_zeros(frames) if keep_sums else values,
        values=values,
        errors=aligned_zeros(frames),
        scratch=aligned_zeros(int(turned) * lanes),
        wanted=aligned_zeros(plan.outputs * lanes),
        importance=aligned_zeros(plan.outputs * lanes),
    )

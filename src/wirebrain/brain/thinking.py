"""Getting answers from a brain: single thoughts, batches, and many agents at once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.graph import reaches_outputs
from wirebrain.brain.lowering import plan_of
from wirebrain.brain.records import LayerRecord
from wirebrain.brain.sparse import Sparse, checked_sparse, is_sparse, sparse_rows, split_steps
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.arrays import (
    Floats,
    Floats2,
    Floats3,
    Indices,
    aligned_zeros,
    round_up,
)
from wirebrain.engine.plan import Plan
from wirebrain.engine.threads import SLICE_WORK, spread, usable_cores
from wirebrain.errors import DataError, WiringError, counted

MOST_LANES = 64
CACHED_FLOATS = 2**18  # a frame that is larger than this falls out of a core's own cache
THREAD_WORK = 10**7  # less than this is done before another thread has woken


def lanes_for(slots: int, weights: int, times: int = 1) -> int:
    """How many rows to take at once: more share each weight, and fewer stay in the cache."""
    from wirebrain.engine.processor import WIDTH

    lanes = MOST_LANES
    while lanes > 2 * WIDTH and lanes * slots * times > max(CACHED_FLOATS, weights):
        lanes //= 2
    return lanes


class Mind:
    """The values and sums of the last thought. A neuron keeps them through any rewiring."""

    def __init__(self, wiring: Wiring, earlier: "Mind | None") -> None:
        from wirebrain.engine.processor import WIDTH
        from wirebrain.engine.running import think

        self.version, self.slot_by_id = wiring.version, wiring.slots().by_id
        self.plan = plan = plan_of(wiring)
        self.kernel = think.compiled
        self.input_shape = (plan.inputs,)
        self.memory = np.zeros((3, 2 * plan.slots + WIDTH), np.float32)
        # frames[0] holds values and frames[1] sums; of each, [0] is the thought before.
        self.frames = self.memory[:2, : 2 * plan.slots].reshape(2, 2, plan.slots)
        self.values: Floats = self.frames[0, 1]
        self.sums: Floats = self.frames[1, 1]
        if earlier is not None:
            slots = self.slot_by_id[: len(earlier.slot_by_id)]
            kept = slots >= 0
            self.frames[:, :, slots[kept]] = earlier.frames[:, :, earlier.slot_by_id[kept]]

    def read_by(self, sources: Indices | int, delayed: Any) -> Floats:
        """What dendrites from these ids read in the last thought."""
        return np.asarray(self.frames[0, 1 - np.asarray(delayed, int), self.slot_by_id[sources]])


def flatten_pictures(wiring: Wiring, inputs: Floats) -> Floats:
    """Join the axes of pictures, for a brain whose only input layer is one."""
    layers = wiring.with_role("input")
    if len(layers) == 1 and (shape := layers[0].shape) and inputs.shape[-1:] != (layers[0].size,):
        forms: list[tuple[int, ...]] = [shape]
        forms += [shape[:axis] + shape[axis + 1 :] for axis in (2, 1) if shape[axis] == 1]
        for form in forms:
            if inputs.shape[-len(form) :] == form:
                return inputs.reshape(*inputs.shape[: -len(form)], layers[0].size)
    return inputs


def one_row(wiring: Wiring, values: Any) -> Floats:
    """The inputs of one thought, checked."""
    row, count = flatten_pictures(wiring, checks.finite(values, "inputs")), plan_of(wiring).inputs
    if row.ndim > 1:
        raise DataError(
            f"think takes one row of {counted(count, 'value')}, not an array of shape {row.shape}. "
            "Use run for many rows."
        )
    if row.size != count:
        raise DataError(
            f"This brain has {counted(count, 'input')}, but was given {counted(row.size, 'value')}."
        )
    return row.reshape(count)


def slots_of(wiring: Wiring, layer: LayerRecord | None) -> range | None:
    return range(first := wiring.slots().first[layer], first + layer.size) if layer else None


def _answering_plan(wiring: Wiring, layer: LayerRecord | None) -> Plan:
    if not (plan := plan_of(wiring)).outputs and not layer:
        raise WiringError("This brain has no output layer. Add one with brain.output(...).")
    return plan


def as_sparse_rows(wiring: Wiring, values: Any, layer: LayerRecord | None = None) -> Sparse:
    if layer and layer.role == "input":
        raise DataError(f'The values of "{layer.path}" are those of X. Use X.toarray().')
    if len((plan := _answering_plan(wiring, layer)).remembered):
        raise DataError("A brain with delayed dendrites takes no sparse X. Use X.toarray().")
    return checked_sparse(values, plan.inputs)


def as_sequences(
    wiring: Wiring, values: Any, layer: LayerRecord | None = None
) -> tuple[Floats3, bool]:
    """X as (rows, times, inputs), and whether it came as sequences. Its values are not checked."""
    plan, inputs = _answering_plan(wiring, layer), checks.floats(values, "X")
    if inputs.shape[-1:] != (plan.inputs,):
        inputs = flatten_pictures(wiring, inputs)
    if inputs.ndim not in (2, 3):
        raise DataError(
            f"X has shape {inputs.shape}, but must be (rows, {plan.inputs}) or (sequences, steps, "
            f"{plan.inputs}). Put a lone row in a list, and reshape a lone column to (-1, 1)."
        )
    if inputs.shape[-1] != plan.inputs:
        raise DataError(
            f"This brain has {counted(plan.inputs, 'input')}, but each row of X has "
            f"{counted(inputs.shape[-1], 'value')}."
        )
    if inputs.ndim == 3:
        return inputs, True
    check_separate_rows(wiring, layer)
    return inputs[:, None], False


def check_separate_rows(wiring: Wiring, layer: LayerRecord | None = None) -> None:
    """`layer` is read in place of the outputs."""
    if len(plan_of(wiring).remembered) and wiring.derived(
        ("remembers", layer), lambda: _remembers(wiring, layer)
    ):
        raise DataError(
            "A delayed dendrite can reach this brain's outputs, so separate rows have no answer. "
            "Give sequences, shaped (sequences, steps, inputs): X[None] is one sequence."
        )


def _remembers(wiring: Wiring, layer: LayerRecord | None) -> bool:
    reaches, listed = reaches_outputs(wiring, outputs=[layer] if layer else None), wiring.listed()
    blocks = (block for block in wiring.whole_blocks() if block.delayed)
    return bool(reaches[listed.targets[listed.delayed]].any()) or any(
        reaches[block.target.ids].any() for block in blocks
    )


def run(
    plan: Plan,
    weights: Floats2,
    inputs: Floats3,
    states: Floats2 | None = None,
    threads: int | None = None,
    slots: range | None = None,
) -> Floats3:
    """The outputs, or else `slots`, at every time. `weights` has one row for all, or one each."""
    from wirebrain.engine import running
    from wirebrain.engine.processor import WIDTH

    rows, times, _ = inputs.shape
    slots = slots or range(plan.slots - plan.outputs, plan.slots)
    outputs = np.empty((rows, times, len(slots)), np.float32)
    kept = np.empty((0, 0), np.float32) if states is None else states
    lanes = 1
    if len(weights) == 1 and rows > 1:
        lanes = min(lanes_for(plan.slots, weights.shape[1]), round_up(rows, WIDTH))
    frames = 2 if len(plan.remembered) else 1
    scratch = max(plan.slots, lanes * (len(slots) + WIDTH))

    def run_rows(some: Indices) -> bool:
        return running.run.compiled(
            plan.steps,
            plan.listed,
            weights,
            inputs,
            outputs,
            kept,
            plan.remembered,
            some,
            aligned_zeros((frames * plan.slots + WIDTH) * lanes),
            aligned_zeros(scratch + WIDTH),
            plan.slots,
            slots.start,
            lanes,
        )

    if not all(_shared_out(run_rows, rows, plan.work * times, lanes, threads)):
        checks.finite(inputs if times > 1 else inputs[:, 0], "X")
    return outputs


def run_sparse(
    plan: Plan, weights: Floats, X: Sparse, threads: int | None = None, slots: range | None = None
) -> Floats2:
    from wirebrain.engine import running
    from wirebrain.engine.processor import WIDTH

    split, rows = split_steps(plan, plan.steps, plan.listed), X.shape[0]
    slots = slots or range(plan.slots - plan.outputs, plan.slots)
    sparse, outputs = sparse_rows(X, split.width), np.empty((rows, 1, len(slots)), np.float32)
    lanes = min(lanes_for(plan.slots - split.width, 0), round_up(max(rows, 1), WIDTH))
    widest = max(len(slots), int(split.blocks["targets"].max(initial=0)))

    def run_rows(some: Indices) -> None:
        values = aligned_zeros((plan.slots + WIDTH) * lanes)
        scratch = aligned_zeros(max(plan.slots, lanes * (widest + WIDTH)) + WIDTH)
        program = split.blocks, split.others, plan.listed, weights
        running.run_sparse(*program, sparse, outputs, some, values, scratch, slots.start, lanes)

    _shared_out(run_rows, rows, split.work(plan, X.nnz / max(rows, 1)), lanes, threads)
    return outputs[:, 0]


def _shared_out(
    run_rows: Callable[[Indices], Any], rows: int, row_work: int, lanes: int, threads: int | None
) -> list[Any]:
    work, order = row_work * rows, np.arange(rows)
    if work < THREAD_WORK:
        return [run_rows(order)]
    threads = threads or usable_cores()
    pieces = max(min(threads, work // THREAD_WORK * 2), round_up(work // SLICE_WORK, threads))
    share = round_up(-(-rows // pieces), lanes)
    return spread(run_rows, np.split(order, range(share, rows, share)), threads)


class Snapshot(NamedTuple):
    """A brain at one moment."""

    plan: Plan
    weights: Floats

    def run(self, rows: Floats2 | Sparse) -> Floats2:
        if is_sparse(rows):
            return run_sparse(self.plan, self.weights, checked_sparse(rows, self.plan.inputs))
        if rows.shape[1:] != (self.plan.inputs,):
            raise DataError(f"X must have shape (rows, {self.plan.inputs}), not {rows.shape}.")
        return run(self.plan, self.weights[None], checks.floats(rows, "X")[:, None])[:, 0]


class Agents:
    """Many copies of one brain that think in one call, each with its own state.

    With `weights`, shaped (agents, len(brain.weights)), each has its own; without, all use the
    brain's as they are at each thought.
    """

    def __init__(self, wiring: Wiring, count: int, weights: Any) -> None:
        self._wiring, self._version, self._plan = wiring, wiring.version, plan_of(wiring)
        self._state = np.zeros((count, len(self._plan.remembered)), np.float32)
        self._weight_count = len(wiring.weights)
        self.weights = weights

    def __len__(self) -> int:
        return len(self._state)

    def _fitted(self, values: Any, name: str, width: int) -> Floats2:
        array = checks.finite(values, name)
        if array.shape != (len(self), width):
            raise DataError(f"{name} must have shape {(len(self), width)}, not {array.shape}.")
        return array

    @property
    def weights(self) -> Floats2 | None:
        return self._weights

    @weights.setter
    def weights(self, values: Any) -> None:
        width = self._weight_count
        self._weights = None if values is None else self._fitted(values, "weights", width).copy()

    @property
    def state(self) -> Floats2:
        """A copy of each agent's `Brain.state`, one to a row."""
        return self._state.copy()

    @state.setter
    def state(self, values: Any) -> None:
        self._state = self._fitted(values, "state", self._state.shape[1]).copy()

    def reset(self, which: Any = slice(None)) -> None:
        """Put some agents, or all, back to rest."""
        try:
            self._state[np.arange(len(self))[which]] = 0
        except (IndexError, TypeError, ValueError, OverflowError):
            raise DataError(
                f"reset takes numbers of agents from 0 to {len(self) - 1}, or a flag for each."
            ) from None

    def think(self, X: Any) -> Floats2:
        """One thought each: (agents, inputs) gives (agents, outputs)."""
        if self._version != self._wiring.version:
            raise WiringError("The brain was rewired. Make new agents with brain.agents(...).")
        inputs = checks.floats(X, "X")
        if inputs.ndim > 2:
            inputs = flatten_pictures(self._wiring, inputs)
        inputs = self._fitted(inputs, "X", self._plan.inputs)
        weights = self._wiring.weights[None] if self._weights is None else self._weights
        return run(self._plan, weights, inputs[:, None], self._state)[:, 0]

"""The training driver: it runs the compiled loop in slices, and publishes weights after each."""

import math
import time
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from wirebrain.brain.divergence import DivergenceWatch
from wirebrain.brain.examples import Examples, Feed
from wirebrain.brain.graph import reaches_outputs
from wirebrain.brain.lowering import run_bounds, training_plan_of
from wirebrain.brain.passes import Passes
from wirebrain.brain.records import LayerRecord, Listed, OptimizerState
from wirebrain.brain.settings import (
    SCHEDULES,
    History,
    LayerSettings,
    Progress,
    ProgressCallback,
    Settings,
)
from wirebrain.brain.thinking import MOST_LANES
from wirebrain.brain.wiring import Wiring, neuron_label
from wirebrain.engine.arrays import Floats, aligned_zeros
from wirebrain.engine.optimizers import STRETCH, Optimizer, Rule
from wirebrain.engine.plan import FLAT, Activation
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.threads import SLICE_SECONDS, SLICE_WORK, usable_cores
from wirebrain.engine.training import shuffle
from wirebrain.errors import DivergedError, NotFoundError, OptionError, WiringError, suggestion

USUAL_BATCH_SIZE = 32
SAMPLE_ROWS = 1024  # enough to tell whether huge weights do better than the first ones
MOST_SLICE_ROWS = 2**19
MOST_KEPT_FLOATS = 2**20
_PLAIN = LayerSettings()


def learners_of(wiring: Wiring) -> set[LayerRecord]:
    """The layers that training changes. Refuses if a step keeps one of them from the loss."""
    layers = {
        layer for layer in wiring.layers.values() if layer.role != "input" and not layer.frozen
    }
    blocked, weighted = np.zeros((2, wiring.next_id), bool)
    for layer in wiring.layers.values():
        blocked[layer.ids] = np.isin(layer.activations, list(FLAT))
    if not blocked.any():
        return layers
    weighted[wiring.listed().targets] = True
    for layer in wiring.layers.values():
        weighted[layer.ids] |= layer.has_bias or any(b.size for b in wiring.blocks_into(layer))
        weighted[layer.ids] &= layer in layers
    stuck = np.flatnonzero(weighted & reaches_outputs(wiring) & ~reaches_outputs(wiring, blocked))
    if len(stuck):
        raise WiringError(
            f"The weights of {neuron_label(wiring.layer_of(stuck[0]), stuck[0])} reach the outputs "
            "only through a step, which has no slope to train along. Use tanh or sigmoid there, "
            "freeze that layer, or teach it with cases."
        )
    return layers


def _dropout(wiring: Wiring, settings: Settings) -> dict[LayerRecord, float]:
    for path in settings.layers:
        if path not in wiring.layers:
            raise NotFoundError(f'There is no layer "{path}". {suggestion(path, wiring.layers)}')
    shares = {}
    for path, layer in wiring.layers.items():
        share = settings.layers.get(path, _PLAIN).dropout
        can_drop = layer.role != "output" and int(layer.activations[0]) != Activation.SOFTMAX
        if share and not can_drop:
            raise OptionError(f'"{path}" is an output or softmax layer, so it cannot have dropout.')
        if (
            share is None
            and can_drop
            and layer.role == "hidden"
            and not (layer.window or layer.frozen)
        ):
            share = settings.dropout
        if share:
            shares[layer] = float(share)
    return shares


def _stretches(wiring: Wiring, settings: Settings) -> Any:
    stretches: list[tuple[int, int, float, float, float]] = []

    def add(start: int, stop: int, layer: LayerRecord, *, biases: bool = False) -> None:
        own = settings.layers.get(layer.path, _PLAIN)
        decay = settings.weight_decay if own.weight_decay is None else own.weight_decay
        manner = (own.pace, 0.0, 0.0) if biases else (own.pace, decay, own.l1)
        if stop > start and not layer.frozen:
            if stretches and stretches[-1][1:] == (start, *manner):
                start = stretches.pop()[0]
            stretches.append((start, stop, *manner))

    for layer in wiring.layers.values():
        add(layer.bias_at, layer.bias_at + layer.biases, layer, biases=True)
    slots = wiring.slots()
    for block in wiring.blocks:
        first = wiring.bias_count + block.at
        if isinstance(block, Listed):
            owners = slots.layer_by_id[block.columns(0).targets]
            for start, stop in run_bounds(owners):
                add(first + start, first + stop, slots.layers[owners[start]])
        else:
            add(first, first + block.size, block.target)
    return np.array(stretches, STRETCH)


def _padded(values: Floats) -> Floats:
    """A private copy, with the slack that the update reads past its end."""
    copy = aligned_zeros(len(values) + WIDTH)
    copy[: len(values)] = values
    return copy


def loss_passes(wiring: Wiring, examples: Examples) -> Passes:
    """Passes that find the plain loss, with no dropout, smoothing or gradient."""
    return Passes(training_plan_of(wiring, {}, set()), examples, 0, MOST_LANES, split=False)


def _set_up(
    wiring: Wiring, examples: Examples, settings: Settings, batch_size: int
) -> tuple[Passes, Any]:
    """The passes and the optimiser's stretches. Small ones are kept, for frequent short calls."""
    shape = examples.rows, examples.times, isinstance(examples.inputs, Feed), batch_size
    key, last = (
        (shape, settings, tuple(settings.layers.items())),
        wiring.derived("set-up", list[Any]),
    )
    if last and last[0] == key:
        return last[1]  # type: ignore[no-any-return]
    learners = wiring.derived("learners", lambda: learners_of(wiring))
    passes = Passes(
        training_plan_of(wiring, _dropout(wiring, settings), learners),
        examples,
        len(wiring.weights),
        batch_size,
        threads=settings.threads or usable_cores(),
        split=settings.split_batches,
        smoothing=settings.label_smoothing,
        seed=wiring.seed,
    )
    made = passes, _stretches(wiring, settings)
    if passes.gradients.size + passes.spaces[0].values.size < MOST_KEPT_FLOATS:
        last[:] = key, made
    return made


class Trainer:
    """One call's worth of training, on a private copy of the weights. The caller holds the lock."""

    def __init__(self, wiring: Wiring, examples: Examples, settings: Settings) -> None:
        self.wiring, self.settings, self.history = wiring, settings, History()
        self.rows, count = examples.rows, len(wiring.weights)
        batch_size = settings.batch_size or (
            self.rows if settings.optimizer == "rprop" else USUAL_BATCH_SIZE
        )
        batch_size = min(int(batch_size), self.rows)
        if settings.optimizer == "rprop" and batch_size < self.rows:
            raise OptionError(
                "rprop learns from all rows at once. Leave batch_size out, or use adam."
            )
        self._examples = examples
        self._passes, stretches = _set_up(wiring, examples, settings, batch_size)
        self._batches = self._passes.batches
        self._per_epoch = int(self._batches["number"][-1]) + 1
        state = wiring.optimizer
        if state is None or state.name != settings.optimizer:
            zeros = np.zeros(count, np.float32)
            state = OptimizerState(settings.optimizer, zeros, zeros, 0)
        self._first_update = self._updates = state.updates
        self._weights = _padded(wiring.weights)
        self._optimizer = Optimizer(
            int(Rule[settings.optimizer.upper()]),
            float(settings.momentum),
            float(settings.second_momentum),
            stretches,
            _padded(state.first),
            _padded(state.second),
        )
        self._watch = DivergenceWatch(
            wiring.weights,
            lambda w: loss_passes(wiring, examples).mean_loss(examples, w, SAMPLE_ROWS),
        )
        self._slice_rows = float(SLICE_WORK // self._passes.row_work)
        self.done = 0.0
        # The schedule follows the share of updates done. A time budget can hurry it along.
        self.hurry_to = 0.0
        self.pause_every = 2**62  # a slice always ends at a multiple of this many epochs

    def slices(self, most_epochs: int = 2**62) -> Iterator[None]:
        """Train, and pause after each slice, which never spans more than `most_epochs` epochs."""
        try:
            while left := self.settings.epochs - len(self.history.loss):
                fitting = (
                    int(min(self._slice_rows, self._passes.most_rows, MOST_SLICE_ROWS)) // self.rows
                )
                left = min(left, self.pause_every - len(self.history.loss) % self.pause_every)
                yield from self._epochs(max(1, min(left, most_epochs, fitting)))
        finally:
            self._keep_optimizer()

    def _epochs(self, count: int) -> Iterator[None]:
        wiring, settings, before = self.wiring, self.settings, len(self.history.loss)
        orders = np.empty((count, self.rows), np.int64)
        shuffle(orders, wiring.seed, wiring.epochs_trained)
        batches = self._batches_of(count)
        number = batches["number"] + before * self._per_epoch
        batches["number"] = number + self._first_update + 1
        # Dividing by the mean importance of all rows keeps a heavy row heavy in a batch of one.
        batches["scale"] *= self.rows / self._examples.total_importance
        done = number / (settings.epochs * self._per_epoch)
        position, losses, first = wiring.epochs_trained * self.rows, np.zeros(len(batches)), 0
        stops = batches["stop"].copy()
        while first < len(batches):
            start, began = batches["start"][first], time.perf_counter()
            rows = min(self._slice_rows, self._passes.most_rows)
            last = max(first + 1, int(stops.searchsorted(start + int(rows), "right")))
            some = batches[first:last]
            factor = SCHEDULES[settings.schedule](np.maximum(done[first:last], self.hurry_to))
            some["rate"] = settings.rate * factor
            found = self._passes.run(
                self._examples, self._weights, orders.ravel(), some, self._optimizer, position
            )
            losses[first:last], first = found, last
            self._publish(found, some)
            speed = (stops[last - 1] - start) / max(time.perf_counter() - began, 1e-6)
            self._slice_rows = speed * SLICE_SECONDS
            self.done = (before + stops[last - 1] / self.rows) / settings.epochs
            if last == len(batches):
                means = losses.reshape(count, -1).sum(axis=1) / self._examples.total_importance
                self.history.loss += means.tolist()
                wiring.epochs_trained += count
            yield

    def _batches_of(self, epochs: int) -> Any:
        batches = np.empty((epochs, len(self._batches)), self._batches.dtype)
        # Copying as bytes is many times faster than copying field by field.
        batches.view(np.uint8)[:] = self._batches.view(np.uint8)
        if epochs > 1:
            for name, step in (
                ("start", self.rows),
                ("stop", self.rows),
                ("number", self._per_epoch),
            ):
                batches[name] += np.arange(epochs)[:, None] * step
        return batches.ravel()

    def _publish(self, losses: Any, batches: Any) -> None:
        weights = self._weights[:-WIDTH]
        reason = (
            self._watch.objection(weights)
            if math.isfinite(losses.sum())
            else "the loss is not finite"
        )
        if reason:
            self._updates, finished = -1, len(self.history.loss)
            kept = f"after epoch {finished}" if finished else "from before"
            raise DivergedError(
                f"Training diverged ({reason}). The last good weights, {kept}, are kept. "
                f"Try a learning rate well below {self.settings.rate:g}, or scale the data down."
            )
        self._updates = int(batches["number"][-1]) - (not batches["scale"][-1])
        self.wiring.publish(weights.copy())

    def _keep_optimizer(self) -> None:
        first, second = self._optimizer.first[:-WIDTH], self._optimizer.second[:-WIDTH]
        is_sound = self._updates >= 0 and np.isfinite(first).all() and np.isfinite(second).all()
        state = OptimizerState(self.settings.optimizer, first, second, self._updates)
        self.wiring.optimizer = state if is_sound else None

    def progress(self) -> Progress:
        losses, held_out = self.history.loss, self.history.validation_loss
        return Progress(
            len(losses),
            self.settings.epochs,
            float(self.done),
            losses[-1] if losses else None,
            held_out[-1] if held_out else None,
        )


def train(
    wiring: Wiring,
    examples: Examples,
    settings: Settings,
    validation: Examples | None,
    patience: int | None,
    progress: ProgressCallback | None,
) -> History:
    """Train; with `validation`, end on the weights of the epoch that did best on it."""
    with wiring.learning():
        trainer = Trainer(wiring, examples, settings)
        history, best = trainer.history, (math.inf, wiring.weights)
        judge = validation and loss_passes(wiring, validation)
        with closing(trainer.slices(1 if judge or progress else 2**62)) as slices:  # type: ignore[type-var]
            for _ in slices:
                epoch = len(history.loss)
                if judge and validation and epoch > len(history.validation_loss):
                    history.validation_loss.append(
                        loss := judge.mean_loss(validation, wiring.weights)
                    )
                    if loss < best[0]:
                        best, history.best_epoch = (loss, wiring.weights), epoch
                answer: object = progress(trainer.progress()) if progress else None
                if answer is False or answer is np.False_:
                    break
                if patience and epoch - (history.best_epoch or 0) >= patience:
                    break
        if history.best_epoch is not None and best[1] is not wiring.weights:
            wiring.publish(best[1])
            wiring.optimizer = None
    return history


def gradient_passes(wiring: Wiring, examples: Examples) -> tuple[float, Floats, Passes]:
    """The mean loss, its gradient by every weight (frozen too), and the memory that was used."""
    layers = {layer for layer in wiring.layers.values() if layer.role != "input"}
    weights, plan = wiring.weights, training_plan_of(wiring, {}, layers)
    rows = min(examples.rows, MOST_LANES)
    passes = Passes(plan, examples, len(weights), rows, split=False, keep_sums=True)
    loss = passes.mean_loss(examples, weights)
    return loss, passes.gradients[0, : len(weights)] / np.float32(examples.total_importance), passes

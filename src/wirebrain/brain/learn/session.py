"""A session of training: it runs the compiled loop in slices, and publishes weights after each."""

import math
import time
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from wirebrain.brain.learn.divergence import DivergenceWatch
from wirebrain.brain.learn.examples import Examples
from wirebrain.brain.learn.set_up import loss_function, training_passes
from wirebrain.brain.learn.settings import (
    SCHEDULES,
    History,
    Progress,
    Settings,
)
from wirebrain.brain.records import OptimizerState
from wirebrain.brain.wiring import Wiring
from wirebrain.engine.arrays import Floats, aligned_zeros
from wirebrain.engine.optimizers import Optimizer, Rule
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.threads import SLICE_SECONDS, SLICE_WORK
from wirebrain.engine.training import shuffle
from wirebrain.errors import DivergedError, OptionError

USUAL_BATCH_SIZE = 32
SAMPLE_ROWS = 1024  # enough to tell whether huge weights do better than the first ones
MOST_SLICE_ROWS = 2**19


def _padded(values: Floats) -> Floats:
    """A private copy, with the slack that the update reads past its end."""
    copy = aligned_zeros(len(values) + WIDTH)
    copy[: len(values)] = values
    return copy


class Session:
    """Training that goes on one `step` at a time, inside `with`. See `Brain.session`.

    It works on a private copy of the weights. Meanwhile the brain thinks, but cannot be changed.
    """

    def __init__(self, wiring: Wiring, examples: Examples, settings: Settings) -> None:
        wiring.check_idle()
        self._wiring, self.settings, self.history = wiring, settings, History()
        self.rows, count = examples.rows, len(wiring.weights)
        batch_size = settings.batch_size or (
            self.rows if settings.optimizer == "rprop" else USUAL_BATCH_SIZE
        )
        batch_size = min(int(batch_size), self.rows)
        if settings.optimizer == "rprop" and batch_size < self.rows:
            raise OptionError(
                "rprop learns from all rows at once. Leave batch_size out, or use adam."
            )
        if settings.clip and examples.entries:
            raise OptionError("clip takes no sparse X. Leave it out, or use X.toarray().")
        self._examples = examples
        self._passes, stretches = training_passes(wiring, examples, settings, batch_size)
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
            float(settings.clip or 0),
            stretches,
            _padded(state.first),
            _padded(state.second),
        )
        self._watch = DivergenceWatch(
            wiring.weights,
            lambda w: loss_function(wiring, examples, SAMPLE_ROWS)(w),
        )
        self._slice_rows = float(SLICE_WORK // self._passes.row_work)
        self.work = self._passes.row_work * self.rows * settings.epochs  # in multiplications
        self.done = 0.0
        # The schedule follows the share of updates done. A time budget can hurry it along.
        self.hurry_to = 0.0
        self.pause_every = 2**62  # a slice always ends at a multiple of this many epochs

    def __enter__(self) -> Self:
        self._wiring.begin_learning()
        self._slices = self._all_slices()
        return self

    def __exit__(self, *_: object) -> None:
        self._keep_optimizer()
        del self._slices  # it refers to the session, whose memory would wait for the collector
        self._wiring.end_learning()

    def step(self) -> bool:
        """Train for one slice of about 50 ms. False once all epochs are done."""
        return next(self._slices, False)

    @property
    def weights(self) -> Floats:
        """Those last published, which later steps leave as they are."""
        return self._wiring.weights

    def end_on(self, weights: Floats) -> None:
        """Go back to earlier `weights`, and train no further."""
        if weights is not self.weights:
            self._wiring.publish(weights)
            self._updates, self._slices = -1, iter(())

    def _all_slices(self) -> Iterator[bool]:
        while left := self.settings.epochs - len(self.history.loss):
            rows = int(min(self._slice_rows, self._passes.most_rows, MOST_SLICE_ROWS))
            to_pause = self.pause_every - len(self.history.loss) % self.pause_every
            yield from self._epochs(max(1, min(left, to_pause, rows // self.rows)))

    def _epochs(self, count: int) -> Iterator[bool]:
        wiring, settings, before = self._wiring, self.settings, len(self.history.loss)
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
            yield True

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
        self._wiring.publish(weights.copy())

    def _keep_optimizer(self) -> None:
        first, second = self._optimizer.first[:-WIDTH], self._optimizer.second[:-WIDTH]
        is_sound = self._updates >= 0 and np.isfinite(first).all() and np.isfinite(second).all()
        state = OptimizerState(self.settings.optimizer, first, second, self._updates)
        self._wiring.optimizer = state if is_sound and self.settings.is_resumable else None

    def progress(self) -> Progress:
        losses, held_out = self.history.loss, self.history.validation_loss
        return Progress(
            len(losses),
            self.settings.epochs,
            float(self.done),
            losses[-1] if losses else None,
            held_out[-1] if held_out else None,
        )

"""Training several nets side by side, in rounds, so that all are equally far at any moment."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from wirebrain.brain import Brain, LayerSettings, Progress
from wirebrain.brain.learn.session import Session
from wirebrain.brain.learn.settings import Settings
from wirebrain.brain.learn.stopping import EarlyStopping
from wirebrain.engine.threads import spread
from wirebrain.model.fit.budget import Budget
from wirebrain.model.fit.validation import ValidationFold, validate
from wirebrain.model.heads import Temperature
from wirebrain.model.kinds.base import GATE
from wirebrain.model.recipe import Recipe

CHECKS = 20  # how often held-out rows are looked at
NOISE = 0.005  # a later epoch wins unless its held-out loss is worse by more than this share
ROUND_WORK = 4e9  # multiplications
REPORT_SECONDS = 0.03
SECOND_MOMENTUM = 0.98


def settings_of(recipe: Recipe, net: Brain, **changes: Any) -> Settings:
    """How the recipe trains a net, or a whole ensemble."""
    # The linear layers of a net are its gates, or its outputs within an ensemble.
    linear = (
        layer for layer in net.layers if layer.role == "hidden" and layer.activation == "linear"
    )
    layers = {layer.path: LayerSettings(dropout=0) for layer in linear}
    if GATE in net:
        layers[GATE] = LayerSettings(dropout=0, weight_decay=0, l1=recipe.l1)
    shared = ("epochs", "batch_size", "learning_rate", "weight_decay", "dropout", "label_smoothing")
    options = {name: getattr(recipe, name) for name in shared}
    options.update(schedule="one_cycle", second_momentum=SECOND_MOMENTUM, is_resumable=False)
    return Settings(layers=layers, **options | changes)


@dataclass
class Ensemble:
    """Nets in training. With `folds`, all end on the epoch that was best for the whole."""

    nets: list[Brain]
    sessions: list[Session]
    folds: list[ValidationFold] = field(default_factory=list)
    epochs: list[float] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    best_epoch: float = 0.0
    temperatures: list[Temperature] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stopping = EarlyStopping(self.sessions, NOISE)

    def _latest_loss(self) -> float | None:
        losses = [loss for each in self.sessions for loss in each.history.loss[-1:]]
        return float(np.mean(losses)) if losses else None

    def progress(self, epoch: float, epochs: int, spent: float) -> Progress:
        held_out = self.held_out_loss[-1] if self.held_out_loss else None
        return Progress(
            int(epoch), epochs, max(epoch / epochs, spent), self._latest_loss(), held_out
        )

    def record(self, epoch: float, threads: int) -> None:
        if (latest := self._latest_loss()) is None:
            return
        self.epochs.append(float(epoch))
        self.loss.append(latest)
        if self.folds:
            loss, inverse_temperatures = validate(self.folds, len(self.nets), threads)
            self.held_out_loss.append(loss)
            if not self.stopping.is_best(loss):
                return
            self.temperatures = [Temperature(factor) for factor in inverse_temperatures]
        self.best_epoch = float(epoch)


def _advance(session: Session, epoch: float, budget: Budget, tell: Callable[[], None]) -> None:
    """Train as far as this epoch: exactly, if it is one at which the session pauses."""
    try:
        while len(session.history.loss) < epoch and not budget.stopped and session.hurry_to < 1:
            if epoch % 1 and session.done * session.settings.epochs >= epoch:
                return
            session.step()
            session.hurry_to = budget.share_of_time()
            tell()
    except BaseException:
        budget.stopped = True  # so that the other threads come back at once
        raise


def _rounds(epochs: int, stride: int, work: int) -> Iterator[tuple[float, bool]]:
    """(epoch, whether held-out rows are looked at then)."""
    between = math.ceil(work * stride / epochs / ROUND_WORK)
    for start in range(0, epochs, stride):
        stop = min(start + stride, epochs)
        yield from ((start + (stop - start) * part / between, False) for part in range(1, between))
        yield stop, True


def train_side_by_side(ensembles: Sequence[Ensemble], budget: Budget) -> None:
    """Train all to the end, or until stopped. The first one's curves are shown as progress."""
    sessions = sorted((s for each in ensembles for s in each.sessions), key=lambda s: -s.work)
    epochs, first = sessions[0].settings.epochs, ensembles[0]
    stride = math.ceil(epochs / CHECKS)
    work, caller, told = (
        sum(each.work for each in sessions),
        threading.get_ident(),
        time.monotonic(),
    )

    def tell_meanwhile() -> None:
        """A round can be long. The caller's function runs only on the caller's thread."""
        nonlocal told
        if threading.get_ident() == caller and time.monotonic() - told > REPORT_SECONDS:
            done, told = sum(each.done * each.work for each in sessions) / work, time.monotonic()
            budget.tell(first.progress(min(done * epochs, epoch), epochs, budget.share_of_time()))

    with ExitStack() as stack:
        for session in sessions:
            stack.enter_context(session).pause_every = stride
        for ensemble in ensembles:
            stack.callback(ensemble.stopping.go_back)
        for epoch, is_check in _rounds(epochs, stride, work):
            spread(
                partial(_advance, epoch=epoch, budget=budget, tell=tell_meanwhile),
                sessions,
                budget.threads,
            )
            spent = budget.share_of_time()
            for ensemble in ensembles if is_check or spent >= 1 else ():
                ensemble.record(epoch, budget.threads)
            budget.tell(first.progress(epoch, epochs, spent))
            if budget.stopped or spent >= 1:
                break

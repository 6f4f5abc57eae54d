"""Training several nets side by side, in rounds, so that all are equally far at any moment."""

import math
import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import numpy as np

from wirebrain.brain import Brain, LayerSettings, Progress, checks
from wirebrain.brain.examples import Examples, Feed, examples_for
from wirebrain.brain.settings import ProgressCallback, Settings
from wirebrain.brain.training import Trainer
from wirebrain.data.encoders import Batch, Encoder, PictureEncoder
from wirebrain.engine.arrays import Floats, Indices
from wirebrain.engine.threads import spread, usable_cores
from wirebrain.engine.warping import Warp
from wirebrain.model.folds import Numbers
from wirebrain.model.judging import Panel, verdict
from wirebrain.model.nets import GATE
from wirebrain.model.recipe import Recipe

MOST_HELD_FLOATS = 2**23  # larger inputs are encoded as they are needed
CHECKS = 20  # how often held-out rows are looked at
NOISE = 0.005  # a later epoch wins unless its held-out loss is worse by more than this share
ROUND_WORK = 4e9  # multiplications; a round is also how often progress is shown
SECOND_MOMENTUM = 0.98


def warp_of(recipe: Recipe, encoder: PictureEncoder) -> Warp:
    strength = recipe.warp
    if encoder.preparation.kind == "drawing":
        return Warp(
            0.06 * strength,
            0.22 * strength,
            0.14 * strength,
            0.2 * strength,
            0.04 * strength,
            0.15 * strength,
            recipe.mirror,
        )
    if strength < 0.5:  # turns and zooms blur, which only scarce pictures repay
        return Warp(shift=0.1 * strength, mirror=recipe.mirror)
    return Warp(
        0.08 * strength,
        0.15 * strength,
        0.15 * strength,
        0.05 * strength,
        0.0,
        0.2 * strength,
        recipe.mirror,
    )


def examples_of(
    net: Brain,
    encoder: Encoder,
    batch: Batch,
    rows: Indices,
    weights: Numbers | None,
    recipe: Recipe | None = None,
) -> Examples:
    """Some rows, ready for the trainer. With a `recipe`, pictures are warped as it says."""
    inputs: Any
    if recipe and isinstance(encoder, PictureEncoder) and (recipe.warp or recipe.mirror):
        most, warped = warp_of(recipe, encoder), encoder.encode_warped
        inputs = Feed(len(rows), lambda some, at: warped(batch.raw, rows[some], most, net.seed, at))
    elif len(rows) * encoder.width > MOST_HELD_FLOATS:
        inputs = Feed(len(rows), lambda some, _: encoder.encode(batch.raw, rows[some]))
    else:
        inputs = encoder.encode(batch.raw, rows)
    row_weights = None if weights is None else weights[rows]
    return examples_for(net._wiring, inputs, encoder.wanted(batch.truth[rows]), None, row_weights)


def settings_of(recipe: Recipe, net: Brain, **changes: Any) -> Settings:
    """How the recipe trains a net, or a whole ensemble."""
    # The linear layers of a net are its gates, or its outputs within an ensemble.
    linear = (
        layer for layer in net.layers if layer.role == "hidden" and layer.activation == "linear"
    )
    layers = {layer.path: LayerSettings(dropout=0) for layer in linear}
    if GATE in net:
        layers[GATE] = LayerSettings(dropout=0, weight_decay=0, l1=recipe.l1)
    options: dict[str, Any] = {
        "epochs": recipe.epochs,
        "batch_size": recipe.batch_size,
        "learning_rate": recipe.learning_rate,
        "schedule": "one_cycle",
        "second_momentum": SECOND_MOMENTUM,
        "weight_decay": recipe.weight_decay,
        "dropout": recipe.dropout,
        "label_smoothing": recipe.label_smoothing,
        "layers": layers,
    }
    return Settings(**options | changes)


class Learner:
    """One net in training."""

    def __init__(self, net: Brain, examples: Examples, settings: Settings) -> None:
        self.net, self.trainer = net, Trainer(net._wiring, examples, settings)
        self.trainer.pause_every = math.ceil(settings.epochs / CHECKS)
        self.slices = cast("Generator[None]", self.trainer.slices())
        self.work = 3 * net.plan.work * examples.rows * settings.epochs

    def advance(self, epoch: float, pace: "Pace") -> None:
        """Train as far as this epoch: exactly, if it is one at which the trainer pauses."""
        trainer = self.trainer
        try:
            while len(trainer.history.loss) < epoch and not pace.stopped and trainer.hurry_to < 1:
                if epoch % 1 and trainer.done * trainer.settings.epochs >= epoch:
                    return
                next(self.slices)
                trainer.hurry_to = pace.share_of_time()
        except BaseException:
            pace.stopped = True  # so that the other threads come back at once
            raise


@dataclass
class Pace:
    """Progress, stopping and the time budget. One stage of training covers `span` of the whole."""

    progress: ProgressCallback | None = None
    seconds: float | None = None
    threads: int = field(default_factory=usable_cores)
    span: tuple[float, float] = (0.0, 1.0)
    began: float = field(default_factory=time.monotonic)
    stopped: bool = False

    def __post_init__(self) -> None:
        self.threads = checks.whole(self.threads, "threads")
        if self.seconds is not None:
            self.seconds = checks.real(self.seconds, "seconds", 0.001)

    def share_of_time(self) -> float:
        """How much of this stage's part of the budget is spent."""
        if self.seconds is None:
            return 0.0
        spent, (start, stop) = (time.monotonic() - self.began) / self.seconds, self.span
        return min(max((spent - start) / (stop - start), 0.0), 1.0)

    def tell(self, stage: Progress) -> None:
        done = self.span[0] + stage.done * (self.span[1] - self.span[0])
        if self.progress and self.progress(replace(stage, done=done)) is False:
            self.stopped = True


@dataclass
class Team:
    """The nets of one ensemble. With `panels`, all end on the epoch that was best for the whole."""

    learners: list[Learner]
    panels: list[Panel] = field(default_factory=list)
    epochs: list[float] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    best_epoch: float = 0.0
    sharpness: list[float] = field(default_factory=list)
    _best: list[Floats] = field(default_factory=list)

    def record(self, epoch: float, threads: int) -> None:
        losses = [loss for each in self.learners for loss in each.trainer.history.loss[-1:]]
        if not losses:
            return
        self.epochs.append(float(epoch))
        self.loss.append(float(np.mean(losses)))
        if self.panels:
            found = spread(lambda panel: panel.losses(len(self.learners)), self.panels, threads)
            loss, sharpness = verdict(self.panels, found)
            self.held_out_loss.append(loss)
            if loss > min(self.held_out_loss) * (1 + NOISE):
                return
            self.sharpness, self._best = sharpness, [e.net._wiring.weights for e in self.learners]
        self.best_epoch = float(epoch)

    def finish(self) -> None:
        for learner, weights in zip(self.learners, self._best, strict=False):
            learner.net._wiring.publish(weights)
        for learner in self.learners:
            learner.slices.close()
            learner.net._wiring.optimizer = None


def _rounds(learners: Sequence[Learner]) -> Iterator[tuple[float, bool]]:
    """(epoch, whether held-out rows are looked at then)."""
    epochs, stride = learners[0].trainer.settings.epochs, learners[0].trainer.pause_every
    between = math.ceil(sum(learner.work for learner in learners) * stride / epochs / ROUND_WORK)
    for start in range(0, epochs, stride):
        stop = min(start + stride, epochs)
        yield from ((start + (stop - start) * part / between, False) for part in range(1, between))
        yield stop, True


def train_teams(teams: Sequence[Team], pace: Pace) -> None:
    """Train all to the end, or until stopped. The first team's curves are shown as progress."""
    learners = sorted(
        (each for team in teams for each in team.learners), key=lambda each: -each.work
    )
    epochs, first = learners[0].trainer.settings.epochs, teams[0]
    try:
        for epoch, is_check in _rounds(learners):
            spread(partial(Learner.advance, epoch=epoch, pace=pace), learners, pace.threads)
            spent = pace.share_of_time()
            for team in teams if is_check or spent >= 1 else ():
                team.record(epoch, pace.threads)
            loss, held_out = (
                curve[-1] if curve else None for curve in (first.loss, first.held_out_loss)
            )
            pace.tell(Progress(int(epoch), epochs, max(epoch / epochs, spent), loss, held_out))
            if pace.stopped or spent >= 1:
                break
    finally:
        for team in teams:
            team.finish()

"""A grown copy of a model that trains on new rows and a rehearsal, and the steps toward it."""

from collections.abc import Sequence

import numpy as np

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats, Floats2, Indices
from wirebrain.model.batch import Numbers
from wirebrain.model.fit.budget import Budget
from wirebrain.model.fit.ensemble import Ensemble, settings_of, train_side_by_side
from wirebrain.model.fit.examples import OUTLIER_POOL, Examples
from wirebrain.model.options import Options
from wirebrain.model.parts import Parts
from wirebrain.model.predictor import Predictor
from wirebrain.model.recipe import Recipe
from wirebrain.model.summary import Summary
from wirebrain.model.update.growing import grow
from wirebrain.model.update.intake import Intake
from wirebrain.model.update.rehearsal import old_outputs, rehearsal

STEPS = (0.0, 0.03, 0.06, 0.125, 0.25, 0.375, 0.5, 0.75, 1.0)  # of the way to trained weights
NEW_CLASS_SHARE = 0.2  # of the new rows; with as many, the lesson is about the new classes
UNLIKELY = -4.0  # as a bias
LEAST_NEW_SHARE = 0.1  # so that a lone correction is not drowned out


class Student:
    """`brain` is grown in place, and keeps its `start` until `settle` moves it."""

    def __init__(self, model: Parts, intake: Intake, options: Options) -> None:
        self.brain, self.new, self.budget = model.brain, intake.new, Budget.of(options)
        seed, summary = options.get("seed", 0), model.summary
        self.teacher = Predictor.of(model.brain, model.encoder)
        self.encoder = intake.encoder.adapted(self.new, self.teacher.answers(self.new.raw))
        self.is_about_new_classes = _new_share(model, self.new.truth) >= NEW_CLASS_SHARE
        if intake.encoder is not model.encoder:  # a stray new class must take nothing from the old
            grow(self.brain, self.encoder, 0 if self.is_about_new_classes else UNLIKELY)
        self.start, self.own_loss = self.brain.weights, _own_loss(model)
        self.wanted = self.encoder.wanted_outputs(self.new.truth, self.new.raw)
        self.weights = _row_weights(summary, self.new.truth[:, 0], self.encoder.targets[0].width)
        self._outliers, self.rehearsal = self.encoder.outliers(OUTLIER_POOL, seed), None
        self.repeats = 1  # of each new row, so that the new stand to the rehearsal as to the old
        known_rows = summary.rows if summary and "old" not in options else len(intake.old or ())
        self.known_rows = known_rows
        if intake.old and not options.get("forget"):
            trusted = self.teacher if summary or "old" not in options else None
            self.rehearsal = rehearsal(
                intake.old, known_rows, len(self.new), trusted, self.encoder, seed
            )
            count = len(self.rehearsal.raw)
            self.repeats = round(
                max(1, count / max(known_rows, 1), LEAST_NEW_SHARE * count / len(self.new))
            )

    def train(self, nets: Sequence[Brain], shares: Sequence[Indices], recipe: Recipe) -> None:
        """Each net on the rehearsal and its share of the new rows."""
        encoder, new, old, truth = self.encoder, self.new, self.rehearsal, self.wanted.copy()
        for head, span in zip(encoder.targets, encoder.spans, strict=True):
            if head.classes:  # the old answers are smooth already
                truth[:, span] += recipe.label_smoothing * (1 / head.width - truth[:, span])
        count = len(old.raw) if old else 0
        raw = np.concatenate([old.raw, new.raw]) if old else new.raw
        wanted = np.concatenate([old.wanted, truth]) if old else truth
        weights, ensembles = np.append(np.ones(count), self.weights), []
        changes = {"label_smoothing": 0, "split_batches": len(nets) == 1}
        for net, share in zip(nets, shares, strict=True):
            rows = np.append(np.arange(count), np.tile(share + count, self.repeats))
            settings = settings_of(recipe, net, threads=self.budget.threads, **changes)
            examples = Examples(encoder, raw, rows, wanted[rows], weights[rows])
            ensembles.append(
                Ensemble([net], [examples.session(net, recipe, settings, self._outliers)])
            )
        train_side_by_side(ensembles, self.budget)

    def moved(self, end: Floats, step: float) -> Predictor:
        weights = self.start + np.float32(step) * (end - self.start)
        return Predictor(self.brain.snapshot()._replace(weights=weights), self.encoder)

    def settle(self, model: Predictor) -> None:
        self.brain.weights = model.brain.weights

    def losses(self, outputs: Floats2, wanted: Floats2) -> Numbers:
        """For each row: how much more these outputs lose than the wanted ones would."""
        spans = zip(self.encoder.targets, self.encoder.spans, strict=True)
        each = [head.excess_loss(outputs[:, span], wanted[:, span]) for head, span in spans]
        return np.asarray(np.mean(each, axis=0))

    def drifts(self, end: Floats) -> Numbers:
        """For each step toward `end`: the loss that it adds to an old row."""
        if not self.rehearsal or not len(probe := self.rehearsal.probe):
            return np.zeros(len(STEPS))
        wanted = old_outputs(self.teacher, self.encoder, probe)
        each = [self.losses(self.moved(end, step).outputs(probe), wanted).mean() for step in STEPS]
        return np.asarray(np.array(each) - each[0])

    def harmless_steps(self, end: Floats, allowed: float) -> list[float]:
        """The steps toward `end` at which old answers drift by at most this share of the loss."""
        pairs = zip(STEPS, self.drifts(end), strict=True)
        return [step for step, drift in pairs if drift <= allowed * self.own_loss]


def _new_share(model: Parts, truth: Numbers) -> float:
    known = model.encoder.targets
    is_new = truth[:, len(known) :].any(axis=1) | ~model.encoder.can_learn(truth[:, : len(known)])
    return float(is_new.mean())


def _row_weights(summary: Summary | None, truth: Numbers, classes: int) -> Numbers:
    """By the class weights of training. A class that it did not have counts as usual."""
    if not summary or not summary.class_weights:
        return np.ones(len(truth))
    return np.append(summary.class_weights, np.ones(classes)).take(truth.astype(int))


def _own_loss(model: Parts) -> float:
    """About what fresh rows lose, for each target; but never so little that nothing may change."""
    summary, heads = model.summary, model.encoder.targets
    losses = summary and (summary.held_out_loss or summary.loss)
    return max(min(losses or [0]) / len(heads), float(np.mean([head.least_loss for head in heads])))

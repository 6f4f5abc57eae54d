"""`Model.learn`: new rows, classes and categories, without forgetting the old."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wirebrain.engine.arrays import Flags
from wirebrain.errors import DataError, DivergedError, OptionError, listing
from wirebrain.messages import Notify, option
from wirebrain.model.batch import Batch, joined
from wirebrain.model.fit.budget import Budget
from wirebrain.model.fit.ensemble import Ensemble, settings_of, train_side_by_side
from wirebrain.model.heads import Score
from wirebrain.model.kinds import Encoder
from wirebrain.model.options import READING, RECIPE, Options, among, checked
from wirebrain.model.parts import Parts
from wirebrain.model.predictor import Predictor
from wirebrain.model.recipe import Recipe, clamp
from wirebrain.model.splits import Splitter
from wirebrain.model.summary import Summary
from wirebrain.model.update.growing import grow
from wirebrain.model.update.rehearsal import mixture

LEAST_SCORED_ROWS = 50  # with fewer, every row is needed for learning from the start
HELD_OUT_FOLDS = 8
MOST_CORRECTIONS, MOST_RETRIES = 5, 3  # so few new rows are repeated until they are learnt
LEFT_OVER = 0.25  # of the error in a corrected number
MOST_HARM = 1.5  # corrections are not pressed once the error on old rows has grown this much
CONTRADICTION = "This goes against the old examples, so it is learnt only in part."
UNREHEARSED = "examples, learnt before but not rehearsed"
SCORED_SHARE = 0.6  # of the epochs run before the held-out rows are scored and then join in


@dataclass(frozen=True)
class Learnt:
    """The scores `before` and `after`, each {"old" or "new": a score for each target}."""

    before: dict[str, list[Score]]
    after: dict[str, list[Score]]
    new_classes: tuple[str, ...]

    def __str__(self) -> str:
        lines = [f"New classes: {listing(self.new_classes)}"] * bool(self.new_classes)
        for part, scores in self.after.items():
            for before, after in zip(self.before[part], scores, strict=False):
                lines.append(
                    f'"{after.target}" on {after.rows:,} {after.how}: {after.about.title} '
                    f"{after.shown(before.value)} before, {after.shown(after.value)} after"
                )
        if "old" not in self.after:
            lines.append("There were no old examples to show what was forgotten.")
        return "\n".join(lines)


@dataclass(frozen=True)
class _Part:
    """The old or the new rows. Those that are `held` are scored before they are learnt from."""

    whole: Batch
    held: Flags
    how: str

    @property
    def learnt(self) -> Batch:
        return self.whole.select(~self.held)

    def scores(self, predictor: Predictor) -> list[Score]:
        scored = self.whole.select(self.held) if self.held.any() else self.whole
        return predictor.evaluation(scored).scores(self.how)


def _parts(
    encoder: Encoder, new: Batch, old: Batch | None, is_sample: bool, seed: int
) -> dict[str, _Part]:
    """A row that is given as both old and new counts as new, so that a correction wins.

    It cannot be held out, since the model has met it. Where the old rows are only a sample and
    most come again, the same must be feared of all the new rows.
    """
    splitter, count = Splitter(encoder, joined([old, new]) if old else new), len(old or ())
    copies, is_new = splitter.originals, splitter.rows >= count
    stays, unmet = ~is_new & ~np.isin(copies, copies[is_new]), is_new & (copies >= count)
    if is_sample and 2 * stays.sum() < count:
        unmet[:] = False

    def part(age: str, members: Flags, eligible: Flags, how: str) -> _Part:
        batch, held = splitter.batch.select(members), np.zeros(members.sum(), bool)
        if len(np.unique(copies[eligible])) >= LEAST_SCORED_ROWS:
            for _, rows in splitter.at_random(splitter.rows[eligible], HELD_OUT_FOLDS, 1, seed):
                return _Part(batch, np.isin(copies[members], copies[rows]), how)
        noun = "example" if len(batch) == 1 else "examples"
        return _Part(batch, held, f"{age} {noun}, which it also learnt from")

    parts = {"old": part("old", stays, stays, f"old {UNREHEARSED}")} if stays.any() else {}
    return parts | {"new": part("new", is_new, unmet, "held-out new examples")}


def _widened(batch: Batch, encoder: Encoder) -> Batch:
    """Rows from before a label was known do not have it."""
    missing = len(encoder.targets) - batch.truth.shape[1]
    return replace(batch, truth=np.pad(batch.truth, ((0, 0), (0, missing))), answerable=None)


def _read(
    model: Parts, source: Any, options: Options, notify: Notify
) -> tuple[Encoder, Batch, Batch | None]:
    """The grown encoder, the new rows, and the old or else the kept ones."""
    if options.get("forget") and "old" in options:
        raise OptionError(
            option("forget", True)
            + " rehearses nothing, and "
            + option("old")
            + " does. Choose one."
        )
    if "old" not in options and model.kept is None and not options.get("forget"):
        raise OptionError(
            "Learning only new examples would make this model forget the old ones, and it keeps "
            "none to rehearse. Give the earlier data with "
            + option("old")
            + ", or train with "
            + option("keep", 50)
            + " so that a model stores some. To go on regardless, use "
            + option("forget", True)
            + "."
        )
    reading = checked(among(options, READING), model.encoder.reading, "This model")
    encoder, new = model.encoder.read_more(source, **reading)
    if not new:
        raise DataError("There are no new examples to learn from. Give at least one.")
    earlier = model.kept
    if "old" in options:
        reading.pop("labels", None)
        encoder, earlier = encoder.read_more(options["old"], **reading)
    for notice in (*new.notices, *(earlier.notices if earlier else ())):
        notify(notice)
    return encoder, _widened(new, encoder), _widened(earlier, encoder) if earlier else None


class Lesson:
    """Grows and trains a private copy of a model. `parts` is that model as it stands."""

    def __init__(self, model: Parts, source: Any, options: Options, notify: Notify) -> None:
        self._options, self._notify, self._budget = options, notify, Budget.of(options)
        brain, self._known, summary, kept, _ = model
        seed, teacher = options.get("seed", 0), Predictor.of(brain, self._known)
        encoder, new, earlier = _read(model, source, options, notify)
        self._ages = ages = _parts(encoder, new, earlier, "old" not in options, seed)
        # Kept examples stand for all the rows that the model has learnt from.
        known_rows = summary.rows if summary and "old" not in options else 0
        keep = options.get("keep", _kept_of_each(model))
        every = joined([part.whole for part in ages.values()])
        weights = np.ones(len(every))
        if count := len(every) - len(new):
            weights[:count] = max(known_rows / count, 1)
        kept = Splitter(encoder, every).sample(keep, seed, weights)
        past = None if options.get("forget") else ages.get("old")
        if not past and "old" in ages:  # kept examples still show what is lost
            ages["old"] = _Part(ages["old"].whole, np.zeros(count, bool), f"old {UNREHEARSED}")
        first, last = (past.learnt, past.whole) if past else (None, None)
        self._stages = (
            mixture(ages["new"].learnt, first, known_rows, teacher, seed),
            mixture(new, last, known_rows, teacher, seed),
        )
        recipe = _further_recipe(summary, len(self._stages[1]), len(new) / len(self._stages[1]))
        self._recipe = recipe.changed(**among(options, RECIPE))
        self._before = {age: part.scores(teacher) for age, part in ages.items()}
        if encoder is not self._known:
            grow(brain, encoder)
        if summary:  # its scores are no longer this model's
            summary = replace(summary, rows=summary.rows + len(new), scores=[], keep=keep)
        self.parts = Parts(brain, encoder, summary, kept)

    def learn(self) -> Learnt:
        before, recipe, new = self._before, self._recipe, self._ages["new"]
        after = self._train(recipe)
        is_pressed = not among(self._options, ("epochs", "learning_rate", "seconds"))
        for _ in range(MOST_RETRIES if is_pressed and len(new.whole) <= MOST_CORRECTIONS else 0):
            if self._budget.stopped or all(map(_is_learnt, before["new"], after["new"])):
                break
            if any(map(_is_harmed, before.get("old", ()), after.get("old", ()))):
                if any(map(_stands_out, after["new"], after["old"])):
                    self._notify(CONTRADICTION)
                break
            rate = recipe.learning_rate * 2
            after = self._train(
                recipe := replace(recipe, epochs=recipe.epochs * 2, learning_rate=rate)
            )
        if self.parts.summary and new.held.any():
            self.parts.summary.scores = after["new"]
        known, grown = self._known.targets, self.parts.encoder.targets
        classes = (
            name for a, b in zip(known, grown, strict=False) for name in b.classes[a.width :]
        )
        return Learnt(before, after, (*classes, *(target.name for target in grown[len(known) :])))

    def _train(self, recipe: Recipe) -> dict[str, list[Score]]:
        """Train without the held rows and score on them; then train on all."""
        (brain, encoder, *_), budget = self.parts, self._budget

        def run(batch: Batch, epochs: int) -> Predictor:
            stage = replace(recipe, epochs=max(epochs, 1))
            inputs = encoder.training_inputs(batch.raw, np.arange(len(batch)), stage, brain.seed)
            session = brain.session(inputs, encoder.wanted(batch.truth), settings_of(stage, brain))
            try:
                train_side_by_side([Ensemble([brain], [session])], budget)
            except DivergedError as error:
                raise DivergedError(
                    "Learning diverged, so the model is as it was. Try a learning rate well below "
                    f"{self._recipe.learning_rate:g}."
                ) from error
            return Predictor.of(brain, encoder)

        first_epochs, budget.span = math.ceil(recipe.epochs * SCORED_SHARE), (0.0, SCORED_SHARE)
        now = run(self._stages[0], first_epochs)
        held = {age: part.scores(now) for age, part in self._ages.items() if part.held.any()}
        if not budget.stopped:
            budget.span = SCORED_SHARE, 1.0
            now = run(self._stages[1], recipe.epochs - first_epochs)
        return {age: held.get(age) or part.scores(now) for age, part in self._ages.items()}


def _kept_of_each(model: Parts) -> int:
    if model.summary or not model.kept:
        return model.summary.keep if model.summary else 0
    return int(
        np.bincount(model.encoder.targets[0].strata(model.kept.truth[:, 0]).astype(int)).max()
    )


def _is_learnt(before: Score, after: Score) -> bool:
    return after.errors[1] <= (0 if after.about.is_share else LEFT_OVER * before.errors[1])


def _is_harmed(before: Score, after: Score) -> bool:
    return (
        after.high < before.low if after.about.is_share else after.value > MOST_HARM * before.high
    )


def _stands_out(new: Score, old: Score) -> bool:
    """Whether the new rows are answered clearly worse than the old ones are."""
    return new.value < old.low if new.about.is_share else new.low > 2 * old.high


def _further_recipe(summary: Summary | None, rows: int, new_share: float) -> Recipe:
    """For learning more. The less there is that is new, the shorter and gentler it is."""
    if summary is None:  # a brain that was wired by hand gets plain training
        plain = Recipe(batch_size=32, weight_decay=0, dropout=0, label_smoothing=0)
        return replace(plain, epochs=math.ceil(clamp(100_000 / rows, 3, 300)))
    recipe, effort = summary.recipe, clamp(2 * math.sqrt(new_share), 0.15, 1)
    epochs = min(recipe.epochs, 2 * recipe.epochs * summary.rows / rows) * effort
    epochs = max(epochs, 100 / math.ceil(rows / recipe.batch_size), 2)
    return replace(
        recipe, epochs=math.ceil(epochs), learning_rate=recipe.learning_rate * effort / 2
    )

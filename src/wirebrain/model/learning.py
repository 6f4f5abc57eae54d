"""`Model.learn`: new rows, classes and categories, without forgetting the old."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.settings import ProgressCallback
from wirebrain.data.encoders import Batch, Encoder, PictureEncoder, TableEncoder
from wirebrain.data.encoders.base import joined
from wirebrain.engine.arrays import Flags, Indices
from wirebrain.errors import DataError, DivergedError, OptionError, WiringError, listing
from wirebrain.model import folds
from wirebrain.model.fitting import Learner, Pace, Team, examples_of, settings_of, train_teams
from wirebrain.model.model import Model, Notify, warn
from wirebrain.model.nets import grow
from wirebrain.model.recipe import Recipe, further_recipe
from wirebrain.model.rehearsal import kept_sample, mixture
from wirebrain.model.scoring import Evaluation
from wirebrain.model.summary import Score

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
                name = "accuracy" if after.measure == "accuracy" else "RMSE"
                lines.append(
                    f'"{after.target}" on {after.rows:,} {after.how}: {name} '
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

    @classmethod
    def of(cls, batch: Batch, age: str, copies: Indices, eligible: Flags, seed: int) -> "_Part":
        if len(np.unique(copies[eligible])) < LEAST_SCORED_ROWS:
            nothing = np.zeros(len(batch), bool)
            return cls(
                batch, nothing, f"{age} example{'s' * (len(batch) > 1)}, which it also learnt from"
            )
        fold = folds.deal_copies(batch.truth[eligible, 0], HELD_OUT_FOLDS, seed, copies[eligible])
        how = "held-out new examples" if age == "new" else f"old {UNREHEARSED}"
        return cls(batch, np.isin(copies, copies[eligible][fold == 0]), how)

    @property
    def learnt(self) -> Batch:
        return self.whole.select(~self.held)

    def scores(self, model: Model) -> list[Score]:
        scored = self.whole.select(self.held) if self.held.any() else self.whole
        return Evaluation.of(*model.outputs(scored.raw), scored).scores(self.how)


def _parts(new: Batch, old: Batch | None, is_sample: bool, seed: int) -> dict[str, _Part]:
    """A row that is given as both old and new counts as new, so that a correction wins.

    It cannot be held out, since the model has met it. Where the old rows are only a sample and
    most come again, the same must be feared of all the new rows.
    """
    count = len(old) if old else 0
    copies = folds.originals(np.concatenate([old.raw, new.raw]) if old else new.raw)
    of_old, of_new = copies[:count], copies[count:]
    stays, unmet = ~np.isin(of_old, of_new), of_new >= count
    if is_sample and 2 * stays.sum() < count:
        unmet[:] = False
    parts = {}
    if old and stays.any():
        every = np.ones(stays.sum(), bool)
        parts["old"] = _Part.of(old.select(stays), "old", of_old[stays], every, seed)
    return parts | {"new": _Part.of(new, "new", of_new, unmet, seed)}


def _new_classes(known: Encoder, grown: Encoder) -> tuple[str, ...]:
    pairs = zip(known.targets, grown.targets, strict=False)
    classes = (name for before, after in pairs for name in after.classes[before.width :])
    return *classes, *(target.name for target in grown.targets[len(known.targets) :])


def _kept_of_each(model: Model) -> int:
    if model.summary:
        return model.summary.keep
    if not model.kept or not model.targets[0].classes:
        return len(model.kept or ())
    return int(np.bincount(model.kept.truth[:, 0].astype(int)).max())


def _widened(batch: Batch, encoder: Encoder) -> Batch:
    """Rows from before a label was known do not have it."""
    missing = len(encoder.targets) - batch.truth.shape[1]
    return replace(batch, truth=np.pad(batch.truth, ((0, 0), (0, missing))), answerable=None)


def learn(
    model: Model,
    source: Any,
    old: Any = None,
    *,
    forget: bool = False,
    seed: int = 0,
    epochs: int | None = None,
    learning_rate: float | None = None,
    seconds: float | None = None,
    keep: int | None = None,
    progress: ProgressCallback | None = None,
    notify: Notify = warn,
    **reading: Any,
) -> Learnt:
    """Grow and train the model in place. Other threads may go on predicting meanwhile.

    keep: how many examples of each class to store from now on; by default, as many as before.
    The other options are as for `wb.train`.
    """
    if forget and old is not None:
        raise OptionError("--forget learns without rehearsal, and --with rehearses. Choose one.")
    if old is None and model.kept is None and not forget:
        raise OptionError(
            "Learning only new examples would make this model forget the old ones, and it keeps "
            "none to rehearse. Give the earlier data with --with OLD_DATA (in Python, old=), or "
            "train with --keep N so that a model stores some. To go on regardless, use --forget."
        )
    seed, pace = checks.whole(seed, "seed", 0), Pace(progress, seconds)
    keep = _kept_of_each(model) if keep is None else checks.whole(keep, "keep", 0)
    with _one_lesson_at_a_time(model):
        known, summary = model.encoder, model.summary
        encoder, new, earlier = _read(model, source, old, notify, reading)
        parts = _parts(new, earlier, old is None, seed)
        # Kept examples stand for all the rows that the model has learnt from.
        known_rows = summary.rows if summary and old is None else 0
        stored = _to_keep(encoder, parts, known_rows, keep, seed)
        past = None if forget else parts.get("old")
        if forget and "old" in parts:  # kept examples still show what is lost
            kept = parts["old"].whole
            parts["old"] = _Part(kept, np.zeros(len(kept), bool), f"old {UNREHEARSED}")
        first, last = (past.learnt, past.whole) if past else (None, None)
        stages = (
            mixture(parts["new"].learnt, first, known_rows, known, model.brain, seed),
            mixture(new, last, known_rows, known, model.brain, seed),
        )
        recipe = further_recipe(summary, len(stages[1]), len(new) / len(stages[1]))
        recipe = recipe.changed(epochs=epochs, learning_rate=learning_rate)
        before = {age: part.scores(model) for age, part in parts.items()}
        with _undone_on_failure(model, recipe):
            with model._growing, model.brain._wiring.reshaping():
                if isinstance(encoder, TableEncoder | PictureEncoder):
                    grow(model.brain, encoder)
                    model._encoder = encoder
                model.kept, model.held_out = stored, None
                if summary:  # its scores are no longer this model's
                    rows = summary.rows + len(new)
                    model.summary = replace(summary, rows=rows, scores=[], keep=keep)
            after = _train(model, parts, stages, recipe, pace)
            if len(new) <= MOST_CORRECTIONS and (epochs, learning_rate, seconds) == (None,) * 3:
                for _ in range(MOST_RETRIES):
                    if pace.stopped or all(map(_is_learnt, before["new"], after["new"])):
                        break
                    if any(map(_is_harmed, before.get("old", ()), after.get("old", ()))):
                        if any(map(_stands_out, after["new"], after["old"])):
                            notify(CONTRADICTION)
                        break
                    rate = recipe.learning_rate * 2
                    recipe = replace(recipe, epochs=recipe.epochs * 2, learning_rate=rate)
                    after = _train(model, parts, stages, recipe, pace)
        if model.summary and parts["new"].held.any():
            model.summary.scores = after["new"]
    return Learnt(before, after, _new_classes(known, encoder))


@contextmanager
def _one_lesson_at_a_time(model: Model) -> Iterator[None]:
    if not model._learning.acquire(blocking=False):
        raise WiringError("This model is learning already. Wait for that to end.")
    try:
        model.check_fit()
        yield
    finally:
        model._learning.release()


@contextmanager
def _undone_on_failure(model: Model, recipe: Recipe) -> Iterator[None]:
    """An error leaves the model as it was. Ctrl-C keeps what was learnt."""
    brain, was = model.brain.copy(), (model._encoder, model.summary, model.kept, model.held_out)
    size = len(brain._wiring.weights)
    try:
        yield
    except Exception as error:
        with model._growing:
            if len(model.brain._wiring.weights) == size:
                model.brain._wiring.publish(brain.weights)
            else:
                model.brain = brain
            model._encoder, model.summary, model.kept, model.held_out = was
        if isinstance(error, DivergedError):
            raise DivergedError(
                "Learning diverged, so the model is as it was. Try a learning rate well below "
                f"{recipe.learning_rate:g}."
            ) from error
        raise


def _read(
    model: Model, source: Any, old: Any, notify: Notify, reading: dict[str, Any]
) -> tuple[Encoder, Batch, Batch | None]:
    """The grown encoder, the new rows, and the old or else the kept ones."""
    encoder, new = model.encoder.read_more(source, **reading)
    if not new:
        raise DataError("There are no new examples to learn from. Give at least one.")
    earlier = model.kept
    if old is not None:
        encoder, earlier = encoder.read_more(old, **{**reading, "labels": None})
    for notice in (*new.notices, *(earlier.notices if earlier else ())):
        notify(notice)
    return encoder, _widened(new, encoder), _widened(earlier, encoder) if earlier else None


def _to_keep(
    encoder: Encoder, parts: dict[str, _Part], known_rows: int, keep: int, seed: int
) -> Batch | None:
    if not keep:
        return None
    every = joined([part.whole for part in parts.values()])
    weights = np.ones(len(every))
    if old := len(every) - len(parts["new"].whole):
        weights[:old] = max(known_rows / old, 1)
    return kept_sample(encoder, every, keep, seed, weights)


def _is_learnt(before: Score, after: Score) -> bool:
    if after.measure == "accuracy":
        return after.value == 1
    return after.value <= LEFT_OVER * before.value


def _is_harmed(before: Score, after: Score) -> bool:
    if after.measure == "accuracy":
        return after.high < before.low
    return after.value > MOST_HARM * before.high


def _stands_out(new: Score, old: Score) -> bool:
    """Whether the new rows are answered clearly worse than the old ones are."""
    return new.value < old.low if new.measure == "accuracy" else new.low > 2 * old.high


def _train(
    model: Model, parts: dict[str, _Part], stages: tuple[Batch, Batch], recipe: Recipe, pace: Pace
) -> dict[str, list[Score]]:
    """Train without the held rows and score on them; then train on all."""
    brain = model.brain

    def run(batch: Batch, epochs: int) -> None:
        stage = replace(recipe, epochs=max(epochs, 1))
        examples = examples_of(brain, model.encoder, batch, np.arange(len(batch)), None, stage)
        train_teams([Team([Learner(brain, examples, settings_of(stage, brain))])], pace)

    first_epochs = math.ceil(recipe.epochs * SCORED_SHARE)
    with brain._wiring.learning():
        pace.span = 0.0, SCORED_SHARE
        run(stages[0], first_epochs)
        held = {age: part.scores(model) for age, part in parts.items() if part.held.any()}
        if not pace.stopped:
            pace.span = SCORED_SHARE, 1.0
            run(stages[1], recipe.epochs - first_epochs)
    return {age: held.get(age) or part.scores(model) for age, part in parts.items()}

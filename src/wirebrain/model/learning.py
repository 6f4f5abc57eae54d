"""`Model.learn`: new rows, classes and categories, without forgetting the old."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.settings import ProgressCallback
from wirebrain.data.encoders import Batch, Encoder, PictureEncoder, TableEncoder
from wirebrain.data.encoders.base import joined
from wirebrain.engine.threads import usable_cores
from wirebrain.errors import OptionError, listing
from wirebrain.model import folds
from wirebrain.model.fitting import Learner, Pace, Team, examples_of, settings_of, train_teams
from wirebrain.model.model import Model, Notify, outputs_of, warn
from wirebrain.model.nets import grow
from wirebrain.model.recipe import Recipe, further_recipe
from wirebrain.model.rehearsal import mixture
from wirebrain.model.scoring import Evaluation
from wirebrain.model.summary import Score
from wirebrain.model.training import kept_sample

LEAST_SCORED_ROWS = 50  # with fewer, every row is needed for learning from the start
HELD_OUT_FOLDS = 8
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


@dataclass
class _Part:
    """The old or the new rows: those learnt from at first, and those scored."""

    whole: Batch
    learnt: Batch
    scored: Batch
    how: str

    @classmethod
    def of(cls, batch: Batch, age: str, seed: int) -> "_Part":
        if len(batch) < LEAST_SCORED_ROWS:
            return cls(batch, batch, batch, f"{age} examples, which it also learnt from")
        held = folds.deal(batch.truth[:, 0], HELD_OUT_FOLDS, seed) == 0
        return cls(batch, batch.select(~held), batch.select(held), f"held-out {age} examples")

    def scores(self, model: Model) -> list[Score]:
        encoder = model.encoder
        outputs = outputs_of(model.brain, encoder, self.scored.raw)
        return Evaluation.of(encoder, outputs, self.scored).scores(self.how)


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
            "Learning only new examples would make this model forget the old ones, and it keeps none "
            "to rehearse. Give the earlier data with --with OLD_DATA (in Python, old=), or train with "
            "--keep N so that a model stores some. To go on regardless, use --forget."
        )
    seed, summary = checks.whole(seed, "seed", 0), model.summary
    keep = checks.whole((summary.keep if summary else 0) if keep is None else keep, "keep", 0)
    pace = Pace(
        progress,
        None if seconds is None else checks.real(seconds, "seconds", 0.001),
        usable_cores(),
    )
    model.check_fit()
    known = model.encoder
    encoder, new = known.read_more(source, **reading)
    rehearsed = None if forget else model.kept
    if old is not None:
        encoder, rehearsed = encoder.read_more(old, **{**reading, "labels": None})
    batches = {"old": rehearsed, "new": new}
    for notice in (notice for batch in batches.values() if batch for notice in batch.notices):
        notify(notice)
    parts = {
        age: _Part.of(_widened(batch, encoder), age, seed)
        for age, batch in batches.items()
        if batch
    }
    new_classes = tuple(
        name
        for before, after in zip(known.targets, encoder.targets, strict=False)
        for name in after.classes[before.width :]
    )

    known_rows = summary.rows if summary and old is None else 0
    stages = [
        mixture(
            getattr(parts["new"], which),
            getattr(parts.get("old"), which, None),
            known_rows,
            known,
            model.brain,
            seed,
        )
        for which in ("learnt", "whole")
    ]
    recipe = further_recipe(summary, len(stages[1]), len(new) / len(stages[1]))
    recipe = recipe.changed(epochs=epochs, learning_rate=learning_rate)
    before = {age: part.scores(model) for age, part in parts.items()}
    with model._growing:
        model.brain._wiring.check_idle()
        if isinstance(encoder, TableEncoder | PictureEncoder):
            grow(model.brain, encoder)
            model._encoder = encoder

    first_epochs = math.ceil(recipe.epochs * SCORED_SHARE)
    if summary:
        model.summary = replace(summary, scores=[])  # they are no longer this model's
    model.held_out = None
    try:
        pace.span = 0.0, SCORED_SHARE
        _train(model, stages[0], replace(recipe, epochs=first_epochs), pace)
        after = {age: part.scores(model) for age, part in parts.items()}
        if not pace.stopped:
            pace.span = SCORED_SHARE, 1.0
            _train(
                model, stages[1], replace(recipe, epochs=max(recipe.epochs - first_epochs, 1)), pace
            )
    finally:
        stored = [
            _widened(b, encoder) for b in (model.kept if old is None else rehearsed, new) if b
        ]
        model.kept = kept_sample(encoder, joined(stored), keep, seed)
    if summary:
        scores = [score for part in after.values() for score in part]
        model.summary = replace(summary, rows=summary.rows + len(new), scores=scores, keep=keep)
    return Learnt(before, after, new_classes)


def _train(model: Model, batch: Batch, recipe: Recipe, pace: Pace) -> None:
    brain = model.brain
    with brain._wiring.learning():
        examples = examples_of(brain, model.encoder, batch, np.arange(len(batch)), None, recipe)
        train_teams([Team([Learner(brain, examples, settings_of(recipe, brain))])], pace)

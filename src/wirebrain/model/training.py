"""`wb.train`: from data to a model, with a score that can be trusted.

A table's score comes from extra nets, with encoders of their own, that never meet the scored rows.
Pairs of the model's own nets hold out different tenths to find the best epoch, so that together they
learn from every row. Nets for pictures cost too much to spare: they are scored on rows that they
have not yet met, and then finish their training on all rows.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wirebrain.brain import Brain, checks
from wirebrain.brain.settings import ProgressCallback
from wirebrain.data.encoders import Batch, Encoder
from wirebrain.engine.arrays import Indices
from wirebrain.engine.threads import usable_cores
from wirebrain.errors import OptionError, counted, suggestion
from wirebrain.model import folds
from wirebrain.model.answers import decoded
from wirebrain.model.fitting import (
    MOST_JUDGED_ROWS,
    Learner,
    Pace,
    Team,
    examples_of,
    settings_of,
    train_teams,
)
from wirebrain.model.folds import Numbers
from wirebrain.model.judging import Panel, verdict
from wirebrain.model.model import Model, Notify, outputs_of, warn
from wirebrain.model.nets import ensemble_of, finished, new_net
from wirebrain.model.recipe import LEAST_JUDGED_ROWS, RECIPE_OPTIONS, Recipe
from wirebrain.model.scoring import Evaluation, best_guess
from wirebrain.model.studying import STUDY_OPTIONS, Material, study
from wirebrain.model.summary import Summary

LEAST_SCORED_ROWS = 10
SCORE_FOLDS, JUDGE_FOLDS = 5, 10
CROSS_VALIDATED_ROWS = 2000  # up to here every row is scored, for a narrower interval
MOST_SCORED_ROWS = 20_000
FINISH_SHARE, FINISH_RATE = 0.12, 0.25  # of the epochs and the learning rate, for the last stage


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended `wb.train`. `model` has what was learnt, and no score."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


def train(
    source: Any,
    target: Any = None,
    task: str | None = None,
    seed: int = 0,
    *,
    notify: Notify = warn,
    **options: Any,
) -> Model:
    """A model of a table (a path, a DataFrame or an array) or of pictures (a folder, or a dict).

    target: a column's name or its position from 1, or a list of them.
    task: "classify" or "regress"; by default it is inferred.
    notify: takes each notice about the data; by default they are warnings.

    Tables: `ignore` (columns), `kinds` ({column: kind}), `label_separator`, `by_time` or `by_group`
    (the column by which rows are held out), `header`, `separator`, `decimal`, `encoding`, `sheet`,
    `day_first`. Pictures: `pictures` ("drawing" or "photograph"), `size`, `labels`.
    All other options are those of `fit` and the fields of `Recipe`.
    """
    fitting = [name for name in fit.__kwdefaults__ or () if name != "notify"]
    for name in options.keys() - (known := [*STUDY_OPTIONS, *fitting, *RECIPE_OPTIONS]):
        raise OptionError(f'wb.train has no option "{name}". {suggestion(name, known)}')
    material = study(
        source, target, task, **{k: options.pop(k) for k in STUDY_OPTIONS if k in options}
    )
    for notice in material.notices:
        notify(notice)
    return fit(material, seed, notify=notify, **options)


def fit(
    material: Material,
    seed: int = 0,
    *,
    class_weights: str | Mapping[Any, float] | None = None,
    row_weights: Any = None,
    seconds: float | None = None,
    keep: int = 0,
    score: bool = True,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    notify: Notify = warn,
    **overrides: Any,
) -> Model:
    """Train on data that has been studied.

    class_weights: "balanced", or {class: weight}. row_weights: one for each labelled row.
    seconds: a time budget. keep: store this many examples of each class, for `Model.learn`.
    score: whether to find an honest score. progress: as for `Brain.train`; False stops early.
    """
    keep, seed = checks.whole(keep, "keep", 0), checks.whole(seed, "seed", 0)
    pace = Pace(
        progress,
        None if seconds is None else checks.real(seconds, "seconds", 0.001),
        usable_cores() if threads is None else checks.whole(threads, "threads"),
    )
    job = _Job(material, material.recipe(**overrides), seed, pace)
    job.weights = weights_of(job.encoder, material.batch, class_weights, row_weights)
    if score and len(job.rows) < LEAST_SCORED_ROWS:
        notify(
            f"With only {counted(len(job.rows), 'row')} none can be held out, so there is no score."
        )
    try:
        trials = job.trials() if score and len(job.rows) >= LEAST_SCORED_ROWS else []
        held_out = job.train_pictures(trials) if material.pictures else job.train_table(trials)
    except KeyboardInterrupt:
        if job.team is None:
            raise
        job.summary.scores = []
        raise Interrupted(job.model(keep)) from None
    model = job.model(keep)
    model.held_out = held_out
    return model


def weights_of(
    encoder: Encoder, batch: Batch, class_weights: Any, row_weights: Any
) -> Numbers | None:
    """How much each row counts, or None if all count alike."""
    if class_weights is None and row_weights is None:
        return None
    weights = (
        np.ones(len(batch))
        if row_weights is None
        else checks.finite(row_weights, "row_weights").astype(float)
    )
    if weights.shape != (len(batch),) or weights.min() < 0:
        raise OptionError(
            f"row_weights must be {len(batch):,} numbers, one for each row, and none negative."
        )
    if class_weights is not None:
        classes = encoder.targets[0].classes
        if len(encoder.targets) > 1 or not classes:
            raise OptionError("Class weights need exactly one target, to classify.")
        codes, by_class = batch.truth[:, 0].astype(int), np.ones(len(classes))
        if isinstance(class_weights, Mapping):
            for name, weight in class_weights.items():
                labels = encoder.targets[0].labels
                spelt = classes[labels.index(name)] if name in labels else str(name)
                by_class[classes.index(checks.choice(spelt, "class", classes))] = checks.real(
                    weight, "A class weight", 0
                )
        else:
            checks.choice(class_weights, "class weighting", ["balanced"])
            by_class = 1 / np.maximum(np.bincount(codes, minlength=len(classes)), 1)
        weights *= by_class[codes]
    if not weights.any():
        raise OptionError("Every row has a weight of zero, so there is nothing to learn from.")
    return weights


def kept_sample(encoder: Encoder, batch: Batch, keep: int, seed: int) -> Batch | None:
    strata = batch.truth[:, 0] if encoder.targets[0].classes else None
    return batch.select(folds.balanced_sample(strata, len(batch), keep, seed)) if keep else None


@dataclass
class _Trial:
    """One way of scoring: pairs of (rows to learn from, rows to score)."""

    how: str
    splits: list[tuple[Indices, Indices]]


class _Job:
    def __init__(self, material: Material, recipe: Recipe, seed: int, pace: Pace) -> None:
        self.material, self.batch, self.recipe, self.seed, self.pace = (
            material,
            material.batch,
            recipe,
            seed,
            pace,
        )
        self.rows = np.arange(len(self.batch))
        self.encoder = material.encoder(self.rows, recipe)
        self.weights: Numbers | None = None
        self.team: Team | None = None
        self.summary = Summary(len(self.rows), seed, recipe)
        self._seeds = np.random.default_rng(seed)

    def _seed(self) -> int:
        return int(self._seeds.integers(2**62))

    def _splits(
        self, rows: Indices, count: int, wanted: int, seed: int
    ) -> list[tuple[Indices, Indices]]:
        """`wanted` ways to hold out one of `count` folds. A class of one row is never held out."""
        groups, strata = self.material.groups, self.batch.truth[rows, 0]
        fold = folds.deal(strata, count, seed, groups and groups[1][rows])
        splits = [(rows[fold != k % count], rows[fold == k % count]) for k in range(wanted)]
        return [split for split in splits if self._can_use(split[0]) and self._can_use(split[1])]

    def _can_use(self, rows: Indices) -> bool:
        return bool(len(rows) and (self.weights is None or self.weights[rows].any()))

    def trials(self) -> list[_Trial]:
        material, rows, trials = self.material, self.rows, []
        if material.pictures:
            count = int(min(max(SCORE_FOLDS, len(rows) / 500), 4 * SCORE_FOLDS))
            splits = self._splits(rows, count, min(self.recipe.ensemble, count), self.seed)
            return [_Trial("pictures that a net had not yet seen", splits)] if splits else []
        if not material.times:
            count = max(SCORE_FOLDS, len(rows) // MOST_SCORED_ROWS)
            splits = self._splits(
                rows, count, count if len(rows) <= CROSS_VALIDATED_ROWS else 1, self.seed
            )
            kind = f'rows, in whole groups of "{material.groups[0]}"' if material.groups else "rows"
            if material.groups and not splits:
                raise OptionError(
                    f'Column "{material.groups[0]}" needs at least two groups to hold one out.'
                )
            trials += (
                [_Trial(f"{'cross-validated' if len(splits) > 1 else 'held-out'} {kind}", splits)]
                if splits
                else []
            )
        if dated := material.times or material.dates:
            split = folds.latest(dated[1], 1 / SCORE_FOLDS)
            if all(map(self._can_use, split)):
                trials.append(_Trial(f'latest rows by "{dated[0]}"', [split]))
            elif material.times:
                raise OptionError(
                    f'Column "{dated[0]}" needs at least two times to hold the later out.'
                )
        return trials

    def _learner(
        self, net: Brain, encoder: Encoder, rows: Indices, recipe: Recipe, alone: bool
    ) -> Learner:
        examples = examples_of(net, encoder, self.batch, rows, self.weights, recipe)
        settings = settings_of(recipe, net, split_batches=alone, threads=self.pace.threads)
        return Learner(net, examples, settings)

    def _team(self, encoder: Encoder, rows: Indices, size: int, alone: bool) -> Team:
        """Nets that between them learn from all `rows`; each is judged on rows that it leaves out."""
        nets = [new_net(encoder, self.recipe, self._seed()) for _ in range(size)]
        count = max(JUDGE_FOLDS, len(rows) // MOST_JUDGED_ROWS)
        wanted = min(size, max(2, size // 2), count)
        splits = self._splits(rows, count, wanted, self._seed())
        if len(splits) < wanted or len(rows) < LEAST_JUDGED_ROWS or self.recipe.ensemble == 1:
            return Team([self._learner(net, encoder, rows, self.recipe, alone) for net in nets])
        team = Team([])
        for number, (learnt, judged) in enumerate(splits):
            pair = nets[number::wanted]
            team.learners += [
                self._learner(net, encoder, learnt, self.recipe, alone) for net in pair
            ]
            team.panels.append(self._panel(pair, encoder, judged))
        return team

    def _panel(self, nets: list[Brain], encoder: Encoder, rows: Indices) -> Panel:
        weights = np.ones(len(rows)) if self.weights is None else self.weights[rows]
        return Panel(
            nets, encoder, encoder.encode(self.batch.raw, rows), self.batch.truth[rows], weights
        )

    def _nets(self, team: Team, encoder: Encoder) -> list[Brain]:
        return [finished(each.net, encoder, self.recipe, team.sharpness) for each in team.learners]

    def train_table(self, trials: list[_Trial]) -> Evaluation | None:
        team = self._team(self.encoder, self.rows, self.recipe.ensemble, self.recipe.ensemble == 1)
        scorers = []
        for trial in trials:
            encoders = [self.material.encoder(rows, self.recipe) for rows, _ in trial.splits]
            teams = [
                self._team(e, rows, 1, False)
                for e, (rows, _) in zip(encoders, trial.splits, strict=True)
            ]
            scorers.append((encoders, teams))
        self.team = team
        train_teams([team, *(each for _, teams in scorers for each in teams)], self.pace)
        evaluations = [
            self._score(
                trial,
                encoders,
                [self._nets(*each)[0] for each in zip(teams, encoders, strict=True)],
            )
            for trial, (encoders, teams) in zip(trials, scorers, strict=True)
        ]
        return evaluations[0] if evaluations else None

    def train_pictures(self, trials: list[_Trial]) -> Evaluation | None:
        recipe, encoder, pace = self.recipe, self.encoder, self.pace
        nets = [new_net(encoder, recipe, self._seed()) for _ in range(recipe.ensemble)]
        unseen = [rows for trial in trials for rows, _ in trial.splits]
        finish = math.ceil(recipe.epochs * FINISH_SHARE) if unseen else 0
        first = replace(recipe, epochs=max(recipe.epochs - finish, 1))
        stages = [(first, unseen + [self.rows] * (len(nets) - len(unseen)))]
        if finish:
            last = replace(recipe, epochs=finish, learning_rate=recipe.learning_rate * FINISH_RATE)
            stages.append((last, [self.rows] * len(nets)))
        evaluation, bounds = None, [0, first.epochs / (first.epochs + finish), 1]
        for number, (stage, rows) in enumerate(stages):
            pace.span = bounds[number], bounds[number + 1]
            team = Team(
                [
                    self._learner(net, encoder, some, stage, len(nets) == 1)
                    for net, some in zip(nets, rows, strict=False)
                ]
            )
            self.team = self.team or team
            train_teams([team], pace)
            if number:
                self.team.epochs += [first.epochs + epoch for epoch in team.epochs]
                self.team.loss += team.loss
                self.team.best_epoch += team.best_epoch
            elif trials:
                evaluation = self._score(trials[0], [encoder] * len(nets), nets)
                panels = [
                    self._panel([net], encoder, split[1])
                    for net, split in zip(nets, trials[0].splits, strict=False)
                ]
                team.sharpness = verdict(panels, [panel.losses(1) for panel in panels]).sharpness
            if pace.stopped:
                break
        return evaluation

    def _score(self, trial: _Trial, encoders: list[Encoder], nets: list[Brain]) -> Evaluation:
        answers, guesses, targets = [], [], self.encoder.targets
        for (learnt, scored), encoder, net in zip(trial.splits, encoders, nets, strict=False):
            answers.append(decoded(encoder, outputs_of(net, encoder, self.batch.raw[scored])))
            guess = [
                best_guess(target, self.batch.truth[learnt, k]) for k, target in enumerate(targets)
            ]
            guesses.append(np.tile(guess, (len(scored), 1)))
        batch = self.batch.select(np.concatenate([scored for _, scored in trial.splits]))
        evaluation = Evaluation(
            targets, [np.concatenate(parts) for parts in zip(*answers, strict=True)], batch
        )
        self.summary.scores += evaluation.scores(trial.how, np.concatenate(guesses))
        return evaluation

    def model(self, keep: int) -> Model:
        team = self.team
        assert team
        curves = {"epochs": team.epochs, "loss": team.loss, "held_out_loss": team.held_out_loss}
        summary = replace(self.summary, **curves, kept_epoch=team.best_epoch, keep=keep)  # type: ignore[arg-type]
        brain = ensemble_of(self._nets(team, self.encoder), self.encoder, self.seed)
        return Model(
            brain, self.encoder, summary, kept_sample(self.encoder, self.batch, keep, self.seed)
        )

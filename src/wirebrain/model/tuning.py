"""`tune`: a random search of the recipe's settings, with a score that the search cannot flatter.

A fifth of the rows is put aside first. Trials are cross-validated on the others, and the winner is
scored on that fifth just once. The model that is kept then learns from all rows.
"""

import itertools
import math
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from wirebrain.brain import Progress, checks
from wirebrain.brain.settings import ProgressCallback
from wirebrain.engine.arrays import Indices
from wirebrain.errors import DivergedError, counted
from wirebrain.model import search
from wirebrain.model.folds import Numbers
from wirebrain.model.model import Model, Notify, warn
from wirebrain.model.recipe import Recipe
from wirebrain.model.scoring import Evaluation, best_guess
from wirebrain.model.search import Split, Trial
from wirebrain.model.studying import STUDY_OPTIONS, Material, study
from wirebrain.model.summary import Score
from wirebrain.model.training import Interrupted, fit
from wirebrain.model.workers import Workers, workers_for

USUAL_SECONDS = 60.0
TRIAL_NETS = 2  # the fewest that still find their best epoch as a full ensemble does


@dataclass(frozen=True)
class Tuning:
    """The best `model`, and the `leaderboard`, best first.

    Its `measure` is "accuracy", "rmse" or, for several targets, "error": the mean of their error
    rates and shares of unexplained variance. `scores` and `default_scores` are those of the winner
    and the defaults on rows that took no part in the search.
    """

    model: Model
    leaderboard: list[Trial]
    measure: str
    scores: list[Score]
    default_scores: list[Score]


@dataclass(frozen=True)
class _Job:
    """One model to train. Without a `split` it learns from all rows, and is not scored."""

    trial: int
    fold: int
    recipe: Recipe
    split: Split | None
    seed: int
    threads: int | None = 1
    keep: int = 0


@dataclass(frozen=True)
class _Done:
    trial: int
    fold: int
    model: Model | None = None  # None if it diverged or was stopped
    answers: list[Numbers] | None = None
    seconds: float = 0.0


def _run(material: Material, job: _Job, stop: Any) -> _Done:
    began, batch = time.monotonic(), material.batch
    if stop.is_set():
        return _Done(job.trial, job.fold)
    if job.split:
        rows, groups = job.split[0], material.groups
        groups = groups and (groups[0], groups[1][rows])
        material = replace(
            material, batch=batch.select(rows), groups=groups, times=None, dates=None
        )
    options = asdict(job.recipe)
    options.update(score=False, threads=job.threads, keep=job.keep)
    try:
        model = fit(material, job.seed, progress=lambda _: not stop.is_set(), **options)
    except DivergedError:
        if job.trial == 0 or job.threads is None:
            raise
        return _Done(job.trial, job.fold)
    answers = None
    if job.split:
        scored = batch.select(job.split[1])
        answers = Evaluation.of(*model.outputs(scored.raw), scored).answers
    return _Done(job.trial, job.fold, model, answers, time.monotonic() - began)


def tune(
    source: Any,
    target: Any = None,
    task: str | None = None,
    seed: int = 0,
    *,
    seconds: float | None = None,
    trials: int | None = None,
    scheduler: str | None = None,
    keep: int = 0,
    progress: ProgressCallback | None = None,
    notify: Notify = warn,
    **options: Any,
) -> Tuning:
    """Search for a better recipe for a table, for pictures, or for a `Material`.

    seconds, trials: the search ends at whichever comes first; with neither, after a minute.
    scheduler: the address of a Dask scheduler. By default, this machine's cores do the work.
    progress: its `epoch` counts finished trials. Returning False ends the search early.
    options: how to read the data, as for `wb.train`; and settings of the recipe to hold fixed.
    On Ctrl-C it raises `Interrupted`, with the best model so far, once there is one.
    """
    seed, keep = checks.whole(seed, "seed", 0), checks.whole(keep, "keep", 0)
    if seconds is None:
        seconds = USUAL_SECONDS if trials is None else math.inf
    else:
        seconds = checks.real(seconds, "seconds", 0.001)
    most = search.MOST_TRIALS
    trials = most if trials is None else checks.whole(trials, "trials", 1, most)
    if not isinstance(material := source, Material):
        reading = {name: options.pop(name) for name in STUDY_OPTIONS if name in options}
        material = study(source, target, task, **reading)
        for notice in material.notices:
            notify(notice)
    fixed = {name: value for name, value in options.items() if value is not None}
    tuner = _Tuner(material, fixed, seed, seconds, trials, progress)
    try:
        with workers_for(material, scheduler) as workers:
            tuner.search(workers)
            if len(tuner.errors) == 1 and trials > 1:
                notify("Only the defaults were tried. Allow more seconds to try others.")
            return tuner.finish(workers, keep)
    except KeyboardInterrupt:
        if tuner.best_model is None:
            raise
        raise Interrupted(tuner.best_model) from None


class _Tuner:
    def __init__(
        self,
        material: Material,
        fixed: dict[str, Any],
        seed: int,
        seconds: float,
        trials: int,
        progress: ProgressCallback | None,
    ) -> None:
        self.material, self.seed, self.seconds, self.progress = material, seed, seconds, progress
        self.began, self.usual = time.monotonic(), material.recipe(**fixed)
        self.final, self.folds = search.final_and_folds(material, seed)
        drawn = search.candidates(self.usual, material.pictures is not None, fixed, seed)
        self.changes = list(itertools.islice(drawn, trials))
        self.targets = material.encoder(self.final[0], self.usual).targets
        self.spreads = np.array([target.scale for target in self.targets])
        self.errors: dict[int, Numbers] = {}  # by trial, for the rows of all folds
        self.costs: dict[int, float] = {}  # by trial, the seconds of one net on one row
        self.best = 0
        self.best_model: Model | None = None

    def _evaluation(self, done: _Done, rows: Indices) -> Evaluation:
        assert done.answers
        return Evaluation(self.targets, done.answers, self.material.batch.select(rows))

    def _jobs(self) -> Iterator[_Job]:
        for trial, changes in enumerate(self.changes):
            recipe = self.usual.changed(**changes, ensemble=min(self.usual.ensemble, TRIAL_NETS))
            for fold, split in enumerate(self.folds):
                yield _Job(trial, fold, recipe, split, self.seed)

    def _seconds_to_finish(self, workers: Workers) -> float:
        rows, costs = len(self.final[0]), self.costs
        work = costs[self.best] * (rows + len(self.material.batch)) + costs[0] * rows * (
            self.best > 0
        )
        return self.usual.ensemble * work / min(workers.count, self.usual.ensemble)

    def _tell(self, share: float) -> bool:
        """Whether to go on."""
        spent = (time.monotonic() - self.began) / self.seconds
        state = Progress(len(self.errors), len(self.changes), min(max(share, spent), 0.99))
        return not self.progress or self.progress(state) is not False

    def search(self, workers: Workers) -> None:
        """Run trials while there is time. The defaults are always seen through."""
        parts: dict[int, list[_Done]] = defaultdict(list)
        count, wanted = 0, True
        with closing(workers.results(_run, self._jobs())) as results:
            for done in results:
                if done:
                    count, self.best_model = count + 1, self.best_model or done.model
                    parts[done.trial].append(done)
                    if len(parts[done.trial]) == len(self.folds):
                        self._record(done.trial, parts.pop(done.trial))
                wanted &= self._tell(count / len(self.folds) / (len(self.changes) + 3))
                left = self.began + self.seconds - time.monotonic()
                if 0 in self.errors and (not wanted or left < self._seconds_to_finish(workers)):
                    return

    def _record(self, trial: int, parts: list[_Done]) -> None:
        if any(done.model is None for done in parts):
            return
        parts.sort(key=lambda done: done.fold)
        self.errors[trial] = np.concatenate(
            [
                search.row_errors(self._evaluation(done, rows), self.spreads)
                for done, (_, rows) in zip(parts, self.folds, strict=True)
            ]
        )
        rows = min(self.usual.ensemble, TRIAL_NETS) * sum(len(learnt) for learnt, _ in self.folds)
        self.costs[trial] = sum(done.seconds for done in parts) / rows
        self.best = min(self.errors, key=lambda at: (self.errors[at].mean(), at))
        if self.best == trial:
            self.best_model = parts[0].model

    def _all_done(self, workers: Workers, jobs: Iterable[_Job]) -> dict[tuple[int, int], _Done]:
        found = {}
        with closing(workers.results(_run, jobs)) as results:
            for done in results:
                self._tell(len(self.errors) / (len(self.changes) + 3))
                if done:
                    found[done.trial, done.fold] = done
        return found

    def finish(self, workers: Workers, keep: int) -> Tuning:
        """Score the winner and the defaults on the rows put aside, and train on everything."""
        material, best, (learnt, scored) = self.material, self.best, self.final
        recipes = {at: self.usual.changed(**self.changes[at]) for at in (best, 0)}
        jobs = [_Job(best, 1, recipes[best], None, self.seed, None, keep)]
        jobs += [_Job(at, 0, recipe, self.final, self.seed, None) for at, recipe in recipes.items()]
        done = self._all_done(workers, jobs)

        how = "pictures" if material.pictures else "latest rows" if material.times else "rows"
        how += f" kept out of a search of {counted(len(self.errors), 'trial')}"
        truth = material.batch.truth[learnt].T
        guesses = np.tile(list(map(best_guess, self.targets, truth)), (len(scored), 1))
        winner, usual = (self._evaluation(done[at, 0], scored) for at in (best, 0))
        scores, model = winner.scores(how, guesses), done[best, 1].model
        assert model and model.summary
        model.summary.scores, model.held_out = scores, winner

        measure = scores[0].measure if len(scores) == 1 else "error"
        judged = np.concatenate([rows for _, rows in self.folds])
        groups = material.groups[1][judged] if material.groups else None
        board = search.leaderboard(
            self.errors, self.changes, measure, self.targets[0].scale, groups
        )
        return Tuning(model, board, measure, scores, usual.scores(how, guesses))

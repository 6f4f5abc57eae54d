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
from functools import partial
from typing import Any

import numpy as np

from wirebrain.brain import Progress
from wirebrain.engine.arrays import Indices
from wirebrain.errors import DataError, DivergedError, counted
from wirebrain.messages import Notify, warn
from wirebrain.model.batch import Numbers
from wirebrain.model.evaluation import Evaluation, guesses_for
from wirebrain.model.fit.contest import Contest
from wirebrain.model.fit.weights import remembered_weights, weights_of
from wirebrain.model.heads import Score
from wirebrain.model.kinds import TrainingData
from wirebrain.model.model import Model
from wirebrain.model.options import RECIPE, TRAIN, TUNE, Options, among, checked
from wirebrain.model.recipe import Recipe
from wirebrain.model.splits import SCORE_FOLDS, Split, Splitter
from wirebrain.model.training import Interrupted, train, training_data
from wirebrain.model.tuning import search
from wirebrain.model.tuning.search import Trial
from wirebrain.model.tuning.workers import Workers, workers_for

CROSS_VALIDATED_ROWS = 2000
LEAST_ROWS, SMALL_FOLDS, LARGE_FOLDS = 20, 5, 3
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
    is_final: bool = False


@dataclass(frozen=True)
class _Done:
    trial: int
    fold: int
    model: Model | None = None  # None if it diverged or was stopped
    answers: list[Numbers] | None = None
    seconds: float = 0.0


def _run(shared: tuple[TrainingData, Numbers | None], job: _Job, stop: Any) -> _Done:
    began, (data, weights) = time.monotonic(), shared
    if stop.is_set():
        return _Done(job.trial, job.fold)
    rows = job.split[0] if job.split else slice(None)
    options: Options = asdict(job.recipe) | {
        "row_weights": None if weights is None else weights[rows]
    }
    options.update(
        score=False, calibrate=job.is_final, threads=job.threads, keep=job.keep, seed=job.seed
    )
    try:
        learnt = data.select(job.split[0]) if job.split else data
        model = train(learnt, progress=lambda _: not stop.is_set(), **options)
    except DivergedError:
        if job.trial == 0 or job.is_final:
            raise
        return _Done(job.trial, job.fold)
    answers = model.predictor().answers(data.batch.raw[job.split[1]]) if job.split else None
    return _Done(job.trial, job.fold, model, answers, time.monotonic() - began)


def tune(
    source: Any,
    target: Any = None,
    task: str | None = None,
    seed: int = 0,
    *,
    notify: Notify = warn,
    **options: Any,
) -> Tuning:
    """Search for a better recipe. It takes `wb.train`'s options, and holds its settings fixed.

    seconds, trials: the search ends at whichever comes first; with neither, after a minute.
    scheduler: the address of a Dask scheduler. By default, this machine's cores do the work.
    progress: its `epoch` counts finished trials. Returning False ends the search early.
    On Ctrl-C it raises `Interrupted`, with the best model so far, once there is one.
    """
    options = checked({"target": target, "task": task, "seed": seed, **options}, TUNE, "tune")
    tuner = _Tuner(_without_rival(training_data(source, options, notify), options, notify), options)
    try:
        shared = tuner.data, tuner.splitter.weights
        with workers_for(shared, options.get("scheduler"), options.get("threads")) as workers:
            tuner.search(workers)
            if len(tuner.errors) == 1 and options.get("trials") != 1:
                notify("Only the defaults were tried. Allow more seconds to try others.")
            return tuner.finish(workers)
    except KeyboardInterrupt:
        if tuner.best_model is None:
            raise
        raise Interrupted(tuner.best_model) from None


def _without_rival(data: TrainingData, options: Options, notify: Notify) -> TrainingData:
    """The reading that `train` would choose."""
    if data.rival:
        contest = Contest(data, among(options, TRAIN.keys() - {"progress", "seconds"}))
        contest.train(notify)
        data = contest.run.data
    return replace(data, rival=None)


def final_and_folds(splitter: Splitter, seed: int) -> tuple[Split, list[Split]]:
    """The split for the final score, and the folds of the rows that it leaves to the search."""
    rows, is_costly = splitter.rows, splitter.encoder.has_costly_nets
    count = LARGE_FOLDS if is_costly or len(rows) > CROSS_VALIDATED_ROWS else SMALL_FOLDS
    for final in splitter.folds(rows, SCORE_FOLDS, 1, seed) if len(rows) >= LEAST_ROWS else ():
        if folds := splitter.folds(final[0], count, count, seed):
            return final, folds
    different = len(np.unique(splitter.originals))
    raise DataError(
        f"Tuning needs {LEAST_ROWS} examples, with several of each class, but there are "
        f"{different} different ones. Use train."
    )


class _Tuner:
    def __init__(self, data: TrainingData, options: Options) -> None:
        self.data, self.options, self.seed = data, options, options.get("seed", 0)
        self.seconds = options.get("seconds", math.inf if "trials" in options else USUAL_SECONDS)
        self.began, self.usual = time.monotonic(), data.recipe(**among(options, RECIPE))
        encoder = data.encoder(np.arange(len(data.batch)), self.usual)
        self.splitter = Splitter.of(data, encoder, weights_of(data, options))
        self.final, self.folds = final_and_folds(self.splitter, self.seed)
        drawn = search.candidates(data, self.usual, options, self.seed)
        self.changes = list(itertools.islice(drawn, options.get("trials", search.MOST_TRIALS)))
        self.targets, self.truth = encoder.targets, data.batch.truth[self.final[0]]
        self.judged = np.concatenate([rows for _, rows in self.folds])
        self.errors: dict[int, Numbers] = {}  # by trial, for the judged rows
        self.costs: dict[int, float] = {}  # by trial, the seconds of one net on one row
        self.best = 0
        self.best_model: Model | None = None

    def _evaluation(self, done: _Done, rows: Indices) -> Evaluation:
        assert done.answers
        return Evaluation(self.targets, done.answers, self.data.batch.select(rows))

    def _jobs(self) -> Iterator[_Job]:
        for trial, changes in enumerate(self.changes):
            if trial and time.monotonic() > self.began + self.seconds:
                return  # or they would take cores from the defaults, which must still finish
            recipe = self.usual.changed(**changes, ensemble=min(self.usual.ensemble, TRIAL_NETS))
            for fold, split in enumerate(self.folds):
                yield _Job(trial, fold, recipe, split, self.seed)

    def _seconds_to_finish(self, workers: Workers) -> float:
        rows, costs = len(self.final[0]), self.costs
        work = costs[self.best] * (rows + len(self.data.batch)) + costs[0] * rows * (self.best > 0)
        return self.usual.ensemble * work / min(workers.count, self.usual.ensemble)

    def _tell(self, share: float) -> bool:
        """Whether to go on."""
        spent = (time.monotonic() - self.began) / self.seconds
        state = Progress(len(self.errors), len(self.changes), min(max(share, spent), 0.99))
        return "progress" not in self.options or self.options["progress"](state) is not False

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
                self._evaluation(done, rows).row_errors(self.truth)
                for done, (_, rows) in zip(parts, self.folds, strict=True)
            ]
        )
        if (weights := self.splitter.weights) is not None:  # or the search would undo them
            self.errors[trial] *= weights[self.judged] / weights[self.judged].mean()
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

    def finish(self, workers: Workers) -> Tuning:
        """Score the winner and the defaults on the rows put aside, and train on everything."""
        data, best, (learnt, scored) = self.data, self.best, self.final
        recipes = {at: self.usual.changed(**self.changes[at]) for at in (best, 0)}
        threads, keep = self.options.get("threads"), self.options.get("keep", 0)
        jobs = [_Job(best, 1, recipes[best], None, self.seed, threads, keep, True)]
        jobs += [
            _Job(at, 0, recipes[at], self.final, self.seed, threads, 0, True) for at in recipes
        ]
        done = self._all_done(workers, jobs)

        how = f"{data.noun}s kept out of a search of {counted(len(self.errors), 'trial')}"
        how = f"latest {how}" if data.times else how + self.splitter.manner
        units = self.splitter.units[scored]
        guesses = guesses_for(self.targets, data.batch.truth[learnt], len(scored))
        winner, usual = (self._evaluation(done[at, 0], scored) for at in (best, 0))
        scores, model = winner.scores(how, guesses, units), done[best, 1].model
        assert model and model.summary
        model.summary.scores, model.held_out = scores, replace(winner, targets=model.targets)
        by_class = self.options.get("class_weights")
        model.summary.class_weights = remembered_weights(data.targets, data.batch.truth, by_class)

        measure, shown = (
            ("error", float)
            if scores[1:]
            else (
                scores[0].measure,
                partial(self.targets[0].from_mean_error, whole=self.truth[:, 0]),
            )
        )
        board = search.leaderboard(
            self.errors, self.changes, shown, self.splitter.units[self.judged]
        )
        return Tuning(model, board, measure, scores, usual.scores(how, guesses, units))

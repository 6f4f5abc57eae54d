"""What tuning tries, on which rows, and how the trials are ranked."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterSampler

from wirebrain.engine.arrays import Indices
from wirebrain.errors import DataError
from wirebrain.model import folds
from wirebrain.model.folds import Numbers
from wirebrain.model.recipe import Recipe
from wirebrain.model.scoring import Evaluation
from wirebrain.model.studying import Material

Split = tuple[Indices, Indices]  # rows to learn from, and rows to score

MOST_TRIALS = 2000
LEAST_ROWS, SMALL_ROWS = 20, 2000
TEST_FOLDS, SMALL_FOLDS, LARGE_FOLDS = 5, 5, 3


def _alternatives(usual: Recipe, are_pictures: bool) -> dict[str, list[Any]]:
    def times(value: int, *factors: float) -> list[int]:
        return [max(round(value * factor), 1) for factor in factors]

    def wider(sizes: tuple[int, ...]) -> list[tuple[int, ...]]:
        return [tuple(times(size, factor)[0] for size in sizes) for factor in (0.5, 2)]

    layers = usual.layers
    shared: dict[str, list[Any]] = {
        "layers": [*wider(layers), layers[:-1] or layers, layers + layers[-1:]],
        "epochs": times(usual.epochs, 0.5, 2, 3),
        "batch_size": times(usual.batch_size, 0.5, 2),
        "learning_rate": [float(f"{usual.learning_rate * f:.2g}") for f in (0.25, 0.5, 2, 3)],
        "weight_decay": [0.0, 0.01, 0.2, 0.6],
        "dropout": [0.0, 0.1, 0.2, 0.4],
    }
    if are_pictures:  # never a mirror: left and right may be the classes
        return shared | {"filters": wider(usual.filters), "warp": [0.0, 0.3, 0.7, 1.4]}
    return shared | {"bins": [0, 4, 24, 48], "l1": [0.0, 1e-5, 3e-4, 1e-3]}


def candidates(
    usual: Recipe, are_pictures: bool, fixed: Collection[str], seed: int
) -> Iterator[dict[str, Any]]:
    """Different changes to the usual recipe, the first of which is none.

    The defaults are good, so each setting is left alone in half of the trials.
    """
    space = {
        name: [getattr(usual, name)] * len(values) + values
        for name, values in _alternatives(usual, are_pictures).items()
        if name not in fixed
    }
    yield {}
    tried = {usual}
    count = min(MOST_TRIALS, int(np.prod([len(values) for values in space.values()])))
    for drawn in ParameterSampler(space, count, random_state=seed % 2**32):
        if (recipe := usual.changed(**drawn)) not in tried:
            tried.add(recipe)
            yield {name: drawn[name] for name in space if drawn[name] != getattr(usual, name)}


def _splits(material: Material, rows: Indices, count: int, seed: int) -> list[Split]:
    if material.times:  # each stretch of time is scored by a model of all before it
        splits = []
        for _ in range(count):
            earlier, later = folds.latest(material.times[1][rows], 1 / TEST_FOLDS)
            splits.append((rows[earlier], rows[later]))
            rows = rows[earlier]
    else:
        groups = material.groups[1][rows] if material.groups else None
        fold = folds.deal(material.batch.truth[rows, 0], count, seed, groups)
        splits = [(rows[fold != number], rows[fold == number]) for number in range(count)]
    splits = [split for split in splits if all(map(len, split))]
    if not splits:
        name = (material.times or material.groups or ("",))[0]
        raise DataError(f'Column "{name}" needs at least three different values to tune by it.')
    return splits


def final_and_folds(material: Material, seed: int) -> tuple[Split, list[Split]]:
    """The split for the final score, and the folds of the rows that it leaves to the search."""
    rows = np.arange(len(material.batch))
    if len(rows) < LEAST_ROWS:
        raise DataError(
            f"Tuning needs {LEAST_ROWS} examples, but there are {len(rows)}. Use train."
        )
    test = _splits(material, rows, TEST_FOLDS, seed)[0]
    is_small = len(rows) <= SMALL_ROWS and not material.pictures
    return test, _splits(material, test[0], SMALL_FOLDS if is_small else LARGE_FOLDS, seed)


def row_errors(evaluation: Evaluation, spreads: Numbers) -> Numbers:
    """For each row, the mean over targets of: 1 for a wrong class, or (error / spread) squared."""
    misses = [
        got != truth if target.classes else ((got - truth) / spread) ** 2
        for number, (target, truth, spread) in enumerate(
            zip(evaluation.targets, evaluation.batch.truth.T, spreads, strict=True)
        )
        for got in [evaluation.predicted(number)]
    ]
    return np.mean(misses, axis=0)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Trial:
    """A line of the leaderboard. Trial 1 is the defaults, and `changes` are options of `wb.train`.

    `score` is cross-validated. `gain` is how much better that is than the defaults' score, and
    `noise` how large a gain luck alone could bring about, among this many trials.
    """

    number: int
    changes: dict[str, Any]
    score: float
    gain: float
    noise: float

    @property
    def verdict(self) -> str:
        if not self.changes:
            return ""
        if abs(self.gain) <= self.noise:
            return "within the noise"
        return "better" if self.gain > 0 else "worse"


def leaderboard(
    errors: dict[int, Numbers],
    changes: Sequence[dict[str, Any]],
    measure: str,
    spread: float,
    groups: Numbers | None,
) -> list[Trial]:
    """Best first, from each trial's `row_errors`; of equal ones, the earliest."""

    def score(error: float) -> float:
        return {"accuracy": 1 - error, "rmse": spread * math.sqrt(error)}.get(measure, error)

    usual = errors[0]
    # Rows of one group err together, so the group is the unit of luck.
    units = np.unique(
        np.arange(len(usual)) if groups is None else groups, return_inverse=True, equal_nan=False
    )[1]
    count = units.max() + 1
    # The best of many trials is lucky, so the 5% of chance is shared among them.
    deviations = NormalDist().inv_cdf(1 - 0.025 / max(len(errors) - 1, 1))
    trials, base = [], float(usual.mean())
    for at in sorted(errors, key=lambda at: (errors[at].mean(), at)):
        error, gains = float(errors[at].mean()), usual - errors[at]
        squares = np.sum(np.bincount(units, gains - gains.mean()) ** 2) * count / max(count - 1, 1)
        noise = deviations * float(np.sqrt(squares)) / len(usual)
        # For the RMSE, a difference of squares becomes a difference of their roots.
        unit = spread / (base**0.5 + error**0.5 or 1) if measure == "rmse" else 1.0
        trials.append(Trial(at + 1, changes[at], score(error), unit * (base - error), unit * noise))
    return trials

"""Finding columns that give a target away, which make a score look better than it will be."""

from collections.abc import Iterator

import numpy as np

from wirebrain.data.tables import Dataset
from wirebrain.errors import listing
from wirebrain.messages import option
from wirebrain.model.batch import Numbers

LEAST_ROWS, MOST_ROWS, MOST_COLUMNS, MOST_TARGETS = 30, 2000, 200, 20
LEFT_OVER = 0.01  # the share of a guess's mistakes that a giveaway leaves
EXACT = 1e-3  # of the target's deviation: a formula, up to rounding


def giveaways(dataset: Dataset) -> Iterator[str]:
    """A notice for each target that one column, or a sum or product of several, all but fixes."""
    if len(dataset.values) < LEAST_ROWS:
        return
    rows = np.random.default_rng(0).permutation(len(dataset.values))[:MOST_ROWS]
    values, inputs = np.asarray(dataset.values[rows]), dataset.layout.inputs
    numbers = [k for k, column in enumerate(inputs) if column.kind == "number"]
    for number, target in enumerate(dataset.layout.targets[:MOST_TARGETS]):
        truth = dataset.targets[rows, number]
        if not np.ptp(truth):
            continue
        alone = [
            k for k in range(len(inputs)) if _fixes(values[:, k], truth, bool(target.categories))
        ]
        others = [k for k in numbers if k not in alone][:MOST_COLUMNS]
        together = (
            [] if target.categories else [others[k] for k in _formula(values[:, others], truth)]
        )
        for found, manner in ((alone, "alone"), (together, "together")):
            # When they are all there is, they are the lesson and not a leak.
            if 0 < len(found) < len(inputs):
                verb = "gives" if len(found) == 1 else "each give" if manner == "alone" else "give"
                names = listing(inputs[k].name for k in found)
                yield (
                    f'{names} {verb} "{target.name}" away {manner}. What will not be known at the '
                    "time of predicting should be left out with " + option("ignore") + "."
                )


def _fixes(column: Numbers, truth: Numbers, are_classes: bool) -> bool:
    """Whether rows that are neighbours in this column have the same target. Rows come shuffled."""
    ordered = truth[column.argsort(kind="stable")]
    if are_classes:
        changes, chance = np.sum(ordered[1:] != ordered[:-1]), np.sum(truth[1:] != truth[:-1])
        borders = len(np.unique(column)) if len(np.unique(column)) <= 0.05 * len(truth) else 0
        unavoidable = max(len(np.unique(truth)), borders) - 1
        return bool(
            chance >= 10 * max(unavoidable, 2) and changes - unavoidable <= LEFT_OVER * chance
        )
    ranks = np.sort(truth).searchsorted(ordered)
    return bool(np.mean(np.diff(ranks) ** 2) < 2 * ranks.var() * LEFT_OVER / 2)


def is_sum(values: Numbers, truth: Numbers) -> bool:
    """Whether the target is a weighted sum of these columns."""
    values = values[:, ~np.isnan(values).any(axis=0)][:, :MOST_COLUMNS]
    return 0 < 3 * values.shape[1] <= len(truth) and len(_terms(values, truth)) > 0


def _formula(values: Numbers, truth: Numbers) -> list[int]:
    """The columns of which the target is a weighted sum, or failing that a product."""
    usable = np.flatnonzero(np.isnan(values).mean(axis=0) < 0.1)
    complete = ~np.isnan(values[:, usable]).any(axis=1)
    values, truth = values[complete][:, usable], truth[complete]
    if len(truth) < max(LEAST_ROWS, 3 * len(usable)) or len(usable) < 2:
        return []
    found = _terms(values, truth)
    positive = np.flatnonzero((values > 0).all(axis=0))
    if not len(found) and len(positive) > 1 and (truth > 0).all():
        found = positive[_terms(np.log(values[:, positive]), np.log(truth))]
    return usable[found].tolist() if len(found) > 1 else []


def _terms(values: Numbers, truth: Numbers) -> np.typing.NDArray[np.intp]:
    table = np.column_stack([values, truth])
    table /= abs(table).max(axis=0) + 1e-300
    table -= table.mean(axis=0)
    table /= table.std(axis=0) + 1e-300
    shares = np.linalg.lstsq(table[:, :-1], table[:, -1])[0]
    is_exact = np.std(table[:, :-1] @ shares - table[:, -1]) < EXACT
    return np.flatnonzero(is_exact & (abs(shares) > 10 * EXACT))

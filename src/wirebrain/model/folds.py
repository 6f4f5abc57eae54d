"""Choosing rows to hold out: evenly over the classes, by group, or the latest."""

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Indices

Numbers = NDArray[np.float64]


def deal(strata: Numbers, count: int, seed: int, groups: Numbers | None = None) -> Indices:
    """A fold from 0 to count - 1 for each row. Each gets its share of every class or range.

    The rows of a group stay together, and a row without a group is a group of its own.
    """
    random = np.random.default_rng(seed)
    if groups is not None:
        _, members, sizes = np.unique(
            groups, return_inverse=True, return_counts=True, equal_nan=False
        )
        return deal(sizes.astype(float), count, seed)[members]
    shuffled = random.permutation(len(strata))
    order = shuffled[strata[shuffled].argsort(kind="stable")]
    # Each round deals one row to every fold, in a new order.
    rounds = random.permuted(np.tile(np.arange(count), (-(-len(order) // count), 1)), axis=1)
    folds = np.empty(len(order), np.int64)
    folds[order] = rounds.ravel()[: len(order)]
    return folds


def latest(times: Numbers, share: float) -> tuple[Indices, Indices]:
    """(earlier rows, the latest rows). Rows of one time stay together; undated ones are earlier."""
    dated = times[~np.isnan(times)]
    cut = np.quantile(dated, 1 - share, method="higher") if len(dated) else np.inf
    late = times > cut if len(dated) and cut == dated.min() else times >= cut
    return np.flatnonzero(~late), np.flatnonzero(late)


def balanced_sample(strata: Numbers | None, rows: int, each: int, seed: int) -> Indices:
    """Up to `each` random rows of every class, or of all rows where there are no classes."""
    order = np.random.default_rng(seed).permutation(rows)
    if strata is None:
        return np.sort(order[:each])
    order = order[strata[order].argsort(kind="stable")]
    turn = np.arange(rows) - strata[order].searchsorted(strata[order])
    return np.sort(order[turn < each])

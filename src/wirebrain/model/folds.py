"""Choosing rows to hold out: evenly over the classes, by group, or the latest."""

import hashlib
import math

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.encoders.base import Raw
from wirebrain.engine.arrays import Indices

Numbers = NDArray[np.float64]

CHANCE_COPIES = 0.1  # of rows; where chance alone repeats this many, a repeat means nothing
SAMPLE_ROWS = 2000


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


def originals(raw: Raw) -> Indices:
    """For each row, the first one of which it is a copy, or else itself.

    In a table of a few coarse columns, rows are alike by chance, as future rows will be too. Those
    are not copies.
    """
    rows = np.arange(len(raw))
    if raw.ndim == 2:
        sample = raw[:: max(len(raw) // SAMPLE_ROWS, 1)]
        counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
        chance = math.prod(float(np.sum((each / len(sample)) ** 2)) for each in counts)
    else:
        chance = 0.0
    digests = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in raw)
    _, firsts, members = np.unique(
        np.frombuffer(digests, np.int64), return_index=True, return_inverse=True
    )
    return rows if chance * len(firsts) >= CHANCE_COPIES else firsts[members]


def deal_copies(strata: Numbers, count: int, seed: int, copies: Indices) -> Indices:
    """As `deal`, but rows with the same number in `copies` share a fold."""
    _, firsts, members = np.unique(copies, return_index=True, return_inverse=True)
    return deal(strata[firsts], count, seed)[members]


def latest(times: Numbers, share: float) -> tuple[Indices, Indices]:
    """(earlier rows, the latest rows). Rows of one time stay together; undated ones are earlier."""
    dated = times[~np.isnan(times)]
    cut = np.quantile(dated, 1 - share, method="higher") if len(dated) else np.inf
    late = times > cut if len(dated) and cut == dated.min() else times >= cut
    return np.flatnonzero(~late), np.flatnonzero(late)


def balanced_sample(strata: Numbers | None, weights: Numbers, each: int, seed: int) -> Indices:
    """Up to `each` rows of every class, or in all without classes. Heavier rows are likelier."""
    rows = len(weights)
    order = (np.random.default_rng(seed).exponential(size=rows) / weights).argsort()
    if strata is None:
        return np.sort(order[:each])
    order = order[strata[order].argsort(kind="stable")]
    turn = np.arange(rows) - strata[order].searchsorted(strata[order])
    return np.sort(order[turn < each])

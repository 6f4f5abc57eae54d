"""Target encoding: a column of many categories becomes what each says about the targets."""

import numpy as np

from wirebrain.engine.arrays import Doubles2, Indices
from wirebrain.model.batch import Numbers
from wirebrain.model.kinds.table.features import Piece

FOLDS = 10
MOST_ENTRIES = 500_000


def effects(codes: Numbers, left: Doubles2, categories: int) -> Doubles2:
    """(categories, outputs): the mean of what other columns leave, shrunk as far as it is luck."""
    known = codes >= 0
    members, left = codes[known].astype(int), left[known]
    counts = np.bincount(members, minlength=categories)[:, None]
    sums = np.stack([np.bincount(members, each, categories) for each in left.T], axis=1)
    means, present = sums / np.maximum(counts, 1), np.count_nonzero(counts)
    within = ((left - means[members]) ** 2).sum() / max(len(left) - present, 1)
    between = ((counts * means**2).sum() - present * within) / max(len(left), 1)
    prior_rows = np.clip(within / max(between, 1e-12), 0.01, 50)
    return np.asarray(sums / (counts + prior_rows))


def out_of_fold(codes: Numbers, left: Doubles2, categories: int, units: Indices) -> Doubles2:
    """Each row's `effects` as the rows of other folds give them, as a fresh row would get."""
    folds = np.random.default_rng(0).permutation(units.max() + 1)[units] % FOLDS
    found = np.zeros_like(left)
    for fold in range(FOLDS):
        rows = (folds == fold) & (codes >= 0)
        table = effects(codes[folds != fold], left[folds != fold], categories)
        found[rows] = table[codes[rows].astype(int)]
    return found


def extended(piece: Piece, categories: int, codes: Numbers, left: Doubles2) -> Piece:
    """A lookup with rows for new categories, from what the model left of their truth."""
    left = np.pad(left, ((0, 0), (0, max(piece.width - left.shape[1], 0))))[:, : piece.width]
    new = effects(codes, left, categories)[piece.categories :] * piece.scale
    return piece._replace(categories=categories, table=piece.table + rounded(new))


def rounded(table: Doubles2) -> tuple[float, ...]:
    return tuple(table.round(3).ravel().tolist())

"""Among very many columns of categories, quietening those that say nothing by themselves.

At full strength they would let a net learn every row by heart before it finds the few that matter.
"""

import math
from collections.abc import Sequence

import numpy as np

from wirebrain.engine.arrays import Doubles2
from wirebrain.engine.features import Feature
from wirebrain.model.batch import Numbers
from wirebrain.model.kinds.table.features import Piece

MOST_OUTPUTS = 8
QUIET_LENGTH = 0.5  # of all such inputs of a row together


def _evidence(codes: Numbers, wanted: Doubles2) -> float:
    """An analysis of variance, in standard errors. `wanted` has mean 0 and variance 1."""
    members = np.where(codes >= 0, codes + 1, 0).astype(int)
    counts = np.bincount(members)
    between = sum((np.bincount(members, each) ** 2 / counts.clip(1)).sum() for each in wanted.T)
    levels = max(int(np.count_nonzero(counts)) - 1, 1)
    freedom = levels * max(wanted.shape[1] - 1, 1)
    ratio = between / wanted.shape[1] / levels
    return float((np.cbrt(ratio) - 1) * math.sqrt(4.5 * freedom))  # after Wilson and Hilferty


def screened(pieces: Sequence[Piece], values: Doubles2, wanted: Doubles2) -> list[Piece]:
    """`wanted` has the outputs for the rows of `values`."""
    wanted = wanted[:, (-wanted.std(axis=0)).argsort()[:MOST_OUTPUTS]]
    wanted = (wanted - wanted.mean(axis=0)) / (wanted.std(axis=0) + 1e-12)
    by_chance = math.sqrt(2 * math.log(len(pieces) + 1))  # about the best that luck would show
    are_quiet = [
        piece.op == Feature.CATEGORY and _evidence(values[:, piece.column], wanted) < by_chance
        for piece in pieces
    ]
    scale = float(f"{QUIET_LENGTH / math.sqrt(max(sum(are_quiet), 1)):.2g}")
    pairs = zip(pieces, are_quiet, strict=True)
    return [piece._replace(scale=scale) if is_quiet else piece for piece, is_quiet in pairs]

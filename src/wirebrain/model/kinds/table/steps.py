"""Finding where the target jumps along a column, as at a tax bracket, to put a steep ramp there."""

import numpy as np

from wirebrain.engine.arrays import Doubles2
from wirebrain.model.batch import Numbers
from wirebrain.model.kinds.table.features import Piece, with_edges

MOST_STEPS, MOST_LEVELS, LEAST_ROWS = 16, 1000, 5
SURE = 20.0  # chi squared; the best of a column's places reaches it by luck once in hundreds


def with_steps(piece: Piece, values: Numbers, left: Doubles2) -> Piece:
    """`left` is what an additive model leaves of each output, for the rows of `values`."""
    known = ~np.isnan(values)
    x, left = (values[known] - piece.centre) * piece.scale, left[known]
    order = x.argsort(kind="stable")
    x, left = x[order], left[order]
    starts = np.append(0, np.flatnonzero(np.diff(x)) + 1)
    starts = starts[:: len(starts) // MOST_LEVELS + 1]
    if len(starts) <= len(piece.edges):
        return piece
    counts = np.diff(starts, append=len(x))
    roots = np.sqrt(counts)[:, None]
    # Each level stands for its rows, weighted so that plain sums of squares are theirs.
    means = np.add.reduceat(left, starts) / roots
    noise = np.add.reduceat(left**2, starts)
    levels = np.add.reduceat(x, starts) / counts
    ramps = np.clip((levels[:, None] - piece.edges[:-1]) / np.diff(piece.edges), 0, 1)
    design, found = np.column_stack([np.ones(len(starts)), ramps]) * roots, list[float]()
    below = counts.cumsum()[:-1]
    is_allowed = (below >= LEAST_ROWS) & (len(x) - below >= LEAST_ROWS)
    variance = noise.sum() / len(x)
    for _ in range(MOST_STEPS):
        basis = np.linalg.qr(design)[0]
        rest = means - basis @ (basis.T @ means)
        novelty = below - ((basis * roots).cumsum(axis=0)[:-1] ** 2).sum(axis=1)
        gains = ((rest * roots).cumsum(axis=0)[:-1] ** 2).sum(axis=1) / np.maximum(novelty, 1)
        best = int((gains * is_allowed).argmax())
        if gains[best] * is_allowed[best] <= SURE * variance:
            break
        found += x[starts[best + 1] - 1 : starts[best + 1] + 1].tolist()
        design = np.column_stack([design, (np.arange(len(starts)) <= best) * roots[:, 0]])
    return with_edges(piece, np.array([*piece.edges, *found])) if found else piece

"""Finding rows that are all but copies of one another, such as repeated measurements."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from wirebrain.engine.arrays import Floats2, Indices

LEAST_CLUMPS = 12  # fewer are the data's own clusters
LARGEST_CLUMP = 60
LEAP = 2.5  # the next row is this many times as far as the last of a clump
LEAST_SHARE = 0.05  # of the rows, beyond chance
MOST_PAIRS, MOST_COMPARED_ROWS, FEW_DIMENSIONS = 2_000_000, 50_000, 15


def clumpings(points: Floats2) -> Iterator[Indices]:
    """Ways to number these different rows alike with their near-copies, the loosest first.

    Joining too many only makes a score a little modest, while parting copies flatters it.
    """
    if len(points) < 2 * LEAST_CLUMPS or not (radii := _radii(points)):
        return
    from scipy.sparse.csgraph import connected_components

    graph = _distances_within(points, radii[0])
    for radius in radii:
        close = graph.copy()
        close.data = graph.data <= radius
        close.eliminate_zeros()
        yield connected_components(close, False)[1]


def _distances_within(points: Floats2, radius: float) -> Any:
    """A sparse matrix. A tree is much the quicker in few dimensions, and useless in many."""
    if points.shape[1] <= FEW_DIMENSIONS or len(points) > MOST_COMPARED_ROWS:
        from scipy.spatial import KDTree

        tree = KDTree(points)
        return tree.sparse_distance_matrix(tree, radius, output_type="coo_matrix")
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(radius=radius).fit(points).radius_neighbors_graph(mode="distance")


def _radii(points: Floats2) -> list[float]:
    """Distances that may part near-copies from the rest, judged from a sample."""
    count = min(len(points), int(np.clip(MOST_PAIRS / len(points), 24, 300)))
    some = np.random.default_rng(0).choice(len(points), count, replace=False)
    points -= points.mean(axis=0)  # in place, since they may be large; no distance changes
    sizes = np.einsum("ij,ij->i", points, points)
    squares = sizes[some, None] + sizes - 2 * points[some] @ points.T
    reach = min(LARGEST_CLUMP, len(points) // LEAST_CLUMPS) + 1
    squares.partition(reach, axis=1)
    # Ties, and the rounding of the product above, must not count as leaps.
    distances = np.sqrt(
        np.sort(squares[:, : reach + 1], axis=1)[:, 1:].clip(1e-5 * sizes.mean()) + 1e-30
    )
    leaps = distances[:, 1:] / distances[:, :-1]
    rows = np.flatnonzero(leaps.max(axis=1) > LEAP)
    if len(rows) < (LEAST_SHARE + 2 * LEAP ** -points.shape[1]) * count + 2:
        return []
    last = leaps[rows].argmax(axis=1)
    within = np.sqrt(distances[rows, last] * distances[rows, last + 1])
    radii = np.quantile(within, [0.85, 0.7, 0.5]).tolist()
    return [each for each in radii if np.mean(distances[:, -1] < each) < 0.05]

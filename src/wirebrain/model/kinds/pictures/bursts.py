"""Finding a camera's bursts, whose frames are so alike that they must be held out together."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from wirebrain.data.sorting import natural_order
from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.model.kinds.base import Key

NAMED_BURST = re.compile(r"burst-(\w+)-\d+\.\w+$")  # as the studio files its frames
# Distances are 1 - cosine.
SAME_VIEW, SAME_VIEW_SHARE = 0.03, 0.1  # at most; and of the way to the nearest other class
NEXT_FRAME, FILM_SHARE = 0.25, 0.5  # at most; and typically, of the way to any other of the class
LEAST_SHARE = 0.1  # of the pictures; fewer are left to the splitter's own search for near-copies


def bursts(files: Sequence[str], labels: Indices, features: Floats2 | None) -> Key | None:
    """By the files' names and, given class tokens as features, by what they show."""
    pairs = [*_named(files, labels), *(() if features is None else _alike(files, labels, features))]
    if not pairs:
        return None
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = np.concatenate(pairs, axis=1)
    count, groups = connected_components(
        coo_array((np.ones(links.shape[1]), tuple(links)), (len(files),) * 2), False
    )
    if count > (1 - LEAST_SHARE) * len(files):
        return None
    return Key("", groups.astype(np.float64), "burst")


def _named(files: Sequence[str], labels: Indices) -> Iterator[Indices]:
    firsts: dict[tuple[int, str], int] = {}
    for row, file in enumerate(files):
        if found := NAMED_BURST.search(file):
            yield np.array([[row], [firsts.setdefault((labels[row], found[1]), row)]])


def _unit(rows: Floats2) -> Floats2:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _alike(files: Sequence[str], labels: Indices, features: Floats2) -> Iterator[Indices]:
    """Pairs that show the same view, and neighbours in a class that runs like a film."""
    order = np.array(sorted(range(len(files)), key=lambda row: natural_order(files[row])))
    classes = [order[labels[order] == each] for each in np.unique(labels)]
    means = _unit(np.array([features[rows].mean(axis=0) for rows in classes]))
    gaps = (1 - means @ means.T + np.eye(len(means))).min(axis=1)
    for rows, gap in zip(classes, gaps, strict=True):
        own, least = _unit(features[rows]), 1 - min(SAME_VIEW, SAME_VIEW_SHARE * gap)
        for start in range(0, len(rows), 1000):
            cosines = np.tril(own[start : start + 1000] @ own.T, start - 1)
            if len(close := np.flatnonzero(cosines.max(axis=1) > least)):
                yield rows[[start + close, cosines[close].argmax(axis=1)]]
        if len(rows) >= 8:
            steps = 1 - np.sum(own[1:] * own[:-1], axis=1)
            others = 1 - np.sum(own * np.roll(own, len(own) // 2, axis=0), axis=1)
            if np.median(steps) < FILM_SHARE * np.median(others):
                follows = np.flatnonzero(
                    steps < min(NEXT_FRAME, np.median(others) * FILM_SHARE * 1.5)
                )
                yield rows[[follows, follows + 1]]

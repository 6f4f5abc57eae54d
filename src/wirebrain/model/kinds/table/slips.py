"""Targets that are surely slips: a few wild numbers that nothing in their rows accounts for."""

import numpy as np

from wirebrain.engine.arrays import Doubles2, Indices
from wirebrain.model.batch import Numbers

LEAST_ROWS, MOST_SHARE, TAIL_ROWS = 12, 0.03, 20
HANDFUL, ROWS_FOR_A_SLIP = 4, 400
LEAP = 2.5  # times as far from the median as any other value
SURPRISE = 7.0  # a heavy tail has such a leap once in e to this power
NEIGHBOURS = 20_000


def wild_rows(raw: Doubles2, truth: Numbers) -> Indices:
    if len(truth) < LEAST_ROWS:
        return np.empty(0, np.int64)
    distances = abs(truth - np.median(truth))
    # More than a handful are a pattern, such as the large claims of an insurer.
    most = max(min(int(MOST_SHARE * len(truth)), max(HANDFUL, len(truth) // ROWS_FOR_A_SLIP)), 1)
    order = (-distances).argsort(kind="stable")[: min(most + TAIL_ROWS, len(truth) // 2) + 1]
    order = order[distances[order] > 0]
    # In a power-law tail these steps are alike, and exponentially distributed.
    leaps = -np.diff(np.log(distances[order]))
    steps = leaps * np.arange(1, len(order))
    for count in np.flatnonzero(leaps[:most] > np.log(LEAP))[::-1] + 1:
        usual = steps[count : count + TAIL_ROWS]
        if len(usual) >= 5 and steps[count - 1] > SURPRISE * usual.mean():
            wild = np.sort(order[:count])
            return wild[~_have_a_reason(raw, wild)]
    return np.empty(0, np.int64)


def _have_a_reason(raw: Doubles2, wild: Indices) -> np.typing.NDArray[np.bool_]:
    """A row may be extreme in an input too, or be most like another of the wild ones."""
    others = np.delete(raw, wild, axis=0)[:: len(raw) // NEIGHBOURS + 1]
    low, high = np.fmin.reduce(others), np.fmax.reduce(others)
    span = np.where(high > low, high - low, 1e-9)
    own, rest = (np.nan_to_num((each - low) / span, nan=0.5) for each in (raw[wild], others))
    are_extreme = (abs(own - 0.5) > 0.75).any(axis=1)

    def nearest(row: Numbers, among: Doubles2) -> float:
        return float(abs(among - row).sum(axis=1).min(initial=np.inf))

    # By chance, one slip in twenty lies as close to another.
    have_a_twin = [
        nearest(row, np.delete(own, number, axis=0))
        <= np.quantile(abs(rest - row).sum(axis=1), 0.05 / len(own))
        for number, row in enumerate(own[:200])
    ]
    return np.asarray(are_extreme | (np.mean(have_a_twin) >= 0.5))

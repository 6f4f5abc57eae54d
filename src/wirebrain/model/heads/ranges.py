"""Prediction intervals, from how far held-out answers of each size fell from the truth."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from wirebrain.model.batch import Numbers
from wirebrain.model.stored import stored_number

DEVIATIONS = np.linspace(-3.5, 3.5, 29)  # quantiles are kept at these points of a normal curve
LEAST_ROWS, ROWS_IN_A_BAND, MOST_BANDS = 9, 100, 12
LEANS = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8)


@dataclass(frozen=True)
class Ranges:
    """`errors` has quantiles of truth - answer for the band of answers around each of `answers`.

    `lean` is the share of the misses that may lie above the range.
    """

    answers: tuple[float, ...]
    errors: tuple[tuple[float, ...], ...]
    lean: float = 0.5

    @classmethod
    def of(cls, answer: Numbers, truth: Numbers) -> "Ranges | None":
        if len(answer) < LEAST_ROWS:
            return None
        count = int(np.clip(len(answer) // ROWS_IN_A_BAND, 1, MOST_BANDS))
        bands = np.array_split(answer.argsort(kind="stable"), count)
        centres = tuple(float(np.median(answer[rows])) for rows in bands)
        errors = tuple(_quantiles((truth - answer)[rows]) for rows in bands)
        if count < 3:
            return cls(centres, errors)
        # Answers shrink toward the middle, so misses gather at the truth's long tail.
        ends = np.array_split(truth.argsort(kind="stable"), 10)

        def worst_end(ranges: Ranges) -> float:
            lower, upper = ranges.around(answer, 0.9)
            holds = (lower <= truth) & (truth <= upper)
            return min(holds[ends[0]].mean(), holds[ends[-1]].mean(), 0.86)

        return max((cls(centres, errors, lean) for lean in LEANS), key=worst_end)

    def around(self, answer: Numbers, share: float) -> tuple[Numbers, Numbers]:
        """(lower, upper), which hold the truth this often, and always hold the answer."""
        misses = (1 - share) * (1 - self.lean), 1 - (1 - share) * self.lean
        below, above = (
            np.interp(answer, self.answers, [np.interp(point, DEVIATIONS, e) for e in self.errors])
            for point in map(NormalDist().inv_cdf, misses)
        )
        return answer + np.minimum(below, 0), answer + np.maximum(above, 0)

    @classmethod
    def from_json(cls, stored: Any) -> "Ranges":
        answers = tuple(map(stored_number, stored["answers"]))
        errors = tuple(tuple(map(stored_number, each)) for each in stored["errors"])
        lean = stored_number(stored["lean"])
        if np.shape(errors) != (len(answers), len(DEVIATIONS)) or not 0 < lean < 1:
            raise ValueError("the intervals have the wrong shape")
        return cls(answers, errors, lean)


def _quantiles(errors: Numbers) -> tuple[float, ...]:
    """The k-th of n errors is above a fresh one k times in n + 1. Beyond them, tails go on."""
    ordered, normal = np.sort(errors), NormalDist()
    points = np.array([normal.inv_cdf(k / (len(errors) + 1)) for k in range(1, len(errors) + 1)])
    beyond = DEVIATIONS - DEVIATIONS.clip(points[0], points[-1])
    slope = np.ptp(ordered) / np.ptp(points)
    return tuple(float(f"{e:.4g}") for e in np.interp(DEVIATIONS, points, ordered) + slope * beyond)

"""Telling weights that have blown up from weights that are merely large."""

import math
from collections.abc import Callable

import numpy as np

from wirebrain.engine.arrays import Floats

SUSPICIOUS_GROWTH = 1000


def _largest(weights: Floats) -> float:
    return float(np.maximum(weights.max(initial=0), -weights.min(initial=0)))


class DivergenceWatch:
    """Saturating neurons keep a loss finite whatever the weights, so finiteness is not enough.

    Weights that have grown a thousandfold must also do better than those at the start.
    """

    def __init__(self, start: Floats, loss_of: Callable[[Floats], float]) -> None:
        self._start, self._loss_of = start, loss_of
        self._limit: float = SUSPICIOUS_GROWTH

    def objection(self, weights: Floats) -> str | None:
        """Why these weights must not be kept, if there is a reason."""
        largest = _largest(weights)
        if not math.isfinite(largest):
            return "the weights are not finite"
        if largest > self._limit and largest > SUSPICIOUS_GROWTH * _largest(self._start):
            if not self._loss_of(weights) < self._loss_of(self._start):
                return f"a weight grew to {largest:.2g} and the error did not fall"
            self._limit = 2 * largest
        return None

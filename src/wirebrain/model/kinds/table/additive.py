"""A quick additive model of a table, which stands in for the nets while choices are made."""

from typing import NamedTuple

import numpy as np

from wirebrain.engine.arrays import Doubles2
from wirebrain.model.batch import Numbers

LINE_FAVOUR = 30.0  # a straight line is penalised this much less than a bend
PENALTIES = np.geomspace(1e-4, 1e6, 21)


class Fit(NamedTuple):
    """`freedom` is the share of the rows that the fit has not used up."""

    weights: Numbers
    residuals: Numbers
    penalty: float
    freedom: float

    @property
    def fresh_residuals(self) -> Numbers:
        """About as large as on rows that it has not seen."""
        return self.residuals / self.freedom


class Ridge:
    """Ridge regression on one design, with the penalty chosen by generalised cross-validation."""

    def __init__(self, design: Doubles2) -> None:
        self.means = design.mean(axis=0)
        self.design = design - self.means
        values, self._vectors = np.linalg.eigh(self.design.T @ self.design)
        self._values = values.clip(0)

    def fit(self, truth: Numbers) -> Fit:
        truth = truth - truth.mean()
        parts = self._vectors.T @ (self.design.T @ truth)
        shrunk = self._values + PENALTIES[:, None]
        weights = parts / shrunk @ self._vectors.T
        residuals = truth - weights @ self.design.T
        freedom = np.maximum(1 - (1 + (self._values / shrunk).sum(axis=1)) / len(truth), 1e-3)
        # The small charge keeps it from threading through every row of a short table.
        best = int(
            ((residuals**2).mean(axis=1) / np.maximum(1.2 * freedom - 0.2, 1e-9) ** 2).argmin()
        )
        return Fit(weights[best], residuals[best], float(PENALTIES[best]), float(freedom[best]))

    def standard_error(self, fit: Fit, combination: Numbers) -> float:
        """Of `combination @ fit.weights`."""
        shares = (self._vectors.T @ combination) ** 2 / (self._values + fit.penalty)
        return float(np.sqrt(shares.sum() * np.mean(fit.residuals**2) / fit.freedom))

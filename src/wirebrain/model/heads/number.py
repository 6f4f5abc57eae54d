"""Predicting a number. An answer is in the data's own units: (rows,)."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats3
from wirebrain.model.batch import Numbers
from wirebrain.model.heads.base import Columns, Head
from wirebrain.model.heads.score import Score, Z
from wirebrain.model.options import Options
from wirebrain.model.stored import stored_number


def _root_mean_square(values: Numbers) -> float:
    size = float(abs(values).max()) or 1.0
    return size * math.sqrt(np.mean((values / size) ** 2))


@dataclass(frozen=True)
class NumberHead(Head):
    """The number is centre + scale * output."""

    activation = "linear"
    centre: float = 0.0
    scale: float = 1.0

    def __str__(self) -> str:
        return f'regress "{self.name}", a number'

    @property
    def scaling(self) -> tuple[float, float]:
        return self.centre, self.scale

    def scaled_by(self, centre: Any, scale: Any) -> "NumberHead":
        return replace(self, centre=stored_number(centre), scale=stored_number(scale))

    def fitted(self, truth: Numbers) -> "NumberHead":
        size = float(abs(truth).max()) or 1.0  # dividing first keeps huge squares finite
        centre, scale = float(np.mean(truth / size) * size), float(np.std(truth / size) * size)
        return replace(self, centre=centre, scale=scale or 1.0)

    def can_learn(self, truth: Numbers) -> Flags:
        return np.isfinite(truth)

    def wanted(self, truth: Numbers) -> Doubles2:
        return (truth[:, None] - self.centre) / self.scale

    def decode(self, outputs: Doubles2) -> Numbers:
        return self.centre + self.scale * outputs[:, 0]

    def columns(
        self, answer: Numbers, answerable: Flags | None, asked: Options, suffix: str
    ) -> Columns:
        return {f"prediction{suffix}": answer}

    def losses(self, outputs: Floats3, truth: Numbers) -> tuple[Doubles2, Doubles2]:
        errors = outputs[:, :, 0] - self.wanted(truth)[:, 0]
        return errors.mean(axis=0) ** 2 / 2, errors.var(axis=0) / 2

    def guess(self, truth: Numbers) -> float:
        return float(truth.mean())

    def row_errors(self, truth: Numbers, got: NDArray[Any]) -> Numbers:
        return np.asarray(((got - truth) / self.scale) ** 2)

    def from_mean_error(self, error: float) -> float:
        return self.scale * math.sqrt(error)

    def score(self, truth: Numbers, got: NDArray[Any], guess: Any, how: str) -> Score:
        rmse, rows = _root_mean_square(got - truth), len(truth)
        # The interval of the logarithm stays positive, and leans upward as errors do.
        spread = math.exp(Z * np.std(((got - truth) / (rmse or 1)) ** 2) / math.sqrt(rows) / 2)
        guessed = _root_mean_square(guess - truth)
        return Score(self.name, "rmse", rmse, rmse / spread, rmse * spread, guessed, rows, how)

    def details(self, truth: Numbers, got: NDArray[Any], answer: Numbers) -> dict[str, Any]:
        from sklearn import metrics

        r2 = float(metrics.r2_score(truth, got)) if np.ptp(truth) else None
        return {"mae": float(metrics.mean_absolute_error(truth, got)), "r2": r2}

"""Choosing one of several classes. An answer is their probabilities: (rows, classes)."""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats3
from wirebrain.errors import listing
from wirebrain.model.batch import Numbers
from wirebrain.model.heads.base import INVERSE_TEMPERATURES, Columns, Head
from wirebrain.model.heads.score import Score, Z
from wirebrain.model.options import Options

DECLINED = -2  # "none of these"
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class ClassHead(Head):
    activation = "softmax"

    def __str__(self) -> str:
        return f'classify "{self.name}" as {listing(self.classes, 30)}'

    def strata(self, truth: Numbers) -> Numbers:
        return truth

    def can_learn(self, truth: Numbers) -> Flags:
        return np.isin(truth, range(self.width))

    def wanted(self, truth: Numbers) -> Doubles2:
        return np.asarray(truth[:, None] == np.arange(self.width))

    def decode(self, outputs: Doubles2) -> Numbers:
        return outputs

    def predicted(self, answer: Numbers, answerable: Flags | None = None) -> NDArray[Any]:
        choices: NDArray[Any] = answer.argmax(axis=1)
        return choices if answerable is None else np.where(answerable, choices, DECLINED)

    def columns(
        self, answer: Numbers, answerable: Flags | None, asked: Options, suffix: str
    ) -> Columns:
        choices = self.predicted(answer, answerable)
        if answerable is not None:
            answer[~answerable] = 0
        confidence = answer.max(axis=1)
        declined = (confidence < asked.get("min_confidence", 0)) | (choices == DECLINED)
        as_objects = declined.any() or isinstance(self.labels[0], str)
        labels = np.array(self.labels, object if as_objects else None)[choices.clip(0)]
        if declined.any():
            labels[declined] = None
        columns = {f"prediction{suffix}": labels, f"confidence{suffix}": confidence}
        if asked.get("probabilities"):
            names = (f"probability{suffix}_{name}" for name in self.classes)
            columns.update(zip(names, answer.T, strict=True))
        return columns

    def losses(self, outputs: Floats3, truth: Numbers) -> tuple[Doubles2, Doubles2]:
        factors, sums = INVERSE_TEMPERATURES, np.log(outputs + TINY).transpose(0, 2, 1)
        mean = np.ascontiguousarray(sums.mean(axis=0))
        right, top = mean[truth.astype(int), np.arange(len(truth))], mean.max(axis=0)
        wholes = np.exp(factors[:, None, None] * (mean - top)).sum(axis=1)
        together = np.log(wholes) + factors[:, None] * (top - right)
        return together, np.outer(factors, -right - together[factors == 1][0])

    def guess(self, truth: Numbers) -> float:
        return float(np.bincount(truth[truth >= 0].astype(int), minlength=1).argmax())

    def row_errors(self, truth: Numbers, got: NDArray[Any]) -> Numbers:
        return np.asarray(got != truth, float)

    def from_mean_error(self, error: float) -> float:
        return 1 - error

    def score(self, truth: Numbers, got: NDArray[Any], guess: Any, how: str) -> Score:
        right, rows = float(np.mean(got == truth)), len(truth)  # with Wilson's interval
        middle = (right + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
        reach = Z * math.sqrt(right * (1 - right) * rows + Z**2 / 4) / (rows + Z**2)
        low, high = max(middle - reach, 0.0), min(middle + reach, 1.0)
        return Score(
            self.name, "accuracy", right, low, high, float(np.mean(guess == truth)), rows, how
        )

    def details(self, truth: Numbers, got: NDArray[Any], answer: Numbers) -> dict[str, Any]:
        from sklearn import metrics

        codes = truth.astype(int)
        with warnings.catch_warnings(action="ignore"):  # about classes with few rows
            precision, recall, f1, rows = metrics.precision_recall_fscore_support(
                codes, got, labels=np.arange(self.width), zero_division=0
            )
        given = np.where(codes >= 0, answer[np.arange(len(codes)), codes], 0)
        details: dict[str, Any] = {
            "balanced_accuracy": float(recall[rows > 0].mean()) if rows.any() else 0.0,
            "macro_f1": float(f1[rows > 0].mean()) if rows.any() else 0.0,
            "log_loss": float(-np.log(np.maximum(given, 1e-15)).mean()),
        }
        if self.width == 2 and rows.all():
            details["roc_auc"] = float(metrics.roc_auc_score(truth == 1, answer[:, 1]))
        details["classes"] = {
            name: {"precision": float(p), "recall": float(r), "f1": float(f), "rows": int(n)}
            for name, p, r, f, n in zip(self.classes, precision, recall, f1, rows, strict=True)
        }
        return details

"""Answers beside the truth, and the scores that follow from them."""

import math
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.encoders import Batch, Encoder, Target
from wirebrain.engine.arrays import Floats2
from wirebrain.model.answers import decoded
from wirebrain.model.summary import Score

Z = 1.96  # 95% of a normal distribution lies within this many deviations
Numbers = NDArray[np.float64]


def _root_mean_square(values: Numbers) -> float:
    size = float(abs(values).max()) or 1.0
    return size * math.sqrt(np.mean((values / size) ** 2))


@dataclass(frozen=True, eq=False)
class Evaluation(Mapping[str, Any]):
    """A mapping of scores, as `wirebrain evaluate --json` prints it, with the answers behind them.

    `answers` has for each target its probabilities (rows, classes), or its numbers (rows,).
    """

    targets: tuple[Target, ...]
    answers: list[Numbers]
    batch: Batch

    @classmethod
    def of(cls, encoder: Encoder, outputs: Floats2, batch: Batch) -> "Evaluation":
        return cls(encoder.targets, decoded(encoder, outputs), batch)

    def predicted(self, number: int) -> NDArray[Any]:
        """One target's numbers, or its class indices with -2 for "none of these"."""
        if not self.targets[number].classes:
            return self.answers[number]
        choices, answerable = self.answers[number].argmax(axis=1), self.batch.answerable
        return choices if answerable is None else np.where(answerable, choices, -2)

    def scores(self, how: str = "", guesses: Numbers | None = None) -> list[Score]:
        """The headline score of each target. `guesses` is by default the best constant answer."""
        found = []
        for number, target in enumerate(self.targets):
            truth, got = self.batch.truth[:, number], self.predicted(number)
            guess = best_guess(target, truth) if guesses is None else guesses[:, number]
            rows = len(truth)
            if target.classes:
                right = float(np.mean(got == truth))  # with Wilson's interval
                middle = (right + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
                reach = Z * math.sqrt(right * (1 - right) * rows + Z**2 / 4) / (rows + Z**2)
                low, high = max(middle - reach, 0.0), min(middle + reach, 1.0)
                numbers = right, low, high, float(np.mean(guess == truth))
            else:
                rmse = _root_mean_square(got - truth)
                # The interval of the logarithm stays positive, and leans upward as errors do.
                spread = math.exp(
                    Z * np.std(((got - truth) / (rmse or 1)) ** 2) / math.sqrt(rows) / 2
                )
                numbers = rmse, rmse / spread, rmse * spread, _root_mean_square(guess - truth)
            found.append(
                Score(target.name, "accuracy" if target.classes else "rmse", *numbers, rows, how)
            )
        return found

    @cached_property
    def _figures(self) -> dict[str, Any]:
        each: dict[str, dict[str, Any]] = {
            score.target: {
                score.measure: score.value,
                "interval": [score.low, score.high],
                "guess": score.guess,
            }
            | self._details(number)
            for number, score in enumerate(self.scores())
        }
        if len(each) == 1:
            return {**next(iter(each.values())), "rows": len(self.batch)}
        means = {
            measure: float(np.mean(values))
            for measure in ("accuracy", "rmse")
            if (values := [figures[measure] for figures in each.values() if measure in figures])
        }
        return {**means, "rows": len(self.batch), "targets": each}

    def _details(self, number: int) -> dict[str, Any]:
        from sklearn import metrics

        target, truth, got = (
            self.targets[number],
            self.batch.truth[:, number],
            self.predicted(number),
        )
        if not target.classes:
            r2 = float(metrics.r2_score(truth, got)) if np.ptp(truth) else None
            return {"mae": float(metrics.mean_absolute_error(truth, got)), "r2": r2}
        codes, classes, answer = truth.astype(int), np.arange(target.width), self.answers[number]
        with warnings.catch_warnings(action="ignore"):  # about classes with few rows
            precision, recall, f1, rows = metrics.precision_recall_fscore_support(
                codes, got, labels=classes, zero_division=0
            )
        given = np.where(codes >= 0, answer[np.arange(len(codes)), codes], 0)
        details = {
            "balanced_accuracy": float(recall[rows > 0].mean()) if rows.any() else 0.0,
            "macro_f1": float(f1[rows > 0].mean()) if rows.any() else 0.0,
            "log_loss": float(-np.log(np.maximum(given, 1e-15)).mean()),
        }
        if target.width == 2 and rows.all():
            details["roc_auc"] = float(metrics.roc_auc_score(truth == 1, answer[:, 1]))
        by_class = zip(
            target.classes,
            precision.tolist(),
            recall.tolist(),
            f1.tolist(),
            rows.tolist(),
            strict=True,
        )
        return details | {
            "classes": {
                name: {"precision": p, "recall": r, "f1": f, "rows": int(n)}
                for name, p, r, f, n in by_class
            }
        }

    def __getitem__(self, name: str) -> Any:
        return self._figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return "\n".join(f"{score.target}: {score}" for score in self.scores())


def best_guess(target: Target, truth: Numbers) -> float:
    """The commonest class, or the mean."""
    if not target.classes:
        return float(truth.mean())
    return float(np.bincount(truth[truth >= 0].astype(int), minlength=1).argmax())

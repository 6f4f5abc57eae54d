"""Choosing one of several classes. An answer is their probabilities: (rows, classes)."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import checks
from wirebrain.engine.arrays import Doubles2, Flags, Floats2, Floats3, Indices
from wirebrain.errors import OptionError, listing
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads.base import INVERSE_TEMPERATURES, Columns, Head, Sample, Temperature
from wirebrain.model.heads.ranking import Ranking, by_threshold
from wirebrain.model.heads.score import Score, Z
from wirebrain.model.options import Options

DECLINED = -2  # "none of these"
RARE_SHARE = 0.2  # of the rows, for all classes but the commonest together
_FACTORS = np.geomspace(0.02, 1.5, 24)
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class ClassHead(Head):
    """`counts` are the rows of each class that it has learnt from, where that is known."""

    activation, least_loss = "softmax", 0.5
    counts: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f'classify "{self.name}" as {listing(self.classes, 30)}'

    @property
    def answer_options(self) -> set[str]:
        return {"threshold"} if self.width == 2 else set()

    def to_json(self) -> dict[str, Any]:
        return {"counts": list(self.counts)}

    def restored(self, stored: Any, columns: int) -> "ClassHead":
        counts = tuple(checks.whole(count, "A count", 0) for count in stored["counts"])
        if len(counts) not in (0, self.width):
            raise ValueError("the classes and their counts differ in number")
        return replace(self, counts=counts)

    def fitted(self, truth: Numbers, raw: Raw, rows: Indices) -> "ClassHead":
        return replace(self, counts=tuple(self._count(truth[rows]).tolist()))

    def adapted(self, truth: Numbers) -> "ClassHead":
        before = np.pad(self.counts, (0, self.width - len(self.counts)))
        return (
            replace(self, counts=tuple((before + self._count(truth)).tolist()))
            if self.counts
            else self
        )

    def _count(self, truth: Numbers, weights: Numbers | None = None) -> NDArray[Any]:
        known = truth >= 0
        return np.bincount(
            truth[known].astype(int), None if weights is None else weights[known], self.width
        )

    def rarest(self, truth: Numbers | None = None) -> int:
        """The last of the rarest classes in training or, if that is not known, in `truth`."""
        counts = np.array(self.counts) if self.counts or truth is None else self._count(truth)
        return self.width - 1 - int(counts[::-1].argmin())

    def is_lookup(self, truth: Numbers) -> bool:
        return True

    def strata(self, truth: Numbers) -> Numbers:
        return truth

    def can_learn(self, truth: Numbers) -> Flags:
        return np.isin(truth, range(self.width))

    def wanted(self, truth: Numbers, raw: Raw) -> Doubles2:
        return np.asarray(truth[:, None] == np.arange(self.width))

    def decode(self, outputs: Doubles2, raw: Raw) -> Numbers:
        return outputs

    def predicted(
        self, answer: Numbers, answerable: Flags | None = None, asked: Options | None = None
    ) -> NDArray[Any]:
        choices: NDArray[Any] = answer.argmax(axis=1)
        if asked and "threshold" in asked and self.width == 2:
            if not self.counts:
                raise OptionError(
                    "This model does not know which class is the rarer, so it takes no "
                    + option("threshold")
                    + ". Train it afresh, or use "
                    + option("probabilities", True)
                    + "."
                )
            rare = self.rarest()
            choices = np.where(answer[:, rare] >= asked["threshold"], rare, 1 - rare)
        return choices if answerable is None else np.where(answerable, choices, DECLINED)

    def explained(self, answer: Numbers, got: NDArray[Any]) -> Numbers:
        return np.asarray(answer[np.arange(len(answer)), got.clip(0)])

    def temperature(self, held_out: Sample, learnt: Sample) -> Temperature:
        """The factor is a mean over all that the rows allow, so that few rows claim little.

        As it falls, answers fall back on the classes' shares, as far as the learnt rows allow.
        """
        sums, own = np.log(held_out.answer + TINY), np.log(learnt.answer + TINY)
        shares = np.log(self._count(learnt.truth, learnt.weights / learnt.weights.mean()) + 1)
        right = np.mean(own.argmax(axis=1) == learnt.truth)

        def tempered(factor: float) -> Temperature:
            for part in (1, 0.75, 0.5, 0.25):
                offsets = part * max(1 - factor, 0) * (shares - shares.mean())
                if np.mean((factor * own + offsets).argmax(axis=1) == learnt.truth) > right - 0.002:
                    return Temperature(factor, offsets)
            return Temperature(factor)

        def loss(temperature: Temperature) -> float:
            shifted = temperature.factor * sums + temperature.offsets
            grown = np.exp(shifted - shifted.max(axis=1, keepdims=True))
            return _log_loss(held_out._replace(answer=grown / grown.sum(axis=1, keepdims=True)))

        losses = np.array([loss(tempered(factor)) for factor in _FACTORS])
        return tempered(
            float(np.exp(np.average(np.log(_FACTORS), weights=np.exp(losses.min() - losses))))
        )

    def evidence(self, held_out: Sample) -> float:
        shares = self._count(held_out.truth, held_out.weights) / held_out.weights.sum()
        guesses = np.broadcast_to(shares, held_out.answer.shape)
        return _log_loss(held_out._replace(answer=guesses)) - _log_loss(held_out)

    def columns(self, answer: Numbers, batch: Batch, asked: Options, suffix: str) -> Columns:
        choices = self.predicted(answer, batch.answerable, asked)
        if batch.answerable is not None:
            answer[~batch.answerable] = 0
        confidence = self.explained(answer, choices)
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

    def losses(self, outputs: Floats3, truth: Numbers, raw: Raw) -> tuple[Doubles2, Doubles2]:
        factors, sums = INVERSE_TEMPERATURES, np.log(outputs + TINY).transpose(0, 2, 1)
        mean = np.ascontiguousarray(sums.mean(axis=0))
        right, top = mean[truth.astype(int), np.arange(len(truth))], mean.max(axis=0)
        wholes = np.exp(factors[:, None, None] * (mean - top)).sum(axis=1)
        together = np.log(wholes) + factors[:, None] * (top - right)
        return together, np.outer(factors, -right - together[factors == 1][0])

    def excess_loss(self, outputs: Floats2, wanted: Floats2) -> Numbers:
        return np.asarray((wanted * np.log((wanted + 1e-4) / (outputs + 1e-4))).sum(axis=1))

    def is_corrected(self, before: Floats2, outputs: Floats2, wanted: Floats2) -> Flags:
        return np.asarray(
            (outputs * wanted).sum(axis=1) > 1.2 * (outputs * (1 - wanted)).max(axis=1)
        )

    def change(self, before: Numbers, after: Numbers) -> str:
        return (
            f"{np.mean(before.argmax(axis=1) != after.argmax(axis=1)):.1%} of the answers changed"
        )

    def guess(self, truth: Numbers) -> float:
        return float(self._count(truth).argmax())

    def row_errors(self, truth: Numbers, got: NDArray[Any], whole: Numbers) -> Numbers:
        return np.asarray(got != truth, float)

    def from_mean_error(self, error: float, whole: Numbers) -> float:
        return 1 - error

    def score(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, guess: Any, how: str, rows: float
    ) -> Score:
        """Guessing gets the commonest class of these very rows, so it never falls below chance."""
        right = float(np.mean(got == truth))  # with Wilson's interval
        middle = (right + Z**2 / (2 * rows)) / (1 + Z**2 / rows)
        reach = Z * math.sqrt(right * (1 - right) * rows + Z**2 / 4) / (rows + Z**2)
        low, high = max(middle - reach, 0.0), min(middle + reach, 1.0)
        counts, rare, ranking = self._count(truth), self.rarest(truth), None
        if counts[rare] and counts.max() > (1 - RARE_SHARE) * len(truth) > counts[rare]:
            ranking = self._ranking(rare, truth, got, answer)
        return Score(
            self.name,
            "accuracy",
            right,
            low,
            high,
            float(counts.max() / len(truth)),
            len(truth),
            how,
            ranking,
        )

    def _ranking(self, code: int, truth: Numbers, got: NDArray[Any], answer: Numbers) -> Ranking:
        return Ranking.of(self.classes[code], truth == code, answer[:, code], got == code)

    def details(
        self, truth: Numbers, got: NDArray[Any], answer: Numbers, raw: Raw
    ) -> dict[str, Any]:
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
            rare = self.rarest(truth)
            ranking = self._ranking(rare, truth, got, answer)
            details |= {"roc_auc": ranking.roc_auc, "average_precision": ranking.average_precision}
            details |= {
                "rarer_class": ranking.name,
                "thresholds": by_threshold(truth == rare, answer[:, rare]),
            }
        details["classes"] = {
            name: {"precision": float(p), "recall": float(r), "f1": float(f), "rows": int(n)}
            for name, p, r, f, n in zip(self.classes, precision, recall, f1, rows, strict=True)
        }
        return details


def _log_loss(sample: Sample) -> float:
    """Summed over the rows, which count for no more than their weights are worth."""
    answer, truth, weights = sample
    given = answer[np.arange(len(truth)), truth.astype(int)]
    return float(-np.log(given + 1e-6) @ weights * weights.sum() / (weights @ weights))

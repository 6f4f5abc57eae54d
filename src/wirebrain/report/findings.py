"""What the answers show, as plain figures: confusions, calibration, residuals and mistakes."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from wirebrain.model.answering import answer_columns
from wirebrain.model.batch import Numbers
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.heads import Head, NumberHead
from wirebrain.model.heads.classes import DECLINED
from wirebrain.model.model import Model

MOST_CLASSES, CONFUSED_CLASSES = 30, 20
MOST_MIXUPS, MOST_MISTAKES = 6, 24
BINS = 10
EXAMPLES, MOST_EXPLAINED_COLUMNS = (0.01, 0.2, 0.5, 0.8, 0.95, 0.995), 500
UNKNOWN, OTHER = -1, -3
_STAND_INS = {UNKNOWN: "(unknown class)", DECLINED: "(none of these)", OTHER: "(others)"}


def class_name(target: Head, code: int) -> str:
    return target.classes[code] if code >= 0 else _STAND_INS[code]


def spelt_number(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:,.{digits}g}"


@dataclass(frozen=True)
class Confusion:
    """`counts[i][j]` examples of class `truths[i]` got the answer `answers[j]`.

    With many classes it is `partial`: it holds those that are mixed up most.
    """

    truths: list[str]
    answers: list[str]
    counts: list[list[int]]
    classes: int  # this many of the first rows and columns are the same classes
    partial: bool
    mixups: list[tuple[str, str, int]]


def confusion(target: Head, truth: Numbers, got: Any) -> Confusion:
    pairs = Counter(zip(truth.astype(int).tolist(), got.tolist(), strict=True))
    mixups = [(*pair, count) for pair, count in pairs.most_common() if pair[0] != pair[1]]
    codes = list(range(target.width))
    if partial := target.width > MOST_CLASSES:
        confused = [code for mixup in mixups for code in mixup[:2] if code >= 0]
        codes = sorted(list(dict.fromkeys(confused + codes))[:CONFUSED_CLASSES])
    cells: Counter[tuple[int, int]] = Counter()
    for (wanted, given), count in pairs.items():
        if wanted < 0 or wanted in codes:
            cells[wanted, given if given < 0 or given in codes else OTHER] += count
    rows, columns = (codes + sorted({p[side] for p in cells if p[side] < 0}) for side in (0, 1))
    return Confusion(
        [class_name(target, code) for code in rows],
        [class_name(target, code) for code in columns],
        [[cells[row, column] for column in columns] for row in rows],
        len(codes),
        partial,
        [(class_name(target, a), class_name(target, b), n) for a, b, n in mixups[:MOST_MIXUPS]],
    )


@dataclass(frozen=True)
class Calibration:
    """For each band of confidence that has answers: their mean, the share right, and how many."""

    confidence: Numbers
    right: Numbers
    rows: Numbers

    @property
    def mean_confidence(self) -> float:
        return float(np.average(self.confidence, weights=self.rows))

    @property
    def accuracy(self) -> float:
        return float(np.average(self.right, weights=self.rows))

    @property
    def verdict(self) -> str:
        excess, stated = self.mean_confidence - self.accuracy, self.mean_confidence
        if abs(excess) <= max(0.02, 2 * math.sqrt(abs(stated * (1 - stated)) / self.rows.sum())):
            return "On the whole, its confidence can be taken at face value."
        return f"It is {'surer' if excess > 0 else 'more modest'} than its results warrant."


def calibration(evaluation: Evaluation, number: int) -> Calibration | None:
    truth, got = evaluation.compared(number)
    if not (answered := got >= 0).any():
        return None
    confidence = evaluation.answers[number].max(axis=1)[answered]
    right = (got == truth)[answered]
    band = np.minimum((confidence * BINS).astype(int), BINS - 1)
    rows, sure, good = (np.bincount(band, each) for each in (np.ones(len(band)), confidence, right))
    used = rows > 0
    return Calibration(sure[used] / rows[used], good[used] / rows[used], rows[used].astype(float))


def residuals(truth: Numbers, got: Numbers) -> dict[str, float]:
    """The mean error, and the sizes within which half and nine tenths of the errors lie."""
    half, most = np.quantile(abs(got - truth), [0.5, 0.9]).tolist()
    return {"bias": float(np.mean(got - truth)), "half": half, "most": most}


@dataclass(frozen=True)
class Mistake:
    """`name` is a line or a file. `size` is a wrong class's confidence, or a number's error."""

    name: Any
    truth: str
    answer: str
    size: str
    raw: Any
    source: Any


def worst_mistakes(evaluation: Evaluation, number: int) -> list[Mistake]:
    """The most confident wrong classes, or the largest errors."""
    target, batch = evaluation.targets[number], evaluation.batch
    truth, got = evaluation.compared(number)
    sizes = (
        np.where(got >= 0, evaluation.answers[number].max(axis=1), 0)
        if target.classes
        else got - truth
    )
    wrong = np.flatnonzero(got != truth)
    mistakes = []
    for row in wrong[(-abs(sizes[wrong])).argsort(kind="stable")[:MOST_MISTAKES]]:
        if target.classes:
            wanted, given = (class_name(target, int(each[row])) for each in (truth, got))
            size = f"{sizes[row]:.0%}" if got[row] >= 0 else ""
        else:
            wanted, given = (spelt_number(each[row], 6) for each in (truth, got))
            size = "+" * int(sizes[row] > 0) + spelt_number(sizes[row])
        source = None if batch.sources is None else batch.sources[row]
        mistakes.append(Mistake(batch.names[row], wanted, given, size, batch.raw[row], source))
    return mistakes


def explained_examples(model: Model, evaluation: Evaluation) -> list[list[tuple[Any, ...]]]:
    """For each target: rows from the lowest to the highest answer, with their doubt and reasons."""
    batch, first = evaluation.batch, evaluation.answers[0]
    if batch.raw.shape[1] > MOST_EXPLAINED_COLUMNS:
        return []
    order = first.reshape(len(first), -1)[:, -1].argsort()
    some = batch.select(order[np.unique((np.array(EXAMPLES) * len(order)).astype(int))])
    has_ranges = all(head.ranges for head in model.targets if isinstance(head, NumberHead))
    asked = {"explain": True} | ({"interval": 0.9} if has_ranges else {})
    columns, found = answer_columns(model.predictor(), some, asked), []
    for head, suffix in zip(model.targets, model.encoder.suffixes, strict=True):
        answers, doubts = list(columns[f"prediction{suffix}"]), [""] * len(some)
        if head.classes:
            doubts = [f"{each:.0%}" for each in columns[f"confidence{suffix}"]]
        else:
            answers = list(map(spelt_number, answers))
            if has_ranges:
                ends = zip(columns[f"lower{suffix}"], columns[f"upper{suffix}"], strict=True)
                doubts = [f"{spelt_number(low)} to {spelt_number(high)}" for low, high in ends]
        found.append(
            list(zip(some.names, answers, doubts, columns[f"reasons{suffix}"], strict=True))
        )
    return found

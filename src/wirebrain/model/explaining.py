"""Why a row got its answer: Shapley values of its columns, against made-up rows of usual values.

Starting from a usual row, the columns take the row's own values one by one, in many orders. What
each step changes is credited to its column, so the credits always add up to the answer.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2
from wirebrain.engine.threads import spread, usable_cores
from wirebrain.errors import OptionError
from wirebrain.model.batch import Numbers, Raw
from wirebrain.model.predictor import Predictor

ROW_WORK = 3e7  # multiplications, which take well under a millisecond
MOST_ORDERS, VALUES_AT_ONCE, REASONS = 16, 2**17, 3


class Explanation(NamedTuple):
    """`base` is (rows,) and `shares` is (rows, columns)."""

    base: Numbers
    shares: Doubles2


def explain(model: Predictor, raw: Raw, got: list[NDArray[Any]]) -> list[Explanation]:
    """For each target, how its answers `got` came about."""
    encoder, columns = model.encoder, raw.shape[1]
    work = columns * model.row_work(raw)
    pairs = int(np.clip(ROW_WORK / work, 2, MOST_ORDERS)) // 2
    if (usual := encoder.typical(2 * pairs)) is None:
        raise OptionError(
            f"Answers are explained by columns, and this model reads {encoder.about}."
        )
    # Each order is also taken backward, which shares out the effect of any two columns fairly.
    turns = np.random.default_rng(0).permuted(np.tile(np.arange(columns), (pairs, 1)), axis=1)
    turns = np.concatenate([turns, columns - 1 - turns])
    has_turned = turns[:, None] < np.arange(columns + 1)[:, None]  # (orders, steps, columns)

    def explain_rows(rows: slice) -> list[Doubles2]:
        mixed = np.where(has_turned, raw[rows, None, None], usual[:, None])
        found = []
        for head, answer, own in zip(
            encoder.targets, model.answers(mixed.reshape(-1, columns)), got, strict=True
        ):
            values = head.explained(answer, own[rows].repeat(turns.size + len(turns))).reshape(
                mixed.shape[:3]
            )
            shares = np.take_along_axis(np.diff(values), turns[None], axis=2)
            found.append(np.concatenate([values[:, :, :1], shares], axis=2).mean(axis=1))
        return found

    step = max(VALUES_AT_ONCE // has_turned.size, 1)
    parts = spread(
        explain_rows, [slice(k, k + step) for k in range(0, len(raw) or 1, step)], usable_cores()
    )
    return [
        Explanation(each[:, 0], each[:, 1:])
        for each in map(np.concatenate, zip(*parts, strict=True))
    ]


def reasons(model: Predictor, raw: Raw, explanation: Explanation) -> NDArray[Any]:
    """For each row, the columns that moved its answer most: "age = 71 (+0.21); ..."."""
    columns = [column for column in model.encoder.columns if column.role == "input"]
    largest = (-abs(explanation.shares)).argsort(axis=1, kind="stable")[:, :REASONS]
    texts = [
        "; ".join(
            f"{columns[k].name} = {columns[k].spelt(row[k], row)} ({_signed(shares[k])})"
            for k in order
            if shares[k]
        )
        for row, shares, order in zip(raw, explanation.shares, largest, strict=True)
    ]
    return np.array(texts, object)


def _signed(share: float) -> str:
    return f"{share:+,.0f}" if 100 <= abs(share) < 1e12 else f"{share:+.3g}"

"""Answers beside the truth, and the scores that follow from them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Indices
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.heads import MEASURES, Head, Score
from wirebrain.model.options import Options


@dataclass(frozen=True, eq=False)
class Evaluation(Mapping[str, Any]):
    """A mapping of scores, as `wirebrain evaluate --json` prints it, with the answers behind them.

    `answers` has what each target's head decoded.
    """

    targets: tuple[Head, ...]
    answers: list[Numbers]
    batch: Batch
    asked: Options | None = None  # such as a threshold

    def compared(self, number: int) -> tuple[Numbers, NDArray[Any]]:
        """One target's truth, and its answers in the same form."""
        got = self.targets[number].predicted(
            self.answers[number], self.batch.answerable, self.asked
        )
        return self.batch.truth[:, number], got

    def scores(
        self, how: str = "", guesses: Numbers | None = None, units: Indices | None = None
    ) -> list[Score]:
        """The headline score of each target. `guesses` is by default the best constant answer.

        Rows of equal `units` err together, so they count for less in the interval.
        """
        found = []
        for number, target in enumerate(self.targets):
            truth, got = self.compared(number)
            guess = target.guess(truth) if guesses is None else guesses[:, number]
            rows = _independent_rows(target.row_errors(truth, got, truth), units)
            found.append(target.score(truth, got, self.answers[number], guess, how, rows))
        return found

    def row_errors(self, whole: Numbers) -> Numbers:
        """For each row, the mean of its targets' `row_errors`."""
        errors = [
            t.row_errors(*self.compared(number), whole[:, number])
            for number, t in enumerate(self.targets)
        ]
        return np.asarray(np.mean(errors, axis=0))

    @cached_property
    def _figures(self) -> dict[str, Any]:
        each: dict[str, dict[str, Any]] = {
            score.target: {
                score.measure: score.value,
                "interval": [score.low, score.high],
                "guess": score.guess,
            }
            | self.targets[number].details(
                *self.compared(number), self.answers[number], self.batch.raw
            )
            for number, score in enumerate(self.scores())
        }
        if len(each) == 1:
            return {**next(iter(each.values())), "rows": len(self.batch)}
        means = {
            measure: float(np.mean(values))
            for measure in MEASURES
            if (values := [figures[measure] for figures in each.values() if measure in figures])
        }
        return {**means, "rows": len(self.batch), "targets": each}

    def __getitem__(self, name: str) -> Any:
        return self._figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return "\n".join(f"{score.target}: {score}" for score in self.scores())


def _independent_rows(errors: Numbers, units: Indices | None) -> float:
    """How many separate rows would fix the mean error as well as these do."""
    if units is None:
        return len(errors)
    off, count = errors - errors.mean(), len(np.unique(units))
    together = np.sum(np.bincount(units, off) ** 2)
    return float(np.clip(len(off) * (off @ off) / together, count, len(off))) if together else count


def guesses_for(targets: tuple[Head, ...], learnt: Numbers, rows: int) -> Numbers:
    """For so many rows, each target's best guess from the `learnt` truth."""
    return np.tile([t.guess(truth) for t, truth in zip(targets, learnt.T, strict=True)], (rows, 1))

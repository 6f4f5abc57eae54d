"""A headline score, and the measures in which it can be."""

from dataclasses import dataclass
from typing import NamedTuple

from wirebrain.model.heads.ranking import Ranking

Z = 1.96  # 95% of a normal distribution lies within this many deviations


class Measure(NamedTuple):
    title: str
    plain_title: str
    guess: str  # the best answer that ignores the inputs
    is_share: bool  # of right answers; any other measure is an error


MEASURES = {
    "accuracy": Measure("accuracy", "right", "commonest class", True),
    "rmse": Measure("RMSE", "typical error", "mean", False),
}


@dataclass(frozen=True)
class Score:
    """A `measure` with its 95% interval, beside that of always guessing.

    `rows` is how many were scored, and `how` says which they were.
    """

    target: str
    measure: str
    value: float
    low: float
    high: float
    guess: float
    rows: int
    how: str
    rare: Ranking | None = None  # where one class is rare, this matters more

    @property
    def about(self) -> Measure:
        return MEASURES[self.measure]

    def as_error(self, number: float) -> float:
        return 1 - number if self.about.is_share else number

    @property
    def errors(self) -> list[float]:
        """The least, the likeliest and the largest error."""
        return sorted(map(self.as_error, (self.low, self.value, self.high)))

    def shown(self, number: float) -> str:
        if self.about.is_share:
            return f"{number:.1%}"
        return f"{number:,.0f}" if 1000 <= number < 1e12 else f"{number:.4g}"

    def __str__(self) -> str:
        lead = f"{self.rare}. Overall " if self.rare else ""
        return (
            f"{lead}{self.about.title} {self.shown(self.value)} (95% interval "
            f"{self.shown(self.low)} to {self.shown(self.high)}); always guessing the "
            f"{self.about.guess}: {self.shown(self.guess)}"
        )

"""What a model remembers of its training: no rows, dates, timings or paths."""

from dataclasses import asdict, dataclass, field
from typing import Any

from wirebrain.brain import checks
from wirebrain.data.encoders.base import stored_number
from wirebrain.model.recipe import Recipe


@dataclass(frozen=True)
class Score:
    """A `measure` ("accuracy" or "rmse") with its 95% interval, beside that of always guessing.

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

    def shown(self, number: float) -> str:
        if self.measure == "accuracy":
            return f"{number:.1%}"
        return f"{number:,.0f}" if 1000 <= number < 1e12 else f"{number:.4g}"

    def __str__(self) -> str:
        name, guess = (
            ("accuracy", "commonest class") if self.measure == "accuracy" else ("RMSE", "mean")
        )
        return (
            f"{name} {self.shown(self.value)} (95% interval {self.shown(self.low)} to "
            f"{self.shown(self.high)}); always guessing the {guess}: {self.shown(self.guess)}"
        )


@dataclass
class Summary:
    """`epochs`, `loss` and `held_out_loss` are the learning curves; the last may be empty."""

    rows: int
    seed: int
    recipe: Recipe
    scores: list[Score] = field(default_factory=list)
    epochs: list[float] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    held_out_loss: list[float] = field(default_factory=list)
    kept_epoch: float = 0.0
    keep: int = 0  # how many examples of each class it stores

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"recipe": self.recipe.to_json()}

    @classmethod
    def from_json(cls, stored: Any) -> "Summary":
        def count(value: Any) -> int:
            return checks.whole(value, "A count", 0)

        scores = [
            Score(
                str(s["target"]),
                str(s["measure"]),
                stored_number(s["value"]),
                stored_number(s["low"]),
                stored_number(s["high"]),
                stored_number(s["guess"]),
                count(s["rows"]),
                str(s["how"]),
            )
            for s in stored["scores"]
        ]
        epochs, loss, held_out = (
            [*map(stored_number, stored[n])] for n in ("epochs", "loss", "held_out_loss")
        )
        if len(loss) != len(epochs) or len(held_out) not in (0, len(epochs)):
            raise ValueError("the learning curves differ in length")
        return cls(
            count(stored["rows"]),
            count(stored["seed"]),
            Recipe.from_json(stored["recipe"]),
            scores,
            epochs,
            loss,
            held_out,
            stored_number(stored["kept_epoch"]),
            count(stored["keep"]),
        )

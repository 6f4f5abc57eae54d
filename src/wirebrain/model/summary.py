"""What a model remembers of its training: no rows, dates, timings or paths."""

from dataclasses import asdict, dataclass, field
from typing import Any

from wirebrain.brain import checks
from wirebrain.model.heads import MEASURES, Score
from wirebrain.model.heads.ranking import Ranking
from wirebrain.model.recipe import Recipe
from wirebrain.model.stored import stored_number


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
    class_weights: list[float] = field(default_factory=list)  # a usual row's is 1

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"recipe": self.recipe.to_json()}

    @classmethod
    def from_json(cls, stored: Any) -> "Summary":
        def count(value: Any) -> int:
            return checks.whole(value, "A count", 0)

        scores = [
            Score(
                str(s["target"]),
                checks.choice(s["measure"], "measure", MEASURES),
                **{name: stored_number(s[name]) for name in ("value", "low", "high", "guess")},
                rows=count(s["rows"]),
                how=str(s["how"]),
                rare=_ranking(s["rare"]) if s.get("rare") else None,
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
            Recipe(**stored["recipe"]),
            scores,
            epochs,
            loss,
            held_out,
            stored_number(stored["kept_epoch"]),
            count(stored["keep"]),
            [abs(stored_number(weight)) for weight in stored.get("class_weights", ())],
        )


def _ranking(stored: Any) -> Ranking:
    numbers = {name: stored_number(value) for name, value in stored.items() if name != "name"}
    return Ranking(str(stored["name"]), **numbers)

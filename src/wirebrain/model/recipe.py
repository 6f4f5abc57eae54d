"""The settings that make a model."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from wirebrain.model.options import RECIPE

LEAST_VALIDATED_ROWS = 100  # with fewer, no net holds rows out to find its best epoch


@dataclass(frozen=True)
class Recipe:
    """Its fields are the options in `RECIPE`. Each kind of data has its own defaults."""

    layers: tuple[int, ...] = (128, 128)
    activation: str = "relu"
    ensemble: int = 5
    epochs: int = 60
    batch_size: int = 128
    learning_rate: float = 0.005
    weight_decay: float = 0.05
    dropout: float = 0.05
    label_smoothing: float = 0.02
    l1: float = 0.0
    bins: int = 0
    filters: tuple[int, ...] = ()
    warp: float = 0.0
    mirror: bool = False

    def __post_init__(self) -> None:
        for name, each in RECIPE.items():
            object.__setattr__(self, name, each.checked(getattr(self, name)))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"layers": list(self.layers), "filters": list(self.filters)}

    def changed(self, **overrides: Any) -> "Recipe":
        return replace(self, **overrides)


def clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def linear_recipe(rows: int, learning_rate: float) -> Recipe:
    """For features that nearly part the classes already."""
    batch_size = 32 if rows < 5000 else 128
    epochs = math.ceil(clamp(400 / math.ceil(rows / batch_size), 15, 100))
    return Recipe(
        (),
        ensemble=1,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        dropout=0,
        label_smoothing=0.03,
    )


def scaled(sizes: tuple[int, ...], factor: float) -> tuple[int, ...]:
    return tuple(max(round(size * factor), 1) for size in sizes)

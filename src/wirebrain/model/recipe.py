"""The settings that make a model, and their defaults for data of a given size."""

import math
from dataclasses import asdict, dataclass, fields, replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from wirebrain.brain import checks
from wirebrain.data.pictures import Preparation
from wirebrain.data.tables import Layout
from wirebrain.errors import OptionError, suggestion

if TYPE_CHECKING:
    from wirebrain.model.summary import Summary


@dataclass(frozen=True)
class Recipe:
    """Every field is an option of `wb.train`.

    layers: the sizes of the hidden layers. ensemble: how many nets are averaged.
    bins: ramps for each column of numbers. l1: a penalty that silences useless inputs.
    filters: for pictures, the width of each stage of convolution and pooling.
    warp: how strongly pictures are shifted, turned and zoomed; 1 suits handwriting.
    mirror: whether pictures are also flipped left to right.
    """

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
        def set_(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        for name in ("layers", "filters"):
            sizes = getattr(self, name)
            sizes = (
                tuple(sizes)
                if hasattr(sizes, "__iter__") and not isinstance(sizes, str)
                else (sizes,)
            )
            checks.whole(len(sizes), f"The number of {name}", 0, 100)
            set_(name, tuple(checks.whole(size, f"Each of {name}") for size in sizes))
        for name, least, most in (
            ("ensemble", 1, 100),
            ("epochs", 1, 10**7),
            ("batch_size", 1, 2**62),
            ("bins", 0, 256),
        ):
            set_(name, checks.whole(getattr(self, name), name, least, most))
        for name, below in (
            ("learning_rate", math.inf),
            ("weight_decay", math.inf),
            ("l1", math.inf),
            ("dropout", 1),
            ("label_smoothing", 1),
            ("warp", 5),
        ):
            set_(name, checks.real(getattr(self, name), name, 0, below))
        checks.activation_named(self.activation)
        set_("mirror", checks.flag(self.mirror, "mirror"))

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"layers": list(self.layers), "filters": list(self.filters)}

    @classmethod
    def from_json(cls, stored: Any) -> "Recipe":
        return cls(**stored)

    def changed(self, **overrides: Any) -> "Recipe":
        """A copy with the overrides that are not None."""
        for name in overrides.keys() - RECIPE_OPTIONS:
            raise OptionError(f'There is no option "{name}". {suggestion(name, RECIPE_OPTIONS)}')
        return replace(
            self, **{name: value for name, value in overrides.items() if value is not None}
        )


RECIPE_OPTIONS = tuple(each.name for each in fields(Recipe))


SMALL_TABLE, LEAST_JUDGED_ROWS = 2000, 100


def _clamp(value: float, least: float, most: float) -> float:
    return min(max(value, least), most)


def table_recipe(layout: Layout, rows: int, **overrides: Any) -> Recipe:
    """Sized so that the work, and so the time, grows more slowly than the table."""
    numbers = sum(column.kind != "category" for column in layout.inputs)
    has_classes = any(column.categories for column in layout.targets)
    batch_size = 2 ** round(math.log2(_clamp(math.sqrt(rows) * 1.5, 32, 512)))
    recipe = Recipe(
        ensemble=8 if rows <= SMALL_TABLE else 4 if rows > 10_000 else 6,
        batch_size=batch_size,
        learning_rate=round(min(0.005 * (batch_size / 32) ** 0.4, 0.01), 4),
        dropout=0.05 if has_classes else 0.01,
        # Smoothing dulls the confidence, which only held-out rows can set right again.
        label_smoothing=0.02 if rows >= LEAST_JUDGED_ROWS else 0.0,
        l1=1e-4,
        bins=int(_clamp(400 / max(numbers, 1), 0, 12)),
    ).changed(**overrides)
    inputs = numbers * (recipe.bins + 1) + sum(len(column.categories) for column in layout.inputs)
    outputs = sum(len(column.categories) or 1 for column in layout.targets)
    weights = sum(a * b for a, b in pairwise([inputs, *recipe.layers, outputs]))
    budget = 1.8e10 * max(1, rows / 25_000) ** 0.75  # multiplications in one net's forward passes
    least_updates = 1200 if rows > 500 else 700
    enough = _clamp(least_updates / math.ceil(rows / recipe.batch_size), 60, 300)
    epochs = _clamp(budget / (rows * weights), 2 if rows > 10_000 else 20, enough)
    return replace(recipe, epochs=math.ceil(epochs)).changed(**overrides)


def _picture_work(preparation: Preparation, recipe: Recipe) -> int:
    """About how many multiplications one picture takes."""
    (height, width, channels), work = preparation.shape, 0
    for stage, filters in enumerate(recipe.filters):
        work += height * width * channels * filters * filter_size(stage) ** 2
        height, width, channels = max(height // 2, 1), max(width // 2, 1), filters
    return work + sum(a * b for a, b in pairwise([height * width * channels, *recipe.layers, 10]))


def filter_size(stage: int) -> int:
    return 3 if stage else 5


def picture_recipe(preparation: Preparation, rows: int, **overrides: Any) -> Recipe:
    """Scarce pictures get many epochs and strong warps; plentiful ones need neither."""
    is_plenty = rows >= 20_000
    # A third stage ignores more of where things are, which plenty of small pictures teach anyway.
    is_shallow = is_plenty and preparation.height * preparation.width <= 1024
    recipe = Recipe(
        layers=(128,),
        filters=(16, 32) if is_shallow else (16, 32, 64),
        batch_size=128 if is_plenty else 32,
        learning_rate=0.006 if is_plenty else 0.004,
        dropout=0.1 if is_plenty else 0.2,
        label_smoothing=0.05,
    ).changed(**overrides)
    budget = 8e11 * (rows / 60_000) ** 0.3  # multiplications in all forward passes
    passes = budget / (rows * _picture_work(preparation, recipe))
    recipe = replace(recipe, ensemble=2 if passes >= 30 else 1).changed(**overrides)
    most = max(80, 400 / math.ceil(rows / recipe.batch_size))
    epochs = math.ceil(_clamp(passes / recipe.ensemble, 3, most))
    if preparation.kind == "drawing":
        warp = 1.2 if epochs >= 40 else 1.0 if epochs >= 12 else 0.5
    else:
        warp = 1.2 if rows <= 1000 else 0.45 if epochs >= 12 else 0.0
    return replace(recipe, epochs=epochs, warp=warp).changed(**overrides)


def further_recipe(summary: "Summary | None", rows: int, new_share: float) -> Recipe:
    """For learning more. The less there is that is new, the shorter and gentler it is."""
    if summary is None:  # a brain that was wired by hand gets plain training
        plain = Recipe(batch_size=32, weight_decay=0, dropout=0, label_smoothing=0)
        return replace(plain, epochs=math.ceil(_clamp(100_000 / rows, 3, 300)))
    recipe, effort = summary.recipe, _clamp(2 * math.sqrt(new_share), 0.15, 1)
    epochs = min(recipe.epochs, 2 * recipe.epochs * summary.rows / rows) * effort
    epochs = max(epochs, 100 / math.ceil(rows / recipe.batch_size), 2)
    return replace(
        recipe, epochs=math.ceil(epochs), learning_rate=recipe.learning_rate * effort / 2
    )

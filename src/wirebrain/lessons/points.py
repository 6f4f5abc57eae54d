"""Points of two colours on a plane: made up, placed by hand, or read from a table."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.engine.arrays import Flags, Floats2
from wirebrain.errors import DataError, listing

SPAN = (-3.0, 3.0)
REACH = 2.6  # how far from the middle points lie, before noise
MADE_POINTS, MOST_POINTS = 320, 1000
HELD_OUT = 4  # every fourth point is held out
Random = np.random.Generator


@dataclass(frozen=True)
class Points:
    """`places` is (points, 2), within `SPAN`. The data's own numbers are centre + scale x that."""

    places: Floats2 = field(default_factory=lambda: np.empty((0, 2), np.float32))
    is_blue: Flags = field(default_factory=lambda: np.empty(0, bool))
    axes: tuple[str, str] = ("x", "y")
    colours: tuple[str, str] = ("orange", "blue")
    centre: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)

    @property
    def is_held_out(self) -> Flags:
        return np.asarray(np.arange(len(self.places)) % HELD_OUT == HELD_OUT - 1)

    def with_point(self, x: float, y: float, is_blue: bool) -> "Points":
        if len(self.places) >= MOST_POINTS:
            raise DataError(f"The plane holds {MOST_POINTS:,} points. Clear it to place others.")
        place = checks.finite([[x, y]], "A point").clip(*SPAN)
        return replace(
            self, places=np.vstack([self.places, place]), is_blue=np.append(self.is_blue, is_blue)
        )


def _polar(radius: Any, angle: Any) -> Any:
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])


def _circles(is_blue: Flags, random: Random) -> Any:
    along, turn = random.random((2, len(is_blue)))
    return _polar(np.where(is_blue, 0.45 * along**0.5, 0.7 + 0.3 * along), 2 * np.pi * turn)


def _xor(is_blue: Flags, random: Random) -> Any:
    side = random.choice([-1, 1], len(is_blue))
    signs = np.column_stack([side, np.where(is_blue, side, -side)])
    return signs * random.uniform(0.08, 1, signs.shape)


def _spirals(is_blue: Flags, random: Random) -> Any:
    along = random.uniform(0.01, 1, len(is_blue)) ** 0.6
    return _polar(along, 3 * np.pi * along + np.pi * is_blue)


SHAPES: dict[str, Callable[[Flags, Random], Any]] = {
    "circles": _circles,
    "xor": _xor,
    "spirals": _spirals,
}


def made_points(shape: str, noise: float = 0.0, seed: int = 0) -> Points:
    random = np.random.default_rng(seed)
    is_blue = random.permutation(MADE_POINTS) % 2 == 0
    places = REACH * SHAPES[checks.choice(shape, "shape", SHAPES)](is_blue, random)
    places += checks.real(noise, "noise", 0) * random.normal(size=places.shape)
    return Points(places.clip(*SPAN).astype(np.float32), is_blue)


class PointTable:
    """A table's columns of `numbers`, two of which are axes, and the `colourings` on offer.

    A colouring is one category against the rest, or a column of numbers against its middle.
    """

    MOST_CATEGORIES = 12  # of each column

    def __init__(self, source: Any) -> None:
        from wirebrain.data.tables import open_table, survey

        table = open_table(source)
        data = survey(table, target=[])
        columns = list(zip(data.layout.inputs, data.values.T, strict=True))
        self.numbers = {each.name: values for each, values in columns if each.kind == "number"}
        if len(self.numbers) < 2:
            raise DataError(
                f"The plane needs two columns of numbers, and {table.name} has "
                f"{listing(self.numbers) or 'none'}. Choose another table."
            )
        self.colourings: dict[str, tuple[Any, Callable[[Any, Any], Any], float]] = {}
        for column, values in columns:
            for code, name in enumerate(column.categories[: self.MOST_CATEGORIES]):
                self.colourings[f"{column.name} is {name}"] = values, np.equal, code
        for name, values in reversed(self.numbers.items()):
            middle = np.nanquantile(values, 0.5, method="lower")
            if middle == np.nanmax(values):
                self.colourings[f"{name} is {middle:g}"] = values, np.equal, middle
            else:
                self.colourings[f"{name} above {middle:g}"] = values, np.greater, middle

    def points(self, across: str, up: str, colouring: str) -> Points:
        """The rows without a gap in these columns or, of many, a random `MOST_POINTS`."""
        values, compare, level = self.colourings[colouring]
        rows = np.column_stack([self.numbers[across], self.numbers[up], values]).astype(float)
        rows = np.random.default_rng(0).permutation(rows[~np.isnan(rows).any(axis=1)])[:MOST_POINTS]
        if not len(rows):
            raise DataError("No row has a value in all three of those columns. Choose others.")
        low, high = rows[:, :2].min(axis=0), rows[:, :2].max(axis=0)
        centre, scale = (low + high) / 2, np.where(high > low, (high - low) / (2 * REACH), 1)
        return Points(
            ((rows[:, :2] - centre) / scale).astype(np.float32),
            compare(rows[:, 2], level),
            (across, up),
            ("the rest", colouring),
            tuple(centre.tolist()),
            tuple(scale.tolist()),
        )

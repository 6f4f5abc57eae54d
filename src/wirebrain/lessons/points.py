"""Points of two colours on a plane: made up, placed by hand, or read from a table."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wirebrain.brain import checks
from wirebrain.engine.arrays import Flags, Floats2
from wirebrain.errors import DataError, listing

if TYPE_CHECKING:
    from wirebrain.data.tables import Layout

SPAN = (-3.0, 3.0)
REACH = 2.6  # how far from the middle points lie, before noise
MADE_POINTS, MOST_POINTS = 320, 1000
HELD_OUT = 4  # every fourth point is held out
Random = np.random.Generator


@dataclass(frozen=True)
class Points:
    """`places` is (points, 2), within `SPAN`. The data's own numbers are centre + scale x that.

    Points from a table have its `layout`, with the axes for inputs and the colours for a target.
    """

    places: Floats2 = field(default_factory=lambda: np.empty((0, 2), np.float32))
    is_blue: Flags = field(default_factory=lambda: np.empty(0, bool))
    axes: tuple[str, str] = ("x", "y")
    colours: tuple[str, str] = ("orange", "blue")
    centre: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)
    layout: "Layout | None" = None

    def ticks(self, axis: int) -> list[tuple[float, str]]:
        """A few round numbers in the data's own units, and their places on the plane."""
        centre, scale = self.centre[axis], self.scale[axis]
        power = 10.0 ** math.floor(math.log10(scale))
        step = next(power * k for k in (1, 2, 5, 10, 20) if power * k >= 0.9 * scale)
        low, high = (math.ceil((centre + end * scale) / step) for end in (-REACH, REACH + 0.1))
        return [((k * step - centre) / scale, f"{k * step + 0:,.10g}") for k in range(low, high)]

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


class Colouring(NamedTuple):
    """Blue where `compare(values, level)` holds. `classes` names the orange and the blue."""

    column: str
    values: Any
    compare: Callable[[Any, Any], Any]
    level: float
    classes: tuple[str, str]


class PointTable:
    """A table's columns of `numbers`, two of which are axes, and the `colourings` on offer.

    A colouring is one class against the rest, or a column of numbers against its middle.
    """

    MOST_CATEGORIES = 12  # of each column
    MOST_NUMBERED_CLASSES = 6

    def __init__(self, source: Any) -> None:
        from wirebrain.data.tables import open_table, survey

        table = open_table(source)
        data = survey(table, target=[])
        self._layout, columns = data.layout, zip(data.layout.inputs, data.values.T, strict=True)
        self.numbers: dict[str, Any] = {}
        self.colourings: dict[str, Colouring] = {}
        self._classes: list[str] = []
        for column, values in columns:
            if column.kind == "category":
                self._add_classes(column.name, values, dict(enumerate(column.categories)))
            elif column.kind == "number" and not np.isnan(values).all():
                self._add_numbers(column.name, np.asarray(values))
        if len(self.numbers) < 2:
            raise DataError(
                f"The plane needs two columns of numbers, and {table.name} has "
                f"{listing(self.numbers) or 'none'}. Choose another table."
            )

    def _add_classes(self, name: str, values: Any, classes: dict[Any, str]) -> None:
        self._classes.append(name)
        for level, word in list(classes.items())[: self.MOST_CATEGORIES]:
            others = [each for each in classes.values() if each != word]
            rest = others[0] if len(others) == 1 else f"not {word}"
            self.colourings[f"{name} is {word}"] = Colouring(
                name, values, np.equal, level, (rest, word)
            )

    def _add_numbers(self, name: str, values: Any) -> None:
        self.numbers[name], levels = values, np.unique(values[~np.isnan(values)])
        if (
            len(levels) <= min(self.MOST_NUMBERED_CLASSES, len(values) / 2)
            and not (levels % 1).any()
        ):
            self._add_classes(name, values, {level: f"{level:g}" for level in levels[::-1]})
        middle = np.nanquantile(values, 0.5, method="lower")
        if middle == levels[-1]:
            classes = f"below {middle:g}", f"{middle:g}"
            colouring = Colouring(name, values, np.equal, middle, classes)
            self.colourings.setdefault(f"{name} is {middle:g}", colouring)
        else:
            classes = f"at most {middle:g}", f"above {middle:g}"
            colouring = Colouring(name, values, np.greater, middle, classes)
            self.colourings[f"{name} above {middle:g}"] = colouring

    def likely_columns(self) -> list[str]:
        """Two axes and a colouring. Classes and row numbers are axes only for want of others."""
        from wirebrain.data.tables.identifiers import why_an_id
        from wirebrain.data.tables.targets import usual_target

        words = [name for name in self._classes if name not in self.numbers]
        names = [*words, *self._classes[::-1], *list(self.numbers)[::-1]]
        coloured = names[usual_target(names) or 0]

        def doubts(name: str) -> tuple[bool, bool, bool]:
            filled = self.numbers[name][~np.isnan(self.numbers[name])]
            is_id = not (filled % 1).any() and bool(why_an_id(name, filled))
            return name == coloured, is_id, name in self._classes

        colouring = next(key for key, each in self.colourings.items() if each.column == coloured)
        axes = sorted(self.numbers, key=doubts)[:2]
        return [*sorted(axes, key=list(self.numbers).index), colouring]

    def points(self, across: str, up: str, colouring: str) -> Points:
        """The rows without a gap in these columns or, of many, a random `MOST_POINTS`."""
        chosen = self.colourings[colouring]
        rows = np.column_stack([self.numbers[across], self.numbers[up], chosen.values]).astype(
            float
        )
        rows = np.random.default_rng(0).permutation(rows[~np.isnan(rows).any(axis=1)])[:MOST_POINTS]
        if not len(rows):
            raise DataError("No row has a value in all three of those columns. Choose others.")
        low, high = rows[:, :2].min(axis=0), rows[:, :2].max(axis=0)
        centre, scale = (low + high) / 2, np.where(high > low, (high - low) / (2 * REACH), 1)
        return Points(
            ((rows[:, :2] - centre) / scale).astype(np.float32),
            chosen.compare(rows[:, 2], chosen.level),
            (across, up),
            chosen.classes,
            tuple(centre.tolist()),
            tuple(scale.tolist()),
            self._layout_for({across, up}, colouring),
        )

    def _layout_for(self, axes: set[str], colouring: str) -> "Layout":
        """Colours that are not all of a column's classes make a target of their own."""
        from wirebrain.data.tables import Column
        from wirebrain.data.tables.table import column_names

        name, values, *_, classes = self.colourings[colouring]
        is_whole = name not in axes and len(np.unique(values[~np.isnan(values)])) == 2
        is_whole &= colouring.startswith(f"{name} is ") and name in self._classes
        columns = [
            replace(each, has_gaps=False)
            if each.name in axes
            else Column(each.name, "text", "unused", "not on the plane")
            for each in self._layout.columns
        ]
        names = [each.name for each in columns]
        if is_whole:
            columns[names.index(name)] = Column(name, "category", "target", categories=classes)
        else:
            unused = column_names([*names, colouring])[-1]
            columns.append(Column(unused, "category", "target", categories=classes))
        return replace(self._layout, columns=tuple(columns))

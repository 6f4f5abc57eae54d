"""What a model remembers of its table: each column's kind and role, and none of the rows."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from wirebrain.data.tables.cells import Floats, Integers
from wirebrain.data.tables.labels import Vocabulary
from wirebrain.errors import FileError

KINDS = ("number", "category", "date", "id")
_CHOICES = {
    "kind": (*KINDS, "text"),
    "role": ("input", "target", "id", "unused"),
    "label_type": ("text", "int", "float", "bool"),
}


@dataclass(frozen=True)
class Column:
    name: str
    kind: str
    role: str
    reason: str = ""  # Why it is not an input.
    categories: tuple[str, ...] = ()
    has_gaps: bool = False
    has_many: bool = False  # Too many categories to give each an input.
    has_rare: bool = False  # Training had categories too rare to list.
    day_first: bool | None = None
    label_type: str = "text"
    # A target made from a column of lists of labels is "yes" where `source` holds `label`.
    source: str = ""
    label: str = ""
    missing_code: float | None = None  # A number that stands for a gap, such as -999.

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """The categories with the type that they had in the training data."""
        if self.label_type == "bool":
            return tuple(word.lower() in ("true", "1") for word in self.categories)
        return tuple(map({"int": int, "float": float}.get(self.label_type, str), self.categories))

    def spelt(self, value: float) -> str:
        """A value as read, in the words of this column."""
        if np.isnan(value):
            return "(gap)"
        if self.kind == "category":
            return self.categories[int(value)] if value >= 0 else "(other)"
        if self.kind == "date" and abs(value) < 1e7:
            moment = np.datetime64(round(value * 86_400), "s")
            return str(moment).replace("T", " ").removesuffix(" 00:00:00")
        return f"{value:.7g}" if abs(value) < 1e7 else f"{value:.15g}"

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.categories)


@dataclass(frozen=True)
class Layout:
    """All columns in file order, then any targets made from a column of lists of labels."""

    columns: tuple[Column, ...]
    has_header: bool = True
    label_separator: str = ""

    @cached_property
    def inputs(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "input")

    @cached_property
    def targets(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "target")

    @cached_property
    def ids(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "id")

    @cached_property
    def orders(self) -> dict[int, dict[str, int]]:
        """By width, the position of each column in a table that has no header."""
        answers = {column.source or column.name for column in self.targets}
        stored = [column for column in self.columns if not column.source]
        forms = (
            self.inputs,
            [column for column in stored if column.name not in answers],
            stored,
        )
        return {len(form): {c.name: i for i, c in enumerate(form)} for form in forms}

    @cached_property
    def number_positions(self) -> dict[int, Integers]:
        """By width, where the inputs are in an array that needs no more than picking them."""
        if any(c.kind != "number" or c.missing_code is not None for c in self.inputs):
            return {}
        return {
            width: np.array([order[column.name] for column in self.inputs], np.int64)
            for width, order in self.orders.items()
            if not any(column.name in order for column in self.ids)
        }

    def to_json(self) -> dict[str, Any]:
        """Plain lists and dicts, for `json.dumps`."""
        columns = [asdict(c) | {"categories": list(c.categories)} for c in self.columns]
        return {
            "columns": columns,
            "has_header": self.has_header,
            "label_separator": self.label_separator,
        }

    @classmethod
    def from_json(cls, data: Any) -> "Layout":
        try:
            layout = cls(**{**data, "columns": tuple(map(_column_from_json, data["columns"]))})
            _require(type(layout.has_header) is bool and type(layout.label_separator) is str)
            names = {column.name for column in layout.columns}
            _require(0 < len(names) == len(layout.columns))
            for column in layout.columns:
                if column.source:
                    _require(column.source in names and layout.label_separator != "")
                    _require(column.role == "target" and len(column.categories) == 2)
        except (TypeError, KeyError, ValueError) as error:
            raise FileError(
                "The model's description of its columns is damaged. Copy or train it again."
            ) from error
        return layout


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("not a layout")


def _column_from_json(data: Any) -> Column:
    words = data["categories"]
    _require(type(words) is list and all(type(word) is str for word in words))
    column = Column(**{**data, "categories": tuple(words)})
    _require(all(getattr(column, key) in choices for key, choices in _CHOICES.items()))
    _require({type(t) for t in (column.name, column.reason, column.source, column.label)} == {str})
    _require(type(column.has_gaps) is type(column.has_many) is type(column.has_rare) is bool)
    _require(column.day_first is None or type(column.day_first) is bool)
    _require(column.missing_code is None or type(column.missing_code) is float)
    _require(len(set(column.labels)) == len(words))
    if column.role == "target":
        _require(column.kind == ("category" if words else "number"))
    _require(column.role != "input" or column.kind in ("number", "category", "date"))
    return column


@dataclass
class Dataset:
    """Labelled rows, ready for an encoder.

    `values` (rows, inputs) holds numbers as they are, dates as days since 1970-01-01 and
    categories as indices, with NaN for a gap and -1 for a category that is not listed.
    `targets` (rows, targets) holds class indices or numbers, and has no gaps.
    """

    layout: Layout
    values: Floats
    targets: Floats
    lines: Integers
    notices: list[str] = field(default_factory=list)
    kept: dict[str, Floats] = field(default_factory=dict)
    repeating_ids: dict[str, Floats] = field(default_factory=dict)  # by column, as numbers

"""What a model remembers of its table: each column's kind and role, and none of the rows."""

import codecs
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import cached_property
from typing import Any

import numpy as np

from wirebrain.data.tables.amounts import HOURS, MINUTES
from wirebrain.data.tables.cells import Floats, Integers, spell
from wirebrain.data.tables.labels import Vocabulary
from wirebrain.data.tables.lists import MOST_OPTIONS, SEPARATORS
from wirebrain.data.tables.texts import texts_of
from wirebrain.errors import FileError, shortened

KINDS = ("number", "category", "date", "text", "list", "id")
_CHOICES = {
    "kind": KINDS,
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
    # How numbers were spelt, and about how small and how large they got.
    decimal: str = ""
    unit: str = ""
    sizes: tuple[float, ...] = ()
    year: int | None = None  # The middle of its dates.
    year_first: bool = False
    separator: str = ""  # Between the options of a list.

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_hashed(self) -> bool:
        """Whether its values stand for texts, of whose words a model keeps only hashes."""
        return self.kind == "text" or (self.kind == "list" and not self.categories)

    @cached_property
    def labels(self) -> tuple[Any, ...]:
        """The categories with the type that they had in the training data."""
        if self.label_type == "bool":
            return tuple(word.lower() in ("true", "1") for word in self.categories)
        return tuple(map({"int": int, "float": float}.get(self.label_type, str), self.categories))

    def as_written(self, number: float) -> str:
        """With the column's own decimal mark and unit, so that it would be read back the same."""
        if self.unit in (HOURS, MINUTES):
            clock = spell(timedelta(hours=number if self.unit == HOURS else number / 60))
            return clock.removesuffix(":00") if self.unit == HOURS else clock.removeprefix("0:")
        digits = f"{100 * number if self.unit == '%' else number:.15g}"
        return digits.replace(".", self.decimal or ".") + "%" * (self.unit == "%")

    def ticked(self, value: float) -> list[str]:
        """The options in a value of a list."""
        return [option for k, option in enumerate(self.categories) if int(value) >> k & 1]

    def spelt(self, value: float, row: Any = None) -> str:
        """A value as read, in the words of this column. A text is found through its `row`."""
        if np.isnan(value):
            return "(gap)"
        if self.is_hashed:
            return '"' + shortened(texts_of(row)[value].written, 60) + '"'
        if self.kind == "list":
            return ", ".join(self.ticked(value)) or "(none)"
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
    encoding: str = ""  # The code page of the training file, if it had one.
    subheader: tuple[str, ...] = ()  # The cells of the rows that it had below its header.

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
        columns = [
            asdict(c) | {"categories": list(c.categories), "sizes": list(c.sizes)}
            for c in self.columns
        ]
        return {
            "columns": columns,
            "has_header": self.has_header,
            "label_separator": self.label_separator,
            "encoding": self.encoding,
            "subheader": list(self.subheader),
        }

    @classmethod
    def from_json(cls, data: Any) -> "Layout":
        try:
            columns = tuple(map(_column_from_json, data["columns"]))
            layout = cls(
                **{**data, "columns": columns, "subheader": _words(data.get("subheader", []))}
            )
            _require(layout.encoding == "" or bool(codecs.lookup(layout.encoding)))
            _require(type(layout.has_header) is bool and type(layout.label_separator) is str)
            names = {column.name for column in layout.columns}
            _require(0 < len(names) == len(layout.columns))
            for column in layout.columns:
                if column.source:
                    _require(column.source in names and layout.label_separator != "")
                    _require(column.role == "target" and len(column.categories) == 2)
        except (TypeError, LookupError, ValueError, AttributeError) as error:
            raise FileError(
                "The model's description of its columns is damaged. Copy or train it again."
            ) from error
        return layout


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("not a layout")


def _words(words: Any) -> tuple[str, ...]:
    _require(type(words) is list and all(type(word) is str for word in words))
    return tuple(words)


def _column_from_json(data: Any) -> Column:
    words, sizes = _words(data["categories"]), tuple(data.get("sizes", ()))
    column = Column(**{**data, "categories": words, "sizes": sizes})
    _require(len(sizes) in (0, 2) and all(type(each) is float and each > 0 for each in sizes))
    _require(column.decimal in ("", ".", ",") and type(column.unit) is str)
    _require(column.year is None or (type(column.year) is int and 1000 < column.year < 9000))
    _require(column.separator in (tuple(SEPARATORS) if column.kind == "list" else ("",)))
    _require(column.kind != "list" or len(words) <= MOST_OPTIONS)
    _require(all(getattr(column, key) in choices for key, choices in _CHOICES.items()))
    _require({type(t) for t in (column.name, column.reason, column.source, column.label)} == {str})
    _require(type(column.has_gaps) is type(column.has_many) is type(column.has_rare) is bool)
    _require(type(column.year_first) is bool)
    _require(column.day_first is None or type(column.day_first) is bool)
    _require(column.missing_code is None or type(column.missing_code) is float)
    _require(len(set(column.labels)) == len(words))
    if column.role == "target":
        _require(column.kind == ("category" if words else "number"))
    _require(column.role != "input" or column.kind != "id")
    return column


@dataclass
class Dataset:
    """Labelled rows, ready for an encoder.

    `values` (rows, inputs) holds numbers as they are, dates as days since 1970-01-01 and
    categories as indices, with NaN for a gap and -1 for a category that is not listed. `lists` and
    `texts` tell of the other kinds.
    `targets` (rows, targets) holds class indices or numbers, and has no gaps.
    """

    layout: Layout
    values: Floats
    targets: Floats
    lines: Integers
    notices: list[str] = field(default_factory=list)
    kept: dict[str, Floats] = field(default_factory=dict)
    repeating_ids: dict[str, Floats] = field(default_factory=dict)  # by column, as numbers

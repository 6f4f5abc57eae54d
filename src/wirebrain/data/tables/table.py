"""An opened table: its column names, and its cells a chunk at a time."""

import io
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from wirebrain.data.tables.cells import Cells, Flags, Floats, Integers, select, spelt
from wirebrain.data.tables.labels import name_key
from wirebrain.data.tables.numerals import evident_decimal, is_ambiguous, parse_number
from wirebrain.errors import DataError, NotFoundError, OptionError, counted, shortened, suggestion
from wirebrain.messages import option

# A path, a DataFrame, a 2-D array, a list of rows, a dict, a list of dicts, or an opened Table.
Source: TypeAlias = Any

MOST_COLUMNS = 20_000
CELLS_PER_CHUNK = 1_000_000
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. Whatever is None is guessed."""

    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or separator in '"\r\n\0':
                raise OptionError(option("separator") + ' must be one character, "tab" or "space".')
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise OptionError(option("decimal") + ' must be "." or ",".')
        if self.encoding is not None:
            try:
                io.TextIOWrapper(io.BytesIO(), self.encoding)
            except (LookupError, ValueError):
                raise OptionError(
                    f'There is no encoding "{self.encoding}". Try one such as utf-8 or cp1251.'
                ) from None


class Chunk(NamedTuple):
    columns: list[Cells]
    lines: Integers

    def without(self, unwanted: Flags) -> "Chunk":
        if not unwanted.any():
            return self
        return Chunk([select(cells, ~unwanted) for cells in self.columns], self.lines[~unwanted])


@dataclass
class Table:
    """A table that can be read any number of times. Made by `open_table`."""

    name: str
    names: list[str]
    has_header: bool
    chunks: Callable[[], Iterator[Chunk]]
    options: ReadOptions
    unit: str = "row"
    # Some cells of text, from which to tell the decimal mark.
    first_words: Callable[[], list[str]] = list
    likely_decimal: str = "."
    encoding: str = ""  # If it is a code page.
    subheader: tuple[str, ...] = ()  # The cells of skipped rows below the header.
    # What was skipped or assumed. Reading to the end may add more.
    notices: list[str] = field(default_factory=list)
    default_targets: Sequence[int] = ()
    # For typed sources: "int", "float" or "bool" by position.
    label_types: dict[int, str] = field(default_factory=dict)
    # Unnamed columns at the right that look empty, as a separator at each line's end leaves.
    padding: int = 0
    # The position of a column that says which file each row is from. It is never an input.
    origin: int | None = None
    # The kinds of columns, where the file declares them and their cells would mislead.
    kinds: dict[int, str] = field(default_factory=dict)
    # Set by a reader that owes an answer to every row, and so to one of nothing but gaps.
    keeps_empty_rows: bool = False
    _topics: set[Hashable] = field(default_factory=set)

    def __post_init__(self) -> None:
        check_width(self.name, len(self.names))

    def preview(self, rows: int = 10) -> list[list[str]]:
        """The first rows as text."""
        for chunk in self.chunks():
            columns = [spelt(cells[:rows]) for cells in chunk.columns]
            return [list(row) for row in zip(*columns, strict=True)]
        return []

    def position(self, column: str | int) -> int:
        """The index of a column given by name, or by position from 1."""
        if isinstance(column, str):
            if column in self.names:
                return self.names.index(column)
            alike = [i for i, name in enumerate(self.names) if name_key(name) == name_key(column)]
            if len(alike) == 1:
                return alike[0]
            if not column.strip().isdecimal():
                hint = suggestion(column, self.names)
                if not self.has_header:
                    hint = (
                        "It seems to have no header: give a position from 1, or use "
                        + option("header", True)
                        + "."
                    )
                raise NotFoundError(f'{self.name} has no column "{column}". ' + hint)
        if not 1 <= int(column) <= len(self.names):
            raise NotFoundError(
                f"{self.name} has no column {column}. Positions run from 1 to {len(self.names)}."
            )
        return int(column) - 1

    def note(self, notice: str, topic: Hashable = None) -> None:
        """Only the first notice of a `topic` is kept."""
        if (topic or notice) not in self._topics:
            self._topics.add(topic or notice)
            self.notices.append(notice)

    @cached_property
    def shown_decimal(self) -> str | None:
        """The decimal mark, if an option gives it or the first rows show it."""
        return self.options.decimal or evident_decimal(self.first_words())

    @cached_property
    def decimal(self) -> str:
        """For a column that does not show its own, and that no model knows."""
        if self.shown_decimal:
            return self.shown_decimal
        if not (doubtful := next(filter(is_ambiguous, self.first_words()), None)):
            return self.likely_decimal
        mark = self.likely_decimal if "," in doubtful else "."
        if "," in doubtful or self.likely_decimal == ",":
            value = parse_number(doubtful, mark)
            advice = "If it is not, use " + option("decimal") + "."
            self.note(f'{self.name}: "{doubtful}" is read as {value:g}. ' + advice)
        return mark

    def cite(self, index: int, cells: Cells, lines: Integers, row: int) -> str:
        """The start of a message about one cell."""
        shown = shortened(spelt(cells[row : row + 1])[0])
        return f'{self.name}, {self.unit} {lines[row]}: column "{self.names[index]}" has "{shown}"'

    def about_strays(
        self, index: int, cells: Cells, lines: Integers, strays: Flags, kind: str
    ) -> str:
        rows = np.flatnonzero(strays)
        others = ", ".join(map(str, lines[rows[1:6]])) + (" and more" if len(rows) > 6 else "")
        units = f"{self.unit}s" if len(rows) > 2 else self.unit
        also = f" (likewise {units} {others})" if others else ""
        return f"{self.cite(index, cells, lines, int(rows[0]))}, which is not a {kind}{also}."

    def check_finite(self, index: int, values: Floats, lines: Integers) -> None:
        if (endless := np.isinf(values)).any():
            raise DataError(
                f"{self.cite(index, values, lines, int(endless.argmax()))}, and infinity is not "
                "a finite number. Give a number there, or leave the cell empty."
            )


def check_width(name: str, width: int) -> None:
    if not 0 < width <= MOST_COLUMNS:
        raise DataError(
            f"{name} has {counted(width, 'column')}, but a table needs 1 to {MOST_COLUMNS:,}."
        )


def rows_per_chunk(width: int) -> int:
    return max(CELLS_PER_CHUNK // max(width, 1), 256)


def column_names(header: Sequence[str]) -> list[str]:
    """A different name for each column: blanks are named by position, repeats are numbered."""
    names: dict[str, None] = {}
    copies: Counter[str] = Counter()
    for position, cell in enumerate(header, 1):
        name = stem = " ".join(cell.split()) or f"column_{position}"
        while name in names:
            copies[stem] += 1
            name = f"{stem}_{copies[stem] + 1}"
        names[name] = None
    return list(names)

"""Finding the table in a sheet: titles above it, its header, units below that, a total last."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables.amounts import KNOWN_UNIT, read_amounts
from wirebrain.data.tables.cells import among, spelt, text_cells
from wirebrain.data.tables.dates import is_date
from wirebrain.data.tables.labels import name_key
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.numerals import NUMBER_GAPS, parse_number
from wirebrain.data.tables.table import Chunk, ReadOptions, Table, check_width, column_names
from wirebrain.errors import DataError

HEAD_ROWS = 100
_MOST_TITLE_ROWS = 30
_TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt", re.IGNORECASE)
_MOST_SUBHEADERS = 3


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Start:
    """Where the data begin, and what stands above them."""

    header: list[str] | None
    width: int
    padding: int
    first_line: int
    skipped: list[int]
    subheader: tuple[str, ...]


@lru_cache(maxsize=4096)
def _is_value(cell: str) -> bool:
    return parse_number(cell) is not None or is_date(cell)


def _is_word(cell: str) -> bool:
    return cell.lower() not in NUMBER_GAPS and not _is_value(cell)


def _filled(cells: list[str]) -> int:
    return len(cells) - cells.count("")


def usual_width(rows: Iterable[list[str]]) -> int:
    """The width that holds the most cells, so that titles cannot outvote a short table."""
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width] * min(width, 4), width), default=0)


class _Head:
    """The first rows that are not empty, judged against the lower ones, which are surely data."""

    def __init__(self, lines: list[Line]) -> None:
        self.numbers = [line.number for line in lines]
        self.rows = rows = [line.cells for line in lines]
        self.width = usual_width(rows)
        whole = [row for row in rows if len(row) == self.width]
        self.body = whole[min(len(whole) // 2, _MOST_TITLE_ROWS) :][:20]
        self.columns = [[row[i] for row in self.body] for i in range(self.width)]
        self.used = sum(map(any, self.columns))
        self.numeric = [
            i
            for i, cells in enumerate(self.columns)
            if sum(map(_is_value, cells)) > sum(map(_is_word, cells))
        ]

    def count(self, row: list[str], test: Callable[[str], bool]) -> int:
        """How many of a row's cells in the columns of numbers pass the test."""
        return sum(test(row[i]) for i in self.numeric if i < len(row))

    def is_slight(self, row: list[str]) -> bool:
        """Could this be a title or a note, with too little in it for a header?"""
        if row[0].startswith("#") and len(row) != self.width:
            return True
        if len(row) < self.width and (len(row) < self.used - 1 or len(row) == 1):
            return len(row) <= 2 or not any(map(_is_value, row[:1]))
        if self.used == 2 and not row[0]:
            return False  # An unnamed index beside one column.
        return 2 * _filled(row) <= self.used or (_filled(row) == 2 and row[0].endswith(":"))

    def names_numbers(self, row: list[str]) -> bool:
        """Does the row have names where the rows below have numbers?"""
        words = self.count(row, _is_word)
        values = [cell for cell in row if _is_value(cell)]
        if words and words >= self.count(row, _is_value):
            return True
        if len(set(row)) < len(row) or not all(c.isdecimal() and len(c) < 5 for c in values):
            return False
        # Columns may be named 0, 1, 2 or by year.
        run = [int(cell) for cell in values]
        if len(run) < 2 or run != list(range(run[0], run[0] + len(run))) or row in self.body:
            return words > 0
        if 1900 < run[0] < 2100:
            return not any(cell[:2] in ("19", "20") for cell in self.body[-1] if len(cell) == 4)
        fractions = any("." in cell for cell in self.body[-1])
        return words > 0 or (run[0] == 0 and len(run) >= (3 if fractions else 5))

    def is_units(self, row: list[str]) -> bool:
        marks = self.count(row, lambda cell: cell == "-" or _is_word(cell))
        if len(row) > self.width or not marks or any(map(_is_value, row)):
            return False
        others = [cell for i, cell in enumerate(row) if i not in self.numeric]
        return all(cell[:1] in "([-" for cell in others) or self.count(row, _is_word) >= 2

    def is_subheader(self, index: int) -> bool:
        """Is this row of units, or of a survey's questions, foreign to the columns below it?"""
        row, below = self.rows[index], self.rows[index + _MOST_SUBHEADERS :]
        if len(row) > self.width or any(map(_is_value, row)) or index + 1 == len(self.rows):
            return False
        foreign = self.count(row, _is_word)
        for i, cell in enumerate(row):
            if i not in self.numeric and _is_word(cell):
                cells = [each[i] for each in below if i < len(each) and each[i]]
                if cell in cells and len(set(cells)) > 1:
                    return False
                foreign += cell not in cells and 3 * len(set(cells)) < len(cells)
        words = list(filter(_is_word, row))
        is_odd = foreign > 2 or self.count(row, _is_word) > 0 or len(set(words)) < len(words)
        return self.is_units(row) or (foreign >= 2 and is_odd)

    def is_known_subheader(self, index: int, layout: Layout) -> bool:
        """In rows to be answered, a few odd words are not enough to lose a row."""
        row = self.rows[index]
        if set(row) - {""} <= set(layout.subheader):
            return True
        return self.is_units(row) and all(map(KNOWN_UNIT.fullmatch, filter(None, row)))

    def guess(self, forced: bool | None, known: set[str]) -> tuple[int, bool]:
        """The index of the table's first row, and whether that is a header."""
        rows = self.rows
        top = next((i for i, r in enumerate(rows[:_MOST_TITLE_ROWS]) if not self.is_slight(r)), 0)
        if forced is not False and self.numeric:
            # Details of an export can be as wide as a narrow table.
            for below in range(top + 1, min(top + 6, len(rows) - 1)):
                above, row = rows[below - 1], rows[below]
                if len(set(above) - {""}) > 2 and len(set(above)) >= len(set(row)):
                    break
                names = self.count(row, _is_word) == len(self.numeric) and not self.is_slight(row)
                apart = self.numbers[below] > self.numbers[below - 1] + 1 or above[0][:1] == "#"
                if names and len(set(row) - {""}) + apart > len(set(rows[top]) - {""}):
                    top = below
        if forced is not None:
            has_header = forced
        elif self.numeric:
            has_header = self.names_numbers(rows[top])
        else:
            recurring = sum(
                cell in known or any(row[i : i + 1] == [cell] for row in rows[top + 1 :])
                for i, cell in enumerate(rows[top])
                if cell
            )
            has_header = 2 * recurring < _filled(rows[top])
        if not has_header:  # Then a row with many gaps is data, not a title.
            while top and len(rows[top - 1]) == self.width and self.count(rows[top - 1], _is_value):
                top -= 1
        return top, has_header

    def find_names(self, layout: Layout) -> int | None:
        """The row that has the most of a model's column names."""
        names = {name_key(column.name) for column in layout.columns}
        inputs = {name_key(column.name) for column in layout.inputs}
        best, most = None, 0
        for index, row in enumerate(self.rows[:_MOST_TITLE_ROWS]):
            found = names.intersection(map(name_key, row))
            telling = any(map(_is_word, found)) or (inputs <= found and len(found) > 2)
            if telling and len(found) > most and 2 * len(found) >= min(len(inputs), _filled(row)):
                best, most = index, len(found)
        return best


def find_start(name: str, lines: list[Line], forced: bool | None, layout: Layout | None) -> Start:
    """Find the header among the first lines. A model's `layout` tells which names to look for."""
    numbers = [line.number for line in lines]
    lines = [line for line in lines if any(line.cells) and not line.cells[0].startswith("```")]
    if not lines:
        raise DataError(f"{name} is empty. Save the table again, with its rows.")
    check_width(name, max(len(line.cells) for line in lines))
    head = _Head(lines)
    top, has_header = None, True
    if layout and layout.has_header and forced is not False:
        top = head.find_names(layout)
    if top is None:
        known = {word for column in layout.columns for word in column.categories} if layout else ()
        top, has_header = head.guess(forced, set(known))
    first = top + has_header
    while has_header and first < min(len(lines), top + 1 + _MOST_SUBHEADERS):
        if not (head.is_known_subheader(first, layout) if layout else head.is_subheader(first)):
            break
        first += 1
    subheaders = head.rows[top + has_header : first]
    # Empty rows just below a header are rows too.
    after = lines[first - 1].number if has_header else lines[first].number - 1

    data = head.rows[first:]
    reach = max((i + 1 for row in data for i, cell in enumerate(row) if cell), default=0)
    width, header = head.width, None
    if has_header:
        header = head.rows[top]
        if len(header) + 1 == width == reach and len(data) > 1:
            header = ["", *header]  # R leaves out the name of its column of row names.
        width = max(len(header), width if reach <= len(header) else 0)
        header = header + [""] * (width - len(header))
        if subheaders:  # the columns under one wide heading have their names there
            header = [
                name or below
                for name, below in zip(header, subheaders[0] + [""] * width, strict=False)
            ]
        reach = max(reach, *(i + 1 for i, cell in enumerate(header) if cell))
    return Start(
        header,
        width,
        padding=max(width - reach, 0),
        first_line=next((number for number in numbers if number > after), 2**62),
        skipped=[line.number for i, line in enumerate(lines[:first]) if i != top],
        subheader=tuple(sorted({cell for row in subheaders for cell in row} - {""})),
    )


def sheet_table(
    name: str,
    unit: str,
    start: Start,
    head: list[Line],
    read: Callable[[Table], Iterator[Chunk]],
    options: ReadOptions,
    likely_decimal: str = ".",
) -> Table:
    """The table that begins at `start`, whose raw cells come from `read`."""
    names = column_names(start.header or [""] * start.width)
    table = Table(
        name,
        names,
        start.header is not None,
        lambda: _data_rows(table, read(table)),
        options,
        unit=unit,
        padding=start.padding,
        subheader=start.subheader,
    )
    if start.skipped:
        numbers = ", ".join(map(str, start.skipped))
        units = f"{unit}s" if len(start.skipped) > 1 else unit
        table.note(
            f"{name}: skipped {units} {numbers}, taken for a title, notes or more of the header."
        )
    cells = [cell for line in head if line.number >= start.first_line for cell in line.cells][:2000]
    table.first_words, table.likely_decimal = cells.copy, likely_decimal
    return table


def _data_rows(table: Table, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """The chunks without empty rows, repeats of the header, or a last row of totals."""
    held: list[Chunk] = []  # the last with a filled row, and any after it
    for chunk in chunks:
        if table.has_header and len(table.names) > 1:
            chunk = chunk.without(_rows_of(chunk, table.names))
        empty = _rows_of(chunk, [""] * len(table.names))
        if not empty.all():
            yield from held
            held = []
        chunk = chunk if table.keeps_empty_rows else chunk.without(empty)
        held += [chunk] if len(chunk.lines) else []
    if not held:
        return
    last = held[0]
    trailing = np.logical_and.accumulate(_rows_of(last, [""] * len(table.names))[::-1])[::-1]
    if trailing.sum() + sum(len(chunk.lines) for chunk in held[1:]) > 1 and not trailing.all():
        held = [last := last.without(trailing)]  # A spreadsheet's unused rows.
    if _ends_in_total(last) and (not table.keeps_empty_rows or _adds_up(last, table.decimal)):
        table.note(f"{table.name}: skipped {table.unit} {last.lines[-1]}, a row of totals.")
        held = [last.without(last.lines == last.lines[-1])]
    yield from held


def _rows_of(chunk: Chunk, words: list[str]) -> np.ndarray:
    same = np.ones(len(chunk.lines), bool)
    for cells, word in zip(chunk.columns, words, strict=True):
        if isinstance(cells, np.ndarray):
            same &= (cells != cells) & (word == "")
        else:
            same &= among(cells, text_cells([word]))
        if not same.any():
            break
    return same


def _ends_in_total(chunk: Chunk) -> bool:
    last = [spelt(cells[-1:])[0] for cells in chunk.columns]
    words = [i for i, cell in enumerate(last) if _is_word(cell)]
    if len(chunk.lines) < 3 or len(words) != 1 or not _TOTAL.fullmatch(last[words[0]]):
        return False
    return any(map(_is_value, last)) and spelt(chunk.columns[words[0]]).count(last[words[0]]) == 1


def _adds_up(chunk: Chunk, decimal: str) -> bool:
    """A row that is owed an answer may be of a company called Total."""
    columns = (read_amounts(cells, decimal).values for cells in chunk.columns)
    is_whole = chunk.lines[0] < HEAD_ROWS
    return not is_whole or any(np.isclose(np.nansum(c[:-1]), c[-1], 0.01) for c in columns)

"""Reading more rows for a known layout: to predict or to score."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from wirebrain.data.tables.cells import Flags, Floats, Integers, spelt, text_cells
from wirebrain.data.tables.labels import LabelLists, name_key
from wirebrain.data.tables.layout import Column, Layout
from wirebrain.data.tables.lists import read_lists
from wirebrain.data.tables.sources import open_table
from wirebrain.data.tables.spelling import ColumnCells, dates_of, numbers_of, tell_of_dress
from wirebrain.data.tables.table import CELLS_PER_CHUNK, Chunk, ReadOptions, Source, Table
from wirebrain.data.tables.texts import Texts, read_texts, with_texts
from wirebrain.errors import DataError, NotFoundError, counted, listing, suggestion
from wirebrain.messages import option


@dataclass(slots=True)
class Rows:
    """A chunk of rows, with `values` as in a `Dataset`.

    `targets` has NaN for a gap and -1 for an unseen class, and no columns unless asked for.
    `ids` are the cells to put beside the answers: those of id columns, or `with_input` of all.
    """

    values: Floats
    targets: Floats
    ids: dict[str, Any]
    lines: Integers
    notices: list[str]


def read_rows(
    source: Source,
    layout: Layout,
    options: ReadOptions | None = None,
    *,
    with_targets: bool = False,
    with_input: bool = False,
    with_empty: bool = False,
) -> Iterator[Rows]:
    """One row for each row of `source`, in order. A table with no rows gives one empty chunk.

    `with_empty`, a file's rows of nothing but gaps count too.
    """
    is_array = type(source) is np.ndarray and not (
        with_targets or with_input or (options and options.header)
    )
    if is_array and (rows := _plain_array(source, layout)):
        return iter((rows,))
    table = open_table(source, options, layout)
    table.keeps_empty_rows = with_empty
    return RowReader(table, layout, with_targets, with_input).rows()


def _plain_array(array: np.ndarray, layout: Layout) -> Rows | None:
    """A modest array with nothing to convert or remark on, spared a call for each column."""
    if array.ndim != 2 or array.dtype.kind not in "iuf" or array.size > CELLS_PER_CHUNK:
        return None
    if (positions := layout.number_positions.get(array.shape[1])) is None:
        return None
    values = array.take(positions, axis=1).astype(np.float64, copy=False)
    rows = Rows(values, np.empty((len(values), 0)), {}, np.arange(1, len(values) + 1), [])
    return rows if np.isfinite(values).all() else None


def match_columns(table: Table, layout: Layout, with_targets: bool) -> dict[str, int]:
    """Where the layout's columns are in the table."""
    needed = [column.name for column in layout.inputs]
    if with_targets:
        needed += dict.fromkeys(column.source or column.name for column in layout.targets)
    if table.has_header:
        places = _match_names(table, layout)
        missing = [name for name in needed if name not in places]
        if not missing:
            return places
        if layout.has_header or places:
            spare = [name for i, name in enumerate(table.names) if i not in places.values()]
            hint = suggestion(missing[0], spare) if spare else ""
            if not hint.startswith("Did"):
                hint = "Add what is missing; empty cells will do for inputs."
            if not places:
                hint = "If the first row is data, use " + option("header", False) + "."
            noun = "column" if len(missing) == 1 else "columns"
            raise NotFoundError(f"{table.name} lacks the {noun} {listing(missing)}. " + hint)
        table.note(f"The model's columns have no names, so those of {table.name} go by position.")
    width = len(table.names)
    fitting = {w: order for w, order in layout.orders.items() if all(n in order for n in needed)}
    for used in range(width, width - table.padding - 1, -1):
        if used in fitting:
            return fitting[used]
    raise DataError(
        f"{table.name} has {counted(width, 'column')}, matched by position, but the model needs "
        f"{' or '.join(map(str, sorted(fitting)))}. It reads {listing(needed)}."
    )


def _match_names(table: Table, layout: Layout) -> dict[str, int]:
    exact = {name: index for index, name in enumerate(table.names)}
    places = {
        column.name: exact.pop(column.name) for column in layout.columns if column.name in exact
    }
    alike: dict[str, list[int]] = {}
    for name, index in exact.items():
        alike.setdefault(name_key(name), []).append(index)
    for column in layout.columns:
        if column.name not in places and (found := alike.pop(name_key(column.name), None)):
            if len(found) > 1 and column.role == "input":
                raise DataError(
                    f'{table.name} has several columns that could be "{column.name}": '
                    f"{listing(table.names[i] for i in found)}. Rename or remove all but one."
                )
            places[column.name] = found[0]
    return places


class RowReader:
    """Turns a table's chunks into rows, and says each thing worth saying once."""

    def __init__(
        self, table: Table, layout: Layout, with_targets: bool, with_input: bool = False
    ) -> None:
        self.table, self.layout, self.with_input = table, layout, with_input
        self.targets = layout.targets if with_targets else ()
        self.places = match_columns(table, layout, with_targets)
        self.day_first: dict[int, bool | None] = {}
        self._said = 0
        self._lists: LabelLists | None = None
        self._texts: list[Texts] = []

    def rows(self) -> Iterator[Rows]:
        chunks = self.table.chunks()
        nothing = Chunk([text_cells([])] * len(self.table.names), np.empty(0, np.int64))
        for chunk in chain([next(chunks, nothing)], chunks):
            values, targets = self._read(self.layout.inputs, chunk), self._read(self.targets, chunk)
            news, self._said = self.table.notices[self._said :], len(self.table.notices)
            yield Rows(values, targets, self._copies(chunk), chunk.lines, news)

    def _copies(self, chunk: Chunk) -> dict[str, Any]:
        if not self.with_input:
            ids = (column.name for column in self.layout.ids if column.name in self.places)
            return {name: spelt(chunk.columns[self.places[name]]) for name in ids}
        names = self.table.names[: len(self.table.names) - self.table.padding]
        return {
            name: cells if isinstance(cells, np.ndarray) else spelt(cells)
            for name, cells in zip(names, chunk.columns, strict=False)
        }

    def _read(self, columns: tuple[Column, ...], chunk: Chunk) -> Floats:
        values, self._texts = np.empty((len(columns), len(chunk.lines))), []
        for place, column in enumerate(columns):
            index = self.places[column.source or column.name]
            source = ColumnCells(self.table, index, chunk.columns[index], chunk.lines)
            values[place] = self._column(column, source)
        found: Floats = with_texts(np.ascontiguousarray(values.T), *self._texts)
        return found

    def _column(self, column: Column, source: ColumnCells) -> Floats:
        if column.source:
            if self._lists is None or self._lists.cells is not source.cells:
                self._lists = LabelLists(source.cells, self.layout.label_separator)
            return self._lists.holding(column.label)
        strays = None
        if column.is_hashed:
            values, texts = read_texts(source.cells, column.separator)
            self._texts.append(texts)
        elif column.is_ordered:
            values, strays = self._ordered(column, source)
        else:
            values = _listed(column, source)
        if column.role == "input" and not column.has_gaps and (gaps := np.isnan(values)).any():
            gaps = gaps if strays is None else gaps & ~strays
            if gaps.any():
                place = f"{self.table.name}, {self.table.unit} {source.lines[gaps.argmax()]}"
                notice = f'{place}: column "{column.name}" has a gap, and had none in training.'
                self.table.note(notice, (source.place, "gap"))
        return values

    def _ordered(self, column: Column, source: ColumnCells) -> tuple[Floats, Flags]:
        table, index, cells, lines = source
        if column.kind == "date":
            dates = dates_of(source, column, self.day_first.get(index))
            values, strays = dates.values, dates.strays
            if not dates.doubtful.any():
                self.day_first[index] = dates.day_first
        else:
            amounts = numbers_of(source, column)[0]
            tell_of_dress(source, amounts, column)
            values, strays = amounts.values, amounts.strays
            table.check_finite(index, values, lines)
            if column.missing_code is not None:
                values = np.where(values == column.missing_code, np.nan, values)
        if strays.any():
            notice = table.about_strays(index, cells, lines, strays, column.kind)
            if strays.sum() >= 3 and np.isnan(values).all() and not column.has_gaps:
                raise DataError(f"{notice} In training it held {column.kind}s. Check the columns.")
            table.note(f"{notice} It counts as a gap.", (index, "stray"))
        return values, strays


def _listed(column: Column, source: ColumnCells) -> Floats:
    """A category, or a list of options."""
    if column.kind == "list":
        values, unseen = read_lists(source.cells, column.separator, column.vocabulary)
    else:
        unseen = (values := column.vocabulary.codes(source.cells)) < 0
    if unseen.any():
        what = "with an option that" if column.kind == "list" else "which"
        seldom = "seldom or " if column.has_rare else ""
        source.note("unseen", unseen, f", {what} training {seldom}never saw.")
    return values

"""Reading more rows for a known layout: to predict or to score."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from wirebrain.data.tables.cells import Floats, Integers, spelt
from wirebrain.data.tables.labels import LabelLists, name_key
from wirebrain.data.tables.layout import Column, Layout
from wirebrain.data.tables.sources import open_table
from wirebrain.data.tables.table import CELLS_PER_CHUNK, Chunk, ReadOptions, Source, Table
from wirebrain.errors import DataError, NotFoundError, counted, listing, suggestion
from wirebrain.messages import option


@dataclass(slots=True)
class Rows:
    """A chunk of rows, with `values` as in a `Dataset`.

    `targets` has NaN for a gap and -1 for an unseen class, and no columns unless asked for.
    """

    values: Floats
    targets: Floats
    ids: dict[str, list[str]]
    lines: Integers
    notices: list[str]


def read_rows(
    source: Source,
    layout: Layout,
    options: ReadOptions | None = None,
    *,
    with_targets: bool = False,
) -> Iterator[Rows]:
    """One row for each row of `source`, in order. A table with no rows gives one empty chunk."""
    is_array = type(source) is np.ndarray and not (with_targets or (options and options.header))
    if is_array and (rows := _plain_array(source, layout)):
        return iter((rows,))
    return RowReader(open_table(source, options, layout), layout, with_targets).rows()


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

    def __init__(self, table: Table, layout: Layout, with_targets: bool) -> None:
        self.table, self.layout = table, layout
        self.targets = layout.targets if with_targets else ()
        self.places = match_columns(table, layout, with_targets)
        self.said: set[tuple[str, str]] = set()
        self.notices: list[str] = []
        self.day_first: dict[str, bool | None] = {}
        self._lists: LabelLists | None = None

    def rows(self) -> Iterator[Rows]:
        empty = True
        for chunk in self.table.chunks():
            empty = False
            values, targets = self._read(self.layout.inputs, chunk), self._read(self.targets, chunk)
            ids = {name: spelt(chunk.columns[self.places[name]]) for name in self._id_names()}
            yield Rows(values, targets, ids, chunk.lines, self._news())
        if empty:
            values, targets = (
                np.empty((0, len(self.layout.inputs))),
                np.empty((0, len(self.targets))),
            )
            ids = {name: [] for name in self._id_names()}
            yield Rows(values, targets, ids, np.empty(0, np.int64), self._news())

    def _id_names(self) -> list[str]:
        return [column.name for column in self.layout.ids if column.name in self.places]

    def _news(self) -> list[str]:
        about_file = [notice for notice in self.table.notices if self._is_new("", notice)]
        news, self.notices = about_file + self.notices, []
        return news

    def _is_new(self, name: str, topic: str) -> bool:
        new = (name, topic) not in self.said
        self.said.add((name, topic))
        return new

    def _read(self, columns: tuple[Column, ...], chunk: Chunk) -> Floats:
        values = np.empty((len(columns), len(chunk.lines)))
        for place, column in enumerate(columns):
            values[place] = self._column(column, chunk)
        return np.ascontiguousarray(values.T)

    def _column(self, column: Column, chunk: Chunk) -> Floats:
        table, lines, name = self.table, chunk.lines, column.name
        index = self.places[column.source or name]
        cells = chunk.columns[index]
        if column.source:
            if self._lists is None or self._lists.cells is not cells:
                self._lists = LabelLists(cells, self.layout.label_separator)
            return self._lists.holding(column.label)
        strays = np.zeros(len(lines), bool)
        if column.kind == "category":
            values = column.vocabulary.codes(cells, table.decimal)
            if (values < 0).any() and self._is_new(name, "unseen"):
                cell = table.cite(index, cells, lines, int((values < 0).argmax()))
                self.notices.append(
                    f"{cell}, which training {'seldom or ' if column.has_rare else ''}never saw."
                )
        elif column.kind == "date":
            values, strays, self.day_first[name] = table.dates(
                index, cells, lines, self.day_first.get(name), column.day_first
            )
        else:
            values, strays = table.numbers(cells)
            table.check_finite(index, values, lines)
            if column.missing_code is not None:
                values = np.where(values == column.missing_code, np.nan, values)
        gaps = np.isnan(values) & ~strays
        if strays.any() and self._is_new(name, "stray"):
            notice = table.about_strays(index, cells, lines, strays, column.kind)
            if strays.sum() >= 3 and np.isnan(values).all() and not column.has_gaps:
                raise DataError(f"{notice} In training it held {column.kind}s. Check the columns.")
            self.notices.append(f"{notice} It counts as a gap.")
        if (
            column.role == "input"
            and not column.has_gaps
            and gaps.any()
            and self._is_new(name, "gap")
        ):
            self.notices.append(
                f'{table.name}, {table.unit} {lines[gaps.argmax()]}: column "{name}" has a gap, '
                "and had none in training."
            )
        return values

"""Sources whose cells have types: workbooks, Parquet, DataFrames, arrays, lists and dicts."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wirebrain.data.tables.cells import Cells, spell, text_cells
from wirebrain.data.tables.header import HEAD_ROWS, Line, find_start, sheet_table
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.table import (
    Chunk,
    ReadOptions,
    Source,
    Table,
    column_names,
    rows_per_chunk,
)
from wirebrain.errors import DataError, FileError, NotFoundError, counted, suggestion
from wirebrain.messages import option

LARGEST_WORKBOOK = 1 << 30
MOST_SHEET_CELLS = 100_000_000
_LABEL_TYPES = {"i": "int", "u": "int", "f": "float", "b": "bool"}


def _object_cells(values: Sequence[object]) -> Cells:
    if all(type(value) is float or (type(value) is str and not value) for value in values):
        return np.array([np.nan if value == "" else value for value in values], np.float64)
    return text_cells([spell(value) for value in values])


def _arrow_cells(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.utf8_trim_whitespace(array.cast(pa.large_string()).fill_null(""))
    whole = pa.types.is_integer(kind) and not array.null_count
    if whole or pa.types.is_floating(kind) or pa.types.is_timestamp(kind):
        return array.to_numpy(zero_copy_only=False)
    return _object_cells(array.to_pylist())


def _column_cells(values: Any) -> Cells:
    """The cells of a list, an array or a Series."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufM":
        return np.asarray(values)
    if getattr(dtype, "storage", None) == "pyarrow":
        return _arrow_cells(pa.array(values))
    return _object_cells(list(values))


def _label_type(values: Any) -> str:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind == "O":
        first = getattr(values, "iloc", values)[:100]
        kinds = {np.dtype(type(v)).kind for v in first if np.isscalar(v) and spell(v)}
        kind = kinds.pop() if len(kinds) == 1 else "O"
    return _LABEL_TYPES.get(kind, "text")


def _check_size(name: str, stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > LARGEST_WORKBOOK:
            raise FileError(f"{name} unpacks to over 1 GB. Save the table as CSV.")
        for part in archive.namelist():
            if not re.fullmatch(r"xl/worksheets/[^/]*\.xml", part):
                continue
            with archive.open(part) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
            # A sheet is held as a full rectangle, however few of its cells are filled.
            if corner:
                width = reduce(lambda total, letter: 26 * total + letter - 64, corner[1], 0)
                if width * int(corner[2]) > MOST_SHEET_CELLS:
                    raise FileError(
                        f"{name} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}. "
                        "Delete the rows and columns beyond the table, or save it as CSV."
                    )


def _choose_sheet(name: str, book: Any, wanted: str | int | None) -> tuple[Any, bool]:
    """The sheet, and whether it was a guess among several."""
    from python_calamine import SheetVisibleEnum

    names = book.sheet_names
    load = partial(book.get_sheet_by_name, load_merged_cells=False)
    if wanted is not None:
        choices = {str(i): s for i, s in enumerate(names, 1)} | {s.lower(): s for s in names}
        if str(wanted).lower() not in choices:
            raise NotFoundError(f'{name} has no sheet "{wanted}". {suggestion(str(wanted), names)}')
        return load(choices[str(wanted).lower()]), False
    shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(load, shown or names) if sheet.height]
    if not sheets:
        raise DataError(f"{name} is empty. Save the table again, with its rows.")
    # Notes and summaries are far smaller than the data that they come before.
    sizes = [sheet.height * sheet.width**2 for sheet in sheets]
    first = next(s for s, size in zip(sheets, sizes, strict=True) if 10 * size >= max(sizes))
    return first, len(sheets) > 1


def open_workbook(
    name: str, stream: IO[bytes], options: ReadOptions, layout: Layout | None
) -> Table:
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(stream):
            _check_size(name, stream)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        sheet, has_others = _choose_sheet(name, book, options.sheet)
        rows = sheet.to_python()
    except (
        calamine.CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        NotImplementedError,
        UnicodeError,
    ) as error:
        raise FileError(
            f"Cannot read {name} as a workbook: {error}. Save it again as xlsx or CSV."
        ) from error
    top = sheet.start[0] + 1 if sheet.start else 1
    head = [Line(n, [spell(cell) for cell in row]) for n, row in enumerate(rows[:HEAD_ROWS], top)]
    start = find_start(name, head, options.header, layout)

    def read(_: Table) -> Iterator[Chunk]:
        step = rows_per_chunk(start.width)
        for first in range(min(start.first_line - top, len(head)), len(rows), step):
            part = rows[first : first + step]
            columns = [_object_cells(values) for values in zip(*part, strict=True)]
            yield Chunk(columns, np.arange(len(part)) + first + top)

    table = sheet_table(name, "row", start, head, read, options)
    if has_others:
        table.note(
            f'{name}: read the sheet "{sheet.name}". Choose another with ' + option("sheet") + "."
        )
    return table


def open_parquet(name: str, opener: Callable[[], IO[bytes]], options: ReadOptions) -> Table:
    import pyarrow.parquet as pq

    @contextmanager
    def opened() -> Iterator[Any]:
        try:
            with opener() as stream:
                yield pq.ParquetFile(stream, pre_buffer=False, buffer_size=1 << 16)
        except (pa.ArrowException, OSError, ValueError) as error:
            problem = f"Cannot read {name} as Parquet: {error}. Copy or save it again."
            raise FileError(problem) from error

    with opened() as file:
        fields = [f for f in file.schema_arrow if not f.name.startswith("__index_level_")]
    names = [field.name for field in fields]

    def chunks() -> Iterator[Chunk]:
        done = 0
        with opened() as file:
            for batch in file.iter_batches(rows_per_chunk(len(names)), columns=names):
                lines = np.arange(len(batch)) + done + 1
                done += len(batch)
                yield Chunk([_arrow_cells(array) for array in batch.columns], lines)

    tests = {"int": pa.types.is_integer, "float": pa.types.is_floating, "bool": pa.types.is_boolean}
    types = {i: kind for i, f in enumerate(fields) for kind, test in tests.items() if test(f.type)}
    return Table(
        name, column_names(names), True, chunks, options, options.decimal, label_types=types
    )


def open_memory(source: Source, options: ReadOptions) -> Table:
    name = "The table"
    header, columns = _columns_of(source)
    lengths = sorted({len(column) for column in columns})
    if len(lengths) > 1:
        raise DataError(
            f"The columns must be equally long, but have {lengths[0]} to {lengths[-1]} values."
        )
    if options.header and header is None and lengths and lengths[0]:
        header, columns = [spell(c[0]) for c in columns], [c[1:] for c in columns]

    def chunks() -> Iterator[Chunk]:
        count, step = len(columns[0]), rows_per_chunk(len(columns))
        for first in range(0, count, step):
            parts = columns
            if count > step:
                parts = [getattr(c, "iloc", c)[first : first + step] for c in columns]
            yield Chunk([_column_cells(p) for p in parts], np.arange(len(parts[0])) + first + 1)

    names = column_names(header or [""] * len(columns))
    types = {index: _label_type(column) for index, column in enumerate(columns)}
    return Table(
        name, names, header is not None, chunks, options, options.decimal, label_types=types
    )


def _columns_of(source: Source) -> tuple[list[str] | None, list[Any]]:
    if hasattr(source, "iloc") and source.ndim == 1:  # A Series is one row.
        source = source.to_dict()
    if hasattr(source, "iloc"):
        labels = list(source.columns)
        header = None if labels == list(range(len(labels))) else list(map(str, labels))
        return header, [column for _, column in source.items()]
    if isinstance(source, Mapping):
        values = source.values()
        lone = [isinstance(v, str) or not hasattr(v, "__len__") for v in values]
        return list(map(str, source)), [
            [v] if one else v for v, one in zip(values, lone, strict=True)
        ]
    if isinstance(source, list | tuple) and source:
        if all(isinstance(row, Mapping) for row in source):
            keys = dict.fromkeys(key for row in source for key in row)
            return list(map(str, keys)), [[row.get(key) for row in source] for key in keys]
        if all(isinstance(row, list | tuple | np.ndarray) for row in source):
            for number, row in enumerate(source, 1):
                if len(row) != len(source[0]):
                    raise DataError(
                        f"Row {number} has {counted(len(row), 'value')}, but row 1 has "
                        f"{len(source[0])}. Give every row the same length, with None for a gap."
                    )
            return None, [list(column) for column in zip(*source, strict=True)]
    if hasattr(source, "column_names") or hasattr(source, "to_arrow"):
        return _columns_of(source.to_pandas())
    array = np.asarray(source) if hasattr(source, "__array__") else None
    if array is None or array.ndim != 2 or array.dtype.kind == "c":
        given = type(source).__name__ if array is None else f"{array.dtype} of shape {array.shape}"
        raise DataError(
            "A table is a path, a DataFrame, a dict of columns, or rows of real numbers or text "
            f"such as [[1, 2], [3, 4]], but this is {given}. Put a single row in a list."
        )
    return None, list((array.view(np.uint8) if array.dtype.kind == "b" else array).T)

"""Sources whose cells have types: Parquet, DataFrames, arrays, lists and dicts."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wirebrain.data.tables.cells import Cells, object_cells, spell
from wirebrain.data.tables.nesting import flattened, rows_in
from wirebrain.data.tables.table import (
    Chunk,
    ReadOptions,
    Source,
    Table,
    check_width,
    column_names,
    rows_per_chunk,
)
from wirebrain.errors import DataError, FileError, counted

_LABEL_TYPES = {"i": "int", "u": "int", "f": "float", "b": "bool"}


def _arrow_cells(array: Any) -> Cells:
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    kind = array.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pc.utf8_trim_whitespace(array.cast(pa.large_string()).fill_null(""))
    whole = pa.types.is_integer(kind) and not array.null_count
    if whole or pa.types.is_floating(kind) or pa.types.is_timestamp(kind):
        return array.to_numpy(zero_copy_only=False)
    return object_cells(array.to_pylist())


def _column_cells(values: Any) -> Cells:
    """The cells of a list, an array or a Series."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "iufM":
        return np.asarray(values)
    if getattr(dtype, "storage", None) == "pyarrow":
        return _arrow_cells(pa.array(values))
    return object_cells(list(values))


def _label_type(values: Any) -> str:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind == "O":
        first = getattr(values, "iloc", values)[:100]
        kinds = {np.dtype(type(v)).kind for v in first if np.isscalar(v) and spell(v)}
        kind = kinds.pop() if len(kinds) == 1 else "O"
    return _LABEL_TYPES.get(kind, "text")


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
    return Table(name, column_names(names), True, chunks, options, label_types=types)


def open_memory(source: Source, options: ReadOptions, name: str = "The table") -> Table:
    header, columns = _columns_of(name, source)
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

    def first_words() -> list[str]:
        wordy = (c for c in columns if getattr(getattr(c, "dtype", None), "kind", "O") in "OU")
        return [v for column in wordy for v in islice(column, 50) if isinstance(v, str)][:2000]

    has_header = header is not None
    return Table(name, names, has_header, chunks, options, "row", first_words, label_types=types)


def _one_row(row: Mapping[Any, Any]) -> dict[Any, Any]:
    """Beside single values, a column of one value is that value."""
    return {
        key: next(iter(value)) if _is_column(value) and len(value) == 1 else value
        for key, value in row.items()
    }


def _is_column(value: object) -> bool:
    return hasattr(value, "__len__") and not isinstance(value, str | dict) and np.iterable(value)


def _columns_of(name: str, source: Source) -> tuple[list[str] | None, list[Any]]:
    if hasattr(source, "iloc") and source.ndim == 1:  # A Series is one row.
        source = source.to_dict()
    if hasattr(source, "iloc"):
        labels = list(source.columns)
        header = None if labels == list(range(len(labels))) else list(map(str, labels))
        return header, [column for _, column in source.items()]
    if isinstance(source, Mapping):
        values = source.values()
        if any(isinstance(value, str) or not hasattr(value, "__len__") for value in values):
            source = [_one_row(source)]
        elif any(isinstance(value, dict) for value in values):
            source = rows_in(name, source)[0]
    if isinstance(source, Mapping):
        return list(map(str, source)), list(source.values())
    if isinstance(source, list | tuple) and source:
        if all(isinstance(row, Mapping) for row in source):
            rows = [flattened(name, row) for row in source]
            keys = dict.fromkeys(key for row in rows for key in row)
            check_width(name, len(keys))
            return list(keys), [[row.get(key) for row in rows] for key in keys]
        if all(isinstance(row, list | tuple | np.ndarray) for row in source):
            for number, row in enumerate(source, 1):
                if len(row) != len(source[0]):
                    raise DataError(
                        f"Row {number} has {counted(len(row), 'value')}, but row 1 has "
                        f"{len(source[0])}. Give every row the same length, with None for a gap."
                    )
            return None, [list(column) for column in zip(*source, strict=True)]
    if hasattr(source, "column_names") or hasattr(source, "to_arrow"):
        return _columns_of(name, source.to_pandas())
    array = np.asarray(source) if hasattr(source, "__array__") else None
    if array is None or array.ndim != 2 or array.dtype.kind == "c":
        given = type(source).__name__ if array is None else f"{array.dtype} of shape {array.shape}"
        raise DataError(
            "A table is a path, a DataFrame, a dict of columns, or rows of real numbers or text "
            f"such as [[1, 2], [3, 4]], but this is {given}. Put a single row in a list."
        )
    return None, list((array.view(np.uint8) if array.dtype.kind == "b" else array).T)

"""Answers as a workbook or a Parquet file, whose columns have types."""

import math
from contextlib import suppress
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wirebrain.data.tables.cells import spell
from wirebrain.data.tables.writing import Frames
from wirebrain.errors import DataError

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_575, 16_384, 32_767  # Excel's, below a header
EXACT_DIGITS = 15
_WHOLE = rf"(0|-?[1-9]\d{{0,{EXACT_DIGITS - 1}}})"
_TYPES = (
    (rf"^{_WHOLE}$", pa.int64()),
    (rf"^(-0|{_WHOLE})(\.\d+(e-\d+)?)?$", pa.float64()),
    (r"^(19|2\d)\d\d-\d\d-\d\d$", pa.date32()),
    (r"^(19|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?$", pa.timestamp("s")),
)


def _as_words(values: NDArray[Any]) -> Any:
    words = [value if isinstance(value, str) else spell(value) for value in values]
    return pa.array([word or None for word in words], pa.large_string())


def _part(values: NDArray[Any]) -> Any:
    is_typed = values.dtype.kind != "O" or set(map(type, values)) - {type(None)} in (
        {bool},
        {int},
        {float},
    )
    return pa.array(values, from_pandas=True) if is_typed else _as_words(values)


def _column(parts: list[Any], is_given: bool) -> Any:
    """Cells copied from a file get a type only if none of them loses anything by it."""
    if len({part.type for part in parts}) > 1:
        parts = [_as_words(part.to_numpy(zero_copy_only=False)) for part in parts]
        is_given = True
    column = pa.chunked_array(parts)
    if is_given and pa.types.is_large_string(column.type):
        for pattern, kind in _TYPES:
            if pc.all(pc.match_substring_regex(column, pattern)).as_py():
                with suppress(pa.ArrowInvalid):
                    typed = column.cast(kind)
                    are_versions = len(typed.unique()) < len(column.unique()) <= 20
                    return column if are_versions else typed
    return column


def _whole_table(frames: Frames, most_rows: float = math.inf) -> Any:
    columns: dict[str, list[Any]] = {}
    rows = 0
    for frame in frames:
        for name, values in frame.items():
            columns.setdefault(name, []).append(_part(np.asarray(values)))
        if (rows := rows + len(values)) > most_rows:
            raise DataError(f"A workbook holds {most_rows:,} rows. Write CSV or Parquet instead.")
    return pa.table(
        {name: _column(parts, not name.startswith("prediction")) for name, parts in columns.items()}
    )


def write_parquet(frames: Frames, stream: BinaryIO) -> None:
    import pyarrow.parquet as pq

    pq.write_table(_whole_table(frames), stream)


def write_xlsx(frames: Frames, stream: BinaryIO) -> None:
    import xlsxwriter

    table = _whole_table(frames, MOST_ROWS)
    if table.num_columns > MOST_COLUMNS:
        raise DataError(f"A workbook holds {MOST_COLUMNS:,} columns. Write CSV or Parquet instead.")
    with TemporaryDirectory() as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(stream, options)
        sheet, bold = book.add_worksheet("Answers"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        writers = [_cell_writer(book, sheet, name, table[name]) for name in table.column_names]
        for place, name in enumerate(table.column_names):
            is_time = pa.types.is_timestamp(table[name].type)
            sheet.set_column(place, place, min(max(len(name) + 3, 20 if is_time else 12), 40))
            sheet.write_string(0, place, name, bold)
        cells = (
            zip(*batch.to_pydict().values(), strict=True) for batch in table.to_batches(10_000)
        )
        for number, row in enumerate((row for part in cells for row in part), 1):
            for place, value in enumerate(row):
                if value is not None:
                    writers[place](number, place, value)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None


def _cell_writer(book: Any, sheet: Any, name: str, column: Any) -> Any:
    kind = column.type
    if pa.types.is_boolean(kind):
        return sheet.write_boolean
    if pa.types.is_date(kind) or pa.types.is_timestamp(kind):
        has_time = pc.any(pc.not_equal(column, column.cast(pa.date32()).cast(kind))).as_py()
        style = book.add_format({"num_format": "yyyy-mm-dd" + " hh:mm:ss" * bool(has_time)})
        return lambda *cell: sheet.write_datetime(*cell, style)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind):
        limit = 10**EXACT_DIGITS if pa.types.is_integer(kind) else math.inf
        if (pc.max(pc.abs(column)).as_py() or 0) < limit:
            return sheet.write_number
    elif (pc.max(pc.utf8_length(column.cast(pa.large_string()))).as_py() or 0) > LONGEST_CELL:
        raise DataError(
            f'Column "{name}" has a cell of over {LONGEST_CELL:,} characters, which a workbook '
            "cannot hold. Write CSV or Parquet instead."
        )

    def write_text(row: int, place: int, value: Any) -> None:
        text = value if isinstance(value, str) else spell(value)
        if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for XML
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, place, text)

    return write_text

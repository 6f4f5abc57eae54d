"""CSV output in which no text can run as a spreadsheet formula."""

from collections.abc import Iterable
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wirebrain.data.tables.cells import Cells, spell, text_cells

_FORMULA = r"^(\s*[-+=@]|[\t\r])"
_HARMLESS = r"^[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?)?$"
_ROWS_AT_ONCE = 65_536


def write_csv(frames: Iterable[Any], stream: BinaryIO) -> None:
    """Write DataFrames with the same columns as one UTF-8 file with one header."""
    for number, frame in enumerate(frames):
        if number == 0:
            _write_lines([_guarded(text_cells([str(name)])) for name in frame.columns], stream)
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            part = frame.iloc[first : first + _ROWS_AT_ONCE]
            _write_lines([_cells(column) for _, column in part.items()], stream)


def _cells(column: Any) -> Cells:
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.large_string()).fill_null("")
    if getattr(column.dtype, "storage", None) == "pyarrow" and column.dtype.kind in "OU":
        return _guarded(pa.array(column).cast(pa.large_string()).fill_null(""))
    values = column.to_numpy(object)
    return _guarded(text_cells([v if isinstance(v, str) else spell(v) for v in values]))


def _join(*parts: Cells | str, between: str = "") -> Cells:
    texts = [
        pa.scalar(p, pa.large_string()) if isinstance(p, str) else p for p in (*parts, between)
    ]
    return pc.binary_join_element_wise(*texts)


def _guarded(cells: Cells) -> Cells:
    matches = pc.match_substring_regex
    formulas = pc.and_not(matches(cells, _FORMULA), matches(cells, _HARMLESS))
    cells = pc.if_else(formulas, _join("'", cells), cells)
    # Spreadsheets in some countries split lines at semicolons or tabs.
    quoted = _join('"', pc.replace_substring(cells, '"', '""'), '"')
    return pc.if_else(matches(cells, '[",;\t\r\n]'), quoted, cells)


def _write_lines(columns: list[Cells], stream: BinaryIO) -> None:
    lines = _join(*columns, between=",")
    if len(columns) == 1:  # Readers would skip an empty line.
        lines = pc.replace_substring_regex(lines, "^$", '""')
    lines = _join(lines, "\n")
    for part in getattr(lines, "chunks", [lines]):
        if len(part):
            _, offsets, content = part.buffers()
            first, last = np.frombuffer(offsets, np.int64, len(part) + 1, 8 * part.offset)[[0, -1]]
            stream.write(memoryview(content)[first:last])

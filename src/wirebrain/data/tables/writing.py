"""Answers as CSV, xlsx or Parquet, in which no text can run as a spreadsheet formula."""

import codecs
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from wirebrain.data.folders import suffix_of
from wirebrain.data.tables.cells import Cells, spell, text_cells

_FORMULA = r"^(\s*[-+=@]|[\t\r])"
_HARMLESS = r"^[-+]([\d.,]+([eE][-+]?\d+|%)?)?$"
_ROWS_AT_ONCE, _SPOOLED = 65_536, 16 << 20

Frames = Iterable[Mapping[str, NDArray[Any]]]  # chunks of the same named columns


def write_table(frames: Frames, stream: BinaryIO, name: str) -> None:
    """Write a file in the format that its name says. Any other name gets CSV."""
    if (suffix := suffix_of(name)) in (".xlsx", ".parquet"):
        from wirebrain.data.tables import typed_writing

        write = typed_writing.write_xlsx if suffix == ".xlsx" else typed_writing.write_parquet
        write(frames, stream)
        return
    # Excel needs a byte-order mark to read accents, but some programs trip over one.
    with tempfile.SpooledTemporaryFile(_SPOOLED) as spool:
        write_csv(frames, spool)  # type: ignore[arg-type]
        spool.seek(0)
        if not all(map(bytes.isascii, iter(lambda: spool.read(_SPOOLED), b""))):
            stream.write(codecs.BOM_UTF8)
        spool.seek(0)
        shutil.copyfileobj(spool, stream)


def write_csv(frames: Frames, stream: BinaryIO) -> None:
    """Write chunks of named columns as one UTF-8 file with one header."""
    for number, frame in enumerate(frames):
        names = list(frame)
        if number == 0:
            _write_lines([_guarded(text_cells([str(name)])) for name in names], stream)
        columns = [np.asarray(frame[name]) for name in names]
        for first in range(0, len(columns[0]), _ROWS_AT_ONCE):
            _write_lines([_cells(c[first : first + _ROWS_AT_ONCE]) for c in columns], stream)


def _text(text: str) -> Any:
    return text_cells([text]).cast(pa.large_string())[0]


def _cells(values: NDArray[Any]) -> Cells:
    if values.dtype.kind not in "iuf":
        cells = values if values.dtype.kind in "Mm" else values.tolist()
        return _guarded(text_cells([v if isinstance(v, str) else spell(v) for v in cells]))
    # Built from buffers, because `pa.array` and `pa.scalar` would spend 0.3 s importing pandas.
    buffers = np.packbits(~np.isnan(values), bitorder="little"), np.ascontiguousarray(values)
    kind = pa.from_numpy_dtype(values.dtype)
    numbers = pa.Array.from_buffers(kind, len(values), list(map(pa.py_buffer, buffers)))
    return pc.coalesce(numbers.cast(pa.large_string()), _text(""))


def _join(*parts: Cells | str, between: str = "") -> Cells:
    texts = [_text(p) if isinstance(p, str) else p for p in (*parts, between)]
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
            rest = memoryview(content)[first:last]
            while rest:  # An unbuffered stream may take only a part, as when its disk fills up.
                rest = rest[stream.write(rest) :]

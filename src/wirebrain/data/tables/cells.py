"""A run of one column's cells: Arrow text, or a NumPy array where the source had types.

Arrow's own conversions from lists and to NumPy import pandas, which would be a third of the time
of `wirebrain predict`. So arrays go in as plain buffers, and come out by DLPack.
"""

import datetime
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Cells: TypeAlias = Any
Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]


def text_cells(words: Sequence[str]) -> Cells:
    encoded = [word.encode(errors="replace") for word in words]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers)


def as_numpy(array: Any) -> NDArray[Any]:
    """A read-only view of an Arrow array of numbers without nulls."""
    return np.from_dlpack(array)


def among(cells: Cells, words: Cells) -> Flags:
    return as_numpy(pc.is_in(cells, value_set=words).cast(pa.uint8())).view(bool)


def select(cells: Cells, wanted: Flags) -> Cells:
    if wanted.all():
        return cells
    if isinstance(cells, np.ndarray):
        return cells[wanted]
    bits = pa.py_buffer(np.packbits(wanted, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(wanted), [None, bits]))


def joined(parts: Sequence[Cells]) -> Cells:
    if len(parts) == 1:
        return parts[0]
    typed = [isinstance(part, np.ndarray) for part in parts]
    if all(typed):
        return np.concatenate(parts)
    return pa.concat_arrays(
        [text_cells(spelt(part)) if t else part for part, t in zip(parts, typed, strict=True)]
    )


def spell(value: object) -> str:
    """A typed value as a person would write it in a cell."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float | np.floating):
        return "" if value != value else str(value).removesuffix(".0")
    if value is None or (text := str(value)) in ("NaT", "<NA>"):
        return ""
    if isinstance(value, np.datetime64):
        return spell(value.astype("datetime64[us]").item())
    return text.removesuffix(" 00:00:00") if isinstance(value, datetime.date) else text


def spelt(cells: Cells) -> list[str]:
    if isinstance(cells, np.ndarray):
        return [spell(value) for value in cells]
    return list(cells.to_pylist())


def distinct(cells: Cells) -> tuple[list[str], Integers]:
    """The different spellings, and each cell's index among them."""
    if isinstance(cells, np.ndarray):
        values, codes = np.unique(cells, return_inverse=True)
        return spelt(values), codes
    encoded = pc.dictionary_encode(cells)
    return encoded.dictionary.to_pylist(), as_numpy(encoded.indices).astype(np.int64)

"""A run of one column's cells: Arrow text, or a NumPy array where the source had types.

Arrow's own conversions from lists and to NumPy import pandas, which would be a third of the time
of `wirebrain predict`. So arrays go in as plain buffers, and come out by DLPack.
"""

import datetime
import math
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

LIST_SEPARATOR = ";"
_NUMBERS, _NOT_NUMBERS = (int, float, np.integer, np.floating), (bool, np.timedelta64)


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


def has_empty(cells: Cells) -> bool:
    return not as_numpy(pc.binary_length(cells)).all()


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
    if isinstance(value, list | tuple | set) or (isinstance(value, np.ndarray) and value.ndim):
        return LIST_SEPARATOR.join(map(spell, value))
    if isinstance(value, np.timedelta64):
        return spell(value.astype("timedelta64[us]").item())
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds()), 6), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}".rstrip("0").rstrip(".")
        return "-" * (value.total_seconds() < 0) + clock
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


def object_cells(values: Sequence[object]) -> Cells:
    """Numbers stay numbers, so that no decimal mark can be misread in them."""
    kinds = set(map(type, values))
    if kinds == {float}:
        return np.array(values)
    if (numbers := _as_numbers(values, kinds)) is not None:
        return numbers
    return text_cells([_unmistakable(v) if isinstance(v, float) else spell(v) for v in values])


def _as_numbers(values: Sequence[object], kinds: set[type]) -> Cells | None:
    gap_kinds = kinds & {str, type(None)}
    if not all(issubclass(k, _NUMBERS) and k not in _NOT_NUMBERS for k in kinds - gap_kinds):
        return None
    if not kinds or (str in kinds and any(value for value in values if type(value) is str)):
        return None
    numbers = np.array([math.nan if v is None or type(v) is str else v for v in values])
    are_rounded = numbers.dtype.kind == "f" and int in kinds and (abs(numbers) >= 2**53).any()
    return numbers if numbers.dtype.kind in "iuf" and not are_rounded else None


def _unmistakable(number: float) -> str:
    """1.234 could be a thousand and more, but 1.2340 cannot."""
    word = spell(number)
    return word + "0" if word[-4:-3] == "." and 1 <= abs(number) < 1000 else word

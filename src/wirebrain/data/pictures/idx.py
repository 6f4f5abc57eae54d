"""IDX, the format of MNIST: a short header, then one array. Plain or gzipped."""

import gzip
import io
import math
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures.decoding import MAX_PIXELS, Pixels
from wirebrain.errors import FileError

MAX_BYTES = 2**31
MAX_PICTURES = 10_000_000
_BLOCK_BYTES = 2**22
_MOST_DEFLATION = 1032  # No gzip stream unpacks to more than this many times its size.
_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx_pictures(path: Path) -> bool:
    """Whether the file starts as an IDX file of grey or colour pictures does."""
    try:
        with _opened(path) as stream:
            start = stream.read(4)
    except FileError:
        return False
    return len(start) == 4 and start[:2] == b"\0\0" and start[2] in _TYPES and start[3] in (3, 4)


def picture_blocks(path: Path) -> Iterator[Pixels]:
    """The pictures in order, a few megabytes at a time, as (n, height, width[, channels])."""
    with _opened(path) as stream:
        dtype, shape = _header(stream, path)
        if dtype != np.uint8 or len(shape) < 3 or shape[3:] > (4,):
            raise FileError(
                f"{path} holds {dtype.name} values in the shape {shape}. Pictures must be "
                "unsigned bytes, (n, height, width) or (n, height, width, channels)."
            )
        yield from _blocks(stream, path, dtype, shape)


def read_labels(path: Path, count: int) -> NDArray[Any]:
    """The labels of `count` pictures."""
    with _opened(path) as stream:
        dtype, shape = _header(stream, path)
        if len(shape) != 1:
            raise FileError(f"{path} is not a list of labels. Name the IDX label file.")
        if shape[0] != count:
            raise FileError(
                f"{path} has {shape[0]:,} labels, but there are {count:,} pictures. "
                "Use the label file that belongs to them."
            )
        return np.concatenate(list(_blocks(stream, path, dtype, shape)))


def find_labels(pictures: Path) -> Path:
    """The label file beside a picture file: x-images-idx3-ubyte has x-labels-idx1-ubyte."""
    name = re.sub("idx[34]", "idx1", re.sub("image(s?)", r"label\1", pictures.name))
    name = name.removesuffix(".gz")
    for candidate in (pictures.with_name(name), pictures.with_name(name + ".gz")):
        if candidate.is_file() and not is_idx_pictures(candidate):
            return candidate
    raise FileError(
        f"No labels were found for {pictures}. Keep both files in one folder, "
        "named like train-images-idx3-ubyte and train-labels-idx1-ubyte."
    )


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with path.open("rb") as file:
            if file.peek(2).startswith(b"\x1f\x8b"):
                with gzip.GzipFile(fileobj=file) as unpacked:
                    yield unpacked
            else:
                yield file
    except (OSError, EOFError, zlib.error, struct.error) as error:
        raise FileError(f"{path} cannot be read ({error}). Copy it again.") from error


def _header(stream: io.BufferedIOBase, path: Path) -> tuple[np.dtype[Any], tuple[int, ...]]:
    zero, code, rank = struct.unpack(">HBB", stream.read(4))
    if zero or code not in _TYPES or not 1 <= rank <= 4:
        raise FileError(f"{path} is not an IDX file of pictures or labels. Check the name.")
    dtype, shape = np.dtype(_TYPES[code]), struct.unpack(f">{rank}I", stream.read(4 * rank))
    size = math.prod(shape) * dtype.itemsize
    if not size:
        raise FileError(f"{path} is empty: its header gives the shape {shape}.")
    if size > path.stat().st_size * (_MOST_DEFLATION if isinstance(stream, gzip.GzipFile) else 1):
        raise _wrong_length(path, "less")
    if size > MAX_BYTES or shape[0] > MAX_PICTURES or math.prod(shape[1:3]) > MAX_PIXELS:
        raise FileError(
            f"{path} is too large: the limits are {MAX_BYTES // 2**30} GiB, {MAX_PICTURES:,} "
            f"pictures and {MAX_PIXELS:,} pixels in each. Split it."
        )
    return dtype, shape


def _blocks(
    stream: io.BufferedIOBase, path: Path, dtype: np.dtype[Any], shape: tuple[int, ...]
) -> Iterator[NDArray[Any]]:
    """Memory is taken as the data arrives, never on the word of the header."""
    item_bytes = math.prod(shape[1:]) * dtype.itemsize
    step = max(1, _BLOCK_BYTES // item_bytes)
    for start in range(0, shape[0], step):
        wanted = min(step, shape[0] - start) * item_bytes
        block = stream.read(wanted)
        if len(block) < wanted:
            raise _wrong_length(path, "less")
        yield np.frombuffer(block, dtype).reshape(-1, *shape[1:])
    if stream.read(1):  # Reading to the end also makes gzip verify its checksum.
        raise _wrong_length(path, "more")


def _wrong_length(path: Path, amount: str) -> FileError:
    return FileError(f"{path} is damaged: it holds {amount} than its header says. Copy it again.")

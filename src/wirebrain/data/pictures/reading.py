"""Many pictures at once, decoded on all cores, as a stream of batches."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures import idx
from wirebrain.data.pictures.decoding import MAX_PIXELS, Pixels, quiet_pillow, to_bytes
from wirebrain.data.pictures.lists import list_in_file
from wirebrain.data.pictures.preparation import Preparer
from wirebrain.data.pictures.sources import (
    Entry,
    is_idx,
    is_list,
    is_stack,
    list_entries,
)
from wirebrain.engine.threads import spread, usable_cores
from wirebrain.errors import DataError, WirebrainError

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class PictureBatch:
    """Prepared pictures. One that is not `readable` keeps its row, all 0, and has a notice."""

    files: tuple[str, ...]
    sources: NDArray[Any]
    pixels: NDArray[Any]
    readable: NDArray[np.bool_]
    blank: NDArray[np.bool_]
    notices: tuple[str, ...]


def read_unlabelled(source: Any, preparation: Preparer) -> Iterator[PictureBatch]:
    """Stream files, folders, IDX files, arrays, PIL images, a list of those, or a table of them."""
    if is_stack(source):
        yield from stack_batches([checked_stack(source)], "picture", preparation)
        return
    listed = list_in_file(source)
    entries = listed.read(None)[0] if listed else list_entries(source)
    if not entries:
        where = "the list" if is_list(source) else source
        raise DataError(f"There are no pictures in {where}. Give picture files or their folder.")
    for packed, run in groupby(entries, key=lambda entry: is_idx(entry.picture)):
        if packed:
            for name, path in run:
                yield from stack_batches(idx.picture_blocks(path), name, preparation)
        else:
            yield from entry_batches(list(run), preparation)


def checked_stack(values: NDArray[Any]) -> Pixels:
    shape = values.shape
    if values.ndim not in (3, 4) or not values.size or shape[3:] > (4,):
        raise DataError(
            f"The pictures have the shape {shape}. Give (n, height, width), "
            "or (n, height, width, channels) with up to 4 channels."
        )
    if shape[1] * shape[2] > MAX_PIXELS:
        raise DataError(f"The pictures have more than {MAX_PIXELS:,} pixels each. Shrink them.")
    return to_bytes(values)


def entry_batches(entries: Sequence[Entry], preparation: Preparer) -> Iterator[PictureBatch]:
    step = preparation.batch_size
    for start in range(0, len(entries), step):
        part = entries[start : start + step]
        outcomes = on_all_cores(lambda one: preparation.begin(one.picture, one.name), part)
        nothing: NDArray[Any] = np.zeros(preparation.shape, preparation.dtype)
        pixels = preparation.finish([nothing if isinstance(one, str) else one for one in outcomes])
        readable = np.array([not isinstance(one, str) for one in outcomes])
        yield PictureBatch(
            tuple(entry.name for entry in part),
            np.fromiter((entry.picture for entry in part), object),
            pixels,
            readable,
            readable & preparation.is_blank(pixels),
            tuple(one for one in outcomes if isinstance(one, str)),
        )


def stack_batches(
    stacks: Iterable[Pixels], name: object, preparation: Preparer
) -> Iterator[PictureBatch]:
    step, done = preparation.batch_size, 0
    for stack in stacks:
        for start in range(0, len(stack), step):
            part = stack[start : start + step]
            shares = np.array_split(part, min(usable_cores(), len(part)))
            pixels = np.concatenate(spread(preparation.prepare_stack, shares, len(shares)))
            files = tuple(f"{name} {done + row + 1}" for row in range(len(part)))
            done += len(part)
            readable = np.ones(len(part), dtype=bool)
            yield PictureBatch(
                files, np.fromiter(part, object), pixels, readable, preparation.is_blank(pixels), ()
            )


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | str]:
    """The result for each item, or the message of the error that it raised."""

    def attempt(item: Item) -> Result | str:
        try:
            return work(item)
        except WirebrainError as error:
            return str(error)  # The error itself would keep the decoder's memory alive.

    with quiet_pillow():
        return spread(attempt, items, usable_cores())

"""Many pictures at once, decoded on all cores: a labelled set, or a stream of batches."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures import idx
from wirebrain.data.pictures.choosing import Size, choose, glance
from wirebrain.data.pictures.decoding import MAX_PIXELS, Pixels, quiet_pillow, to_bytes
from wirebrain.data.pictures.lists import list_in_file, list_in_folder
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.data.pictures.sources import (
    Entry,
    is_idx,
    is_list,
    is_stack,
    list_classes,
    list_entries,
)
from wirebrain.data.sorting import natural_order
from wirebrain.engine.threads import spread, usable_cores
from wirebrain.errors import DataError, OptionError, WirebrainError, counted, listing
from wirebrain.messages import option

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_SET_BYTES = 2**32
_SAMPLE = 100
_BATCH_PICTURES, _BATCH_BYTES = 1024, 2**24
_MOST_NOTICES = 20


@dataclass(frozen=True, eq=False)
class PictureSet:
    """Prepared pictures (n, height, width, channels), and each one's index into `classes`."""

    preparation: Preparation
    pixels: Pixels
    classes: tuple[str, ...]
    labels: NDArray[np.int64]
    files: tuple[str, ...]
    notices: tuple[str, ...]
    reason: str


@dataclass(frozen=True, eq=False)
class PictureBatch:
    """Prepared pictures. One that is not `readable` keeps its row, all 0, and has a notice."""

    files: tuple[str, ...]
    pixels: Pixels
    readable: NDArray[np.bool_]
    blank: NDArray[np.bool_]
    notices: tuple[str, ...]


def read_unlabelled(source: Any, preparation: Preparation) -> Iterator[PictureBatch]:
    """Stream files, folders, IDX files, arrays, PIL images, a list of those, or a table of them."""
    if is_stack(source):
        yield from _stack_batches([_checked_stack(source)], "picture", preparation)
        return
    listed = list_in_file(source)
    entries = listed.read(None)[0] if listed else list_entries(source)
    if not entries:
        where = "the list" if is_list(source) else source
        raise DataError(f"There are no pictures in {where}. Give picture files or their folder.")
    for packed, run in groupby(entries, key=lambda entry: is_idx(entry.picture)):
        if packed:
            for name, path in run:
                yield from _stack_batches(idx.picture_blocks(path), name, preparation)
        else:
            yield from _entry_batches(list(run), preparation)


def read_labelled(
    source: Any,
    *,
    kind: str | None = None,
    size: Size | None = None,
    preparation: Preparation | None = None,
    classes: Sequence[str] = (),
    labels: Any = None,
    target: Any = None,
) -> PictureSet:
    """Read a folder of class folders, an IDX file, {class: pictures}, or pictures with `labels`.

    A table that names pictures may give their classes, in its column `target`.
    `kind` and `size`, a side or (height, width), override what is chosen from the pictures.
    A model that goes on learning gives its `preparation` and `classes`, which keep their indices.
    """
    if preparation and (kind not in (None, preparation.kind) or size is not None):
        raise OptionError(f"This model reads {preparation}. Train a new one to change that.")
    pictures, names, notices = _gather(source, labels, target)
    _check_classes(names, classes)
    reason = "as the model was trained"
    if preparation is None:
        preparation, reason = _choose(pictures, names, kind, size)
    if len(names) * int(np.prod(preparation.shape)) > MAX_SET_BYTES:
        raise DataError(
            f"{counted(len(names), 'picture')} as {preparation} would take more than "
            f"{MAX_SET_BYTES // 2**30} GiB. Use a smaller size or fewer pictures."
        )
    if isinstance(pictures, list):
        batches = _entry_batches(pictures, preparation)
    else:
        batches = _stack_batches([pictures], source if is_idx(source) else "picture", preparation)

    pixels = np.empty((len(names), *preparation.shape), np.uint8)
    files: list[str] = []
    readable: list[bool] = []
    blanks: list[str] = []
    damaged: list[str] = []
    for batch in batches:
        rows = np.flatnonzero(batch.readable)
        pixels[len(files) : len(files) + len(rows)] = batch.pixels[rows]
        files += [batch.files[row] for row in rows]
        readable += batch.readable.tolist()
        blanks += [batch.files[row] for row in np.flatnonzero(batch.blank)]
        damaged += batch.notices
    kept = [name for name, good in zip(names, readable, strict=True) if good]
    if lost := set(names) - set(kept):
        name = min(lost, key=natural_order)
        first = damaged[readable[: names.index(name)].count(False)]
        raise DataError(f'No picture of the class "{name}" can be read. {first}')
    notices += [f"Left out: {notice}" for notice in damaged[:_MOST_NOTICES]]
    if len(damaged) > _MOST_NOTICES:
        notices.append(f"In all, {len(damaged):,} pictures that cannot be read were left out.")
    if blanks:
        notices.append(f"No ink was found in {listing(blanks, most=5)}.")
    order = (*classes, *sorted(set(kept) - set(classes), key=natural_order))
    index = {name: number for number, name in enumerate(order)}
    numbers = np.array([index[name] for name in kept], np.int64)
    return PictureSet(
        preparation, pixels[: len(files)], order, numbers, tuple(files), tuple(notices), reason
    )


def _gather(
    source: Any, labels: Any, target: Any
) -> tuple[Pixels | list[Entry], list[str], list[str]]:
    """The pictures, still unprepared; the class of each; and notices."""
    if is_idx(source):
        path = Path(source)
        given = idx.find_labels(path) if labels is None else labels
        stack = np.concatenate(list(idx.picture_blocks(path)))
        return stack, _label_names(given, len(stack)), []
    if labels is None:
        return labelled_entries(source, target)
    if isinstance(source, np.ndarray):
        return _checked_stack(source), _label_names(labels, len(source)), []
    if not is_list(source):
        raise OptionError("Labels go with an IDX file, an array or a list. Leave them out here.")
    entries = [
        Entry(str(item) if isinstance(item, str | os.PathLike) else f"picture {number}", item)
        for number, item in enumerate(source, 1)
    ]
    return entries, _label_names(labels, len(entries)), []


def labelled_entries(source: Any, target: Any) -> tuple[list[Entry], list[str], list[str]]:
    """As `_gather`, where subfolders, a dictionary or a table give the classes."""
    if listed := list_in_file(source) or list_in_folder(source, target is not None):
        return listed.labelled(target)
    groups, notices = list_classes(source)
    if target is not None:
        raise OptionError(
            option("target")
            + " does not apply to pictures, unless a table lists them. Leave it out."
        )
    if empty := [name for name, group in groups.items() if not group]:
        raise DataError(
            f"There are no pictures in the class {listing(empty)}. Add some, or remove it."
        )
    order = sorted(groups, key=natural_order)
    entries = [entry for name in order for entry in groups[name]]
    return entries, [name for name in order for _ in groups[name]], notices


def _label_names(labels: Any, count: int) -> list[str]:
    if isinstance(labels, str | os.PathLike):
        labels = idx.read_labels(Path(labels), count)
    values = np.asarray(labels, dtype=object)
    if values.shape != (count,):
        raise DataError(
            f"There are {counted(count, 'picture')}, but the labels have the shape "
            f"{values.shape}. Give one label for each picture."
        )
    for number, value in enumerate(values, 1):
        if value is None or (isinstance(value, float) and np.isnan(value)):
            raise DataError(f"Picture {number:,} has no label. Give it one, or leave it out.")
    return [str(value) for value in values]


def _check_classes(names: Sequence[str], known: Sequence[str]) -> None:
    if not names:
        raise DataError("There are no pictures. Give some for each class.")
    if len(set(names)) == 1 and not len(known):
        raise DataError(
            f'All the pictures are of one class, "{names[0]}", so there is nothing to tell apart. '
            "Add pictures of a second class; in a folder, each class has its own subfolder."
        )


def _checked_stack(values: NDArray[Any]) -> Pixels:
    shape = values.shape
    if values.ndim not in (3, 4) or not values.size or shape[3:] > (4,):
        raise DataError(
            f"The pictures have the shape {shape}. Give (n, height, width), "
            "or (n, height, width, channels) with up to 4 channels."
        )
    if shape[1] * shape[2] > MAX_PIXELS:
        raise DataError(f"The pictures have more than {MAX_PIXELS:,} pixels each. Shrink them.")
    return to_bytes(values)


def _choose(
    pictures: Pixels | list[Entry], names: Sequence[str], kind: str | None, size: Size | None
) -> tuple[Preparation, str]:
    """Choose from a sample that takes from each class in turn."""
    shuffled = np.random.default_rng(0).permutation(len(names))
    turns = {name: count() for name in set(names)}
    rows = shuffled[np.argsort([next(turns[names[row]]) for row in shuffled], kind="stable")]
    for start in range(0, len(rows), _SAMPLE):
        sample = [
            pictures[row] if isinstance(pictures, list) else Entry("A picture", pictures[row])
            for row in rows[start : start + _SAMPLE]
        ]
        outcomes = _on_all_cores(lambda entry: glance(entry.picture, entry.name), sample)
        if glances := [one for one in outcomes if not isinstance(one, str)]:
            return choose(glances, kind, size)
    raise DataError(f"None of the pictures can be read. {outcomes[0]}")


def _batch_size(preparation: Preparation) -> int:
    return min(_BATCH_PICTURES, 1 + _BATCH_BYTES // int(np.prod(preparation.shape)))


def _entry_batches(entries: Sequence[Entry], preparation: Preparation) -> Iterator[PictureBatch]:
    step = _batch_size(preparation)
    for start in range(0, len(entries), step):
        part = entries[start : start + step]
        outcomes = _on_all_cores(lambda one: preparation.begin(one.picture, one.name), part)
        nothing = np.zeros(preparation.shape, np.uint8)
        pixels = preparation.finish([nothing if isinstance(one, str) else one for one in outcomes])
        readable = np.array([not isinstance(one, str) for one in outcomes])
        yield PictureBatch(
            tuple(entry.name for entry in part),
            pixels,
            readable,
            readable & preparation.is_blank(pixels),
            tuple(one for one in outcomes if isinstance(one, str)),
        )


def _stack_batches(
    stacks: Iterable[Pixels], name: object, preparation: Preparation
) -> Iterator[PictureBatch]:
    step, done = _batch_size(preparation), 0
    for stack in stacks:
        for start in range(0, len(stack), step):
            part = stack[start : start + step]
            shares = np.array_split(part, min(usable_cores(), len(part)))
            pixels = np.concatenate(spread(preparation.prepare_stack, shares, len(shares)))
            files = tuple(f"{name} {done + row + 1}" for row in range(len(part)))
            done += len(part)
            readable = np.ones(len(part), dtype=bool)
            yield PictureBatch(files, pixels, readable, preparation.is_blank(pixels), ())


def _on_all_cores(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result | str]:
    """The result for each item, or the message of the error that it raised."""

    def attempt(item: Item) -> Result | str:
        try:
            return work(item)
        except WirebrainError as error:
            return str(error)  # The error itself would keep the decoder's memory alive.

    with quiet_pillow():
        return spread(attempt, items, usable_cores())

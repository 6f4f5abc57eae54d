"""Pictures with their classes: gathered first, and prepared once it is known how."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures import idx
from wirebrain.data.pictures.choosing import Choice, Size, choose, glance
from wirebrain.data.pictures.decoding import Pixels
from wirebrain.data.pictures.lists import list_in_file, list_in_folder
from wirebrain.data.pictures.preparation import Preparation, Preparer
from wirebrain.data.pictures.reading import (
    checked_stack,
    entry_batches,
    on_all_cores,
    stack_batches,
)
from wirebrain.data.pictures.sources import Entry, is_idx, is_list, list_classes
from wirebrain.data.sorting import natural_order, with_new_names
from wirebrain.engine.arrays import Indices
from wirebrain.errors import DataError, OptionError, counted, listing
from wirebrain.messages import Watch, option

MAX_SET_BYTES = 2**32
_SAMPLE = 100
_MOST_NOTICES = 20


@dataclass(frozen=True, eq=False)
class PictureSet:
    """Prepared pictures, what each was made from, and each one's index into `classes`."""

    preparation: Preparer
    pixels: NDArray[Any]
    sources: NDArray[Any]
    classes: tuple[str, ...]
    labels: NDArray[np.int64]
    files: tuple[str, ...]
    notices: tuple[str, ...]
    reason: str = "as the model was trained"


@dataclass(frozen=True, eq=False)
class Album:
    """Unprepared pictures, and the class of each. `origin` names those of a stack."""

    pictures: Pixels | list[Entry]
    names: list[str]
    notices: list[str]
    origin: object = "picture"

    @classmethod
    def of(
        cls, source: Any, classes: Sequence[str] = (), labels: Any = None, target: Any = None
    ) -> "Album":
        """A model that goes on learning gives its `classes`, and then one class is enough."""
        album = cls(*_gather(source, labels, target), source if is_idx(source) else "picture")
        _check_classes(album.names, classes)
        return album

    def __len__(self) -> int:
        return len(self.names)

    def _entries(self, rows: Indices) -> list[Entry]:
        if isinstance(self.pictures, list):
            return [self.pictures[row] for row in rows]
        return [Entry(f"{self.origin} {row + 1}", self.pictures[row]) for row in rows]

    def _in_turns(self) -> Indices:
        """All rows in a random order that takes from each class in turn."""
        shuffled = np.random.default_rng(0).permutation(len(self))
        turns = {name: count() for name in set(self.names)}
        return shuffled[
            np.argsort([next(turns[self.names[row]]) for row in shuffled], kind="stable")
        ]

    def sample(self, size: int) -> "Album":
        """About so many, with the classes in their proportions, and two of each if it has them."""
        if size >= len(self):
            return self
        fair = np.random.default_rng(0).permutation(len(self))[:size]
        rows = np.union1d(fair, self._in_turns()[: 2 * len(set(self.names))])
        return Album(self._entries(rows), [self.names[row] for row in rows], [])

    def choose(self, kind: str | None, size: Size | None) -> Choice:
        rows = self._in_turns()
        for start in range(0, len(rows), _SAMPLE):
            some = rows[start : start + _SAMPLE]
            outcomes = on_all_cores(
                lambda entry: glance(entry.picture, entry.name), self._entries(some)
            )
            pairs = zip(outcomes, some, strict=True)
            if glances := [
                (one, self.names[row]) for one, row in pairs if not isinstance(one, str)
            ]:
                return choose(glances, kind, size)
        raise DataError(f"None of the pictures can be read. {outcomes[0]}")

    def prepared(
        self, preparer: Preparer, classes: Sequence[str] = (), watch: Watch | None = None
    ) -> PictureSet:
        """Known `classes` keep their indices."""
        names, form = self.names, np.dtype((preparer.dtype, preparer.shape))
        if len(names) * form.itemsize > MAX_SET_BYTES:
            raise DataError(
                f"{counted(len(names), 'picture')} as {preparer} would take more than "
                f"{MAX_SET_BYTES // 2**30} GiB. Use a smaller size or fewer pictures."
            )
        if isinstance(self.pictures, list):
            batches = entry_batches(self.pictures, preparer)
        else:
            batches = stack_batches([self.pictures], self.origin, preparer)
        pixels, sources = np.empty(len(names), form), np.empty(len(names), object)
        files, readable, blanks, damaged = list[str](), list[bool](), list[str](), list[str]()
        for batch in batches:
            rows = np.flatnonzero(batch.readable)
            span = slice(len(files), len(files) + len(rows))
            pixels[span], sources[span] = batch.pixels[rows], batch.sources[rows]
            files += [batch.files[row] for row in rows]
            readable += batch.readable.tolist()
            blanks += [batch.files[row] for row in np.flatnonzero(batch.blank)]
            damaged += batch.notices
            if watch:
                watch(f"Looking at {counted(len(names), 'picture')}", len(readable) / len(names))
        kept = [name for name, good in zip(names, readable, strict=True) if good]
        if lost := set(names) - set(kept):
            name = min(lost, key=natural_order)
            first = damaged[readable[: names.index(name)].count(False)]
            raise DataError(f'No picture of the class "{name}" can be read. {first}')
        order = with_new_names(classes, kept)
        index = {name: number for number, name in enumerate(order)}
        numbers, notices = (
            np.array([index[name] for name in kept], np.int64),
            (*self.notices, *_notices(damaged, blanks)),
        )
        return PictureSet(
            preparer,
            pixels[: len(kept)],
            sources[: len(kept)],
            order,
            numbers,
            tuple(files),
            notices,
        )


def _notices(damaged: list[str], blanks: list[str]) -> list[str]:
    notices = [f"Left out: {notice}" for notice in damaged[:_MOST_NOTICES]]
    if len(damaged) > _MOST_NOTICES:
        notices.append(f"In all, {len(damaged):,} pictures that cannot be read were left out.")
    if blanks:
        notices.append(f"No ink was found in {listing(blanks, most=5)}.")
    return notices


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
    album = Album.of(source, classes, labels, target)
    if preparation:
        return album.prepared(preparation, classes)
    choice = album.choose(kind, size)
    return replace(album.prepared(choice.preparation, classes), reason=choice.reason)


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
        return checked_stack(source), _label_names(labels, len(source)), []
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

"""Which tables a folder, a zip file, a list or a dictionary holds, and in which class."""

import os
import sys
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from wirebrain.data.folders import Packed, Place, as_folder, children, is_named_as_learnt, walk
from wirebrain.data.pictures.sources import named_as_picture, unwrapped
from wirebrain.data.recordings.reading import Sheet
from wirebrain.data.sorting import natural_order
from wirebrain.data.tables.stacking import tables_among
from wirebrain.errors import DataError, listing

SAMPLE = 1000  # files of a class, from which to tell what it holds


def _is_frame(source: object) -> bool:
    return isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def _are_tables(group: Any) -> bool:
    """Rather than pictures, though a few charts may lie beside them."""
    items = group if isinstance(group, list | tuple) else [group]
    files: list[Place] = []
    for item in items[:SAMPLE]:
        if folder := as_folder(item):
            files += islice(walk(folder), SAMPLE)
        elif isinstance(item, str | os.PathLike | Packed):
            files.append(Packed(str(item), os.path.basename(str(item))))  # noqa: PTH119
    tables = len(tables_among(files)) + sum(map(_is_frame, items))
    return tables > sum(map(named_as_picture, files))


def holds_recordings(source: object) -> bool:
    """Whether this is a folder whose subfolders hold tables, or a dictionary of such classes."""
    if isinstance(source, Mapping):
        groups = [each for each in source.values() if not isinstance(each, list) or each]
        return bool(groups) and all(map(_are_tables, groups))
    if not (top := as_folder(source)):
        return False
    folders = children(unwrapped(top))[0]
    if any(is_named_as_learnt(each.name) and not children(each)[0] for each in folders):
        return False  # one table to learn from, beside others to score
    filled = sum(map(_are_tables, folders))
    return filled > 1 and 2 * filled > len(folders)


def sheets_in(source: Any, label: str | None = None) -> list[Sheet]:
    """Files are sorted by path, unless they are listed among other things."""
    is_many = isinstance(source, list | tuple) or (
        isinstance(source, np.ndarray) and source.ndim > 2
    )
    if (
        is_many
        and len(source)
        and isinstance(source[0], list | tuple | dict)
        and np.asarray(source[0], object).ndim < 2
    ):
        is_many = False  # the rows of one recording
    found = [
        sheet
        for number, item in enumerate(source if is_many else [source], 1)
        for sheet in _sheets(item, f"{label or 'recording'} {number}", label)
    ]
    if all(isinstance(each.source, str | os.PathLike | Packed) for each in found) and not any(
        isinstance(each, bytes) for each in (source if is_many else ())
    ):
        found.sort(key=lambda each: each.name)
    return found


def _sheets(item: Any, name: str, label: str | None) -> Iterator[Sheet]:
    if folder := as_folder(item):
        yield from (Sheet(str(file), file, label) for file in tables_among(list(walk(folder))))
    elif isinstance(item, bytes):
        yield Sheet(name, Packed(name, name, partial(bytes, item), len(item)), label)
    else:
        yield Sheet(
            str(item) if isinstance(item, str | os.PathLike | Packed) else name, item, label
        )


def labelled_sheets(source: Any) -> list[Sheet]:
    """Those of a dictionary or of subfolders have their class. Others must name it in a column."""
    if not isinstance(source, Mapping):
        top = as_folder(source)
        # A lone subfolder of tables is a class, and no wrapping.
        if not top or not (folders := children(unwrapped(top))[0] or children(top)[0]):
            return sheets_in(source)
        source = {each.name: each for each in folders}
    classes = {str(name): sheets_in(group, str(name)) for name, group in source.items()}
    if empty := [name for name, sheets in classes.items() if not sheets]:
        raise DataError(
            f"There are no recordings in the class {listing(empty)}. Add some, or remove it."
        )
    return [sheet for name in sorted(classes, key=natural_order) for sheet in classes[name]]

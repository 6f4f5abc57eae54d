"""Which pictures a folder, a zip file, a list or a dictionary holds, and in which class."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wirebrain.data.folders import Packed, Place, as_folder, children, suffix_of, walk
from wirebrain.data.pictures.decoding import is_image
from wirebrain.data.pictures.idx import is_idx_pictures
from wirebrain.data.tables.stacking import tables_among
from wirebrain.errors import DataError, FileError, counted, listing

_READ = "png apng jpg jpeg jpe jfif gif bmp dib pgm ppm pbm pnm tif tiff webp avif mpo"
_UNREAD = "heic heif jxl svg"  # Listed all the same, so that a notice names them.
_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_READ} {_UNREAD}".split())


class Entry(NamedTuple):
    """A picture, or an IDX file of them, with its name for display."""

    name: str
    picture: Any


def holds_pictures(source: object) -> bool:
    """Whether this is a folder, picture file, IDX file or PIL image, or a list or dict of them."""
    if isinstance(source, Mapping):
        groups = [group for group in source.values() if not is_list(group) or len(group)]
        return bool(groups) and all(map(_holds_class, groups))
    if isinstance(source, list | tuple):
        return bool(source) and all(map(_is_picture_source, source))
    return _is_picture_source(source)


def is_list(source: object) -> bool:
    """Whether this is a list or a tuple."""
    return isinstance(source, list | tuple)


def is_stack(source: object) -> bool:
    """Whether this is an array of several pictures, as against one with colour channels."""
    return isinstance(source, np.ndarray) and (
        source.ndim == 4 or (source.ndim == 3 and source.shape[2] > 4)
    )


def is_idx(source: object) -> bool:
    """Whether this is the path of an IDX file of pictures."""
    if not isinstance(source, str | os.PathLike) or named_as_picture(str(source)):
        return False
    return os.path.isfile(source) and is_idx_pictures(Path(source))  # noqa: PTH113


def list_entries(source: Any, name: str = "picture") -> list[Entry]:
    """Every picture in a source. Files are sorted by path, unless listed among other things."""
    if isinstance(source, Mapping):
        return [entry for key, group in source.items() for entry in list_entries(group, f"{key}")]
    items = source if is_list(source) or is_stack(source) else [source]
    entries = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, str | os.PathLike | Packed):
            entries.append(Entry(f"{name} {number}", item))
        elif folder := as_folder(item):
            entries += [Entry(str(path), path) for path in sorted(pictures_below(folder), key=str)]
        elif isinstance(item, Packed):
            entries.append(Entry(str(item), item))
        elif Path(item).exists():
            entries.append(Entry(str(Path(item)), Path(item)))
        else:
            raise FileError(f"There is no file or folder {item}. Check the name.")
    if all(isinstance(entry.picture, Place) for entry in entries):
        entries.sort(key=lambda entry: entry.name)
    return entries


def list_classes(source: Any) -> tuple[dict[str, list[Entry]], list[str]]:
    """The pictures of each class of a dictionary or a folder, and notices."""
    groups: dict[str, list[Entry]] = {}
    if isinstance(source, Mapping):
        for key, group in source.items():
            groups.setdefault(str(key), []).extend(list_entries(group, str(key)))
        return groups, []
    advice = "Give a folder with a subfolder of pictures for each class."
    if not isinstance(source, str | os.PathLike | Packed):
        raise DataError(f"These pictures have no classes. {advice} Or give labels with them.")
    if not (folder := as_folder(source)):
        list_entries(source)  # which says so if there is no such file
        raise DataError(f"{source} is a single file. {advice}")
    folders, files = children(unwrapped(folder))
    if not folders:
        raise DataError(f"{source} has no subfolders. {advice} For IDX, name the image file.")
    notices = []
    if loose := list(filter(named_as_picture, files)):
        notices.append(
            f"Left out {counted(len(loose), 'picture')} in no class's folder: "
            f"{listing((path.name for path in loose), most=5)}."
        )
    return {each.name: list_entries(each) for each in folders}, notices


def _is_picture_source(source: object) -> bool:
    if isinstance(source, str | os.PathLike | Packed):
        if folder := as_folder(source):
            return is_picture_folder(folder)
        return named_as_picture(str(source)) or is_idx(source)
    return is_image(source)


def _holds_class(group: Any) -> bool:
    items = group if is_list(group) or is_stack(group) else [group]
    return all(
        _is_picture_source(item)
        or isinstance(item, bytes)
        or (isinstance(item, np.ndarray) and item.ndim > 1)
        for item in items
    )


def named_as_picture(place: Place | str) -> bool:
    return suffix_of(place) in _SUFFIXES


def pictures_below(folder: Place) -> Iterator[Place]:
    return filter(named_as_picture, walk(folder))


def is_picture_folder(folder: Place) -> bool:
    """Unless it is one of tables, with at most a chart or two beside them."""
    folders, files = children(folder)
    if any(next(pictures_below(each), None) for each in folders):
        return True
    tables = tables_among(list(islice(walk(folder), 10_000)))
    return sum(map(named_as_picture, files)) > 2 * len(tables) or not tables


def unwrapped(folder: Place) -> Place:
    """An archive often has one folder around everything."""
    folders, files = children(folder)
    if len(folders) == 1 and not any(map(named_as_picture, files)) and not tables_among(files):
        inner, below = children(folders[0])
        return unwrapped(folders[0]) if inner or tables_among(below) else folder
    return folder

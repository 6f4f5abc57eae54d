"""Which pictures a folder, a list or a dictionary holds, and in which class."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wirebrain.data.pictures.decoding import is_image
from wirebrain.data.pictures.idx import is_idx_pictures
from wirebrain.errors import DataError, FileError, counted, listing

_READ = "png apng jpg jpeg jpe jfif gif bmp dib pgm ppm pbm pnm tif tiff webp"
_UNREAD = "heic heif avif jxl svg"  # Listed all the same, so that a notice names them.
_SUFFIXES = frozenset(f".{suffix}" for suffix in f"{_READ} {_UNREAD}".split())
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"})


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
    if not isinstance(source, str | os.PathLike) or _named_as_picture(source):
        return False
    return os.path.isfile(source) and is_idx_pictures(Path(source))  # noqa: PTH113


def list_entries(source: Any, name: str = "picture") -> list[Entry]:
    """Every picture in a source. Files are sorted by path, unless listed among other things."""
    if isinstance(source, Mapping):
        return [entry for key, group in source.items() for entry in list_entries(group, f"{key}")]
    items = source if is_list(source) or is_stack(source) else [source]
    entries = []
    for number, item in enumerate(items, 1):
        if not isinstance(item, str | os.PathLike):
            entries.append(Entry(f"{name} {number}", item))
        elif Path(item).is_dir():
            entries += [Entry(str(path), path) for path in sorted(_walk(Path(item)), key=str)]
        elif Path(item).exists():
            entries.append(Entry(str(Path(item)), Path(item)))
        else:
            raise FileError(f"There is no file or folder {item}. Check the name.")
    if all(isinstance(entry.picture, Path) for entry in entries):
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
    if not isinstance(source, str | os.PathLike):
        raise DataError(f"These pictures have no classes. {advice} Or give labels with them.")
    if not Path(source).exists():
        raise FileError(f"There is no file or folder {source}. Check the name.")
    if not Path(source).is_dir():
        raise DataError(f"{source} is a single file. {advice}")
    folders, loose = _children(Path(source))
    if not folders:
        raise DataError(f"{source} has no subfolders. {advice} For IDX, name the image file.")
    notices = []
    if loose:
        notices.append(
            f"Left out {counted(len(loose), 'picture')} in no class's folder: "
            f"{listing((path.name for path in loose), most=5)}."
        )
    groups = {folder.name: list_entries(folder) for folder in folders}
    if "train" in groups and groups.keys() & {"test", "val", "valid", "validation"}:
        notices.append(
            f"The classes are {listing(groups)}. If those are parts of one data set, "
            f"train on {Path(source, 'train')} instead."
        )
    return groups, notices


def _is_picture_source(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        # Unlike Path's, this test answers False for text that is too long to be a path.
        return _named_as_picture(source) or os.path.isdir(source) or is_idx(source)  # noqa: PTH112
    return is_image(source)


def _holds_class(group: Any) -> bool:
    items = group if is_list(group) or is_stack(group) else [group]
    return all(
        _is_picture_source(item)
        or isinstance(item, bytes)
        or (isinstance(item, np.ndarray) and item.ndim > 1)
        for item in items
    )


def _named_as_picture(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in _SUFFIXES


def _children(folder: Path) -> tuple[list[Path], list[Path]]:
    """A folder's subfolders and pictures, without what operating systems leave there."""
    try:
        paths = sorted(
            path
            for path in folder.iterdir()
            if not path.name.startswith(".") and path.name not in _SYSTEM_FOLDERS
        )
        folders = {path: None for path in paths if path.is_dir()}
    except OSError as error:
        raise FileError(f"{folder} cannot be read ({error.strerror}). Check access.") from error
    return list(folders), [p for p in paths if p not in folders and _named_as_picture(p)]


def _walk(top: Path) -> Iterator[Path]:
    """The pictures below a folder. Links are followed, but never twice or back up the tree."""
    waiting, seen = [top], set(top.resolve().parents)
    while waiting:
        folder = waiting.pop()
        if (real := folder.resolve()) not in seen:
            seen.add(real)
            folders, pictures = _children(folder)
            waiting += folders
            yield from pictures

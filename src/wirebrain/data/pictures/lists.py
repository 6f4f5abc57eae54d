"""A table that names pictures, such as labels.csv, and perhaps gives each one's class."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from wirebrain.data.folders import (
    Packed,
    Place,
    as_folder,
    children,
    is_named_as_learnt,
    is_named_as_scored,
    stem_of,
)
from wirebrain.data.pictures.sources import Entry, named_as_picture, unwrapped
from wirebrain.data.tables import ReadOptions, Table, open_table
from wirebrain.data.tables.cells import spelt
from wirebrain.data.tables.identifiers import ends_as_id
from wirebrain.data.tables.labels import Vocabulary, count_spellings
from wirebrain.data.tables.stacking import tables_among
from wirebrain.data.tables.targets import choose_targets, usual_target
from wirebrain.errors import DataError, OptionError, WirebrainError, counted, listing

DEEPEST, MOST_FOLDERS = 3, 200  # below the table's own, in which to look for its pictures
LARGEST_LIST, MOST_LISTS = 200 << 20, 10
_PICTURE_WORDS = re.compile(r"file|image|img|photo|pic|path|column_1", re.IGNORECASE)
_PICTURE_NAME = re.compile(rb"\.(?:png|jpe?g|tiff?|bmp|webp)\b", re.IGNORECASE)


def _key(name: str) -> str:
    return name.replace("\\", "/").casefold()


def _pictures_near(folder: Place) -> Iterator[Place]:
    waiting = [(folder, 0)]
    for each, depth in islice(waiting, MOST_FOLDERS):  # it grows meanwhile
        try:
            folders, files = children(each)
        except WirebrainError:  # It is only a neighbour.
            continue
        waiting += [(inner, depth + 1) for inner in folders if depth < DEEPEST]
        yield from filter(named_as_picture, files)


class _Finder:
    """Finds a picture by the end of its path, with or without its extension."""

    def __init__(self, folder: Place) -> None:
        self._folder, self._by_name = folder, dict[str, list[Place]]()
        for picture in _pictures_near(folder):
            for name in (picture.name, stem_of(picture)):
                self._by_name.setdefault(_key(name), []).append(picture)

    def find(self, cell: str, list_name: str) -> list[Place]:
        is_named = named_as_picture(cell)
        if is_named and isinstance(self._folder, Path):
            path = self._folder / cell.replace("\\", "/")
            if os.path.isfile(path):  # noqa: PTH113
                return [path]
        *folders, name = PurePosixPath(_key(cell)).parts or [""]
        found = self._by_name.get(name, [])
        # Where train/1.png and test/1.png both exist, the cell or the list's own name tells which.
        for hint in (*folders[-1:], list_name.casefold(), "train") if found[1:] else ():
            found = [p for p in found if hint in _key(str(p)).split("/")[-3:-1]] or found
        return found


class PictureList(NamedTuple):
    table: Table
    column: int
    finder: _Finder
    name: str

    def read(self, label: int | None) -> tuple[list[Entry], list[str]]:
        """An entry for each row, and its label or "". A picture that is not there has a path."""
        entries, labels = list[Entry](), list[str]()
        for columns, lines in self.table.chunks():
            for cell, line in zip(spelt(columns[self.column]), lines, strict=True):
                found = self.finder.find(cell, self.name)
                if found[1:]:
                    raise DataError(
                        f'{self.table.name}, {self.table.unit} {line}: "{cell}" could be '
                        f"{listing(found, 3)}. Write its folder and extension too."
                    )
                entries.append(Entry(cell, found[0] if found else Path(cell)))
            labels += [] if label is None else spelt(columns[label])
        return entries, labels

    def others(self) -> list[int]:
        """The columns that could hold classes."""
        rows, names = self.table.preview(1000), self.table.names
        return [
            k
            for k, cells in enumerate(zip(*rows, strict=True))
            if k != self.column
            and any(cells)
            and not (len(names) > 2 and ends_as_id(names[k]) and len(set(cells)) == len(cells))
        ]

    def labelled(self, target: Any) -> tuple[list[Entry], list[str], list[str]]:
        """The pictures, the class of each, and notices."""
        table, others = self.table, self.others()
        if not others:
            raise DataError(f"{table.name} names pictures, but no classes. Add a column of them.")
        is_evident = target is None and len(others) == 1
        label, *more = others if is_evident else choose_targets(table, target) or [self.column]
        if more or label == self.column:
            raise OptionError("Pictures have one class each. Name the one column that holds it.")
        entries, words = self.read(label)
        different = sorted(set(words))
        counts = count_spellings(different, list(map(Counter(words).__getitem__, different)))
        if len(counts) > max(30, 0.7 * len(words)):
            raise DataError(
                f'Column "{table.names[label]}" of {table.name} has {len(counts):,} different '
                "values, but pictures can only be sorted into classes. Name a column of those."
            )
        classes = list(counts)
        codes = dict(zip(different, map(Vocabulary(classes).find, different), strict=True))
        rows = [k for k, word in enumerate(words) if codes[word] >= 0]
        if not any(isinstance(e.picture, Packed) or e.picture.is_file() for e in entries[:1000]):
            raise DataError(
                f'{table.name} names pictures, such as "{entries[0].name}", but they are not '
                "beside it. Put it in or next to their folder, or give their full paths."
            )
        notices = [f'The classes are those in column "{table.names[label]}" of {table.name}.']
        if lacking := len(words) - len(rows):
            notices.append(f"Left out {counted(lacking, 'picture')} without a class.")
        return [entries[k] for k in rows], [classes[int(codes[words[k]])] for k in rows], notices


def _as_list(file: Place, finder: _Finder) -> PictureList | None:
    try:
        table = open_table(file)
        rows = table.preview(50)
    except WirebrainError:
        return None
    if table.has_header and any(named_as_picture(name) for name in table.names):
        table = open_table(file, ReadOptions(header=False))
    for column, cells in enumerate(zip(*rows, strict=True)):
        is_named = ends_as_id(table.names[column]) or _PICTURE_WORDS.search(table.names[column])
        hits = sum(
            named_as_picture(cell)
            or bool((is_named or not cell.isdecimal()) and finder.find(cell, stem_of(file)))
            for cell in set(cells)
        )
        if hits > 0.6 * len(cells):
            return PictureList(table, column, finder, stem_of(file))
    return None


def _may_be_list(path: Path) -> bool:
    """Most tables have no pictures near them, and are spared being opened twice."""
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_LIST or not tables_among([path]):
            return False
        with path.open("rb") as stream:
            start = stream.read(2000)
    except (OSError, ValueError):
        return False
    is_narrow = b"\0" in start or max(map(start.count, b",;\t")) <= 3 * len(start.splitlines()) + 3
    return is_narrow and bool(
        _PICTURE_NAME.search(start) or next(_pictures_near(path.parent), None)
    )


def list_in_file(source: Any) -> PictureList | None:
    """A table with more than pictures and their classes is one to learn from in its own right."""
    if not isinstance(source, str | os.PathLike) or not _may_be_list(path := Path(source)):
        return None
    found = _as_list(path, _Finder(path.parent))
    return found if found and len(found.others()) <= 1 else None


def unseen_pictures(table: Table) -> list[str]:
    """A notice for a table that names pictures, but is learnt from its other columns."""
    return [
        f'Column "{name}" names pictures, which are not looked at. To learn from them instead, '
        "give the folder that holds both them and this table."
        for name, *cells in zip(table.names, *table.preview(5), strict=True)
        if cells and all(map(named_as_picture, cells))
    ][:1]


def list_in_folder(source: Any, has_target: bool) -> PictureList | None:
    """The list that gives the classes, unless the subfolders do."""
    if not (top := as_folder(source)):
        return None
    folders, files = children(top := unwrapped(top))
    files += [file for folder in folders[:MOST_LISTS] for file in children(folder)[1]]
    if not (tables := tables_among(files)):
        return None
    finder = _Finder(top)
    are_classes = len(folders) > 1 and not any(is_named_as_scored(each.name) for each in folders)
    tables.sort(key=lambda file: (not is_named_as_learnt(file.name), is_named_as_scored(file.name)))
    for found in filter(None, (_as_list(file, finder) for file in tables[:MOST_LISTS])):
        is_meant = has_target or usual_target(found.table.names) is not None
        if found.others() and (is_meant or not are_classes):
            return found
    return None

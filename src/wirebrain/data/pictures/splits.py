"""Folders such as train/cat and test/cat: the same classes, split into parts beforehand."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wirebrain.data.folders import (
    Place,
    as_folder,
    children,
    is_named_as_learnt,
    is_named_as_scored,
    walk,
)
from wirebrain.data.pictures.sources import named_as_picture, unwrapped
from wirebrain.data.tables.stacking import tables_among
from wirebrain.errors import listing

MOST_PARTS = 4
CLEARLY_LARGER = 1.4


class Parts(NamedTuple):
    """Sources of labelled pictures or recordings. `name` says which folders are `scored`."""

    learnt: Any
    scored: Any = None
    name: str = ""
    notices: tuple[str, ...] = ()


def _classes_in(part: Place) -> list[Place]:
    folders, files = children(unwrapped(part))
    return [] if any(map(named_as_picture, files)) else folders


def _merged(parts: list[list[Place]]) -> dict[str, list[Place]]:
    classes: dict[str, list[Place]] = {}
    for folder in (folder for part in parts for folder in part):
        classes.setdefault(folder.name, []).append(folder)
    return classes


def parts_of(source: Any) -> Parts:
    """All is to be learnt, unless the source's subfolders are parts that each have the classes."""
    top = as_folder(source)
    if not top or not 2 <= len(folders := children(unwrapped(top))[0]) <= MOST_PARTS:
        return Parts(source)
    classes = {part: _classes_in(part) for part in folders}
    parts = [part for part in folders if classes[part]]
    learnt = [part for part in parts if is_named_as_learnt(part.name)]
    is_named = any(is_named_as_scored(part.name) for part in folders)
    if not parts:
        return Parts(source)
    if len(learnt) != 1 or not is_named:
        sizes = {part: sum(1 for _ in _examples_below(part)) for part in parts}
        learnt = sorted(parts, key=lambda part: (is_named_as_scored(part.name), -sizes[part]))
        is_named |= any(is_named_as_learnt(part.name) for part in folders)
        names = [each.name for each in classes[learnt[0]]]
        are_alike = all({each.name for each in classes[part]} <= set(names) for part in parts)
        if len(parts) < len(folders) or len(names) < 2 or not are_alike or _name_batches(names):
            return Parts(source)
        if not is_named and sizes[learnt[0]] < CLEARLY_LARGER * sizes[learnt[1]]:
            doubt = (
                f"The classes are {listing(part.name for part in parts)}. If they are "
                f'{listing(names, 5)}, call those folders "train" and "test".'
            )
            return Parts(source, notices=(doubt,))
    names = [each.name for each in classes[learnt[0]]]
    scored = [p for p in parts if p != learnt[0] and {e.name for e in classes[p]} & set(names)]
    name = listing(part.name for part in scored)
    notice = f'The classes are learnt from "{learnt[0].name}"' + f", and scored on {name}" * bool(
        name
    )
    if unused := [part.name for part in folders if part not in (learnt[0], *scored)]:
        notice += f". Left out {listing(unused)}, without those classes"
    if not is_named:
        notice += ". If those folders are the classes, give their subfolders different names"
    known = {k: v for k, v in _merged([classes[part] for part in scored]).items() if _any_in(v)}
    return Parts(_merged([classes[learnt[0]]]), known or None, name, (notice + ".",))


def _examples_below(folder: Place) -> Iterator[Place]:
    """Pictures, or the tables of recordings."""
    return (file for file in walk(folder) if named_as_picture(file) or tables_among([file]))


def _any_in(folders: list[Place]) -> bool:
    return any(next(_examples_below(folder), None) for folder in folders)


def _name_batches(names: list[str]) -> bool:
    """Such as cat/day1 and cat/day2, or cat/train and cat/test."""
    stems = {re.sub(r"[\W\d_]+", "", name.lower()) for name in names}
    is_numbered = len(stems) == 1 and stems <= {"day", "batch", "session", "take", "part", "set"}
    return is_numbered or (
        any(map(is_named_as_learnt, names)) and any(map(is_named_as_scored, names))
    )

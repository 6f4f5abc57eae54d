"""What becomes of a column of ids: left out, a way to group rows, or an input like any other."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables import identifiers
from wirebrain.data.tables.cells import Cells, Floats, Integers, distinct
from wirebrain.data.tables.kinds import FREQUENT, Found, guess_column
from wirebrain.data.tables.numerals import is_gap
from wirebrain.data.tables.table import Table

PEOPLE, GROUP = "identifies people", "an id of a group of rows"
SMALL_COUNTS = 24
_SAMPLE = 200
_LARGEST_GROUP = 0.05  # of the rows; a commoner text is a stock phrase, which new rows have too


class Judged(NamedTuple):
    """`ids` has a number for each row, if the column holds ids that repeat."""

    found: Found
    ids: Floats | None = None


def judge_ids(
    table: Table, index: int, cells: Cells, lines: Integers, found: Found, targets: Floats
) -> Judged:
    column, name = found.column, found.column.name
    is_number = column.kind == "number"
    if column.kind == "date" or column.reason == "empty":
        return Judged(found)
    if is_number and column.role == "input" and _numbers_sorted_rows(name, found.values, targets):
        return Judged(_as_id(found, "row numbers"))
    if is_number and (not identifiers.may_name_groups(name) or np.nansum(found.values % 1)):
        return Judged(found)  # only its name can tell an id from an amount
    words, codes = distinct(cells)
    gaps = np.array(list(map(is_gap, words)))
    ids = np.where(gaps[codes], np.nan, codes)
    levels, filled = int((~gaps).sum()), int((~gaps[codes]).sum())
    sample = [word for word in words[:: len(words) // _SAMPLE + 1] if not is_gap(word)]
    repeats = identifiers.LEAST_IDS <= levels < 0.98 * filled
    if identifiers.identifies_people(name, sample):
        return Judged(_as_id(found, PEOPLE), ids if repeats else None)
    if not repeats or column.kind == "list":
        return Judged(found)
    if column.is_hashed and column.role == "input":  # its words are still worth learning
        _, firsts, members = np.unique(found.values, return_index=True, return_inverse=True)
        texts = np.where(np.isnan(found.values), np.nan, ids[firsts][members])
        largest = np.bincount(texts[~np.isnan(texts)].astype(int)).max(initial=0)
        return Judged(found, texts if largest <= _LARGEST_GROUP * len(texts) else None)
    is_id = identifiers.looks_like_id(name, sample)
    are_small = levels >= 20 and filled < FREQUENT * levels
    if (is_id or are_small) and identifiers.fixes_targets(ids, targets):
        return Judged(_as_id(found, GROUP), ids)
    if is_number and levels <= SMALL_COUNTS and not identifiers.ends_as_id(name):
        return Judged(found)  # "school" may be years of it, and bins tell so few values apart
    if is_number and is_id and column.role == "input":
        found = guess_column(table, index, cells, lines, "category")
    return Judged(found, ids if is_id or found.column.has_many else None)


def _numbers_sorted_rows(name: str, values: Floats, targets: Floats) -> bool:
    """A count may be a measure, or may number units. In a table sorted by its target it cheats."""
    if not identifiers.counts_up(values) or identifiers.is_named_as_quantity(name):
        return False
    if identifiers.may_name_groups(name):
        return True
    changes = (np.diff(targets, axis=0) != 0).sum(axis=0)
    levels = [len(np.unique(each)) for each in targets.T]
    return any(
        each == count + 1 < len(values) / 3 for each, count in zip(levels, changes, strict=True)
    )


def _as_id(found: Found, reason: str) -> Found:
    return found._replace(column=replace(found.column, role="id", reason=reason))


def ignored_groups(
    table: Table, index: int, cells: Cells, lines: Integers, targets: Floats
) -> Floats | None:
    """Leaving an id out does not make its rows any less alike."""
    found = guess_column(table, index, cells, lines, "category")
    judged = judge_ids(table, index, cells, lines, found, targets)
    return judged.ids if judged.found.column.role == "id" else None

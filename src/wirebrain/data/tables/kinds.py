"""Guessing what one column holds, and whether a model can learn from it."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables.cells import (
    Cells,
    Flags,
    Floats,
    Integers,
    distinct,
    select,
    spell,
    spelt,
)
from wirebrain.data.tables.dates import is_date
from wirebrain.data.tables.identifiers import is_id_name, name_words
from wirebrain.data.tables.labels import count_labels, label_order
from wirebrain.data.tables.layout import Column
from wirebrain.data.tables.numerals import NUMBER_GAPS, parse_number, shared_unit
from wirebrain.data.tables.table import Table
from wirebrain.errors import DataError, counted
from wirebrain.messages import option

FEW_CATEGORIES, MOST_CATEGORIES = 100, 50_000
FREQUENT = 5  # Rows that a category needs in a column whose words seldom repeat.
_NINES = re.compile(r"-?99+(\.9+)?")
_USEFUL_SHARE = 0.1
_SAMPLE = 1000
_COUNTER_WORDS = {"index", "idx", "row", "no", "nr", "number", "key", "unnamed", "serial"}
_AXIS_WORDS = {"x", "t", "n", "time", "step", "year", "month", "week", "day", "hour", "age"}


class Found(NamedTuple):
    """A column with its values, which it has even if it is left out, and what was assumed."""

    column: Column
    values: Floats
    notices: tuple[str, ...] = ()


def _sample(cells: Cells) -> list[str]:
    """Cells from all over the column that are not gaps."""
    words, codes = distinct(cells)
    filled = codes[np.array([word.lower() not in NUMBER_GAPS for word in words])[codes]]
    return [words[code] for code in filled[:: len(filled) // _SAMPLE + 1]]


def are_numbers(cells: Cells, values: Floats, strays: Flags) -> bool:
    """Are the words among these numbers mistakes, and not categories such as "3+"?"""
    words, numbers = int(strays.sum()), int((~np.isnan(values)).sum())
    if words <= 1:
        return words == 0 or numbers > 1
    if len(np.unique(values)) <= 10:
        return words <= 0.01 * numbers
    few_spellings = len(distinct(select(cells, strays))[0]) <= 3
    return words <= 0.1 * numbers or (few_spellings and words < numbers)


def guess_column(
    table: Table, index: int, cells: Cells, lines: Integers, kind: str | None
) -> Found:
    """Read a column as the given kind, which then makes it an input, or as the one that fits."""
    name = table.names[index]
    if kind == "id":
        return Found(Column(name, "id", "id", "an id"), distinct(cells)[1].astype(np.float64))
    guessed = kind
    if kind is None and isinstance(cells, np.ndarray):
        guessed = "date" if cells.dtype.kind == "M" else "number"
    elif kind is None:
        sample = _sample(cells)
        numbers = {word for word in set(sample) if parse_number(word) is not None}
        dates = set(filter(is_date, set(sample)))
        if 2 * sum(word in numbers for word in sample) >= len(sample) or shared_unit(sample):
            guessed = "number"
        elif sum(word in dates for word in sample) >= max(0.8 * len(sample) - 1, len(sample) / 2):
            guessed = "date"

    if kind is None and guessed == "number" and _holds_numbered_dates(table, name, cells):
        guessed = "date"

    day_first = None
    if guessed == "date":
        values, strays, day_first = table.dates(index, cells, lines, None, None)
    elif guessed == "number":
        values, strays = table.numbers(cells)
    if guessed not in ("date", "number") or (
        kind is None and guessed == "number" and not are_numbers(cells, values, strays)
    ):
        return _words(table, name, cells, forced=kind is not None)

    gaps = np.isnan(values)
    notice = ""
    if strays.any():
        notice = table.about_strays(index, cells, lines, strays, guessed)
        if gaps.all():
            raise DataError(
                f"{notice} No cell in it is. Give it another kind with " + option("kinds") + "."
            )
        notice += " It counts as a gap."
    column = Column(name, guessed, "input", has_gaps=bool(gaps.any()), day_first=day_first)
    found = Found(column, values, (notice,) if notice else ())
    if kind is None:
        found = without_missing_code(found) if guessed == "number" else found
        found = found._replace(
            column=_judge_values(found.column, found.values[~np.isnan(found.values)])
        )
    return found


def without_missing_code(found: Found) -> Found:
    """Make gaps of a run of nines, such as -999, that lies far from all other values."""
    column, values, notices = found
    for code in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
        if not _NINES.fullmatch(spell(code)):
            continue
        others = np.unique(values[(values != code) & ~np.isnan(values)])
        if len(others) < 3:
            continue
        distance, span = abs(others - code).min(), np.ptp(others)
        if distance > 3 * span or (code < 0 and (distance > span or others[0] >= 0)):
            rows = counted(int((values == code).sum()), "row")
            about = (
                f'Column "{column.name}" has {spell(code)} in {rows}, far from its other values. '
            )
            about += (
                "It is taken to mean a gap; if it does not, use "
                + option("kinds")
                + " to read a number."
            )
            column = replace(column, has_gaps=column.role == "input", missing_code=code)
            return Found(column, np.where(values == code, np.nan, values), (*notices, about))
    return found


def _holds_numbered_dates(table: Table, name: str, cells: Cells) -> bool:
    """Is this a column named as a date, saved as 20240131 or as a spreadsheet's count of days?"""
    if "date" not in name_words(name):
        return False
    values = table.numbers(cells)[0]
    values = values[~np.isnan(values)]
    if len(values) and ((values > 20_000) & (values < 60_000)).all():
        return True
    digits = map(spell, np.unique(values))
    return len(values) > 0 and all(
        len(d) == 8 and is_date(f"{d[:4]}-{d[4:6]}-{d[6:]}") for d in digits
    )


def left_out(column: Column, reason: str) -> Column:
    return replace(column, role="unused", reason=reason)


def _judge_values(column: Column, filled: Floats) -> Column:
    if not len(filled):
        return left_out(column, "empty")
    if filled.min() == filled.max() and not column.has_gaps:
        return left_out(column, "the same in every row")
    if column.kind == "date" or len(filled) < 3 or (filled != np.floor(filled)).any():
        return column
    if is_id_name(column.name) and len(np.unique(filled)) > 0.9 * len(filled):
        return replace(column, role="id", reason="an id")
    words = name_words(column.name)
    if not np.isfinite(filled).all() or _AXIS_WORDS.intersection(words):
        return column
    # Rows without a target may have left holes in the count.
    dense = np.ptp(filled) < 1.25 * len(filled)
    counts_up = dense and filled[0] in (0, 1) and len(filled) >= 10 and (np.diff(filled) > 0).all()
    named = words[-1] in _COUNTER_WORDS or (words == ["column"] and column.name == "column_1")
    if counts_up or (named and dense and 10 <= len(filled) == len(np.unique(filled))):
        return replace(column, role="id", reason="row numbers")
    return column


def _words(table: Table, name: str, cells: Cells, forced: bool) -> Found:
    words, codes = distinct(cells)
    if not forced and len(words) > max(0.9 * len(codes), _SAMPLE):
        # Spares comparing a million spellings.
        column = _without_categories(Column(name, "text", "unused"), cells, unique=True)
        return Found(column, codes.astype(np.float64))
    counts = count_labels(cells, table.decimal)
    filled = counts.total()
    listed = sorted(counts, key=lambda word: (-counts[word], word))[:MOST_CATEGORIES]
    few = len(counts) <= FEW_CATEGORIES and (2 * len(counts) <= filled or len(counts) <= 12)
    repeated = [word for word in listed if counts[word] > 1]
    if 2 * sum(counts[word] for word in repeated) < filled or len(counts) <= FEW_CATEGORIES:
        repeated = [word for word in repeated if counts[word] >= FREQUENT]
    useful = sum(counts[word] for word in repeated) >= _USEFUL_SHARE * filled
    if not (few or forced) and useful:
        listed = repeated
    column = Column(
        name,
        "category",
        "input",
        # Of many, the commonest come first, since only those get an input each.
        categories=tuple(
            sorted(listed, key=label_order) if len(listed) <= FEW_CATEGORIES else listed
        ),
        has_gaps=filled < len(codes),
        has_many=len(listed) > FEW_CATEGORIES,
        has_rare=len(listed) < len(counts),
    )
    values = column.vocabulary.codes(cells, table.decimal, loosely=False)
    if forced:
        return Found(column, values)
    if not counts:
        column = left_out(column, "empty")
    elif len(counts) == 1 and not column.has_gaps:
        column = left_out(column, "the same in every row")
    elif not (few or useful) or len(counts) == len(codes):
        column = _without_categories(column, cells, unique=len(counts) > 0.9 * len(codes))
    return Found(column, values)


def _without_categories(column: Column, cells: Cells, unique: bool) -> Column:
    sample = [word for word in spelt(cells[:_SAMPLE]) if word]
    wordy = 2 * sum(" " in word for word in sample) > len(sample)
    if is_id_name(column.name) or (unique and not wordy):
        return replace(column, role="id", reason="an id")
    return left_out(column, "free text" if wordy else "too many different values")


def every_category(table: Table, cells: Cells) -> Floats:
    """A code for each category, however rare, and NaN for a gap."""
    labels = sorted(count_labels(cells, table.decimal), key=label_order)
    vocabulary = Column("", "category", "unused", categories=tuple(labels)).vocabulary
    return vocabulary.codes(cells, table.decimal, loosely=False)

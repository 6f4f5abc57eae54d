"""Guessing what one column holds, and whether a model can learn from it."""

import re
from collections import Counter
from dataclasses import replace
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables.amounts import Amounts, parse_amount, read_amounts, usual_sizes
from wirebrain.data.tables.cells import (
    Cells,
    Floats,
    Integers,
    distinct,
    select,
    spell,
    spelt,
)
from wirebrain.data.tables.dates import is_date, middle_year
from wirebrain.data.tables.identifiers import (
    are_names_or_contacts,
    is_id_name,
    name_words,
    why_an_id,
)
from wirebrain.data.tables.labels import count_labels, label_order
from wirebrain.data.tables.layout import Column
from wirebrain.data.tables.lists import (
    MOST_OPTIONS,
    are_lists,
    are_numbered_lists,
    count_options,
    read_lists,
    usual_separator,
)
from wirebrain.data.tables.numerals import NUMBER_GAPS, is_gap, own_decimal
from wirebrain.data.tables.spelling import ColumnCells, dates_of, numbers_of, tell_of_dress
from wirebrain.data.tables.table import Table
from wirebrain.data.tables.texts import Texts, read_texts, words_in
from wirebrain.errors import DataError, counted
from wirebrain.messages import option

FEW_CATEGORIES, MOST_CATEGORIES = 100, 50_000
FREQUENT = 5  # Rows that a category needs in a column whose words seldom repeat.
_NINES = re.compile(r"-?99+(\.9+)?")
_USEFUL_SHARE = 0.1
_SAMPLE = 1000


class Found(NamedTuple):
    """A column with its values, which it has even if it is left out, and what was assumed."""

    column: Column
    values: Floats
    notices: tuple[str, ...] = ()
    texts: Texts = MappingProxyType({})


def _sample(cells: Cells) -> list[str]:
    """Cells from all over the column that are not gaps."""
    words, codes = distinct(cells)
    filled = codes[np.array([word.lower() not in NUMBER_GAPS for word in words])[codes]]
    return [words[code] for code in filled[:: len(filled) // _SAMPLE + 1]]


def are_numbers(cells: Cells, amounts: Amounts) -> bool:
    """Are the words among these numbers mistakes, and not categories such as "3+" or "<18"?"""
    values, strays = amounts.values, amounts.strays
    if not (strays.any() or amounts.marked.any()):
        return True
    has_few_levels = len(np.unique(values)) <= 10
    strays = strays | amounts.marked if has_few_levels else strays
    words, numbers = int(strays.sum()), int((~np.isnan(values) & ~strays).sum())
    if words <= 1:
        return words == 0 or numbers > 1
    if has_few_levels:
        return words <= 0.01 * numbers
    few_spellings = len(distinct(select(cells, strays))[0]) <= 3
    return words <= 0.1 * numbers or (few_spellings and words < numbers)


def _likely_kind(name: str, cells: Cells) -> str:
    if isinstance(cells, np.ndarray):
        return "date" if cells.dtype.kind == "M" or _are_numbered_dates(name, cells) else "number"
    sample = _sample(cells)
    counts = Counter(sample)
    if not sample:
        return "number"
    if sum(n for word, n in counts.items() if is_date(word)) >= max(
        0.8 * len(sample) - 1, len(sample) / 2
    ):
        return "date"
    if are_numbered_lists(counts):
        return "list"
    if 2 * sum(count for word, count in counts.items() if parse_amount(word)) >= len(sample):
        return "date" if _are_numbered_dates(name, cells) else "number"
    if are_lists(sample, usual_separator(list(counts))):
        return "list"
    return "text" if _is_prose(cells) else "category"


def _is_prose(cells: Cells) -> bool:
    """Are there so many phrases that occur once that only their words can be learnt?"""
    written, codes = distinct(cells)
    counts = np.bincount(codes)
    rare = [written[k] for k in np.flatnonzero(counts < 3)]
    if len(written) <= 12 or len(rare) < 0.2 * len(codes) * (1 - _gap_share(written, counts)):
        return False
    rare = rare[:: len(rare) // _SAMPLE + 1]
    return bool(rare and np.mean(list(map(words_in, rare))) >= 2) and not are_names_or_contacts(
        rare
    )


def _gap_share(words: list[str], counts: Integers) -> float:
    return float(counts[list(map(is_gap, words))].sum() / counts.sum())


def is_plain(cells: Cells, decimal: str) -> bool:
    """Whether these first cells of a column lose nothing by being read with the table's mark."""
    if isinstance(cells, np.ndarray):
        return True
    return own_decimal(cells) in (None, decimal) and not (
        decimal == "," and are_numbered_lists(cells[:_SAMPLE].to_pylist())
    )


def number_column(source: ColumnCells, role: str) -> tuple[Column, Amounts]:
    amounts, decimal = numbers_of(source)
    if isinstance(source.cells, np.ndarray):  # then the file's numbers were plain, or had types
        decimal = source.table.decimal
    name, sizes = source.table.names[source.place], usual_sizes(amounts.values)
    return Column(name, "number", role, decimal=decimal, unit=amounts.unit, sizes=sizes), amounts


def guess_column(
    table: Table, index: int, cells: Cells, lines: Integers, kind: str | None
) -> Found:
    """Read a column as the given kind, which then makes it an input, or as the one that fits."""
    name, source = table.names[index], ColumnCells(table, index, cells, lines)
    guessed = kind or _likely_kind(name, cells)
    if guessed == "id":
        return Found(Column(name, "id", "id", "an id"), distinct(cells)[1].astype(np.float64))
    if guessed == "text":
        values, texts = read_texts(cells)
        return Found(
            Column(name, "text", "input", has_gaps=bool(np.isnan(values).any())), values, (), texts
        )
    if guessed == "list":
        return _list(name, cells)
    if guessed == "category":
        return _words(name, cells, forced=kind is not None)
    if guessed == "date":
        values, strays, *_, day_first, year_first = dates_of(source)
        column = Column(
            name,
            "date",
            "input",
            day_first=day_first,
            year_first=year_first,
            year=middle_year(values),
        )
    else:
        column, amounts = number_column(source, "input")
        if kind is None and not are_numbers(cells, amounts):
            return _words(name, cells, forced=False)
        tell_of_dress(source, amounts)
        values, strays = amounts.values, amounts.strays

    gaps = np.isnan(values)
    notice = ""
    if strays.any():
        notice = table.about_strays(index, cells, lines, strays, guessed)
        if gaps.all():
            raise DataError(
                f"{notice} No cell in it is. Give it another kind with " + option("kinds") + "."
            )
        notice += " It counts as a gap."
    found = Found(replace(column, has_gaps=bool(gaps.any())), values, (notice,) if notice else ())
    if kind is None:
        found = without_missing_code(found) if guessed == "number" else found
        found = found._replace(
            column=_judge_values(found.column, found.values[~np.isnan(found.values)])
        )
    return found


def _list(name: str, cells: Cells) -> Found:
    separator = usual_separator(_sample(cells))
    column = Column(name, "list", "input", separator=separator)
    counts = count_options(cells, separator)
    options = list(counts)
    if len(options) > MOST_OPTIONS:  # what a few wrote under "Other" need not stand in the way
        options = [each for each in options if counts[each] > 1]
    if (
        not 0 < len(options) <= MOST_OPTIONS
        or sum(map(counts.__getitem__, options)) < 0.8 * counts.total()
    ):
        values, texts = read_texts(cells, separator)
        return Found(replace(column, has_gaps=bool(np.isnan(values).any())), values, (), texts)
    categories = tuple(sorted(options, key=label_order))
    column = replace(column, categories=categories, has_rare=len(options) < len(counts))
    return Found(column, read_lists(cells, separator, column.vocabulary)[0])


def without_missing_code(found: Found) -> Found:
    """Make gaps of a run of nines, such as -999, that lies far from all other values."""
    column, values, notices, _ = found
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
            return Found(
                replace(column, sizes=usual_sizes(others)),
                np.where(values == code, np.nan, values),
                (*notices, about),
            )
    return found


def _are_numbered_dates(name: str, cells: Cells) -> bool:
    """Is this a column named as a date, saved as 20240131 or as a spreadsheet's count of days?"""
    if {"date", "datum", "fecha"}.isdisjoint(name_words(name)) and name.lower() != "day":
        return False
    values = read_amounts(cells, ".").values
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
    if reason := why_an_id(column.name, filled):
        return replace(column, role="id", reason=reason)
    return column


def _words(name: str, cells: Cells, forced: bool) -> Found:
    words, codes = distinct(cells)
    if not forced and len(words) > max(0.9 * len(codes), _SAMPLE):
        # Spares comparing a million spellings.
        column = _without_categories(Column(name, "text", "unused"), cells, unique=True)
        return Found(column, codes.astype(np.float64))
    counts = count_labels(cells)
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
    values = column.vocabulary.codes(cells, loosely=False)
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
    return left_out(column, "too many different values")


def every_category(cells: Cells) -> Floats:
    """A code for each category, however rare, and NaN for a gap."""
    labels = sorted(count_labels(cells), key=label_order)
    vocabulary = Column("", "category", "unused", categories=tuple(labels)).vocabulary
    return vocabulary.codes(cells, loosely=False)

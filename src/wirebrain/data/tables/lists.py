"""Cells that list several options, as the tick boxes of a form do.

A cell's value is the sum of 2 to the power of each option's place. Columns with more options than
a float64 has bits are held as texts.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from wirebrain.data.tables.cells import LIST_SEPARATOR, Cells, Flags, Floats, distinct
from wirebrain.data.tables.labels import Vocabulary, count_spellings
from wirebrain.data.tables.numerals import is_gap

MOST_OPTIONS = 52
SEPARATORS = ";|,\n"


def options_in(word: str, separator: str) -> list[str]:
    """They may stand in brackets and quotation marks, as Python and JSON write a list."""
    is_bracketed = word[:1] + word[-1:] in ("[]", "{}")
    parts = (word[1:-1] if is_bracketed else word).replace(separator, LIST_SEPARATOR)
    trimmed = " \t\r\n" + "'\"" * is_bracketed
    options = (part.strip(trimmed) for part in parts.split(LIST_SEPARATOR))
    return [] if is_gap(word) else list(dict.fromkeys(filter(None, options)))


def usual_separator(words: list[str]) -> str:
    holders = Counter({mark: sum(mark in word for word in words) for mark in SEPARATORS})
    # Options may have commas of their own.
    return max(SEPARATORS, key=lambda mark: holders[mark] * (0.2 if mark == "," else 1))


def are_lists(sample: list[str], separator: str) -> bool:
    """Unlike the parts of "Paris, Texas", options come in any number, and recur in any company."""
    if sum(separator in word for word in sample) < 0.1 * len(sample):
        return False
    lists = [options_in(word, separator) for word in sample]
    counts = Counter(option for each in lists for option in each)
    if (
        sum(len(each) > 1 for each in lists) < 0.1 * len(lists)
        or len(counts) >= len(set(sample)) * 2
    ):
        return False
    firsts, laters = {o for each in lists for o in each[:1]}, {o for e in lists for o in e[1:]}
    recurring = sum(count for count in counts.values() if count > 1)
    anywhere = sum(counts[option] for option in firsts & laters)
    return recurring >= 0.7 * counts.total() and anywhere >= 0.3 * counts.total()


def count_options(cells: Cells, separator: str) -> Counter[str]:
    words, codes = distinct(cells)
    counts: Counter[str] = Counter()
    for word, rows in zip(words, np.bincount(codes, minlength=len(words)).tolist(), strict=True):
        counts.update(dict.fromkeys(options_in(word, separator), rows))
    return count_spellings(list(counts), list(counts.values()))


def read_lists(cells: Cells, separator: str, options: Vocabulary) -> tuple[Floats, Flags]:
    """The values, and which cells have an option that is not among these."""
    words, codes = distinct(cells)
    places = [{options.find(each) for each in options_in(word, separator)} for word in words]
    values = np.array([sum(2.0**k for k in each if k >= 0) for each in places], np.float64)
    return values[codes], np.array([-1 in each for each in places], bool)[codes]


def are_numbered_lists(words: Iterable[str]) -> bool:
    """Is "1,4" options 1 and 4? Only if so many are in rising order that it cannot be chance."""
    several = set[str]()
    for word in filter(None, words):
        if not re.fullmatch(r"\d\d?(,[1-9]\d?)*", word):
            return False
        if any(int(one) >= int(other) for one, other in pairwise(word.split(","))):
            return False
        several.update([word] * ("," in word))
    is_small = all(int(word.rpartition(",")[2]) <= 20 for word in several)
    return any(word.count(",") > 1 for word in several) or (
        len(several) >= 6 and is_small and not any(w.startswith("0") for w in several)
    )

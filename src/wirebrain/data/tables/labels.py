"""When two spellings are the same category, or the same column name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np

from wirebrain.data.sorting import natural_order
from wirebrain.data.tables.cells import Cells, Floats, distinct, spell
from wirebrain.data.tables.numerals import is_gap, parse_number

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_WHOLE = re.compile(r"-?\d+(?:[.,]0{1,2})?")


def tidy(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).replace("\0", "").split())


def name_key(name: str) -> str:
    """A column's name without its letter case, spacing or a protecting apostrophe."""
    return re.sub(r"^'|[\s_]+|(?<=\w)[-.](?=[^\W\d])", "", tidy(name).casefold())


def label_key(word: str) -> str:
    """Equal for spellings that are surely one category. "011" and "11", or "A" and "a", differ."""
    word = tidy(word)
    if not word.isdigit() and not word.startswith("+"):
        number = parse_number(word)
        if number is not None and abs(number) < 2**53:
            return spell(number + 0.0)
    folded = word.casefold()
    return folded.removesuffix(".") if len(word) > 3 or folded in _TRUTHS else word


def _loose_key(word: str) -> str:
    key = label_key(word.removeprefix("'").removeprefix("+")).casefold().removesuffix(".")
    return key.lstrip("0") or "0" if key.isdigit() else _TRUTHS.get(key, key)


@lru_cache(maxsize=2**14)
def label_order(word: str) -> tuple[bool, float, object]:
    """A sort key: numbers by value, then words, with "a2" before "a10"."""
    number = parse_number(word)
    return number is None, number or 0.0, natural_order(word)


@lru_cache(maxsize=2**14)  # the columns of a wide table often share their categories
def _distinct_key(word: str) -> str:
    """Within one column, 1 and 1.0 are one label. But 3.1 and 3.10 are two, as are 3- and -3."""
    key = label_key(word)
    is_other_number = parse_number(word) is not None and not _WHOLE.fullmatch(word)
    return tidy(word).replace(",", ".") if is_other_number else key


def count_labels(cells: Cells) -> Counter[str]:
    """How often each category occurs, under its commonest spelling. Gaps are not counted."""
    words, codes = distinct(cells)
    return count_spellings(words, np.bincount(codes, minlength=len(words)).tolist())


def count_spellings(words: Sequence[str], counts: Sequence[int]) -> Counter[str]:
    # Among two-letter codes, NA is Namibia or North America.
    short_codes = sum(
        len(w) == 2 and w.isalpha() and w.isupper() for w in set(words) - {"NA", "NO"}
    )
    na_is_word = short_codes > 0 and 2 * short_codes >= len(words) - 2
    spellings: dict[str, str] = {}
    labels: Counter[str] = Counter()
    for count, word in sorted(zip(counts, words, strict=True), reverse=True):
        if not is_gap(word) or (word == "NA" and na_is_word):
            labels[spellings.setdefault(_distinct_key(word), word)] += count
    return labels


class Vocabulary:
    """Finds cells among a column's categories, however the file was saved."""

    def __init__(self, categories: Sequence[str]) -> None:
        self.exact = {word: index for index, word in enumerate(categories)}

    def _by(self, key_of: Callable[[str], str]) -> dict[str, int]:
        found: dict[str, int] = {}
        for word, index in self.exact.items():
            key = key_of(word)
            found[key] = -1 if key in found else index
        return found

    @cached_property
    def _ever_looser(self) -> list[tuple[Callable[[str], str], dict[str, int]]]:
        return [(key_of, self._by(key_of)) for key_of in (_distinct_key, label_key, _loose_key)]

    def find(self, word: str, loosely: bool = True) -> float:
        """The category's index, NaN for a gap, or -1."""
        if word in self.exact:
            return self.exact[word]
        if is_gap(word):
            return np.nan
        for key_of, indices in self._ever_looser[: None if loosely else 1]:
            if (index := indices.get(key_of(word), -1)) >= 0:
                return index
        return -1

    def codes(self, cells: Cells, loosely: bool = True) -> Floats:
        words, codes = distinct(cells)
        return np.array([self.find(word, loosely) for word in words], np.float64)[codes]


class LabelLists:
    """Cells that each list labels, split once however many labels are asked for."""

    def __init__(self, cells: Cells, separator: str) -> None:
        self.cells = cells
        words, self._codes = distinct(cells)
        self._count = len(words)
        self._holders: dict[str, list[int]] = {}
        for number, word in enumerate(words):
            for label in word.split(separator):
                self._holders.setdefault(label_key(label), []).append(number)

    def holding(self, label: str) -> Floats:
        """1 where a cell's list holds `label`, else 0."""
        holds = np.zeros(self._count)
        holds[self._holders.get(label_key(label), [])] = 1
        return holds[self._codes]

"""When two spellings are the same category, or the same column name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from wirebrain.data.sorting import natural_order
from wirebrain.data.tables.cells import Cells, Floats, distinct, spell
from wirebrain.data.tables.numerals import GAPS, parse_number

_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}


def tidy(word: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", word).replace("\0", "").split())


def name_key(name: str) -> str:
    """A column's name without its letter case, spacing or a protecting apostrophe."""
    return re.sub(r"^'|[\s_]+|(?<=\w)[-.](?=[^\W\d])", "", tidy(name).casefold())


def label_key(word: str, decimal: str = ".") -> str:
    """Equal for spellings that are surely one category. "011" and "11", or "A" and "a", differ."""
    word = tidy(word)
    if not word.isdigit() and not word.startswith("+"):
        number = parse_number(word, decimal)
        if number is not None and abs(number) < 2**53:
            return spell(number + 0.0)
    folded = word.casefold()
    return folded.removesuffix(".") if len(word) > 3 or folded in _TRUTHS else word


def _loose_key(word: str) -> str:
    key = label_key(word.removeprefix("'").removeprefix("+")).casefold().removesuffix(".")
    return key.lstrip("0") or "0" if key.isdigit() else _TRUTHS.get(key, key)


def label_order(word: str) -> tuple[bool, float, object]:
    """A sort key: numbers by value, then words, with "a2" before "a10"."""
    number = parse_number(word)
    return number is None, number or 0.0, natural_order(word)


def count_labels(cells: Cells, decimal: str | None) -> Counter[str]:
    """How often each category occurs, under its commonest spelling. Gaps are not counted."""
    words, codes = distinct(cells)
    counts = np.bincount(codes, minlength=len(words)).tolist()
    # Among two-letter codes, NA is Namibia or North America.
    short_codes = sum(
        len(w) == 2 and w.isalpha() and w.isupper() for w in set(words) - {"NA", "NO"}
    )
    na_is_word = short_codes > 0 and 2 * short_codes >= len(words) - 2
    spellings: dict[str, str] = {}
    labels: Counter[str] = Counter()
    for count, word in sorted(zip(counts, words, strict=True), reverse=True):
        if word.lower() not in GAPS or (word == "NA" and na_is_word):
            labels[spellings.setdefault(label_key(word, decimal or "."), word)] += count
    return labels


class Vocabulary:
    """Finds cells among a column's categories, however the file was saved."""

    def __init__(self, categories: Sequence[str]) -> None:
        self.exact = {word: index for index, word in enumerate(categories)}
        self._same = {label_key(word): index for word, index in self.exact.items()}
        self._alike: dict[str, int] = {}
        for word, index in self.exact.items():
            key = _loose_key(word)
            self._alike[key] = -1 if key in self._alike else index

    def find(self, word: str, decimal: str | None = None, loosely: bool = True) -> float:
        """The category's index, NaN for a gap, or -1."""
        if word in self.exact:
            return self.exact[word]
        if word.lower() in GAPS:
            return np.nan
        index = self._same.get(label_key(word, decimal or "."), -1)
        return self._alike.get(_loose_key(word), -1) if index < 0 and loosely else index

    def codes(self, cells: Cells, decimal: str | None, loosely: bool = True) -> Floats:
        words, codes = distinct(cells)
        return np.array([self.find(word, decimal, loosely) for word in words], np.float64)[codes]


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

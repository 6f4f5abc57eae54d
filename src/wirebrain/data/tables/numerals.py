"""Numbers as people spell them: gaps, decimal commas, grouped digits, currencies, percentages."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wirebrain.data.tables.cells import (
    Cells,
    Floats,
    among,
    as_numpy,
    has_empty,
    select,
    text_cells,
)

GAPS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
_NAMES = frozenset({"Na", "Nan", "Nat"})  # sodium, a province, a person
# Among words a dash may be a label, as in "+" and "-".
NUMBER_GAPS = GAPS | {"-", "--", ".", "..", "...", "\N{EN DASH}", "\N{EM DASH}"}
NUMBER_GAPS |= {":", ": c", ": u", ": z"}  # as statistical offices write them
_USUAL_GAPS = text_cells([*NUMBER_GAPS, *(gap.upper() for gap in NUMBER_GAPS), "NaN"])

_DRESSED = re.compile(
    r"([-+]?) ?(?:[$€£¥₹] ?)?([-+]?)([\d.,][\d.,' ]*?)(e[-+]?\d+)? ?(%|[$€£¥₹])?", re.ASCII
)
_DIGITS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d*)?|\.\d+"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+"),
}
_PLAIN_MARKS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_MARKED = re.compile(r"(?<!\d)\d{0,30}[.,]\d[\d.,]{0,30}")
_HUNDREDS = re.compile(r"[^\d.,]{0,5}[1-9]\d\d?[^\d.,]{0,8}")
_LONGEST_NUMBER = 100


def is_gap(word: str) -> bool:
    """Among words."""
    return word.lower() in GAPS and word not in _NAMES


def plainly(word: str) -> str:
    return word if word.isascii() else unicodedata.normalize("NFKC", word).translate(_PLAIN_MARKS)


def parse_number(word: str, decimal: str = ".") -> float | None:
    """The value of a cell, or None. `decimal` settles only spellings such as 1,234."""
    if len(word) > _LONGEST_NUMBER:
        return None
    word = plainly(word).lower()
    if word.lstrip("+-") in ("inf", "infinity"):
        return -math.inf if word[0] == "-" else math.inf
    if word.endswith("-"):  # As accounting programs write it.
        word = "-" + word[:-1]
    in_brackets = word[:1] == "(" and word[-1:] == ")"
    if not (match := _DRESSED.fullmatch(word[1:-1] if in_brackets else word)):
        return None
    sign, late_sign, digits, exponent, unit = match.groups("")
    for mark in (decimal, "," if decimal == "." else "."):
        if _DIGITS[mark].fullmatch(digits):
            plain = re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".")
            value = float(plain + (exponent or "e-2" * (unit == "%")))
            return -value if in_brackets or "-" in (sign, late_sign) else value
    return None


def evident_decimal(words: Iterable[str]) -> str | None:
    """The decimal mark of most of the numbers that can be read in only one way."""
    lead = 0
    for word in words:
        if ("." in word or "," in word) and not is_ambiguous(word):
            value = parse_number(word)
            if value is not None and (match := re.search(r"\d*[.,][\d.,]*", word)):
                lead += 1 if _DIGITS["."].fullmatch(match[0]) else -1
    return None if lead == 0 else "." if lead > 0 else ","


def is_ambiguous(word: str) -> bool:
    return parse_number(word, ".") != parse_number(word, ",")


def plain_numbers(cells: Cells, decimal: str | None) -> Floats | None:
    """The values, quickly, if every cell is a bare number or a usual gap."""
    if isinstance(cells, np.ndarray):
        return None if cells.dtype.kind == "M" else cells.astype(np.float64)
    if decimal != "," and not has_empty(cells):  # then it pays to try without looking for gaps
        with suppress(pa.ArrowInvalid):
            cells[:256].cast(pa.float64())
            return as_numpy(cells.cast(pa.float64())).copy()
    gaps = among(cells, _USUAL_GAPS)
    filled = select(cells, ~gaps)
    if decimal == ",":
        if pc.any(pc.match_substring(filled, ".")).as_py():
            return None
        filled = pc.replace_substring(filled, ",", ".")
    values = np.full(len(cells), np.nan)
    try:
        filled[:16].cast(pa.float64())  # Arrow is slow to fail on a whole column of words.
        values[~gaps] = as_numpy(filled.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None
    return values


def numerals_with_marks(cells: Cells, most: int = 200) -> list[str]:
    """The digits and marks of some cells that have a point or a comma."""
    content = cells.buffers()[2]
    if content is None or not any(mark in content.to_pybytes() for mark in (b".", b",")):
        return []
    if len(cells) > most and not any(map(_MARKED.search, cells[:8].to_pylist())):
        cells = cells.filter(pc.match_substring_regex(cells, "[.,]"))
    return [match[0] for word in cells[:most].to_pylist() if (match := _MARKED.search(word))]


def own_decimal(cells: Cells) -> str | None:
    """The decimal mark that a column of text shows by itself."""
    if mark := evident_decimal(cells[:4].to_pylist()):
        return mark
    numerals = numerals_with_marks(cells)
    if not numerals or (mark := evident_decimal(numerals)):
        return mark
    # Beside 720 and 960, a 2.220 has thousands: or else those would have been 720.000 and 960.000.
    wholes = {word for word in cells[:1000].to_pylist() if _HUNDREDS.fullmatch(word)}
    if len(wholes) >= 3 and len(marks := {each[-4:-3] for each in numerals}) == 1:
        return {".": ",", ",": "."}.get(marks.pop())
    return None

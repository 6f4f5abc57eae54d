"""Numbers as people spell them: gaps, decimal commas, grouped digits, currencies, percentages."""

import math
import re
import unicodedata
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wirebrain.data.tables.cells import (
    Cells,
    Flags,
    Floats,
    among,
    as_numpy,
    distinct,
    select,
    text_cells,
)

GAPS = frozenset(
    {"", "?", "na", "n/a", "n.a.", "nan", "null", "<na>", "nat", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)
# Among words a dash may be a label, as in "+" and "-".
NUMBER_GAPS = GAPS | {"-", "--", ".", "..", "\N{EN DASH}", "\N{EM DASH}"}
_USUAL_GAPS = text_cells([*NUMBER_GAPS, *(gap.upper() for gap in NUMBER_GAPS), "NaN"])

_DRESSED = re.compile(
    r"([-+]?) ?(?:[$€£¥₹] ?)?([-+]?)([\d.,][\d.,' ]*?)(e[-+]?\d+)? ?(%|[$€£¥₹])?", re.ASCII
)
_DIGITS = {
    ".": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d\d)*(?:[,' ]\d{3})+)(?:\.\d*)?|\.\d+"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[.' ]\d{3})+)(?:,\d+)?|,\d+"),
}
_PLAIN_MARKS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'")
_WITH_UNIT = re.compile(r"-?\d[\d.,]* ?(°?[^\W\d_]{1,8}(?:/[a-z]{1,3})?)")
_LONGEST_NUMBER = 100


def parse_number(word: str, decimal: str = ".") -> float | None:
    """The value of a cell, or None. `decimal` settles only spellings such as 1,234."""
    if len(word) > _LONGEST_NUMBER:
        return None
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_PLAIN_MARKS)
    word = word.lower()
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


def shared_unit(words: Iterable[str]) -> str:
    """The unit that stands after the number in every filled cell, as in "12 kg", or ""."""
    unit = ""
    for word in words:
        if word.lower() not in NUMBER_GAPS:
            match = _WITH_UNIT.fullmatch(word)
            if not match or unit not in ("", match[1]):
                return ""
            unit = match[1]
    return unit


def plain_numbers(cells: Cells, decimal: str | None) -> Floats | None:
    """The values, quickly, if every cell is a bare number or a usual gap."""
    if isinstance(cells, np.ndarray):
        return None if cells.dtype.kind == "M" else cells.astype(np.float64)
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


def read_numbers(cells: Cells, decimal: str | None, certain: bool) -> tuple[Floats, Flags]:
    """The values, NaN where there is none, and which cells hold a word instead.

    Unless the file's decimal mark is `certain`, what the column itself shows comes first.
    """
    if (values := plain_numbers(cells, decimal)) is not None:
        return values, np.zeros(len(values), bool)
    words, codes = distinct(cells)
    mark = (None if certain else evident_decimal(words[:1000])) or decimal or "."
    values = np.array([parse_number(word, mark) for word in words], np.float64)
    strays = np.isnan(values) & np.array([w.lower() not in NUMBER_GAPS for w in words], bool)
    return values[codes], strays[codes]

"""How names and numbers are spelt in an XML brain file, in both directions."""

import inspect
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.errors import DataError

VERSION = 3  # a bare brain that needs nothing newer is still written as 1
MOST_BYTES = 256 << 20
MOST_ELEMENTS = 2_000_000
MOST_LAYERS = 5_000

# XML cannot hold these even as character references, or would change them on reading.
_UNWRITABLE = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
_CODE = r"u([0-9a-fA-F]{4})"
_DECIMAL_COMMA = re.compile(r"\d,\d+[ \t;]+[-+]?\d|\d[ \t;]+[-+]?\d+,\d")


def _as_codes(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: f"\\u{ord(found[0]):04x}", text)


def escape(text: str, also: str = _UNWRITABLE) -> str:
    r"""Spell what XML cannot hold, and any character that `also` matches, as \uXXXX."""
    return _as_codes(rf"{_UNWRITABLE}|\\(?={_CODE})|{also}", text)


def unescape(text: str) -> str:
    return re.sub(rf"\\{_CODE}", lambda found: chr(int(found[1], 16)), text)


def escape_json(text: str) -> str:
    """JSON reads the same codes by itself."""
    return _as_codes(_UNWRITABLE, text)


def escape_notes(notes: str) -> str:
    """Guard the white space that `read_notes` would take for indentation."""
    return escape(notes, r"\A\s|\s\Z|\t")


def read_notes(text: str) -> str:
    return unescape(inspect.cleandoc(text).strip())


def spell_numbers(values: NDArray[Any]) -> list[str]:
    """The shortest spellings that read back as the same bits."""
    flat = values.ravel()
    if flat.dtype.kind != "f":
        return list(map(str, (flat.view(np.uint8) if flat.dtype == bool else flat).tolist()))
    words: list[str] = flat.astype(str).tolist()
    # Reading rounds twice, by way of float64, and for a rare float32 that lands next door.
    for k in np.flatnonzero(np.array(words, np.float64).astype(flat.dtype) != flat):
        words[k] = repr(float(flat[k]))
    return [word.removesuffix(".0") for word in words]


def split_numbers(text: str) -> list[str]:
    return text.replace("\N{MINUS SIGN}", "-").replace(",", " ").replace(";", " ").split()


def read_numbers(text: str) -> NDArray[np.float64]:
    """Numbers with spaces, commas or semicolons between them."""
    if "," in text and "." not in text and (found := _DECIMAL_COMMA.search(text)):
        raise DataError(
            f'In "{found[0]}" a comma may be a decimal comma or part two numbers. '
            "Write fractions as 0.5, and part all numbers in the same way."
        )
    try:
        return np.array(split_numbers(text), np.float64)
    except ValueError as error:
        word = str(error).partition(": ")[2][:40]
        raise DataError(f"{word} is not a number. Write numbers such as -1, 0.5 or 2e-3.") from None

"""Free text in a table of numbers: a cell's value is a digest, by which its text can be found."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from wirebrain.data.tables.cells import Cells, Floats, distinct, text_cells
from wirebrain.data.tables.labels import label_key
from wirebrain.data.tables.lists import options_in
from wirebrain.data.tables.numerals import is_gap

LONGEST_TEXT = 20_000  # characters
# Thai, Lao, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


class Text(NamedTuple):
    """`words` are in lower case, with one space before each and after the last."""

    written: str
    words: str


Texts = Mapping[float, Text]


class ValuesWithTexts(np.ndarray):
    """Values that take their `texts` along when they are sliced, joined, mixed or pickled."""

    texts: Texts

    def __array_finalize__(self, source: Any) -> None:
        self.texts = texts_of(source)

    def __array_wrap__(self, array: Any, context: Any = None, is_scalar: bool = False) -> Any:
        return array[()] if is_scalar else array.view(np.ndarray)  # arithmetic spoils the digests

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        result = super().__array_function__(function, types, args, kwargs)
        sources = args[0] if function is np.concatenate else args[1:] * (function is np.where)
        return with_texts(result, *map(texts_of, sources))

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return with_texts, (self.view(np.ndarray), self.texts)


def texts_of(values: Any) -> Texts:
    return getattr(values, "texts", {})


def with_texts(values: Any, *texts: Texts) -> Any:
    """The values themselves, if there are no texts."""
    if not (stores := list({id(each): each for each in texts if each}.values())):
        return values
    carrier = values.view(ValuesWithTexts)
    carrier.texts = {k: v for each in stores for k, v in each.items()} if stores[1:] else stores[0]
    return carrier


def words_in(text: str) -> float:
    return text.count(" ") + 1 + len(_UNSPACED.findall(text)) / 2


def _as_words(written: Sequence[str]) -> list[str]:
    """Symbols, such as emoji and currencies, are words. Of punctuation, only ? ! @ # % are."""
    cells = pc.utf8_normalize(text_cells([each[:LONGEST_TEXT] for each in written]), "NFKC")
    cells = pc.replace_substring_regex(pc.utf8_lower(cells), r"['\x{2019}\x{fe0f}\p{Cf}]", "")
    cells = pc.replace_substring_regex(cells, r"([\pS?!@#%])", r" \1 ")
    cells = pc.replace_substring_regex(cells, r"[^\pL\pM\pN\pS?!@#% ]", " ")
    return [" ".join(each.split()) for each in cells.to_pylist()]


def _options_as_words(written: str, separator: str) -> str:
    options = {"_".join(label_key(each).split()) for each in options_in(written, separator)}
    return " ".join(sorted(options))[:LONGEST_TEXT]


def keyed(texts: Iterable[Text]) -> tuple[Floats, Texts]:
    """Each text's value, and the texts by value. One without words is a gap."""
    values, store = [], dict[float, Text]()
    for text in texts:
        if text.words.strip():
            digest = hashlib.blake2b(text.words.encode(errors="replace"), digest_size=6).digest()
            values.append(value := float(int.from_bytes(digest)))
            store.setdefault(value, text)
        else:
            values.append(np.nan)
    return np.array(values, np.float64), store


def read_texts(cells: Cells, separator: str = "") -> tuple[Floats, Texts]:
    """With a `separator` the cells are lists, and each option is one word."""
    written, codes = distinct(cells)
    words = [_options_as_words(w, separator) for w in written] if separator else _as_words(written)
    pairs = zip(written, words, strict=True)
    values, texts = keyed(Text(one, "" if is_gap(one) else f" {other} ") for one, other in pairs)
    return values[codes], texts

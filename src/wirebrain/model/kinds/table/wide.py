"""The inputs of which a row has few: hashed words, and the categories of very wide tables."""

from collections.abc import Sequence

import numpy as np

from wirebrain.brain.sparse import Sparse
from wirebrain.data.tables import Column
from wirebrain.data.tables.texts import Texts, texts_of
from wirebrain.engine.arrays import Doubles2, Floats, Floats2
from wirebrain.engine.features import Feature
from wirebrain.model.batch import Numbers
from wirebrain.model.kinds.table.features import Piece

SAMPLE_TEXTS = 200
SKETCH, SKETCH_BUCKETS = 64, 2**12


def words_of(values: Numbers, texts: Texts) -> list[str]:
    return [texts[value].words if value == value else "" for value in values.tolist()]


def entries_of_text(values: Doubles2, place: int) -> float:
    """About how many buckets a row of this column fills."""
    words = words_of(values[:: len(values) // SAMPLE_TEXTS + 1, place], texts_of(values))
    return 3.5 * sum(map(len, words)) / max(len(words), 1)


def hashed(column: Column, words: Sequence[str], rarities: Floats, gain: float = 1.0) -> Sparse:
    from scipy.sparse import csr_array

    from wirebrain.engine.hashing import ENTRIES_PER_CHARACTER, hash_texts

    lengths = np.fromiter(map(len, words), np.int64, len(words))
    points = np.frombuffer(bytearray("".join(words), "utf-32-le", "replace"), np.uint32)
    room = np.minimum(ENTRIES_PER_CHARACTER * lengths, len(rarities)).sum() + 1
    starts = np.zeros(len(words) + 1, np.int64)
    found = starts, np.empty(room, np.int32), np.empty(room, np.float32)
    ends, counts = np.append(0, lengths.cumsum()), np.zeros_like(rarities)
    hash_texts(points, ends, column.kind == "text", rarities, gain, counts, *found)
    parts = found[2][: starts[-1]], found[1][: starts[-1]], starts.astype(np.int32)
    return csr_array(parts, (len(words), len(rarities)))


def sketches(column: Column, values: Numbers) -> Floats2:
    """A few numbers for each text, which are close for texts that share most of their words."""
    words, parts = words_of(values, texts_of(values)), []
    directions = np.random.default_rng(0).standard_normal((SKETCH_BUCKETS, SKETCH), np.float32)
    for first in range(0, len(words), 2000):
        rows = hashed(column, words[first : first + 2000], np.ones(SKETCH_BUCKETS, np.float32))
        parts.append(rows @ directions / np.float32(SKETCH))
    return np.concatenate(parts)


def _rows_of(is_present: np.ndarray, columns: np.ndarray, values: Floats, width: int) -> Sparse:
    from scipy.sparse import csr_array

    starts = np.append(0, is_present.sum(axis=1).cumsum()).astype(np.int32)
    return csr_array((values, columns.astype(np.int32), starts), (len(is_present), width))


class WideInputs:
    """Encodes `pieces`, which are categories and then texts."""

    def __init__(self, columns: Sequence[Column], pieces: Sequence[Piece]) -> None:
        self.width = sum(piece.width for piece in pieces)
        listed = [(p.column, p.width) for p in pieces if p.op == Feature.CATEGORY]
        self._columns, self._counts = np.array(listed, np.int64).reshape(-1, 2).T
        self._scales = np.array([piece.scale for piece in pieces[: len(listed)]], np.float32)
        self._texts = [
            (piece, columns[piece.column], np.array(piece.table, np.float32))
            for piece in pieces[len(listed) :]
        ]
        if not all(p.op == Feature.TEXT and column.is_hashed for p, column, _ in self._texts):
            raise ValueError("the sparse features are out of order")

    def entries(self, values: Doubles2) -> float:
        """About how many inputs of each of these rows are not zero."""
        return len(self._columns) + sum(entries_of_text(values, p.column) for p, *_ in self._texts)

    def encode(self, values: Doubles2, rest: Floats2) -> Sparse:
        """These inputs, and after them the `rest`."""
        from scipy.sparse import hstack

        codes = np.asarray(values[:, self._columns])
        is_listed = (codes >= 0) & (codes < self._counts)
        places = (codes + (self._counts.cumsum() - self._counts))[is_listed]
        levels = np.broadcast_to(self._scales, codes.shape)[is_listed]
        parts = [_rows_of(is_listed, places, levels, self._counts.sum())]
        for piece, column, rarities in self._texts:
            words = words_of(values[:, piece.column], texts_of(values))
            parts.append(hashed(column, words, rarities, piece.scale))
        is_set = rest != 0
        parts.append(_rows_of(is_set, is_set.nonzero()[1], rest[is_set], rest.shape[1]))
        return hstack(parts, format="csr")

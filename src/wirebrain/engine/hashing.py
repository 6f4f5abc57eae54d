"""Text as inputs: TF-IDF of hashed words, pairs of words, and groups of letters within words.

Saved models depend on every detail here.
"""

import math
from typing import Annotated, Any

import numpy as np

from wirebrain.engine.arrays import Floats, Indices, ShortIndices
from wirebrain.engine.compiling import inline, kernel
from wirebrain.engine.training import mix

SPACE, FIRST_SYLLABIC = 32, 0x2E80  # from there on, one character says as much as a word
SHORTEST_GROUP, LONGEST_GROUP = 2, 5
ENTRIES_PER_CHARACTER = 6  # at most
CodePoints = Annotated[Any, np.uint32, 1]


@inline
def _count(bucket: int, counts: Floats, columns: ShortIndices, found: int) -> int:
    counts[bucket] += 1
    columns[found] = bucket
    return found + int(counts[bucket] == 1)


@inline
def _add_words(
    points: CodePoints, buckets: int, pairs: bool, counts: Floats, columns: ShortIndices, found: int
) -> int:
    word = before = 0
    for point in points[1:]:
        if point != SPACE:
            word = mix(word + point)
            continue
        found = _count(word & buckets - 1, counts, columns, found)
        if pairs and before:
            found = _count(mix(mix(before) ^ word) & buckets - 1, counts, columns, found)
        before, word = word, 0
    return found


@inline
def _add_letter_groups(
    points: CodePoints, buckets: int, counts: Floats, columns: ShortIndices, found: int
) -> int:
    for start in range(len(points)):
        group = 0
        for stop in range(start, min(start + LONGEST_GROUP, len(points))):
            group = mix(group + points[stop])
            if stop - start + 1 >= SHORTEST_GROUP or points[stop] >= FIRST_SYLLABIC:
                found = _count(buckets + (group & buckets - 1), counts, columns, found)
            if stop > start and points[stop] == SPACE:
                break
    return found


@inline
def _weigh(
    rarities: Floats, counts: Floats, columns: ShortIndices, values: Floats, gain: float
) -> None:
    """Give the row the length `gain`, and leave `counts` at zero."""
    square = 1e-30
    for k, bucket in enumerate(columns):
        count, counts[bucket] = counts[bucket], 0
        values[k] = rarities[bucket] * (1 if count == 1 else 1 + math.log(count))
        square += values[k] * values[k]
    for k in range(len(columns)):
        values[k] *= gain / math.sqrt(square)


@kernel
def hash_texts(
    points: CodePoints,
    ends: Indices,
    is_prose: bool,
    rarities: Floats,
    gain: float,
    counts: Floats,
    starts: Indices,
    columns: ShortIndices,
    values: Floats,
) -> None:
    """Fill sparse rows from points[ends[r] : ends[r + 1]], which has a space around each word.

    `rarities` has a power of two of buckets. In prose half are for letter groups, and words count
    in pairs too. `counts` has a zero for each bucket.
    """
    buckets = len(rarities) // 2 if is_prose else len(rarities)
    for row in range(len(ends) - 1):
        text, start = points[ends[row] : ends[row + 1]], starts[row]
        middle = stop = _add_words(text, buckets, is_prose, counts, columns, start)
        if is_prose:
            stop = _add_letter_groups(text, buckets, counts, columns, middle)
        _weigh(rarities, counts, columns[start:middle], values[start:middle], gain)
        _weigh(rarities, counts, columns[middle:stop], values[middle:stop], gain)
        starts[row + 1] = stop

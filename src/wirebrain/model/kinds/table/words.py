"""Fitting the feature of a column of text: its number of buckets, their rarity, and its gain."""

import math

import numpy as np

from wirebrain.data.tables import Column, Layout
from wirebrain.data.tables.texts import texts_of
from wirebrain.engine.arrays import Doubles2
from wirebrain.engine.features import Feature
from wirebrain.model.kinds.table.features import Piece
from wirebrain.model.kinds.table.wide import hashed, words_of
from wirebrain.model.recipe import clamp

LEAST_BUCKETS, MOST_BUCKETS = 2**12, 2**16  # the most are shared among a table's texts
BUCKETS_PER_ROOT = 48
CHARACTERS_AT_ONCE = 10**6


def buckets_for(layout: Layout, values: Doubles2) -> dict[int, int]:
    """By the place of each hashed column. Vocabularies grow about as the root of the text."""
    places, found = [k for k, column in enumerate(layout.inputs) if column.is_hashed], {}
    for place in places:
        words = words_of(values[:: len(values) // 500 + 1, place], texts_of(values))
        wanted = BUCKETS_PER_ROOT * math.sqrt(len(values) * np.mean(list(map(len, words))))
        most = max(MOST_BUCKETS / len(places), LEAST_BUCKETS / 8)
        found[place] = 2 ** int(math.log2(min(max(wanted, LEAST_BUCKETS), most)))
    return found


def text_piece(
    place: int, column: Column, values: Doubles2, buckets: int, gain: float = 1.0
) -> Piece:
    """A bucket's rarity is its inverse document frequency."""
    words = words_of(values[:, place], texts_of(values))
    holders, even = np.zeros(buckets), np.ones(buckets, np.float32)
    step = int(clamp(CHARACTERS_AT_ONCE * len(words) / (sum(map(len, words)) + 1), 1, len(words)))
    for first in range(0, len(words), step):
        rows = hashed(column, words[first : first + step], even)
        holders += np.bincount(rows.indices, minlength=buckets)
    rarities = 1 + np.log((1 + len(words)) / (1 + np.maximum(holders, 1)))
    return Piece(Feature.TEXT, place, 0.0, gain, (), buckets, (), tuple(rarities.round(1).tolist()))

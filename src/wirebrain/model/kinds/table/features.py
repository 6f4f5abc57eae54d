"""The features that each column becomes.

A number becomes its distance from the median, softly clipped, and piecewise-linear bins,
which let a small net bend sharply as trees do. A category or a list becomes one input for each
value, and a date also its place in the week, the year and the day.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.tables import Column, Layout
from wirebrain.data.tables.lists import MOST_OPTIONS
from wirebrain.engine.arrays import Indices
from wirebrain.engine.features import FAR, FEATURE, Feature
from wirebrain.model.kinds.inputs import ColumnInputs
from wirebrain.model.kinds.table.clocks import periods_of
from wirebrain.model.stored import stored_number

MOST_INPUTS = 400_000
MOST_DENSE_CATEGORIES, LEAST_SPARSE_CATEGORIES = 2000, 6  # in all columns, and in one
SLACK = 16  # the kernel writes whole vectors
NARROWEST_RAMP = 1e-4  # of the column's spread; a float32 could not place a narrower one
COMMON_SHARE, COMMON_ROWS = 0.005, 20
_WIDTHS = {Feature.GAP: 1, Feature.EQUALS: 1, Feature.CYCLE: 2}
_WITH_TABLE = (Feature.LOOKUP, Feature.TEXT)
_COUNTED = (*_WITH_TABLE, Feature.CATEGORY, Feature.BITS)


class Piece(NamedTuple):
    """A `Feature` of one column. A number's ramps run between neighbouring `edges`.

    `seen` is the least and the largest value in training. `table` has a lookup's rows in turn,
    or the rarity of each of a text's buckets.
    """

    op: Feature
    column: int
    centre: float = 0.0
    scale: float = 1.0
    edges: tuple[float, ...] = ()
    categories: int = 0
    seen: tuple[float, ...] = ()
    table: tuple[float, ...] = ()

    @property
    def width(self) -> int:
        if self.op == Feature.LOOKUP:
            return len(self.table) // self.categories
        return _WIDTHS.get(self.op) or self.categories or max(len(self.edges), 1)


def lowered(columns: tuple[Column, ...], pieces: Sequence[Piece], is_clamped: bool) -> ColumnInputs:
    """The tables that the kernel and the exporters interpret."""
    lows, slopes = np.zeros((2, sum(piece.width for piece in pieces) + SLACK), np.float32)
    rows, first, table = [], 0, list[float]()
    for piece in pieces:
        ends = [(end - piece.centre) * piece.scale for end in piece.seen if is_clamped]
        low, high = (min(max(end, -FAR), FAR) for end in ends or (-FAR, FAR))
        place = piece.op, piece.column, first, piece.width
        rows.append((*place, piece.centre, piece.scale, low, high, len(table), piece.categories))
        if piece.edges:
            ramps = slice(first + 1, first + piece.width)
            lows[ramps], slopes[ramps] = piece.edges[:-1], 1 / np.diff(piece.edges)
        first += piece.width
        table += piece.table
    return ColumnInputs(columns, np.array(rows, FEATURE), lows, slopes, np.array(table, np.float32))


def stored_piece(entry: Any, layout: Layout) -> Piece:
    piece = Piece(
        Feature[entry["op"].upper()],
        range(len(layout.inputs)).index(entry["column"]),
        stored_number(entry["centre"]),
        stored_number(entry["scale"]),
        tuple(map(stored_number, entry["edges"])),
        range(MOST_INPUTS).index(entry["categories"]),
        *(tuple(map(stored_number, entry.get(name, ()))) for name in ("seen", "table")),
    )
    is_category, edges = piece.op in _COUNTED, np.array(piece.edges)
    if is_category != (piece.categories > 0) or (piece.edges and piece.op != Feature.NUMBER):
        raise ValueError("a feature's parts do not fit its kind")
    if len(piece.seen) not in (0, 2) or bool(piece.table) != (piece.op in _WITH_TABLE):
        raise ValueError("a feature's range or table does not fit its kind")
    if piece.table and len(piece.table) % piece.categories:
        raise ValueError("a feature's table is ragged")
    if (
        piece.op == Feature.TEXT
        and not 2 <= len(piece.table) == 1 << piece.categories.bit_length() - 1 == piece.categories
    ):
        raise ValueError("a text's buckets are not a power of two")
    if piece.op == Feature.BITS and not 0 <= piece.centre <= MOST_OPTIONS - piece.categories:
        raise ValueError("a list has too many options")
    if (np.diff(edges) < NARROWEST_RAMP / 2).any() or (abs(edges) > 1e30).any():
        raise ValueError("a feature's edges do not rise")
    return piece


def pieces_of(
    number: int, column: Column, values: NDArray[np.float64], bins: int
) -> Iterator[Piece]:
    """All but those that need the truth, or the words of a text."""
    if column.kind == "category":
        count = len(column.categories)
        if column.has_many:  # the commonest come first, and the rest have only a lookup
            counts = np.bincount(values[values >= 0].astype(int))
            count = int((counts >= max(COMMON_SHARE * len(values), COMMON_ROWS)).sum())
        if count:
            yield Piece(Feature.CATEGORY, number, categories=count)
    elif column.categories:
        yield Piece(Feature.BITS, number, categories=len(column.categories))
    elif column.is_ordered:
        filled = np.sort(values[~np.isnan(values)])
        yield _number(number, filled, bins)
        for period in periods_of(column, filled):
            yield Piece(Feature.CYCLE, number, 0.0, 1 / period)
    if column.has_gaps:
        yield Piece(Feature.GAP, number)


def idle(number: int = 0) -> Piece:
    """An input that is always 0."""
    return Piece(Feature.NUMBER, number, 0.0, 0.0)


def in_order(pieces: Sequence[Piece]) -> tuple[list[Piece], int]:
    """The pieces with those first that are better held sparse, and how many those are."""
    listed = [piece for piece in pieces if piece.op == Feature.CATEGORY]
    is_wide = sum(piece.width for piece in listed) > MOST_DENSE_CATEGORIES
    wide = [piece for piece in listed if is_wide and piece.width >= LEAST_SPARSE_CATEGORIES]
    wide += [piece for piece in pieces if piece.op == Feature.TEXT]
    chosen = set(map(id, wide))
    return wide + ([piece for piece in pieces if id(piece) not in chosen] or [idle()]), len(wide)


def _number(number: int, ordered: NDArray[np.float64], bins: int) -> Piece:
    if not len(ordered) or ordered[0] == ordered[-1]:
        # Training says nothing about other values, so they must count for nothing.
        return idle(number)

    def quantiles(shares: Any, of: NDArray[np.float64] = ordered) -> NDArray[np.float64]:
        places: Indices = np.rint(np.asarray(shares) * (len(of) - 1)).astype(np.int64)
        return of[places]

    low, centre, high = quantiles([0.25, 0.5, 0.75]).tolist()
    # Where most values are the same, the others set the scale.
    others = ordered[ordered != centre]
    spread = high - low or float(np.median(abs(others - centre)))
    scale = 1 / min(max(spread, 1e-300), 1e300)
    piece = Piece(
        Feature.NUMBER, number, centre, scale, seen=(float(ordered[0]), float(ordered[-1]))
    )
    if bins <= 1:
        return piece
    # A value that fills many bins would leave few for the rest, such as amounts beside zeros.
    crowded = len(others) < 0.75 * len(ordered)
    places = quantiles(np.linspace(0, 1, bins + 1), others if crowded else ordered)
    return with_edges(piece, (np.append(places, [centre] * crowded) - centre) * scale)


def with_edges(piece: Piece, places: NDArray[np.float64]) -> Piece:
    """With ramps between those of these scaled values that a float32 can tell apart."""
    edges: list[float] = []
    for edge in np.unique(places).clip(-1e9, 1e9).astype(np.float32).tolist():
        if not edges or edge - edges[-1] >= NARROWEST_RAMP * max(1, abs(edge)):
            edges.append(edge)
    return piece._replace(edges=tuple(edges) if len(edges) > 2 else ())

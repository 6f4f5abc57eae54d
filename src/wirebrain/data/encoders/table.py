"""A table's columns as inputs.

A number becomes its distance from the median, softly clipped, and ramps between its quantiles,
which let a small net bend sharply as trees do. A category becomes one input for each value, and a
date also its place in the week, the year and the day.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.encoders.base import Batch, Encoder, Raw, Target, stored_number
from wirebrain.data.tables import Column, Dataset, Layout, ReadOptions, extend, read_rows
from wirebrain.data.tables.labels import name_key
from wirebrain.engine.arrays import Doubles2, Floats2, Indices
from wirebrain.engine.features import FEATURE, Feature
from wirebrain.errors import DataError, OptionError, suggestion

MOST_INPUTS = 200_000
SAMPLE_ROWS = 50_000  # quantiles hardly move after this many
SLACK = 16
NARROWEST_RAMP = 1e-4  # of the column's spread; a float32 could not place a narrower one
DAYS_IN_A_YEAR = 365.2425
_WIDTHS = {Feature.GAP: 1, Feature.EQUALS: 1, Feature.CYCLE: 2}


class Piece(NamedTuple):
    """A `Feature` of one column. A number's ramps run between neighbouring `edges`."""

    op: Feature
    column: int
    centre: float = 0.0
    scale: float = 1.0
    edges: tuple[float, ...] = ()
    categories: int = 0

    @property
    def width(self) -> int:
        return _WIDTHS.get(self.op) or self.categories or max(len(self.edges), 1)


def read_options(options: dict[str, Any]) -> ReadOptions | None:
    known = [each.name for each in fields(ReadOptions)] if options else []
    given = {name: value for name, value in options.items() if value is not None}
    for name in given.keys() - known:
        raise OptionError(f'A table has no option "{name}". {suggestion(name, known)}')
    return ReadOptions(**given) if given else None


def batch_of(dataset: Dataset) -> Batch:
    return Batch(dataset.values, dataset.targets, dataset.lines, notices=dataset.notices)


class TableEncoder(Encoder):
    """`features`, `lows` and `slopes` are as `Feature` describes, for the kernel and exporters."""

    kind = "table"

    def __init__(
        self, layout: Layout, pieces: Sequence[Piece], scalings: Sequence[tuple[float, float]]
    ) -> None:
        self.layout, self.pieces = layout, tuple(pieces)
        self.targets = tuple(
            Target(column.name, column.categories, column.labels, *scaling)
            for column, scaling in zip(layout.targets, scalings, strict=True)
        )
        self.width = sum(piece.width for piece in pieces)
        if self.width > MOST_INPUTS:
            raise DataError(
                f"These columns would make {self.width:,} inputs, and the limit is "
                f"{MOST_INPUTS:,}. Leave some out with --ignore."
            )
        self.lows, self.slopes = np.zeros((2, self.width + SLACK), np.float32)
        rows, first = [], 0
        for piece in pieces:
            rows.append((piece.op, piece.column, first, piece.width, piece.centre, piece.scale))
            if piece.edges:
                ramps = slice(first + 1, first + piece.width)
                self.lows[ramps], self.slopes[ramps] = piece.edges[:-1], 1 / np.diff(piece.edges)
            first += piece.width
        self.features = np.array(rows, FEATURE)

    @classmethod
    def fitted(
        cls, layout: Layout, batch: Batch, rows: Indices, bins: int, seed: int = 0
    ) -> "TableEncoder":
        """An encoder that has seen only these rows."""
        if len(rows) > SAMPLE_ROWS:
            rows = np.sort(np.random.default_rng(seed).choice(rows, SAMPLE_ROWS, replace=False))
        values, truth = batch.raw[rows], batch.truth[rows]
        # Taking the columns by name makes the same model whatever their order in the file.
        by_name = sorted(enumerate(layout.inputs), key=lambda each: name_key(each[1].name))
        pieces = [
            piece
            for number, column in by_name
            for piece in _pieces(number, column, values[:, number], bins)
        ]
        scalings = [
            (0.0, 1.0) if column.categories else _target_scaling(truth[:, number])
            for number, column in enumerate(layout.targets)
        ]
        return cls(layout, pieces, scalings)

    def read(self, source: Any, *, with_truth: bool = False, **options: Any) -> Iterator[Batch]:
        chunks = read_rows(source, self.layout, read_options(options), with_targets=with_truth)
        return (Batch(c.values, c.targets, c.lines, dict(c.ids), c.notices) for c in chunks)

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        dataset = extend(self.layout, source, read_options(options))
        pieces = list(self.pieces)
        for number, (old, new) in enumerate(
            zip(self.layout.inputs, dataset.layout.inputs, strict=True)
        ):
            codes = range(len(old.categories), len(new.categories))
            pieces += [Piece(Feature.EQUALS, number, float(code)) for code in codes]
            if new.has_gaps and not old.has_gaps:
                pieces.append(Piece(Feature.GAP, number))
        scalings = [(target.centre, target.scale) for target in self.targets]
        scalings += [(0.0, 1.0)] * (len(dataset.layout.targets) - len(scalings))
        return type(self)(dataset.layout, pieces, scalings), batch_of(dataset)

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        from wirebrain.engine.encoding import encode

        rows = np.arange(len(raw)) if rows is None else rows
        inputs = np.empty(len(rows) * self.width + SLACK, np.float32)
        values: Doubles2 = raw if raw.flags.carray else raw.copy()
        encode.compiled(self.features, self.lows, self.slopes, values, rows, self.width, inputs)
        return inputs[:-SLACK].reshape(len(rows), self.width)

    def check_raw(self, raw: Raw) -> None:
        if (
            raw.dtype != np.float64
            or raw.shape[1:] != (len(self.layout.inputs),)
            or np.isinf(raw).any()
        ):
            raise ValueError("the stored rows do not fit the columns")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "layout": self.layout.to_json(),
            "features": [
                piece._asdict() | {"op": piece.op.name.lower(), "edges": list(piece.edges)}
                for piece in self.pieces
            ],
            "scalings": [[target.centre, target.scale] for target in self.targets],
        }

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        layout = Layout.from_json(stored["layout"])
        scalings = [
            (stored_number(centre), stored_number(scale)) for centre, scale in stored["scalings"]
        ]
        return cls(layout, [_stored_piece(entry, layout) for entry in stored["features"]], scalings)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)


def _stored_piece(entry: Any, layout: Layout) -> Piece:
    piece = Piece(
        Feature[entry["op"].upper()],
        range(len(layout.inputs)).index(entry["column"]),
        stored_number(entry["centre"]),
        stored_number(entry["scale"]),
        tuple(map(stored_number, entry["edges"])),
        range(MOST_INPUTS).index(entry["categories"]),
    )
    is_category, edges = piece.op == Feature.CATEGORY, np.array(piece.edges)
    if is_category != (piece.categories > 0) or (piece.edges and piece.op != Feature.NUMBER):
        raise ValueError("a feature's parts do not fit its kind")
    if (np.diff(edges) < NARROWEST_RAMP / 2).any() or (abs(edges) > 1e30).any():
        raise ValueError("a feature's edges do not rise")
    return piece


def _target_scaling(values: NDArray[np.float64]) -> tuple[float, float]:
    size = float(abs(values).max()) or 1.0  # dividing first keeps huge squares finite
    return float(np.mean(values / size) * size), float(np.std(values / size) * size) or 1.0


def _pieces(number: int, column: Column, values: NDArray[np.float64], bins: int) -> Iterator[Piece]:
    if column.kind == "category":
        if column.categories:
            yield Piece(Feature.CATEGORY, number, categories=len(column.categories))
    else:
        filled = np.sort(values[~np.isnan(values)])
        yield _number(number, filled, bins)
        if column.kind == "date" and len(filled):
            span, has_times = filled[-1] - filled[0], bool((filled % 1).any())
            for period in (1.0,) * has_times + (7.0, DAYS_IN_A_YEAR):
                if span > period:
                    yield Piece(Feature.CYCLE, number, 0.0, 1 / period)
    if column.has_gaps:
        yield Piece(Feature.GAP, number)


def _number(number: int, ordered: NDArray[np.float64], bins: int) -> Piece:
    if not len(ordered) or ordered[0] == ordered[-1]:
        # Training says nothing about other values, so they must count for nothing.
        return Piece(Feature.NUMBER, number, 0.0, 0.0)

    def quantiles(shares: Any, of: NDArray[np.float64] = ordered) -> NDArray[np.float64]:
        places: Indices = np.rint(np.asarray(shares) * (len(of) - 1)).astype(np.int64)
        return of[places]

    low, centre, high = quantiles([0.25, 0.5, 0.75]).tolist()
    # Where most values are the same, the others set the scale.
    others = ordered[ordered != centre]
    spread = high - low or float(np.median(abs(others - centre)))
    scale = 1 / min(max(spread, 1e-300), 1e300)
    edges: list[float] = []
    if bins > 1:
        # A value that fills many bins would leave few for the rest, such as amounts beside zeros.
        crowded = len(others) < 0.75 * len(ordered)
        places = quantiles(np.linspace(0, 1, bins + 1), others if crowded else ordered)
        places = np.unique(np.append(places, [centre] * crowded))
        for edge in np.clip((places - centre) * scale, -1e9, 1e9).astype(np.float32).tolist():
            if not edges or edge - edges[-1] >= NARROWEST_RAMP * max(1, abs(edge)):
                edges.append(edge)
    return Piece(Feature.NUMBER, number, centre, scale, tuple(edges) if len(edges) > 2 else ())

"""A table's rows as the inputs of a brain."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.data.tables import Column, Dataset, Layout, ReadOptions, extend, read_rows
from wirebrain.data.tables.labels import name_key
from wirebrain.engine.arrays import Doubles2, Floats2, Indices
from wirebrain.engine.features import FEATURE, Feature
from wirebrain.errors import DataError, counted
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Raw
from wirebrain.model.heads import ClassHead, Head, NumberHead
from wirebrain.model.kinds.base import GATE, Encoder
from wirebrain.model.kinds.inputs import ColumnInputs
from wirebrain.model.kinds.table.features import MOST_INPUTS, Piece, pieces_of, stored_piece
from wirebrain.model.options import TABLE_FILE
from wirebrain.model.recipe import Recipe

SAMPLE_ROWS = 50_000  # quantiles hardly move after this many
SLACK = 16
CHANCE_COPIES = 0.1  # of rows; where chance alone repeats this many, a repeat means nothing
SPREAD = 0.6  # how far a variation strays, in differences between two examples of its class
SWAP_CHANCE = 0.3


def head_of(column: Column) -> Head:
    if column.categories:
        return ClassHead(column.name, column.categories, column.labels)
    return NumberHead(column.name)


def batch_of(dataset: Dataset) -> Batch:
    return Batch(dataset.values, dataset.targets, dataset.lines, notices=dataset.notices)


class TableEncoder(Encoder):
    reading = TABLE_FILE
    inputs: ColumnInputs

    def __init__(self, layout: Layout, pieces: Sequence[Piece], targets: Sequence[Head]) -> None:
        self.layout, self.pieces, self.targets = layout, tuple(pieces), tuple(targets)
        self.columns, self.about = layout.columns, counted(len(layout.inputs), "column")
        self.width = sum(piece.width for piece in pieces)
        if self.width > MOST_INPUTS:
            raise DataError(
                f"These columns would make {self.width:,} inputs, and the limit is "
                f"{MOST_INPUTS:,}. Leave some out with " + option("ignore") + "."
            )
        lows, slopes = np.zeros((2, self.width + SLACK), np.float32)
        rows, first = [], 0
        for piece in pieces:
            rows.append((piece.op, piece.column, first, piece.width, piece.centre, piece.scale))
            if piece.edges:
                ramps = slice(first + 1, first + piece.width)
                lows[ramps], slopes[ramps] = piece.edges[:-1], 1 / np.diff(piece.edges)
            first += piece.width
        self.inputs = ColumnInputs(layout.inputs, np.array(rows, FEATURE), lows, slopes)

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
            for piece in pieces_of(number, column, values[:, number], bins)
        ]
        targets = [head_of(c).fitted(each) for c, each in zip(layout.targets, truth.T, strict=True)]
        return cls(layout, pieces, targets)

    def read(self, source: Any, *, with_truth: bool = False, **options: Any) -> Iterator[Batch]:
        chunks = read_rows(
            source,
            self.layout,
            ReadOptions(**options) if options else None,
            with_targets=with_truth,
        )
        return (Batch(c.values, c.targets, c.lines, dict(c.ids), c.notices) for c in chunks)

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        dataset = extend(self.layout, source, ReadOptions(**options) if options else None)
        pieces = list(self.pieces)
        for number, (old, new) in enumerate(
            zip(self.layout.inputs, dataset.layout.inputs, strict=True)
        ):
            codes = range(len(old.categories), len(new.categories))
            pieces += [Piece(Feature.EQUALS, number, float(code)) for code in codes]
            if new.has_gaps and not old.has_gaps:
                pieces.append(Piece(Feature.GAP, number))
        targets = [head_of(column) for column in dataset.layout.targets]
        for number, known in enumerate(self.targets):
            targets[number] = targets[number].scaled_by(*known.scaling)
        return type(self)(dataset.layout, pieces, targets), batch_of(dataset)

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        from wirebrain.engine.encoding import encode

        rows = np.arange(len(raw)) if rows is None else rows
        inputs = np.empty(len(rows) * self.width + SLACK, np.float32)
        values: Doubles2 = raw if raw.flags.carray else raw.copy()
        encode.compiled(*self.inputs[1:], values, rows, self.width, inputs)
        return inputs[:-SLACK].reshape(len(rows), self.width)

    def add_body(self, brain: Brain, source: Layer, recipe: Recipe) -> Layer:
        """With `l1`, each input passes a gate: one weight, which the penalty can close."""
        if not recipe.l1:
            return source
        each, gate = np.arange(len(source)), brain.hidden(GATE, len(source), "linear", bias=False)
        brain.connect(source, gate, 1, pairs=(each, each))
        return gate

    def variations(
        self, raw: Raw, rows: Indices, peers: Sequence[Indices], random: np.random.Generator
    ) -> Raw:
        base, one, other = raw[rows], raw[peers[0]], raw[peers[1]]
        strayed = base + np.nan_to_num(SPREAD * (one - other))
        strayed = np.clip(strayed, np.fmin.reduce(raw), np.fmax.reduce(raw))
        swapped = np.where(random.random(base.shape) < SWAP_CHANCE, one, base)
        return np.where([each.kind == "category" for each in self.layout.inputs], swapped, strayed)

    def originals(self, raw: Raw) -> Indices:
        """In a few coarse columns, rows are alike by chance, as future rows will be too."""
        sample, firsts = raw[:: max(len(raw) // 2000, 1)], super().originals(raw)
        counts = (np.unique(column, return_counts=True)[1] for column in sample.T)
        chance = math.prod(float(np.sum((each / len(sample)) ** 2)) for each in counts)
        return np.arange(len(raw)) if chance * len(np.unique(firsts)) >= CHANCE_COPIES else firsts

    def check_raw(self, raw: Raw) -> None:
        if (
            raw.dtype != np.float64
            or raw.shape[1:] != (len(self.layout.inputs),)
            or np.isinf(raw).any()
        ):
            raise ValueError("the stored rows do not fit the columns")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "table",
            "layout": self.layout.to_json(),
            "features": [
                piece._asdict() | {"op": piece.op.name.lower(), "edges": list(piece.edges)}
                for piece in self.pieces
            ],
            "scalings": [list(target.scaling) for target in self.targets],
        }

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        layout = Layout.from_json(stored["layout"])
        scalings = zip(layout.targets, stored["scalings"], strict=True)
        targets = [head_of(column).scaled_by(*scaling) for column, scaling in scalings]
        return cls(layout, [stored_piece(entry, layout) for entry in stored["features"]], targets)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)

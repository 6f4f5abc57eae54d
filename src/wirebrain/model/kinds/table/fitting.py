"""Fitting a table's encoder to some of its rows: features, heads, and lookups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from wirebrain.data.tables import Layout
from wirebrain.data.tables.labels import name_key
from wirebrain.engine.arrays import Doubles2, Floats2, Indices
from wirebrain.engine.features import Feature
from wirebrain.model.batch import Batch, Raw
from wirebrain.model.heads import Head, NumberHead
from wirebrain.model.kinds.table import lookups
from wirebrain.model.kinds.table.additive import Ridge
from wirebrain.model.kinds.table.encoder import USUAL_ROWS, TableEncoder, head_of
from wirebrain.model.kinds.table.features import Piece, idle, in_order, pieces_of
from wirebrain.model.kinds.table.screening import screened
from wirebrain.model.kinds.table.steps import with_steps
from wirebrain.model.kinds.table.trends import TrendFinder
from wirebrain.model.kinds.table.words import buckets_for, text_piece

SAMPLE_ROWS = 50_000  # quantiles hardly move after this many
ADDITIVE_ROWS, ADDITIVE_WIDTH, ADDITIVE_BINS = 3000, 300, 5
STEP_ROWS = 100
MOST_TRENDS = 20  # targets


def sample_of(rows: Indices, most: int) -> Indices:
    return (
        rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, False))
    )


def plain_pieces(layout: Layout, values: Doubles2, bins: int) -> list[Piece]:
    # Taking the columns by name makes the same model whatever their order in the file.
    by_name = sorted(enumerate(layout.inputs), key=lambda each: name_key(each[1].name))
    return [piece for k, column in by_name for piece in pieces_of(k, column, values[:, k], bins)]


def _narrow_encoder(layout: Layout, values: Doubles2) -> TableEncoder:
    """For the additive model, which must stay quick however wide the table is."""
    numbers = sum(column.is_ordered for column in layout.inputs)
    pieces = plain_pieces(
        layout, values, min(ADDITIVE_BINS, ADDITIVE_WIDTH // 2 // max(numbers, 1))
    )
    pieces.sort(key=lambda piece: (piece.op != Feature.NUMBER, piece.width))
    fitting = np.cumsum([piece.width for piece in pieces]) <= ADDITIVE_WIDTH
    return TableEncoder(layout, pieces[: fitting.sum()] or [idle()], ())


def _heads(layout: Layout, batch: Batch, rows: Indices) -> list[Head]:
    heads, finder, some = list(map(head_of, layout.targets)), None, sample_of(rows, ADDITIVE_ROWS)
    for number, head in enumerate(heads):
        if isinstance(head, NumberHead):
            head = replace(head, never_negative=bool(batch.truth[rows, number].min() >= 0))
            if len(heads) <= MOST_TRENDS:
                finder = finder or _trend_finder(layout, batch.raw[some])
                head = finder.head(head, batch.truth[some, number])
        heads[number] = head.fitted(batch.truth[:, number], batch.raw, rows)
    return heads


def _trend_finder(layout: Layout, values: Doubles2) -> TrendFinder:
    narrow = _narrow_encoder(layout, values)
    features = narrow.inputs.features
    owners = np.where(features["op"] == Feature.NUMBER, features["column"], -1)
    inputs = narrow.encode(values).astype(float)
    return TrendFinder(layout.inputs, values, inputs, np.repeat(owners, features["count"]))


def wanted_of(heads: Sequence[Head], batch: Batch) -> Doubles2:
    parts = [
        head.wanted(truth, batch.raw) for head, truth in zip(heads, batch.truth.T, strict=True)
    ]
    return np.concatenate(parts, axis=1, dtype=float)


def unexplained(layout: Layout, heads: Sequence[Head], batch: Batch, rows: Indices) -> Doubles2:
    """What an additive model of the columns with inputs of their own leaves of each output."""
    learnt, some = batch.select(rows), sample_of(np.arange(len(rows)), ADDITIVE_ROWS)
    most = sum(len(column.categories) for column in layout.inputs if column.has_many)
    left = wanted_of(heads, learnt)[:, : max(lookups.MOST_ENTRIES // max(most, 1), 1)]
    narrow = _narrow_encoder(layout, learnt.raw[some])
    pieces = [piece for piece in narrow.pieces if not layout.inputs[piece.column].has_many]
    if pieces:
        narrow = TableEncoder(layout, pieces, ())
        ridge = Ridge(narrow.encode(learnt.raw, some).astype(float))
        weights = np.transpose([ridge.fit(each).weights for each in left[some].T])
        for part in np.array_split(np.arange(len(rows)), len(rows) // 20_000 + 1):
            left[part] -= narrow.encode(learnt.raw, part) @ weights
    return np.asarray(left - left.mean(axis=0))


def fitted_encoder(
    layout: Layout, batch: Batch, rows: Indices, bins: int, gains: Mapping[int, float]
) -> TableEncoder:
    """An encoder that has seen only these rows. `gains` are those of its texts."""
    some = sample_of(rows, SAMPLE_ROWS)
    values, left = batch.raw[some], None
    pieces, heads = plain_pieces(layout, values, bins), _heads(layout, batch, rows)
    if len(rows) >= STEP_ROWS and any(piece.edges for piece in pieces):
        left = unexplained(layout, heads, batch, some)
        pieces = [with_steps(p, values[:, p.column], left) if p.edges else p for p in pieces]
    if len(values) < len(rows):  # the sample may lack the extremes
        for number, piece in enumerate(pieces):
            if piece.seen:
                column = batch.raw[rows, piece.column]
                pieces[number] = piece._replace(
                    seen=(float(np.nanmin(column)), float(np.nanmax(column)))
                )
    if many := [
        (k, len(column.categories)) for k, column in enumerate(layout.inputs) if column.has_many
    ]:
        if left is None or len(some) < len(rows):
            left = unexplained(layout, heads, batch, rows)
        scale = float(f"{1 / (left.std() + 1e-3):.3g}")
        for number, count in many:
            table = lookups.rounded(lookups.effects(batch.raw[rows, number], left, count) * scale)
            pieces.append(Piece(Feature.LOOKUP, number, 0.0, scale, categories=count, table=table))
    places = ((np.arange(USUAL_ROWS) + 0.5) * len(values) / USUAL_ROWS).astype(int)
    usual = np.sort(np.asarray(values), axis=0)[places]
    for place, buckets in buckets_for(layout, batch.raw).items():
        pieces.append(text_piece(place, layout.inputs[place], values, buckets, gains[place]))
        usual[:, place] = np.nan  # a text is explained against none at all
    pieces, sparse = in_order(pieces)
    if pieces[0].op == Feature.CATEGORY and sparse:
        wanted = wanted_of(heads, batch.select(some))
        pieces[:sparse] = screened(pieces[:sparse], np.asarray(values), wanted)
    return TableEncoder(layout, pieces, heads, usual, sparse)


class CrossFitted(TableEncoder):
    """For training on `rows` of one batch: each row's lookups come from other rows' truth."""

    def __init__(self, encoder: TableEncoder, batch: Batch, rows: Indices, units: Indices) -> None:
        vars(self).update(vars(encoder))
        left = unexplained(self.layout, self.targets, batch, rows)
        own = [
            lookups.out_of_fold(batch.raw[rows, p.column], left, p.categories, units) * p.scale
            for p in self.pieces
            if p.op == Feature.LOOKUP
        ]
        self._lookups = np.zeros((len(batch), len(own) * left.shape[1]), np.float32)
        self._lookups[rows] = np.concatenate(own, axis=1)

    def _dense_inputs(self, raw: Raw, rows: Indices) -> Floats2:
        inputs = super()._dense_inputs(raw, rows)
        inputs[:, -self._lookups.shape[1] :] = self._lookups[rows]  # lookups come last
        return inputs

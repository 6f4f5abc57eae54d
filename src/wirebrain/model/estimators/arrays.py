"""From scikit-learn's `X` and `y` to the rows and layout that the recipe trains on."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from wirebrain.data.tables import Column, Dataset, Layout, open_table, read_rows, survey
from wirebrain.data.tables.cells import spell
from wirebrain.data.tables.table import column_names
from wirebrain.data.tables.targets import fitting_type
from wirebrain.engine.arrays import Doubles2
from wirebrain.engine.features import Feature
from wirebrain.errors import DataError
from wirebrain.messages import warn
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.table import TableEncoder
from wirebrain.model.kinds.table.encoder import head_of
from wirebrain.model.kinds.table.features import Piece, in_order
from wirebrain.model.kinds.table.fitting import plain_pieces
from wirebrain.model.kinds.table.words import buckets_for, text_piece

MOST_SPARSE_CELLS = 2**28
FAR_SHARE = 3  # of a column's range; nearer values are routine in the folds of a search
STREAM_BUCKETS = 2**15
TELLING_ROWS = 20  # fewer rows say little about the spread of a column


def as_table(X: Any) -> Any:
    """A DataFrame, an array of objects with text among them, or an array of floats."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    if hasattr(X, "iloc") and X.ndim == 2 and X.size:
        if not any(dtype.kind == "c" for dtype in X.dtypes):
            return X
    elif sparse.issparse(X):
        if np.prod(X.shape, dtype=float) > MOST_SPARSE_CELLS:
            raise DataError(
                f"A sparse X is filled in with zeros, and one of shape {X.shape} would be over the "
                f"limit of {MOST_SPARSE_CELLS:,} cells. Put TruncatedSVD before this step."
            )
        X = X.toarray()
    elif np.asarray(X).dtype.kind in "OU":
        cells = np.asarray(X, object)
        if any(isinstance(cell, str) for cell in cells.flat):
            return check_array(cells, dtype=None, ensure_all_finite=False, input_name="X")
    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def surveyed(X: Any) -> Dataset:
    """The inputs of a table from `as_table`. Columns typed as numbers or categories stay so."""
    types = list(X.dtypes) if hasattr(X, "iloc") else [X.dtype] * X.shape[1]
    kinds = {
        position: "number" if dtype.kind in "iuf" else "category"
        for position, dtype in enumerate(types, 1)
        if dtype.kind in "iufb" or dtype.name == "category"
    }
    dataset = survey(open_table(X), target=[], kinds=kinds)
    unused = [f'Left out "{c.name}": {c.reason}.' for c in dataset.layout.columns if c.reason]
    for notice in dataset.notices + unused:
        warn(notice)
    return dataset


def values_of(X: Any, layout: Layout) -> Doubles2:
    """More rows, whose columns go by position as everywhere in scikit-learn."""
    names = [column.name for column in layout.columns if column.role != "target"]
    if hasattr(X, "iloc") and list(X.columns) != names:
        X = X.set_axis(names, axis=1)
    chunks = list(read_rows(X, layout))
    for notice in (notice for chunk in chunks for notice in chunk.notices):
        warn(notice)
    return np.concatenate([chunk.values for chunk in chunks])


def with_targets(layout: Layout, y: Any, classes: list[Any]) -> Layout:
    """Add a target, named as in `y`, for each array of `classes`; None stands for a number."""
    given = getattr(y, "columns", [getattr(y, "name", None)] * len(classes))
    wished = [name if isinstance(name, str) else "target" for name in given]
    names = column_names([column.name for column in layout.columns] + wished)[-len(classes) :]
    return replace(layout, columns=(*layout.columns, *map(_target, names, classes)))


def _target(name: str, classes: Any) -> Column:
    if classes is None:
        return Column(name, "number", "target")
    words = tuple(str(each) if isinstance(each, str) else spell(each) for each in classes)
    label_type = fitting_type(open_table({name: classes}).label_types[0], words)
    return Column(name, "category", "target", categories=words, label_type=label_type)


def stream_encoder(layout: Layout, first: Batch, bins: int) -> TableEncoder:
    """An encoder from the first batch of many, which must not write off a column that is still.

    It has no ranges, trends or lookups, which one batch cannot tell.
    """
    rows = np.arange(len(first))
    layout = replace(layout, columns=tuple(replace(c, has_many=False) for c in layout.columns))
    heads = [
        head_of(c).fitted(t, first.raw, rows)
        for c, t in zip(layout.targets, first.truth.T, strict=True)
    ]

    def guessed(values: Any) -> tuple[float, float] | None:
        """A centre and a spread, where the batch is too small or too still to show them."""
        known = values[~np.isnan(values)]
        if len(known) >= TELLING_ROWS and np.ptp(known):
            return None
        return float(known.mean()) if len(known) else 0.0, float(abs(known).max(initial=1))

    pieces = [
        Piece(Feature.NUMBER, piece.column, guess[0], 1 / guess[1])
        if piece.op == Feature.NUMBER and (guess := guessed(first.raw[:, piece.column]))
        else piece._replace(seen=())
        for piece in plain_pieces(layout, first.raw, bins)
    ]
    targets = [
        head.scaled_by(*guessed(truth) or head.scaling)
        for head, truth in zip(heads, first.truth.T, strict=True)
    ]
    for place, buckets in buckets_for(layout, first.raw).items():
        pieces.append(
            text_piece(place, layout.inputs[place], first.raw, max(buckets, STREAM_BUCKETS))
        )
    pieces, count = in_order(pieces)
    return TableEncoder(layout, pieces, targets, sparse=count)

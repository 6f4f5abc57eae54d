"""Rows of inputs that are nearly all zero, at the cost of those that are not.

The dense blocks that read the first `width` inputs are taken out of the plan, and worked here, one
row of weights for each input that is present. Those inputs never enter the frame.
"""

from typing import NamedTuple

from wirebrain.engine.arrays import CACHE_LINE, Flags, Floats, Indices, Record, ShortIndices
from wirebrain.engine.backward import errors_by_lane
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.forward import Frame, add_scaled, position
from wirebrain.engine.matmul import Matrix, clear, copy, transpose, whole_vectors
from wirebrain.engine.plan import Steps
from wirebrain.engine.processor import WIDTH, prefetch
from wirebrain.engine.vectors import fma, load_part, store_part

AHEAD, LINE_FLOATS = 6, CACHE_LINE // 4


class SparseRows(NamedTuple):
    """Row r has values[starts[r] : starts[r + 1]], at those `columns` of its `inputs`."""

    starts: Indices
    columns: ShortIndices
    values: Floats
    inputs: int
    width: int


@inline
def _add_row(
    target: Floats, to: int, source: Floats, start: int, factor: float, count: int
) -> None:
    whole, rest = count & -WIDTH, count % WIDTH
    add_scaled(target, to, source, start, factor, whole)
    if rest:
        before = load_part(target, to + whole, rest)
        after = fma(load_part(source, start + whole, rest), factor, before)
        store_part(target, to + whole, after, rest)


@inline
def _prefetch_row(array: Floats, block: Record, sparse: SparseRows, entry: int) -> None:
    """The rows of weights lie far apart, so most of the time would go in waiting for each."""
    first = (
        block.weights + sparse.columns[min(entry + AHEAD, len(sparse.columns) - 1)] * block.targets
    )
    for k in range(0, block.targets + LINE_FLOATS - 1, LINE_FLOATS):
        prefetch(array, first + k)


@routine
def enter_sparse(
    blocks: Steps, weights: Floats, sparse: SparseRows, rows: Indices, frame: Frame
) -> None:
    """Set the sums that `blocks` lead to, with their biases, and the inputs past `sparse.width`."""
    lanes, scratch = frame.lanes, frame.scratch
    clear(frame.values, position(frame, sparse.width), (sparse.inputs - sparse.width) * lanes)
    for lane, row in enumerate(rows):
        for k in range(sparse.starts[row], sparse.starts[row + 1]):
            if sparse.columns[k] >= sparse.width:
                frame.values[position(frame, sparse.columns[k]) + lane] += sparse.values[k]
    for block in blocks:
        count, stride = block.targets, whole_vectors(block.targets)
        clear(scratch, 0, lanes * stride)
        for lane, row in enumerate(rows):
            if block.bias >= 0:
                copy(scratch, lane * stride, weights, block.bias, count)
            for k in range(sparse.starts[row], sparse.starts[row + 1]):
                if sparse.columns[k] < sparse.width:
                    first = block.weights + sparse.columns[k] * count
                    _prefetch_row(weights, block, sparse, k)
                    _add_row(scratch, lane * stride, weights, first, sparse.values[k], count)
        sums = Matrix(frame.sums, position(frame, block.target), lanes, 1, 0)
        if lanes == 1:
            copy(frame.sums, sums.at, scratch, 0, count)
        else:
            transpose(sums, Matrix(scratch, 0, stride, 1, 0), lanes, count)


@routine
def add_sparse_gradient(
    blocks: Steps,
    sparse: SparseRows,
    rows: Indices,
    frame: Frame,
    errors: Floats,
    gradient: Floats,
    touched: Flags,
) -> None:
    """After `backward`: add to the gradient of each input that is present, and mark it."""
    for block in blocks:
        count = block.targets
        turned = errors_by_lane(frame, errors, block.target, count, 0)
        for lane, row in enumerate(rows):
            for k in range(sparse.starts[row], sparse.starts[row + 1]):
                column, value = sparse.columns[k], sparse.values[k]
                if column < sparse.width:
                    first = block.weights + column * count
                    _prefetch_row(gradient, block, sparse, k)
                    _add_row(gradient, first, turned.data, lane * turned.down, value, count)
                    touched[column] = True

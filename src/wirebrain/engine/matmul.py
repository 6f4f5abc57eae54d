"""Matrix products and transposes, built from tiles that stay in registers.

Each element of a product is summed in order of depth, whichever tile it falls in. That is why a
row's answer does not depend on its place in a batch, and why `think` and `run` agree to the bit.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wirebrain.engine.arrays import Floats
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.processor import I64, WIDTH
from wirebrain.engine.vectors import (
    INTEGER_LANES,
    ZEROS,
    Memory,
    emit_math,
    emit_splat,
    load_part,
    splat,
    store_part,
)

TILE_ROWS, TILE_VECTORS = 6, 2  # twelve sums, two operands and a broadcast: sixteen registers
ROW_VECTORS = 8  # a lone row needs this many independent sums to hide the adder's latency
DEPTH_BLOCK = 128  # keeps both operands' panels in the nearest caches


class Matrix(NamedTuple):
    """Element (row, column) of a page is data[at + page * across + row * down + column * right]."""

    data: Floats
    at: int
    down: int
    right: int
    across: int


class Extent(NamedTuple):
    """The product is (rows, columns), summed over depth and pages, onto its old value or zero."""

    rows: int
    columns: int
    depth: int
    pages: int
    accumulate: int


class _Operand:
    """A `Matrix` as seen while emitting code."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        data, self.at, self.down, self.right, self.across = cgutils.unpack_tuple(builder, value)
        self.memory, self.builder = Memory(context, builder, kind[0], data), builder

    def position(self, row: Any, column: Any, page: Any = None) -> Any:
        at = self.at
        for index, stride in ((page, self.across), (row, self.down), (column, self.right)):
            if index is not None:
                at = self.builder.add(at, self.builder.mul(index, stride))
        return at


def _emit_tile(
    builder: Any, operands: Sequence[_Operand], extent: Sequence[Any], shape: tuple[int, int, bool]
) -> None:
    """Emit the product for `shape`: rows, vectors, and whether the last vector may be partial."""
    (c, a, b), (_, columns, depth, pages, accumulate) = operands, extent
    rows, vectors, ragged = shape
    rooms = [None] * vectors
    if ragged:
        rooms[-1] = builder.sub(columns, I64((vectors - 1) * WIDTH))
    cells = {
        (row, vector): cgutils.alloca_once(builder, ZEROS.type)
        for row in range(rows)
        for vector in range(vectors)
    }

    def place(matrix: _Operand, row: Any, vector: int, page: Any = None) -> Any:
        return builder.add(matrix.position(row, None, page), I64(vector * WIDTH))

    for cell in cells.values():
        builder.store(ZEROS, cell)
    with builder.if_then(cgutils.is_not_null(builder, accumulate)):
        for (row, vector), cell in cells.items():
            builder.store(c.memory.load(place(c, I64(row), vector), rooms[vector]), cell)
    with cgutils.for_range(builder, pages) as page, cgutils.for_range(builder, depth) as k:
        right = [b.memory.load(place(b, k.index, v, page.index), rooms[v]) for v in range(vectors)]
        for row in range(rows):
            left = emit_splat(builder, a.memory.scalar(a.position(I64(row), k.index, page.index)))
            for vector in range(vectors):
                cell = cells[row, vector]
                added = emit_math(builder, "fmuladd", left, right[vector], builder.load(cell))
                builder.store(added, cell)
    for (row, vector), cell in cells.items():
        c.memory.store(place(c, I64(row), vector), builder.load(cell), rooms[vector])


def _tiles(shapes: Sequence[tuple[int, int, bool]]) -> Any:
    """An intrinsic that computes one tile with the first of `shapes` that fits its extent."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        operands = [_Operand(context, builder, signature.args[k], arguments[k]) for k in range(3)]
        extent = cgutils.unpack_tuple(builder, arguments[3])
        done = builder.append_basic_block("tile.done")
        for rows, vectors, ragged in shapes:
            fewest = (vectors - 1) * WIDTH + 1 if ragged else vectors * WIDTH
            fits = builder.and_(
                builder.icmp_signed(">=", extent[0], I64(rows)),
                builder.icmp_signed(">=", extent[1], I64(fewest)),
            )
            with builder.if_then(fits):
                _emit_tile(builder, operands, extent, (rows, vectors, ragged))
                builder.branch(done)
        builder.branch(done)
        builder.position_at_end(done)

    def tile(_: Any, c: Any, a: Any, b: Any, extent: Any) -> Any:
        return types.void(c, a, b, extent), emit

    return intrinsic(tile)


_tile = _tiles(
    [
        (rows, vectors, ragged)
        for rows in range(TILE_ROWS, 0, -1)
        for vectors, ragged in ((2, False), (2, True), (1, True))
    ]
)
_row_tile = _tiles([(1, vectors, True) for vectors in range(ROW_VECTORS, 0, -1)])


@intrinsic
def shifted(_: Any, matrix: Any, rows: Any, columns: Any) -> Any:
    """The part of a matrix that starts `rows` down and `columns` to the right."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operand = _Operand(context, builder, matrix, arguments[0])
        return builder.insert_value(arguments[0], operand.position(*arguments[1:]), 1)

    return matrix(matrix, types.int64, types.int64), emit


@routine
def matmul(c: Matrix, a: Matrix, b: Matrix, extent: Extent) -> None:
    """c (+)= a @ b. The rows of `c` and of `b` must be contiguous."""
    for k in range(0, extent.depth, DEPTH_BLOCK):
        depth = min(DEPTH_BLOCK, extent.depth - k)
        for i in range(0, extent.rows, TILE_ROWS):
            for j in range(0, extent.columns, TILE_VECTORS * WIDTH):
                rest = Extent(
                    extent.rows - i, extent.columns - j, depth, extent.pages, extent.accumulate + k
                )
                _tile(shifted(c, i, j), shifted(a, i, k), shifted(b, k, j), rest)


@routine
def row_matmul(c: Matrix, a: Matrix, b: Matrix, extent: Extent) -> None:
    """`matmul` for an `a` of one row."""
    for j in range(0, extent.columns, ROW_VECTORS * WIDTH):
        rest = Extent(1, extent.columns - j, extent.depth, extent.pages, extent.accumulate)
        _row_tile(shifted(c, 0, j), a, shifted(b, 0, j), rest)


@intrinsic
def _transpose_square(_: Any, target: Any, source: Any, keep: Any) -> Any:
    """Transpose WIDTH x WIDTH numbers, and write the first `keep` rows of the result."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, of = (_Operand(context, builder, signature.args[k], arguments[k]) for k in range(2))
        rows = [of.memory.load(of.position(I64(row), None)) for row in range(WIDTH)]
        block = WIDTH // 2
        while block:  # swap the off-diagonal blocks, at ever finer sizes
            low = [lane + WIDTH - block if lane & block else lane for lane in range(WIDTH)]
            for row in (row for row in range(WIDTH) if not row & block):
                pair = rows[row], rows[row + block]
                rows[row] = builder.shuffle_vector(*pair, INTEGER_LANES(low))
                high = INTEGER_LANES([lane + block for lane in low])
                rows[row + block] = builder.shuffle_vector(*pair, high)
            block //= 2
        for row, vector in enumerate(rows):
            with builder.if_then(builder.icmp_signed("<", I64(row), arguments[2]), likely=True):
                to.memory.store(to.position(I64(row), None), vector)

    return types.void(target, source, types.int64), emit


@routine
def transpose(target: Matrix, source: Matrix, rows: int, columns: int) -> None:
    """Write the transpose of a (rows, columns) source.

    Whole squares are read and whole vectors written, so both arrays need that much slack.
    """
    for i in range(0, rows, WIDTH):
        for j in range(0, columns, WIDTH):
            _transpose_square(shifted(target, j, i), shifted(source, i, j), columns - j)


@inline
def copy(target: Floats, to: int, source: Floats, start: int, count: int) -> None:
    for k in range(0, count, WIDTH):
        store_part(target, to + k, load_part(source, start + k, count - k), count - k)


@inline
def clear(target: Floats, start: int, count: int) -> None:
    for k in range(0, count, WIDTH):
        store_part(target, start + k, splat(0), count - k)

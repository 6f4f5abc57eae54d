"""Matrix products and transposes, built from tiles that stay in registers.

Each element of a product is summed in order of depth, whichever tile it falls in. That is why a
row's answer does not depend on its place in a batch, and why `think` and `run` agree to the bit.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy as shallow_copy
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from wirebrain.engine.arrays import Floats
from wirebrain.engine.compiling import inline, routine
from wirebrain.engine.processor import I64, WIDTH, call
from wirebrain.engine.vectors import (
    INTEGER_LANES,
    ZEROS,
    Memory,
    emit_math,
    emit_pair_products,
    emit_splat,
    load_part,
    splat,
    store_part,
)

TILE_ROWS, TILE_VECTORS = 6, 2  # twelve sums, two operands and a broadcast: sixteen registers
ROW_VECTORS = 8  # a lone row needs this many independent sums to hide the adder's latency
DEPTH_BLOCK = 64  # keeps both operands' panels in the nearest caches


class Matrix(NamedTuple):
    """Element (row, column) of a page is data[at + page * across + row * down + column * right]."""

    data: Floats
    at: int
    down: int
    right: int
    across: int


class Extent(NamedTuple):
    """The product is (rows, columns), summed over depth and pages, onto its old value or zero.

    No size may be zero.
    """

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

    def position(self, row: Any, column: Any = None) -> Any:
        at = self.builder.add(self.at, self.builder.mul(row, self.down))
        return at if column is None else self.builder.add(at, self.builder.mul(column, self.right))

    def shifted(self, row: Any, column: Any) -> "_Operand":
        part = shallow_copy(self)
        part.at = self.position(row, column)
        return part

    def page(self, number: Any) -> Any:
        return self.builder.add(self.at, self.builder.mul(number, self.across))


@contextmanager
def _repeat(builder: Any, count: Any, *cursors: tuple[Any, Any]) -> Iterator[list[Any]]:
    """Emit a loop that runs at least once, and yield the positions of (start, stride) cursors.

    Given only an index, LLVM merges nested loops into one and multiplies for every address.
    """
    before, body = builder.block, builder.append_basic_block("repeat")
    builder.branch(body)
    builder.position_at_end(body)
    cursors = ((count, I64(-1)), *cursors)
    positions = [builder.phi(I64) for _ in cursors]
    yield positions[1:]
    for position, (start, stride) in zip(positions, cursors, strict=True):
        position.add_incoming(start, before)
        position.add_incoming(builder.add(position, stride), builder.block)
    after = builder.append_basic_block("after")
    builder.cbranch(builder.icmp_signed("!=", positions[0], I64(1)), body, after)
    builder.position_at_end(after)


def _emit_fma(builder: Any, a: Any, b: Any, sums: Any) -> Any:
    return emit_math(builder, "fmuladd", a, b, sums)


def _emit_tile(
    builder: Any,
    operands: Sequence[_Operand],
    extent: Sequence[Any],
    shape: tuple[int, int, bool],
    multiply_add: Callable[..., Any],
) -> None:
    """Emit the product for `shape`: rows, vectors, and whether the last vector may be partial."""
    (c, a, b), (columns, depth, pages, accumulate) = operands, extent
    rows, vectors, ragged = shape
    rooms = [None] * vectors
    if ragged:
        rooms[-1] = builder.sub(columns, I64((vectors - 1) * WIDTH))
    cells = {
        (row, vector): cgutils.alloca_once(builder, ZEROS.type)
        for row in range(rows)
        for vector in range(vectors)
    }

    def place(row: int, vector: int) -> Any:
        return builder.add(c.position(I64(row)), I64(vector * WIDTH))

    for cell in cells.values():
        builder.store(ZEROS, cell)
    with builder.if_then(cgutils.is_not_null(builder, accumulate)):
        for (row, vector), cell in cells.items():
            builder.store(c.memory.load(place(row, vector), rooms[vector]), cell)
    # The maximum changes nothing, but hides from LLVM that the rows are evenly spaced. It would
    # reach each from the one before, in a chain of additions slower than the products.
    offsets = [
        call(builder, "llvm.smax.i64", I64, builder.mul(I64(row), a.down), I64(0))
        for row in range(rows)
    ]
    with (
        cgutils.for_range(builder, pages) as page,
        _repeat(builder, depth, (a.page(page.index), a.right), (b.page(page.index), b.down)) as at,
    ):
        right = [
            b.memory.load(builder.add(at[1], I64(v * WIDTH)), rooms[v]) for v in range(vectors)
        ]
        for row in range(rows):
            left = emit_splat(builder, a.memory.scalar(builder.add(at[0], offsets[row])))
            for vector in range(vectors):
                cell = cells[row, vector]
                builder.store(multiply_add(builder, left, right[vector], builder.load(cell)), cell)
    for (row, vector), cell in cells.items():
        c.memory.store(place(row, vector), builder.load(cell), rooms[vector])


def _bands(builder: Any, size: Any, unit: int) -> Iterator[tuple[Any, int, bool]]:
    """Emit a loop over whole units of `size`, and a branch for each possible remainder.

    Yields (start, length, whether it is a remainder) inside each.
    """
    whole, rest = builder.udiv(size, I64(unit)), builder.urem(size, I64(unit))
    with cgutils.for_range(builder, whole) as loop:
        yield builder.mul(loop.index, I64(unit)), unit, False
    step = WIDTH if unit > TILE_ROWS else 1
    steps = builder.udiv(builder.add(rest, I64(step - 1)), I64(step))
    for length in range(step, unit + (step > 1), step):
        with builder.if_then(builder.icmp_signed("==", steps, I64(length // step))):
            yield builder.sub(size, rest), length, True


def _tiled(tile_rows: int, tile_vectors: int, multiply_add: Callable[..., Any] = _emit_fma) -> Any:
    """An intrinsic that covers a product with tiles of this size, and smaller ones at the edges."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.function.attributes.add("optsize")  # unrolled, the loops run out of registers
        c, a, b = (_Operand(context, builder, signature.args[k], arguments[k]) for k in range(3))
        height, width, *rest = cgutils.unpack_tuple(builder, arguments[3])
        for i, rows, _ in _bands(builder, height, tile_rows):
            for j, columns, ragged in _bands(builder, width, tile_vectors * WIDTH):
                corners = c.shifted(i, j), a.shifted(i, I64(0)), b.shifted(I64(0), j)
                extent = builder.sub(width, j), *rest
                _emit_tile(builder, corners, extent, (rows, columns // WIDTH, ragged), multiply_add)

    def tiled(_: Any, c: Any, a: Any, b: Any, extent: Any) -> Any:
        return types.void(c, a, b, extent), emit

    return intrinsic(tiled)


_product, _row_product = _tiled(TILE_ROWS, TILE_VECTORS), _tiled(1, ROW_VECTORS)
# The product of matrices whose elements are `pair`s, as 32-bit integers: twice the work at a time.
pair_product = _tiled(TILE_ROWS, TILE_VECTORS, emit_pair_products)


@intrinsic
def shifted(_: Any, matrix: Any, rows: Any, columns: Any) -> Any:
    """The part of a matrix that starts `rows` down and `columns` to the right."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operand = _Operand(context, builder, matrix, arguments[0])
        return builder.insert_value(arguments[0], operand.position(*arguments[1:]), 1)

    return matrix(matrix, types.int64, types.int64), emit


@routine
def matmul(c: Matrix, a: Matrix, b: Matrix, extent: Extent) -> None:
    """c (+)= a @ b. The rows of `c` and of `b` must be contiguous.

    Several pages deeper than `DEPTH_BLOCK` are summed in another order than by `row_matmul`.
    """
    for k in range(0, extent.depth, DEPTH_BLOCK):
        depth = min(DEPTH_BLOCK, extent.depth - k)
        block = Extent(extent.rows, extent.columns, depth, extent.pages, extent.accumulate + k)
        _product(c, shifted(a, 0, k), shifted(b, k, 0), block)


@routine
def row_matmul(c: Matrix, a: Matrix, b: Matrix, extent: Extent) -> None:
    """`matmul` for an `a` of one row."""
    _row_product(c, a, b, Extent(1, extent.columns, extent.depth, extent.pages, extent.accumulate))


def _emit_square(builder: Any, target: _Operand, rows: list[Any], keep: Any) -> None:
    """Transpose WIDTH vectors, and write the first `keep` rows of the result."""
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
        with builder.if_then(builder.icmp_signed("<", I64(row), keep), likely=True):
            target.memory.store(target.position(I64(row)), vector)


@intrinsic
def _transpose_square(_: Any, target: Any, source: Any, keep: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, of = (_Operand(context, builder, signature.args[k], arguments[k]) for k in range(2))
        rows = [of.memory.load(of.position(I64(row))) for row in range(WIDTH)]
        _emit_square(builder, to, rows, arguments[2])

    return types.void(target, source, types.int64), emit


@intrinsic
def transpose_rows(_: Any, target: Any, source: Any, rows: Any, columns: Any) -> Any:
    """Write the transpose of WIDTH chosen rows. If fewer are given, the last is repeated."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        to, of = (_Operand(context, builder, signature.args[k], arguments[k]) for k in range(2))
        chosen, width = Memory(context, builder, rows, arguments[2]), arguments[3]
        last = builder.sub(chosen.array.nitems, I64(1))
        numbers = (call(builder, "llvm.smin.i64", I64, I64(k), last) for k in range(WIDTH))
        starts = [of.position(chosen.scalar(number)) for number in numbers]
        for j, _, ragged in _bands(builder, width, WIDTH):
            room = builder.sub(width, j) if ragged else None
            vectors = [of.memory.load(builder.add(start, j), room) for start in starts]
            _emit_square(builder, to.shifted(j, I64(0)), vectors, room or I64(WIDTH))

    return types.void(target, source, rows, types.int64), emit


@routine
def transpose(target: Matrix, source: Matrix, rows: int, columns: int) -> None:
    """Write the transpose of a (rows, columns) source.

    Whole squares are read and whole vectors written, so both arrays need that much slack.
    """
    for i in range(0, rows, WIDTH):
        for j in range(0, columns, WIDTH):
            _transpose_square(shifted(target, j, i), shifted(source, i, j), columns - j)


@inline
def whole_vectors(count: int) -> int:
    """`count` rounded up to a multiple of WIDTH."""
    return count + WIDTH - 1 & -WIDTH


@inline
def copy(target: Floats, to: int, source: Floats, start: int, count: int) -> None:
    for k in range(0, count, WIDTH):
        store_part(target, to + k, load_part(source, start + k, count - k), count - k)


@inline
def clear(target: Floats, start: int, count: int) -> None:
    for k in range(0, count, WIDTH):
        store_part(target, start + k, splat(0), count - k)

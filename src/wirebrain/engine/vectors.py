"""A Numba type for one register of float32, so that kernels read like their formulas.

Numba's own vectoriser gives up on most of our loops, and its results would depend on where in an
array a number falls. Here every lane goes through the same instructions. Plain numbers mix with
vectors and count as float32. Positions are flat indices, whatever the shape of the array.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from wirebrain.engine.processor import I32, I64, WIDTH, call

Vector = Any
FLOAT_LANES = ir.VectorType(ir.FloatType(), WIDTH)
INTEGER_LANES = ir.VectorType(I32, WIDTH)
FLAG_LANES = ir.VectorType(ir.IntType(1), WIDTH)
ZEROS = FLOAT_LANES([0.0] * WIDTH)
LANE_NUMBERS = INTEGER_LANES(list(range(WIDTH)))


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_vector, _flags = _Lanes("vector"), _Lanes("flags")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, FLOAT_LANES if kind == _vector else FLAG_LANES)


def emit_splat(builder: Any, scalar: Any) -> Any:
    lanes = ir.VectorType(scalar.type, WIDTH)
    first = builder.insert_element(lanes(ir.Undefined), scalar, I32(0))
    return builder.shuffle_vector(first, first, INTEGER_LANES([0] * WIDTH))


def emit_math(builder: Any, name: str, *operands: Any) -> Any:
    return call(builder, f"llvm.{name}.v{WIDTH}f32", FLOAT_LANES, *operands)


class Memory:
    """Emits reads and writes of one array. Under Numba's bounds checks they are checked too."""

    def __init__(self, context: Any, builder: Any, kind: Any, value: Any) -> None:
        self.context, self.builder = context, builder
        self.array = context.make_array(kind)(context, builder, value)

    def scalar(self, at: Any) -> Any:
        return self.builder.load(self._pointer(at, I64(1)))

    def load(self, at: Any, room: Any = None) -> Any:
        """A vector; with `room`, only that many lanes are read and the rest are zero."""
        pointer = self._lanes(at, room)
        if room is None:
            return self.builder.load(pointer, align=4)
        name = f"llvm.masked.load.v{WIDTH}f32.p0"
        return call(self.builder, name, FLOAT_LANES, pointer, I32(4), self._mask(room), ZEROS)

    def store(self, at: Any, vector: Any, room: Any = None) -> None:
        builder, pointer = self.builder, self._lanes(at, room)
        if room is None:
            builder.store(vector, pointer, align=4)
            return
        # A masked store is many times slower than a whole one on AMD's processors.
        fits = builder.icmp_signed(">=", room, I64(WIDTH))
        with builder.if_else(fits, likely=True) as (whole, part):
            with whole:
                builder.store(vector, pointer, align=4)
            with part:
                name = f"llvm.masked.store.v{WIDTH}f32.p0"
                call(builder, name, ir.VoidType(), vector, pointer, I32(4), self._mask(room))

    def _mask(self, room: Any) -> Any:
        limit = emit_splat(self.builder, self.builder.trunc(room, I32))
        return self.builder.icmp_signed("<", LANE_NUMBERS, limit)

    def _lanes(self, at: Any, room: Any) -> Any:
        count = I64(WIDTH)
        if room is not None and config.BOUNDSCHECK:
            count = call(self.builder, "llvm.smin.i64", I64, room, count)
        return self.builder.bitcast(self._pointer(at, count), FLOAT_LANES.as_pointer())

    def _pointer(self, at: Any, count: Any) -> Any:
        builder = self.builder
        if config.BOUNDSCHECK:
            last = builder.add(at, builder.sub(count, I64(1)))
            outside = builder.or_(
                builder.icmp_signed("<", at, I64(0)),
                builder.icmp_signed(">=", last, self.array.nitems),
            )
            with cgutils.if_unlikely(builder, outside):
                self.context.call_conv.return_user_exc(builder, IndexError, ("out of bounds",))
        return builder.gep(self.array.data, [at])


def _emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return Memory(context, builder, signature.args[0], arguments[0]).load(*arguments[1:])


def _emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    Memory(context, builder, signature.args[0], arguments[0]).store(*arguments[1:])


@intrinsic
def load(_: Any, floats: Any, at: Any) -> Any:
    return _vector(floats, types.int64), _emit_load


@intrinsic
def load_part(_: Any, floats: Any, at: Any, room: Any) -> Any:
    return _vector(floats, types.int64, types.int64), _emit_load


@intrinsic
def store(_: Any, floats: Any, at: Any, vector: Any) -> Any:
    return types.void(floats, types.int64, _vector), _emit_store


@intrinsic
def store_part(_: Any, floats: Any, at: Any, vector: Any, room: Any) -> Any:
    return types.void(floats, types.int64, _vector, types.int64), _emit_store


def _operation(
    function: Any, operands: int, emit: Callable[..., Any], returns: Any = _vector
) -> Any:
    """Teach Numba that `function` of vectors and numbers is `emit(builder, *vectors)`."""

    def typing(_: Any) -> Any:
        def result(*kinds: Any) -> Any:
            ours = function.__module__ == __name__ or _vector in kinds
            return returns if ours else None

        return [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)][
            operands - 1
        ]

    def lowering(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = [
            value
            if isinstance(kind, _Lanes)
            else emit_splat(builder, context.cast(builder, value, kind, types.float32))
            for kind, value in zip(signature.args, arguments, strict=True)
        ]
        return emit(builder, *vectors)

    type_callable(function)(typing)
    if function.__module__ == __name__:
        lower_builtin(function, types.VarArg(types.Any))(lowering)
    elif operands == 1:
        lower_builtin(function, _Lanes)(lowering)
    else:
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(function, *kinds)(lowering)
    return function


def _lanewise(emit: Callable[..., Any], returns: Any = _vector) -> Callable[..., Vector]:
    """Turn a function that emits instructions into one that kernels can call."""
    return _operation(emit, emit.__code__.co_argcount - 1, emit, returns)  # type: ignore[no-any-return]


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


for _plain, _in_place, _emit in (
    (operator.add, operator.iadd, ir.IRBuilder.fadd),
    (operator.sub, operator.isub, ir.IRBuilder.fsub),
    (operator.mul, operator.imul, ir.IRBuilder.fmul),
    (operator.truediv, operator.itruediv, ir.IRBuilder.fdiv),
):
    _operation(_plain, 2, _emit)
    _operation(_in_place, 2, _emit)
for _compare, _symbol in ((operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")):
    _operation(_compare, 2, _comparison(_symbol), _flags)
_operation(operator.neg, 1, ir.IRBuilder.fneg)


def _integers(value: int) -> Any:
    return INTEGER_LANES([value] * WIDTH)


@_lanewise
def splat(builder: Any, number: Any) -> Any:
    return number


@_lanewise
def where(builder: Any, flags: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(flags, chosen, otherwise)


@_lanewise
def at_least(builder: Any, x: Any, low: Any) -> Any:
    """The larger of the two. A NaN in `x` stays, so that divergence shows."""
    return builder.select(builder.fcmp_ordered(">", low, x), low, x)


@_lanewise
def at_most(builder: Any, x: Any, high: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


@_lanewise
def fma(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c."""
    return emit_math(builder, "fmuladd", a, b, c)


@_lanewise
def sqrt(builder: Any, x: Any) -> Any:
    return emit_math(builder, "sqrt", x)


@_lanewise
def magnitude(builder: Any, x: Any) -> Any:
    return emit_math(builder, "fabs", x)


@_lanewise
def with_sign(builder: Any, size: Any, sign: Any) -> Any:
    return emit_math(builder, "copysign", size, sign)


@_lanewise
def nearest(builder: Any, x: Any) -> Any:
    return emit_math(builder, "rint", x)


@_lanewise
def power_of_two(builder: Any, whole: Any) -> Any:
    """2 ** whole, for whole numbers from -126 to 127."""
    # Adding 2 ** 23 leaves the biased exponent in the low bits.
    biased = builder.fadd(whole, FLOAT_LANES([2.0**23 + 127] * WIDTH))
    bits = builder.shl(builder.bitcast(biased, INTEGER_LANES), _integers(23))
    return builder.bitcast(bits, FLOAT_LANES)


@_lanewise
def exponent(builder: Any, x: Any) -> Any:
    """The floor of log2(x), for positive x."""
    biased = builder.lshr(builder.bitcast(x, INTEGER_LANES), _integers(23))
    return builder.sitofp(builder.sub(biased, _integers(127)), FLOAT_LANES)


@_lanewise
def pair(builder: Any, low: Any, high: Any) -> Any:
    """Two numbers, rounded to 16-bit integers, in the bits of each lane."""
    # Adding 1.5 * 2 ** 23 leaves the nearest integer in the low bits.
    low, high = (
        builder.bitcast(builder.fadd(each, FLOAT_LANES([1.5 * 2**23] * WIDTH)), INTEGER_LANES)
        for each in (low, high)
    )
    bits = builder.or_(builder.and_(low, _integers(0xFFFF)), builder.shl(high, _integers(16)))
    return builder.bitcast(bits, FLOAT_LANES)


def emit_pair_products(builder: Any, a: Any, b: Any, sums: Any) -> Any:
    """Add the products of two lanes' `pair`s to a 32-bit integer. On x86 this is pmaddwd."""
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
    products = builder.mul(*(builder.sext(builder.bitcast(each, halves), wide) for each in (a, b)))
    lows, highs = (
        builder.shuffle_vector(products, products, INTEGER_LANES(list(range(k, 2 * WIDTH, 2))))
        for k in range(2)
    )
    added = builder.add(builder.bitcast(sums, INTEGER_LANES), builder.add(lows, highs))
    return builder.bitcast(added, FLOAT_LANES)


@_lanewise
def from_integer(builder: Any, bits: Any) -> Any:
    """The value of the 32-bit integer in the bits of each lane."""
    return builder.sitofp(builder.bitcast(bits, INTEGER_LANES), FLOAT_LANES)


def _across_lanes(join: Callable[..., Any]) -> Any:
    """An intrinsic that joins all lanes into one number, in a fixed order."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, half = arguments[0], WIDTH // 2
        while half:
            upper = INTEGER_LANES([(lane + half) % WIDTH for lane in range(WIDTH)])
            lanes = join(builder, lanes, builder.shuffle_vector(lanes, lanes, upper))
            half //= 2
        return builder.extract_element(lanes, I32(0))

    def across(_: Any, vector: Any) -> Any:
        return types.float32(_vector), emit

    return intrinsic(across)


total, largest = _across_lanes(ir.IRBuilder.fadd), _across_lanes(at_least)


@intrinsic
def scalar_fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c for plain numbers, rounded as `fma` rounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return call(builder, "llvm.fmuladd.f32", ir.FloatType(), *arguments)

    return types.float32(types.float32, types.float32, types.float32), emit


@intrinsic
def uniform(_: Any, key: Any, position: Any) -> Any:
    """Random numbers from 0 to 1 that depend only on the key and on each lane's position."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        key, first = (emit_splat(builder, builder.trunc(value, I32)) for value in arguments)
        bits = builder.xor(builder.add(first, LANE_NUMBERS), key)
        for shift, factor in ((16, 0x21F0AAAD), (15, 0x735A2D97)):
            bits = builder.xor(bits, builder.lshr(bits, _integers(shift)))
            bits = builder.mul(bits, _integers(factor))
        top = builder.sitofp(builder.lshr(bits, _integers(8)), FLOAT_LANES)
        return builder.fmul(top, FLOAT_LANES([2.0**-24] * WIDTH))

    return _vector(types.int64, types.int64), emit

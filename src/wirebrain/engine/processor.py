"""What kernels ask of the processor beyond arithmetic: atomics, waiting, and denormal numbers."""

import ctypes
import platform
import sys
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

_X86 = platform.machine().lower() in {"x86_64", "amd64"}
_FEATURES = binding.get_host_cpu_features().flatten()
if config.CPU_FEATURES is not None:
    _FEATURES = config.CPU_FEATURES

# Floats per vector. Processors with narrower registers handle eight as two halves.
WIDTH = 16 if "+avx512f" in _FEATURES else 8

I32, I64 = ir.IntType(32), ir.IntType(64)
FLUSH_DENORMALS = 0x8040  # the flush-to-zero and denormals-are-zero bits of x86's MXCSR

if sys.platform == "win32":
    _yield = ctypes.windll.kernel32.SwitchToThread
else:
    _yield = ctypes.CDLL(None).sched_yield
# Called by name, because an address compiled into a kernel would make it uncacheable.
binding.add_symbol("wirebrain_yield", ctypes.cast(_yield, ctypes.c_void_p).value)
yield_core = types.ExternalFunction("wirebrain_yield", types.int32())


def call(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's built-in functions."""
    shape = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)


def _element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [arguments[1]])


@intrinsic
def atomic_read(_: Any, counters: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _element(context, builder, signature, arguments)
        return builder.load_atomic(pointer, "acquire", 8, typ=I64)

    return types.int64(counters, types.int64), emit


@intrinsic
def atomic_increment(_: Any, counters: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _element(context, builder, signature, arguments)
        return builder.atomic_rmw("add", pointer, I64(1), "acq_rel")

    return types.int64(counters, types.int64), emit


@intrinsic
def atomic_advance(_: Any, counters: Any, at: Any, expected: Any) -> Any:
    """Add one to a counter if it holds `expected`; return whether this thread did so."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, old = _element(context, builder, signature, arguments), arguments[2]
        outcome = builder.cmpxchg(pointer, old, builder.add(old, I64(1)), "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.int64, types.int64), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Ask for the cache line of an element. One past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        call(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, I32(0), I32(3), I32(1))

    return types.void(array, types.int64), emit


@intrinsic
def swap_float_mode(_: Any, keep: Any, add: Any) -> Any:
    """Set this thread's floating-point mode to `mode & keep | add`, and return the old mode.

    Only x86 is slowed by denormal numbers; elsewhere this does nothing.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if not _X86:
            return I32(0)
        cell = cgutils.alloca_once(builder, I32)
        call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), cell)
        old = builder.load(cell)
        builder.store(builder.or_(builder.and_(old, arguments[0]), arguments[1]), cell)
        call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), cell)
        return old

    return types.int32(types.int32, types.int32), emit

"""Compiling the kernels once per installation, and finding them again in the cache."""

import hashlib
import importlib
import os
import sys
import threading
from collections.abc import Callable
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, cast, get_origin

import numba
import numpy as np
import platformdirs
from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.typing import templates
from numba.extending import lower_builtin

P = ParamSpec("P")
R = TypeVar("R")

KERNEL_MODULES = (
    "training",
    "running",
    "teaching",
    "ordering",
    "encoding",
    "hashing",
    "warping",
    "transformer",
)
NOTICE = "Compiling Wirebrain's engine for this computer. This happens once and takes about 15 s."

# Kernels allocate nothing, so they do without Numba's reference counts, which cost more than the
# arithmetic of a small layer.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_kernels: list["Kernel[..., Any]"] = []
_routines: list["Kernel[..., Any]"] = []
_loading = threading.RLock()


def _numba_type(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        dtype, dimensions = annotation.__metadata__
        return types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    if hasattr(annotation, "_fields"):
        members = [_numba_type(member) for member in annotation.__annotations__.values()]
        return types.BaseTuple.from_types(members, annotation)
    return {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}[
        annotation
    ]


class Kernel(Generic[P, R]):
    """A function compiled for the one signature that its annotations give, on first use."""

    def __init__(self, function: Callable[P, R], **options: bool) -> None:
        *arguments, returns = map(_numba_type, function.__annotations__.values())
        self.signature = returns(*arguments)
        self.symbol = f"{function.__module__}.{function.__name__}"
        self._function, self._options = function, options
        self._callees = list(_routines)  # all that it can call were defined before it
        _kernels.append(self)

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.compiled(*args, **kwargs)

    @cached_property
    def compiled(self) -> Callable[P, R]:
        with _loading:
            return self.load(_filled_cache())

    def load(self, folder: Path | None) -> Callable[P, R]:
        """Read the machine code from the cache in `folder`, or else compile it and put it there."""
        if "compiled" in vars(self):
            return self.compiled
        for callee in self._callees:
            callee.load(folder)
        dispatcher = numba.njit(**self._options, **_OPTIONS)(self._function)
        if folder is not None:
            # Numba reads this setting only here, so other libraries' caches stay where they are.
            usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            try:
                dispatcher.enable_caching()
            finally:
                numba.config.CACHE_DIR = usual
        try:
            _load_or_compile(dispatcher, self.signature)
        except Exception:
            if folder is None:
                raise
            # A damaged or full cache costs time, never the result. The next start refills it.
            for file in folder.rglob("*"):
                if file.suffix in {".nbi", ".nbc", ".done"}:
                    file.unlink(missing_ok=True)
            return self.load(None)
        dispatcher.disable_compile()
        (result,) = dispatcher.overloads.values()
        address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
        binding.add_symbol(self.symbol, address)
        vars(self)["compiled"] = dispatcher
        return self.compiled


def _load_or_compile(dispatcher: Any, signature: Any) -> None:
    """Numba imports its whole compiler before it reads its cache: a third of a command's start."""
    read = getattr(getattr(dispatcher, "_cache", None), "_load_overload", None)
    if cached := read and read(signature, dispatcher.targetctx):
        dispatcher.add_overload(cached)
    else:
        dispatcher.compile(signature)


def kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """An entry to the engine, which lets other threads run meanwhile."""
    return Kernel(function, nogil=True)


def brief_kernel(function: Callable[P, R]) -> Kernel[P, R]:
    """An entry that keeps the GIL: it is short, and threads then take turns with no lock."""
    return Kernel(function)


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """A large function that only kernels call.

    Numba would copy it into each caller and optimise it again at every level, which triples the
    time to compile. So it is compiled once, and called by name.
    """
    callee = Kernel(function, no_cpython_wrapper=True)
    _routines.append(callee)
    signature = callee.signature

    class Typing(templates.ConcreteTemplate):  # type: ignore[misc]
        key, cases = function, (signature,)

    def lowering(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        shape = context.call_conv.get_function_type(signature.return_type, signature.args)
        declared = cgutils.get_or_insert_function(builder.module, shape, callee.symbol)
        status, result = context.call_conv.call_function(
            builder, declared, signature.return_type, signature.args, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return result

    templates.infer_global(function, types.Function(Typing))
    lower_builtin(function, *signature.args)(lowering)
    return function


def inline(function: Callable[P, R]) -> Callable[P, R]:
    """A function that only kernels call, and that melts into them."""
    jit = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Callable[P, R], jit(function))


def cache_folder() -> Path:
    """A folder named after all that shapes the machine code.

    Numba checks only a kernel's own file, and would run stale code after a change to a callee.
    """
    here = Path(__file__).parent
    digest = hashlib.sha256()
    for source in sorted(here.glob("*.py")):
        digest.update(source.read_bytes())
    config = numba.config
    settings = (config.BOUNDSCHECK, config.CPU_NAME, config.CPU_FEATURES)
    host = (sys.version, numba.__version__, binding.get_host_cpu_name(), str(here))
    digest.update(repr((settings, host)).encode())
    root = config.CACHE_DIR or platformdirs.user_cache_dir("wirebrain", appauthor=False)
    return Path(root, f"kernels-{digest.hexdigest()[:16]}")


@cache
def _filled_cache() -> Path | None:
    """The cache folder with every kernel in it, or None where nothing can be written."""
    folder = cache_folder()
    done = folder / "all.done"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not os.access(folder, os.W_OK):
            raise PermissionError(folder)
        if not done.exists():
            _fill(folder, done)
    except OSError:
        print(
            f"Compiling Wirebrain's engine at every start, because {folder.parent} cannot be "
            "written to. Set NUMBA_CACHE_DIR to a folder that can.",
            file=sys.stderr,
        )
        return None
    return folder


def _fill(folder: Path, done: Path) -> None:
    import filelock

    print(NOTICE, file=sys.stderr, flush=True)
    with filelock.FileLock(folder / "lock"):
        if done.exists():
            return
        for module in KERNEL_MODULES:
            importlib.import_module(f"{__package__}.{module}")
        for each in _kernels:
            each.load(folder)
        done.touch()

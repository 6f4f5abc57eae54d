"""Checks on what callers pass, before any of it reaches a kernel."""

import math
import operator
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from wirebrain.engine.arrays import Floats, Indices
from wirebrain.engine.plan import Activation
from wirebrain.errors import DataError, OptionError, counted, suggestion

_REALS = (float, int, np.floating, np.integer, np.bool_)
LARGEST_FLOAT = float(np.finfo(np.float32).max)


def whole(value: Any, name: str, least: int = 1, most: int = 2**62) -> int:
    if (
        isinstance(value, bool)
        or not isinstance(value, int | np.integer)
        or not least <= value <= most
    ):
        span = f"of at least {least}" if most == 2**62 else f"from {least} to {most:,}"
        raise OptionError(name + f" must be a whole number {span}, not {value!r}.")
    return operator.index(value)


def real(value: Any, name: str, least: float = -math.inf, below: float = math.inf) -> float:
    if isinstance(value, _REALS):
        number = float(value) if isinstance(value, np.generic) else value
        if abs(number) <= LARGEST_FLOAT and least <= number < below:
            return float(number)
    span = f" of at least {least:g}" if least > -math.inf else ""
    span += f" and below {below:g}" if below < math.inf else ""
    raise OptionError(name + f" must be a finite number{span}, not {value!r}.")


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise OptionError(name + f" must be True or False, not {value!r}.")
    return bool(value)


def is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def choice(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(f'There is no {name} "{value}". {suggestion(str(value), choices)}')
    return value


_ACTIVATIONS = {kind.name.lower(): kind for kind in Activation}


def activation_named(name: Any) -> Activation:
    return _ACTIVATIONS[choice(name, "activation", _ACTIVATIONS)]


def floats(values: Any, name: str) -> Floats:
    """A contiguous, writable float32 array, which may be `values` itself."""
    if type(values) is np.ndarray and values.dtype == np.float32 and values.flags.carray:
        return values
    try:
        if np.iscomplexobj(values):
            raise TypeError("they are complex")
        with np.errstate(over="ignore"):
            return np.array(values, np.float32, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        _refuse_ragged(values, name)
        raise DataError(f"{name} must be plain numbers: {error}.") from None


def _refuse_ragged(rows: Any, name: str) -> None:
    if is_list(rows) and all(map(is_list, rows)):
        for number, row in enumerate(rows):
            if len(row) != len(rows[0]):
                raise DataError(
                    f"Row {number} of {name} has {counted(len(row), 'value')}, but row 0 has "
                    f"{len(rows[0])}. Give all the same length; pad short sequences and use a mask."
                ) from None


def finite(values: Any, name: str) -> Floats:
    array = floats(values, name)
    # The extremes show any NaN or infinity without a temporary array.
    if array.size and not (math.isfinite(array.min()) and math.isfinite(array.max())):
        place = np.unravel_index(np.isfinite(array).argmin(), array.shape)
        where = f"[{', '.join(map(str, place))}]" if place else ""
        raise DataError(
            f"{name}{where} is {array[place]}, but only finite numbers below 3e38 can be used. "
            "Fill the gap or leave that row out."
        )
    return array


def indices(values: Any, name: str, size: int, owner: str) -> Indices:
    try:
        array = np.asarray(values)
    except (ValueError, LookupError):
        array = np.asarray(None)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise DataError(f"{name} must be a list of whole numbers.")
    outside = (array < 0) | (array >= size)
    if outside.any():
        raise DataError(
            f"{name} holds {array[outside][0]}, but {owner} has neurons 0 to {size - 1}."
        )
    return array.astype(np.int64)

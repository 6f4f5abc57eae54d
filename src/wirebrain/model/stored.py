"""Values from a model file, none of which is trusted."""

import math
from typing import Any


def stored_number(value: Any) -> float:
    """A finite number from a model file."""
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a finite number")
    return float(value)


def stored_names(values: Any) -> tuple[str, ...]:
    if (
        type(values) is not list
        or {type(v) for v in values} != {str}
        or len(set(values)) < len(values)
    ):
        raise ValueError("a list of distinct names is damaged")
    return tuple(values)

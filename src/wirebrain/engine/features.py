"""The table of features that turns a table's values into inputs. Exporters interpret it too."""

from enum import IntEnum

import numpy as np

SOFT_LIMIT = 3.0
FAR = 1e15  # a wild x is cut here, so that its square is still a float32


class Feature(IntEnum):
    """What fills `count` inputs from `first` on, given the float64 value of `column`."""

    # x = float32(clip((value - centre) * scale, low, high)), or 0 for a gap. The first input is
    # x / sqrt(1 + (x / SOFT_LIMIT)^2); each further input i is
    # clip((x - lows[i]) * slopes[i], 0, 1) - 0.5.
    NUMBER = 0
    # `scale` for the category whose index the value is; all 0 for a gap or any other index.
    CATEGORY = 1
    # 1 for a gap.
    GAP = 2
    # 1 if the value equals `centre`.
    EQUALS = 3
    # The sine and cosine of 2 pi (value - centre) * scale; both 0 for a gap.
    CYCLE = 4
    # Row `value` of the (categories, count) numbers at table[entry]; all 0 for any other value.
    LOOKUP = 5
    # Input k is bit number `centre` + k of the value, a whole number; all 0 for a gap.
    BITS = 6
    # Hashed words, as `engine.hashing` makes them. They are always sparse, and have no export.
    TEXT = 7


FEATURE = np.dtype(
    [
        ("op", "i8"),
        ("column", "i8"),
        ("first", "i8"),
        ("count", "i8"),
        ("centre", "f8"),
        ("scale", "f8"),
        ("low", "f8"),
        ("high", "f8"),
        ("entry", "i8"),
        ("categories", "i8"),
    ],
    align=True,
)

"""Turning a table's values into the inputs of a brain."""

import math
from typing import Annotated, Any

import numpy as np

from wirebrain.engine.arrays import Doubles2, Floats, Indices
from wirebrain.engine.compiling import kernel
from wirebrain.engine.features import FEATURE, SOFT_LIMIT, Feature
from wirebrain.engine.processor import WIDTH
from wirebrain.engine.vectors import at_least, at_most, load, splat, store


@kernel
def encode(
    features: Annotated[Any, FEATURE, 1],
    lows: Floats,
    slopes: Floats,
    table: Floats,
    values: Doubles2,
    rows: Indices,
    width: int,
    inputs: Floats,
) -> None:
    """Fill the flat (rows, width) `inputs` from values[rows], as `Feature` describes.

    `lows` and `slopes` have an entry for each input. They and `inputs` have one vector of slack:
    what is written past a feature is overwritten by the next.
    """
    for number in range(len(rows)):
        for feature in features:
            value, at = values[rows[number], feature.column], number * width + feature.first
            is_gap = math.isnan(value)
            if feature.op == Feature.NUMBER:
                z = 0.0 if is_gap else (value - feature.centre) * feature.scale
                x = np.float32(min(max(z, feature.low), feature.high))
                for k in range(1, feature.count, WIDTH):
                    ramp = (x - load(lows, feature.first + k)) * load(slopes, feature.first + k)
                    store(inputs, at + k, at_most(at_least(ramp, 0), 1) - 0.5)
                inputs[at] = x / np.sqrt(np.float32(1) + x * x * np.float32(SOFT_LIMIT**-2))
            elif feature.op == Feature.CATEGORY:
                for k in range(0, feature.count, WIDTH):
                    store(inputs, at + k, splat(0))
                if 0 <= value < feature.count:
                    inputs[at + int(value)] = feature.scale
            elif feature.op == Feature.GAP:
                inputs[at] = is_gap
            elif feature.op == Feature.EQUALS:
                inputs[at] = value == feature.centre
            elif feature.op == Feature.CYCLE:
                angle = 2 * math.pi * ((value - feature.centre) * feature.scale % 1)
                inputs[at] = 0 if is_gap else math.sin(angle)
                inputs[at + 1] = 0 if is_gap else math.cos(angle)
            elif feature.op == Feature.LOOKUP:
                is_listed = 0 <= value < feature.categories
                row = feature.entry + (int(value) if is_listed else 0) * feature.count
                for k in range(feature.count):
                    inputs[at + k] = table[row + k] if is_listed else 0
            elif feature.op == Feature.BITS:
                bits = np.int64(value) >> np.int64(feature.centre) if 0 <= value < 2**53 else 0
                for k in range(feature.count):
                    inputs[at + k] = bits >> k & 1
            else:
                raise NotImplementedError("encode has no such feature")

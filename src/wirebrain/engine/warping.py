"""Seeded random shifts, turns, zooms and bends of pictures, for training."""

import math
from typing import NamedTuple

import numpy as np

from wirebrain.engine.arrays import Floats2, Indices, Pictures
from wirebrain.engine.compiling import inline, kernel
from wirebrain.engine.training import mix


class Warp(NamedTuple):
    """The most that each change can be, either way. Lengths are shares of the longer side."""

    shift: float = 0.0
    turn: float = 0.0  # radians
    zoom: float = 0.0  # the logarithm of the factor
    shear: float = 0.0  # also stretches one axis against the other
    bend: float = 0.0
    light: float = 0.0  # the logarithm of the factor of brightness
    mirror: bool = False


@inline
def _draw(key: int, number: int) -> float:
    """A random number from -1 to 1."""
    return mix(key + number) * 2.0**-62 - 1


@kernel
def warp(
    pictures: Pictures, rows: Indices, most: Warp, seed: int, position: int, out: Floats2
) -> None:
    """Fill out[k] with pictures[rows[k]] changed at random, in levels from 0 to 255.

    The changes depend on `seed` and on position + k alone. Outside a picture its border repeats.
    """
    _, height, width, channels = pictures.shape
    side, middle_x, middle_y = max(height, width), (width - 1) / 2, (height - 1) / 2
    for k in range(len(rows)):
        picture, key = pictures[rows[k]], mix(mix(seed) + position + k)
        angle, zoom = most.turn * _draw(key, 0), math.exp(most.zoom * _draw(key, 1))
        shear, stretch = most.shear * _draw(key, 2), math.exp(most.shear * _draw(key, 3) / 2)
        cos, sin = zoom * math.cos(angle), zoom * math.sin(angle)
        shift_x, shift_y = most.shift * side * _draw(key, 4), most.shift * side * _draw(key, 5)
        if not (most.turn or most.zoom or most.shear or most.bend):
            shift_x, shift_y = np.rint(shift_x), np.rint(shift_y)  # whole pixels keep it sharp
        bend = most.bend * 4 / side
        xx, xy, xyy = bend * _draw(key, 6), bend * _draw(key, 7), bend * _draw(key, 8)
        yxx, yx, yy = bend * _draw(key, 9), bend * _draw(key, 10), bend * _draw(key, 11)
        light = math.exp(most.light * _draw(key, 12))
        facing = -1 if most.mirror and _draw(key, 13) < 0 else 1
        for row in range(height):
            v = (row - middle_y) / stretch
            for column in range(width):
                u = (column - middle_x) * facing * stretch + shear * v
                x = middle_x + shift_x + u * (cos + xx * u + xy * v) + v * (xyy * v - sin)
                y = middle_y + shift_y + u * (sin + yxx * u + yx * v) + v * (yy * v + cos)
                x, y = min(max(x, 0), width - 1), min(max(y, 0), height - 1)
                left, top = np.uint64(x), np.uint64(y)
                right = np.uint64(min(x + 1, width - 1))
                bottom = np.uint64(min(y + 1, height - 1))
                across, down = x - int(x), y - int(y)
                for c in range(channels):
                    upper = picture[top, left, c] * (1 - across) + picture[top, right, c] * across
                    lower = (
                        picture[bottom, left, c] * (1 - across) + picture[bottom, right, c] * across
                    )
                    level = light * (upper + (lower - upper) * down)
                    out[k, (row * width + column) * channels + c] = level

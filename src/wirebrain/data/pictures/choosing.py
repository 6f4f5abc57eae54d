"""Choose a preparation from a sample of the pictures: their kind, size and colour."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from wirebrain.data.pictures.decoding import Picture, decode
from wirebrain.data.pictures.drawings import against_ground, clean_ink, stroke_width
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.errors import OptionError

Size: TypeAlias = int | Sequence[int]

_GLANCE_SIDE = 128
_DRAWING_SIDE = 28
_SMALL_AREA, _LARGE_AREA = 32 * 32, 48 * 48
_LARGE_SOURCE = 160 * 160

_STROKES = "strokes or flat shapes on a plain ground"
_OBJECTS = "shaded or coloured objects on a plain ground"
_SCENES = "tones all over, with no ink on a plain ground"


class Glance(NamedTuple):
    """What one picture says about the preparation that suits it."""

    height: int
    width: int
    coloured: bool
    shows: str


def glance(picture: Picture, name: str) -> Glance:
    """Look at a small copy of a picture."""
    image, height, width = decode(picture, _GLANCE_SIDE, name)
    image = image.reduce(max(1, max(image.size) // (4 * _GLANCE_SIDE)))
    colourful = np.ptp(np.asarray(image.convert("RGB")), axis=2) > 12
    levels, noise = against_ground(np.asarray(image.convert("L"))[None])
    ink = clean_ink(levels, noise)[0]
    marked = ink > 0
    peak = levels.max()
    plain = np.mean(abs(levels) <= 0.15 * peak) >= 0.35 and np.mean(levels < -0.2 * peak) < 0.03
    if not plain or not marked.any():
        shows = _SCENES
    else:
        side = max(np.count_nonzero(marked.any(axis=axis)) for axis in (0, 1))
        thickness = stroke_width(marked[None].astype(np.float32))[0]
        filled = thickness > max(0.18 * side, 3)
        shaded = np.mean(ink[marked] < 0.75) > 0.5 or np.mean(ink[marked] > 0.9) < 0.25
        shows = _OBJECTS if filled and (shaded or colourful[marked].mean() > 0.5) else _STROKES
    return Glance(height, width, bool(colourful.mean() > 0.002), shows)


def choose(
    sample: Sequence[Glance], kind: str | None, size: Size | None
) -> tuple[Preparation, str]:
    """The preparation for pictures like these, and the reason for its kind in one line."""
    if kind is None:
        votes = Counter(one.shows for one in sample)
        kind = "drawing" if votes[_STROKES] > 0.6 * len(sample) else "photograph"
        shows = _STROKES if kind == "drawing" else max(_SCENES, _OBJECTS, key=votes.__getitem__)
        reason = f"{votes[shows]} of {len(sample)} sampled pictures show {shows}"
    else:
        reason = "as asked"
    if size is not None:
        height, width = _sides(size)
    elif kind == "drawing":
        height = width = _DRAWING_SIDE
    else:
        height, width = _photograph_sides(sample)
    coloured = kind == "photograph" and any(one.coloured for one in sample)
    return Preparation(kind, height, width, 3 if coloured else 1), reason


def _sides(size: Size) -> tuple[int, int]:
    sides = np.asarray(size, dtype=object).ravel()
    if len(sides) not in (1, 2):
        raise OptionError(f"The size must be one number or (height, width), not {size!r}.")
    height, width = (int(side) if isinstance(side, np.integer) else side for side in sides[[0, -1]])
    return height, width


def _photograph_sides(sample: Sequence[Glance]) -> tuple[int, int]:
    typical = sorted(sample, key=lambda one: one.width / one.height)[len(sample) // 2]
    aspect = typical.width / typical.height
    area = float(np.median([one.height * one.width for one in sample]))
    wanted = _LARGE_AREA if area >= _LARGE_SOURCE else _SMALL_AREA

    def side(stretch: float) -> int:
        source = max(1, round(math.sqrt(area * stretch)))
        fours = max(1, round(math.sqrt(wanted * min(stretch, 64)) / 4))
        return min(4 * fours, source // 4 * 4 or source)

    return side(1 / aspect), side(aspect)

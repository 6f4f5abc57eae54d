"""Choose a preparation from a sample of the pictures: their kind, size and colour."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from wirebrain.data.pictures.decoding import Picture, decode
from wirebrain.data.pictures.drawings import Floats, against_ground, clean_ink, stroke_width
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.errors import OptionError

Size: TypeAlias = int | Sequence[int]

_GLANCE_SIDE = 128
_DRAWING_SIDE = 28
_SMALL_AREA, _LARGE_AREA = 32 * 32, 48 * 48
_LARGE_SOURCE = 160 * 160

_EVIDENCE = {
    "drawing": "are strokes or flat shapes on a plain ground",
    "photograph": "have shading, areas of colour or no plain ground",
}


class Glance(NamedTuple):
    """What one picture says about the preparation that suits it."""

    height: int
    width: int
    coloured: bool
    drawn: bool


def glance(picture: Picture, name: str) -> Glance:
    """Look at a small copy of a picture."""
    image, height, width = decode(picture, _GLANCE_SIDE, name)
    image = image.reduce(max(1, max(image.size) // (4 * _GLANCE_SIDE)))
    colourful = np.ptp(np.asarray(image.convert("RGB")), axis=2) > 12
    grey = np.asarray(image.convert("L"))
    levels, noise = against_ground(grey[None])
    marked = clean_ink(levels, noise)[0] > 0
    peak = levels.max()
    plain = np.mean(abs(levels) <= 0.15 * peak) >= 0.3 and np.mean(levels < -0.2 * peak) < 0.03
    drawn = False
    if plain and marked.any():
        rows, columns = (np.flatnonzero(marked.any(axis=axis)) for axis in (1, 0))
        cropped = levels[0, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        filled = stroke_width(marked[None].astype(np.float32))[0] > 0.2 * max(cropped.shape)
        # A solid thing that has a colour, or lies on a real surface, is an object and not ink.
        surface = np.ptp(np.percentile(grey[~marked], [25, 75])) > 4
        solid_object = filled and (surface or colourful[marked].mean() > 0.5)
        drawn = not solid_object and _shaded_share(cropped) < 0.06
    return Glance(height, width, bool(colourful.mean() > 0.002), drawn)


def _shaded_share(levels: Floats) -> float:
    """The share of the subject that lies in even patches of middle tone.

    A drawing has middle tones only along the edges of its ink, where they change quickly.
    """
    from PIL import Image

    image = Image.fromarray(levels)
    image.thumbnail((_DRAWING_SIDE, _DRAWING_SIDE), Image.Resampling.BOX)
    tones = np.asarray(image) / max(np.asarray(image).max(), 1)
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(tones, 1), (3, 3))
    low, high = patches.min(axis=(2, 3)), patches.max(axis=(2, 3))
    shaded = (low > 0.08) & (tones < 0.85) & (high - low < 0.3)
    return float(shaded.sum() / max(np.count_nonzero(tones > 0.08), 1))


def choose(
    sample: Sequence[Glance], kind: str | None, size: Size | None
) -> tuple[Preparation, str]:
    """The preparation for pictures like these, and the reason for its kind in one line."""
    if kind is None:
        votes = Counter(one.drawn for one in sample)
        kind = "drawing" if votes[True] > 0.6 * len(sample) else "photograph"
        count = votes[True] if kind == "drawing" else votes[False]
        reason = f"{count} of {len(sample)} sampled pictures {_EVIDENCE[kind]}"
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

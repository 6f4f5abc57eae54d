"""Choose a preparation from a sample of the pictures: their kind, size and colour."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from wirebrain.data.pictures.decoding import Picture, Pixels, decode, shrunk
from wirebrain.data.pictures.drawings import Floats, against_ground, clean_ink, stroke_width
from wirebrain.data.pictures.paper import without_paper
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.engine.arrays import Flags
from wirebrain.errors import OptionError

Size: TypeAlias = int | Sequence[int]

_GLANCE_SIDE = 128
_DRAWING_SIDE = 28
_LEAST_HUE = 0.1
_SMALL_AREA, _LARGE_AREA = 32 * 32, 48 * 48
_TINY_SOURCE, _LARGE_SOURCE = 80 * 80, 160 * 160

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
    hue: Floats  # of its ink: red, green and blue against the ground's, less their mean


class Choice(NamedTuple):
    """`reason` is for the kind. `drawn` is the share of the pictures that look like drawings."""

    preparation: Preparation
    reason: str
    drawn: float
    are_tiny: bool


def glance(picture: Picture, name: str) -> Glance:
    """Look at a small copy of a picture."""
    image, height, width = decode(picture, _GLANCE_SIDE, name)
    image = image.reduce(max(1, max(image.size) // (4 * _GLANCE_SIDE)))
    colours = np.asarray(image.convert("RGB"))
    colourful, grey = np.ptp(colours, axis=2) > 12, np.asarray(image.convert("L"))
    ink = _drawn_ink(grey, colourful)
    if ink is None and _is_mostly_flat(grey) and _has_few_marks(bare := without_paper(grey)):
        ink = _drawn_ink(bare, colourful)
    tint = np.zeros(3)
    if ink is not None and not ink.all():
        tint = (np.median(colours[ink], axis=0) - np.median(colours[~ink], axis=0)) / 255
    return Glance(
        height, width, bool(colourful.mean() > 0.002), ink is not None, tint - tint.mean()
    )


def _drawn_ink(grey: Pixels, colourful: Flags) -> Flags | None:
    """Where the ink is strong, if this is a drawing."""
    levels, noise = against_ground(grey[None])
    marked, peak = clean_ink(levels, noise)[0] > 0, levels.max()
    plain = np.mean(abs(levels) <= 0.15 * peak) >= 0.3 and np.mean(levels < -0.2 * peak) < 0.03
    if not (plain and marked.any()):
        return None
    rows, columns = (np.flatnonzero(marked.any(axis=axis)) for axis in (1, 0))
    cropped = levels[0, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    filled = stroke_width(marked[None].astype(np.float32))[0] > 0.2 * max(cropped.shape)
    # A solid thing that has a colour, or lies on a real surface, is an object and not ink.
    surface = np.ptp(np.percentile(grey[~marked], [25, 75])) > 4
    solid_object = filled and (surface or colourful[marked].mean() > 0.5)
    return None if solid_object or _shaded_share(cropped) >= 0.06 else levels[0] > peak / 2


def _is_mostly_flat(grey: Pixels) -> bool:
    return bool(np.mean(abs(np.diff(grey.astype(np.int16))) <= 8) > 0.7)


def _has_few_marks(grey: Pixels) -> bool:
    """A photograph with its shade taken out is many faint specks, and a drawing a few strokes."""
    from scipy.ndimage import label

    ink = 255 - grey
    is_marked = ink > 0.25 * ink.max()
    return bool(
        ink.max() > 90
        and label(is_marked, np.ones((3, 3)))[1] <= 8
        and np.median(ink[is_marked]) > 0.6 * ink.max()
    )


def _differ_in_colour(labelled: Sequence[tuple[Glance, str]]) -> bool:
    """Whether the class explains most of the inks' hues. Pens picked at random are ignored."""
    hues = np.array([one.hue for one, _ in labelled])
    names, members = np.unique([name for _, name in labelled], return_inverse=True)
    means = np.array([hues[members == k].mean(axis=0) for k in range(len(names))])
    if len(hues) < 1.5 * len(names) or np.ptp(means, axis=0).max() < _LEAST_HUE:
        return False
    within = np.square(hues - means[members]).sum() / (len(hues) - len(names))
    return bool(within < 0.4 * hues.var(axis=0, ddof=1).sum())


def _shaded_share(levels: Floats) -> float:
    """The share of the subject that lies in even patches of middle tone.

    A drawing has middle tones only along the edges of its ink, where they change quickly.
    """
    from PIL import Image

    image = shrunk(Image.fromarray(levels), _DRAWING_SIDE, resample=Image.Resampling.BOX)
    tones = np.asarray(image) / max(np.asarray(image).max(), 1)
    patches = np.lib.stride_tricks.sliding_window_view(np.pad(tones, 1), (3, 3))
    low, high = patches.min(axis=(2, 3)), patches.max(axis=(2, 3))
    shaded = (low > 0.08) & (tones < 0.85) & (high - low < 0.3)
    return float(shaded.sum() / max(np.count_nonzero(tones > 0.08), 1))


def choose(labelled: Sequence[tuple[Glance, str]], kind: str | None, size: Size | None) -> Choice:
    """The preparation for pictures like these, each given with its class."""
    sample = [one for one, _ in labelled]
    votes = Counter(one.drawn for one in sample)
    if kind is None:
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
    coloured = any(one.coloured for one in sample)
    if kind == "drawing" and (coloured := coloured and _differ_in_colour(labelled)):
        reason += ", and the classes differ in colour"
    preparation = Preparation(kind, height, width, 3 if coloured else 1)
    return Choice(
        preparation, reason, votes[True] / len(sample), _typical_area(sample) < _TINY_SOURCE
    )


def _typical_area(sample: Sequence[Glance]) -> float:
    return float(np.median([one.height * one.width for one in sample]))


def _sides(size: Size) -> tuple[int, int]:
    sides = np.asarray(size, dtype=object).ravel()
    if len(sides) not in (1, 2):
        raise OptionError(f"The size must be one number or (height, width), not {size!r}.")
    height, width = (int(side) if isinstance(side, np.integer) else side for side in sides[[0, -1]])
    return height, width


def _photograph_sides(sample: Sequence[Glance]) -> tuple[int, int]:
    typical = sorted(sample, key=lambda one: one.width / one.height)[len(sample) // 2]
    aspect = typical.width / typical.height
    area = _typical_area(sample)
    wanted = _LARGE_AREA if area >= _LARGE_SOURCE else _SMALL_AREA

    def side(stretch: float) -> int:
        source = max(1, round(math.sqrt(area * stretch)))
        fours = max(1, round(math.sqrt(wanted * min(stretch, 64)) / 4))
        return min(4 * fours, source // 4 * 4 or source)

    return side(1 / aspect), side(aspect)

"""Taking the paper out of a drawing: shadows, a scanner's edge, ruled lines and a form's box.

Each is known by running to the picture's edge or round its ink, and by being unlike the pen. What
would leave no drawing behind is the drawing itself. Ink is dark here, from 0 to 1 of the paper.
"""

from functools import reduce

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wirebrain.data.pictures.decoding import Pixels
from wirebrain.data.pictures.drawings import FAINTEST_INK, ROOMY_SIDE, Floats, stroke_width
from wirebrain.engine.arrays import Flags

FAINT = 0.7  # of the pen's darkness
THIN = 0.03  # of the picture's shorter side
MOST_SLOPE, PROBES = 0.1, 32  # of a ruled line; the columns at which one is looked for
NARROW = 2.5  # the aspect of a cropped l or i
LEAST_INK = 0.1
MOST_INK = 0.25  # of the picture; with more, it is a cropped glyph or a filled shape
BOX_SPAN = 0.6  # of the picture


def lack_margins(grey: Pixels) -> Flags:
    """Which of (n, height, width) are a cropped l, i or =, and so mostly ink."""
    is_dark = grey < 128
    sides = is_dark[:, 0], is_dark[:, -1], is_dark[:, :, 0], is_dark[:, :, -1]
    found = np.all([side.any(axis=1) for side in sides], axis=0) & ~np.hstack(sides).all(axis=1)
    if max(grey.shape[1:]) >= NARROW * min(grey.shape[1:]):
        return np.asarray(found | is_dark.all(axis=(1, 2)))
    dark = is_dark[found]
    is_striped, share = (dark == dark[:, :, :1]).mean(axis=(1, 2)) > 0.97, dark.mean(axis=(1, 2))
    found[found] = is_striped & (share > 0.2) & (share < 0.8)
    return np.asarray(found)


def with_margin(grey: Pixels) -> Pixels:
    if not lack_margins(grey[None])[0]:
        return grey
    return np.pad(
        grey, 1 + max(grey.shape) // 4, constant_values=grey.max() if grey.max() >= 128 else 255
    )


def without_paper(grey: Pixels) -> Pixels:
    """The drawing alone on plain paper, or the same array if it is that already."""
    if min(grey.shape) < ROOMY_SIDE or not _may_show_paper(grey):
        return grey
    from scipy import ndimage

    levels = grey.astype(np.float32)
    detail = levels - ndimage.uniform_filter(levels, min(grey.shape) // 4)
    if np.sum(detail * detail * detail) > 0:  # a light pen
        levels = 255 - levels
    if np.mean(levels < levels.min() + 0.3 * np.ptp(levels)) > MOST_INK:
        return grey
    as_given = 1 - levels / _brightest(levels)
    ink = _without_shade(levels)
    cleaned = _without_faint_marks(_without_box(_without_rules(as_given if ink is None else ink)))
    if cleaned is as_given or _touched_sides(cleaned > max(_pen(cleaned) * FAINT, LEAST_INK)) > 2:
        return grey
    return np.asarray(255 - 255 * cleaned.clip(0, 1)).astype(np.uint8)


def _sides(picture: Floats | Flags, depth: int = 1) -> list[Floats]:
    """The largest values within `depth` of each side."""
    return [np.rot90(picture, turns)[:depth].max(axis=0) for turns in range(4)]


def _may_show_paper(grey: Pixels) -> bool:
    """Whether anything reaches the edge, or is as large as a box."""
    is_marked = abs(grey - np.median(grey[::4, ::4]).astype(np.float32)) > FAINTEST_INK
    spans = (np.mean(is_marked.any(axis=axis)) for axis in (0, 1))
    return any(side.any() for side in _sides(is_marked)) or bool(min(spans) > BOX_SPAN)


def _brightest(levels: Floats) -> float:
    return max(float(np.percentile(levels[::3, ::3], 95)), 1)


def _pen(ink: Floats) -> float:
    """How dark the darkest strokes are; a few specks do not count."""
    count = max(ink.shape) // 4
    return float(np.partition(ink.ravel(), -count)[-count])


def _width(marks: Flags) -> float:
    return float(stroke_width(marks[None].astype(np.float32))[0])


def _touched_sides(marks: Flags) -> int:
    return sum(bool(side.any()) for side in _sides(marks))


def _without_shade(levels: Floats) -> Floats | None:
    """The ink, against the brightness of the paper around it. None if that is even."""
    from scipy import ndimage

    reach = min(levels.shape) // 14  # whatever lies along the edge goes on beyond it
    paper = ndimage.grey_closing(np.pad(levels, reach, "edge"), 2 * reach + 1)
    paper = paper[reach:-reach, reach:-reach]
    # A filled shape is no shade: on every way from it to the edge lies brighter paper.
    ways = (np.rot90(np.maximum.accumulate(np.rot90(paper, k), axis=0), -k) for k in range(4))
    paper, brightest = reduce(np.minimum, ways), _brightest(paper)
    ink, shade = (paper - levels) / np.maximum(paper, 0.4 * brightest), 1 - paper / brightest
    if (pen := _pen(ink)) < LEAST_INK or shade.max() < LEAST_INK:
        return None
    is_deep = shade > max(FAINT * pen, 0.6)
    if is_deep.any() and not _is_edge(is_deep, ink > pen / 2):
        return None
    return np.asarray(np.where(ndimage.binary_dilation(is_deep), 0, ink))


def _is_edge(dark: Flags, strokes: Flags) -> bool:
    """Whether what is dark along the picture's sides is no part of a tightly cropped drawing."""
    from scipy import ndimage

    whole_sides = sum(side.mean() > 0.8 for side in _sides(dark))
    is_thin = _width(dark) <= THIN * min(dark.shape)
    if whole_sides == 4 and is_thin:
        return True
    is_attached = (
        ndimage.binary_dilation(dark, iterations=2) & strokes
    ).sum() > 0.01 * strokes.sum()
    is_unlike_pen = is_thin or not 0.7 < _width(dark) / _width(strokes) < 1.5
    return bool(whole_sides and not is_attached and _touched_sides(strokes) <= is_unlike_pen)


def _level_lines(ink: Floats, share: float) -> Floats:
    """How dark each pixel's line is, for nearly level lines that cover this share of the width."""
    from scipy import ndimage

    height, width = ink.shape
    rise, across = int(MOST_SLOPE * width), np.arange(width) - width / 2
    probes = np.linspace(0, width - 1, PROBES).astype(int)
    thick = np.pad(ndimage.maximum_filter1d(ink[:, probes], 3, axis=0), ((rise, rise), (0, 0)))
    slopes = sorted(np.arange(-(rise // 2), rise // 2 + 1) * 2 / width, key=abs)
    drops = np.rint(np.outer(slopes, across)).astype(int)
    probed = sliding_window_view(thick, height, axis=0)[rise + drops[:, probes], range(PROBES)]
    best = np.square(probed.mean(axis=1)).sum(axis=1).argmax()
    profile = np.sort(probed[best], axis=0)[int((1 - share) * PROBES)].clip(0)
    return np.asarray(sliding_window_view(np.pad(profile, rise), height)[rise - drops[best]].T)


def _lines(ink: Floats, share: float) -> tuple[Floats, Floats]:
    """The level and the upright ones."""
    return _level_lines(ink, share), _level_lines(ink.T, share).T


def _without_rules(ink: Floats) -> Floats:
    from scipy import ndimage

    lines = np.maximum(*_lines(ink, 0.9))
    if lines.max() < LEAST_INK / 2:
        return ink
    is_line = lines > lines.max() / 2
    reach = _width(is_line)
    rest = np.where(ink < 1.5 * lines + 0.05, 0, ink).astype(np.float32)
    pen, is_thin = _pen(rest), reach <= THIN * min(ink.shape) + 2
    if pen < max(LEAST_INK, lines.max() / 2):
        is_ruled = is_thin and ndimage.label(~is_line)[1] > 3 and lines.max() < FAINT
        return np.zeros_like(ink) if is_ruled else ink
    if lines.max() > FAINT * pen and not (is_thin and _touched_sides(rest > pen / 2) < 2):
        return ink
    if lines.max() < FAINT * pen:  # then what is left of a line goes by its tone
        rest[rest < 1.1 * lines.max()] = 0
    # Strokes that run along a line are thicker than it, and those that cross are joined up again.
    thick = ndimage.grey_opening(ink, max(round(reach) - 1, 2))
    rest = np.maximum(rest, np.where(thick > FAINT * pen, thick, 0))
    return np.asarray(np.minimum(ink, ndimage.grey_closing(rest, int(reach) + 3 | 1)))


def _without_box(ink: Floats) -> Floats:
    """A rectangle round the drawing, if it is finer or fainter than the pen."""
    from scipy import ndimage

    if min((ink > LEAST_INK).any(axis=axis).mean() for axis in (0, 1)) < BOX_SPAN:
        return ink
    lines = _lines(ink, BOX_SPAN)
    if (darkness := min(each.max() for each in lines)) < LEAST_INK:
        return ink
    is_inside = np.ones(ink.shape, bool)
    for axis, each in enumerate(lines):
        is_line = each > darkness / 2
        is_first = np.cumsum(np.diff(is_line, axis=axis, prepend=False), axis=axis) >= 2
        flipped = np.flip(is_line, axis)
        is_last = np.cumsum(np.diff(flipped, axis=axis, prepend=False), axis=axis) >= 2
        is_inside &= is_first & np.flip(is_last, axis)
    is_inside = ndimage.binary_erosion(is_inside)
    rest, outside = ink * is_inside, ink * ~is_inside
    if is_inside.mean() < 0.3 or (pen := _pen(rest)) < LEAST_INK:
        return ink
    is_finer = _width(outside > darkness / 2) < FAINT * _width(rest > pen / 2)
    return rest if is_finer or darkness < FAINT * pen else ink


def _without_faint_marks(ink: Floats) -> Floats:
    """Lines that are bent or askew, as in a photograph of a page, by their tone at the edge."""
    pen, rim = _pen(ink), np.concatenate(_sides(ink, 2))
    faint = rim[(rim > LEAST_INK * pen) & (rim < FAINT * pen)]
    if len(faint) < 8 or len(faint) < 4 * np.sum(rim >= FAINT * pen) or pen < LEAST_INK:
        return ink
    floor = min(1.3 * float(np.percentile(faint, 90)), 0.6 * pen)
    return np.asarray((ink - floor) * pen / (pen - floor))

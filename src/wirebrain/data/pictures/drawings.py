"""Find the ink of drawings and put it in a standard frame.

Everything works on stacks (n, height, width), and no picture's result depends on its neighbours.
"""

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wirebrain.data.pictures.decoding import Pixels

Floats: TypeAlias = NDArray[np.floating[Any]]

FILL = 20 / 28  # The share of the frame that the ink's longer side takes.
_LEAST_STROKE = 2 / 28  # Thinner strokes are widened to this share of the frame.
_WHITE_INK = 0.25  # Chalk takes no light, and must still show.
FAINTEST_INK = 16  # Grey levels from the ground.
ROOMY_SIDE = 40  # In a smaller picture a lone pixel or a soft slope is part of the drawing.

# Each pass sets aside a share of the ink at either end, then takes back whatever lies within
# a gap (a share of the drawing's size) of the rest. So the dot of an i stays, and specks go.
_SPECK_PASSES = ((0.08, 0.9), (0.015, 0.35), (0.015, 0.35))


def frame_drawings(grey: Pixels, height: int, width: int, colours: Pixels | None = None) -> Pixels:
    """Bright ink on a ground of 0, cropped, scaled and centred in (n, height, width, channels).

    With the drawings in `colours`, each channel has the light that the ink takes from it.
    """
    ink = _with_even_pressure(_without_specks(clean_ink(*against_ground(grey))))
    top, bottom, middle = _extent(ink.sum(axis=2))
    left, right, centre = _extent(ink.sum(axis=1))
    step = np.maximum((bottom - top) / height, (right - left) / width) / FILL
    missing = (_LEAST_STROKE * min(height, width) * step) ** 2 - stroke_width(ink) ** 2
    reach = np.sqrt(np.maximum(missing, np.maximum(step, 1) ** 2))
    down = _sampler(ink.shape[1], height, _centred(top, bottom, middle, height * step), step, reach)
    across = _sampler(ink.shape[2], width, _centred(left, right, centre, width * step), step, reach)
    framed = down @ ink @ across.transpose(0, 2, 1)
    typical = _total(framed * framed) / np.maximum(_total(framed), 1e-9)
    levels = ((framed / np.maximum(typical, 1e-9)[:, None, None] - 0.15) * 255).clip(0, 255)
    tints: Floats = np.ones(1, np.float32)
    if colours is not None:
        taken = ink * (1 - np.moveaxis(colours, 3, 0) / np.float32(255))
        taken = np.moveaxis(down @ taken @ across.transpose(0, 2, 1) / (framed + 1e-6), 0, 3)
        tints = _WHITE_INK + (1 - _WHITE_INK) * taken
    pixels: Pixels = np.rint(levels[..., None] * tints).astype(np.uint8)
    return pixels


def grey_of_ink(colours: Pixels) -> Pixels:
    """One picture in grey, such that even yellow ink stands out from the ground."""
    return np.asarray(colours.min(axis=2) if np.median(colours) >= 100 else colours.max(axis=2))


def against_ground(grey: Pixels) -> tuple[Floats, Floats]:
    """Each pixel's difference from the ground, signed so that ink is positive, and the noise."""
    count, height, width = grey.shape
    levels = grey.astype(np.float32)
    if min(height, width) >= ROOMY_SIDE:
        for picture in levels:
            _even_out_light(picture)
    whole, border = (levels.reshape(count, -1).take(at, axis=1) for at in _voters(height, width))
    voters = np.sort(np.hstack([whole, border]), axis=1)
    half, quarter = voters.shape[1] // 2, voters.shape[1] // 4
    ground = (voters[:, half] + voters[:, -half - 1]) / 2
    below, above = ground - voters[:, quarter], voters[:, -quarter - 1] - ground
    apart = levels - ground[:, None, None]
    light_ink = _total(apart * apart * apart) >= 0
    # The side of the ground that faces away from the ink holds nothing but noise.
    noise = 1.5 * np.where(light_ink, below, above)
    span = voters[:, -1] - voters[:, 0]
    crowded = below + above > np.maximum(0.15 * span, 2 * FAINTEST_INK)
    # A bold glyph without a margin takes most of the border's votes as well.
    two_toned = np.mean(2 * abs(whole - ground[:, None]) > span[:, None], axis=1) > 0.2
    if (doubtful := two_toned & ~crowded & (span > 2 * FAINTEST_INK)).any():
        crowded[doubtful] = _is_cropped_glyph(apart[doubtful], span[doubtful])
    if crowded.any():
        ground[crowded], light_ink[crowded] = _crowded_ground(
            levels[crowded], whole[crowded], border[crowded]
        )
        noise[crowded] = 0
    levels -= ground[:, None, None]
    levels *= np.where(light_ink, 1, -1).astype(np.float32)[:, None, None]
    return levels, noise


def _crowded_ground(
    levels: Floats, whole: Floats, border: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """The ground's level, and whether the ink is lighter, where ink takes much of the picture.

    The ground is the commoner of the two extreme tones, as in a tightly cropped glyph,
    unless the other one goes right round the border, as it does round a large filled shape,
    or lies in the pockets of a bold glyph.
    """
    tones = np.sort(whole, axis=1)
    few = tones.shape[1] // 20
    dark, light = tones[:, few], tones[:, -few - 1]
    claims = []
    for tone in (dark, light):
        share, rim = (
            np.mean(5 * abs(part - tone[:, None]) <= (light - dark)[:, None], axis=1)
            for part in (whole, border)
        )
        claims.append(share + 0.1 * rim + ((rim > 0.9) & (share > 0.2)))
    # A tie goes to the first pixel's tone, so that an inverted copy is settled the same way.
    corner_is_dark = 2 * whole[:, 0] <= dark + light
    light_ink = np.where(claims[0] == claims[1], corner_is_dark, claims[0] > claims[1])
    apart = levels - np.where(light_ink, dark, light)[:, None, None]
    light_ink ^= _is_cropped_glyph(apart, light - dark)
    return np.where(light_ink, dark, light), light_ink


def _is_cropped_glyph(apart: Floats, contrast: Floats) -> NDArray[np.bool_]:
    """Whether the supposed ground is one piece that reaches all four sides and cuts up the rest.

    Ground seldom does that: it would take separate strokes that each run off the picture.
    """
    # Faint strokes inside count as strokes, but the soft edge of a crop does not.
    slack = np.full(apart.shape[1:], 0.5, np.float32)
    slack[1:-1, 1:-1] = 0.2
    masks = abs(apart) <= slack * contrast[:, None, None]
    sides = (masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1])
    is_glyph: NDArray[np.bool_] = np.all([side.any(axis=1) for side in sides], axis=0)
    is_glyph &= ~np.hstack(sides).all(axis=1)
    for number in np.flatnonzero(is_glyph):
        from scipy.ndimage import label  # slow to load, and a margin never needs it

        pockets, _ = label(~masks[number], np.ones((3, 3)))
        pockets[1:-1, 1:-1] = 0
        is_glyph[number] = np.count_nonzero(np.unique(pockets)) > 1 and label(masks[number])[1] == 1
    return is_glyph


def clean_ink(levels: Floats, noise: Floats) -> Floats:
    """Ink from 0 to 1, with the grain of the paper and JPEG ripples removed. A blank is all 0."""
    if min(levels.shape[1:]) >= ROOMY_SIDE:
        levels = _without_lone_pixels(levels)
    peak = levels.max(axis=(1, 2))
    floor = np.clip(4 * noise, 0.15 * peak, 0.5 * peak)
    inked = peak >= np.clip(6 * noise, FAINTEST_INK, 4 * FAINTEST_INK)
    gain = inked / np.maximum(peak - floor, 1)
    ink: Floats = np.maximum(levels - floor[:, None, None], 0) * gain[:, None, None]
    return ink


def stroke_width(ink: Floats) -> Floats:
    """The mean width of the strokes in pixels: twice their area over the length of their edge."""
    zero = np.float32(0)
    edge = sum(_total(abs(np.diff(ink, axis=axis, prepend=zero, append=zero))) for axis in (1, 2))
    width: Floats = 2 * _total(ink) / np.maximum(edge, 1e-9)
    return width


def _total(stack: Floats) -> Floats:
    total: Floats = stack.reshape(len(stack), -1).sum(axis=1)
    return total


@lru_cache(maxsize=16)
def _voters(height: int, width: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The pixels whose median is the ground: three parts from all over, two from the border."""
    places = np.arange(height * width).reshape(height, width)
    whole = places[:: 1 + height // 64, :: 1 + width // 64].ravel()
    border = np.concatenate([places[0], places[:, -1], places[-1], places[:, 0]])
    picked = np.linspace(0, len(border) - 1, 1 + 2 * len(whole) // 3).astype(np.intp)
    return whole, border[picked]


def _even_out_light(picture: Floats) -> None:
    """Subtract, in place, a smooth surface fitted to the paper, unless the paper is even."""
    rows, columns = (slice(None, None, 1 + side // 40) for side in picture.shape)
    sample = picture[rows, columns].ravel().astype(np.float64)
    miss = abs(sample - np.median(sample))
    if np.mean((miss > 3) & (miss < 0.3 * np.ptp(sample))) < 0.15:
        return
    down, across = (np.vander(np.linspace(-1, 1, side), 4, True) for side in picture.shape)
    terms = np.kron(down[rows], across[columns])
    degrees = np.add.outer(np.arange(4), np.arange(4)).ravel()
    weights = np.zeros(16)
    # Stiff surfaces come first: they cannot bend towards the ink before it is told from paper.
    for degree in (1, 1, 2, 2, 2, 4, 4):
        paper, used = miss <= 3 * np.median(miss) + 1, degrees <= degree
        known = terms[paper][:, used]
        steadied = known.T @ known + 1e-6 * np.eye(known.shape[1])
        weights[used] = np.linalg.solve(steadied, known.T @ sample[paper])
        miss = abs(sample - terms @ weights)
    picture -= np.einsum("yi,ix->yx", down @ weights.reshape(4, 4), across.T)


def _without_lone_pixels(levels: Floats) -> Floats:
    """No pixel may be much stronger than the strongest of its eight neighbours."""
    padded = np.pad(levels, ((0, 0), (1, 1), (1, 1)))
    beside = np.maximum(padded[:, :, :-2], padded[:, :, 2:])
    triple = np.maximum(beside, padded[:, :, 1:-1])
    around = np.maximum(np.maximum(triple[:, :-2], triple[:, 2:]), beside[:, 1:-1])
    return np.minimum(levels, 1.5 * np.maximum(around, 0))


def _without_specks(ink: Floats) -> Floats:
    for share, gap in _SPECK_PASSES:
        rows, columns = ink.sum(axis=2), ink.sum(axis=1)
        (top, bottom), (left, right) = _bounds(rows, share), _bounds(columns, share)
        widest = np.maximum(gap * np.maximum(bottom - top, right - left), 2)
        ink *= _joined(rows, top, bottom, widest)[:, :, None]
        ink *= _joined(columns, left, right, widest)[:, None, :]
    return ink


def _with_even_pressure(ink: Floats) -> Floats:
    """Strengthen the faint lines of large drawings. In small ones, greys carry the outline."""
    (top, bottom, _), (left, right, _) = _extent(ink.sum(axis=2)), _extent(ink.sum(axis=1))
    gain = np.clip(np.maximum(bottom - top, right - left) / ROOMY_SIDE, 1, 2)
    return np.minimum(ink * gain[:, None, None], 1)


def _joined(profile: Floats, start: Floats, end: Floats, widest: Floats) -> NDArray[np.bool_]:
    """The places that can be reached from start..end without crossing a gap over `widest`."""
    places = np.arange(profile.shape[1])
    last_ink = np.maximum.accumulate(np.where(profile > 0, places, -1), axis=1)
    island = np.cumsum(places - last_ink > widest[:, None], axis=1)
    ends = np.stack([start, end - 1e-3], axis=1).astype(np.intp).clip(0, len(places) - 1)
    first, last = np.take_along_axis(island, ends, axis=1).T
    joined: NDArray[np.bool_] = (island >= first[:, None]) & (island <= last[:, None])
    return joined


def _bounds(profile: Floats, share: float) -> tuple[Floats, Floats]:
    """The positions, to a fraction of a pixel, that leave `share` of the ink outside each."""
    after = np.cumsum(profile, axis=1)
    before, total, safe = after - profile, after[:, -1:], np.maximum(profile, 1e-9)
    start, end = (((total * part - before) / safe).clip(0, 1) for part in (share, 1 - share))
    return start.sum(axis=1), end.sum(axis=1)


def _extent(profile: Floats) -> tuple[Floats, Floats, Floats]:
    """Where the ink starts and ends along one axis, and its centre of mass."""
    start, end = _bounds(profile, 0.005)
    places = np.arange(profile.shape[1], dtype=np.float32) + 0.5
    return start, end, (profile * places).sum(axis=1) / np.maximum(profile.sum(axis=1), 1e-9)


def _centred(start: Floats, end: Floats, centre_of_mass: Floats, span: Floats) -> Floats:
    """The middle of the frame: as near the centre of mass as keeps all the ink well inside."""
    return np.clip(centre_of_mass, end - 0.45 * span, start + 0.45 * span)


def _sampler(source: int, target: int, middle: Floats, step: Floats, reach: Floats) -> Floats:
    """Matrices (n, target, source) of triangle filters, `step` apart around `middle`."""
    offsets = np.arange(target, dtype=np.float32) - (target - 1) / 2
    centres = middle[:, None] + step[:, None] * offsets
    distance = abs(centres[:, :, None] - (np.arange(source, dtype=np.float32) + 0.5))
    weights: Floats = np.maximum(1 - distance / reach[:, None, None], 0) / reach[:, None, None]
    return weights

"""Pictures of nothing in particular: scribbles, outlines and noise."""

import numpy as np

from wirebrain.data.pictures.decoding import Pixels
from wirebrain.data.pictures.preparation import Preparation

SIDE = 64


def made_up_pictures(preparation: Preparation, count: int, seed: int) -> Pixels:
    """Prepared as any others are: (count, height, width, channels)."""
    random = np.random.default_rng(seed)
    marks = 0.8 if preparation.kind == "drawing" else 0.25
    made = [
        _marks(random, preparation.channels)
        if random.random() < marks
        else _noise(random, preparation.channels)
        for _ in range(count)
    ]
    return preparation.prepare_stack(np.stack(made))


def _noise(random: np.random.Generator, channels: int) -> Pixels:
    """From fine grain to smooth clouds, and from faint to stark."""
    from PIL import Image

    side, tones = int(SIDE ** random.uniform(0.2, 1.15)), channels if random.random() < 0.7 else 1
    levels = random.random((min(side, SIDE), min(side, SIDE), tones))
    if random.random() < 0.3:
        levels = np.floor(levels + random.uniform(0.05, 0.95))
    elif random.random() < 0.4:
        levels = random.random(tones) + (levels - 0.5) * random.random() ** 2
    grain = np.broadcast_to(255 * levels.clip(0, 1), (*levels.shape[:2], 3)).astype(np.uint8)
    picture = Image.fromarray(grain).resize((SIDE, SIDE), Image.Resampling.BICUBIC)
    return np.asarray(picture)[..., :channels]


def _marks(random: np.random.Generator, channels: int) -> Pixels:
    """One to three strokes: straight or curved, open or closed, and now and then filled."""
    from PIL import Image, ImageDraw

    picture = Image.new("L", (SIDE, SIDE), 255)
    pen, width = ImageDraw.Draw(picture), int(random.integers(1, 6))
    for _ in range(random.choice([1, 1, 1, 2, 2, 3])):
        corners = int(random.integers(3, 9))
        points = random.uniform(4, SIDE - 4, (corners, 2))
        if is_closed := random.random() < 0.45:
            turns = np.arange(corners + 1) / corners + random.random()
            radii = np.resize(random.uniform(random.random(), 1, corners), corners + 1)[:, None]
            points = (
                SIDE / 2 + 28 * radii * np.c_[np.cos(2 * np.pi * turns), np.sin(2 * np.pi * turns)]
            )
        elif random.random() < 0.6:
            for _ in range(3):  # cutting corners again and again leaves a curve
                points = (
                    np.stack(
                        [points[:-1] * 3 + points[1:], points[:-1] + points[1:] * 3], 1
                    ).reshape(-1, 2)
                    / 4
                )
        path = points.ravel().tolist()
        if is_closed and random.random() < 0.15:
            pen.polygon(path, 0)
        pen.line(path, 0, width, "curve" if width > 3 and len(path) < 20 else None)
    taken = random.uniform(0.2, 1, channels) if channels > 1 else 1
    return np.asarray(255 - (255 - np.asarray(picture)[..., None]) * taken, np.uint8)

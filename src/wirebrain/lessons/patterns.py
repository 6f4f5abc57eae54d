"""Patterns: grids that hold 1 for ink and -1 for paper."""

from typing import TYPE_CHECKING

import numpy as np

from wirebrain.data.pictures import Picture, open_picture
from wirebrain.engine.arrays import Floats2

if TYPE_CHECKING:
    from numpy.typing import ArrayLike
    from PIL.Image import Image


def read_pattern(picture: Picture) -> Floats2:
    """A path, a file's bytes or an image as (height, width): 1 where it is dark, else -1."""
    grey = np.asarray(open_picture(picture).convert("L"))
    return np.where(grey < 128, 1, -1).astype(np.float32)


def pattern_picture(pattern: "ArrayLike", scale: int = 1, margin: int = 0) -> "Image":
    """Black on white, with `margin` cells of paper all round and `scale` pixels to a cell."""
    from PIL import Image

    ink = np.pad(np.asarray(pattern) > 0, margin).repeat(scale, 0).repeat(scale, 1)
    return Image.fromarray(np.where(ink, 0, 255).astype(np.uint8))

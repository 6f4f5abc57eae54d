"""A net that knows the letters by their shape, wherever and however large they are drawn."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from wirebrain.engine.arrays import Floats2
from wirebrain.lessons.patterns import pattern_picture

if TYPE_CHECKING:
    from PIL.Image import Image

_TURNS = (-8, -4, 0, 4, 8)  # degrees


def _drawing(pattern: Floats2) -> "Image":
    return pattern_picture(pattern, scale=6, margin=2)


def read_by_shape(patterns: Mapping[str, Floats2], shown: Iterable[Floats2]) -> list[str]:
    """A name for each one `shown`, or "" for none of them.

    The net learns from the patterns alone, each turned a little and with a thinner pen.
    """
    from PIL import ImageFilter

    from wirebrain.model.training import train

    drawings = {
        name: [
            drawing.rotate(turn, fillcolor=255)
            for drawing in (_drawing(each), _drawing(each).filter(ImageFilter.MaxFilter(5)))
            for turn in _TURNS
        ]
        for name, each in patterns.items()
    }
    answers = train(drawings, pictures="drawing").predict([_drawing(each) for each in shown])
    return [name if isinstance(name, str) else "" for name in answers["prediction"]]

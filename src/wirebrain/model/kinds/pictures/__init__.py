"""Pictures: as pixels for a small net, or as a pretrained network's features."""

from wirebrain.model.kinds.pictures.choice import are_pictures, read_pictures
from wirebrain.model.kinds.pictures.photographs import PhotographEncoder
from wirebrain.model.kinds.pictures.pixels import PixelEncoder

__all__ = ["PhotographEncoder", "PixelEncoder", "are_pictures", "read_pictures"]

"""Picture files to small arrays of pixels. Pillow is imported only when a picture is opened."""

from wirebrain.data.pictures.decoding import Picture, open_picture
from wirebrain.data.pictures.preparation import Preparation
from wirebrain.data.pictures.reading import PictureSet, read_labelled, read_unlabelled
from wirebrain.data.pictures.sources import holds_pictures

__all__ = [
    "Picture",
    "PictureSet",
    "Preparation",
    "holds_pictures",
    "open_picture",
    "read_labelled",
    "read_unlabelled",
]

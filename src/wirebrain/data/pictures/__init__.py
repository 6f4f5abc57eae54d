"""Picture files to small arrays of pixels. Pillow is imported only when a picture is opened."""

from wirebrain.data.pictures.decoding import MAX_PIXELS, Picture, open_picture
from wirebrain.data.pictures.preparation import KINDS, Preparation
from wirebrain.data.pictures.reading import PictureBatch, PictureSet, read_labelled, read_unlabelled
from wirebrain.data.pictures.sources import holds_pictures

__all__ = [
    "KINDS",
    "MAX_PIXELS",
    "Picture",
    "PictureBatch",
    "PictureSet",
    "Preparation",
    "holds_pictures",
    "open_picture",
    "read_labelled",
    "read_unlabelled",
]

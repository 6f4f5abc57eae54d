"""Picture files to small arrays of pixels. Pillow is imported only when a picture is opened."""

from wirebrain.data.pictures.decoding import Picture, open_picture
from wirebrain.data.pictures.labelled import Album, PictureSet, read_labelled
from wirebrain.data.pictures.preparation import Preparation, Preparer
from wirebrain.data.pictures.reading import read_unlabelled
from wirebrain.data.pictures.sources import holds_pictures

__all__ = [
    "Album",
    "Picture",
    "PictureSet",
    "Preparation",
    "Preparer",
    "holds_pictures",
    "open_picture",
    "read_labelled",
    "read_unlabelled",
]

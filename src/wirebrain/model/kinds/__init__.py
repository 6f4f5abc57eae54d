"""Kinds of data: each owns its reading, recipe, net body, augmentation, grouping and search."""

from typing import Any, NamedTuple

from wirebrain.model.kinds.base import Encoder, TrainingData
from wirebrain.model.kinds.picture import PictureData, PictureEncoder
from wirebrain.model.kinds.plain import PlainEncoder
from wirebrain.model.kinds.table import TableData, TableEncoder
from wirebrain.model.options import DATA, checked

__all__ = ["Encoder", "TrainingData", "encoder_from_json", "read_training_data"]


class Kind(NamedTuple):
    encoder: type[Encoder]
    data: type[TrainingData] | None  # None if `wb.train` makes no such model


# By the name in a saved file. A source is read as the first kind that recognises it.
KINDS = {
    "pictures": Kind(PictureEncoder, PictureData),
    "table": Kind(TableEncoder, TableData),
    "plain": Kind(PlainEncoder, None),
}


def read_training_data(source: Any, **options: Any) -> TrainingData:
    data = next(each.data for each in KINDS.values() if each.data and each.data.recognises(source))
    return data.read(source, **data.applicable(checked(options, DATA, "wb.train")))


def encoder_from_json(stored: Any) -> Encoder:
    """The inverse of `Encoder.to_json`. Nonsense may raise Python's own lookup or type errors."""
    return KINDS[stored["kind"]].encoder.from_json(stored)

"""Kinds of data: each owns its reading, recipe, net body, augmentation, grouping and search."""

from typing import Any

from wirebrain.brain.schema import Arrays
from wirebrain.messages import Watch
from wirebrain.model.kinds.base import Encoder, TrainingData
from wirebrain.model.kinds.pictures import (
    PhotographEncoder,
    PixelEncoder,
    are_pictures,
    read_pictures,
)
from wirebrain.model.kinds.plain import PlainEncoder
from wirebrain.model.kinds.recordings import RecordingData, RecordingEncoder
from wirebrain.model.kinds.table import TableData, TableEncoder
from wirebrain.model.options import TO_READ, checked

__all__ = ["Encoder", "TrainingData", "encoder_from_json", "read_training_data"]

# By the name in a saved file.
KINDS: dict[str, type[Encoder]] = {
    "pictures": PixelEncoder,
    "photographs": PhotographEncoder,
    "recordings": RecordingEncoder,
    "table": TableEncoder,
    "plain": PlainEncoder,
}
# A source is read by the first that recognises it.
READERS = (
    (RecordingData.recognises, RecordingData.read),
    (are_pictures, read_pictures),
    (TableData.recognises, TableData.read),
)


def read_training_data(source: Any, watch: Watch | None = None, **options: Any) -> TrainingData:
    options = checked(options, TO_READ, "wb.train")
    read = next(read for recognises, read in READERS if recognises(source, options))
    return read(source, watch, **options)


def encoder_from_json(stored: Any, arrays: Arrays) -> Encoder:
    """The inverse of `to_json` and `to_arrays`. Nonsense may raise lookup or type errors."""
    return KINDS[stored["kind"]].from_json(stored, arrays)

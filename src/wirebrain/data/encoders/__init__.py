"""Encoders: all that a model knows about its data, from reading it to the inputs of its brain."""

from typing import Any

from wirebrain.data.encoders.base import Batch, Encoder, Target
from wirebrain.data.encoders.picture import PictureEncoder
from wirebrain.data.encoders.plain import PlainEncoder
from wirebrain.data.encoders.table import TableEncoder

__all__ = [
    "Batch",
    "Encoder",
    "PictureEncoder",
    "PlainEncoder",
    "TableEncoder",
    "Target",
    "encoder_from_json",
]

_KINDS: dict[str, type[Encoder]] = {
    each.kind: each for each in (TableEncoder, PictureEncoder, PlainEncoder)
}


def encoder_from_json(stored: Any) -> Encoder:
    """The inverse of `Encoder.to_json`. Nonsense may raise Python's own lookup or type errors."""
    return _KINDS[stored["kind"]].from_json(stored)

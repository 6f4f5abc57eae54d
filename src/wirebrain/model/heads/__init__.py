"""Heads: one for each kind of answer, with its outputs, loss, decoding, scores and columns."""

from wirebrain.model.heads.base import Columns, Head, Sample, Temperature
from wirebrain.model.heads.classes import ClassHead
from wirebrain.model.heads.number import NumberHead
from wirebrain.model.heads.score import MEASURES, Score

__all__ = [
    "MEASURES",
    "ClassHead",
    "Columns",
    "Head",
    "NumberHead",
    "Sample",
    "Score",
    "Temperature",
]

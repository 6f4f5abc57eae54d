"""Recordings: a linear brain that reads a frozen bank of random convolutions."""

from wirebrain.model.kinds.recordings.data import RecordingData
from wirebrain.model.kinds.recordings.encoder import RecordingEncoder

__all__ = ["RecordingData", "RecordingEncoder"]

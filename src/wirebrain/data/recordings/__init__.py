"""Sensor recordings: tables whose rows are times and whose columns are channels."""

from wirebrain.data.recordings.channels import survey_channels
from wirebrain.data.recordings.reading import Recording, Sheet, recordings_in, resampled
from wirebrain.data.recordings.sources import holds_recordings, labelled_sheets, sheets_in

__all__ = [
    "Recording",
    "Sheet",
    "holds_recordings",
    "labelled_sheets",
    "recordings_in",
    "resampled",
    "sheets_in",
    "survey_channels",
]

"""Dropped recordings, which the page keeps as it does pictures: as files in classes."""

import io
from contextlib import suppress
from functools import lru_cache

import numpy as np

from wirebrain.data.folders import Packed
from wirebrain.data.pictures.splits import parts_of
from wirebrain.data.recordings import labelled_sheets, recordings_in, sheets_in, survey_channels
from wirebrain.data.tables import ReadOptions, survey, write_csv
from wirebrain.data.tables.stacking import tables_among
from wirebrain.draw.series import plot_address
from wirebrain.errors import WirebrainError
from wirebrain.model.kinds import read_training_data
from wirebrain.model.kinds.recordings import RecordingData
from wirebrain.model.options import among
from wirebrain.studio.components import Upload
from wirebrain.studio.reading_options import Choices
from wirebrain.studio.store import Store, file_name


def named_as_table(name: str) -> bool:
    return bool(tables_among([Packed(name, name)]))


def by_class(folder: Packed) -> dict[str, list[Upload]]:
    """Any parts are joined."""
    parts, classes = parts_of(folder), dict[str, list[Upload]]()
    for source in filter(None, (parts.learnt, parts.scored)):
        for name, file, label in labelled_sheets(source):
            classes.setdefault(str(label), []).append((name, file.read_bytes()))
    return classes


def split(store: Store, upload: Upload, choices: Choices) -> dict[str, list[Upload]]:
    """A long table as a file for each recording, with only its channels."""
    with store.as_file(*upload) as path:
        data = read_training_data(path, **among(choices, RecordingData.options - {"task"}))
    assert isinstance(data, RecordingData) and data.batch.sources is not None
    channels, classes = [each.name for each in data.layout.inputs], dict[str, list[Upload]]()
    for name, samples, (code,) in zip(
        data.batch.names, data.batch.sources, data.batch.truth, strict=True
    ):
        write_csv([dict(zip(channels, samples.T, strict=True))], file := io.BytesIO())
        named = file_name(name.removeprefix(f"{path}: ")) + ".csv"
        classes.setdefault(data.targets[0].classes[int(code)], []).append((named, file.getvalue()))
    return classes


@lru_cache(maxsize=256)
def plot(content: bytes) -> str:
    """Of its channels. One that cannot be read is blank, and training says why."""
    with suppress(WirebrainError):
        (sheet,) = sheets_in(content)
        layout = survey(table := sheet.opened(ReadOptions()), target=[]).layout
        (recording,) = recordings_in(sheet, table, layout, None, None)
        return plot_address(recording.samples[:, survey_channels(layout, [recording])[1]])
    return plot_address(np.empty((0, 0)))

"""A table's recordings as arrays of samples, and those brought to one length."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wirebrain.data.folders import Packed
from wirebrain.data.tables import Layout, ReadOptions, Table, open_table, read_rows
from wirebrain.data.tables.cells import Floats, spelt
from wirebrain.data.tables.labels import name_key
from wirebrain.engine.arrays import Doubles2, Floats2
from wirebrain.errors import DataError

TIME = "time"  # as the reason why a column is no channel


class Sheet(NamedTuple):
    """A table that is not yet opened: one recording, or many if a column tells them apart."""

    name: str
    source: Any
    label: str | None = None

    def opened(self, options: ReadOptions, layout: Layout | None = None) -> Table:
        source = self.source
        if isinstance(source, str | os.PathLike | Packed):
            # Messages need the whole path, since each class may have a 1.csv.
            source = Packed(
                self.name,
                self.name,
                (source if isinstance(source, Packed) else Path(source)).read_bytes,
            )
        table = open_table(source, options, layout)
        table.name = self.name
        return table


class Recording(NamedTuple):
    """`samples` is (steps, channels), with NaN for gaps. `key` is its name within a long table."""

    file: str
    key: str | None
    label: str | None
    samples: Doubles2

    @property
    def name(self) -> str:
        return self.file if self.key is None else f"{self.file}: {self.key}"


def column_in(table: Table, name: str | None) -> int | None:
    keys = list(map(name_key, table.names))
    return keys.index(name_key(name)) if name and name_key(name) in keys else None


def recordings_in(
    sheet: Sheet, table: Table, layout: Layout, by: int | None, label: int | None
) -> Iterator[Recording]:
    """`by` and `label` are the positions of the columns that name recordings and their classes."""
    parts = list(read_rows(table, layout, with_input=(by, label) != (None, None), with_empty=True))
    samples = np.concatenate([part.values for part in parts])
    keys, labels = (
        [given] * len(samples)
        if at is None
        else [cell.strip() for part in parts for cell in _texts(part.ids[table.names[at]])]
        for at, given in ((by, None), (label, sheet.label))
    )
    is_filled = ~np.isnan(samples).all(axis=1)
    if not is_filled.any():
        raise DataError(f"{sheet.name} has no samples. Remove it, or record it again.")
    times = _times(table, layout)
    rows: dict[tuple[str | None, str | None], list[int]] = {}
    # The class is part of a recording's name, since each class may number its own from 1.
    for row, name in enumerate(zip(keys, labels, strict=True)):
        if is_filled[row] or "" not in name:
            rows.setdefault(name, []).append(row)
    for (key, its_label), own in rows.items():
        if key == "":
            line = np.concatenate([part.lines for part in parts])[own[0]]
            raise DataError(
                f"{sheet.name}, {table.unit} {line}: the recording is not named. "
                "Name it in every row."
            )
        if not len(filled := np.flatnonzero(is_filled[own])):
            raise DataError(f'Recording "{key}" of {sheet.name} has no samples. Remove it.')
        recording = Recording(sheet.name, key, its_label, samples[own[filled[0] : filled[-1] + 1]])
        if times is not None:
            _check_order(recording, times[own])
        yield recording


def _times(table: Table, layout: Layout) -> Floats | None:
    """The column that was time in training, if this table has it in a form that can be read."""
    clock = next((each for each in layout.columns if each.reason == TIME), None)
    if not clock or not table.has_header or column_in(table, clock.name) is None:
        return None
    alone, quiet = (
        replace(layout, columns=(replace(clock, role="input"),)),
        replace(table, notices=[]),
    )
    with suppress(DataError):
        return np.concatenate(
            [part.values[:, 0] for part in read_rows(quiet, alone, with_empty=True)]
        )
    return None


def _check_order(recording: Recording, times: Floats) -> None:
    """A file's clock may wrap round once. In a long table, that is a second take."""
    steps = np.diff(times[~np.isnan(times)])
    back = -steps[steps < 0]
    restarts = (
        recording.key is not None
        and len(back)
        and back.max() > 0.5 * (np.nanmax(times) - np.nanmin(times))
    )
    if restarts or len(back) > max(1, 0.05 * len(steps)):
        raise DataError(
            f"The rows of {recording.name} are not in order of time. Sort them from early to late, "
            "and give each recording a name of its own."
        )


def _texts(cells: Any) -> list[str]:
    return spelt(cells) if isinstance(cells, np.ndarray) else list(cells)


def resampled(samples: Doubles2, length: int) -> Floats2:
    """Stretched to (length, channels) by straight lines, which also bridge gaps.

    A channel that is nothing but gaps stays so.
    """
    places, found = (
        np.linspace(0, len(samples) - 1, length),
        np.full((length, samples.shape[1]), np.nan, np.float32),
    )
    for channel, values in enumerate(samples.T):
        if len(known := np.flatnonzero(~np.isnan(values))):
            found[:, channel] = np.interp(places, known, values[known].clip(-1e30, 1e30))
    return found

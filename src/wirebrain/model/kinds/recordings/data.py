"""Recordings to train on, and their recipe."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from wirebrain.data.pictures.splits import parts_of
from wirebrain.data.recordings import (
    Recording,
    Sheet,
    holds_recordings,
    labelled_sheets,
    recordings_in,
    survey_channels,
)
from wirebrain.data.recordings.reading import column_in
from wirebrain.data.tables import Layout, ReadOptions, Table, survey
from wirebrain.data.tables.stacking import stacked
from wirebrain.data.tables.targets import choose_targets
from wirebrain.engine.arrays import Indices
from wirebrain.errors import DataError, OptionError, counted, listing
from wirebrain.messages import Watch, option
from wirebrain.model.kinds.base import TrainingData, part_to_score
from wirebrain.model.kinds.pictures.base import head_for
from wirebrain.model.kinds.recordings.encoder import (
    RecordingEncoder,
    batch_of,
    classes_of,
    reaches,
    standardised,
)
from wirebrain.model.kinds.recordings.filter_bank import filter_bank
from wirebrain.model.options import RECORDINGS, TABLE_FILE, Options, among
from wirebrain.model.recipe import Recipe, clamp, linear_recipe

SHORTEST, LONGEST = 16, 2048  # the lengths to which recordings are resampled


@dataclass(kw_only=True)
class RecordingData(TrainingData):
    noun, title = "recording", "recordings"
    options = frozenset({*TABLE_FILE, *RECORDINGS, "target", "task", "ignore"})
    layout: Layout
    naming: tuple[str, str]
    steps: tuple[int, int]

    @staticmethod
    def recognises(source: Any, options: Options) -> bool:
        return "recording" in options or holds_recordings(source)

    @classmethod
    def read(cls, source: Any, watch: Watch | None, **options: Any) -> Self:
        options, parts = cls.applicable(options), parts_of(source)
        if options.get("task", "classify") != "classify":
            raise OptionError(
                "Recordings can only be classified. Leave " + option("task") + " out."
            )
        sheets, reading = labelled_sheets(parts.learnt), ReadOptions(**among(options, TABLE_FILE))
        if not sheets:
            raise DataError(f"There are no recordings in {source}. Give tables, such as CSV files.")
        tables = [sheet.opened(reading) for sheet in sheets]
        naming = _naming(sheets[0], tables[0], options)
        layout, found = _surveyed(sheets, tables, naming, options.get("ignore", ()))
        classes, steps = classes_of(found), [len(each.samples) for each in found]
        if len(classes) < 2 or (naming[1] and len(found) > 20 and len(classes) > 0.7 * len(found)):
            raise DataError(
                f"These {counted(len(found), 'recording')} are of "
                f"{counted(len(classes), 'class', 'classes')}: "
                f"{listing(classes, 5)}. Give at least two classes, "
                "with several recordings of each."
            )
        length = int(clamp(float(np.median(steps)), SHORTEST, LONGEST))
        batch = batch_of(
            found, length, classes, [each for table in tables for each in table.notices]
        )
        data = cls(
            batch=batch,
            targets=(head_for(classes, np.bincount(batch.truth[:, 0].astype(int)).tolist()),),
            remark=_remark(layout, naming, steps, length),
            notices=[*parts.notices, *batch.notices],
            layout=layout,
            naming=naming,
            steps=(min(steps), max(steps)),
        )
        if parts.scored:
            encoder = data.encoder(np.arange(len(batch)), data.recipe())
            scored = next(
                encoder.read(parts.scored, with_truth=True, **among(options, encoder.reading))
            )
            data.test = part_to_score(parts.name, cls.noun, scored, batch.raw, data.notices)
        return data

    def encoder(self, rows: Indices, recipe: Recipe) -> RecordingEncoder:
        raw = np.ma.masked_invalid(
            self.batch.raw[rows].reshape(-1, self.batch.raw.shape[2]).astype(float)
        )
        centres, spreads = np.ma.filled(raw.mean(axis=0), 0), np.ma.filled(raw.std(axis=0), 0)
        scales = np.divide(1, spreads, out=np.zeros_like(spreads), where=spreads > 0)
        series = standardised(self.batch.raw[rows], centres, scales)
        reach, bank = float(reaches(series).max()), filter_bank(series)
        return RecordingEncoder(
            self.layout, self.naming, self.steps, reach, self.targets[0], centres, scales, bank
        )

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        return {"layers": [(64,)], "label_smoothing": [0.0, 0.2]}

    def recipe(self, **overrides: Any) -> Recipe:
        return linear_recipe(len(self.batch), 0.015).changed(**self.applicable(overrides))


def _naming(sheet: Sheet, table: Table, options: Options) -> tuple[str, str]:
    """The columns that name each recording and its class, where files and folders do not."""
    by = table.names[table.position(options["recording"])] if "recording" in options else ""
    if sheet.label is not None:
        if "target" in options:
            raise OptionError("The subfolders are the classes. Leave " + option("target") + " out.")
        return by, ""
    targets = choose_targets(table, options.get("target"))
    if len(targets) != 1 or table.names[targets[0]] == by:
        raise OptionError(
            "Name one column of classes with "
            + option("target")
            + ", other than that of "
            + option("recording")
            + "."
        )
    return by, table.names[targets[0]]


def _surveyed(
    sheets: list[Sheet], tables: list[Table], naming: tuple[str, str], ignore: Any
) -> tuple[Layout, list[Recording]]:
    """The layout of all the tables together, and their recordings with only the channels."""
    if empty := next((each for each in tables if not each.preview(1)), None):
        raise DataError(f"{empty.name} has no samples. Remove it, or record it again.")
    whole = stacked("these recordings", [("", each) for each in tables])
    ignored = [ignore] if isinstance(ignore, str | int) else list(ignore)
    surveyed = partial(survey, target=[], ignore=[*ignored, *filter(None, naming)])
    try:
        layout = surveyed(whole).layout
    except DataError:
        for table in tables:  # the one at fault names itself
            surveyed(table)
        raise
    layout = replace(layout, columns=layout.columns[:-1])  # that of the files' names
    found = [
        each
        for sheet, table in zip(sheets, tables, strict=True)
        for each in recordings_in(
            sheet, table, layout, *(column_in(table, name) for name in naming)
        )
    ]
    layout, places = survey_channels(layout, found)
    return layout, [each._replace(samples=each.samples[:, places]) for each in found]


def _remark(layout: Layout, naming: tuple[str, str], steps: list[int], length: int) -> str:
    left = [
        f'"{c.name}" ({c.reason})'
        for c in layout.columns
        if c.role != "input" and c.name not in naming
    ]
    stretched = f", taken as {length:,}," if set(steps) != {length} else ""
    sizes = f"{min(steps):,}" + (f" to {max(steps):,}" if max(steps) > min(steps) else "")
    return (
        f"Each has {sizes} samples{stretched} of "
        f"{listing((c.name for c in layout.inputs), 12)}."
        + (f" Left out: {', '.join(left[:8])}." if left else "")
    )

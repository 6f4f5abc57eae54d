"""What a model of recordings knows of them: its channels, their scales, and its filter bank."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, Self

import numpy as np

from wirebrain.brain import Brain, schema
from wirebrain.data.pictures.splits import parts_of
from wirebrain.data.recordings import (
    Recording,
    Sheet,
    labelled_sheets,
    recordings_in,
    resampled,
    sheets_in,
)
from wirebrain.data.recordings.reading import column_in
from wirebrain.data.sorting import with_new_names
from wirebrain.data.tables import Layout, ReadOptions
from wirebrain.data.tables.targets import usual_target
from wirebrain.engine.arrays import Floats2, Floats3, Indices
from wirebrain.errors import DataError, counted, listing
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads import Head
from wirebrain.model.kinds.base import Encoder
from wirebrain.model.kinds.inputs import SeriesInputs
from wirebrain.model.kinds.pictures.base import stored_head
from wirebrain.model.options import RECORDINGS, TABLE_FILE, among
from wirebrain.model.recipe import Recipe
from wirebrain.model.stored import stored_number

BATCH_RECORDINGS, MOST_NOTICES = 256, 10
TRIM, BEYOND = 0.15, 2
STRETCHED = 3  # a recording this many times longer or shorter than all in training is named


def batch_of(
    recordings: Sequence[Recording],
    length: int,
    classes: Sequence[str],
    notices: Sequence[str] = (),
) -> Batch:
    """Without `classes` it has no truth."""
    codes = {name: code for code, name in enumerate(classes)}
    truth = np.array(
        [[codes.get(each.label or "", -1)] * bool(classes) for each in recordings], float
    )
    raw = np.stack([resampled(each.samples, length) for each in recordings])
    names = np.array([each.name for each in recordings], object)
    if (more := len(notices) - MOST_NOTICES) > 0:
        notices = [*notices[:MOST_NOTICES], f"And {more:,} more such notices."]
    sources = np.fromiter((each.samples for each in recordings), object)
    return Batch(raw, truth, names, notices=list(notices), sources=sources)


def classes_of(recordings: Sequence[Recording], known: Sequence[str] = ()) -> tuple[str, ...]:
    if lacking := next((each for each in recordings if not each.label), None):
        raise DataError(
            f"{lacking.name} has no class. Put each class in a subfolder, or name it in every row "
            'of a column called "class".'
        )
    return with_new_names(known, (str(each.label) for each in recordings))


def standardised(raw: Raw, centres: Numbers, scales: Numbers) -> Floats3:
    return np.asarray(np.nan_to_num((raw - centres) * scales), np.float32)


def reaches(series: Floats3) -> Numbers:
    """For standardised recordings: how far from 0 the farthest channel typically lies."""
    return np.asarray(np.sqrt(np.square(series, dtype=float).mean(axis=1)).max(axis=1))


class RecordingEncoder(Encoder):
    """Its rows are resampled recordings: (rows, length, channels).

    `naming` has the columns of a long table that named each recording and its class.
    `steps` are the fewest and the most in training, and `reach` is the most of its `reaches`.
    """

    noun, reading, reads_many_files = "recording", TABLE_FILE | RECORDINGS, True
    holds = "the names of the classes and columns, and statistics of the channels and their filters"
    inputs: SeriesInputs

    def __init__(
        self,
        layout: Layout,
        naming: Sequence[str],
        steps: Sequence[float],
        reach: float,
        head: Head,
        centres: Numbers,
        scales: Numbers,
        bank: Brain,
    ) -> None:
        self.layout, self.targets = layout, (head,)
        self.naming, self.steps, self.reach = tuple(naming), tuple(steps), reach
        channels = tuple(column.name for column in layout.inputs)
        (samples,) = bank.inputs
        length, *rest = samples.shape or (0,)
        if rest != [1, len(channels)] or not centres.shape == scales.shape == (len(channels),):
            raise ValueError("the channels do not fit the filters")
        self.inputs = SeriesInputs(channels, length, centres, scales, bank, bool(naming[0]))
        self._bank = bank.snapshot()
        self.width = bank.plan.outputs
        self.about = f"recordings of {counted(len(channels), 'channel')} ({listing(channels, 12)})"

    def recordings(
        self, sheets: Sequence[Sheet], notices: list[str], **options: Any
    ) -> Iterator[Recording]:
        if not sheets:
            raise DataError(
                "There are no recordings there. Give tables, such as CSV files, or their folder."
            )
        reading, (by, label) = ReadOptions(**among(options, TABLE_FILE)), self.naming
        for sheet in sheets:
            table = sheet.opened(reading, self.layout)
            key = (
                table.position(options["recording"])
                if "recording" in options
                else column_in(table, by)
            )
            named = column_in(table, label) if label else usual_target(table.names)
            yield from recordings_in(
                sheet,
                table,
                self.layout,
                key,
                named if key is not None and not sheet.label else None,
            )
            notices += table.notices

    def _doubts(self, recordings: Sequence[Recording]) -> list[str]:
        (least, most), inputs = self.steps, self.inputs
        usual = f"{least:,.0f}" + (f" to {most:,.0f}" if most > least else "")
        remedy = " If a table holds many recordings, use " + option("recording") + "."
        doubts: dict[str, Callable[[Numbers], Any]] = {
            f"Far from the {usual} samples of training": lambda each: (
                not least / STRETCHED <= len(each) <= most * STRETCHED
            ),
            "A whole channel is empty": lambda each: np.isnan(each).all(axis=0).any(),
            "Far beyond the readings of training, perhaps in other units": lambda each: (
                reaches(standardised(each[None], inputs.centres, inputs.scales))[0]
                > BEYOND * self.reach
            ),
        }
        notices = []
        for doubt, holds in doubts.items():
            if names := listing((each.name for each in recordings if holds(each.samples)), 3):
                notices.append(f"{doubt}, so the answer is doubtful: {names}.")
        if any(each.key is None and len(each.samples) > most * STRETCHED for each in recordings):
            notices[0] += remedy
        return notices

    def read(
        self, source: Any, *, with_truth: bool = False, with_input: bool = False, **options: Any
    ) -> Iterator[Batch]:
        if with_truth:
            parts = parts_of(source)
            batch = self.read_more(parts.scored or source, **options)[1]
            batch.truth[batch.truth >= self.targets[0].width] = -1
            batch.notices = [f"Only {parts.name} is scored."] * bool(parts.scored) + [
                *batch.notices
            ]
            yield batch
            return
        notices: list[str] = []
        stream = self.recordings(sheets_in(source), notices, **options)
        by = str(options.get("recording") or self.naming[0])
        while some := list(islice(stream, BATCH_RECORDINGS)):
            batch = batch_of(some, self.inputs.length, (), self._doubts(some) + notices)
            batch.ids = {"file": [each.file for each in some]}
            if by:
                batch.ids["recording"] = [each.key or "" for each in some]
            notices.clear()
            yield batch

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        notices: list[str] = []
        found = list(self.recordings(labelled_sheets(parts_of(source).learnt), notices, **options))
        classes = classes_of(found, self.targets[0].classes)
        grown = replace(self.targets[0], classes=classes, labels=classes)
        batch = batch_of(found, self.inputs.length, classes, self._doubts(found) + notices)
        return self.with_targets([grown]), batch

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        series = standardised(
            raw if rows is None else raw[rows], self.inputs.centres, self.inputs.scales
        )
        return self._bank.run(series.reshape(len(series), self._bank.plan.inputs))

    def training_inputs(self, raw: Raw, rows: Indices, recipe: Recipe, seed: int) -> Floats2:
        """Held whole, since the filters cost a hundred times what the brain does."""
        return self.encode(raw, rows)

    def variations(
        self, raw: Raw, rows: Indices, peers: Sequence[Indices], random: np.random.Generator
    ) -> Raw:
        """Begun a little later, ended a little sooner, and a little weaker or stronger."""
        last = raw.shape[1] - 1
        starts, ends = random.uniform(0, TRIM * last, (2, len(rows)))
        places = np.rint(np.linspace(starts, last - ends, last + 1, axis=1)).astype(int)
        cut = raw[rows[:, None], places]
        gains = random.uniform(1 - TRIM, 1 + TRIM, (len(rows), 1, 1))
        means = cut.mean(axis=1, keepdims=True)
        return np.asarray(means + (cut - means) * gains, np.float32)

    def points(self, raw: Raw) -> Floats2:
        return standardised(raw, self.inputs.centres, self.inputs.scales).reshape(len(raw), -1)

    def check_raw(self, raw: Raw) -> None:
        shape = (self.inputs.length, len(self.inputs.channels))
        if raw.dtype != np.float32 or raw.shape[1:] != shape:
            raise ValueError("the stored recordings have the wrong shape")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "recordings",
            "layout": self.layout.to_json(),
            "naming": list(self.naming),
            "steps": list(self.steps),
            "reach": self.reach,
            "centres": self.inputs.centres.tolist(),
            "scales": self.inputs.scales.tolist(),
            "bank": schema.describe(self.inputs.bank)[0],
            "classes": list(self.targets[0].classes),
        } | self.targets[0].to_json()

    def to_arrays(self) -> schema.Arrays:
        return schema.describe(self.inputs.bank)[1]

    @classmethod
    def from_json(cls, stored: Any, arrays: schema.Arrays) -> Self:
        centres, scales = (
            np.array([*map(stored_number, stored[key])]) for key in ("centres", "scales")
        )
        (by, label), (least, most) = map(str, stored["naming"]), map(stored_number, stored["steps"])
        layout, bank = Layout.from_json(stored["layout"]), schema.restore(stored["bank"], arrays)
        reach, head = stored_number(stored["reach"]), stored_head(stored)
        return cls(layout, (by, label), (least, most), reach, head, centres, scales, bank)

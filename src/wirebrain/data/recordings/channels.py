"""Which columns of the training recordings are channels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wirebrain.data.recordings.reading import TIME, Recording
from wirebrain.data.tables import Column, Layout
from wirebrain.data.tables.cells import Floats
from wirebrain.data.tables.identifiers import name_words
from wirebrain.data.tables.targets import usual_target
from wirebrain.errors import DataError

MOST_CHANNELS = 256
_CLOCKS = {"time", "timestamp", "millis", "micros"}
_COUNTERS = _CLOCKS | {
    "t",
    "ts",
    "s",
    "ms",
    "us",
    "sec",
    "seconds",
    "elapsed",
    "index",
    "sample",
    "frame",
    "step",
}


def survey_channels(layout: Layout, recordings: Sequence[Recording]) -> tuple[Layout, list[int]]:
    """The layout whose inputs are the channels, and their places among the present inputs."""
    reasons = {c.name: _why_no_channel(c, k, recordings) for k, c in enumerate(layout.inputs)}
    places = [k for k, reason in enumerate(reasons.values()) if not reason]
    if not 0 < len(places) <= MOST_CHANNELS:
        raise DataError(
            f"{recordings[0].file} has {len(places):,} columns of numbers that change over time. "
            f"Give recordings a row for each time, and a column for each of 1 to "
            f"{MOST_CHANNELS} channels."
        )

    def judged(column: Column) -> Column:
        if reason := reasons.get(column.name, column.reason):
            is_time = reason == TIME  # its spelling is kept, to check the order of later rows
            return replace(
                column if is_time else Column(column.name, column.kind, ""),
                role="unused",
                reason=reason,
            )
        return replace(column, has_gaps=True)

    return replace(layout, columns=tuple(map(judged, layout.columns))), places


def _are_steady(steps: Floats) -> bool:
    usual = np.median(steps)
    return bool(usual > 0 and np.mean(abs(steps - usual) <= 0.2 * usual) > 0.9)


def _why_no_channel(column: Column, place: int, recordings: Sequence[Recording]) -> str:
    if not column.is_ordered:
        return "not numbers"
    if usual_target([column.name]) is not None:
        return "it names the class"
    columns = (one.samples[:, place] for one in recordings)
    filled = [values[~np.isnan(values)] for values in columns]
    steps = list(map(np.diff, filled))
    if not (every := np.concatenate(steps)).any():
        return "the same throughout each recording"  # such as who was recorded
    words, rises = set(name_words(column.name)), np.mean(every >= 0) > 0.95
    if not rises and (
        column.kind == "date"
        or words <= _CLOCKS
        or (
            words <= _COUNTERS
            and _are_steady(np.concatenate([np.diff(np.sort(each)) for each in filled]))
        )
    ):
        worst = recordings[int(np.argmax([np.sum(own < 0) for own in steps]))]
        raise DataError(
            f'The rows of {worst.name} are not in order of "{column.name}". '
            "Sort them from early to late."
        )
    is_clock = column.kind == "date" or words & _COUNTERS or _are_steady(every)
    return TIME if rises and is_clock else ""

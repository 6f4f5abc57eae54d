"""Straight lines that are added to a net's answer, so that it can go on beyond its data."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wirebrain.model.batch import Numbers, Raw
from wirebrain.model.stored import stored_number

ENDLESS = 1e150


class Line(NamedTuple):
    """slope * (u - centre), where u is a column cut to `low` and `high`, or its logarithm.

    It is 0 for a gap.
    """

    column: int
    is_log: bool
    low: float
    high: float
    centre: float
    slope: float

    def at(self, values: Numbers) -> Numbers:
        u = np.minimum(np.maximum(values, self.low), self.high)
        rise = self.slope * ((np.log(u) if self.is_log else u) - self.centre)
        return np.where(np.isnan(rise), 0, rise)

    @classmethod
    def from_json(cls, stored: Any, columns: int) -> "Line":
        numbers = (stored_number(stored[name]) for name in cls._fields[2:])
        line = cls(range(columns).index(stored["column"]), bool(stored["is_log"]), *numbers)
        if line.low > line.high or (line.is_log and line.low <= 0):
            raise ValueError("a trend has no range")
        return line


def trend_of(lines: Sequence[Line], raw: Raw, rows: Any = slice(None)) -> Numbers | float:
    return sum((line.at(raw[rows, line.column]) for line in lines), 0.0)

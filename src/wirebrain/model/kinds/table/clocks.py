"""Columns that tell the time, as dates or as plain numbers such as a year or a count of months."""

import numpy as np

from wirebrain.data.tables import Column
from wirebrain.data.tables.identifiers import name_words
from wirebrain.model.batch import Numbers

DAYS_IN_A_YEAR = 365.2425
_PERIODS = {"hour": (24.0,), "day": (7.0, DAYS_IN_A_YEAR), "week": (DAYS_IN_A_YEAR / 7,)}
_PERIODS |= {"month": (12.0,), "quarter": (4.0,), "year": (), "time": (), "t": (), "period": ()}
LEAST_TIMES = 5


def _unit(column: Column) -> str:
    return "".join(name_words(column.name)) if column.kind == "number" else ""


def _holds_years(column: Column, filled: Numbers) -> bool:
    return _unit(column) in ("year", "time") and 1500 < filled.min() <= filled.max() < 2200


def runs_forward(column: Column, values: Numbers) -> bool:
    """Whether later rows will have larger values, unlike those of a month of the year."""
    if _unit(column) not in _PERIODS:
        return column.kind == "date"
    filled = values[~np.isnan(values)]
    if len(np.unique(filled)) < LEAST_TIMES:
        return False
    return _holds_years(column, filled) or bool((np.diff(filled) > 0).all())


def periods_of(column: Column, ordered: Numbers) -> list[float]:
    """The seasons that these rising values cover, and are fine enough to show."""
    if not len(ordered) or not (span := ordered[-1] - ordered[0]):
        return []
    if column.kind == "date":
        periods = (1.0,) * bool((ordered % 1).any()) + _PERIODS["day"]
    else:  # the name is weaker evidence, so a season must come round more often
        periods = (1.0,) if _holds_years(column, ordered) else _PERIODS.get(_unit(column), ())
        span /= 2
    return [each for each in periods if span > each > 1.5 * np.diff(np.unique(ordered)).min()]

"""Reading a column of numbers or dates as training spelt it, where the cells leave room for doubt.

What a column's own cells show comes first. Then comes what the model remembers of it.
"""

import re
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables.amounts import (
    HOURS,
    MINUTES,
    Amounts,
    misfit,
    read_amounts,
    usual_sizes,
)
from wirebrain.data.tables.cells import Cells, Flags, Floats, Integers, spell
from wirebrain.data.tables.dates import Dates, read_dates
from wirebrain.data.tables.layout import Column
from wirebrain.data.tables.numerals import numerals_with_marks, own_decimal
from wirebrain.data.tables.table import Table
from wirebrain.errors import DataError
from wirebrain.messages import option

_CLEARLY = 0.5  # powers of ten by which another reading must fit better than the usual one
_CLOCKS = {HOURS: "hours, so 8:15 is 8.25", MINUTES: "minutes, so 1:30 is 1.5"}


class ColumnCells(NamedTuple):
    """Some cells of one column."""

    table: Table
    place: int
    cells: Cells
    lines: Integers

    def cite(self, rows: Flags) -> str:
        """The start of a message about the first of these rows."""
        return self.table.cite(self.place, self.cells, self.lines, int(rows.argmax()))

    def note(self, topic: str, rows: Flags, rest: str) -> None:
        self.table.note(self.cite(rows) + rest, (self.place, topic))


def _other(decimal: str) -> str:
    return "," if decimal == "." else "."


def _decimal(source: ColumnCells, known: Column | None) -> str:
    table, cells = source.table, source.cells
    if table.options.decimal or isinstance(cells, np.ndarray):
        return table.options.decimal or "."
    if own := own_decimal(cells):
        return own
    if known is None or not known.decimal:
        return table.decimal
    if not numerals_with_marks(cells):
        return known.decimal
    likely = table.shown_decimal or known.decimal
    one, other = (read_amounts(cells, mark, known.unit).values for mark in (likely, _other(likely)))
    doubtful = abs(one - other) > 0
    lead = misfit(one[doubtful], known.sizes) - misfit(other[doubtful], known.sizes)
    is_other = lead > (_CLEARLY if likely == known.decimal else 0)
    mark, values = (_other(likely), other) if is_other else (likely, one)
    if doubtful.any() and mark != known.decimal:
        value = spell(values[doubtful.argmax()])
        advice = "If it is not, use " + option("decimal") + "."
        source.note("decimal", doubtful, f", which is read as {value}. " + advice)
    return mark


def _with_percents_alike(source: ColumnCells, amounts: Amounts, known: Column | None) -> Floats:
    """Is a bare 5 among percentages 5% or 500%? Whichever is more like the others."""
    values, is_usual = amounts.values, (known.unit if known else amounts.unit) == "%"
    if not is_usual and not amounts.in_other_form.any():
        return values
    odd = (amounts.in_other_form != is_usual) & (abs(values) > 0)
    sizes = known.sizes if known else usual_sizes(values[~odd])
    other = values / 100 if is_usual else values * 100
    lead = misfit(values[odd], sizes) - misfit(other[odd], sizes)
    if lead > 0:
        values = np.where(odd, other, values)
    if (
        odd.any()
        and sizes
        and (lead > 0 or (lead == 0 and not isinstance(source.cells, np.ndarray)))
    ):
        value = values[odd.argmax()]
        meant = f"{100 * value:.10g}%" if is_usual else f"{value:.10g}"
        others = "percentages" if is_usual else "plain numbers"
        source.note("percent", odd, f", where there are usually {others}. It is read as {meant}.")
    return values


def _with_clocks_alike(source: ColumnCells, amounts: Amounts, known: Column | None) -> Floats:
    """What training took for 37 minutes and 30 seconds may come again as 37:30:00."""
    values, long = amounts.values, amounts.in_other_form
    if (
        known
        and misfit(values[long], known.sizes) > misfit(values[long] / 60, known.sizes) + _CLEARLY
    ):
        return np.where(long, values / 60, values)
    return values


def numbers_of(source: ColumnCells, known: Column | None = None) -> tuple[Amounts, str]:
    """The numbers, and their decimal mark. `known` is the column as training met it."""
    decimal = _decimal(source, known)
    amounts = read_amounts(source.cells, decimal, known.unit if known else "")
    if isinstance(source.cells, np.ndarray) and amounts.unit != "%":
        return amounts, decimal
    if known and amounts.foreign.any():
        raise DataError(
            f'{source.cite(amounts.foreign)}, but in training its unit was "{known.unit}". '
            "Units are not converted, so give it in that one."
        )
    settled = _with_clocks_alike if amounts.unit == MINUTES else _with_percents_alike
    return amounts._replace(values=settled(source, amounts, known)), decimal


def tell_of_dress(source: ColumnCells, amounts: Amounts, known: Column | None = None) -> None:
    """Once the cells are taken for numbers: say what was dropped from them."""
    table, unit = source.table, amounts.unit
    if amounts.marked.any():
        value = spell(amounts.values[amounts.marked.argmax()])
        source.note("marks", amounts.marked, f", which is read as {value}. So are others like it.")
    if known and known.unit == unit:
        return
    if unit in _CLOCKS:
        name = table.names[source.place]
        table.note(f'{table.name}: column "{name}" is read in {_CLOCKS[unit]}.')
    elif re.search(r"[^\W\d]", unit):
        table.note(f'{table.name}: the unit "{unit}" is dropped from numbers, not converted.')


def dates_of(source: ColumnCells, known: Column | None = None, seen: bool | None = None) -> Dates:
    """`seen` is the order of day and month in earlier cells of this column."""
    table = source.table
    order = seen if table.options.day_first is None else table.options.day_first
    usual, year = (known.day_first, known.year) if known else (None, None)
    is_given = table.options.day_first is not None
    year_first = False if is_given else known.year_first if known else None
    dates = read_dates(source.cells, order, usual, year, year_first)
    first = "day" if dates.day_first else "month"
    if dates.doubtful.any() and dates.day_first is None:
        raise DataError(
            f"{source.cite(dates.doubtful)}, which could be day or month first. Say which with "
            + option("day_first")
            + "."
        )
    if dates.doubtful.any():
        about = f", which could be day or month first. It is read {first} first, as in training."
        source.note("order", dates.doubtful, about)
    if dates.reversed.any():
        about = f", which cannot be {first} first like the others. It is read the other way round."
        source.note("reversed", dates.reversed, about)
    return dates

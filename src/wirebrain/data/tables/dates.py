"""Dates as people spell them, turned into days since 1970-01-01."""

import re
from datetime import date
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from wirebrain.data.tables.cells import Cells, Flags, Floats, as_numpy, distinct
from wirebrain.data.tables.numerals import NUMBER_GAPS, parse_number

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = {
    name[:length]: month
    for month, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_DATE = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/. ]|\. )(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?"
    r"(?:\2|[,.]? )(\d{1,4})"
    r"(?:(?:t|,? )(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|[a-z]{2,3}t)?(?:([-+])(\d\d?):?(\d\d)?)?)?",
    re.ASCII,
)
_PERIOD = re.compile(
    r"(?P<first>(?:1[6-9]|20)\d\d)(?:-|[ /]?(?=[a-z]))(?P<after>0[1-9]|1[0-2]|q[1-4]|[a-z]{3,9})"
    r"|(?P<before>q[1-4]|[a-z]{3,9})[-/ ](?P<last>(?:1[6-9]|20)\d\d)"
)
_SHORT = re.compile(r"^(\d\d)[-/.](\d\d?)[-/.](\d\d?)\b")
_QUARTERS = {"q1": "01", "q2": "04", "q3": "07", "q4": "10"}
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_SECONDS_A_DAY = 86_400
_USUAL_YEAR = 2019  # so that 69 is 1969 and 68 is 2068, as in POSIX


class Dates(NamedTuple):
    """Days, with NaN for gaps and `strays`, and how they were spelt.

    `doubtful` cells could have day or month first, and nothing in the column says which. Those that
    are `reversed` can only have the other order.
    """

    values: Floats
    strays: Flags
    doubtful: Flags
    reversed: Flags
    day_first: bool | None
    year_first: bool = False  # even when it has two digits


def parse_date(word: str, day_first: bool, near: int = _USUAL_YEAR) -> float | None:
    """The date in a cell, or None.

    `day_first` settles spellings such as 01/02/2024. A year of two digits is the one `near` this.
    """
    word = word.lower()
    if len(word) < 15 and (period := _PERIOD.fullmatch(word)):
        month = period["after"] or period["before"]
        word = f"{period['first'] or period['last']}-{_QUARTERS.get(month, month)}-01"
    if not (match := _DATE.fullmatch(word)):
        return None
    first, mark, second, third, hour, minute, seconds, half, sign, zone, zone_minute = (
        match.groups()
    )
    if first.isdigit() and len(first) == 4:
        year, month, day = first, second, third
    elif second.isalpha() or (day_first and first.isdigit()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) == 2 and (mark != "." or len(day + month) >= 4):  # 1.2.10 is a version.
        year = str(near - 50 + (int(year) - near + 50) % 100)
    if len(year) != 4 or (mark == " " and (day + month).isdigit()):
        return None
    try:
        days = date(int(year), _MONTHS.get(month) or int(month), int(day)).toordinal() - _EPOCH
    except ValueError:
        return None
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    ahead = (int(zone or 0) * 60 + int(zone_minute or 0)) * (-1 if sign == "-" else 1)
    clock = (hours * 60 + int(minute or 0) - ahead) * 60 + float(seconds or 0)
    return (days * _SECONDS_A_DAY + clock) / _SECONDS_A_DAY


def is_date(word: str) -> bool:
    return parse_date(word, True) is not None or parse_date(word, False) is not None


def _number_as_date(word: str) -> float | None:
    """A date saved as 20240131, as a bare year, or as a spreadsheet's count of days."""
    number = parse_number(word)
    if number is None:
        return None
    if 3000 < number < 100_000:
        return number + _SPREADSHEET_EPOCH - _EPOCH
    if re.fullmatch(r"\d{4}(\d{4})?", word):
        return parse_date(f"{word[:4]}-{word[4:6] or 1}-{word[6:] or 1}", False)
    return None


def _iso_dates(cells: Cells) -> Floats | None:
    if isinstance(cells, np.ndarray):
        if cells.dtype.kind != "M":
            return None
        since = cells.astype("datetime64[us]") - np.datetime64(0, "us")
        return np.asarray(since / np.timedelta64(1, "D"), np.float64)
    try:
        cells[:16].cast(pa.timestamp("us"))
        microseconds = as_numpy(cells.cast(pa.timestamp("us")).cast(pa.int64()))
        return np.asarray(microseconds / (_SECONDS_A_DAY * 1e6), np.float64)
    except pa.ArrowInvalid:
        return None


def middle_year(days: Floats) -> int | None:
    days = days[abs(days) < 1e6]
    return 1970 + int((days.min() + days.max()) / 2 // 365.2425) if len(days) else None


def _likely_year(words: list[str]) -> int:
    """The middle of the years that are written in full, or else of the shortest run of the rest."""
    sample = words[:: len(words) // 1000 + 1]
    early, late = (
        np.array([parse_date(w, True, near) or parse_date(w, False, near) for w in sample], float)
        for near in (1950, 2050)
    )
    if (short := late > early).sum() < (early == late).sum() or not short.any():
        return middle_year(early[early == late]) or _USUAL_YEAR
    years = np.unique((1970 + early[short] // 365.2425) % 100)
    steps = np.diff(years, append=years[0] + 100)
    middle, latest = int(years[steps.argmax()] + steps.max() / 2 + 50), date.today().year + 10
    return latest - (latest - middle) % 100


def _has_year_first(words: list[str]) -> bool:
    """As in 22/01/30. The last part runs through a month, while the first hardly moves."""
    parts = [match.groups() for word in words[:2000] if (match := _SHORT.match(word))]
    if len(parts) < 0.8 * len(words[:2000]):
        return False
    firsts, months, lasts = ({int(each) for each in part} for part in zip(*parts, strict=True))
    are_days = len(lasts) >= 20 and min(lasts) >= 1 and 29 <= max(lasts) <= 31
    return are_days and max(months) <= 12 and 2 * len(firsts) <= len(lasts)


def _evident_order(
    day_only: int, month_only: int, doubtful: int, usual: bool | None
) -> bool | None:
    """By the counts of different dates. One stray among many does not turn a column."""
    lead, behind = max(day_only, month_only), min(day_only, month_only)
    if lead == behind:
        return None
    order = day_only > month_only
    if usual is None:
        return order if lead > 1 or doubtful < 20 else None
    return order if order == usual or lead > 2 * behind + 1 else None


def read_dates(
    cells: Cells,
    day_first: bool | None,
    usual: bool | None = None,
    year: int | None = None,
    year_first: bool | None = False,
) -> Dates:
    """Unless it is given, the order is that which the cells show, or else the `usual` one."""
    if (days := _iso_dates(cells)) is not None:
        none = np.zeros(len(days), bool)
        return Dates(days, none, none, none, day_first)
    words, codes = distinct(cells)
    year_first = _has_year_first(words) if year_first is None else year_first
    if year_first:
        words = [_SHORT.sub(r"20\g<0>", word) for word in words]
    near = year or _likely_year(words)
    by_day, by_month = (
        np.array([parse_date(word, order, near) for word in words], np.float64)
        for order in (True, False)
    )
    doubtful = np.abs(by_day - by_month) > 0
    day_only, month_only = (
        np.isnan(by_month) > np.isnan(by_day),
        np.isnan(by_day) > np.isnan(by_month),
    )
    if day_first is None:
        day_first = _evident_order(
            int(day_only.sum()), int(month_only.sum()), doubtful.sum(), usual
        )
    if day_first is None and doubtful.any() and "." in words[int(doubtful.argmax())][:3]:
        day_first = True  # Nobody writes the month first with dots.
    doubtful &= day_first is None
    if day_first is None and (doubtful | day_only | month_only).any():
        day_first = usual
    others = month_only if day_first else day_only
    days = np.where(others != bool(day_first), by_day, by_month)
    for index in np.flatnonzero(np.isnan(days)):
        days[index] = _number_as_date(words[index])
    strays = np.isnan(days) & np.array([word.lower() not in NUMBER_GAPS for word in words], bool)
    return Dates(days[codes], strays[codes], doubtful[codes], others[codes], day_first, year_first)

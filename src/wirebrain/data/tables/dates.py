"""Dates as people spell them, turned into days since 1970-01-01."""

import re
from datetime import date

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
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?)?",
    re.ASCII,
)
_YEAR_AND_MONTH = re.compile(r"(?:1[6-9]|20)\d\d-(?:0[1-9]|1[0-2])")
_EPOCH = date(1970, 1, 1).toordinal()
_SPREADSHEET_EPOCH = date(1899, 12, 30).toordinal()
_SECONDS_A_DAY = 86_400


def parse_date(word: str, day_first: bool) -> float | None:
    """The date in a cell, or None. `day_first` settles spellings such as 01/02/2024."""
    if _YEAR_AND_MONTH.fullmatch(word):
        word += "-01"
    if not (match := _DATE.fullmatch(word.lower())):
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
        year = ("20" if int(year) < 69 else "19") + year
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


def read_dates(
    cells: Cells, day_first: bool | None
) -> tuple[Floats, Flags, bool | None, int | None]:
    """The days, the cells that are not dates, the order used, and a cell left in doubt, if any."""
    if (days := _iso_dates(cells)) is not None:
        return days, np.zeros(len(days), bool), day_first, None
    words, codes = distinct(cells)
    by_day, by_month = (
        np.array([parse_date(word, order) for word in words], np.float64) for order in (True, False)
    )
    doubt = None
    if day_first is None:
        lead = int(np.isnan(by_month).sum() - np.isnan(by_day).sum())
        unclear = np.abs(by_day - by_month) > 0
        if lead:
            day_first = lead > 0
        elif unclear.any() and "." in words[int(unclear.argmax())][:3]:
            day_first = True  # Nobody writes the month first with dots.
        elif unclear.any():
            doubt = int(unclear[codes].argmax())
    days = by_day if day_first else by_month
    for index in np.flatnonzero(np.isnan(days)):
        days[index] = _number_as_date(words[index])
    strays = np.isnan(days) & np.array([word.lower() not in NUMBER_GAPS for word in words], bool)
    return days[codes], strays[codes], day_first, doubt

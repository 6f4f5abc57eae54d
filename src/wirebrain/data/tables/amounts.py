"""A column of numbers with what people write around them: units, currencies, marks and clocks."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from wirebrain.data.tables.cells import Cells, Flags, Floats, distinct
from wirebrain.data.tables.numerals import NUMBER_GAPS, parse_number, plain_numbers, plainly

HOURS, MINUTES = (
    "h:mm",
    "m:ss",
)  # the units of clocks: what "8:15" means. Both are read in the first
_SYMBOLS = {"usd": "$", "us$": "$", "eur": "€", "gbp": "£", "inr": "₹", "jpy": "¥", "brl": "r$"}
_CODES = (
    "usd eur gbp inr jpy brl aed ars aud cad chf clp cny cop czk dkk egp hkd huf idr ils kes krw "
    "mxn myr ngn nok nzd php pkr pln rmb ron rub sar sek sgd thb try twd uah vnd zar kr rs rp zł"
)
_CURRENCY = rf"(?i:[a-z]{{0,2}}[$€£¥₹₩₽₺₫₪₱₦฿]|(?:{_CODES.replace(' ', '|')})\.?)"
_MULTIPLIERS = {"k": 1e3, "K": 1e3, "M": 1e6, "mn": 1e6, "bn": 1e9}
_MONEY_MULTIPLIERS = _MULTIPLIERS | {"m": 1e6, "B": 1e9, "b": 1e9}
_AMOUNT = re.compile(
    rf"(?P<sign>[-+(]?) ?(?P<before>{_CURRENCY})? ?"
    r"(?P<digits>[-+]?[\d.,][\d.,' ]*?(?:[eE][-+]?\d+)?)"
    rf"(?:(?P<times>[kKM])(?= ?{_CURRENCY}))?"
    rf"(?P<after> ?(?:%|°|{_CURRENCY}|°?[^\W\d_]{{1,10}}[23.]?(?:/[^\W\d_]{{1,3}}[23]?)?))?"
    r"(?P<end>[-)]?)"
)
_MARKS = re.compile(r"^(?:[<>]=?|[≤≥~≈]) ?| ?(?:[*†‡]+|\[\w{1,3}\])$")
_FLAG = re.compile(r" [bcdefnprsuz]{1,3}")  # such as p for provisional
_CLOCK = re.compile(
    r"(?P<sign>-?)(?:(?P<days>\d{1,6}) days?,? )?(?P<first>\d{1,4}):(?P<second>[0-5]\d(?:\.\d+)?)"
    r"(?::(?P<third>[0-5]\d(?:\.\d+)?))? ?(?P<half>[ap]\.?m\.?)?",
    re.IGNORECASE | re.ASCII,
)
KNOWN_UNIT = re.compile(
    r"[(\[].*[)\]]|-|.*[%°/$€£].*|[kcmµμnMGh]?(?:[gmslLAVWJNTK]|Pa|Hz|Wh|mol|bar|Ω)[23²³]?"
    r"|(?i:h|min|sec|(?:year|month|day|hour|yr|lb|unit|degree)s?|ppm|rpm|dB|deg|[CF]|in|ft|oz|mph"
    r"|usd|eur|gbp|count|lux)"
)
_LONGEST = 100


class Amount(NamedTuple):
    """One cell. It `is_marked` if something that qualifies it, such as < or *, was dropped."""

    value: float
    unit: str = ""
    is_marked: bool = False
    may_be_flag: bool = False


class Amounts(NamedTuple):
    """A column, with NaN where there is no number. Those that are not gaps are `strays`.

    `foreign` strays are numbers in another unit than the column's. Cells `in_other_form` have a
    percent sign, or among minutes have hours too.
    """

    values: Floats
    strays: Flags
    marked: Flags
    foreign: Flags
    in_other_form: Flags
    unit: str = ""

    @classmethod
    def plain(cls, values: Floats) -> "Amounts":
        none = np.zeros(len(values), bool)
        return cls(values, none, none, none, none)


def _clock(match: re.Match[str], unit: str) -> Amount:
    first, second, half = int(match["first"]), float(match["second"]), match["half"]
    if half:
        first = first % 12 + 12 * (half[0] in "pP")
    value = 24 * int(match["days"] or 0) + first + second / 60 + float(match["third"] or 0) / 3600
    if unit == MINUTES and (match["third"] or half):
        value *= 60
    return Amount(-value if match["sign"] else value, unit if unit == MINUTES else HOURS)


def parse_amount(word: str, decimal: str = ".", unit: str = "") -> Amount | None:
    """The column's `unit` tells whether a clock has hours or minutes first."""
    if len(word) > _LONGEST:
        return None
    bare = _MARKS.sub("", word := plainly(word))
    is_marked = bare != word
    if bare[-2:] in ("CR", "DR", "Cr", "Dr") and (own := parse_amount(bare[:-2].strip(), decimal)):
        return own._replace(value=-own.value) if bare[-2] == "D" else own  # a credit or a debit
    if ":" in bare and (clock := _CLOCK.fullmatch(bare)):
        return _clock(clock, unit)._replace(is_marked=is_marked)
    if not (match := _AMOUNT.fullmatch(bare)):
        value = parse_number(bare, decimal)
        return None if value is None else Amount(value, "", is_marked)
    sign, before, digits, times, after, end = match.groups("")
    suffix = after.strip()
    if (value := parse_number(sign + digits + "%" * (suffix == "%") + end, decimal)) is None:
        return None
    if before and suffix in _MONEY_MULTIPLIERS:
        times, suffix = suffix, ""
    may_be_flag = bool(_FLAG.fullmatch(after))
    if before and suffix and not may_be_flag and _unit_key(before) != _unit_key(suffix):
        return None
    is_marked |= bool(before and may_be_flag)
    value *= _MONEY_MULTIPLIERS.get(times, 1)
    return Amount(value, before or suffix, is_marked, may_be_flag and not before)


def _unit_key(unit: str) -> str:
    key = unit.casefold().removesuffix(".")
    return _SYMBOLS.get(key, key.removesuffix("s") if len(key) > 3 else key)


def _usual_unit(amounts: list[Amount], counts: list[int]) -> str:
    """The commonest, unless it is a slip, a flag among numbers, or one of several multipliers."""
    units: Counter[str] = Counter()
    for amount, count in zip(amounts, counts, strict=True):
        units[amount.unit] += count
    bare = units.pop("", 0)
    if not units:
        return ""
    ((unit, count),) = units.most_common(1)
    if unit in ("%", HOURS) or re.fullmatch(_CURRENCY, unit):
        return unit if unit != HOURS or count >= bare else ""
    is_flag = bare > 0 and all(each.may_be_flag for each in amounts if each.unit == unit)
    is_multiplier = unit == "k" or (unit in _MULTIPLIERS and (bare > 0 or len(units) > 1))
    return "" if is_flag or is_multiplier or count < min(bare, max(3, 0.1 * bare)) else unit


def _has_minutes_first(words: list[str]) -> bool:
    """Lap times such as 1:23.456, or race times such as 59:30."""
    clocks = [match for word in words[:1000] if (match := _CLOCK.fullmatch(word))]
    short = [match for match in clocks if not match["third"]]
    return any("." in match["second"] or int(match["first"]) > 24 for match in short)


def read_amounts(cells: Cells, decimal: str, unit: str = "") -> Amounts:
    """The numbers in the column's `unit`, which by default is the usual one among its cells."""
    if (values := plain_numbers(cells, decimal)) is not None:
        return Amounts.plain(values)._replace(unit=unit)
    words, codes = distinct(cells)
    clock = unit or (MINUTES if _has_minutes_first(words) else "")
    found = {
        k: each for k, word in enumerate(words) if (each := parse_amount(word, decimal, clock))
    }
    if clock == MINUTES and not unit:
        unit = MINUTES
    elif not unit:
        unit = _usual_unit(list(found.values()), np.bincount(codes)[list(found)].tolist())
    values, key = np.full(len(words), np.nan), _unit_key(unit)
    marked, foreign, forms = np.zeros((3, len(words)), bool)
    for k, (value, own, is_marked, may_be_flag) in found.items():
        if not own or _unit_key(own) == key or (own == "%" and not unit):
            values[k], marked[k] = value, is_marked
            forms[k] = own == "%" or (own == MINUTES and words[k].count(":") > 1)
        elif own in _MULTIPLIERS and (not unit or re.fullmatch(_CURRENCY, unit)):
            values[k], marked[k] = value * _MULTIPLIERS[own], True
        elif may_be_flag and not unit:
            values[k], marked[k] = value, True
        else:
            foreign[k] = bool(unit)
    has_unit = np.zeros(len(words), bool)
    has_unit[[k for k, amount in found.items() if amount.unit]] = True
    if unit.isalpha() and 2 * has_unit[codes].sum() < (~np.isnan(values))[codes].sum():
        marked |= has_unit & ~np.isnan(values)  # it may be no unit, as in 1, 2 and 3a
    strays = np.isnan(values) & np.array([w.lower() not in NUMBER_GAPS for w in words], bool)
    return Amounts(values[codes], strays[codes], marked[codes], foreign[codes], forms[codes], unit)


def usual_sizes(values: Floats) -> tuple[float, ...]:
    """Roughly how small and how large these get, apart from zero and sign."""
    sizes = abs(values[:: len(values) // 2000 + 1])
    sizes = np.sort(sizes[(sizes > 0) & (sizes < 1e300)])
    ends = sizes[[len(sizes) // 100, -1 - len(sizes) // 100]] if len(sizes) else ()
    return tuple(float(f"{end:.2g}") for end in ends)


def misfit(values: Floats, sizes: tuple[float, ...]) -> float:
    """By how many powers of ten these lie outside the `usual_sizes`, on average."""
    powers = np.log10(abs(values[np.isfinite(values) & (values != 0)]))
    if not len(powers) or not sizes:
        return 0.0
    return float(abs(powers - powers.clip(*np.log10(sizes))).mean())

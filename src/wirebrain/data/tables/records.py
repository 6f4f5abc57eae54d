"""Rows that name their own fields: JSON, and logs such as `temp:18.7,hum:64`."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

import numpy as np

from wirebrain.data.tables.amounts import KNOWN_UNIT, parse_amount
from wirebrain.data.tables.cells import object_cells
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.nesting import flattened, rows_in, too_deep
from wirebrain.data.tables.strays import StrayLines
from wirebrain.data.tables.table import (
    Chunk,
    ReadOptions,
    Table,
    check_width,
    column_names,
    rows_per_chunk,
)
from wirebrain.data.tables.text_file import TextFile
from wirebrain.data.tables.typed import open_memory
from wirebrain.errors import DataError, FileError

LONGEST_JSON = 512 << 20
Record = Mapping[str, Any]
_JSON_START = re.compile(r'\s*(?:\{\s*(?:[^:,\n]*:|"[^"\n]*"\s*:|\})|\[\s*(?:[\[{]|\]\s*$))')
_REMARK = re.compile(r"^[ \t]*(?://|#|```).*", re.MULTILINE)
_NAME = re.compile(r"(?:^|[\s,;|]+)([^\W\d][\w.%/()\[\]°-]{0,40}) ?[:=] ?(?!//)")
_LONGEST_LOG_LINE = 100_000


def _parsed(name: str, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise too_deep(name) from None
    except ValueError as error:
        line = getattr(error, "lineno", 1) + first_line - 1
        raise FileError(
            f"{name}, line {line}: this is not valid JSON ({getattr(error, 'msg', error)}). "
            "Mend it, or copy the file again if it was cut off."
        ) from None


def open_json(file: TextFile, options: ReadOptions, layout: Layout | None) -> Table | None:
    """The table, if the file is one JSON document or has one on each line."""
    lines = [line.strip() for line in file.head if line.strip() and not _REMARK.match(line)]
    whole = [line for line in lines if line[:1] + line[-1:] in ("{}", "[]")]
    if len(lines) > 1 and 2 * len(whole) >= len(lines) and lines[0] not in ("[", "{"):
        is_json = _JSON_START.match(whole[0]) or re.fullmatch(r"\[[^\[\]]*,[^\[\]]*\]", whole[0])
        if is_json and not any(line.endswith("},") for line in lines[:-1]):
            return _open_lines(file, options, lambda n, line: _json_record(file.name, n, line))
    if not _JSON_START.match("".join(lines[:5])):
        return None
    with file.open() as stream:
        text = stream.read(LONGEST_JSON).removeprefix("\ufeff")
        if stream.read(1):
            raise FileError(f"{file.name} has over 512 MB. Save it with one record on each line.")
    document = _parsed(file.name, _REMARK.sub("", text))
    is_one_row = layout and isinstance(document, dict) and _has_inputs(document, layout)
    rows, key = ([document], "") if is_one_row else rows_in(file.name, document)
    table = open_memory(rows, options, file.name)
    if key:
        table.note(f'{file.name}: the rows are those in "{key}".')
    return table


def _has_inputs(record: dict[str, Any], layout: Layout) -> bool:
    single = {key for key, value in record.items() if not isinstance(value, list | dict)}
    return any(column.name in single for column in layout.inputs)


def _json_record(name: str, number: int, line: str) -> Record | None:
    if line[0] + line[-1] not in ("{}", "[]"):
        return None
    record = _parsed(name, line, number)
    if isinstance(record, list):
        record = {f"column_{place}": value for place, value in enumerate(record, 1)}
    return flattened(name, record)


def _readings(text: str) -> tuple[list[str], str]:
    """In "20.5 C 68.9 F Heat" there are two, and then the start of the next name."""
    readings: list[str] = []
    words = text.split()
    for place, word in enumerate(words):
        if parse_amount(word):
            readings.append(word)
        elif readings and (KNOWN_UNIT.fullmatch(word) or word.lower() in ("am", "pm")):
            readings[-1] += " " + word
        elif readings and word.isalpha():
            return readings, " ".join(words[place:])
        else:
            return [text], ""
    return readings or [""], ""


def _pairs(line: str) -> dict[str, str]:
    """What stands before the first name, such as a time, is a field too."""
    lead, *parts = _NAME.split(line[:_LONGEST_LOG_LINE])
    lead = lead.strip(" \t,;|[]>-")
    start = lead if lead.replace(" ", "").isalpha() else ""
    fields = [("start", lead)] if lead and parts and not start else []
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        text = text.strip(" \t,;|").strip('"')
        readings, following = _readings(text) if " " in text else ([text], "")
        fields += [(f"{start} {name}".strip(), each) for each in readings]
        start = following
    pairs = dict(fields)
    if len(pairs) == len(fields):
        return pairs
    return dict(
        zip(column_names([name for name, _ in fields]), (v for _, v in fields), strict=True)
    )


def open_log(file: TextFile, options: ReadOptions, _: Layout | None) -> Table | None:
    """The table, if most lines give values after the same names."""
    if options.separator or options.header is not None:
        return None
    lines = [line.strip() for line in file.head[:100] if line.strip()]
    found = [_pairs(line) for line in lines]
    counts = Counter(name for pairs in found for name, value in pairs.items() if value)
    usual = {name for name, count in counts.items() if 2 * count > len(lines)}
    # A table may have a column of such text, but then it has separators within the "values".
    cells = [value for pairs in found for name, value in pairs.items() if name in usual]
    is_clean = sum(bool(re.search(r"[;\t|]|,(?!\d+$)", cell)) for cell in cells) < 0.1 * len(cells)
    if not (is_clean and any(map(parse_amount, cells))) or len(usual - {"start"}) < min(
        2, len(usual)
    ):
        return None

    def record(number: int, line: str) -> Record | None:
        pairs = _pairs(line)
        return pairs if 2 * len(usual & pairs.keys()) > len(usual) else None

    return _open_lines(file, options, record, least_share=0.05)


def _open_lines(
    file: TextFile,
    options: ReadOptions,
    record_in: Callable[[int, str], Record | None],
    least_share: float = 0.0,
) -> Table:
    """A name in no more than `least_share` of the records is taken for a garbled one."""
    counts, total = Counter[str](), 0
    for number, line in file.numbered_lines():
        counts.update((record_in(number, line) or {}).keys())
        total += 1
        if len(counts) > 1000 and not least_share:
            check_width(file.name, len(counts))
    keys = [key for key, count in counts.items() if count > least_share * total]
    if not keys:
        raise DataError(f"{file.name} has no fields. Save the table again, with its rows.")

    def records() -> Iterator[tuple[int, Record]]:
        strays = StrayLines(table)
        for number, line in file.numbered_lines():
            if (record := record_in(number, line)) is None:
                strays.skip(number, f"{file.name}, line {number} is not a record. Mend that line.")
            else:
                strays.passed(1)
                yield number, record
        strays.finish()

    def chunks() -> Iterator[Chunk]:
        rest = records()
        while part := list(islice(rest, rows_per_chunk(4 * len(keys)))):
            columns = [object_cells([record.get(key) for _, record in part]) for key in keys]
            yield Chunk(columns, np.array([number for number, _ in part]))

    def first_words() -> list[str]:
        values = (value for _, record in islice(records(), 100) for value in record.values())
        return [value for value in values if isinstance(value, str)]

    table = Table(file.name, column_names(keys), True, chunks, options, "line", first_words)
    return table

"""Weka's ARFF files: a line for each column, then rows with commas between.

SciPy's reader refuses columns of text and letters beyond ASCII, so the rows go through `csv`.
"""

import csv
import re
from collections.abc import Iterator
from itertools import dropwhile, islice

import numpy as np

from wirebrain.data.tables.cells import text_cells
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.numerals import parse_number
from wirebrain.data.tables.table import Chunk, ReadOptions, Table, column_names, rows_per_chunk
from wirebrain.data.tables.targets import usual_target
from wirebrain.data.tables.text_file import TextFile
from wirebrain.errors import DataError, FileError, counted

_ATTRIBUTE = re.compile(r"""@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(.*)""", re.IGNORECASE)


def _statements(file: TextFile) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in file.numbered_lines() if not line.startswith("%"))


def _cells(name: str, number: int, line: str) -> list[str]:
    quote = re.search(r"""(?:^|,)\s*(['"])""", line)
    line = re.sub(r"\\[nrt]", " ", line) if quote else line
    form = {"quotechar": quote[1] if quote else "'", "escapechar": "\\", "skipinitialspace": True}
    try:
        cells = next(csv.reader([line], delimiter="," if "," in line else "\t", **form))  # type: ignore[arg-type]
    except csv.Error as error:
        raise DataError(f"{name}, line {number} cannot be read ({error}). Mend it.") from error
    return [cell.strip() for cell in cells]


def open_arff(file: TextFile, options: ReadOptions, _: Layout | None) -> Table | None:
    """The table, if the file starts as an ARFF file does."""
    if not file.head or not "".join(file.head).lstrip().startswith(("%", "@")):
        return None
    if not next(_statements(file), (0, ""))[1].lower().startswith("@relation"):
        return None
    names, kinds = list[str](), dict[int, str]()
    for _number, line in _statements(file):
        if line.lower().startswith("@data"):
            break
        if match := _ATTRIBUTE.fullmatch(line):
            *spellings, kind = match.groups("")
            if kind.lower().startswith("relational"):
                raise FileError(
                    f"{file.name} is relational ARFF, which is not read. Save it as CSV."
                )
            listed = [word.strip(" \t'\"") for word in kind.strip("{}").split(",")]
            if kind.startswith("{") and len(listed) > 2 and None not in map(parse_number, listed):
                kinds[len(names)] = "category"
            names.append("".join(spellings))

    def rows() -> Iterator[tuple[int, list[str]]]:
        lines = dropwhile(lambda each: not each[1].lower().startswith("@data"), _statements(file))
        for number, line in islice(lines, 1, None):
            if line.startswith("{"):
                raise FileError(f"{file.name} is sparse ARFF, which is not read. Save it as CSV.")
            cells = _cells(file.name, number, line)
            if len(cells) < len(names) or any(cells[len(names) :]):
                raise DataError(
                    f"{file.name}, line {number} has {counted(len(cells), 'value')}, but there are "
                    f"{counted(len(names), 'attribute')}. Mend that line."
                )
            yield number, cells

    def chunks() -> Iterator[Chunk]:
        rest = rows()
        while part := list(islice(rest, rows_per_chunk(len(names)))):
            columns = [text_cells([cells[k] for _, cells in part]) for k in range(len(names))]
            yield Chunk(columns, np.array([number for number, _ in part]))

    table = Table(file.name, column_names(names), True, chunks, options, "line", kinds=kinds)
    table.default_targets = [len(names) - 1] if usual_target(names) is None else []
    return table

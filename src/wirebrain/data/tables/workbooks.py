"""Workbooks: xlsx, xlsb, xls and ods."""

import re
import zipfile
from collections.abc import Iterator
from functools import reduce
from typing import IO, Any

import numpy as np

from wirebrain.data.folders import ZIP_ERRORS
from wirebrain.data.tables.cells import object_cells, spell
from wirebrain.data.tables.header import HEAD_ROWS, Line, find_start, sheet_table
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.table import Chunk, ReadOptions, Table, rows_per_chunk
from wirebrain.errors import DataError, FileError, NotFoundError, suggestion
from wirebrain.messages import option

OLD_WORKBOOK_MARK = b"\xd0\xcf\x11\xe0"  # also that of a new one with a password
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
LARGEST_WORKBOOK = 1 << 30
MOST_SHEET_CELLS = 100_000_000
# Columns A to Z are within the limit down to the last row that Excel has.
_FAR_CELL = re.compile(rb' r=["\'](?:[A-Z]{2}|[A-Z]\d{7})')
_FILLED_CELL = re.compile(rb' r=["\']([A-Z]{1,7})(\d{1,10})["\'][^<>/]*>\s*<(?!/)')


def _blocks(archive: zipfile.ZipFile, part: str) -> Iterator[bytes]:
    with archive.open(part) as sheet:
        overlap = b""
        while block := sheet.read(1 << 22):
            yield overlap + block
            overlap = block[-200:]


def _check_size(name: str, stream: IO[bytes]) -> None:
    """A sheet is held as a full rectangle, up to its last filled row and column."""
    with zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > LARGEST_WORKBOOK:
            raise FileError(f"{name} unpacks to over 1 GB. Save the table as CSV.")
        sheets = [p for p in archive.namelist() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", p)]
        for part in sheets:
            if not any(map(_FAR_CELL.search, _blocks(archive, part))):
                continue
            letters, height = set[bytes](), 0
            for cells in filter(None, map(_FILLED_CELL.findall, _blocks(archive, part))):
                columns, rows = zip(*cells, strict=True)
                letters, height = letters.union(columns), max(height, *map(int, set(rows)))
            last = max(letters, key=lambda each: (len(each), each), default=b"")
            if (
                height * reduce(lambda total, letter: 26 * total + letter - 64, last, 0)
                > MOST_SHEET_CELLS
            ):
                raise FileError(
                    f"{name} has a sheet whose values reach {last.decode()}{height}. "
                    "Delete the rows and columns beyond the table, or save it as CSV."
                )


def sheet_names(book: Any, only_shown: bool = False) -> list[str]:
    """Those with cells, and not with only a chart or a macro."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    shown = [sheet for sheet in sheets if only_shown and sheet.visible == SheetVisibleEnum.Visible]
    return [sheet.name for sheet in shown or sheets]


def _sheet(book: Any, name: str) -> Any:
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # in ods
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(name: str, book: Any, wanted: str | int | None) -> tuple[Any, bool]:
    """The sheet, and whether it was a guess among several."""
    names = book.sheet_names
    if wanted is not None:
        choices = {str(i): s for i, s in enumerate(names, 1)} | {s.lower(): s for s in names}
        if (chosen := choices.get(str(wanted).lower())) is None:
            raise NotFoundError(f'{name} has no sheet "{wanted}". {suggestion(str(wanted), names)}')
        if chosen not in sheet_names(book):
            raise DataError(f'The sheet "{chosen}" of {name} has no cells. Choose another.')
        return _sheet(book, chosen), False
    sheets = [s for s in (_sheet(book, each) for each in sheet_names(book, True)) if s.height]
    if not sheets:
        raise DataError(f"{name} is empty. Save the table again, with its rows.")
    # Notes and summaries are far smaller than the data that they come before.
    sizes = [sheet.height * sheet.width**2 for sheet in sheets]
    first = next(s for s, size in zip(sheets, sizes, strict=True) if 10 * size >= max(sizes))
    return first, len(sheets) > 1


def _unmerge(rows: list[list[Any]], sheet: Any, first_row: int) -> None:
    """From `first_row` on, give each cell of a merged range its value. A lone note keeps one."""
    top, left = sheet.start or (0, 0)
    room = sheet.height * sheet.width  # ranges that overlap cannot make the work any longer
    for (row, column), (last_row, last_column) in sheet.merged_cell_ranges or ():
        row, column = row - top, column - left
        if not (first_row <= row < len(rows) and 0 <= column < sheet.width and room > 0):
            continue
        count, value = min(last_column - left + 1, sheet.width) - column, rows[row][column]
        if rows[row].count("") < sheet.width - 1:
            for cells in rows[row : last_row - top + 1]:
                cells[column : column + count], room = [value] * count, room - count


def open_workbook(
    name: str, stream: IO[bytes], options: ReadOptions, layout: Layout | None
) -> Table:
    import python_calamine as calamine

    try:
        if zipfile.is_zipfile(stream):
            _check_size(name, stream)
        stream.seek(0)
        book = calamine.CalamineWorkbook.from_filelike(stream)
        sheet, has_others = _choose_sheet(name, book, options.sheet)
        rows = sheet.to_python()
    except (calamine.CalamineError, *ZIP_ERRORS, UnicodeError, OSError, RuntimeError) as error:
        stream.seek(0)
        if isinstance(error, calamine.PasswordError) or _ENCRYPTED in stream.read(LARGEST_WORKBOOK):
            raise FileError(
                f"{name} is protected by a password. Save a copy without one."
            ) from error
        raise FileError(
            f"Cannot read {name} as a workbook: {error}. Save it again as xlsx or CSV."
        ) from error
    top = sheet.start[0] + 1 if sheet.start else 1
    head = [Line(n, [spell(cell) for cell in row]) for n, row in enumerate(rows[:HEAD_ROWS], top)]
    start = find_start(name, head, options.header, layout)
    first_row = min(start.first_line - top, len(head))
    _unmerge(rows, sheet, first_row)

    def read(_: Table) -> Iterator[Chunk]:
        step = rows_per_chunk(start.width)
        for first in range(first_row, len(rows), step):
            part = rows[first : first + step]
            columns = [object_cells(values) for values in zip(*part, strict=True)]
            yield Chunk(columns, np.arange(len(part)) + first + top)

    table = sheet_table(name, "row", start, head, read, options)
    texts = (cell for row in rows[first_row:HEAD_ROWS] for cell in row if isinstance(cell, str))
    table.first_words = list(filter(None, texts))[:2000].copy
    if has_others:
        table.note(
            f'{name}: read the sheet "{sheet.name}". Choose another with ' + option("sheet") + "."
        )
    return table

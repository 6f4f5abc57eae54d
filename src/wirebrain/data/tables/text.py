"""Text with separators: which one it has, and its cells a block at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wirebrain.data.tables.cells import has_empty, text_cells
from wirebrain.data.tables.header import HEAD_ROWS, Line, find_start, sheet_table, usual_width
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.numerals import parse_number
from wirebrain.data.tables.strays import StrayLines
from wirebrain.data.tables.table import Chunk, ReadOptions, Table
from wirebrain.data.tables.text_file import BLOCK_SIZE, TextFile
from wirebrain.errors import DataError, counted
from wirebrain.messages import option


def _records(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[Line, int]]:
    """Each record, with the number of the line after it. A space stands for any run of them."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = first
    for cells in reader:
        yield Line(number, [cell.strip() for cell in cells]), first + reader.line_num
        number = first + reader.line_num


def _head_records(lines: list[str], separator: str) -> list[Line]:
    records: list[Line] = []
    with suppress(csv.Error):  # The wrong separator, or a fault that reading the rows will report.
        for line, _ in islice(_records(lines, separator), HEAD_ROWS):
            records.append(line)
    return records


def _find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines to one width."""
    lines = [line for line in lines if line.strip() and not line.startswith(("#", "```"))] or lines
    rows, agreement = {}, {}
    for mark in "\t;|, ":
        rows[mark] = [line.cells for line in _head_records(lines, mark)]
        width = usual_width(row for row in rows[mark] if len(row) > 1)
        agreement[mark] = sum(len(row) == width for row in rows[mark]) / max(len(rows[mark]), 1)
    best = max("\t;|,", key=agreement.__getitem__)
    spaced = rows[" "][-1] if rows[" "] else []
    numbers = sum(parse_number(cell) is not None for cell in spaced)
    if agreement[best] < 0.25:
        return " " if agreement[" "] > (0.5 if numbers else 0.99) else best
    # Aligned numbers may have a tab before the last column, or decimal commas.
    runs = any(re.search(r"^[-\d.]+ +[-\d.]+( |$)", cell) for cell in rows[best][-1])
    aligned = runs and agreement[" "] >= agreement[best] and 2 * numbers > len(spaced)
    return " " if aligned else best


def open_text(file: TextFile, options: ReadOptions, layout: Layout | None) -> Table:
    separator, head = options.separator, file.head
    if head and (declared := re.fullmatch(r'"?sep=([^"\n])"?[,;\s]*', head[0], re.IGNORECASE)):
        separator, head = separator or declared[1], ["\n", *head[1:]]
    mark = separator or _find_separator(head)
    records = _head_records(head, mark)
    if not records and head:
        raise _runaway(file.name, 1)
    start = find_start(file.name, records, options.header, layout)

    def read(table: Table) -> Iterator[Chunk]:
        # Without rows in the head, there may still be some after it.
        number = min(
            start.first_line, records[-1].number + 1 + "".join(records[-1].cells).count("\n")
        )
        with file.open() as stream:
            for _ in range(number - 1):
                file.line(stream)
            yield from _Blocks(file, stream, table, mark, number).chunks()

    likely_decimal = "," if mark == ";" else "."
    return sheet_table(file.name, "line", start, records, read, options, likely_decimal)


def _runaway(name: str, line: int) -> DataError:
    return DataError(
        f"{name}, line {line}: a quotation mark is never closed, or a cell has over "
        f"{csv.field_size_limit():,} characters. Mend that cell."
    )


class _Blocks:
    """Arrow reads the blocks that have one whole row per line; Python's reader takes the others."""

    def __init__(
        self, file: TextFile, stream: IO[str], table: Table, separator: str, number: int
    ) -> None:
        self.file, self.stream, self.table, self.separator = file, stream, table, separator
        self.number = number
        self.width = len(table.names)
        self.strays = StrayLines(table)
        self.is_cut_off = False

    def chunks(self) -> Iterator[Chunk]:
        # Each column of a block has a fixed cost, so wide tables get larger blocks.
        size = BLOCK_SIZE * min(self.width // 500 + 1, 8)
        while block := self.file.block(self.stream, size):
            self.is_cut_off = not block.endswith("\n")
            if len(block) < size and not self.is_cut_off:
                block = block.rstrip("\n") + "\n"
            if self.number == 1:
                block = block.removeprefix("\ufeff")
            count = block.count("\n") + (not block.endswith("\n"))
            yield self._regular(block, count) or self._irregular(block, count)
        self.strays.finish()

    def _regular(self, block: str, count: int) -> Chunk | None:
        if not self.separator.isascii() or "```" in block[-20:]:
            return None
        if '"' in block and (block.count('"') % 2 or self.separator + ' "' in block):
            return None
        if self.separator == " ":
            block = "\n".join(" ".join(line.split()) for line in block.split("\n"))
        content = block.encode(errors="replace")
        names = list(map(str, range(self.width)))
        try:
            parsed = pyarrow.csv.read_csv(
                pa.BufferReader(content),
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=len(content) + 1
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        if parsed.num_rows != count:
            return None
        columns = [pc.utf8_trim_whitespace(pa.concat_arrays(c.chunks)) for c in parsed.columns]
        self.number += count
        self.strays.passed(count)
        chunk = Chunk(columns, np.arange(self.number - count, self.number))
        if self.table.keeps_empty_rows and self.width > 1 and all(map(has_empty, columns)):
            return chunk.without(np.array([not line for line in block.split("\n")[:count]]))
        return chunk

    def _irregular(self, block: str, count: int) -> Chunk:
        ended = False

        def lines() -> Iterator[str]:
            nonlocal ended
            yield from chain(io.StringIO(block), self.file.lines(self.stream))
            ended = True

        rows: list[Line] = []
        end = self.number + count
        try:
            for line, after in _records(lines(), self.separator, self.number):
                if ended:  # Only an open quotation reads on past the last line.
                    raise _runaway(self.file.name, line.number)
                if self._is_row(line, is_cut_off=self.is_cut_off and after >= end):
                    rows.append(line)
                self.number = after
                if after >= end:
                    break
        except csv.Error as error:
            raise _runaway(self.file.name, self.number) from error
        columns = [text_cells([row.cells[i] for row in rows]) for i in range(self.width)]
        return Chunk(columns, np.array([row.number for row in rows], np.int64))

    def _is_row(self, line: Line, is_cut_off: bool) -> bool:
        cells = line.cells
        is_blank = not any(cells) and len(cells) <= 1 < self.width
        if is_blank or (len(cells) == 1 and cells[0].startswith("```")):
            return False
        fits = len(cells) >= self.width - self.table.padding and not any(cells[self.width :])
        if fits or not any(cells):
            cells.extend([""] * (self.width - len(cells)))
            self.strays.passed(1)
            return True
        if cells[0].startswith("#"):
            self.table.note(f"{self.file.name}: skipped the comments that begin with #.")
        elif _is_remark(cells, self.width) or (is_cut_off and len(cells) < self.width):
            self.strays.skip(line.number, self._uneven(line))
        else:
            self.strays.skip(line.number, self._uneven(line), is_row=True)
        return False

    def _uneven(self, line: Line) -> str:
        return (
            f"{self.file.name}, line {line.number} has {counted(len(line.cells), 'value')}, but "
            f"the table has {counted(self.width, 'column')}. Mend that line, put quotation marks "
            "around text that holds the separator, or name the separator with "
            + option("separator")
            + "."
        )


def _is_remark(cells: list[str], width: int) -> bool:
    """Such as a device's status, or a note below the table."""
    is_wordy = re.search(r"[^\W\d]{2}|^[-=*_]{3}", cells[0]) is not None
    return (
        2 * len(cells) <= width and is_wordy and all(parse_number(cell) is None for cell in cells)
    )

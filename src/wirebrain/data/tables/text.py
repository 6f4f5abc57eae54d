"""Text files: their encoding and separator, and their cells a block at a time."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wirebrain.data.tables.cells import text_cells
from wirebrain.data.tables.header import HEAD_ROWS, Line, find_start, sheet_table, usual_width
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.numerals import parse_number
from wirebrain.data.tables.table import Chunk, ReadOptions, Table
from wirebrain.errors import DataError, FileError, counted
from wirebrain.messages import option

BLOCK_SIZE = 4 << 20
LONGEST_LINE = 16 << 20
# Tables shrink some 3 to 30 times, and sparse ones a few hundred; a bomb, a thousand times.
MOST_SWELLING = 500
_ALWAYS_UNPACKED = 64 << 20


class TextFile:
    """A file that may be gzipped, and can be opened as text again and again."""

    def __init__(self, name: str, opener: Callable[[], IO[bytes]], encoding: str | None) -> None:
        self.name = name
        self._opener = opener
        self.encoding = encoding
        with self._bytes() as (stream, packed):
            telling = b""
            while (packed or not (telling or encoding)) and (block := stream.read(BLOCK_SIZE)):
                if packed and stream.tell() > max(_ALWAYS_UNPACKED, MOST_SWELLING * packed.tell()):
                    raise FileError(
                        f"{name} unpacks to over {MOST_SWELLING} times its size. "
                        "If you trust it, unpack it first."
                    )
                if not telling and (not block.isascii() or b"\0" in block):
                    telling = block + stream.readline(BLOCK_SIZE)
        # ASCII needs no detection, which would cost a tenth of a second.
        self.encoding = encoding or (self._detect(telling) if telling else "utf-8")

    def _detect(self, content: bytes) -> str:
        import chardet

        encodings = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
        found = chardet.detect(content, max_bytes=len(content), include_encodings=encodings)
        if not found["encoding"]:
            raise FileError(
                f"{self.name} does not look like a table. Save it as CSV, xlsx or Parquet or, "
                "if it is text, name its encoding with " + option("encoding") + "."
            )
        return found["encoding"]

    @contextmanager
    def _bytes(self) -> Iterator[tuple[IO[bytes], IO[bytes] | None]]:
        """The content and, if that is being unpacked, the file itself."""
        try:
            with self._opener() as raw:
                packed = raw.read(2) == b"\x1f\x8b"
                raw.seek(0)
                if packed:
                    with gzip.open(raw) as unpacked:
                        yield unpacked, raw  # type: ignore[misc]
                else:
                    yield raw, None
        except (OSError, EOFError, zlib.error) as error:
            raise FileError(f"Cannot read {self.name}: {error}. Copy or save it again.") from error

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        try:
            with self._bytes() as (stream, _), io.TextIOWrapper(stream, self.encoding) as text:
                yield text
        except UnicodeError as error:
            raise FileError(
                f"{self.name} is not {self.encoding} text throughout. "
                "Name its encoding with " + option("encoding") + ", or save it as UTF-8."
            ) from error

    def line(self, stream: IO[str]) -> str:
        line = stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise DataError(
                f"{self.name} has a line of over {LONGEST_LINE >> 20} MB. Is it really a table?"
            )
        return line

    def lines(self, stream: IO[str]) -> Iterator[str]:
        return iter(lambda: self.line(stream), "")

    def head(self) -> list[str]:
        with self.open() as stream:
            text = stream.read(BLOCK_SIZE // 4) + self.line(stream)
        return list(islice(io.StringIO(text.removeprefix("\ufeff")), 3 * HEAD_ROWS))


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


def open_text(
    file: TextFile, head: list[str], options: ReadOptions, layout: Layout | None
) -> Table:
    separator = options.separator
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
        self.footnote: Line | None = None

    def chunks(self) -> Iterator[Chunk]:
        # Each column of a block has a fixed cost, so wide tables get larger blocks.
        size = BLOCK_SIZE * min(self.width // 500 + 1, 8)
        while block := self.stream.read(size) + self.file.line(self.stream):
            if self.number == 1:
                block = block.removeprefix("\ufeff")
            count = block.count("\n") + (not block.endswith("\n"))
            yield self._regular(block, count) or self._irregular(block, count)
        if self.footnote:
            self.table.note(
                f"{self.file.name}: skipped the notes from line {self.footnote.number}."
            )

    def _regular(self, block: str, count: int) -> Chunk | None:
        if self.footnote or not self.separator.isascii() or "```" in block[-20:]:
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
        return Chunk(columns, np.arange(self.number - count, self.number))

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
                if self._is_row(line):
                    rows.append(line)
                self.number = after
                if after >= end:
                    break
        except csv.Error as error:
            raise _runaway(self.file.name, self.number) from error
        columns = [text_cells([row.cells[i] for row in rows]) for i in range(self.width)]
        return Chunk(columns, np.array([row.number for row in rows], np.int64))

    def _is_row(self, line: Line) -> bool:
        cells = line.cells
        if not any(cells) or (len(cells) == 1 and cells[0].startswith("```")):
            return False
        if len(cells) >= self.width - self.table.padding and not any(cells[self.width :]):
            if self.footnote:
                raise self._uneven(self.footnote)
            cells.extend([""] * (self.width - len(cells)))
            return True
        if cells[0].startswith("#"):
            self.table.note(f"{self.file.name}: skipped the comments that begin with #.")
        elif len(cells) == 1 and " " in cells[0] and re.search(r"[^\W\d]{3}", cells[0]):
            self.footnote = self.footnote or line
        else:
            raise self._uneven(line)
        return False

    def _uneven(self, line: Line) -> DataError:
        return DataError(
            f"{self.file.name}, line {line.number} has {counted(len(line.cells), 'value')}, but "
            f"the table has {counted(self.width, 'column')}. Mend that line, put quotation marks "
            "around text that holds the separator, or name the separator with "
            + option("separator")
            + "."
        )

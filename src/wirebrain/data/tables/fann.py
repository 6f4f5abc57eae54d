"""FANN training files: three counts, then each row's inputs and outputs on a line each."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from wirebrain.data.tables.cells import text_cells
from wirebrain.data.tables.table import Chunk, ReadOptions, Table, check_width, rows_per_chunk
from wirebrain.data.tables.text import TextFile
from wirebrain.errors import DataError, counted


def open_fann(file: TextFile, head: list[str], options: ReadOptions) -> Table | None:
    """The table, if the file starts as a FANN training file does."""
    first = [line.split() for line in islice(filter(str.strip, head), 7)]
    if len(first) < 3 or not re.fullmatch(r"\d{1,12} \d{1,9} \d{1,9}", " ".join(first[0])):
        return None
    rows, inputs, outputs = map(int, first[0])
    if any(len(cells) != (inputs, outputs)[i % 2] for i, cells in enumerate(first[1:])):
        return None
    if inputs == outputs == 3:  # It may be three plain columns.
        with file.open() as stream:
            if sum(1 for line in file.lines(stream) if line.strip()) != 2 * rows + 1:
                return None
    width = inputs + outputs
    check_width(file.name, width)

    def chunks() -> Iterator[Chunk]:
        found = 0
        with file.open() as stream:
            lines = (
                (n, line.split()) for n, line in enumerate(file.lines(stream), 1) if line.strip()
            )
            next(lines)
            while batch := list(islice(lines, 2 * rows_per_chunk(width))):
                for index, (number, cells) in enumerate(batch):
                    if len(cells) != (wanted := (inputs, outputs)[index % 2]):
                        raise DataError(
                            f"{file.name}, line {number} has {counted(len(cells), 'value')}, "
                            f"but the first line promises {wanted}. Mend that line."
                        )
                found += len(batch)
                if len(batch) % 2 == 0:
                    words = [word for _, cells in batch for word in cells]
                    columns = [text_cells(words[i::width]) for i in range(width)]
                    yield Chunk(columns, np.array([number for number, _ in batch[::2]]))
        if found != 2 * rows:
            raise DataError(
                f"{file.name} promises {counted(rows, 'row')} in its first line, but has "
                f"{found / 2:g}. Mend the count, or copy the file again if it was cut off."
            )

    names = [f"input_{i + 1}" for i in range(inputs)] + [f"output_{i + 1}" for i in range(outputs)]
    targets = range(inputs, width)
    return Table(file.name, names, False, chunks, options, unit="line", default_targets=targets)

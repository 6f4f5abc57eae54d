"""FANN training files: three counts, then each row's inputs and outputs on a line each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from wirebrain.data.tables.amounts import read_amounts
from wirebrain.data.tables.cells import Integers, text_cells
from wirebrain.data.tables.layout import Layout
from wirebrain.data.tables.table import Chunk, ReadOptions, Table, check_width, rows_per_chunk
from wirebrain.data.tables.text_file import TextFile
from wirebrain.errors import DataError, counted

CHOICE = "class"  # the column that stands for outputs of which one is on


def open_fann(file: TextFile, options: ReadOptions, layout: Layout | None) -> Table | None:
    """The table, if the file starts as a FANN training file does."""
    first = [line.split() for line in islice(filter(str.strip, file.head), 7)]
    if len(first) < 3 or not re.fullmatch(r"\d{1,12} \d{1,9} \d{1,9}", " ".join(first[0])):
        return None
    rows, inputs, outputs = map(int, first[0])
    if any(len(cells) != (inputs, outputs)[i % 2] for i, cells in enumerate(first[1:])):
        return None
    if inputs == outputs == 3 and sum(1 for _ in file.numbered_lines()) != 2 * rows + 1:
        # It is three plain columns.
        return None
    width = inputs + outputs
    check_width(file.name, width)

    def chunks() -> Iterator[Chunk]:
        found = 0
        lines = ((number, line.split()) for number, line in file.numbered_lines())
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
    table = Table(file.name, names, False, chunks, options, unit="line", default_targets=targets)
    return with_one_choice(table, layout) if layout else table


def with_one_choice(table: Table, layout: Layout | None = None) -> Table:
    """The table with its outputs as one column of classes, if that is what they are.

    A model's `layout` settles it. Without one, every row must have exactly one output on.
    """
    first, count = min(table.default_targets, default=0), len(table.default_targets)
    if count < 2:
        return table
    classes: Sequence[str] = table.names[first:]
    if layout is None:
        if any((_chosen(table, chunk) < 0).any() for chunk in table.chunks()):
            return table
    elif [(column.name, column.kind) for column in layout.targets] != [(CHOICE, "category")]:
        return table
    elif len(known := layout.targets[0].categories) == count and not set(known) & set(classes):
        classes = known  # a brain's own names for its outputs

    def chunks() -> Iterator[Chunk]:
        for chunk in table.chunks():
            words = [classes[k] if k >= 0 else "" for k in _chosen(table, chunk).tolist()]
            yield Chunk([*chunk.columns[:first], text_cells(words)], chunk.lines)

    names = [*table.names[:first], CHOICE]
    return replace(table, names=names, chunks=chunks, default_targets=[first])


def _chosen(table: Table, chunk: Chunk) -> Integers:
    """For each row, the one output that is 1 while the others are 0 or -1; failing that, -1."""
    outputs = np.array([read_amounts(chunk.columns[k], ".").values for k in table.default_targets])
    on = outputs == 1
    is_choice = (on.sum(axis=0) == 1) & np.isin(outputs, (-1, 0, 1)).all(axis=0)
    return np.where(is_choice, on.argmax(axis=0), -1)

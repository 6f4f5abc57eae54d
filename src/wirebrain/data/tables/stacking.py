"""The tables in a folder or a zip file: the only one, or all of them with one for each class."""

from collections.abc import Callable, Iterator
from itertools import islice

from wirebrain.data.folders import (
    Place,
    is_named_as_learnt,
    is_named_as_scored,
    stem_of,
    suffix_of,
    walk,
)
from wirebrain.data.tables.cells import text_cells
from wirebrain.data.tables.labels import name_key
from wirebrain.data.tables.table import Chunk, Table, column_names
from wirebrain.data.tables.targets import usual_target
from wirebrain.errors import DataError, listing

MOST_TABLES = 5000
# A file of a later kind is taken for a note about those of an earlier one.
_SUFFIXES = (
    {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".arff", ".jsonl"},
    {".ndjson", ".data", ".dat", ".tab", ".train", ".test"},
    {".txt", ".log", ".json"},
)
_NOTES = ("readme", "license", "licence", "changelog", "citation", "requirements")


def tables_among(files: list[Place]) -> list[Place]:
    files = sorted((f for f in files if not f.name.lower().startswith(_NOTES)), key=str)
    kinds = ([f for f in files if suffix_of(f.name.removesuffix(".gz")) in s] for s in _SUFFIXES)
    return next(filter(None, kinds), [])


def open_folder(folder: Place, open_file: Callable[[Place], Table], is_training: bool) -> Table:
    everything = list(islice(walk(folder), 20 * MOST_TABLES))
    if not (files := tables_among(everything)):
        held = f"only {listing((f.name for f in everything), 5)}" if everything else "no files"
        raise DataError(f"There is no table in {folder}: it holds {held}.")
    if len(files) == 1:
        return open_file(files[0])
    names = listing((str(file).removeprefix(str(folder))[1:] for file in files), 6)
    learnt = [file for file in files if is_named_as_learnt(file.name)]
    is_split = learnt and any(is_named_as_scored(file.name) for file in files)
    if is_split and is_training and len(learnt) == 1:
        table = open_file(learnt[0])
        table.note(f"Of the tables in {folder}, only {table.name} is learnt from.")
        return table
    is_nested = len({str(file).removesuffix(file.name) for file in files}) > 1
    if is_split or is_nested or len(files) > MOST_TABLES:
        raise DataError(
            f"{folder} holds several tables: {names}. Give one of them, or a folder with just one "
            "table for each class."
        )
    return stacked(folder.name, [(stem_of(file), open_file(file)) for file in files])


def stacked(name: str, parts: list[tuple[str, Table]]) -> Table:
    """All rows, with a last column that names each one's file."""
    first = parts[0][1]
    keys = [name_key(each) for each in first.names[: len(first.names) - first.padding]]
    orders = []
    for _, part in parts:
        own = [name_key(each) for each in part.names[: len(part.names) - part.padding]]
        if sorted(own) != sorted(keys):
            raise DataError(
                f"The tables in {name} differ in their columns: {first.name} has "
                f"{listing(first.names, 8)}, and {part.name} has {listing(part.names, 8)}. "
                "Give one of them, or make their columns the same."
            )
        orders.append([own.index(key) for key in keys] if own != keys else range(len(keys)))

    def chunks() -> Iterator[Chunk]:
        for (stem, part), order in zip(parts, orders, strict=True):
            part.keeps_empty_rows = table.keeps_empty_rows
            for columns, lines in part.chunks():
                yield Chunk([*(columns[k] for k in order), text_cells([stem] * len(lines))], lines)
            for notice in part.notices:
                table.note(notice)

    has_target = usual_target(first.names) is not None
    names = column_names([*first.names[: len(keys)], "file" if has_target else "class"])
    table = Table(
        name, names, first.has_header, chunks, first.options, first.unit, first.first_words
    )
    table.likely_decimal, table.encoding = first.likely_decimal, first.encoding
    table.subheader, table.origin = first.subheader, len(keys)
    return table

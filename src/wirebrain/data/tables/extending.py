"""Reading rows to learn further, which may add classes and categories to a layout."""

from collections import Counter
from dataclasses import replace

import numpy as np

from wirebrain.data.tables.kinds import FEW_CATEGORIES, FREQUENT, MOST_CATEGORIES
from wirebrain.data.tables.labels import (
    count_labels,
    label_key,
    label_order,
)
from wirebrain.data.tables.layout import Dataset, Layout
from wirebrain.data.tables.lists import MOST_OPTIONS, count_options
from wirebrain.data.tables.rows import RowReader, match_columns
from wirebrain.data.tables.sources import open_table
from wirebrain.data.tables.surveying import labelled_rows
from wirebrain.data.tables.table import ReadOptions, Source, Table
from wirebrain.data.tables.targets import check_classes, fitting_type, label_column, listed_labels


def extend(layout: Layout, table: Source, options: ReadOptions | None = None) -> Dataset:
    """Read more labelled rows. New classes and categories go after the old, which never move."""
    table = open_table(table, options, layout)
    grown = _grown(layout, table)
    chunks = list(RowReader(table, grown, with_targets=True).rows())
    values = np.concatenate([rows.values for rows in chunks])
    targets = np.concatenate([rows.targets for rows in chunks])
    lines = np.concatenate([rows.lines for rows in chunks])
    labelled, left_out = labelled_rows(table, targets, lines)
    values = values[labelled]
    gappy = {c.name for c, gaps in zip(grown.inputs, np.isnan(values).any(0), strict=True) if gaps}
    columns = tuple(replace(c, has_gaps=c.has_gaps or c.name in gappy) for c in grown.columns)
    notices = [notice for rows in chunks for notice in rows.notices] + left_out
    return Dataset(
        replace(grown, columns=columns), values, targets[labelled], lines[labelled], notices
    )


def _grown(layout: Layout, table: Table) -> Layout:
    places = match_columns(table, layout, with_targets=True)
    growing = [c for c in (*layout.inputs, *layout.targets) if c.categories and not c.source]
    counts: dict[str, Counter[str]] = {column.name: Counter() for column in growing}
    spellings: dict[tuple[str, str], str] = {}
    lists = [column for column in layout.targets if column.source]
    labels = {label_key(column.label): "" for column in lists}
    for chunk in table.chunks():
        for column in growing:
            cells = chunk.columns[places[column.name]]
            found = (
                count_options(cells, column.separator) if column.separator else count_labels(cells)
            )
            for word, count in found.items():
                if column.vocabulary.find(word) < 0:
                    spelling = spellings.setdefault((column.name, label_key(word)), word)
                    counts[column.name][spelling] += count
        if lists:
            cells = chunk.columns[places[lists[0].source]]
            for label in listed_labels(cells, layout.label_separator):
                labels.setdefault(label_key(label), label)

    columns = []
    for column in layout.columns:
        if new := counts.get(column.name):
            words = list(new)
            if column.role == "input":
                most = MOST_CATEGORIES if column.has_many else 2 * FEW_CATEGORIES
                room = max((MOST_OPTIONS if column.separator else most) - len(column.categories), 0)
                fewest = FREQUENT if column.has_rare else 1
                words = [word for word, count in new.most_common(room) if count >= fewest]
            categories = (*column.categories, *sorted(words, key=label_order))
            check_classes(table, column.name, categories)
            column = replace(
                column,
                categories=categories,
                has_rare=column.has_rare or len(words) < len(new),
                label_type=fitting_type(column.label_type, categories),
            )
        columns.append(column)
    taken = [column.name for column in columns]
    columns += [label_column(lists[0].source, label, taken) for label in labels.values() if label]
    return replace(layout, columns=tuple(columns))

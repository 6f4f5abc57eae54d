"""Choosing the target columns, and reading them as classes or numbers."""

import re
from collections.abc import Sequence

import numpy as np

from wirebrain.data.tables.amounts import HOURS, Amounts
from wirebrain.data.tables.cells import Cells, Floats, Integers, distinct, select, text_cells
from wirebrain.data.tables.identifiers import name_words
from wirebrain.data.tables.kinds import Found, are_numbers, number_column, without_missing_code
from wirebrain.data.tables.labels import LabelLists, count_labels, label_order, name_key
from wirebrain.data.tables.layout import Column
from wirebrain.data.tables.spelling import ColumnCells, tell_of_dress
from wirebrain.data.tables.table import Table
from wirebrain.errors import DataError, counted, listing
from wirebrain.messages import option

Targets = str | int | Sequence[str | int] | None

MOST_CLASSES = 2000
_MOST_NUMBERED_CLASSES = 20
_MOST_LONE_CLASSES = 30  # such as the letters, in a table of their shapes
_CLASS_WORDS = {
    "class",
    "label",
    "category",
    "type",
    "kind",
    "code",
    "id",
    "status",
    "cluster",
    "zip",
}


class NoTargetError(DataError):
    """No target was given and none is evident. `columns` holds the names to choose from."""

    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


def usual_target(names: Sequence[str]) -> int | None:
    keys = [name_key(name) for name in names]
    return next((keys.index(key) for key in ("target", "label", "class") if key in keys), None)


def choose_targets(table: Table, target: Targets) -> list[int]:
    if target is not None:
        wanted = [target] if isinstance(target, str | int | np.integer) else target
        return sorted({table.position(column) for column in wanted})
    names = table.names[: len(table.names) - table.padding]
    if table.default_targets or not table.has_header:
        return list(table.default_targets) or [len(names) - 1]
    if (usual := usual_target(names)) is not None:
        return [usual]
    raise NoTargetError(
        f"Which column of {table.name} is to be predicted? Name it with "
        + option("target")
        + f". The columns are {listing(names, most=60)}.",
        names,
    )


def _looks_like_classes(name: str, values: Floats) -> bool:
    """Classes are numbered in a run. Years, and values with wide steps between, are amounts."""
    filled = values[~np.isnan(values)]
    levels = np.unique(filled)
    if (levels != np.floor(levels)).any():
        return False
    if len(levels) <= 2:
        return True
    if len(levels) > _MOST_NUMBERED_CLASSES or len(filled) < 3 * len(levels):
        return False
    are_years = 1800 < levels[0] < levels[-1] < 2200
    is_run = len(levels) == 3 or np.ptp(levels) < 2 * len(levels)
    return is_named_as_class(name) or bool(is_run and not are_years)


def _are_names_in_digits(cells: Cells, amounts: Amounts) -> bool:
    """A few time slots, or versions such as 3.1 and 3.10."""
    levels = np.unique(amounts.values[~np.isnan(amounts.values)])
    if len(levels) > _MOST_NUMBERED_CLASSES or len(cells) < 3 * len(levels):
        return False
    words = distinct(cells)[0]
    has_twins = any(re.fullmatch(r"\d+\.[1-9]\d*0", w) and w[:-1] in words for w in words)
    return amounts.unit == HOURS or has_twins


def is_named_as_class(name: str) -> bool:
    return name_words(name)[-1] in _CLASS_WORDS


def read_target(
    table: Table, index: int, cells: Cells, lines: Integers, task: str | None, kind: str | None
) -> Found:
    """A target with NaN in the rows that lack it. Its `kind`, if given, outranks the task."""
    name, task = table.names[index], {"number": "regress", "category": "classify", None: task}[kind]
    source = ColumnCells(table, index, cells, lines)
    column, amounts = number_column(source, "target")
    values, strays = amounts.values, amounts.strays
    numeric = are_numbers(cells, amounts) and not np.isnan(values).all()
    if numeric and task is None and _are_names_in_digits(cells, amounts):
        numeric = False
    if task == "regress" and strays.any() and not numeric:
        raise DataError(
            f"{table.about_strays(index, cells, lines, strays, 'number')} Mend it, or use "
            + option("task", "classify")
            + "."
        )
    if numeric:
        table.check_finite(index, values, lines)
    number = Found(column, values)
    number = without_missing_code(number) if numeric and kind is None else number
    are_amounts = numeric and not _looks_like_classes(name, number.values)
    regress = task == "regress" or (task is None and are_amounts)
    # Among numbered classes, a word that recurs is one more class.
    mistaken = numeric and (regress or (task is None and strays.sum() <= 1))
    notices: tuple[str, ...] = ()
    if mistaken and strays.any():
        stray = table.about_strays(index, cells, lines, strays, "number")
        notices = (f"{stray} It counts as a gap.",)
    if regress:
        tell_of_dress(source, amounts)
        return number._replace(notices=notices + number.notices)

    labelled = ~np.isnan(values) if mistaken else np.ones(len(values), bool)
    counts = count_labels(select(cells, labelled))
    classes = sorted(counts, key=label_order)
    check_classes(table, name, classes)
    if task is None and len(classes) > max(_MOST_LONE_CLASSES, 0.7 * counts.total()):
        is_mixed = 0 < strays.sum() < 9 * (~np.isnan(values)).sum()
        stray = table.about_strays(index, cells, lines, strays, "number") + " " if is_mixed else ""
        raise DataError(
            f'Column "{name}" of {table.name} has {len(classes):,} different values in '
            f"{counts.total():,} rows, too few of each to learn them as classes. {stray}"
            "Choose another "
            + option("target")
            + ", mend its numbers, or insist with "
            + option("task", "classify")
            + "."
        )
    label_type = fitting_type(table.label_types.get(index, "text"), classes)
    column = Column(name, "category", "target", categories=tuple(classes), label_type=label_type)
    codes = column.vocabulary.codes(cells, loosely=False)
    return Found(column, np.where(labelled, codes, np.nan), notices)


def fitting_type(label_type: str, classes: Sequence[str]) -> str:
    """`label_type` if it tells all these classes apart, else "text"."""
    column = Column("", "category", "target", categories=tuple(classes), label_type=label_type)
    try:
        return label_type if len(set(column.labels)) == len(classes) else "text"
    except ValueError:
        return "text"


def check_classes(table: Table, name: str, classes: Sequence[str]) -> None:
    if len(classes) > MOST_CLASSES:
        raise DataError(
            f'Column "{name}" of {table.name} has {counted(len(classes), "different value")}, over '
            f"the limit of {MOST_CLASSES:,} classes. Choose another "
            + option("target")
            + ", or "
            + option("task", "regress")
            + "."
        )


def listed_labels(cells: Cells, separator: str) -> list[str]:
    parts = [part.strip() for word in distinct(cells)[0] for part in word.split(separator)]
    return sorted(count_labels(text_cells(parts)), key=label_order)


def label_column(source: str, label: str, taken: Sequence[str]) -> Column:
    name = f"{source}_{label}"
    while name in taken:
        name += "_"
    return Column(name, "category", "target", categories=("no", "yes"), source=source, label=label)


def read_label_lists(table: Table, index: int, cells: Cells, separator: str) -> list[Found]:
    """One yes-or-no target for each label in a column of lists. An empty cell has no labels."""
    labels = listed_labels(cells, separator)
    check_classes(table, table.names[index], labels)
    lists = LabelLists(cells, separator)
    return [
        Found(
            label_column(table.names[index], label, table.names),
            lists.holding(label),
        )
        for label in labels
    ]

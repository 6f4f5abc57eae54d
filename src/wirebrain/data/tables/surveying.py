"""Reading a whole training table: its targets, its inputs, and what is left out."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from wirebrain.data.tables.cells import Cells, Flags, Floats, Integers, joined, select
from wirebrain.data.tables.grouping import GROUP, PEOPLE, ignored_groups, judge_ids
from wirebrain.data.tables.identifiers import may_name_groups
from wirebrain.data.tables.kinds import Found, every_category, guess_column, is_plain
from wirebrain.data.tables.layout import KINDS, Column, Dataset, Layout
from wirebrain.data.tables.numerals import plain_numbers
from wirebrain.data.tables.table import Table
from wirebrain.data.tables.targets import Targets, choose_targets, read_label_lists, read_target
from wirebrain.data.tables.texts import with_texts
from wirebrain.errors import DataError, OptionError, counted, listing
from wirebrain.messages import option

Names = str | Iterable[str | int]


def survey(
    table: Table,
    *,
    target: Targets = None,
    task: str | None = None,
    ignore: Names = (),
    kinds: Mapping[str, str] | Mapping[int, str] | Mapping[str | int, str] | None = None,
    keep: Names = (),
    label_separator: str | None = None,
) -> Dataset:
    """Infer each column's kind and role, and read the rows that have every target.

    With `target=[]` there are only inputs, and every column of numbers is one.
    """
    if task not in (None, "classify", "regress"):
        raise OptionError(option("task") + f' must be "classify" or "regress", not "{task}".')
    targets = choose_targets(table, target)
    ignored = set(_positions(table, ignore).values())
    kept = _positions(table, keep)
    forced = {table.position(name): kind for name, kind in (kinds or {}).items()}
    _check_choices(table, targets, ignored, forced)
    forced = {i: kind for i, kind in table.kinds.items() if not (task and i in targets)} | forced
    if table.origin is not None and table.origin not in targets:
        ignored.add(table.origin)

    unread = ignored - set(kept.values())
    ignored_ids = {index for index in unread if may_name_groups(table.names[index])}
    wanted = set(range(len(table.names))) - (unread - ignored_ids)
    as_spelt = {*targets, *(index for index, kind in forced.items() if kind != "number")}
    parts, lines = _gather(table, wanted, as_spelt)
    answers = _read_targets(table, targets, parts, lines, task, forced, label_separator)
    answered = np.column_stack([found.values for found in answers] or [np.empty((len(lines), 0))])
    labelled, notices = labelled_rows(table, answered, lines)
    lines, truth = lines[labelled], answered[labelled]
    if answers and all(len(found.column.categories) == 1 for found in answers):
        raise DataError(
            f'Column "{answers[0].column.name}" of {table.name} has only one class, '
            f'"{answers[0].column.categories[0]}". Add rows of another, or choose another '
            + option("target")
            + "."
        )

    others: dict[int, Found] = {}
    kept_values: dict[int, Floats] = {}
    ids: dict[str, Floats] = {}
    for index in sorted(wanted - (set(targets) - set(kept.values()))):
        cells = select(joined(parts.pop(index)), labelled)
        if index in ignored_ids:
            groups = ignored_groups(table, index, cells, lines, truth)
            ids |= {} if groups is None else {table.names[index]: groups}
            continue
        found = guess_column(table, index, cells, lines, forced.get(index))
        if index in kept.values():
            by_value = found.column.is_ordered
            kept_values[index] = found.values if by_value else every_category(cells)
        if index not in ignored and index not in targets:
            if index not in forced:
                found, repeating = judge_ids(table, index, cells, lines, found, truth)
                if repeating is not None:
                    ids[found.column.name] = repeating
            others[index] = found
    _take_back(table, others, bare=not targets)
    inputs = {index: found for index, found in others.items() if found.column.role == "input"}
    for index, found in inputs.items():
        table.check_finite(index, found.values, lines)

    strays = [notice for found in (*answers, *inputs.values()) for notice in found.notices]
    strays += [
        f'Column "{found.column.name}" seems to identify people, so it is neither used nor stored. '
        "If it names something else, use " + option("kinds") + " to read it as a category or text."
        for found in others.values()
        if found.column.reason == PEOPLE and (found.column.name in ids)
    ]
    return Dataset(
        _layout(table, targets, answers, others, label_separator or ""),
        with_texts(
            _side_by_side([found.values for found in inputs.values()]),
            *(found.texts for found in inputs.values()),
        ),
        truth,
        lines,
        [*table.notices, *strays, *notices],
        {name: kept_values[index] for name, index in kept.items()},
        ids,
    )


def _positions(table: Table, names: Names) -> dict[str, int]:
    return {
        str(name): table.position(name) for name in ([names] if isinstance(names, str) else names)
    }


def _check_choices(
    table: Table, targets: list[int], ignored: set[int], forced: dict[int, str]
) -> None:
    for index, kind in forced.items():
        allowed = ("number", "category") if index in targets else KINDS
        if kind not in allowed:
            raise OptionError(
                f'The kind of "{table.names[index]}" is one of {listing(allowed)}, not "{kind}".'
            )
    for index in ignored.intersection(targets):
        raise OptionError(f'"{table.names[index]}" is the target, so it cannot be ignored.')


def _gather(
    table: Table, wanted: set[int], as_spelt: set[int]
) -> tuple[dict[int, list[Cells]], Integers]:
    """The wanted columns in parts. Plain numbers are kept as floats, which take far less room."""
    parts: dict[int, list[Cells]] = {index: [] for index in wanted}
    # One growing buffer a column: freed small parts would not go back to the system.
    numbers = {index: bytearray() for index in wanted - as_spelt}
    late_words: set[int] = set()
    lines: list[Integers] = []
    for chunk in table.chunks():
        for index in wanted - late_words:
            cells = chunk.columns[index]
            if not lines and index in numbers and not is_plain(cells, table.decimal):
                del numbers[index]
            if index not in numbers:
                parts[index].append(cells)
            elif (values := plain_numbers(cells, table.decimal)) is not None:
                numbers[index] += values.data
            elif numbers.pop(index):
                late_words.add(index)
            else:
                parts[index].append(cells)
        lines.append(chunk.lines)
    parts |= {index: [np.frombuffer(buffer)] for index, buffer in numbers.items()}
    if not lines:
        hint = " If its first line is data, use " + option("header", False) + "."
        raise DataError(
            f"{table.name} has no rows to learn from." + (hint if table.unit == "line" else "")
        )
    if late_words:  # The spelling of their earlier cells matters after all.
        for chunk in table.chunks():
            for index in late_words:
                parts[index].append(chunk.columns[index])
    return parts, np.concatenate(lines)


def _read_targets(
    table: Table,
    targets: list[int],
    parts: dict[int, list[Cells]],
    lines: Integers,
    task: str | None,
    forced: dict[int, str],
    label_separator: str | None,
) -> list[Found]:
    if label_separator:
        if len(targets) != 1 or task == "regress":
            raise OptionError(option("label_separator") + " needs exactly one target, to classify.")
        found = read_label_lists(table, targets[0], joined(parts[targets[0]]), label_separator)
        if not found:
            raise DataError(
                f"No row of {table.name} has a label. Choose another " + option("target") + "."
            )
        return found
    found = [read_target(table, i, joined(parts[i]), lines, task, forced.get(i)) for i in targets]
    if table.default_targets and not task and len({f.column.kind for f in found}) > 1:
        # The outputs of one net are all of a kind.
        return _read_targets(table, targets, parts, lines, "regress", forced, None)
    return found


def labelled_rows(table: Table, targets: Floats, lines: Integers) -> tuple[Flags, list[str]]:
    """Which rows have every target, and a notice about the others."""
    labelled = np.asarray(~np.isnan(targets).any(axis=1))
    if not labelled.any():
        raise DataError(f"No row of {table.name} has a target. Fill it in, or choose another.")
    if labelled.all():
        return labelled, []
    rows = counted(int((~labelled).sum()), "row")
    first = lines[labelled.argmin()]
    return labelled, [f"Left out {rows} without a target, the first at {table.unit} {first}."]


def _take_back(table: Table, others: dict[int, Found], bare: bool) -> None:
    """Make inputs of doubtful columns, where the caller chose them or there is nothing else."""

    def restore(*, kinds: Sequence[str], reasons: Sequence[str] | None = None) -> None:
        for index, found in others.items():
            is_allowed = (
                found.column.reason != PEOPLE if reasons is None else found.column.reason in reasons
            )
            if found.column.kind in kinds and is_allowed:
                column = replace(found.column, role="input", reason="")
                others[index] = found._replace(column=column)

    def has_inputs() -> bool:
        return any(found.column.role == "input" for found in others.values())

    if bare:
        restore(kinds=["number"])
    if not has_inputs():
        restore(kinds=["number"], reasons=["row numbers"])
    if not has_inputs():  # then the table is a list to look answers up in
        restore(kinds=["number", "category"], reasons=[GROUP])
    if not has_inputs():
        small = all(not found.column.has_rare for found in others.values())
        if bare or small:
            reasons = None if bare else ["an id", "too many different values"]
            restore(kinds=["category", "date"], reasons=reasons)
    if not has_inputs():
        why = "; ".join(f'"{f.column.name}": {f.column.reason}' for f in list(others.values())[:8])
        hint = f" ({why}). Use one anyway, as text or a category, with " + option("kinds")
        if not why:
            hint = ". Check " + option("ignore") + " and " + option("separator")
        raise DataError(f"{table.name} has no column to learn from" + hint + ".")


def _layout(
    table: Table, targets: list[int], answers: list[Found], others: dict[int, Found], separator: str
) -> Layout:
    columns = [Column(name, "text", "unused", "ignored") for name in table.names]
    for index, found in others.items():
        column = found.column
        if column.role != "input":  # Its categories would be training rows in a saved model.
            kind = column.kind if column.is_ordered else "text"
            column = Column(
                column.name, "id" if column.role == "id" else kind, column.role, column.reason
            )
        columns[index] = column
    if separator:
        columns[targets[0]] = replace(columns[targets[0]], reason="split into one target per label")
    else:
        for index, found in zip(targets, answers, strict=True):
            columns[index] = found.column
    while len(columns) > len(table.names) - table.padding and columns[-1].reason == "empty":
        columns.pop()
    made = [found.column for found in answers if separator]
    return Layout((*columns, *made), table.has_header, separator, table.encoding, table.subheader)


def _side_by_side(columns: list[Floats]) -> Floats:
    """Like `np.column_stack`, in blocks that fit the cache."""
    values = np.empty((len(columns[0]), len(columns)))
    for first in range(0, len(values), 4096):
        rows = slice(first, first + 4096)
        values[rows] = np.array([column[rows] for column in columns]).T
    return values

"""The first card for a table: how it was read, and the choices that change that."""

import asyncio
from functools import partial
from typing import Any

from nicegui import ui

from wirebrain.data.tables import Column
from wirebrain.data.tables.layout import KINDS
from wirebrain.errors import counted
from wirebrain.messages import options_in
from wirebrain.model.options import TABLE_FILE
from wirebrain.studio.pages.data import recordings
from wirebrain.studio.pages.data.bench import DataBench
from wirebrain.studio.pages.data.uploads import Reading, read_table
from wirebrain.studio.parts import box, table, text
from wirebrain.studio.reading_options import GUESS, option_fields
from wirebrain.studio.view import View, select
from wirebrain.studio.wording import CONTROLS, TASKS, for_page

MOST_COLUMNS_SHOWN, MOST_NOTICES = 100, 8


def _about(column: Column) -> str:
    if column.role not in ("input", "target"):
        return f"left out: {column.reason}" if column.reason else column.role
    kind = (
        counted(len(column.categories), "category", "categories")
        if column.kind == "category"
        else column.kind
    )
    return "target, " * (column.role == "target") + kind + ", with gaps" * column.has_gaps


def table_card(view: View, bench: DataBench, reading: Reading) -> None:
    choices, data = reading.choices, reading.data
    ignored, kinds = choices.get("ignore", []), choices.get("kinds", {})
    target = next(iter(bench.target), choices.get("target"))
    columns = {each.name: each for each in data.columns} if data else {}

    async def choose(**changes: Any) -> None:
        read = await asyncio.to_thread(read_table, bench.store, reading.upload, choices | changes)
        if bench.reading == reading:
            with bench.changing():
                bench.reading = read

    def choose_target(name: str) -> object:
        return choose(
            target=name,
            task=None,
            ignore=[each for each in ignored if each != name],
            kinds={each: kind for each, kind in kinds.items() if each != name},
        )

    async def split(column: str) -> None:
        asked = choices | {"target": target, "recording": column}
        classes = await asyncio.to_thread(recordings.split, bench.store, reading.upload, asked)
        if bench.reading == reading:
            with bench.changing():
                bench.clear(bench.name)
                for each in classes.items():
                    bench.add_pictures(*each)

    def kind_field(name: str) -> None:
        def put(kind: str) -> object:
            return choose(kinds={n: k for n, k in (kinds | {name: kind}).items() if k != GUESS})

        about = _about(columns[name]) if name in columns else kinds.get(name, GUESS)
        if name == target or name in ignored:
            text(about if name in columns else "")
            return
        widget = ui.select([GUESS, *KINDS]).props("dense borderless options-dense")
        widget.props.update({"display-value": about, "aria-label": f"Read {name} as"})
        view.field(widget.classes("kind"), lambda: kinds.get(name, GUESS), put)

    size = f"{counted(len(data.batch), 'row')}, " if data else ""
    text(reading.upload[0], "title")
    text(size + counted(len(reading.names), "column"), "muted")
    with box("fields filling").style("--field: 150px"):
        named = target if target in reading.names else None
        view.select(CONTROLS["target"], reading.names, lambda: named, choose_target)
        if target:
            task = choices.get("task")
            if data:
                task = "classify" if data.targets[0].classes else "regress"
            view.select(CONTROLS["task"], TASKS, lambda: task, lambda task: choose(task=task))
        leave = select(CONTROLS["ignore"], [n for n in reading.names if n != target], many=True)
        view.field(leave, lambda: list(ignored), lambda names: choose(ignore=names))
    if not target:
        text("First choose the column that the model should predict from the others.", "hint")
    notices = reading.notices[:MOST_NOTICES]
    for notice in notices:
        text(for_page(notice), "notice")
    is_needed = bool(TABLE_FILE.keys() & set(choices).union(*map(options_in, notices)))
    with ui.expansion("Reading options", value=is_needed).props("dense").classes("options"):
        option_fields(view, reading.sheets, choices, lambda name, value: choose(**{name: value}))
        if target:
            view.select(
                "Cut into recordings by",
                [n for n in reading.names if n != target],
                lambda: None,
                split,
            )
    table(
        ["Column", CONTROLS["kinds"], "First values"],
        [
            [name, partial(kind_field, name), ", ".join(row[index] for row in reading.preview)]
            for index, name in enumerate(reading.names[:MOST_COLUMNS_SHOWN])
        ],
    )
    if more := len(reading.names[MOST_COLUMNS_SHOWN:]):
        text(f"and {counted(more, 'more column')}", "hint")

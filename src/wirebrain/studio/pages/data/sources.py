"""The first card: the table as it was read, or the classes with their pictures."""

import asyncio
import base64
from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from wirebrain.data.tables import Column
from wirebrain.errors import DataError, counted
from wirebrain.studio.components import Drop, Pad, Upload
from wirebrain.studio.controls import files_from, open_model, read_model
from wirebrain.studio.pages.data import uploads
from wirebrain.studio.pages.data.bench import DataBench
from wirebrain.studio.parts import box, table, text
from wirebrain.studio.view import View, select

MODEL_FILES = (".brain", ".xml", ".net")
MOST_COLUMNS_SHOWN, MOST_CLASSES_SHOWN, THUMBNAILS = 100, 60, 5
TASKS = {"classify": "a class", "regress": "a number"}


async def take_files(view: View, bench: DataBench, files: list[Upload]) -> None:
    """Read first and ask second, so that a bad file never costs any work."""
    name, content = files[0]
    if len(files) == 1 and name.lower().endswith(MODEL_FILES):
        return await open_model(view, await read_model(files[0]), name)
    reading, classes, notice = None, dict[str, list[bytes]](), ""
    if len(files) == 1 and not await asyncio.to_thread(uploads.is_picture, content):
        reading = await asyncio.to_thread(uploads.read_table, bench.store, files[0], {})
    else:
        classes, notice = await asyncio.to_thread(uploads.by_folder, files)
    if await view.may_replace("The new data"):
        with bench.changing():
            bench.clear(name.partition("/")[0])
            bench.reading = reading
            for each in classes.items():
                bench.add_pictures(*each)
        if notice:
            view.complain(notice)


def welcome(view: View, bench: DataBench) -> None:
    def draw() -> None:
        bench.clear("drawings")
        bench.add_class()
        bench.add_class()

    async def sample() -> None:
        await take_files(view, bench, [await asyncio.to_thread(uploads.sample_table)])

    hint = (
        "CSV, Excel or Parquet; a folder with a subfolder of pictures for each class; or a model. "
        "Nothing leaves this computer."
    )
    drop = Drop("Drop a table or a folder of pictures", hint, many=True).classes("welcome")
    files_from(view, drop, partial(take_files, view, bench))
    with box("row centred"):
        view.button("Draw your own classes", draw, "gesture")
        view.button("Try a sample table", sample, "o_table_chart", edits=False)


def _about(column: Column) -> str:
    if column.role not in ("input", "target"):
        return f"left out: {column.reason}" if column.reason else column.role
    kind = (
        counted(len(column.categories), "category", "categories")
        if column.categories
        else column.kind
    )
    return kind + ", with gaps" * column.has_gaps


def table_card(view: View, bench: DataBench, reading: uploads.Reading) -> None:
    async def choose(**changes: Any) -> None:
        choices = reading.choices | changes
        read = await asyncio.to_thread(uploads.read_table, bench.store, reading.upload, choices)
        if bench.reading is reading:
            with bench.changing():
                if "task" in changes:  # they answered another question
                    bench.corrections = []
                bench.reading = read

    def chooser(widget: Any, change: Any) -> None:
        handle = view.action(lambda value: choose(**change(value)), edits=False)
        widget.on_value_change(lambda event: handle(event.value))

    material, ignored = reading.material, reading.choices.get("ignore", [])
    layout = material and material.layout
    target = next(iter(bench.target), reading.choices.get("target"))
    size = f"{counted(len(material.batch), 'row')}, " if material else ""
    text(reading.upload[0], "title")
    text(size + counted(len(reading.names), "column"), "muted")
    with box("fields").style("--field: 150px"):
        chooser(
            select("Column to predict", reading.names, target if target in reading.names else None),
            lambda name: {
                "target": name,
                "task": None,
                "ignore": [n for n in ignored if n != name],
            },
        )
        if layout:
            task = "classify" if layout.targets[0].categories else "regress"
            chooser(select("As", TASKS, task), lambda task: {"task": task})
        others = [name for name in reading.names if name != target]
        leave = ui.select(others, label="Leave out", value=list(ignored), multiple=True)
        chooser(leave.props("dense outlined options-dense"), lambda names: {"ignore": names})
    for notice in [reading.problem] * bool(reading.problem) + (
        material.notices[:8] if material else []
    ):
        text(notice, "notice")
    columns = {each.name: each for each in layout.columns} if layout else {}
    rows = [
        [
            name,
            *(
                ["target, " * (name == target) + _about(columns[name])]
                if name in columns
                else [""] * bool(layout)
            ),
            ", ".join(row[index] for row in reading.preview),
        ]
        for index, name in enumerate(reading.names[:MOST_COLUMNS_SHOWN])
    ]
    table(["column", *["read as"] * bool(layout), "first values"], rows)
    if more := len(reading.names[MOST_COLUMNS_SHOWN:]):
        text(f"and {counted(more, 'more column')}", "hint")


class Easel:
    """A pad, with the last picture that it sent."""

    def __init__(self, view: View, on_change: Any = lambda: None) -> None:
        self.picture: bytes | None = None
        self._on_change = on_change
        self._pad = view.on(
            Pad(), "drawn", lambda data: self.put(base64.b64decode(data)), edits=False
        )

    def put(self, picture: bytes | None) -> None:
        self.picture = picture
        self._on_change()

    def clear(self) -> None:
        self._pad.run_method("clear")
        self.put(None)


def classes_card(view: View, bench: DataBench) -> None:
    def add_drawing(name: str) -> None:
        if easel.picture is None:
            raise DataError("Draw something on the pad first.")
        bench.add_pictures(name, [easel.picture])
        bench.has_own_examples = True
        easel.clear()

    async def add_files(name: str, files: list[Upload]) -> None:
        pictures, notice = await asyncio.to_thread(uploads.pictures_among, files)
        with bench.changing():
            bench.add_pictures(name, [content for _, content in pictures])
        if notice:
            view.complain(notice)

    def thumbnails(name: Callable[[], str]) -> None:
        for key in bench.classes[name()][: -THUMBNAILS - 1 : -1]:
            remove = view.action(partial(lambda key: bench.classes[name()].remove(key), key))
            with box(tag="button").props('title="Remove this picture"').on("click", remove, []):
                source = uploads.thumbnail(bench.pictures[key])
                box(tag="img").props.update(src=source, alt="Remove this picture")

    def group(index: int) -> None:
        def name() -> str:
            return list(bench.classes)[index]

        with box("group"):
            with box("row even"):
                named = ui.input().props('dense borderless debounce=600 aria-label="Class name"')
                view.field(named, name, lambda new: bench.rename_class(name(), new))
                view.text(lambda: f"{len(bench.classes[name()]):,}", "muted").style("flex: none")
                view.button(
                    "Remove the class", lambda: bench.classes.pop(name()), "delete_outline", "icon"
                )
            view.part(
                lambda: bench.classes[name()][-THUMBNAILS:],
                lambda: thumbnails(name),
                "thumbs",
            )
            with box("row tight"):
                view.button("Add the drawing", lambda: add_drawing(name()), "add")
                files_from(
                    view,
                    Drop("Pictures", many=True, icon="o_image"),
                    lambda f: add_files(name(), f),
                )

    async def download() -> None:
        archive = await asyncio.to_thread(uploads.zipped, bench.by_class())
        ui.download.content(archive, f"{bench.name}.zip")

    def groups() -> None:
        for index in range(min(len(bench.classes), MOST_CLASSES_SHOWN)):
            group(index)
        if (more := len(bench.classes) - MOST_CLASSES_SHOWN) > 0:
            text(f"and {counted(more, 'more class', 'more classes')}", "hint")

    with box("collect"):
        with box("stack"):
            easel = Easel(view)
            text("Draw an example, then add it to its class. Five of each is a good start.", "hint")
            with box("row apart"):
                view.button("Clear", easel.clear, "o_backspace", "quiet", edits=False)
                view.button("New class", bench.add_class, "add", "quiet")
            view.button("Download the pictures", download, "download", "quiet", edits=False)
        view.part(lambda: len(bench.classes), groups, "stack classes")

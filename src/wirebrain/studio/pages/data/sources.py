"""The first card: taking files, and the classes with their pictures."""

import asyncio
import base64
from collections.abc import Callable
from functools import partial
from typing import Any

from nicegui import ui

from wirebrain.errors import DataError, counted
from wirebrain.studio.components import Drop, Pad, Upload
from wirebrain.studio.controls import files_from, open_model, read_model
from wirebrain.studio.pages.data import uploads
from wirebrain.studio.pages.data.bench import DataBench
from wirebrain.studio.parts import box, text
from wirebrain.studio.reading_options import read_or_ask
from wirebrain.studio.view import View

MODEL_FILES = (".brain", ".xml", ".net")
MOST_CLASSES_SHOWN, THUMBNAILS = 60, 5


async def take_files(view: View, bench: DataBench, files: list[Upload]) -> None:
    """Read first and ask second, so that a bad file never costs any work."""
    name = files[0][0]
    if len(files) == 1 and name.lower().endswith(MODEL_FILES):
        await open_model(view, await read_model(files[0]), name)
        return
    reading, classes, notice = None, dict[str, list[bytes]](), ""
    if table := await asyncio.to_thread(uploads.as_table, files):
        read = partial(uploads.read_table, bench.store, table)
        if not (reading := await read_or_ask(view, table, read)):
            return
    else:
        classes, notice = await asyncio.to_thread(uploads.by_class, files)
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
        "CSV, Excel, JSON or Parquet; a folder or zip with a subfolder of pictures for each class; "
        "or a model. Nothing leaves this computer."
    )
    drop = Drop("Drop a table or a folder of pictures", hint, many=True).classes("welcome")
    files_from(view, drop.props("anywhere"), partial(take_files, view, bench))
    with box("row centred"):
        view.button("Draw your own classes", draw, "gesture")
        view.button("Try a sample table", sample, "o_table_chart", edits=False)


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

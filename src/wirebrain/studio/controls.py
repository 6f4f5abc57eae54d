"""What the working pages share: the bar, the guide's note, and files in and out."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from nicegui import ui

from wirebrain import formats
from wirebrain.formats.exporting import EXPORTS
from wirebrain.model.model import Model
from wirebrain.studio.components import Drop, Upload
from wirebrain.studio.frame import PAGES
from wirebrain.studio.parts import box, button, tagged, text
from wirebrain.studio.store import file_name
from wirebrain.studio.view import Get, View

# Models on their way to another page, which asks before it lets one replace its work.
offers: dict[str, tuple[Model, str]] = {}


class Note(NamedTuple):
    """What to notice now and, perhaps, a button that sets up what to try next."""

    text: str
    offer: str = ""
    is_success: bool = False


def heading(view: View) -> None:
    bench = view.bench
    with box("heading"):
        with box():
            tagged("h1", PAGES[bench.page].title)
            text(PAGES[bench.page].sentence, "muted")
        with box("row tight"):
            _undo_buttons(view)
            _save_buttons(view)


def _undo_buttons(view: View) -> None:
    bench = view.bench
    undo = view.button("Undo", bench.undo, "undo", "icon", edits=False)
    redo = view.button("Redo", bench.redo, "redo", "icon", edits=False)
    view.watch(undo, lambda: bool(bench.past), undo.set_enabled)
    view.watch(redo, lambda: bool(bench.future), redo.set_enabled)

    for event, work in ("undo", bench.undo), ("redo", bench.redo):  # the keys, from page.js
        ui.on(event, partial(lambda handle: handle(), view.action(work, edits=False)))


def _save_buttons(view: View) -> None:
    bench = view.bench

    def twin(model: Model, stem: str) -> tuple[Model, str]:
        return formats.from_bytes(formats.to_bytes(model, "twin.brain"), stem), stem

    async def download(extension: str) -> None:
        # The original may go on learning while this one is written.
        model, stem = twin(*bench.to_save())
        if extension == ".brain":
            bench.mark_saved()
            bench.changed()
        name = stem + extension
        ui.download.content(await asyncio.to_thread(formats.to_bytes, model, name), name)

    def to_editor() -> None:
        offers["editor"] = twin(*bench.to_edit())
        ui.navigate.to("/editor")

    def item(title: str, hint: str, work: Get) -> None:
        handle = view.action(work, edits=False)
        with ui.menu_item(on_click=lambda: handle()).classes("export").props("role=menuitem"):
            text(title)
            text(hint, "muted")

    view.button("Save", partial(download, ".brain"), "download", edits=False)
    with button("Export", None).props("icon-right=expand_more"), ui.menu():
        item("XML", "to read and edit", partial(download, ".xml"))
        for extension, export in EXPORTS.items():
            item(export.title, export.purpose, partial(download, extension))
        if bench.page != "editor":
            ui.separator()
            item("Brain editor", "open a copy there", to_editor)


@contextmanager
def bar(
    view: View, reset: tuple[str, Get], step: tuple[str, Get], count: tuple[str, Get]
) -> Iterator[None]:
    """Reset, play, step and a count, followed by the page's own settings."""
    bench = view.bench

    def start_again() -> None:
        bench.pause()
        reset[1]()

    def play_looks() -> dict[str, Any]:
        icon, label = ("pause", "Pause") if bench.is_playing else ("play_arrow", "Play")
        return {"icon": icon, "aria-label": label, "title": None}

    with box("card bar"):
        with box("transport"):
            view.button(reset[0], start_again, "replay", "icon")
            play = view.button("Play", bench.play_or_pause, "play_arrow", "icon play", edits=False)
            view.props(play, play_looks)
            view.hold_button(*step, "skip_next")
            view.figure(count[0], lambda: f"{count[1]():,}", "count").props("data-testid=count")
        with box("row settings"):
            yield


def guide(view: View, note: Callable[[], Note], take_offer: Callable[[str], object]) -> None:
    def show(now: Note) -> None:
        words.text, offer.text, offer.visible = now.text, now.offer, bool(now.offer)
        icon.name = "check_circle" if now.is_success else "o_lightbulb"
        strip.props["data-success"] = now.is_success

    with box("guide").props("role=status") as strip:
        icon, words = ui.icon("o_lightbulb"), text("")
        offer = view.button("", lambda: take_offer(offer.text)).props("icon-right=arrow_forward")
    view.watch(strip, note, show)


def legend(low: str = "-1", high: str = "+1") -> None:
    with box("legend"):
        text(low)
        box("ramp")
        text(high)


def files_from(view: View, drop: Drop, take: Callable[[list[Upload]], object]) -> Drop:
    """`take` makes its own changes, so that it can read and ask first."""
    drop.on("refused", lambda event: view.complain(str(event.args)))
    return view.on(drop, "dropped", lambda _: drop.files and take(drop.take()), edits=False)


async def open_model(view: View, model: Model, name: str) -> None:
    if await view.may_replace(f'"{name}"'):
        with view.bench.changing():
            view.bench.open(model, name)


async def read_model(upload: Upload) -> Model:
    return await asyncio.to_thread(formats.from_bytes, upload[1], upload[0])


def stem_of(name: str) -> str:
    """A file's name without its folder and extension, made fit to name a download."""
    return file_name(PurePosixPath(name).stem)

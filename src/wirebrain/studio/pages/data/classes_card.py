"""The first card for pictures: the classes, and every picture in them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from nicegui import ui

from wirebrain.errors import DataError
from wirebrain.studio.components import Drop, Upload
from wirebrain.studio.controls import files_from
from wirebrain.studio.pages.data import uploads
from wirebrain.studio.pages.data.bench import SMALL_NET, DataBench
from wirebrain.studio.pages.data.camera import Camera
from wirebrain.studio.pages.data.sources import Easel
from wirebrain.studio.parts import box, button, text
from wirebrain.studio.view import View
from wirebrain.studio.wording import CONTROLS

CLASSES_AT_ONCE, THUMBNAILS, PICTURES_AT_ONCE = 40, 5, 32
KINDS = {
    "guess": "guess",
    "drawing": "drawings: shape alone",
    "photograph": "photographs",
    SMALL_NET: "photographs: a small net",
}
HOW_TO_DRAW = "Draw an example, then add it to its class. Five of each is a good start."
HOW_TO_RECORD = (
    "Hold a class's button while you move its thing about. Record each class two or three times, "
    "in other places or light, to get a score. Frames stay on this computer."
)


def _image(bench: DataBench, key: str) -> None:
    name = bench.file_names.get(key, "A drawing")
    box(tag="img").props.update(src=uploads.thumbnail(bench.pictures[key]), alt=name, title=name)


@dataclass
class _Pager:
    """Which `size` of `count()` things are in sight."""

    view: View
    size: int
    count: Callable[[], int]
    wanted: int = 0

    @property
    def first(self) -> int:
        """The one `wanted`, unless that page has emptied."""
        return min(self.wanted, max(self.count() - 1, 0) // self.size * self.size)

    def _turn(self, first: int) -> None:
        self.wanted = first
        self.view.refresh()

    def buttons(self, what: str) -> None:
        first, size, count = self.first, self.size, self.count()

        def turning(label: str, to: int, icon: str) -> ui.button:
            return self.view.button(label, partial(self._turn, to), icon, "icon", edits=False)

        if count > size:
            with box("row tight centred"):
                back = turning(f"Earlier {what}", first - size, "chevron_left")
                text(f"{first + 1:,} to {min(first + size, count):,} of {count:,}", "muted")
                on = turning(f"Later {what}", first + size, "chevron_right")
                back.enabled, on.enabled = first > 0, first + size < count


def browse(view: View, bench: DataBench, name: str) -> None:
    pager = _Pager(view, PICTURES_AT_ONCE, lambda: len(bench.classes.get(name, [])))

    def shown_keys() -> list[str]:
        return bench.classes.get(name, [])[pager.first : pager.first + pager.size]

    def build() -> None:
        with box("gallery"):
            for key in shown_keys():
                with box():
                    _image(bench, key)
                    text(shown := bench.file_names.get(key, "a drawing"), "hint")
                    remove = partial(bench.remove_picture, name, key)
                    view.button(f"Remove {shown}", remove, "delete_outline", "icon")
        pager.buttons(f"{bench.noun}s")

    with view.dialog(name, "wide") as dialog:
        view.part(lambda: (pager.first, pager.count(), shown_keys()), build)
        with box("row end"):
            button("Close", dialog.close, kind="primary")


def _group(view: View, bench: DataBench, easel: Easel | None, camera: Camera, index: int) -> None:
    def name() -> str:
        return list(bench.classes)[index]

    def add_drawing() -> None:
        if not easel or easel.picture is None:
            raise DataError("Draw something on the pad first.")
        bench.add_pictures(name(), [("", easel.picture)])
        easel.clear()

    async def add_files(files: list[Upload]) -> None:
        chosen = name()
        among = uploads.recordings_among if bench.has_recordings else uploads.pictures_among
        pictures, notice = await asyncio.to_thread(among, files)
        with bench.changing():
            bench.add_pictures(chosen, pictures)
        if notice:
            view.complain(notice)

    def thumbnails() -> None:
        if keys := bench.classes[name()]:
            show = view.action(lambda: browse(view, bench, name()), edits=False)
            with box("thumbs", "button").on("click", show, []) as made:
                made.props.update({"aria-label": f"See all of {name()}", "title": "See all"})
                for key in keys[: -THUMBNAILS - 1 : -1]:
                    _image(bench, key)
                text("See all", "more")

    with box("group"):
        with box("row even"):
            named = ui.input().props('dense borderless debounce=600 aria-label="Class name"')
            view.typed(named, f"class {index}", name, lambda new: bench.rename_class(name(), new))
            view.text(lambda: f"{len(bench.classes[name()]):,}", "muted").style("flex: none")
            view.button(
                "Remove the class", lambda: bench.classes.pop(name()), "delete_outline", "icon"
            )
        view.part(lambda: (name(), bench.classes[name()][-THUMBNAILS:]), thumbnails)
        with box("row tight"):
            if bench.has_recordings:
                files_from(view, Drop("Recordings", many=True, icon="show_chart"), add_files)
                return
            if camera.is_on:
                camera.shutter(lambda frame: bench.add_frame(name(), frame))
            else:
                view.button("Add the drawing", add_drawing, "add")
            files_from(view, Drop("Pictures", many=True, icon="o_image"), add_files)


def classes_card(view: View, bench: DataBench, camera: Camera) -> None:
    pager = _Pager(view, CLASSES_AT_ONCE, lambda: len(bench.classes))

    def add_class() -> None:
        bench.add_class()
        pager.wanted = len(bench.classes)
        ui.run_javascript(
            "setTimeout(() => { const last = [...document.querySelectorAll('.group')].at(-1);"
            "last.scrollIntoView({block: 'nearest'}); last.querySelector('input').select() }, 100)"
        )

    async def download() -> None:
        files = {name: bench.files_of(name) for name, keys in bench.classes.items() if keys}
        if not files:
            raise DataError("There are no pictures yet. Draw or add some first.")
        ui.download.content(await asyncio.to_thread(uploads.zipped, files), f"{bench.name}.zip")

    def groups() -> None:
        for index in range(len(bench.classes))[pager.first :][:CLASSES_AT_ONCE]:
            _group(view, bench, easel, camera, index)
        pager.buttons("classes")

    def set_kind(kind: str) -> None:
        bench.picture_kind = None if kind == "guess" else kind

    def tools() -> None:
        if camera.is_on:
            camera.viewfinder()
        text(HOW_TO_RECORD if camera.is_on else HOW_TO_DRAW, "hint")
        with box("row apart"):
            if easel and not camera.is_on:
                view.button("Clear", easel.clear, "o_backspace", "quiet", edits=False)
            view.button("New class", add_class, "add", "quiet")
            camera.switch()

    easel: Easel | None = None
    if bench.has_recordings:
        view.part(lambda: (len(bench.classes), pager.first), groups, "stack classes plots")
        with box("row apart"):
            view.button("New class", add_class, "add", "quiet")
            view.button("Download the recordings", download, "download", "quiet", edits=False)
        return
    with box("collect"):
        with box("stack"):
            with view.only_if(box("stack"), lambda: not camera.is_on):
                easel = Easel(view)
            view.part(lambda: camera.is_on, tools)
        view.part(lambda: (len(bench.classes), pager.first, camera.is_on), groups, "stack classes")
    with box("row even"):
        view.select(CONTROLS["pictures"], KINDS, lambda: bench.picture_kind or "guess", set_kind)
        view.button("Download the pictures", download, "download", "quiet", edits=False)

"""The first card: taking files, and the pad to draw on."""

import asyncio
import base64
from functools import partial
from typing import Any

from wirebrain.model.model import Model
from wirebrain.studio.components import Drop, Pad, Upload
from wirebrain.studio.controls import files_from, open_model, read_model
from wirebrain.studio.pages.data import uploads
from wirebrain.studio.pages.data.bench import DataBench
from wirebrain.studio.pages.data.camera import Camera
from wirebrain.studio.pages.data.uploads import Reading
from wirebrain.studio.parts import box
from wirebrain.studio.reading_options import Choices, read_or_ask
from wirebrain.studio.view import View

MODEL_FILES = (".brain", ".xml", ".net")


def is_model(files: list[Upload]) -> bool:
    return len(files) == 1 and files[0][0].lower().endswith(MODEL_FILES)


async def take_files(view: View, bench: DataBench, files: list[Upload]) -> None:
    """Read first and ask second, so that a bad file never costs any work."""
    name = files[0][0]
    if is_model(files):
        await open_model(view, await read_model(files[0]), name)
        return
    opened = bench.result if not bench.has_data else None
    reading, classes, notice = None, dict[str, list[Upload]](), ""
    if table := await asyncio.to_thread(uploads.as_table, files):
        usual = uploads.choices_for(opened.model) if opened else {}

        def read(choices: Choices) -> Reading:
            return uploads.read_table(bench.store, table, usual | choices)

        if not (reading := await read_or_ask(view, table, read)):
            return
    else:
        classes, notice = await asyncio.to_thread(uploads.by_class, files)
        classes = uploads.with_names_of(opened.model.targets[0].classes if opened else (), classes)
    goes_on = opened is not None and await asyncio.to_thread(
        _are_its_data, bench, opened.model, reading, classes
    )
    if goes_on and bench.result is opened and not bench.has_data:
        with bench.changing():
            _put(bench, reading, classes)
            bench.adopt_data()
    elif await view.may_replace("The new data"):
        with bench.changing():
            bench.clear(name.partition("/")[0])
            _put(bench, reading, classes)
        if opened:
            notice += " The model did not learn from this data, so it is closed. Undo reopens it."
    if notice:
        view.complain(notice.strip())


def _are_its_data(
    bench: DataBench, model: Model, reading: Reading | None, classes: dict[str, list[Upload]]
) -> bool:
    has_its_classes = bool(reading) or set(model.targets[0].classes) == set(classes)
    return has_its_classes and uploads.fits(bench.store, model, reading)


def _put(bench: DataBench, reading: Reading | None, classes: dict[str, list[Upload]]) -> None:
    bench.reading = reading
    for each in classes.items():
        bench.add_pictures(*each)


def welcome(view: View, bench: DataBench, camera: Camera) -> None:
    def begin(with_camera: bool) -> None:
        camera.is_on = with_camera
        bench.clear("camera" if with_camera else "drawings")
        bench.add_class()
        bench.add_class()

    async def sample() -> None:
        await take_files(view, bench, [await asyncio.to_thread(uploads.sample_table)])

    hint = (
        "CSV, Excel, JSON or Parquet; a folder or zip with a subfolder of pictures or sensor "
        "recordings for each class; or a model. Nothing leaves this computer."
    )
    drop = Drop("Drop a table or a folder of pictures", hint, many=True).classes("welcome")
    files_from(view, drop.props("anywhere"), partial(take_files, view, bench))
    with box("row centred"):
        view.button("Draw your own classes", partial(begin, False), "gesture")
        view.button("Use the camera", partial(begin, True), "o_photo_camera")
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

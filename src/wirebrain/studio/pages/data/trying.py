"""The last card: the model's answer to a row or a picture, and the way to correct it."""

import asyncio
from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from wirebrain.data.tables import Column
from wirebrain.data.tables.cells import spell
from wirebrain.data.tables.texts import texts_of
from wirebrain.errors import DataError, counted
from wirebrain.model.kinds.inputs import PictureInputs, SeriesInputs
from wirebrain.model.model import Model
from wirebrain.studio.components import Drop, Upload
from wirebrain.studio.controls import files_from
from wirebrain.studio.pages.data.answers import answer_files
from wirebrain.studio.pages.data.bench import DataBench, Row
from wirebrain.studio.pages.data.camera import Camera
from wirebrain.studio.pages.data.recordings import named_as_table
from wirebrain.studio.pages.data.sources import Easel, is_model, take_files
from wirebrain.studio.pages.data.uploads import is_picture, thumbnail
from wirebrain.studio.pages.data.verdict import MOST_TARGETS, Verdict, verdict_on
from wirebrain.studio.parts import box, text
from wirebrain.studio.view import View, select
from wirebrain.studio.wording import CONTROLS

MOST_FIELDS, MOST_CHANCES, MOST_CHIPS = 100, 4, 8
SECONDS_A_DAY = 86_400


def _cell(column: Column, value: float, row: Any = None) -> Any:
    """A value as the reader holds it, in the form that a person would give it."""
    if np.isnan(value) or (column.kind == "category" and value < 0):
        return None
    if column.is_hashed:
        return texts_of(row)[value].written
    if column.kind == "list":
        return column.ticked(value)
    if column.kind == "date":
        return str(np.datetime64(round(value * SECONDS_A_DAY), "s")).removesuffix("T00:00:00")
    return column.categories[int(value)] if column.categories else column.as_written(value)


def _inputs(columns: tuple[Column, ...]) -> list[Column]:
    return [column for column in columns if column.role == "input"]


class Trial:
    """What a tab is trying out. It outlasts the model, so that a correction shows its effect."""

    def __init__(self, view: View, bench: DataBench, camera: Camera) -> None:
        self.view, self.bench, self.camera = view, bench, camera
        self.example: Row | Upload | None = None
        self._asked: object = None  # what the example belongs to
        self._row_number = self._frames = self._frame_shown = 0
        self._made_for = ""  # the question that the model answers, whatever is asked since

    def show(self) -> None:
        def key() -> object:
            encoder = self.bench.result and self.bench.result.model.encoder
            if not encoder:
                return None
            if not encoder.columns:
                return self._subject(), self.camera.is_on
            return (
                self._subject(),
                self.bench.is_stale,
                [c.categories for c in _inputs(encoder.columns)],
            )

        self.view.part(key, self._build)

    def _subject(self) -> object:
        """While this stays the same, so can the example that is being tried."""
        encoder, bench = self._model.encoder, self.bench
        columns = [(c.name, c.kind, c.role) for c in encoder.columns]
        self._made_for = self._made_for if bench.is_stale else bench.question
        return encoder.about, columns, bench.name, self._made_for

    @property
    def _model(self) -> Model:
        return self.bench.to_save()[0]

    def _build(self) -> None:
        earlier, self.example = self.example, None
        if not self.bench.result:
            text("Once there is a model, try it here and correct its mistakes.", "empty")
            return
        encoder = self._model.encoder
        if isinstance(encoder.inputs, PictureInputs):
            self._picture(encoder.inputs.are_ink)
            self._answer()
        elif isinstance(encoder.inputs, SeriesInputs):
            self._recording()
            self._answer()
        else:
            self._answer()
            is_same = self._asked == self._subject() and isinstance(earlier, dict)
            self._asked = self._subject()
            self._form(_inputs(encoder.columns), earlier if is_same else None)  # type: ignore[arg-type]
        self.view.part(lambda: self._model.targets[0].classes, self._correction)
        self.view.part(lambda: list(self.bench.corrections), self._corrections, "stack corrections")
        many = "a file of rows" if encoder.columns else f"{encoder.noun}s"
        drop = Drop(f"Answer {many}", many=True, icon="o_checklist").props("card")
        drop.props["folders"] = not encoder.columns
        files_from(self.view, drop, self._take)

    async def _take(self, files: list[Upload]) -> None:
        """Whatever is dropped on this card is to be answered, and replaces nothing."""
        if is_model(files):
            await take_files(self.view, self.bench, files)
        elif len(files) == 1 and self._is_one_example(*files[0]):
            self.camera.is_on = False
            self.view.refresh()
            self._try_file(files[0])
        else:
            await answer_files(self.view, self._model, files)

    def _is_one_example(self, name: str, content: bytes) -> bool:
        encoder = self._model.encoder
        if isinstance(encoder.inputs, SeriesInputs):
            return named_as_table(name) and not encoder.inputs.are_in_long_tables
        return not encoder.columns and is_picture(content)

    def _recording(self) -> None:
        def take(file: Upload) -> None:
            self._put(file)
            shown.props["src"], shown.visible = thumbnail(file[1]), True

        with box("row apart"):
            shown = box("thumb plot", "img").props('alt="The recording being tried"')
            shown.visible = False
            files_from(self.view, Drop("Try a recording", many=True, icon="show_chart"), self._take)
        self._try_file = take

    def _put(self, example: Row | Upload | None) -> None:
        self.example = example
        self._predict()

    def _picture(self, is_drawing: bool) -> None:
        def take(file: Upload) -> None:
            if easel:
                easel.clear()
            self._put(file)
            shown.props["src"], shown.visible = thumbnail(file[1]), True

        def drawn() -> None:
            shown.visible = False
            self._put(("", easel.picture) if easel and easel.picture else None)

        easel = Easel(self.view, drawn) if is_drawing and not self.camera.is_on else None
        if self.camera.is_on:
            self.camera.viewfinder(self._answer_frame)
        with box("row apart"):
            if easel:
                self.view.button("Clear", easel.clear, "o_backspace", "quiet", edits=False)
            shown = box("thumb", "img").props('alt="The picture being tried"')
            shown.visible = False
            files_from(self.view, Drop("Try a picture", many=True, icon="o_image"), self._take)
            self.camera.switch()
        self._try_file = take

    async def _answer_frame(self, frame: Upload) -> None:
        if self.bench.job or not self.bench.result:
            return
        self._frames = number = self._frames + 1
        verdict = await asyncio.to_thread(verdict_on, self._model, frame[1])
        if self.camera.is_on and number > self._frame_shown and not self._headline.is_deleted:
            self.example, self._frame_shown = frame, number
            self._show(verdict)

    def _form(self, inputs: list[Column], earlier: Row | None) -> None:
        row: Row = dict(earlier or dict.fromkeys(column.name for column in inputs))
        fields: dict[str, Any] = {}
        is_filling = False

        def edit(name: str, event: Any) -> None:
            row[name] = event.value
            if not is_filling:
                truth.text = ""
                self._put(dict(row))

        def fill(is_new: bool = True) -> None:
            nonlocal is_filling
            if (
                is_new
                and not self.bench.is_stale
                and (data := self.bench.reading and self.bench.reading.data)
            ):
                number = int(np.random.default_rng(self._row_number).integers(len(data.batch)))
                self._row_number += 1
                values = data.batch.raw[number]
                cells = zip(_inputs(data.columns), values, strict=True)
                row.update({c.name: _cell(c, value, values) for c, value in cells if c.name in row})
                target = next(column for column in data.columns if column.role == "target")
                said = _cell(target, data.batch.truth[number, 0])
                truth.text = f"In your table, this row's {target.name} is {said}."
            is_filling = True
            for name, widget in fields.items():
                options = getattr(widget, "options", None)
                is_unknown = (
                    options is not None and isinstance(row[name], str) and row[name] not in options
                )
                widget.value = row[name] = None if is_unknown else row[name]
            is_filling = False
            self._put(dict(row))

        def next_row() -> None:
            fill()
            self.view.refresh()

        with box("row even"):
            truth = text("", "hint")
            another = self.view.button("Another row", next_row, "o_casino", "quiet", edits=False)
            another.visible = self.bench.reading is not None and not self.bench.is_stale
        with box("fields scroll form"):
            for column in inputs[:MOST_FIELDS]:
                widget: Any
                if column.categories:
                    widget = select(column.name, column.categories, many=column.kind == "list")
                elif column.is_hashed:
                    widget = ui.textarea(column.name).style("grid-column: 1 / -1")
                    widget.props("dense outlined autogrow")
                else:  # numbers too are text, so that they are read just as in a file
                    widget = ui.input(column.name)
                    widget.props("dense outlined")
                    widget.props["suffix"] = column.unit if column.unit.isalpha() else ""
                fields[column.name] = widget.on_value_change(partial(edit, column.name))
        fill(is_new=earlier is None)

    def _question(self) -> str:
        if not self._model.encoder.columns:
            return ""
        return "Predicted " + ", ".join(
            target.name for target in self._model.targets[:MOST_TARGETS]
        )

    def _answer(self) -> None:
        self.view.text(self._question, "muted question")
        self._headline = text("", "headline").props("data-testid=answer role=status")
        self._remark = text("", "hint remark")
        self._chances = []
        with box("stack chances"):
            for _ in range(MOST_CHANCES):
                with box("chance") as line:
                    self._chances.append((line, text(""), box("meter"), text("", "figure")))
        self.view.watch(self._headline, lambda: self.bench.result, lambda _: self._predict())

    def _predict(self) -> None:
        example = self.example
        if isinstance(example, tuple):
            self._show(verdict_on(self._model, example[1]))
        elif example and any(value not in (None, "", []) for value in example.values()):
            self._show(verdict_on(self._model, example))
        else:
            self._show(Verdict("", "", []))

    def _show(self, verdict: Verdict) -> None:
        self._headline.text, self._remark.text, chances = verdict
        self._remark.visible = bool(verdict.remark) or self.camera.is_on  # which keeps its room
        for index, (line, name, meter, figure) in enumerate(self._chances):
            line.visible = index < len(chances)
            if line.visible:
                share, name.text = chances[index]
                figure.text = f"{share:.0%}"
                meter.style(f"--share: {share:.1%}")

    def _correction(self) -> None:
        target, *others = self._model.targets
        if others:
            return

        def correct() -> None:
            if self.bench.job:  # a double click
                return
            if self.example is None or not (answer := right.value.strip()):
                raise DataError("First give an example to try, and the answer that it should get.")
            self.bench.correct(self.example, answer, insists=insist.value)

        def empty(_: object) -> None:
            """Or else it would be taken for the answer to the next example."""
            right.value, insist.value = "", False

        with box("row even submits"):
            right = ui.input("It should be", autocomplete=list(target.classes)).props(
                "dense outlined"
            )
            learn = self.view.button("Learn that", correct, kind="submit", edits=False)
        with box("row tight chips"):
            for name in target.classes if len(target.classes) <= MOST_CHIPS else ():
                chip = self.view.button(name, partial(right.set_value, name), edits=False)
                chip.props["aria-label"] = f"It should be {name}"
        insist = ui.checkbox(CONTROLS["epochs"]).props(
            'dense title="Learn it even if it looks like a slip"'
        )
        insist.visible = not target.classes
        self.view.watch(learn, lambda: not self.bench.job, learn.set_enabled)
        self.view.watch(right, lambda: (self.bench.result, self._row_number), empty)

    def _corrections(self) -> None:
        name = self._model.targets[0].name if not self.bench.target else self.bench.target[0]
        if corrections := self.bench.corrections:
            text(counted(len(corrections), "correction"), "caption")
        for row in corrections:
            cells = ", ".join(spell(value) or "?" for key, value in row.items() if key != name)
            with box("row even"):
                said = text(f"{spell(row.get(name))} for {cells}", "hint")
                said.props["title"] = said.text
                remove = partial(self.bench.remove_correction, row)
                self.view.button("Remove the correction", remove, "close", "icon")

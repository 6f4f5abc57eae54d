"""The last card: the model's answer to a row or a picture, and the way to correct it."""

from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from wirebrain.data.tables import Column
from wirebrain.data.tables.texts import texts_of
from wirebrain.errors import DataError, WirebrainError
from wirebrain.messages import message_of
from wirebrain.model.kinds.inputs import PixelInputs
from wirebrain.model.model import Model
from wirebrain.studio.components import Drop, Upload
from wirebrain.studio.controls import files_from
from wirebrain.studio.pages.data.bench import DataBench, Row
from wirebrain.studio.pages.data.sources import Easel
from wirebrain.studio.pages.data.uploads import pictures_among, thumbnail
from wirebrain.studio.parts import box, text
from wirebrain.studio.view import View, select
from wirebrain.studio.wording import for_page

MOST_FIELDS, MOST_CHANCES, MOST_TARGETS = 100, 4, 6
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

    def __init__(self, view: View, bench: DataBench) -> None:
        self.view, self.bench = view, bench
        self.example: Row | bytes | None = None
        self._row_number = 0

    def show(self) -> None:
        def key() -> object:
            encoder = self.bench.result and self.bench.result.model.encoder
            return encoder and (encoder.about, [(c.name, c.kind) for c in _inputs(encoder.columns)])

        self.view.part(key, self._build)

    @property
    def _model(self) -> Model:
        return self.bench.to_save()[0]

    def _build(self) -> None:
        self.example = None
        if not self.bench.result:
            text("Once there is a model, try it here and correct its mistakes.", "empty")
            return
        encoder = self._model.encoder
        if isinstance(encoder.inputs, PixelInputs):
            self._picture(encoder.inputs.are_ink)
            self._answer()
        else:
            self._answer()
            self._form(_inputs(encoder.columns))
        self.view.part(lambda: self._model.targets, self._correction)

    def _put(self, example: Row | bytes | None) -> None:
        self.example = example
        self._predict()

    def _picture(self, is_drawing: bool) -> None:
        def take(files: list[Upload]) -> None:
            picture = pictures_among(files)[0][0][1]
            if easel:
                easel.clear()
            self._put(picture)
            shown.props["src"], shown.visible = thumbnail(picture), True

        def drawn() -> None:
            shown.visible = False
            self._put(easel.picture if easel else None)

        easel = Easel(self.view, drawn) if is_drawing else None
        with box("row apart thumbs"):
            if easel:
                self.view.button("Clear", easel.clear, "o_backspace", "quiet", edits=False)
            shown = box(tag="img").props('alt="The picture being tried"')
            shown.visible = False
            files_from(self.view, Drop("Try a picture", icon="o_image"), take)

    def _form(self, inputs: list[Column]) -> None:
        row: Row = dict.fromkeys(column.name for column in inputs)
        fields: dict[str, Any] = {}
        is_filling = False

        def edit(name: str, event: Any) -> None:
            row[name] = event.value
            if not is_filling:
                truth.text = ""
                self._put(dict(row))

        def fill() -> None:
            nonlocal is_filling
            if data := self.bench.reading and self.bench.reading.data:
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
                widget.value = row[name]
            is_filling = False
            self._put(dict(row))

        with box("row even"):
            truth = text("", "hint")
            another = self.view.button("Another row", fill, "o_casino", "quiet", edits=False)
            another.visible = self.bench.reading is not None
        with box("fields scroll form"):
            for column in inputs[:MOST_FIELDS]:
                widget: Any
                if column.categories:
                    widget = select(column.name, column.categories, many=column.kind == "list")
                elif column.is_hashed:
                    widget = ui.textarea(column.name).style("grid-column: 1 / -1")
                    widget.props("dense outlined autogrow debounce=150")
                else:  # numbers too are text, so that they are read just as in a file
                    widget = ui.input(column.name)
                    widget.props("dense outlined debounce=150")
                fields[column.name] = widget.on_value_change(partial(edit, column.name))
        fill()

    def _question(self) -> str:
        if not self._model.encoder.columns:
            return ""
        return "Predicted " + ", ".join(
            target.name for target in self._model.targets[:MOST_TARGETS]
        )

    def _answer(self) -> None:
        self.view.text(self._question, "muted question")
        self._headline = text("", "headline").props("data-testid=answer role=status")
        self._remark = text("", "hint")
        self._chances = []
        with box("stack chances"):
            for _ in range(MOST_CHANCES):
                with box("chance") as line:
                    self._chances.append((line, text(""), box("meter"), text("", "figure")))
        self.view.watch(self._headline, lambda: self.bench.result, lambda _: self._predict())

    def _predict(self) -> None:
        headline, remarks, chances = "", list[str](), list[tuple[float, str]]()
        if self.example is not None:
            try:
                found = self._model.predict(
                    [self.example], probabilities=True, notify=remarks.append
                )
                answer, targets = found.iloc[0], self._model.targets
                said = [
                    answer[f"prediction_{t.name}" if targets[1:] else "prediction"]
                    for t in targets[:MOST_TARGETS]
                ]
                headline = ", ".join(map(_spoken, said))
                if len(targets) == 1:
                    chances = [(answer[f"probability_{name}"], name) for name in targets[0].classes]
            except WirebrainError as error:
                remarks = [message_of(error)]
        self._headline.text, self._remark.text = headline, " ".join(map(for_page, remarks))
        self._remark.visible = bool(remarks)
        chances.sort(reverse=True)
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
            if self.example is None or right.value in (None, ""):
                raise DataError("First give an example to try, and the answer that it should get.")
            self.bench.correct(self.example, right.value)

        with box("row even"):
            right: Any = (
                ui.select(list(target.classes), label="It should be", new_value_mode="add-unique")
                if target.classes
                else ui.number("It should be")
            ).props("dense outlined")
            learn = self.view.button("Learn that", correct, edits=False)
        self.view.watch(learn, lambda: not self.bench.job, learn.set_enabled)


def _spoken(answer: Any) -> str:
    if isinstance(answer, float):
        return "None of these" if np.isnan(answer) else f"{answer:,.6g}"
    return "None of these" if answer is None else str(answer)

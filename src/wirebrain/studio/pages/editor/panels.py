"""The cards under the brain: its inputs, its thoughts over time, and the two ways to learn."""

from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from nicegui import ui

from wirebrain.brain import Layer, Neuron, checks
from wirebrain.brain.learn.explaining import MOST_DENDRITES_SHOWN, MOST_NEURONS_SHOWN
from wirebrain.errors import WirebrainError
from wirebrain.messages import message_of
from wirebrain.studio.components import CHART_COLOURS, Curves, Grid
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.pages.editor.inspector import Inspector
from wirebrain.studio.pages.editor.progress import cases_met
from wirebrain.studio.pages.editor.rows import numbers_in, spelt
from wirebrain.studio.parts import box, signed, table, text, typing_area
from wirebrain.studio.scene import MOST_UNFOLDED, name_of
from wirebrain.studio.view import View
from wirebrain.studio.wording import for_page

MOST_PAINTED, MOST_TYPED = 32 * 32, 4096
MOST_REPEATS = 10_000


def inputs(view: View, bench: EditorBench) -> None:
    def build() -> None:
        if not bench.brain.inputs:
            text("This brain has no input layer yet.", "hint")
        for layer in bench.brain.inputs:
            if len(layer) <= MOST_UNFOLDED:
                _sliders(view, bench, layer)
            elif layer.shape and layer.shape[2] == 1 and len(layer) <= MOST_PAINTED:
                _easel(view, bench, layer, layer.shape[1])
            else:
                _typed(view, bench, layer)

    view.part(
        lambda: [(layer, layer.path, layer.names, len(layer)) for layer in bench.brain.inputs],
        build,
    )
    view.only_if(
        view.text(partial(_about_scaling, bench), "hint prose"), lambda: not bench.model.is_bare
    ).props("data-testid=scaled")


def _about_scaling(bench: EditorBench) -> str:
    if bench.model.is_bare:
        return ""
    if not bench.is_scaled:
        return (
            "These are the numbers that the model makes of its data, and the outputs are not yet "
            'its answers. To try real examples, open it in "Your data".'
        )
    answers = ", ".join(f"{each:.6g}" for each in bench.answers()[:12])
    return (
        f"Answer: {answers}\n"
        "That and these inputs are in the data's units. The drawing shows them scaled."
    )


def progress(view: View, bench: EditorBench) -> None:
    def met() -> str:
        found = {"cases": cases_met(bench.brain)}
        with suppress(WirebrainError):
            found["examples"] = bench.examples_met()
        return ", ".join(f"{n.met:,} of {n.total:,} {what}" for what, n in found.items() if n)

    view.figure("Cycles", lambda: f"{bench.cycles:,}", "tally").props("data-testid=cycles")
    with box("tally") as holder:
        text("Met", "caption")
        shown = text("", "figure").props("data-testid=met")

    def show(words: str) -> None:
        shown.text, holder.visible = words, bool(words)

    view.watch(holder, met, show)


def advice(view: View, bench: EditorBench) -> None:
    def words() -> str:
        if bench.is_all_frozen:
            return (
                'Every layer is frozen, so nothing can learn. Choose one, and switch "Frozen" off.'
            )
        return (
            'Training is stuck: the loss has stopped falling. Try "New weights", or give the brain '
            "another hidden neuron. Outputs of tanh and sigmoid cannot pass 1."
        ) * bench.is_stuck

    with view.only_if(box("guide"), lambda: bool(words())).props("role=status"):
        ui.icon("o_lightbulb")
        view.text(words)


def _sliders(view: View, bench: EditorBench, layer: Layer) -> None:
    for index, neuron in enumerate(layer):
        get = partial(lambda index: bench.inputs_of(layer)[index], index)
        put = partial(bench.set_inputs, layer, index)
        with box("row even levels"):
            view.number(name_of(neuron), get, lambda v, put=put: put(checks.real(v, "An input")))  # type: ignore[misc]
            for value in (-1, 0, 1):
                made = view.button(str(value), partial(put, value))
                made.props["aria-label"] = f"Set {name_of(neuron)} to {value}"
                view.props(made, partial(lambda get, v: {"aria-pressed": get() == v}, get, value))


def _easel(view: View, bench: EditorBench, layer: Layer, width: int) -> None:
    def cells() -> dict[str, Any]:
        return {"width": width, "cells": "".join(str(int(v > 0)) for v in bench.inputs_of(layer))}

    def paint(stroke: dict[str, Any]) -> None:
        paper = min(*bench.inputs_of(layer), 0)
        bench.set_inputs(layer, stroke["cells"], 1 if stroke["ink"] else paper)

    view.on(view.props(Grid(), cells).classes("small"), "paint", paint, "paint")
    with box("row apart"):
        for paper in (0, -1):
            clear = partial(bench.set_inputs, layer, slice(None), paper)
            view.button(f"Clear to {paper}", clear, kind="quiet")


def _typed(view: View, bench: EditorBench, layer: Layer) -> None:
    def take() -> None:
        bench.set_inputs(layer, slice(None), numbers_in(typed.value, len(layer), layer.path))

    typed = typing_area(f"{layer.path}: {len(layer):,} numbers", 8)
    if len(layer) <= MOST_TYPED:
        view.watch(typed, lambda: bench.inputs_of(layer), lambda row: typed.set_value(spelt(row)))
    view.button("Set", take)


def trace(view: View, bench: EditorBench, inspector: Inspector) -> None:
    def neurons() -> list[Neuron]:
        part = inspector.part
        if isinstance(part, Neuron):
            return [part]
        layers = [part] if isinstance(part, Layer) else bench.brain.outputs
        return list(islice((each for layer in layers for each in layer), len(CHART_COLOURS)))

    def curves() -> dict[str, list[tuple[int, float]]]:
        found = {}
        for neuron in neurons():
            values = bench.trace_of(neuron.layer)[:, neuron.index].tolist()
            found[name_of(neuron)] = list(enumerate(values, bench.thoughts - len(values) + 1))
        return found

    chart = Curves("thought")
    view.only_if(view.watch(chart, curves, chart.show), lambda: bench.thoughts > 0)
    hint = text("Press Think. The outputs, or the part that you choose, are traced here.", "empty")
    view.only_if(hint, lambda: not bench.thoughts)


def learning(view: View, bench: EditorBench) -> None:
    def loss() -> str:
        if not bench.examples.strip():
            return 'One to a line, as "inputs -> outputs". A blank line parts sequences.'
        try:
            return f"Loss on these examples: {bench.loss():.4f}"
        except WirebrainError as error:
            return for_page(message_of(error))

    def setting(label: str, name: str, check: Any, step: float) -> None:
        view.number(
            label, partial(getattr, bench, name), lambda v: setattr(bench, name, check(v)), step
        )

    rate = partial(checks.real, name="A rate", least=0)
    typed = typing_area("Examples to train on", 4).classes("code")
    view.typed(typed, "examples", lambda: bench.examples, partial(setattr, bench, "examples"))
    view.text(loss, "hint").props("data-testid=loss")
    with box("fields").style("--field: 90px"):
        setting("Training rate", "training_rate", rate, 0.01)
        setting("Teaching rate", "teaching_rate", rate, 0.01)
        setting("Per press", "repeats", lambda v: checks.whole(int(v), "That", 1, MOST_REPEATS), 1)
    with box("row even"):
        text("Train learns these examples. Teach learns the cases stored on neurons.", "hint")
        view.button("Show one update", partial(_explain, view, bench), "functions", edits=False)


def _explain(view: View, bench: EditorBench) -> None:
    shown = [np.array_equal(values, bench.prepared(bench.row)) for values, _ in bench.lessons()]
    count, number = len(shown), int(np.argmax(shown))
    bench.explain(number)  # any refusal comes before the dialog does

    def build() -> None:
        try:
            found = bench.explain(number)
        except WirebrainError as error:
            text(for_page(message_of(error)), "notice")
            return
        thinking = (
            each for layer in bench.brain.layers[::-1] if layer.role != "input" for each in layer
        )
        rows = []
        for update in map(found.__getitem__, islice(thinking, MOST_NEURONS_SHOWN)):
            neuron, figures = update.neuron, (update.sum, update.axon, update.error)
            dendrites = update.dendrites[:MOST_DENDRITES_SHOWN]
            lines: list[list[Any]] = [[name_of(d.dendrite.source), *d[1:]] for d in dendrites]
            if neuron.layer.has_bias:
                gradient = found.bias_gradient(neuron)
                lines.append(["bias", 1, neuron.bias, gradient, update.bias_change])
            start: list[Any] = [name_of(neuron), *figures]
            for line in lines or [[""] * 5]:
                rows.append([c if isinstance(c, str) else signed(c, 4) for c in start + line])
                start = [""] * 4
        values, wanted = bench.lessons()[number % len(bench.lessons())]
        about = f"{spelt(values.ravel()[:12])} → {spelt(wanted.ravel()[:12])}"
        text(f"Example {number + 1} of {count}: {about}. Loss {found.loss:.4f}", "title")
        header = ("neuron", "sum", "axon", "error", "from", "value", "weight", "gradient", "change")
        table(header, rows, "numbers")

    def turn() -> None:
        nonlocal number
        number = (number + 1) % count
        view.refresh()

    over_time = "Values and errors are the last thought's; gradients add up all. "
    with view.dialog("The arithmetic of one update", "wide") as dialog:
        text(
            "A neuron's error is how fast the loss rises with its sum. Gradient = value x error, "
            f"and change = -{bench.training_rate:g} x gradient. "
            + "For a product neuron, it is also times the other weighted values. "
            * any(layer.multiplies for layer in bench.brain.layers)
            + f"{over_time if bench.has_memory else ''}Shown: up to {MOST_NEURONS_SHOWN} neurons "
            f"from the outputs back, with {MOST_DENDRITES_SHOWN} dendrites each.",
            "muted",
        )
        view.part(lambda: (number, bench.brain.weights.tobytes()), build)
        with box("row end"):
            view.button("Close", dialog.close, edits=False)
            view.button("Next example", turn, edits=False)
            view.button("Apply the changes", lambda: bench.explain(number).apply(), kind="primary")

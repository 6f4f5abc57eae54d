"""The perceptron lesson: a truth table, weights to drag, and the line that they draw."""

import json
from functools import partial
from typing import Any

from wirebrain.brain import Brain
from wirebrain.errors import counted
from wirebrain.lessons.maps import neuron_maps
from wirebrain.lessons.perceptron import GATES, ROWS, VIEW, Perceptron
from wirebrain.studio.bench import Bench
from wirebrain.studio.components import Plane, heat
from wirebrain.studio.controls import Note, bar, guide, legend
from wirebrain.studio.parts import box, card, signed, tagged, text
from wirebrain.studio.scene import network, scene_of
from wirebrain.studio.store import State
from wirebrain.studio.view import View

WEIGHTS = (-1.0, 1.0, 0.01)
ENOUGH_CYCLES = 12  # to see that a line is getting nowhere
ADD_BIAS, TRY_OR, TRY_XOR, ADD_LAYER = "Add a bias", "Try OR", "Try XOR", "Add a hidden layer"
MEANINGS = {
    "AND": "AND answers 1 only when x and y are both 1.",
    "OR": "OR answers 1 when x is 1, or y is, or both are.",
    "XOR": 'XOR, the "exclusive or", answers 1 when just one of x and y is 1, but not both.',
}


class PerceptronBench(Bench):
    page = "perceptron"

    def start(self) -> None:
        self.lesson = Perceptron(bias=False)

    def describe(self) -> tuple[dict[str, Any], State]:
        lesson = self.lesson
        made = [lesson.gate, lesson.bias, lesson.hidden]
        return {"made": made, "cycles": lesson.cycles, "weights": self.brain.weights.tolist()}, {}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        self.lesson = Perceptron(*settings["made"])
        self.lesson.cycles, self.brain.weights = settings["cycles"], settings["weights"]

    @property
    def brain(self) -> Brain:
        return self.lesson.brain

    @property
    def frame_seconds(self) -> float:
        return 1 / 30 if self.lesson.hidden else 1 / 4  # a line needs few cycles, each worth seeing

    def step(self) -> None:
        self.lesson.train()
        self.lesson.settle_ties()
        if not (self.lesson.hidden or self.lesson.mistakes):
            self.pause()

    def changed(self) -> None:
        self.lesson.settle_ties()
        super().changed()

    def change(self, setting: str, value: object) -> None:
        setattr(self.lesson, setting, value)
        self.lesson.cycles = 0

    def set_weight(self, index: int, value: float) -> None:
        self.lesson.layer[0].dendrites[index].weight = value

    def note(self) -> Note:
        lesson = self.lesson
        is_stuck = lesson.cycles >= ENOUGH_CYCLES and not lesson.hidden
        if not lesson.mistakes and lesson.hidden:
            return Note(
                f"{lesson.gate} is learnt. Each hidden neuron draws a line of its own, and the "
                "output weighs their answers, so the border can bend.",
                is_success=True,
            )
        if not lesson.mistakes:
            return Note(
                f"That is {lesson.gate}: every 1 lies on the blue side of the line.",
                TRY_OR if lesson.gate == "AND" else TRY_XOR,
                is_success=True,
            )
        if is_stuck and lesson.gate == "XOR":
            return Note(
                "The two 1s sit at opposite corners, and no straight line parts them from the 0s. "
                "One neuron can never learn this.",
                ADD_LAYER,
            )
        if is_stuck and not lesson.bias and lesson.gate == "AND":
            return Note(
                "Without a bias the sum at (0, 0) is always 0, so the line can only turn about "
                "that corner. No such line cuts off (1, 1) alone.",
                ADD_BIAS,
            )
        wrong = f"{counted(len(lesson.mistakes), 'row')} wrong."
        if lesson.hidden:
            return Note(
                f"{wrong} Press play: back-propagation hands each neuron its share of blame."
            )
        return Note(
            f"{wrong} The neuron answers 1 where its sum is above 0. Drag the weights to move the "
            "line yourself, or press play and let each mistake nudge them."
        )

    def take_offer(self, offer: str) -> None:
        changes = {ADD_BIAS: ("bias", True), TRY_OR: ("gate", "OR"), TRY_XOR: ("gate", "XOR")}
        if offer == ADD_LAYER:
            self.change("bias", True)
        self.change(*changes.get(offer, ("hidden", True)))


def show(view: View, bench: PerceptronBench) -> None:
    with bar(
        view,
        ("Reload the brain", lambda: bench.lesson.reload()),
        ("Train", bench.step),
        ("Cycles", lambda: bench.lesson.cycles),
    ):
        view.choice("Gate", list(GATES), lambda: bench.lesson.gate, partial(bench.change, "gate"))
        view.switch("Bias", lambda: bench.lesson.bias, partial(bench.change, "bias"))
        view.switch("Hidden layer", lambda: bench.lesson.hidden, partial(bench.change, "hidden"))
    guide(view, bench.note, bench.take_offer)
    with box("columns three"):
        with card("Truth table"):
            view.text(lambda: MEANINGS[bench.lesson.gate]).props("data-testid=meaning")
            _truth_table(view, bench)
            text("The sum is each input times its weight, plus the bias.", "hint")
        with card("Network", "middle"):
            network(view, lambda: {"scene": _scene(bench)})
            view.part(
                lambda: (bench.lesson.hidden, bench.lesson.bias), lambda: _sliders(view, bench)
            )
        with card("The line"):
            view.props(Plane(), lambda: _plane(bench.lesson))
            legend("answers 0", "answers 1")


def _scene(bench: PerceptronBench) -> dict[str, Any]:
    maps = neuron_maps(bench.brain, VIEW, 40)
    is_alone = not bench.lesson.hidden
    return scene_of(bench.brain, maps=maps, numbers=is_alone, size=56 if is_alone else 50)


def _plane(lesson: Perceptron) -> dict[str, Any]:
    mistakes = lesson.mistakes
    points = [
        [*row, wanted, "wrong" if row in mistakes else ""]
        for row, wanted in zip(ROWS, lesson.wanted, strict=True)
    ]
    return {
        "map": heat(neuron_maps(lesson.brain, VIEW, 64 if lesson.hidden else 160)["out"][0]),
        "points": json.dumps(points),
        "line": lesson.line,
        "span": VIEW,
        "axes": ("x", "y"),
        "large": True,
    }


def _truth_table(view: View, bench: PerceptronBench) -> None:
    def add_row(number: int) -> None:
        with box(tag="tr") as row:
            for value in ROWS[number]:
                tagged("td", str(value))
            for get in (
                lambda: signed(bench.lesson.sums[number], beside=0),
                lambda: str(bench.lesson.outputs[number]),
                lambda: str(bench.lesson.wanted[number]),
            ):
                with box(tag="td"):
                    view.text(get)
            box("verdict", "td")
        view.props(row, lambda: {"data-right": ROWS[number] not in bench.lesson.mistakes})

    with box("plain roomy", "table"):
        with box(tag="tr"):
            for name in ("x", "y", "sum", "got", "wanted", ""):
                tagged("th", name)
        for number in range(len(ROWS)):
            add_row(number)


def _sliders(view: View, bench: PerceptronBench) -> None:
    if bench.lesson.hidden:
        text("Each square shows what one neuron answers. Click a link to set its weight.", "hint")
        return
    for index, name in enumerate(("Weight of x", "Weight of y")):
        get = partial(lambda index: bench.lesson.weights[index], index)
        view.slider(name, WEIGHTS, get, partial(bench.set_weight, index))
    if bench.lesson.bias:
        view.slider(
            "Bias",
            WEIGHTS,
            lambda: bench.lesson.layer[0].bias,
            lambda value: setattr(bench.lesson.layer[0], "bias", value),
        )


BENCH = PerceptronBench

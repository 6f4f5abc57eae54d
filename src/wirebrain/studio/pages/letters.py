"""The letters lesson: a paint grid, six neurons, and their weights as pictures."""

from functools import partial
from typing import Any

import numpy as np

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats2
from wirebrain.lessons.letters import LETTERS, SIDE, Letters, tricky_letters
from wirebrain.studio.bench import Bench
from wirebrain.studio.components import Grid, Heat, heat
from wirebrain.studio.controls import Note, bar, guide, legend
from wirebrain.studio.parts import box, card, signed, text
from wirebrain.studio.store import State
from wirebrain.studio.view import View

SHOW_A, MOVE, ADD_NEGATIVES = "Paint an A for me", "Move it sideways", "Teach the noes too"


MOVED = tricky_letters()["moved"]


def _cells(pattern: Floats2) -> str:
    return "".join(np.where(pattern.ravel() > 0, "1", "0"))


class LettersBench(Bench):
    page = "letters"

    def start(self) -> None:
        self.lesson, self.traced = Letters(), ""

    def describe(self) -> tuple[dict[str, Any], State]:
        lesson = self.lesson
        return {
            "made": [lesson.negatives, lesson.odd_even],
            "work": [lesson.cycles, lesson.pixels.tolist(), self.brain.weights.tolist()],
            "traced": self.traced,
        }, {}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        negatives, odd_even = settings["made"]
        self.lesson = lesson = Letters(negatives)
        lesson.odd_even, self.traced = odd_even, settings["traced"]
        lesson.cycles, lesson.pixels, self.brain.weights = settings["work"]

    @property
    def brain(self) -> Brain:
        return self.lesson.brain

    def step(self) -> None:
        self.lesson.train()

    def reload(self) -> None:
        odd_even = self.lesson.odd_even
        self.lesson.reload()
        self.lesson.odd_even = odd_even

    def set_negatives(self, negatives: bool) -> None:
        self.lesson.negatives = negatives
        self.reload()

    def paint(self, stroke: dict[str, Any]) -> None:
        self.lesson.pixels.flat[stroke["cells"]] = 1 if stroke["ink"] else -1

    def trace(self, letter: str) -> None:
        self.traced = "" if letter == self.traced else letter

    def fill_in(self) -> None:
        self.lesson.pixels = self.lesson.patterns[self.traced or "A"]

    def _match(self, patterns: dict[str, Floats2]) -> str:
        return next((k for k, each in patterns.items() if (each == self.lesson.pixels).all()), "")

    def note(self) -> Note:
        lesson = self.lesson
        lit = [name for name in lesson.firing if name in LETTERS]
        if not (lesson.pixels > 0).any() and not lit:
            return Note(
                "Paint a letter from A to F. The buttons under the grid show each model.", SHOW_A
            )
        if not lesson.cycles:
            return Note("All weights are 0, so nothing fires. Hold Train, and watch them grow.")
        if len(lit) > 1 and not lesson.negatives:
            return Note(
                "False alarms: letters share most of their pixels, and no neuron was ever told "
                "what its letter is not.",
                ADD_NEGATIVES,
            )
        if moved := self._match(MOVED):
            return Note(
                f"You still see {moved}, but each weight belongs to one spot on the grid. One "
                "layer knows where ink usually lies, and nothing about shape."
            )
        if len(lit) == 1:
            return Note(
                f"{lit[0]} fires. Ink on its blue weights counts for it, and ink on orange ones "
                "against. How much can you smudge before it stops?",
                MOVE if self._match(lesson.patterns) else "",
                is_success=True,
            )
        if lit:
            return Note(f"{' and '.join(lit)} fire together: the drawing overlaps each stencil.")
        return Note("No neuron is above 0.5. Train some more, or paint closer to a model.")

    def take_offer(self, offer: str) -> None:
        if offer == SHOW_A:
            self.lesson.pixels = self.lesson.patterns["A"]
        elif offer == MOVE:
            self.lesson.pixels = MOVED[self._match(self.lesson.patterns) or "A"]
        else:
            self.set_negatives(True)


def show(view: View, bench: LettersBench) -> None:
    with bar(
        view,
        ("Reload the brain", bench.reload),
        ("Train", bench.step),
        ("Cycles", lambda: bench.lesson.cycles),
    ):
        view.switch("Negative cases", lambda: bench.lesson.negatives, bench.set_negatives)
        view.switch(
            "Odd/even layer",
            lambda: bench.lesson.odd_even,
            lambda on: setattr(bench.lesson, "odd_even", on),
        )
    guide(view, bench.note, bench.take_offer)
    with box("columns side-first"):
        with card("Paint"):
            _easel(view, bench)
        with card("What each neuron looks for"):
            with box("stencils"):
                for letter in LETTERS:
                    _neuron(view, bench, letter, lambda name: bench.lesson.weights(name))
            view.part(lambda: bench.lesson.odd_even, lambda: _odd_even(view, bench))
            legend("weight against", "weight for")


def _easel(view: View, bench: LettersBench) -> None:
    def cells() -> dict[str, Any]:
        ghost = _cells(bench.lesson.patterns[bench.traced]) if bench.traced else ""
        return {"width": SIDE, "cells": _cells(bench.lesson.pixels), "ghost": ghost}

    view.on(view.props(Grid(), cells), "paint", bench.paint, "paint")
    with box("models").props('role=group aria-label="Show a model"'):
        for letter in LETTERS:
            model = view.button(letter, partial(bench.trace, letter))
            view.props(model, partial(lambda name: {"aria-pressed": bench.traced == name}, letter))
    with box("row apart"):
        view.button("Clear", lambda: bench.lesson.clear(), "o_backspace", "quiet")
        fill = view.button("Fill in the model", bench.fill_in, "o_format_paint", "quiet")
        view.watch(fill, lambda: bool(bench.traced), fill.set_enabled)


def _neuron(view: View, bench: LettersBench, name: str, weights: Any) -> None:
    with box("stencil").props(f"data-testid=neuron-{name}") as tile:
        view.props(Heat(), lambda: {"map": heat(weights(name), None)})
        with box("row tight"):
            lamp = box("lamp")
            text(name, "letter")
            view.text(lambda: signed(bench.lesson.axons[name]), "figure")
    for element in (tile, lamp):
        view.props(element, lambda: {"data-on": name in bench.lesson.firing})


def _odd_even(view: View, bench: LettersBench) -> None:
    def weights(name: str) -> list[float]:
        return [dendrite.weight for dendrite in bench.brain["parity"][name].dendrites]

    if bench.lesson.odd_even:
        text("These two never see a pixel. They read the six neurons, A to F.", "hint")
        with box("stencils strips"):
            for name in bench.brain["parity"].names:
                _neuron(view, bench, name, weights)


BENCH = LettersBench

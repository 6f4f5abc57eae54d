"""The letters lesson: a paint grid, six neurons, and their weights as pictures."""

from functools import partial
from typing import Any

import numpy as np
from nicegui import ui

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats2
from wirebrain.lessons.letters import LETTERS, LONGEST_NAME, SIDE, Letters, tricky_letters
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


def _pattern(cells: str) -> Floats2:
    return np.array([2 * int(cell) - 1 for cell in cells], np.float32).reshape(SIDE, SIDE)


class LettersBench(Bench):
    page = "letters"

    def start(self) -> None:
        self.lesson, self.traced = Letters(), ""
        self.news = ""  # what a switch has just done

    def describe(self) -> tuple[dict[str, Any], State]:
        lesson = self.lesson
        return {
            "made": [lesson.negatives, lesson.odd_even],
            "work": [lesson.cycles, lesson.pixels.tolist(), self.brain.weights.tolist()],
            "traced": self.traced,
            "drawings": [[letter, _cells(each)] for letter, each in lesson.drawings],
        }, {}

    def restore(self, settings: dict[str, Any], files: State) -> None:
        negatives, odd_even = settings["made"]
        self.lesson = lesson = Letters(negatives)
        lesson.set_drawings(
            [(name, _pattern(cells)) for name, cells in settings.get("drawings", ())]
        )
        lesson.odd_even, self.traced, self.news = odd_even, settings["traced"], ""
        lesson.cycles, lesson.pixels, self.brain.weights = settings["work"]

    @property
    def brain(self) -> Brain:
        return self.lesson.brain

    def step(self) -> None:
        self.news = ""
        self.lesson.train()

    def reload(self) -> None:
        odd_even, self.news = self.lesson.odd_even, ""
        self.lesson.reload()
        self.lesson.odd_even = odd_even

    def set_negatives(self, negatives: bool) -> None:
        self.lesson.negatives = negatives
        self.reload()
        told = "also told what its letter is not" if negatives else "shown only its own letter"
        self.news = f"Each neuron is now {told}. The weights start again from 0, so hold Train."

    def set_odd_even(self, is_on: bool) -> None:
        self.lesson.odd_even = is_on
        self.news = (
            "Two new neurons read the letters' neurons. Train, and one fires for the odd letters, "
            "such as A, C and E, and one for the even."
            if is_on
            else "The odd/even neurons are gone. The letters keep what they learnt."
        )

    def add_drawing(self, letter: str) -> None:
        self.lesson.add_drawing(letter)
        self.news = ""
        self.traced = self.traced if self.traced in self.lesson.letters else ""

    def forget_drawings(self) -> None:
        self.lesson.set_drawings([])
        self.news = "Your drawings are no cases any more, but the weights still bear their marks."
        self.traced = self.traced if self.traced in LETTERS else ""

    def paint(self, stroke: dict[str, Any]) -> None:
        self.news = ""
        self.lesson.pixels.flat[stroke["cells"]] = 1 if stroke["ink"] else -1

    def trace(self, letter: str) -> None:
        self.traced = "" if letter == self.traced else letter

    def fill_in(self) -> None:
        self.news = ""
        self.lesson.pixels = self.lesson.model_of(self.traced or "A")

    def _match(self, patterns: dict[str, Floats2]) -> str:
        return next((k for k, each in patterns.items() if (each == self.lesson.pixels).all()), "")

    def note(self) -> Note:
        lesson = self.lesson
        lit = [name for name in lesson.firing if name in lesson.letters]
        if self.news:
            return Note(self.news)
        if not (lesson.pixels > 0).any() and not lit:
            return Note(
                "Paint a letter from A to F. The buttons under the grid show each model.", SHOW_A
            )
        if not lesson.cycles:
            return Note("All weights are 0, so nothing fires. Hold Train, and watch them grow.")
        if (stored := lesson.stored_as) and stored not in lit:
            return Note(f"This is a case of {stored}, which does not fire yet. Hold Train.")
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
        if stored and len(lit) > 1:
            return Note(f"{' and '.join(lit)} fire, but this is a case of {stored}. Hold Train.")
        if len(lit) == 1:
            return Note(
                f"{lit[0]} fires. Ink on its blue weights counts for it, and ink on orange ones "
                "against. How much can you smudge before it stops?",
                MOVE if self._match(lesson.patterns) else "",
                is_success=True,
            )
        if lit:
            return Note(f"{' and '.join(lit)} fire together: the drawing overlaps each stencil.")
        if not lesson.knows_its_cases:
            return Note("No neuron is above 0.5. It has not learnt its cases yet, so hold Train.")
        return Note(
            "No neuron is above 0.5, and more training will not help: your ink lies elsewhere than "
            "in its cases. Teach it your drawing, with the box under the grid."
        )

    def take_offer(self, offer: str) -> None:
        self.news = ""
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
        view.switch("Odd/even layer", lambda: bench.lesson.odd_even, bench.set_odd_even)
    guide(view, bench.note, bench.take_offer)
    with box("columns side-first"):
        with card("Paint"):
            _easel(view, bench)
        with card("What each neuron looks for"):
            view.part(lambda: bench.lesson.letters, lambda: _stencils(view, bench), "stencils")
            view.part(lambda: bench.lesson.odd_even, lambda: _odd_even(view, bench))
            legend("weight against", "weight for")


def _easel(view: View, bench: LettersBench) -> None:
    def cells() -> dict[str, Any]:
        ghost = _cells(bench.lesson.model_of(bench.traced)) if bench.traced else ""
        return {"width": SIDE, "cells": _cells(bench.lesson.pixels), "ghost": ghost}

    def models() -> None:
        for letter in bench.lesson.letters:
            model = view.button(letter, partial(bench.trace, letter))
            view.props(model, partial(lambda name: {"aria-pressed": bench.traced == name}, letter))

    def lamps() -> None:
        for letter in bench.lesson.letters:
            lit = partial(lambda name: {"data-on": name in bench.lesson.firing}, letter)
            view.props(text(letter, "lamp"), lit)

    view.part(lambda: bench.lesson.letters, lamps, "lamps near").props("aria-hidden=true")
    view.on(view.props(Grid(), cells), "paint", bench.paint, "paint")
    view.part(lambda: bench.lesson.letters, models, "models").props(
        'role=group aria-label="Show a model"'
    )
    with box("row apart"):
        view.button("Clear", lambda: bench.lesson.clear(), "o_backspace", "quiet")
        fill = view.button("Fill in the model", bench.fill_in, "o_format_paint", "quiet")
        view.watch(fill, lambda: bool(bench.traced), fill.set_enabled)
    with box("row even submits"):
        letter = ui.input("My drawing is the letter").props(
            f"dense outlined maxlength={LONGEST_NAME}"
        )
        view.button("Teach it", lambda: bench.add_drawing(letter.value), "o_school", "submit")
    with view.only_if(box("row even"), lambda: bool(bench.lesson.drawings)):
        view.text(
            lambda: f"Your own cases: {', '.join(n for n, _ in bench.lesson.drawings)}", "hint"
        )
        view.button("Forget mine", bench.forget_drawings, kind="quiet")


def _stencils(view: View, bench: LettersBench) -> None:
    for letter in bench.lesson.letters:
        _neuron(view, bench, letter, lambda name: bench.lesson.weights(name))


def _neuron(view: View, bench: LettersBench, name: str, weights: Any) -> None:
    with box("stencil").props(f"data-testid=neuron-{name}") as tile:
        view.props(Heat(), lambda: {"map": heat(weights(name), None)})
        with box("row tight"):
            lamp = box("lamp")
            text(name, "letter")
            view.text(
                lambda: signed(bench.lesson.axons[name], beside=bench.lesson.layer.threshold),
                "figure",
            )
    for element in (tile, lamp):
        view.props(element, lambda: {"data-on": name in bench.lesson.firing})


def _odd_even(view: View, bench: LettersBench) -> None:
    def weights(name: str) -> list[float]:
        return [dendrite.weight for dendrite in bench.brain["parity"][name].dendrites]

    if bench.lesson.odd_even:
        text("These two never see a pixel. They read the neurons of the letters.", "hint")
        with box("stencils strips"):
            for name in bench.brain["parity"].names:
                _neuron(view, bench, name, weights)


BENCH = LettersBench

"""The letters lesson, step by step."""

from collections.abc import Iterator
from functools import partial

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats2
from wirebrain.lessons import plots
from wirebrain.lessons.letters import LETTERS, Letters, blank, tricky_letters
from wirebrain.lessons.shapes import read_by_shape
from wirebrain.lessons.steps import Step, signed

CYCLES = 100


def template_sums(pattern: Floats2) -> dict[str, float]:
    """What a neuron whose weights are a pattern sums on that pattern, and on two changed copies."""
    brain = Brain()
    grid, match = brain.input("grid", pattern.size), brain.output("match", 1, "linear")
    brain.connect(grid, match, weights=pattern.ravel())
    flipped = pattern.copy()
    flipped[0, 0] *= -1
    shown = {"the same": pattern, "one pixel flipped": flipped, "inverted": -pattern}
    return {name: float(brain.think(each.ravel())[0]) for name, each in shown.items()}


def _said(names: list[str]) -> str:
    return " ".join(names) or "none"


def _table(lesson: Letters) -> list[list[str]]:
    rows = [["shown", "fires", *lesson.axons]]
    for name, pattern in {**lesson.patterns, "blank": blank()}.items():
        rows.append([name, _said(lesson.answer(pattern)), *map(signed, lesson.axons.values())])
    return rows


def _false_alarms(lesson: Letters) -> int:
    return sum(len(set(lesson.answer(each)) - {name}) for name, each in lesson.patterns.items())


def steps() -> Iterator[Step]:
    lesson = Letters()
    yield Step(
        "Pictures as numbers",
        "Each letter is read from a GIF of 10 x 10 pixels, with 1 for ink and -1 for paper. Each "
        "has a neuron, with a dendrite from every pixel.",
        patterns=lesson.patterns,
        plot=partial(plots.grids, {"The letters": lesson.patterns}),
    )

    sums = template_sums(lesson.patterns["A"])
    yield Step(
        "A neuron is a stencil",
        "Copy the A into a neuron's weights. A pixel that agrees with its weight adds 1 to the "
        "sum, and one that disagrees takes 1 away. So the sum says how alike two pictures are.",
        [["picture", "sum"], *([name, f"{total:g}"] for name, total in sums.items())],
    )

    eager = Letters(negatives=False)
    eager.train(CYCLES)
    yield Step(
        "Yes is not enough",
        f"Teach each neuron only its own letter for {CYCLES} cycles, and the six letters set off "
        f"{_false_alarms(eager)} false alarms. Letters share most of their pixels, above all the "
        "paper, and no neuron was ever told what its letter is not.",
        _table(eager),
    )

    lesson.train(CYCLES)
    weights = {letter: lesson.weights(letter) for letter in LETTERS}
    yield Step(
        "Yes and no",
        "Start again, and also give each neuron the other letters and a blank, with -1 as the "
        f"answer. After {CYCLES} cycles there are {_false_alarms(lesson)} false alarms. The "
        "weights have grown where the letters differ. With three pixels flipped at random, "
        f"{lesson.smudged_accuracy():.1%} of letters still fire their own neuron alone.",
        _table(lesson),
        plot=partial(plots.grids, {"The letters": lesson.patterns, "The weights": weights}),
    )

    lesson.odd_even = True
    lesson.train(CYCLES)
    yield Step(
        "A layer on top",
        "Two more neurons read the six, and never see a pixel. Their own cases say that A, C and "
        f"E are odd and the others even. After {CYCLES} cycles the two layers work as one.",
        _table(lesson),
    )

    lesson.odd_even = False
    tricky = tricky_letters()
    shown = [(how, letter, each) for how in tricky for letter, each in tricky[how].items()]
    one_layer = [_said(lesson.answer(each)) for *_, each in shown]

    def score(answers: list[str]) -> str:
        right = sum(said == letter for said, (_, letter, _) in zip(answers, shown, strict=True))
        return f"{right} of {len(shown)}"

    yield Step(
        "Letters that fool it",
        "Move each letter two pixels, or draw it smaller. You can still read them, but the net "
        f"gets {score(one_layer)} right. Each weight belongs to one spot on the grid, so the "
        "net knows where ink usually lies and nothing about shape.",
        patterns={f"{letter} {how}": each for how, letter, each in shown},
        plot=partial(plots.grids, {how.title(): each for how, each in tricky.items()}),
    )

    by_shape = read_by_shape(lesson.patterns, [each for *_, each in shown])
    rows = zip(shown, one_layer, by_shape, strict=True)
    yield Step(
        "Seeing the shape",
        "wirebrain train does two more things with drawings. It crops each to its ink and scales "
        "it to one size. Then it slides small stencils over the picture, which find a stroke or a "
        "corner wherever it is: convolution. Trained on tilted and thinned copies of the six "
        f"large letters, such a net gets {score(by_shape)} right.",
        [
            ["shown", "one layer", "by shape"],
            *([f"{letter} {how}", old, new or "none"] for (how, letter, _), old, new in rows),
        ],
    )

"""The perceptron lesson, step by step."""

from collections.abc import Iterator
from functools import partial

from wirebrain.errors import counted
from wirebrain.lessons import plots
from wirebrain.lessons.maps import neuron_maps
from wirebrain.lessons.perceptron import HIDDEN_NEURONS, ROWS, TEACHING_RATE, VIEW, Perceptron
from wirebrain.lessons.steps import PATIENCE, Step, cycles_until, signed

PRACTICE = 100  # cycles


def learn(lesson: Perceptron) -> int | None:
    """The cycles that it takes to get all four rows right, if it ever does."""
    return cycles_until(lambda: not lesson.mistakes, lesson.train)


def _step(lesson: Perceptron, title: str, text: str) -> Step:
    table = [["x", "y", "sum", "got", lesson.gate, ""]]
    points = dict(zip(ROWS, lesson.wanted, strict=True))
    for (x, y), total, got in zip(ROWS, lesson.sums, lesson.outputs, strict=True):
        verdict = "" if got == points[x, y] else "wrong"
        table.append([f"{x}", f"{y}", signed(total), f"{got}", f"{points[x, y]}", verdict])
    answers = neuron_maps(lesson.brain, VIEW, 200)["out"][0]
    plot = partial(plots.plane, title, answers, VIEW, points, lesson.line)
    return Step(title, text, table, plot=plot)


def steps() -> Iterator[Step]:
    lesson = Perceptron("AND", bias=False)
    first, second = lesson.weights
    yield _step(
        lesson,
        "One neuron as a gate",
        "A perceptron multiplies each input by a weight, adds up, and answers 1 if the sum is "
        f"above 0. With weights of {first:.1f} and {second:.1f} it is nearly an AND gate: only "
        f"{' and '.join(map(str, lesson.mistakes))} is wrong.",
    )

    learn(lesson)
    yield _step(
        lesson,
        "A line through the origin",
        f"After each wrong answer, add {TEACHING_RATE} x input x (wanted - got) to each weight. "
        f"{PATIENCE:,} cycles later it still has {counted(len(lesson.mistakes), 'row')} wrong. "
        "Think of the rows as corners of a square. The places where the sum is 0 form a line, "
        "with 1 on one side and 0 on the other. At (0, 0) the sum is always 0, so the line can "
        "only turn about that corner, and no such line cuts off (1, 1) alone.",
    )

    lesson = Perceptron("AND")
    cycles = learn(lesson)
    yield _step(
        lesson,
        "A bias frees the line",
        "A bias is added to every sum, which lets the line slide as well as turn. From the same "
        f"start, AND takes {cycles} cycles. The weights are "
        f"{' and '.join(map(signed, lesson.weights))}, and the bias is "
        f"{signed(lesson.layer[0].bias)}.",
    )

    lesson = Perceptron("OR")
    cycles = learn(lesson)
    yield _step(
        lesson,
        "OR is another line",
        f"The same neuron learns OR in {cycles} cycles. If any line can do a job, this rule "
        "finds one.",
    )

    lesson = Perceptron("XOR")
    learn(lesson)
    yield _step(
        lesson,
        "No line does XOR",
        "XOR wants 1 at two opposite corners and 0 at the other two. No straight line parts "
        f"them, so after {PATIENCE:,} cycles it has {counted(len(lesson.mistakes), 'row')} wrong.",
    )

    lesson.hidden = True
    cycles = learn(lesson)
    lesson.train(PRACTICE)
    yield _step(
        lesson,
        "A hidden layer bends it",
        f"Put {HIDDEN_NEURONS} tanh neurons in between. Each draws a line of its own, and the "
        "output neuron weighs their answers. We have no cases for them, so back-propagation "
        "passes each a share of the blame for the output's error. That needs smooth neurons, so "
        f"the step becomes a sigmoid. XOR takes {cycles} cycles, and {PRACTICE} more make the "
        "answers firm.",
    )

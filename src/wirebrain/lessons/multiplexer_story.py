"""The multiplexer lesson, step by step."""

from collections.abc import Iterator
from functools import partial

from wirebrain.lessons import plots
from wirebrain.lessons.multiplexer import SETTINGS, Multiplexer, levels
from wirebrain.lessons.steps import PATIENCE, Step, cycles_until, signed

RIVALS = {"01": "0101", "10": "1001"}
REVERSED = {"00": "0001", "01": "0010", "10": "0100", "11": "1000"}


def _table(lesson: Multiplexer) -> list[list[str]]:
    axons = lesson.brain.run([levels(setting, 2) for setting in SETTINGS])
    rows = zip(lesson.answers().items(), axons, strict=True)
    return [["switches", "lamps", "axon values"], *([*row, signed(*each)] for row, each in rows)]


def _teach(lesson: Multiplexer, cases: dict[str, str]) -> int | None:
    return cycles_until(
        lambda: cases.items() <= lesson.answers().items(), lambda: lesson.train_in_turn(cases)
    )


def steps() -> Iterator[Step]:
    lesson = Multiplexer()
    yield Step(
        "Two switches, four lamps",
        "Each lamp is a neuron with a dendrite from each switch. A switch sends -1 when off and 1 "
        "when on. The neuron multiplies each signal by a weight, adds up, and squeezes the sum "
        "between -1 and 1 with tanh. That is its axon value, and the lamp lights when it is above "
        f"{lesson.layer.threshold}. All weights start at 0, so nothing lights.",
        _table(lesson),
    )

    trace = [lesson.axons]

    def train_and_trace() -> None:
        lesson.train()
        trace.append(lesson.axons)

    cycles = cycles_until(lambda: lesson.lamps == "1000", train_and_trace)
    yield Step(
        "Teaching the stored cases",
        'Each lamp has one case, such as "for 00, answer 1". In a cycle it thinks about its case '
        "and adds 0.01 x signal x (wanted - got) to each weight. After "
        f"{cycles} cycles the first lamp's weights are both {signed(lesson.weights[0, 0])}, "
        "its axon value passes the threshold, and each setting lights a lamp of its own.",
        _table(lesson),
        plot=partial(plots.lamp_curves, trace, SETTINGS, lesson.layer.threshold),
    )

    lesson.reload()
    (first, first_lamps), (second, second_lamps) = RIVALS.items()
    cycles = _teach(lesson, {first: first_lamps})
    yield Step(
        "Teaching by hand",
        f"Start again from zero, and ask only that {first} gives {first_lamps}; a dark lamp is "
        f"taught -1. That takes {cycles} cycles. Nobody taught {second}, yet it gives "
        f"{lesson.answer(second)}: its signals are the opposite, and so is every sum.",
        _table(lesson),
    )

    cycles = _teach(lesson, {second: second_lamps})
    yield Step(
        "Forgetting",
        f"Now ask that {second} gives {second_lamps}. That takes {cycles} more cycles, and "
        f"afterwards {first} gives {lesson.answer(first)} instead of {first_lamps}. Both answers "
        "live in the same weights, so learning one wore the other away.",
        _table(lesson),
    )

    _teach(lesson, RIVALS)
    yield Step(
        "What it can never learn",
        f"The usual cure is to teach the cases in turn. Here {PATIENCE:,} cycles of that do not "
        f"help, because the last lamp is asked to light for both {first} and {second}. Opposite "
        "signals give opposite sums, and those cannot both be positive.",
        _table(lesson),
    )

    lesson.bias = True
    cycles = _teach(lesson, RIVALS)
    yield Step(
        "A bias",
        "A bias is a number that a neuron adds to its sum whatever the signals are, and it is "
        f"taught like a weight. With biases, {cycles} cycles in turn keep both answers. The last "
        f"lamp now has a bias of {signed(lesson.layer[3].bias)}, which lights it unaided.",
        _table(lesson),
    )

    lesson = Multiplexer()
    cycles = _teach(lesson, REVERSED)
    yield Step(
        "Another job for the same wiring",
        "From zero and without biases, teach the four lamps in reverse order. That takes "
        f"{cycles} cycles. The wiring is unchanged: all that a brain knows is in its weights.",
        _table(lesson),
    )

"""The commands for brains that are wired by hand: `lesson`, `teach` and `think`."""

import io
import itertools
import shutil
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from wirebrain.cli import common
from wirebrain.cli.common import say, show
from wirebrain.errors import DataError, FileError, OptionError, counted

if TYPE_CHECKING:
    from wirebrain.brain import Brain
    from wirebrain.lessons import Step

BrainFile = Annotated[
    Path, typer.Argument(metavar="BRAIN", help="An .xml, .brain or FANN .net file.")
]
_WIDEST_TEXT, _PATTERNS_IN_A_ROW = 88, 6


def lesson(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="perceptron, multiplexer or letters.")
    ],
    plots: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save its plots there.")
    ] = None,
) -> None:
    """Follow a lesson, step by step."""
    from wirebrain.brain.checks import choice
    from wirebrain.lessons import LESSONS

    steps = LESSONS[choice(name, "lesson", LESSONS)]()
    if plots is not None:
        try:
            plots.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"Cannot make {plots}: {error.strerror}. Name a folder.") from None
    for number, step in enumerate(steps, 1):
        if number > 1 and sys.stdin.isatty() and sys.stdout.isatty():
            input("Press Enter to go on. ")
            show()
        _show_step(number, step)
        if plots is not None and step.plot:
            _save_plot(step, plots / f"{name}-{number}")


def _show_step(number: int, step: "Step") -> None:
    title, width = f"{number}. {step.title}", min(shutil.get_terminal_size().columns, _WIDEST_TEXT)
    show(f"{title}\n{'-' * len(title)}\n{textwrap.fill(step.text, width)}\n")
    if step.table:
        show(common.aligned([tuple(row) for row in step.table]) + "\n")
    columns = [
        (caption, *("".join("#" if cell > 0 else "." for cell in row) for row in pattern))
        for caption, pattern in step.patterns.items()
    ]
    for start in range(0, len(columns), _PATTERNS_IN_A_ROW):
        side_by_side = zip(*columns[start : start + _PATTERNS_IN_A_ROW], strict=True)
        show(common.aligned(list(side_by_side)) + "\n")


def _save_plot(step: "Step", stem: Path) -> None:
    from wirebrain.files import write_new_file

    assert step.plot
    step.plot().savefig(picture := io.BytesIO(), format="png")
    path = write_new_file(str(stem), ".png", picture.getvalue())
    say(f"Wrote {path}\n")


def teach(
    brain: BrainFile,
    cycles: Annotated[int, typer.Option(metavar="N", help="Passes over the cases.")] = 1,
    rate: Annotated[float, typer.Option(metavar="R", help="The size of each step.")] = 0.01,
    output: common.Output = None,
) -> None:
    """Teach a brain the cases that its file holds."""
    from wirebrain.formats import load

    model = load(brain)
    common.check_model_output(output)
    with_cases = [layer for layer in model.brain.layers if layer.cases]
    taught = [layer for layer in with_cases if not layer.frozen]
    if not with_cases:
        raise DataError(
            f'{brain} holds no cases. Add some to its XML, such as <case values="1 -1" '
            'wanted="1"/> inside a <neuron>, or learn from a table with `wirebrain learn`.'
        )
    if not taught:
        raise DataError(f'In {brain} all layers that have cases are frozen. Remove "frozen".')
    stem = f"{common.stem_of(brain).removesuffix('-taught')}-taught"
    try:
        model.brain.teach(cycles, rate)
    except KeyboardInterrupt:
        common.save_interrupted(model, output, stem)
    cases = sum(len(each.wanted) for layer in taught for each in layer.cases)
    say(f"Taught {counted(cases, 'case')} for {counted(cycles, 'cycle')}.")
    common.save_model(model, output, stem, ".xml" if brain.suffix.lower() == ".xml" else ".brain")


def think(
    brain: BrainFile,
    values: Annotated[
        list[str],
        typer.Argument(
            metavar="VALUES...",
            help='A number for each input, or a small picture. "then" starts another thought.',
        ),
    ],
    repeat: Annotated[
        int, typer.Option(metavar="N", min=1, help="Think about each N times in a row.")
    ] = 1,
) -> None:
    """Print a brain's outputs for some inputs, one line a thought."""
    from wirebrain.formats import load
    from wirebrain.formats.xml.spelling import spell_numbers

    # Unknown options land among the values, because negative numbers must be let through.
    if option := next((word for word in values if word.startswith("--")), None):
        raise OptionError(f"think has no option {option}. See `wirebrain think --help`.")
    model = load(brain)
    if not model.is_bare:
        raise DataError(f"{brain} prepares its own data. Give it a file, with `wirebrain predict`.")
    thoughts = [
        _inputs(list(words), model.brain)
        for is_then, words in itertools.groupby(values, "then".__eq__)
        if not is_then
    ]
    if not thoughts:
        raise DataError('Give values before and after "then".')
    for inputs in thoughts:
        for _ in range(repeat):
            print(*spell_numbers(model.brain.think(inputs)), flush=True)
    say(_firing(model.brain))


def _inputs(words: list[str], brain: "Brain") -> list[float]:
    from wirebrain.brain.checks import finite
    from wirebrain.formats.xml.spelling import read_numbers
    from wirebrain.lessons import read_pattern

    if len(words) == 1 and Path(words[0]).suffix[1:].isalpha():
        values = read_pattern(words[0]).ravel()
    else:
        values = finite(read_numbers(" ".join(words)), "VALUES")
    if len(values) != (needed := sum(map(len, brain.inputs))):
        raise DataError(
            f"This brain has {counted(needed, 'input')}, but was given "
            f'{counted(len(values), "value")}. Give one for each, and "then" between thoughts.'
        )
    return list(map(float, values))


def _firing(brain: "Brain") -> str:
    labels = [neuron.label for layer in brain.outputs for neuron in layer if neuron.firing]
    return f"Firing: {', '.join(labels) or 'none'}"

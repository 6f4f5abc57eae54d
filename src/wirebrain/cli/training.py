"""The commands that make a model from data: train and learn."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from wirebrain.cli import common, describing
from wirebrain.cli.common import (
    DataFile,
    DayFirst,
    Decimal,
    Encoding,
    Header,
    Labels,
    ModelFile,
    Output,
    Report,
    Seed,
    Separator,
    Sheet,
    say,
    show,
)
from wirebrain.errors import OptionError

if TYPE_CHECKING:
    from wirebrain.model.studying import Material

T = TypeVar("T")


def _option(metavar: str, help_: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help_)


Target = Annotated[
    list[str] | None,
    _option("COLUMN", "To predict: a name, or a position from 1. Repeat for several."),
]
Ignore = Annotated[list[str] | None, _option("COLUMN", "Leave a column out. Repeat for several.")]
Task = Annotated[str | None, _option("classify|regress", "By default it is inferred.")]
Kind = Annotated[
    list[str] | None, _option("COLUMN=KIND", "Read a column as number, category, date or id.")
]
LabelSeparator = Annotated[
    str | None, _option("CHAR", "The target lists several labels, with this between.")
]
ByTime = Annotated[str | None, _option("COLUMN", "Score on the latest rows by this column.")]
ByGroup = Annotated[str | None, _option("COLUMN", "Score on whole groups of this column.")]
Pictures = Annotated[str | None, _option("drawing|photograph", "By default it is inferred.")]
Size = Annotated[str | None, _option("WIDTHxHEIGHT", "The size to which pictures are scaled.")]
Epochs = Annotated[int | None, _option("N", "Passes over the data. By default, sized to it.")]
LearningRate = Annotated[float | None, _option("RATE", "At its peak.")]
Seconds = Annotated[float | None, _option("S", "A time budget for the training.")]
Keep = Annotated[
    int | None, _option("N", "Store N examples of each class in the model, for learn.")
]


def _parsed(text: str | None, option: str, example: str, parse: Callable[[str], T]) -> T | None:
    try:
        return None if text is None else parse(text)
    except ValueError:
        raise OptionError(f'{option} cannot be "{text}". Write it like {example}.') from None


def _numbers(text: str) -> list[int]:
    return [int(part) for part in text.lower().replace("x", " ").replace(",", " ").split()]


def _size(text: str) -> tuple[int, int]:
    sides = _numbers(text)
    width, height = sides * 2 if len(sides) == 1 else sides
    return height, width


def _assignment(text: str) -> tuple[str, str]:
    name, value = text.rsplit("=", 1)
    return name.strip(), value.strip()


def _class_weights(text: str) -> str | dict[str, float]:
    if text == "balanced":
        return text
    return {name: float(value) for name, value in map(_assignment, text.split(","))}


def studied(context: typer.Context) -> "Material":
    """Read the command's DATA as its options say, and show how it was understood."""
    from wirebrain.data.tables import NoTargetError
    from wirebrain.model.studying import study

    given = context.params
    options = {
        name: given.get(name)
        for name in ("task", "label_separator", "by_time", "by_group", "pictures")
    }
    options["ignore"] = list(given.get("ignore") or ())
    kinds = (
        _parsed(text, "--kind", "zip=category", _assignment) for text in given.get("kind") or ()
    )
    options["kinds"] = dict(filter(None, kinds))
    options["size"] = _parsed(given.get("size"), "--size", "64x48", _size)
    options |= common.reading(context)
    try:
        material = study(Path(given["data"]), list(given["target"] or ()) or None, **options)
    except NoTargetError as error:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        say(common.aligned([(str(number), name) for number, name in enumerate(error.columns, 1)]))
        try:
            answer = typer.prompt("Which column is to be predicted (name or number)", err=True)
        except typer.Abort:
            raise KeyboardInterrupt from None
        material = study(Path(given["data"]), answer, **options)
    say(describing.material_text(material))
    for notice in material.notices:
        common.note(notice)
    return material


def train(
    context: typer.Context,
    data: DataFile,
    target: Target = None,
    ignore: Ignore = None,
    task: Task = None,
    seed: Seed = 0,
    output: Output = None,
    report: Report = None,
    keep: Keep = None,
    kind: Kind = None,
    label_separator: LabelSeparator = None,
    by_time: ByTime = None,
    by_group: ByGroup = None,
    layers: Annotated[str | None, _option("N,N", "The sizes of the hidden layers.")] = None,
    epochs: Epochs = None,
    ensemble: Annotated[int | None, _option("N", "How many nets are averaged.")] = None,
    learning_rate: LearningRate = None,
    class_weights: Annotated[
        str | None, _option("balanced|CLASS=W,...", "Make rare classes count more.")
    ] = None,
    seconds: Seconds = None,
    threads: Annotated[int | None, _option("N", "By default, all cores.")] = None,
    pictures: Pictures = None,
    size: Size = None,
    filters: Annotated[
        str | None, _option("N,N", "For pictures: the filters of each stage.")
    ] = None,
    warp: Annotated[
        float | None, _option("STRENGTH", "Of random shifts, turns and zooms; 0 for none.")
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="Also train on mirrored pictures.")
    ] = False,
    labels: Labels = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    day_first: DayFirst = None,
) -> None:
    """Make a model from a table or from pictures."""
    common.check_model_output(output, data, labels)
    common.check_report(report, output)
    overrides: dict[str, Any] = {
        "layers": _parsed(
            layers, "--layers", "128,64", lambda text: [n for n in _numbers(text) if n]
        ),
        "filters": _parsed(filters, "--filters", "16,32", _numbers),
        "epochs": epochs,
        "ensemble": ensemble,
        "learning_rate": learning_rate,
        "warp": warp,
        "mirror": mirror or None,
    }
    weights = _parsed(class_weights, "--class-weights", "balanced, or yes=5,no=1", _class_weights)
    material = studied(context)
    from wirebrain.model.training import Interrupted, fit

    say(f"Recipe: {describing.recipe_text(material.recipe(**overrides))}")
    try:
        with common.progress_bar("Training") as progress:
            model = fit(
                material,
                seed,
                class_weights=weights,
                seconds=seconds,
                keep=keep or 0,
                threads=threads,
                progress=progress,
                notify=common.note,
                **overrides,
            )
    except Interrupted as interruption:
        common.save_interrupted(interruption.model, output, common.stem_of(data))
    if model.summary and model.summary.scores:
        show(describing.scores_text(model.summary.scores))
    common.save_model(model, output, common.stem_of(data))
    if report:
        common.write_report(model, model.held_out, report, data)


def learn(
    context: typer.Context,
    model: ModelFile,
    data: DataFile,
    old: Annotated[Path | None, _option("OLD_DATA", "Earlier data to rehearse.", "--with")] = None,
    forget: Annotated[
        bool, typer.Option("--forget", help="Learn with no rehearsal, and risk forgetting.")
    ] = False,
    output: Output = None,
    seed: Seed = 0,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seconds: Seconds = None,
    keep: Keep = None,
    labels: Labels = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    day_first: DayFirst = None,
) -> None:
    """Teach a model new rows, pictures or classes."""
    common.check_model_output(output, data, old, labels)
    from wirebrain.formats import load

    learner = load(model)
    options = {
        "seed": seed,
        "epochs": epochs,
        "learning_rate": learning_rate,
        "seconds": seconds,
        "keep": keep,
        **common.reading(context),
    }
    before = learner.brain.weights.tobytes()
    try:
        with common.progress_bar("Learning") as progress:
            learnt = learner.learn(
                data, old, forget=forget, progress=progress, notify=common.note, **options
            )
    except KeyboardInterrupt:
        if learner.brain.weights.tobytes() == before:
            raise
        common.save_interrupted(learner, output, model.stem)
    show(learnt)
    common.save_model(learner, output, model.stem)

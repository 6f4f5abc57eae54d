"""The commands that use a model: predict, evaluate, info and export; and examples."""

import itertools
import shlex
import sys
from pathlib import Path
from typing import Annotated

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
    Report,
    Separator,
    Sheet,
    show,
)
from wirebrain.errors import OptionError, counted, listing


def predict(
    context: typer.Context,
    model: ModelFile,
    data: Annotated[
        list[Path], typer.Argument(metavar="DATA...", help="A table, or pictures and folders.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="By default, standard output."),
    ] = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add a column for each class.")
    ] = False,
    min_confidence: Annotated[
        float, typer.Option(metavar="P", help="Below this, leave the answer empty.")
    ] = 0.0,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    day_first: DayFirst = None,
) -> None:
    """Write a model's answer for each row or picture, as CSV."""
    common.check_output(output, model, *data)
    from wirebrain.data.tables import write_csv
    from wirebrain.files import replacing
    from wirebrain.formats import load

    loaded = load(model)
    if len(data) > 1 and loaded.encoder.kind != "pictures":
        raise OptionError("This model reads a table. Give one file at a time.")
    parts = loaded.predict_stream(
        data if len(data) > 1 else data[0],
        probabilities=probabilities,
        min_confidence=min_confidence,
        notify=common.note,
        **common.reading(context),
    )
    parts = itertools.chain([next(parts)], parts)  # most mistakes show before anything is written
    if output is None:
        write_csv(parts, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with replacing(output) as stream:
            write_csv(parts, stream)


def evaluate(
    context: typer.Context,
    model: ModelFile,
    data: DataFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    report: Report = None,
    labels: Labels = None,
    header: Header = None,
    separator: Separator = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    day_first: DayFirst = None,
) -> None:
    """Score a model on data whose answers are known."""
    common.check_report(report)
    import json

    from wirebrain.formats import load

    loaded = load(model)
    evaluation = loaded.evaluate(data, notify=common.note, **common.reading(context))
    if as_json:
        print(json.dumps(dict(evaluation), indent=2))
    else:
        for score in evaluation.scores("pictures" if loaded.encoder.kind == "pictures" else "rows"):
            show(describing.scores_text([score]))
            show(
                describing.details_text(evaluation.get("targets", {}).get(score.target, evaluation))
            )
    if report:
        common.write_report(loaded, evaluation, report, data)


def info(model: ModelFile) -> None:
    """Show what a model reads, how well it did, and its wiring."""
    from wirebrain.brain.outline import outline
    from wirebrain.data.encoders import PictureEncoder, TableEncoder
    from wirebrain.formats import load

    loaded = load(model)
    encoder = None if loaded.is_bare else loaded.encoder
    if isinstance(encoder, TableEncoder):
        show(f"{describing.tasks(encoder.layout)}\n{describing.columns_table(encoder.layout)}")
    elif isinstance(encoder, PictureEncoder):
        show(f"Task: classify {encoder.preparation} as {listing(encoder.targets[0].classes, 30)}")
    elif encoder:
        show("Takes plain numbers, and scales them on the way in and out.")
    if summary := loaded.summary:
        examples, recipe = counted(summary.rows, "example"), describing.recipe_text(summary.recipe)
        show(f"Trained on {examples}, with seed {summary.seed}: {recipe}")
        if summary.scores:
            show(describing.scores_text(summary.scores))
    if loaded.kept is not None:
        show(f"This file holds {counted(len(loaded.kept), 'training example')}, kept for learn.")
    elif encoder:
        show("It stores no training rows or pictures.")
    show(outline(loaded.brain))


def export(
    model: ModelFile,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Ends in .onnx, .h, .xml, .brain, .svg or .png.")
    ],
) -> None:
    """Write a model as ONNX, a C header, XML or a picture."""
    common.check_output(file, model)
    from wirebrain.formats import check_extension, load, save

    check_extension(file)
    save(load(model), file)
    show(f"Saved {file}")


def examples(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("wirebrain-examples"),
) -> None:
    """Write sample tables, pictures and brains to try."""
    from wirebrain.lessons.samples import write_samples

    written = write_samples(folder)
    show(
        f"Wrote {listing(path.name for path in written)} in {folder}"
        if written
        else f"{folder} has them all already."
    )
    show(f"Try: wirebrain train {shlex.quote(str(folder / 'wine.csv'))}")

"""The commands that use a model: predict, evaluate, info and export; and examples."""

import itertools
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from wirebrain.cli import common, describing
from wirebrain.cli.common import DataFile, ModelFile, Report, show
from wirebrain.cli.options import takes
from wirebrain.errors import OptionError, counted, listing
from wirebrain.model.options import EVALUATE, PREDICT


@takes(PREDICT)
def predict(
    model: ModelFile,
    data: Annotated[
        list[Path],
        typer.Argument(metavar="DATA...", help="A table, or pictures, recordings and folders."),
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="CSV, .xlsx or .parquet. By default, CSV is printed.",
        ),
    ] = None,
    **options: Any,
) -> None:
    """Write a model's answer for each row or picture."""
    common.check_output(output, model, *data)
    from wirebrain.data.tables import write_csv, write_table
    from wirebrain.files import replacing
    from wirebrain.formats import load

    loaded = load(model)
    if len(data) > 1 and not loaded.encoder.reads_many_files:
        raise OptionError("This model reads a table. Give one file at a time.")
    parts = loaded.predict_stream(data if data[1:] else data[0], notify=common.note, **options)
    parts = itertools.chain([next(parts)], parts)  # most mistakes show before anything is written
    if output is None:
        write_csv(parts, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with replacing(output) as stream:
            write_table(parts, stream, output.name)


@takes(EVALUATE)
def evaluate(
    model: ModelFile,
    data: DataFile,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    report: Report = None,
    **options: Any,
) -> None:
    """Score a model on data whose answers are known."""
    common.check_report(report)
    import json

    from wirebrain.formats import load

    loaded = load(model)
    evaluation = loaded.evaluate(data, notify=common.note, **options)
    if as_json:
        print(json.dumps(dict(evaluation), indent=2))
    else:
        for score in evaluation.scores(f"{loaded.encoder.noun}s"):
            show(describing.scores_text([score]))
            show(
                describing.details_text(evaluation.get("targets", {}).get(score.target, evaluation))
            )
    if report:
        common.write_report(loaded, evaluation, report, data)


def info(model: ModelFile) -> None:
    """Show what a model reads, how well it did, and its wiring."""
    from wirebrain.draw.outline import outline
    from wirebrain.formats import load

    loaded = load(model)
    encoder = None if loaded.is_bare else loaded.encoder
    if encoder:
        show(f"Reads {encoder.about}")
        show(describing.columns_and_tasks(encoder.columns, encoder.targets))
    if summary := loaded.summary:
        examples, recipe = counted(summary.rows, "example"), describing.recipe_text(summary.recipe)
        show(f"Trained on {examples}, with seed {summary.seed}: {recipe}")
        if summary.scores:
            show(describing.scores_text(summary.scores))
    if loaded.kept is not None:
        show(f"This file holds {counted(len(loaded.kept), 'training example')}, kept for learn.")
    elif encoder:
        show("It stores no training rows or pictures.")
    if encoder:
        show(f"Of the training data it holds {encoder.holds}.")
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

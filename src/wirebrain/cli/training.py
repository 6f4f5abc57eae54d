"""The commands that make a model from data: train and learn."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from wirebrain.cli import common, describing
from wirebrain.cli.common import DataFile, ModelFile, Output, Report, say, show
from wirebrain.cli.options import takes
from wirebrain.model.options import LEARN, RECIPE, TO_READ, TRAIN, Options, among

if TYPE_CHECKING:
    from wirebrain.model.kinds import TrainingData


def read_and_show(path: Path, options: Options) -> "TrainingData":
    """Read the command's DATA as its options say, and show how it was understood."""
    from wirebrain.data.tables import NoTargetError
    from wirebrain.model.kinds import read_training_data

    try:
        data = read_training_data(path, common.stage_watcher(), **among(options, TO_READ))
    except NoTargetError as error:
        if not (sys.stdin.isatty() and sys.stderr.isatty()):
            raise
        say(common.aligned([(str(number), name) for number, name in enumerate(error.columns, 1)]))
        try:
            answer = typer.prompt("Which column is to be predicted (name or number)", err=True)
        except typer.Abort:
            raise KeyboardInterrupt from None
        data = read_training_data(path, target=answer, **among(options, TO_READ))
    say(describing.data_text(data))
    for notice in data.notices:
        common.note(notice)
    return data


@takes(TRAIN)
def train(data: DataFile, output: Output = None, report: Report = None, **options: Any) -> None:
    """Make a model from a table, pictures or recordings."""
    common.check_model_output(output, data, options.get("labels"))
    common.check_report(report, output)
    read = read_and_show(data, options)
    from wirebrain.model import training

    say(f"Recipe: {describing.recipe_text(read.recipe(**among(options, RECIPE)))}")
    try:
        with common.progress_bar("Training") as progress:
            model = training.train(read, progress=progress, notify=common.note, **options)
    except training.Interrupted as interruption:
        common.save_interrupted(interruption.model, output, common.stem_of(data))
    if model.summary and model.summary.scores:
        show(describing.scores_text(model.summary.scores))
        if model.summary.scores[0].rare and len(model.targets[0].classes) == 2:
            say("To find more of the rare class, give predict a --threshold. See evaluate.")
    common.save_model(model, output, common.stem_of(data))
    if report:
        common.write_report(model, model.held_out, report, data)


@takes(LEARN)
def learn(model: ModelFile, data: DataFile, output: Output = None, **options: Any) -> None:
    """Teach a model new rows, pictures or classes."""
    common.check_model_output(output, data, options.get("old"), options.get("labels"))
    from wirebrain.formats import load

    learner = load(model)
    before = learner.brain.weights.tobytes()
    try:
        with common.progress_bar("Learning") as progress:
            learnt = learner.learn(data, progress=progress, notify=common.note, **options)
    except KeyboardInterrupt:
        if learner.brain.weights.tobytes() == before:
            raise
        common.save_interrupted(learner, output, model.stem)
    show(learnt)
    common.save_model(learner, output, model.stem)

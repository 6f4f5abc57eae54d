"""The command that searches for a better recipe: tune."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from wirebrain.cli import common, describing
from wirebrain.cli import training as options
from wirebrain.cli.common import say, show
from wirebrain.errors import counted

if TYPE_CHECKING:
    from wirebrain.model.search import Trial
    from wirebrain.model.tuning import Tuning

MOST_LINES = 10
_MEASURES = {"accuracy": "Accuracy", "rmse": "RMSE", "error": "Error"}


def _changes_text(changes: dict[str, Any]) -> str:
    return (
        " ".join(f"{n}={value}".replace(" ", "") for n, value in changes.items()) or "the defaults"
    )


def leaderboard_text(tuning: "Tuning") -> str:
    """The best trials and the defaults, then what to make of them."""

    def shown(number: float) -> str:
        return f"{number:.4f}" if tuning.measure == "error" else tuning.scores[0].shown(number)

    def line(place: int, trial: "Trial") -> tuple[str, ...]:
        gain = f"{'-' if trial.gain < 0 else '+'}{shown(abs(trial.gain))}"
        versus = (gain, shown(trial.noise)) if trial.changes else ("", "")
        return str(place), shown(trial.score), *versus, trial.verdict, _changes_text(trial.changes)

    board = tuning.leaderboard
    lines = [
        line(place, trial)
        for place, trial in enumerate(board, 1)
        if place <= MOST_LINES or not trial.changes
    ]
    if len(board) == 1:
        outcome = "There was no other trial to compare with."
    elif not board[0].changes:
        outcome = "No trial did better than the defaults."
    elif board[0].verdict == "better":
        outcome = "The best trial beats the defaults by more than luck explains."
    else:
        outcome = "The best trial's gain could be luck: the defaults may be just as good."
    table = common.aligned(
        [("", _MEASURES[tuning.measure], "Gain", "Noise", "", "Changes"), *lines]
    )
    return f"{counted(len(board), 'trial')}, cross-validated:\n{table}\n{outcome}"


def tune(
    context: typer.Context,
    data: common.DataFile,
    target: options.Target = None,
    ignore: options.Ignore = None,
    task: options.Task = None,
    seconds: Annotated[
        float | None,
        typer.Option(metavar="S", help="The time budget; 60 unless --trials is given."),
    ] = None,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="How many recipes to try, with the defaults.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    seed: common.Seed = 0,
    output: common.Output = None,
    report: common.Report = None,
    keep: options.Keep = None,
    kind: options.Kind = None,
    label_separator: options.LabelSeparator = None,
    by_time: options.ByTime = None,
    by_group: options.ByGroup = None,
    epochs: Annotated[
        int | None, typer.Option(metavar="N", help="Hold the passes over the data fixed.")
    ] = None,
    pictures: options.Pictures = None,
    size: options.Size = None,
    labels: common.Labels = None,
    header: common.Header = None,
    separator: common.Separator = None,
    decimal: common.Decimal = None,
    encoding: common.Encoding = None,
    sheet: common.Sheet = None,
    day_first: common.DayFirst = None,
) -> None:
    """Search for better settings than train's, and save the best model."""
    common.check_model_output(output, data, labels)
    common.check_report(report, output)
    material = options.studied(context)
    from wirebrain.model import tuning
    from wirebrain.model.training import Interrupted

    try:
        with common.progress_bar("Tuning") as progress:
            found = tuning.tune(
                material,
                seed=seed,
                seconds=seconds,
                trials=trials,
                scheduler=scheduler,
                keep=keep or 0,
                epochs=epochs,
                progress=progress,
                notify=say,
            )
    except Interrupted as interruption:
        common.save_interrupted(interruption.model, output, common.stem_of(data))
    show(leaderboard_text(found))
    if found.leaderboard[0].changes:
        show(f"The defaults:\n{describing.scores_text(found.default_scores)}\nThe best trial:")
    show(describing.scores_text(found.scores))
    common.save_model(found.model, output, common.stem_of(data))
    if report:
        common.write_report(found.model, found.model.held_out, report, data)

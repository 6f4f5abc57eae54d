"""The command that searches for a better recipe: tune."""

from typing import TYPE_CHECKING, Any

from wirebrain.cli import common, describing
from wirebrain.cli.common import DataFile, Output, Report, say, show
from wirebrain.cli.options import takes
from wirebrain.cli.training import read_and_show
from wirebrain.errors import counted
from wirebrain.model.options import TUNE, flags_of

if TYPE_CHECKING:
    from wirebrain.model.tuning import Tuning
    from wirebrain.model.tuning.search import Trial

MOST_LINES = 10


def _changes_text(changes: dict[str, Any]) -> str:
    """As they are given to train."""
    spelt = {n: ",".join(map(str, v)) if isinstance(v, tuple) else v for n, v in changes.items()}
    return " ".join(f"{flags_of(name)} {value}" for name, value in spelt.items()) or "the defaults"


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
    title = "error" if tuning.measure == "error" else tuning.scores[0].about.title
    header = "", title[0].upper() + title[1:], "Gain", "Noise", "", "Changes"
    table = common.aligned([header, *lines])
    return f"{counted(len(board), 'trial')}, cross-validated:\n{table}\n{outcome}"


@takes(TUNE)
def tune(data: DataFile, output: Output = None, report: Report = None, **options: Any) -> None:
    """Search for better settings than train's, and save the best model.

    Settings that you give are held fixed. It takes a minute, unless given --seconds or --trials.
    """
    common.check_model_output(output, data, options.get("labels"))
    common.check_report(report, output)
    read = read_and_show(data, options)
    from wirebrain.model import tuning
    from wirebrain.model.training import Interrupted

    try:
        with common.progress_bar("Tuning") as progress:
            found = tuning.tune(read, progress=progress, notify=say, **options)
    except Interrupted as interruption:
        common.save_interrupted(interruption.model, output, common.stem_of(data))
    show(leaderboard_text(found))
    if found.leaderboard[0].changes:
        show(f"The defaults:\n{describing.scores_text(found.default_scores)}\nThe best trial:")
    show(describing.scores_text(found.scores))
    common.save_model(found.model, output, common.stem_of(data))
    if report:
        common.write_report(found.model, found.model.held_out, report, data)

"""What commands share: options, messages, the progress bar, and the choice of output files."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from wirebrain.cli import INTERRUPTED
from wirebrain.errors import FileError, OptionError
from wirebrain.files import write_new_file
from wirebrain.messages import Watch, worded
from wirebrain.model.options import as_flag

if TYPE_CHECKING:
    from wirebrain.brain import Brain, Progress
    from wirebrain.brain.learn.settings import ProgressCallback
    from wirebrain.model.evaluation import Evaluation
    from wirebrain.model.model import Model

ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A .brain, .xml or FANN .net file.")
]
DataFile = Annotated[
    Path, typer.Argument(metavar="DATA", help="A table, or a folder of pictures or recordings.")
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="MODEL", help="Where to save. By default, an unused name."
    ),
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write a new report page.")
]
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "?")


def show(text: object = "") -> None:
    """A result. Text from a user's file cannot steer the terminal."""
    print(str(text).translate(_CONTROLS))


def say(text: str = "") -> None:
    """Progress or a notice."""
    print(worded(text, as_flag).translate(_CONTROLS), file=sys.stderr, flush=True)


def note(notice: str) -> None:
    say("Note: " + notice)


def aligned(rows: Sequence[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


@contextmanager
def progress_bar(title: str) -> Iterator["ProgressCallback"]:
    """A bar at a terminal, and elsewhere a line at each quarter."""
    if not sys.stderr.isatty():
        quarters = [1.0, 0.75, 0.5, 0.25]

        def print_quarters(progress: "Progress") -> None:
            if quarters and progress.done >= quarters[-1]:
                say(f"{title} {progress.done:.0%} {_losses(progress)}".rstrip())
                quarters[:] = [mark for mark in quarters if mark > progress.done]

        yield print_quarters
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        title,
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
        "{task.description}",
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda progress: bar.update(
            task, completed=progress.done, description=_losses(progress)
        )


def stage_watcher() -> Watch:
    """Shows slow stages of reading: at a terminal in a line each, and elsewhere by quarters."""
    shown: dict[str, int] = {}

    def watch(title: str, share: float) -> None:
        is_terminal = sys.stderr.isatty()
        step = int(share * (100 if is_terminal else 4))
        if shown.get(title) != step:
            shown[title] = step
            print(
                f"{title}: {share:.0%}",
                end="\r" if is_terminal and share < 1 else "\n",
                file=sys.stderr,
                flush=True,
            )

    return watch


def _losses(progress: "Progress") -> str:
    named = ("loss", progress.loss), ("held-out loss", progress.validation_loss)
    return ", ".join(f"{name} {loss:.3g}" for name, loss in named if loss is not None)


def stem_of(data: Path) -> str:
    return Path(data.resolve().name.removesuffix(".gz")).stem or "model"


def check_output(output: Path | None, *inputs: Path | None) -> None:
    """Refuse, before any work, an output that cannot be written or that is an input."""
    if output is None:
        return
    for given in inputs:
        if given is None or not given.exists():
            continue
        if given.is_dir() and output.is_file() and given.resolve() in output.resolve().parents:
            from wirebrain.data.pictures import holds_pictures
            from wirebrain.data.tables.stacking import tables_among

            is_read = holds_pictures(output) or (
                tables_among([output]) and not holds_pictures(given)
            )
            given = output if is_read else given
        if output.is_file() and output.samefile(given):
            raise OptionError(
                f"{output} is an input of this command, so it will not be replaced. "
                "Choose another name."
            )
    if output.is_dir():
        raise FileError(f"{output} is a folder. Give the name of a file.")
    if not output.exists() or output.is_file():
        _check_folder(output)


def _check_folder(output: Path) -> None:
    folder = output.resolve().parent
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise FileError(
            f"Cannot write {output}: the folder {output.parent} does not exist, or is read-only."
        )


def check_model_output(output: Path | None, *inputs: Path | None) -> None:
    from wirebrain.formats import check_extension

    check_output(output, *inputs)
    if output is None:
        _check_folder(Path("model.brain"))
    else:
        check_extension(output, exports=False)


def check_report(report: Path | None, output: Path | None = None) -> None:
    """A report is a new file: only a name given with -o is ever replaced."""
    if report is None:
        return
    if output is not None and report.resolve() == output.resolve():
        raise OptionError(f"--report and -o both name {report}. Give each a file of its own.")
    if os.path.lexists(report):
        raise OptionError(f"{report} exists, and --report replaces nothing. Choose another name.")
    if report.suffix.lower() not in (".html", ".htm"):
        raise OptionError(f'A report is a web page, so end the name {report} in ".html".')
    check_output(report)


def save_model(
    model: "Model | Brain", output: Path | None, stem: str, extension: str = ".brain"
) -> Path:
    """Save under the name given, or else under an unused one."""
    from wirebrain.formats import save, to_bytes

    if output:
        save(model, output)
    path = output or write_new_file(stem, extension, to_bytes(model, "model" + extension))
    show(f"Saved {path}")
    return path


def save_interrupted(model: "Model | Brain", output: Path | None, stem: str) -> NoReturn:
    from wirebrain.formats import to_bytes

    stem = str(output.with_suffix("")) if output else stem
    path = write_new_file(stem, ".interrupted.brain", to_bytes(model, "model.brain"))
    say(f"Stopped. What was learnt so far is in {path}")
    raise typer.Exit(INTERRUPTED)


def write_report(model: "Model", evaluation: "Evaluation | None", path: Path, data: Path) -> None:
    from wirebrain.report import report_page

    page = report_page(model, evaluation, title=data.resolve().name).encode()
    say(f"Wrote {write_new_file(str(path.with_suffix('')), path.suffix, page)}")

"""Your data: from a table, pictures or a camera to a model that can be tried and corrected."""

from functools import partial

from nicegui import ui

from wirebrain.studio.components import Curves, Drop
from wirebrain.studio.controls import files_from
from wirebrain.studio.pages.data import sources
from wirebrain.studio.pages.data.bench import DataBench
from wirebrain.studio.pages.data.camera import Camera
from wirebrain.studio.pages.data.classes_card import classes_card
from wirebrain.studio.pages.data.jobs import Result, was_corrected
from wirebrain.studio.pages.data.table_card import table_card
from wirebrain.studio.pages.data.trying import Trial
from wirebrain.studio.parts import box, button, card, text
from wirebrain.studio.view import View

BENCH = DataBench


def show(view: View, bench: DataBench) -> None:
    camera = Camera(view)

    def is_empty() -> bool:
        return not (bench.has_data or bench.result)

    with view.only_if(box("card"), is_empty):
        sources.welcome(view, bench, camera)
    with view.only_if(box("columns steps"), lambda: not is_empty()):
        with card("1 · Data"):
            view.part(
                lambda: (bench.reading, bool(bench.classes), bench.noun),
                lambda: _data(view, bench, camera),
            )
        with card("2 · Train"):
            _training(view, bench)
        with card("3 · Try"):
            Trial(view, bench, camera).show()


def _data(view: View, bench: DataBench, camera: Camera) -> None:
    async def start_over() -> None:
        if await view.may_replace("An empty page"):
            with bench.changing():
                bench.clear()

    if bench.reading:
        table_card(view, bench, bench.reading)
    elif bench.classes:
        classes_card(view, bench, camera)
    else:
        text(
            "This model was opened without its data. To correct it or to train it again, drop the "
            "table, pictures or recordings that it learnt from here.",
            "empty",
        )
    view.button("Start over", start_over, "replay", "quiet corner", edits=False)
    other = Drop("Open other data", many=True).props("anywhere").classes("last")
    files_from(view, other, partial(sources.take_files, view, bench))


def _training(view: View, bench: DataBench) -> None:
    def curves() -> dict[str, list[tuple[float, float]]]:
        summary = bench.result and bench.result.model.summary
        found: list[list[tuple[float, float]]]
        if bench.job:
            found = [bench.job.losses[:], bench.job.held_out_losses[:]]
        elif summary:
            both = summary.loss, summary.held_out_loss
            found = [list(zip(summary.epochs, each, strict=False)) for each in both]
        else:
            return {}
        return {
            name: each for name, each in zip(("training", "held out"), found, strict=True) if each
        }

    train = view.button("Train", bench.train, "play_arrow", "primary", edits=False)
    view.only_if(train, lambda: not bench.job and bench.has_data)
    with view.only_if(box("stack"), lambda: bench.job is not None):
        view.button("Stop", bench.stop, "stop", edits=False)
        view.text(lambda: "{}: {:.0%}".format(*bench.job.stage) if bench.job else "", "muted")
        meter = box("meter").props("role=progressbar aria-label=Progress")
        view.watch(
            meter,
            lambda: bench.job.stage[1] if bench.job else 0,
            lambda done: meter.style(f"--share: {done:.1%}"),
        )
    stale = text("The data has changed since this model was made. Train again.", "notice")
    view.only_if(stale, lambda: bench.is_stale and not bench.job)
    chart = Curves("epoch", low=0).classes("short")
    view.only_if(view.watch(chart, curves, chart.show), lambda: bool(curves()))
    view.part(lambda: not bench.job and bench.result, lambda: _result(view, bench))


def _result(view: View, bench: DataBench) -> None:
    if bench.job:
        return
    if not (result := bench.result):
        text(
            "It picks its own settings, and scores itself on examples that it has not seen.",
            "empty",
        )
        return
    summary = result.model.summary
    if result.stopped_at is not None:
        text(
            f"This run was stopped at {result.stopped_at:.0%}. Train again for a better model.",
            "notice",
        )
    for number, score in enumerate(summary.scores[:3] if summary else ()):
        with box():
            if not number:
                rare, usual = score.rare, f"{score.shown(score.value)} {score.about.plain_title}"
                text(f'Finds {rare.recall:.0%} of "{rare.name}"' if rare else usual, "headline")
            about = f' on "{score.target}"' if result.model.targets[1:] else ""
            text(f"Tested{about} with {score.rows:,} {score.how}: {score}.", "hint")
    for notice in result.notices[:8]:
        text(notice, "notice prose")
    view.button("Read the report", lambda: _report(view, bench, result), "o_article", edits=False)


def _report(view: View, bench: DataBench, result: Result) -> None:
    with view.dialog("Report", "wide") as dialog:
        if was_corrected(result.model):
            text("This is about the model as it was trained, before any corrections.", "hint")
        box("report", "iframe").props.update(srcdoc=result.report, sandbox="", title="Report")
        with box("row end"):
            name = f"{bench.name}.html"
            button("Download", lambda: ui.download.content(result.report, name), "download")
            button("Close", dialog.close, kind="primary")

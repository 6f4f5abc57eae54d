"""Putting the page together. The template escapes all text; only our own charts go in as markup."""

from importlib.resources import files
from typing import Any

import jinja2

from wirebrain.brain import palette
from wirebrain.data.encoders import PictureEncoder, PlainEncoder, TableEncoder
from wirebrain.data.tables import Layout
from wirebrain.errors import counted
from wirebrain.model.model import Model
from wirebrain.model.scoring import Evaluation
from wirebrain.model.summary import Score
from wirebrain.report import charts, findings, pictures
from wirebrain.report.importance import importances

MOST_TARGETS = 6  # beyond this, the others get only their line in the table of scores
MOST_COLUMNS = 20


def report_page(model: Model, evaluation: Evaluation | None, title: str) -> str:
    """A model's report. Without an evaluation it has what the model remembers of its training."""
    summary = model.summary
    remembered = summary.scores if summary else []
    # A bare brain may have no inputs or outputs yet, and so no encoder.
    encoder = None if model.is_bare and evaluation is None else model.encoder
    layout = encoder.layout if isinstance(encoder, TableEncoder | PlainEncoder) else None
    noun = "picture" if isinstance(encoder, PictureEncoder) else "row"
    is_new = evaluation is not None and evaluation is not model.held_out
    scores = evaluation.scores(f"{noun}s") if evaluation is not None and is_new else remembered
    return _template().render(
        title=title,
        palette=palette,
        noun=noun,
        brain=model.brain,
        weights=len(model.brain.weights),
        summary=summary,
        layout=layout,
        preparation=encoder.preparation if isinstance(encoder, PictureEncoder) else None,
        scores=scores,
        earlier_scores=remembered if is_new else [],
        is_new=is_new,
        most_targets=MOST_TARGETS,
        targets=[] if evaluation is None else _targets(model, evaluation, layout),
        curves=charts.learning_curves(summary) if summary and summary.loss else None,
        filters=pictures.filters(model.brain),
    )


def meaning(score: Score) -> str:
    """What a score says, in plain words."""
    value, guess = score.shown(score.value), score.shown(score.guess)
    if score.measure == "accuracy":
        wrong = round((1 - score.value) * score.rows)
        said = f"It was wrong on {wrong:,} of {score.rows:,}." if wrong else "It was never wrong."
        said += f" Always giving the commonest class would score {guess}"
        better, worse = score.low > score.guess, score.high < score.guess
    else:
        said = f"Its answers are typically off by {value}, with large misses counting extra."
        said += f" Always answering the mean would be off by {guess}"
        better, worse = score.high < score.guess, score.low > score.guess
    if better:
        return f"{said}, so the model is clearly better than guessing."
    return f"{said}, so the model is {'worse' if worse else 'not clearly better'} than guessing."


def _targets(model: Model, evaluation: Evaluation, layout: Layout | None) -> list[dict[str, Any]]:
    shown = evaluation.targets[:MOST_TARGETS]
    rises = importances(model, evaluation.batch, len(shown)) if layout else None
    sections = []
    for number, target in enumerate(shown):
        truth, got = evaluation.batch.truth[:, number], evaluation.predicted(number)
        section: dict[str, Any] = {
            "target": target,
            "figures": evaluation.get("targets", {}).get(target.name, evaluation),
            "mistakes": findings.worst_mistakes(evaluation, number),
        }
        if target.classes:
            calibration = findings.calibration(evaluation, number)
            section["confusion"] = findings.confusion(target, truth, got)
            section["calibration"] = calibration
            section["calibration_chart"] = calibration and charts.calibration(calibration)
        else:
            section["residuals"] = findings.residuals(truth, got)
            section["scatter"] = charts.answers_against_truth(truth, got)
            section["histogram"] = charts.error_histogram(got - truth)
        if layout:
            order = range(len(layout.inputs))
            if rises is not None:
                order = (-rises[number]).argsort(kind="stable").tolist()
                section["rises"] = rises[number].tolist()
            section["columns"] = [(at, layout.inputs[at]) for at in order[:MOST_COLUMNS]]
        sections.append(section)
    return sections


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: (files(__package__) / name).read_text("utf-8")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "counted": counted,
        "meaning": meaning,
        "number": findings.spelt_number,
        "cell": findings.spelt_cell,
        "percent": "{:.1%}".format,
        "picture": pictures.prepared,
    }
    return environment.get_template("page.html")

"""Putting the page together. The template escapes all text; only our own charts go in as markup."""

from importlib.resources import files
from typing import Any

import jinja2

from wirebrain.data.tables import Column
from wirebrain.draw import palette
from wirebrain.errors import counted
from wirebrain.model.evaluation import Evaluation
from wirebrain.model.heads import ClassHead, Score
from wirebrain.model.kinds.inputs import PictureInputs, SeriesInputs
from wirebrain.model.model import Model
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
    inputs = [each for each in encoder.columns if each.role == "input"] if encoder else []
    noun = encoder.noun if encoder else "row"
    is_new = evaluation is not None and evaluation is not model.held_out
    scores = evaluation.scores(f"{noun}s") if evaluation is not None and is_new else remembered
    return _template().render(
        title=title,
        palette=palette,
        noun=noun,
        brain=model.brain,
        weights=len(model.brain.weights),
        summary=summary,
        encoder=encoder,
        inputs=inputs,
        pixels=encoder.inputs
        if encoder and isinstance(encoder.inputs, PictureInputs | SeriesInputs)
        else None,
        scores=scores,
        earlier_scores=remembered if is_new else [],
        is_new=is_new,
        most_targets=MOST_TARGETS,
        targets=[] if evaluation is None else _targets(model, evaluation, inputs),
        curves=charts.learning_curves(summary) if summary and summary.loss else None,
        filters=pictures.filters(model.brain),
    )


def meaning(score: Score) -> str:
    """What a score says, in plain words."""
    value, guess = score.shown(score.value), score.shown(score.guess)
    if rare := score.rare:
        found = f"finds {rare.recall:.0%}, and is right in {rare.precision:.0%} of those answers"
        return (
            f"Only {rare.share:.1%} are {rare.name}, so accuracy says little: {value}, against "
            f"{guess} for always giving the commonest class. One of them is ranked above another "
            f"row {rare.roc_auc:.0%} of the time, where guessing gives 50%. As it stands the "
            f"model {found if rare.recall else 'finds none of them'}."
        )
    if score.about.is_share:
        wrong = round((1 - score.value) * score.rows)
        said = f"It was wrong on {wrong:,} of {score.rows:,}." if wrong else "It was never wrong."
        said += f" Always giving the commonest class would score {guess}"
    else:
        said = f"Its answers are typically off by {value}, with large misses counting extra."
        said += f" Always answering the mean would be off by {guess}"
    (least, _, largest), guessed = score.errors, score.as_error(score.guess)
    verdict = "clearly better" if largest < guessed else "not clearly better"
    return f"{said}, so the model is {'worse' if least > guessed else verdict} than guessing."


def _targets(model: Model, evaluation: Evaluation, inputs: list[Column]) -> list[dict[str, Any]]:
    shown = evaluation.targets[:MOST_TARGETS]
    rises = importances(model, evaluation.batch, len(shown)) if inputs else None
    sections, examples = [], findings.explained_examples(model, evaluation) if inputs else []
    for number, target in enumerate(shown):
        truth, got = evaluation.compared(number)
        section: dict[str, Any] = {
            "target": target,
            "figures": evaluation.get("targets", {}).get(target.name, evaluation),
            "mistakes": findings.worst_mistakes(evaluation, number),
        }
        if isinstance(target, ClassHead):
            calibration = findings.calibration(evaluation, number)
            section["confusion"] = findings.confusion(target, truth, got)
            section["calibration"] = calibration
            section["calibration_chart"] = calibration and charts.calibration(calibration)
        else:
            section["residuals"] = findings.residuals(truth, got)
            section["scatter"] = charts.answers_against_truth(truth, got)
            section["histogram"] = charts.error_histogram(got - truth)
        if inputs:
            section["examples"] = examples[number] if examples else []
            order = range(len(inputs))
            if rises is not None:
                order = (-rises[number]).argsort(kind="stable").tolist()
                section["rises"] = rises[number].tolist()
            section["columns"] = [(at, inputs[at]) for at in order[:MOST_COLUMNS]]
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
        "percent": "{:.1%}".format,
        "picture": pictures.prepared,
    }
    return environment.get_template("page.html")

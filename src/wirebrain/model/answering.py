"""What `predict` and `explain` give: named columns, a row for each row."""

import numpy as np

from wirebrain.errors import NotFoundError, OptionError, listing, suggestion
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.explaining import Explanation, explain, reasons
from wirebrain.model.heads import Columns, Head
from wirebrain.model.options import Options
from wirebrain.model.predictor import Predictor

_NEEDS = {"interval": "a model of a number", "threshold": "a model of two classes"}


def check_asked(targets: tuple[Head, ...], asked: Options) -> None:
    if asked.get("min_confidence", 0) > 1:
        raise OptionError(
            option("min_confidence") + f" must lie from 0 to 1, not {asked['min_confidence']}."
        )
    for name, need in _NEEDS.items():
        if name in asked and not any(name in target.answer_options for target in targets):
            raise OptionError(
                option(name)
                + f" needs {need}, and this one's task is to {targets[0]}. Leave it out."
            )


def _explanations(
    model: Predictor, batch: Batch, answers: list[Numbers], asked: Options
) -> list[Explanation]:
    pairs = zip(model.encoder.targets, answers, strict=True)
    return explain(model, batch.raw, [head.predicted(each, None, asked) for head, each in pairs])


def answer_columns(model: Predictor, batch: Batch, asked: Options) -> Columns:
    """The batch's ids, then each target's columns."""
    columns: Columns = {}
    encoder, answers = model.encoder, model.answers(batch.raw)
    explanations = _explanations(model, batch, answers, asked) if asked.get("explain") else []
    for number, (head, suffix) in enumerate(zip(encoder.targets, encoder.suffixes, strict=True)):
        columns |= head.columns(answers[number], batch, asked, suffix)
        if explanations:
            columns[f"reasons{suffix}"] = reasons(model, batch.raw, explanations[number])
    given = {
        name: cells if isinstance(cells, np.ndarray) else np.array(cells, object)
        for name, cells in batch.ids.items()
    }
    return _apart(given, columns)


def explanation_columns(
    model: Predictor, batch: Batch, asked: Options, target: str | None
) -> Columns:
    names = [head.name for head in model.encoder.targets]
    if target is None and len(names) > 1:
        raise OptionError(
            f"This model predicts {listing(names)}. Name one with " + option("target") + "."
        )
    if target is not None and target not in names:
        raise NotFoundError(f'This model has no target "{target}". {suggestion(target, names)}')
    explanations = _explanations(model, batch, model.answers(batch.raw), asked)
    base, shares = explanations[names.index(target or names[0])]
    inputs = (column.name for column in model.encoder.columns if column.role == "input")
    return _apart(dict(zip(inputs, shares.T, strict=True)), {"base": base})


def _apart(given: Columns, own: Columns) -> Columns:
    """A given column that has the name of an answer's gets another."""
    renamed = {}
    for name, cells in given.items():
        if name in own:
            while name in own or name in given or name in renamed:
                name += "_given"
        renamed[name] = cells
    return renamed | own

"""`wb.train`: from data to a model, with a score that can be trusted."""

from typing import Any

from wirebrain.errors import DivergedError
from wirebrain.messages import Notify, warn
from wirebrain.model.fit.contest import Contest
from wirebrain.model.kinds import TrainingData, read_training_data
from wirebrain.model.model import Model
from wirebrain.model.options import TO_READ, TRAIN, Options, among, checked


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended `wb.train`. `model` has what was learnt, and no score."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


def training_data(source: Any, options: Options, notify: Notify) -> TrainingData:
    """The source itself, if it has been read already."""
    if isinstance(source, TrainingData):
        return source
    data = read_training_data(source, **among(options, TO_READ))
    for notice in data.notices:
        notify(notice)
    return data


def train(
    source: Any,
    target: Any = None,
    task: str | None = None,
    seed: int = 0,
    *,
    notify: Notify = warn,
    **options: Any,
) -> Model:
    """A model of a table (a path, a DataFrame or an array) or of pictures (a folder, or a dict).

    target: a column's name or its position from 1, or a list of them.
    task: "classify" or "regress"; by default it is inferred.
    notify: takes each notice about the data; by default they are warnings.
    options: those of `wirebrain train --help`, and `row_weights`, `score` and `progress`.
    """
    options = checked({"target": target, "task": task, "seed": seed, **options}, TRAIN, "wb.train")
    contest = Contest(training_data(source, options, notify), options)
    try:
        contest.train(notify)
        return Model(*contest.run.parts())
    except DivergedError as error:
        raise DivergedError(
            "Training diverged, so no model was made. Try a learning rate well below "
            f"{contest.run.recipe.learning_rate:g}, or leave it out."
        ) from error
    except KeyboardInterrupt:
        if (run := contest.run).main is None:
            raise
        run.scores, run.held_out = [], None
        raise Interrupted(Model(*run.parts())) from None

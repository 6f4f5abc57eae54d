"""`wb.train`: from data to a model, with a score that can be trusted."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.brain.settings import ProgressCallback
from wirebrain.brain.wiring import MOST_NEURONS, MOST_WEIGHTS
from wirebrain.data.encoders import Batch, Encoder
from wirebrain.engine.threads import usable_cores
from wirebrain.errors import DivergedError, OptionError, suggestion
from wirebrain.model.fitting import Pace
from wirebrain.model.folds import Numbers
from wirebrain.model.holding_out import HoldOut
from wirebrain.model.job import Job
from wirebrain.model.model import Model, Notify, warn
from wirebrain.model.nets import new_net
from wirebrain.model.recipe import RECIPE_OPTIONS, Recipe
from wirebrain.model.rehearsal import kept_sample
from wirebrain.model.studying import STUDY_OPTIONS, Material, study


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended `wb.train`. `model` has what was learnt, and no score."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model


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

    Tables: `ignore` (columns), `kinds` ({column: kind}), `label_separator`, `by_time` or `by_group`
    (the column by which rows are held out), `header`, `separator`, `decimal`, `encoding`, `sheet`,
    `day_first`. Pictures: `pictures` ("drawing" or "photograph"), `size`, `labels`.
    All other options are those of `fit` and the fields of `Recipe`.
    """
    fitting = [name for name in fit.__kwdefaults__ or () if name != "notify"]
    for name in options.keys() - (known := [*STUDY_OPTIONS, *fitting, *RECIPE_OPTIONS]):
        raise OptionError(f'wb.train has no option "{name}". {suggestion(name, known)}')
    material = study(
        source, target, task, **{k: options.pop(k) for k in STUDY_OPTIONS if k in options}
    )
    for notice in material.notices:
        notify(notice)
    return fit(material, seed, notify=notify, **options)


def fit(
    material: Material,
    seed: int = 0,
    *,
    class_weights: str | Mapping[Any, float] | None = None,
    row_weights: Any = None,
    seconds: float | None = None,
    keep: int = 0,
    score: bool = True,
    threads: int | None = None,
    progress: ProgressCallback | None = None,
    notify: Notify = warn,
    **overrides: Any,
) -> Model:
    """Train on data that has been studied.

    class_weights: "balanced", or {class: weight}. row_weights: one for each labelled row.
    seconds: a time budget. keep: store this many examples of each class, for `Model.learn`.
    score: whether to find an honest score. progress: as for `Brain.train`; False stops early.
    """
    keep, seed = checks.whole(keep, "keep", 0), checks.whole(seed, "seed", 0)
    pace = Pace(progress, seconds, usable_cores() if threads is None else threads)
    recipe, batch = material.recipe(**overrides), material.batch
    encoder = material.encoder(np.arange(len(batch)), recipe)
    _check_size(encoder, recipe)
    hold_out = HoldOut(material, weights_of(encoder, batch, class_weights, row_weights))
    trials = hold_out.trials(recipe.ensemble, seed) if score else []
    if score and (notice := hold_out.notice(trials)):
        notify(notice)
    job = Job(hold_out, encoder, recipe, seed, pace)

    def made() -> Model:
        model = job.model()
        assert model.summary
        model.kept, model.summary.keep = kept_sample(encoder, batch, keep, seed), keep
        return model

    try:
        held_out = job.run(trials)
        model = made()
    except DivergedError as error:
        raise DivergedError(
            "Training diverged, so no model was made. Try a learning rate well below "
            f"{recipe.learning_rate:g}, or leave it out."
        ) from error
    except KeyboardInterrupt:
        if job.team is None:
            raise
        job.scores = []
        raise Interrupted(made()) from None
    model.held_out = held_out
    return model


def _check_size(encoder: Encoder, recipe: Recipe) -> None:
    """The nets are joined only after training, which is too late to find that they cannot be."""
    if recipe.ensemble == 1:
        return
    net = new_net(encoder, replace(recipe, l1=0), 0)
    outputs = sum(map(len, net.outputs))
    thinking = sum(map(len, net.layers)) - encoder.width
    for what, count, most in (
        ("weights", (len(net.weights) + outputs) * recipe.ensemble, MOST_WEIGHTS),
        ("neurons", thinking * recipe.ensemble + encoder.width + outputs, MOST_NEURONS),
    ):
        if count > most:
            raise OptionError(
                f"These {recipe.ensemble} nets would have {count:,} {what}, and a model can hold "
                f"{most:,}. Use a smaller --ensemble, smaller --layers or fewer inputs."
            )


def weights_of(
    encoder: Encoder, batch: Batch, class_weights: Any, row_weights: Any
) -> Numbers | None:
    """How much each row counts, or None if all count alike."""
    if class_weights is None and row_weights is None:
        return None
    weights = (
        np.ones(len(batch))
        if row_weights is None
        else checks.finite(row_weights, "row_weights").astype(float)
    )
    if weights.shape != (len(batch),) or weights.min() < 0:
        raise OptionError(
            f"row_weights must be {len(batch):,} numbers, one for each row, and none negative."
        )
    if class_weights is not None:
        classes = encoder.targets[0].classes
        if len(encoder.targets) > 1 or not classes:
            raise OptionError("Class weights need exactly one target, to classify.")
        codes, by_class = batch.truth[:, 0].astype(int), np.ones(len(classes))
        if isinstance(class_weights, Mapping):
            for name, weight in class_weights.items():
                labels = encoder.targets[0].labels
                spelt = classes[labels.index(name)] if name in labels else str(name)
                by_class[classes.index(checks.choice(spelt, "class", classes))] = checks.real(
                    weight, "A class weight", 0
                )
        else:
            checks.choice(class_weights, "class weighting", ["balanced"])
            by_class = 1 / np.maximum(np.bincount(codes, minlength=len(classes)), 1)
        weights *= by_class[codes]
    if not weights.any():
        raise OptionError("Every row has a weight of zero, so there is nothing to learn from.")
    return weights

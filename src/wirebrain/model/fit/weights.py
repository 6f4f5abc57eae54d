"""How much each row counts, by its class and by its own weight."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wirebrain.brain import checks
from wirebrain.errors import OptionError
from wirebrain.messages import option
from wirebrain.model.batch import Numbers
from wirebrain.model.heads import Head
from wirebrain.model.kinds import TrainingData
from wirebrain.model.options import Options


def class_weights_of(targets: Sequence[Head], truth: Numbers, given: Any) -> Numbers | None:
    """A weight for each class, from "balanced" or {class: weight}."""
    if given is None:
        return None
    classes, labels = targets[0].classes, targets[0].labels
    if len(targets) > 1 or not classes:
        raise OptionError(option("class_weights") + " needs exactly one target, to classify.")
    if not isinstance(given, Mapping):
        checks.choice(given, "class weighting", ["balanced"])
        return 1 / np.maximum(np.bincount(truth[:, 0].astype(int), minlength=len(classes)), 1)
    weights = np.ones(len(classes))
    for name, weight in given.items():
        spelt = classes[labels.index(name)] if name in labels else str(name)
        place = classes.index(checks.choice(spelt, "class", classes))
        weights[place] = checks.real(weight, "A class weight", 0)
    return weights


def remembered_weights(targets: Sequence[Head], truth: Numbers, given: Any) -> list[float]:
    """For a summary: the class weights, such that the mean over the rows is 1."""
    weights = class_weights_of(targets, truth, given)
    return [] if weights is None else (weights / weights[truth[:, 0].astype(int)].mean()).tolist()


def weights_of(data: TrainingData, options: Options) -> Numbers | None:
    """How much each row counts, or None if all count alike."""
    by_class = class_weights_of(data.targets, data.batch.truth, options.get("class_weights"))
    if by_class is None and options.get("row_weights") is None:
        return None
    usable = np.ones(len(data.batch), bool) if data.usable is None else data.usable
    given = options.get("row_weights")
    weights = checks.finite(np.ones(len(usable)) if given is None else given, "row_weights")
    if weights.shape != usable.shape or weights.min() < 0:
        raise OptionError(
            option("row_weights")
            + f" must be {len(usable):,} numbers, one for each row, and none negative."
        )
    each: Numbers = weights[usable] * (
        1.0 if by_class is None else by_class[data.batch.truth[:, 0].astype(int)]
    )
    if not each.any():
        raise OptionError("Every row has a weight of zero, so there is nothing to learn from.")
    return each.astype(float)

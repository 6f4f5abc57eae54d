"""How much each row counts, by its class and by its own weight."""

from collections.abc import Mapping, Sequence

import numpy as np

from wirebrain.brain import checks
from wirebrain.errors import OptionError
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.heads import Head
from wirebrain.model.options import Options


def weights_of(targets: Sequence[Head], batch: Batch, options: Options) -> Numbers | None:
    """How much each row counts, or None if all count alike."""
    class_weights, row_weights = options.get("class_weights"), options.get("row_weights")
    if class_weights is None and row_weights is None:
        return None
    weights = (
        np.ones(len(batch))
        if row_weights is None
        else checks.finite(row_weights, "row_weights").astype(float)
    )
    if weights.shape != (len(batch),) or weights.min() < 0:
        raise OptionError(
            option("row_weights")
            + f" must be {len(batch):,} numbers, one for each row, and none negative."
        )
    if class_weights is not None:
        classes = targets[0].classes
        if len(targets) > 1 or not classes:
            raise OptionError("Class weights need exactly one target, to classify.")
        codes, by_class = batch.truth[:, 0].astype(int), np.ones(len(classes))
        if isinstance(class_weights, Mapping):
            for name, weight in class_weights.items():
                labels = targets[0].labels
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

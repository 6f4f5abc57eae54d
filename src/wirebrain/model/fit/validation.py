"""Estimating, from held-out rows, how well an ensemble would do if it stopped now.

Nets that overfit in different ways still average well, so the epoch that is best for one net is
too early for several. Nets therefore hold rows out in pairs, and what a pair gains over its two
nets tells what the whole ensemble would gain.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Doubles2, Floats2, Indices
from wirebrain.engine.threads import spread
from wirebrain.model.batch import Batch, Numbers
from wirebrain.model.heads.base import INVERSE_TEMPERATURES
from wirebrain.model.kinds import Encoder


@dataclass(frozen=True)
class ValidationFold:
    """Rows that all of `nets` leave out: encoded and as read, and how much each counts."""

    nets: list[Brain]
    encoder: Encoder
    rows: Indices
    inputs: Floats2
    batch: Batch
    weights: Numbers

    def losses(self, ensemble: int) -> Doubles2:
        """The summed loss expected of `ensemble` such nets, as (targets, temperatures)."""
        outputs = np.array([net.run(self.inputs, threads=1) for net in self.nets])
        # The gain from averaging n nets is in proportion to 1 - 1 / n.
        further = (1 - 1 / ensemble) / (1 - 1 / len(outputs)) - 1 if len(outputs) > 1 else 0
        found = np.empty((len(self.encoder.targets), len(INVERSE_TEMPERATURES)))
        for number, head in enumerate(self.encoder.targets):
            own = outputs[:, :, self.encoder.spans[number]]
            together, gain = head.losses(own, self.batch.truth[:, number], self.batch.raw)
            found[number] = np.maximum(together - further * gain, together / 2) @ self.weights
        return found


def validate(
    folds: Sequence[ValidationFold], ensemble: int, threads: int
) -> tuple[float, list[float]]:
    """The held-out loss, and for each target the inverse temperature at which it is that low."""
    losses = spread(lambda fold: fold.losses(ensemble), folds, threads)
    mean = np.sum(losses, axis=0) / sum(fold.weights.sum() for fold in folds)
    best = np.where(np.ptp(mean, axis=1), INVERSE_TEMPERATURES[mean.argmin(axis=1)], 1)
    return float(mean.min(axis=1).sum()), best.tolist()

"""Estimating, from held-out rows, how well an ensemble would do if it stopped now.

Nets that overfit in different ways still average well, so the epoch that is best for one net is
too early for several. Nets therefore hold rows out in pairs, and what a pair gains over its two
nets tells what the whole ensemble would gain.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from wirebrain.brain import Brain
from wirebrain.data.encoders import Encoder
from wirebrain.engine.arrays import Doubles2, Floats2
from wirebrain.model.folds import Numbers

# Factors tried on a classifier's sums, so that its confidence matches its accuracy.
SHARPNESSES = np.array([0.45, 0.6, 0.8, 1.0, 1.25, 1.5], np.float32)
TINY = np.float32(1e-30)


@dataclass(frozen=True)
class Panel:
    """Rows that all of `nets` leave out: their inputs, their truth, and how much each counts."""

    nets: list[Brain]
    encoder: Encoder
    inputs: Floats2
    truth: Doubles2
    weights: Numbers

    def losses(self, ensemble: int) -> Doubles2:
        """The summed loss expected of `ensemble` such nets, as (targets, sharpnesses)."""
        outputs = np.array([net.run(self.inputs, threads=1) for net in self.nets])
        # The gain from averaging n nets is in proportion to 1 - 1 / n.
        further = (1 - 1 / ensemble) / (1 - 1 / len(outputs)) - 1 if len(outputs) > 1 else 0
        found = np.empty((len(self.encoder.targets), len(SHARPNESSES)))
        for number, (target, span) in enumerate(
            zip(self.encoder.targets, self.encoder.spans, strict=True)
        ):
            truth = self.truth[:, number]
            if target.classes:
                sums = np.log(outputs[:, :, span] + TINY).transpose(0, 2, 1)
                mean = np.ascontiguousarray(sums.mean(axis=0))
                right = mean[truth.astype(int), np.arange(len(truth))]
                top = mean.max(axis=0)
                wholes = np.exp(SHARPNESSES[:, None, None] * (mean - top)).sum(axis=1)
                together = np.log(wholes) + SHARPNESSES[:, None] * (top - right)
                gain = np.outer(SHARPNESSES, -right - together[SHARPNESSES == 1][0])
            else:
                errors = outputs[:, :, span.start] - (truth - target.centre) / target.scale
                together, gain = errors.mean(axis=0) ** 2 / 2, errors.var(axis=0) / 2
            found[number] = np.maximum(together - further * gain, together / 2) @ self.weights
        return found


class Verdict(NamedTuple):
    loss: float
    sharpness: list[float]  # for each target; 1 for a number


def verdict(panels: Sequence[Panel], losses: Sequence[Doubles2]) -> Verdict:
    mean = np.sum(losses, axis=0) / sum(panel.weights.sum() for panel in panels)
    best = SHARPNESSES[mean.argmin(axis=1)].tolist()
    targets = panels[0].encoder.targets
    sharpness = [
        factor if target.classes else 1.0 for target, factor in zip(targets, best, strict=True)
    ]
    return Verdict(float(mean.min(axis=1).sum()), sharpness)

"""The rows on which a model goes on learning: the new ones, mixed with enough of the old."""

import numpy as np

from wirebrain.engine.arrays import Indices
from wirebrain.model.batch import Batch, Numbers, joined
from wirebrain.model.predictor import Predictor

MOST_REPEATS = 20  # of a kept example, counting its variations
MOST_OLD_ROWS = 50_000
LEAST_NEW_SHARE = 0.1  # so that a lone correction is not drowned out


def _peers(strata: Numbers, rows: Indices, random: np.random.Generator) -> Indices:
    """For each of `rows`, a random row of the same stratum."""
    order = strata.argsort(kind="stable")
    ordered, own = strata[order], strata[rows]
    return order[random.integers(ordered.searchsorted(own), ordered.searchsorted(own, "right"))]


def _variations(
    kept: Batch, rows: Indices, teacher: Predictor, random: np.random.Generator
) -> Batch:
    """Made-up rows around kept ones, answered by the model as it was before.

    A few examples pin the old behaviour down only at a few points. The old brain knows it
    everywhere, and the examples say where that matters.
    """
    made, encoder = kept.select(rows), teacher.encoder
    strata = encoder.targets[0].strata(kept.truth[:, 0])
    peers = [_peers(strata, rows, random) for _ in range(2)]
    if (raw := encoder.variations(kept.raw, rows, peers, random)) is not None:
        made.raw = raw
        for number, answer in enumerate(teacher.answers(raw)):
            made.truth[:, number] = encoder.targets[number].predicted(answer)
    return made


def mixture(new: Batch, old: Batch | None, known_rows: int, teacher: Predictor, seed: int) -> Batch:
    """New and old rows, in about the proportion of the new rows to all that were learnt before."""
    if old is None or not len(old):
        return new
    random, parts = np.random.default_rng(seed), [old]
    wanted = min(known_rows, MOST_REPEATS * len(old), max(MOST_OLD_ROWS, len(new)))
    if wanted >= 2 * len(old):
        rows = np.resize(np.arange(len(old)), wanted - len(old))
        parts.append(_variations(old, rows, teacher, random))
    repeats = int(max(1, LEAST_NEW_SHARE * sum(map(len, parts)) / len(new)))
    return joined(
        [*parts, new if repeats == 1 else new.select(np.tile(np.arange(len(new)), repeats))]
    )

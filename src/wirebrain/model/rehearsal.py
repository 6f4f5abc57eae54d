"""The rows on which a model goes on learning: the new ones, mixed with enough of the old."""

import numpy as np

from wirebrain.brain import Brain
from wirebrain.data.encoders import Batch, Encoder, TableEncoder
from wirebrain.data.encoders.base import joined
from wirebrain.engine.arrays import Indices
from wirebrain.model import folds
from wirebrain.model.folds import Numbers
from wirebrain.model.model import outputs_of
from wirebrain.model.scoring import Evaluation

MOST_REPEATS = 20  # of a kept example, counting its variations
MOST_OLD_ROWS = 50_000
LEAST_NEW_SHARE = 0.1  # so that a lone correction is not drowned out
SPREAD = 0.6  # how far a variation strays, in differences between two examples of its class
SWAP_CHANCE = 0.3


def kept_sample(
    encoder: Encoder, batch: Batch, keep: int, seed: int, weights: Numbers | None = None
) -> Batch | None:
    """The examples that a model stores. `weights` say how many rows each stands for."""
    if not keep:
        return None
    strata = batch.truth[:, 0] if encoder.targets[0].classes else None
    weights = np.ones(len(batch)) if weights is None else weights
    return batch.select(folds.balanced_sample(strata, weights, keep, seed))


def _peers(strata: Numbers, rows: Indices, random: np.random.Generator) -> Indices:
    """For each of `rows`, a random row of the same stratum."""
    order = strata.argsort(kind="stable")
    ordered, own = strata[order], strata[rows]
    return order[random.integers(ordered.searchsorted(own), ordered.searchsorted(own, "right"))]


def _variations(
    kept: Batch, rows: Indices, encoder: TableEncoder, teacher: Brain, random: np.random.Generator
) -> Batch:
    """Made-up rows around kept ones, answered by the brain as it was before.

    A few examples pin the old behaviour down only at a few points. The old brain knows it
    everywhere, and the examples say where that matters.
    """
    strata = kept.truth[:, 0] if encoder.targets[0].classes else np.zeros(len(kept))
    base, one, other = kept.raw[rows], *(kept.raw[_peers(strata, rows, random)] for _ in range(2))
    strayed = base + np.nan_to_num(SPREAD * (one - other))
    strayed = np.clip(strayed, np.fmin.reduce(kept.raw), np.fmax.reduce(kept.raw))
    swapped = np.where(random.random(base.shape) < SWAP_CHANCE, one, base)
    raw = np.where(
        [column.kind == "category" for column in encoder.layout.inputs], swapped, strayed
    )
    made = Batch(raw, kept.truth[rows], kept.names[rows])
    answers = Evaluation.of(encoder, outputs_of(teacher, encoder, raw), made)
    for number in range(len(encoder.targets)):
        made.truth[:, number] = answers.predicted(number)
    return made


def mixture(
    new: Batch, old: Batch | None, known_rows: int, encoder: Encoder, teacher: Brain, seed: int
) -> Batch:
    """New and old rows, in about the proportion of the new rows to all that were learnt before.

    `encoder` and `teacher` are those of the model before it grew.
    """
    if old is None or not len(old):
        return new
    random, parts = np.random.default_rng(seed), [old]
    wanted = min(known_rows, MOST_REPEATS * len(old), max(MOST_OLD_ROWS, len(new)))
    if wanted >= 2 * len(old):
        rows = np.resize(np.arange(len(old)), wanted - len(old))
        if isinstance(encoder, TableEncoder):
            parts.append(_variations(old, rows, encoder, teacher, random))
        else:  # pictures vary anyway, by being warped
            parts.append(old.select(rows))
    repeats = int(max(1, LEAST_NEW_SHARE * sum(map(len, parts)) / len(new)))
    return joined(
        [*parts, new if repeats == 1 else new.select(np.tile(np.arange(len(new)), repeats))]
    )

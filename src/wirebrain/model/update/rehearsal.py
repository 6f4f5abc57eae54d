"""What holds a model in place while it learns: old and made-up rows, with its own old answers.

Learning the old truth again would only overfit it. The old answers are what must not be lost.
"""

from typing import NamedTuple

import numpy as np

from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.model.batch import Batch, Raw
from wirebrain.model.kinds import Encoder
from wirebrain.model.predictor import Predictor

MOST_ROWS, LEAST_ROWS, PROBE_ROWS = 50_000, 1500, 1000
LEAST_TO_SPARE = 200
MIXED_SHARE = 0.25  # of peers come from any class, which gives rows near the borders
MOST_REPEATS = 20  # of a kept example that has no variations


class Rehearsal(NamedTuple):
    """`wanted` outputs for `raw`. `probe` shows drift: `unrehearsed` old rows, and made-up ones."""

    raw: Raw
    wanted: Floats2
    probe: Raw
    unrehearsed: Raw


def _peers(strata: Indices, rows: Indices, random: np.random.Generator) -> Indices:
    """For each of `rows`, a random row of the same stratum."""
    order = strata.argsort(kind="stable")
    ordered, own = strata[order], strata[rows]
    return order[random.integers(ordered.searchsorted(own), ordered.searchsorted(own, "right"))]


def _around(
    old: Batch, count: int, encoder: Encoder, mixed_share: float, random: np.random.Generator
) -> Raw | None:
    """A few examples pin the old answers down at a few points; rows around them, everywhere."""
    rows = np.resize(random.permutation(len(old)), count)
    strata = encoder.targets[0].strata(old.truth[:, 0]).astype(int)
    peers = [
        np.where(
            random.random(count) < mixed_share,
            random.integers(len(old), size=count),
            _peers(strata, rows, random),
        )
        for _ in range(2)
    ]
    return encoder.variations(old.raw, rows, peers, random)


def old_outputs(teacher: Predictor, grown: Encoder, raw: Raw) -> Floats2:
    """The teacher's outputs, laid out as those of the grown model. It never gave a new class."""
    outputs, old = np.zeros((len(raw), grown.spans[-1].stop), np.float32), teacher.outputs(raw)
    outputs[:, [span.start for span in grown.spans]] = 1
    for own, span in zip(teacher.encoder.spans, grown.spans, strict=False):
        outputs[:, span.start : span.start + own.stop - own.start] = old[:, own]
    return outputs


def rehearsal(
    old: Batch, known_rows: int, new_rows: int, teacher: Predictor | None, grown: Encoder, seed: int
) -> Rehearsal:
    """Without a `teacher`, the old rows are ones that the brain may never have learnt."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(old))
    spared = min(len(old) // 8, PROBE_ROWS) if teacher and len(old) >= LEAST_TO_SPARE else 0
    unrehearsed, old = (
        old.raw[order[:spared]],
        old.select(order[spared:][: max(MOST_ROWS, new_rows)]),
    )
    if teacher is None:
        return Rehearsal(
            old.raw, grown.wanted_outputs(old.truth, old.raw), old.raw[:0], old.raw[:0]
        )
    count = int(np.clip(known_rows, LEAST_ROWS, MOST_ROWS)) - len(old)
    count = max(count, min(len(old) // 4, MOST_ROWS - len(old)), 0)
    # A new class may lie between the old ones, where made-up rows would contradict it.
    has_new_classes = grown.spans[-1] != teacher.encoder.spans[-1]
    made_up = _around(old, count + PROBE_ROWS, grown, 0 if has_new_classes else MIXED_SHARE, random)
    if made_up is None:  # pictures vary anyway, by being warped
        rows = np.resize(
            np.arange(len(old)), max(min(known_rows, MOST_REPEATS * len(old), MOST_ROWS), len(old))
        )
        wanted, probe = old_outputs(teacher, grown, old.raw), unrehearsed if spared else old.raw
        return Rehearsal(old.raw[rows], wanted[rows], probe, unrehearsed)
    raw, probe = (
        np.concatenate([old.raw, made_up[:count]]),
        np.concatenate([unrehearsed, made_up[count:]]),
    )
    return Rehearsal(raw, old_outputs(teacher, grown, raw), probe, unrehearsed)

"""How loudly a column of text may speak beside the other columns.

A net learns texts by heart within a few epochs, long before it has got all from the numbers. So a
text that says little gets a small gain, which slows its learning, and one that says nothing none.
"""

import numpy as np

from wirebrain.data.tables import Layout
from wirebrain.data.tables.texts import texts_of
from wirebrain.engine.arrays import Doubles2
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.table.encoder import head_of
from wirebrain.model.kinds.table.fitting import sample_of, unexplained, wanted_of
from wirebrain.model.kinds.table.wide import hashed, words_of
from wirebrain.model.kinds.table.words import text_piece

LOUD, QUIET, SILENT = 1.0, 0.25, 0.01
ROWS, BUCKETS, MOST_OUTPUTS = 4000, 2**14, 16
LEAST_EVIDENCE = 3.0  # standard errors
LITTLE = 0.1  # of the targets' variance


def text_gains(layout: Layout, batch: Batch) -> dict[int, float]:
    """By the place of each hashed column."""
    places = [k for k, column in enumerate(layout.inputs) if column.is_hashed]
    if len(layout.inputs) == 1 or not places:
        return dict.fromkeys(places, LOUD)
    rows = sample_of(np.arange(len(batch)), ROWS)
    heads = [
        head_of(column).fitted(truth, batch.raw, rows)
        for column, truth in zip(layout.targets, batch.truth.T, strict=True)
    ]
    some, left = batch.select(rows), unexplained(layout, heads, batch, rows)
    whole = wanted_of(heads, some)[:, : left.shape[1]].var(axis=0).sum()
    share_left = float(left.var(axis=0).sum() / (whole + 1e-12))
    if left.shape[1] > MOST_OUTPUTS:
        left = left @ np.random.default_rng(0).normal(size=(left.shape[1], MOST_OUTPUTS))
    found = {place: _evidence(layout, some, place, left) for place in places}
    explained = 1 - share_left
    least = LEAST_EVIDENCE if explained > LITTLE else LEAST_EVIDENCE / 2  # then little is at stake
    gains = {
        place: LOUD if share * share_left > max(explained / 3, LITTLE / 2) else QUIET
        for place, (evidence, share) in found.items()
        if evidence > least
    }
    if len(places) == len(layout.inputs):
        return dict.fromkeys(places, SILENT if gains else LOUD) | dict.fromkeys(gains, LOUD)
    return dict.fromkeys(places, SILENT) | gains


def _evidence(layout: Layout, batch: Batch, place: int, left: Doubles2) -> tuple[float, float]:
    """Do like texts have like residuals? In standard errors, and as a share of the variance."""
    column = layout.inputs[place]
    rarities = np.array(text_piece(place, column, batch.raw, BUCKETS).table, np.float32)
    texts = hashed(column, words_of(batch.raw[:, place], texts_of(batch.raw)), rarities)
    own = np.asarray(texts.multiply(texts).sum(axis=1))[:, None]
    by_others = texts @ (texts.T @ left) - own * left
    by_others -= by_others.mean(axis=0)
    agreement = (by_others * left).sum(axis=1)
    if agreement.sum() <= 0:
        return 0.0, 0.0
    evidence = agreement.sum() / np.sqrt(2 * (agreement**2).sum())
    return float(evidence), float(agreement.sum() ** 2 / ((by_others**2).sum() * (left**2).sum()))

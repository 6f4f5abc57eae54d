"""The default recipe for a table, sized so that the time grows more slowly than the table."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from wirebrain.data.tables import Layout
from wirebrain.data.tables.kinds import FEW_CATEGORIES
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.table.encoder import head_of
from wirebrain.model.kinds.table.features import MOST_DENSE_CATEGORIES
from wirebrain.model.kinds.table.relevance import LOUD
from wirebrain.model.kinds.table.wide import entries_of_text
from wirebrain.model.kinds.table.words import buckets_for
from wirebrain.model.options import Options
from wirebrain.model.recipe import LEAST_VALIDATED_ROWS, Recipe, clamp

SMALL_TABLE, LARGE_TABLE = 2000, 5000
MANY_CLASSES = 10
FEW_BINS, MANY_BINS = 12, 24
MOST_WIDE_WEIGHTS, LEAST_NEURONS = 2**22, 8  # of one net, from sparse inputs
WIDE_NETS = 4
SPARSE_COST = 8  # of a weight from a sparse input, in dense ones


def _has_fine_detail(layout: Layout, batch: Batch) -> bool:
    """Whether there are rows enough, and values enough in most numbers, to fill many bins."""
    if len(batch) < LARGE_TABLE:
        return False
    columns = zip(layout.inputs, batch.raw[:: len(batch) // LARGE_TABLE + 1].T, strict=True)
    counts = [len(np.unique(values)) for column, values in columns if column.is_ordered]
    return bool(np.median(counts or [0]) > 2 * MANY_BINS)


def table_recipe(
    layout: Layout, batch: Batch, gains: Mapping[int, float], overrides: Options
) -> Recipe:
    rows, numbers = len(batch), sum(column.is_ordered for column in layout.inputs)
    outputs = sum(head_of(column).width for column in layout.targets)
    has_classes = any(column.categories for column in layout.targets)
    most_bins = MANY_BINS if _has_fine_detail(layout, batch) else FEW_BINS
    bins = int(clamp(400 / max(numbers, 1), 0, most_bins))
    batch_size = 2 ** round(math.log2(clamp(math.sqrt(rows) * 1.5, 32, 512)))
    recipe = Recipe(
        ensemble=8 if rows <= SMALL_TABLE else 4 if rows > 10_000 else 6,
        batch_size=batch_size,
        learning_rate=round(min(0.005 * (batch_size / 32) ** 0.4, 0.01), 4),
        dropout=0.05 if has_classes else 0.01,
        # Smoothing dulls the confidence, which only held-out rows can set right again.
        label_smoothing=0.02 if rows >= LEAST_VALIDATED_ROWS else 0.0,
        l1=3e-4 if bins > FEW_BINS else 1e-4,
        bins=bins,
    )
    listed = sum(min(len(column.categories), FEW_CATEGORIES) for column in layout.inputs)
    wide = sum(buckets_for(layout, batch.raw).values())
    entries = sum(entries_of_text(batch.raw, place) for place in gains)
    if listed > MOST_DENSE_CATEGORIES:
        wide, listed = wide + listed, 0
        entries += sum(bool(column.categories) for column in layout.inputs)
    is_led_by_text = LOUD in gains.values()
    if wide:
        recipe = _for_wide_inputs(recipe, rows, wide, outputs, is_led_by_text)
    recipe = recipe.changed(**overrides)

    inputs = numbers * (recipe.bins + 1) + listed + SPARSE_COST * entries
    weights = sum(a * b for a, b in pairwise([inputs, *recipe.layers, outputs]))
    budget = 1.8e10 * max(1, rows / 25_000) ** 0.75  # multiplications in a net's forward passes
    batches = math.ceil(rows / recipe.batch_size)
    enough = clamp((1200 if rows > 500 else 700) / batches, 60, 300)
    epochs = clamp(budget / (rows * max(weights, 1)), 2 if rows > 10_000 else 20, enough)
    if is_led_by_text:  # words are learnt almost at once, and soon by heart
        epochs = min(epochs, clamp(400 / math.sqrt(rows), 4, 60))
    elif outputs >= MANY_CLASSES and rows >= LARGE_TABLE:  # so many borders take longer to place
        epochs *= 1.5
    return replace(recipe, epochs=math.ceil(epochs)).changed(**overrides)


def _for_wide_inputs(
    recipe: Recipe, rows: int, width: int, outputs: int, is_led_by_text: bool
) -> Recipe:
    """Nearly all weights lie in the first layer, so that sets the time and the model's size."""
    wanted = 128 if outputs > MANY_CLASSES else 32 if is_led_by_text and outputs <= 3 else 64
    most = MOST_WIDE_WEIGHTS if is_led_by_text else MOST_WIDE_WEIGHTS / 2
    first = 2 ** int(math.log2(clamp(most / width, LEAST_NEURONS, wanted)))
    if is_led_by_text:
        # An update costs more than its rows do, so batches are as large as the table allows.
        size = clamp(min(rows / 24, 2 * recipe.batch_size), 16, 512)
        pace = {"batch_size": 2 ** round(math.log2(size)), "learning_rate": 0.01}
        return recipe.changed(layers=(first,), ensemble=WIDE_NETS, dropout=0.15, **pace)
    return replace(recipe, layers=(first, *recipe.layers[1:]), ensemble=WIDE_NETS)

"""A table to train on: how it is read and held out, and its default recipe."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import pairwise, starmap
from typing import Any, Self

import numpy as np

from wirebrain.data.tables import Column, Dataset, Layout, ReadOptions, open_table, survey
from wirebrain.data.tables.fann import with_one_choice
from wirebrain.data.tables.kinds import FEW_CATEGORIES
from wirebrain.data.tables.numerals import parse_number
from wirebrain.data.tables.targets import is_named_as_class
from wirebrain.engine.arrays import Indices
from wirebrain.errors import OptionError, counted
from wirebrain.messages import option
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.base import Encoder, Key, TrainingData
from wirebrain.model.kinds.table.clocks import runs_forward
from wirebrain.model.kinds.table.encoder import TableEncoder, batch_of, head_of
from wirebrain.model.kinds.table.fitting import CrossFitted, fitted_encoder
from wirebrain.model.kinds.table.leaks import MOST_TARGETS, giveaways, is_sum
from wirebrain.model.kinds.table.slips import wild_rows
from wirebrain.model.options import COLUMNS, TABLE_FILE, among
from wirebrain.model.recipe import LEAST_VALIDATED_ROWS, Recipe, clamp

SMALL_TABLE, LARGE_TABLE = 2000, 5000
MANY_CLASSES = 10
FEW_BINS, MANY_BINS = 12, 24


@dataclass(kw_only=True)
class TableData(TrainingData):
    title = "a table"
    options = frozenset({*COLUMNS, *TABLE_FILE, "l1", "bins"})
    layout: Layout

    @classmethod
    def of(cls, batch: Batch, layout: Layout) -> Self:
        targets = tuple(map(head_of, layout.targets))
        return cls(batch=batch, targets=targets, columns=layout.columns, layout=layout)

    @staticmethod
    def recognises(source: Any) -> bool:
        return True

    @classmethod
    def read(cls, source: Any, **options: Any) -> Self:
        by_time, by_group = options.get("by_time"), options.get("by_group")
        if by_time is not None and by_group is not None:
            raise OptionError("Hold out by time or by group, not both.")
        table = open_table(source, ReadOptions(**among(options, TABLE_FILE)))
        if "target" not in options and options.get("task") != "regress":
            table = with_one_choice(table)
        ignore = options.get("ignore", ())
        ignore = [ignore] if isinstance(ignore, str | int) else list(ignore)
        if by_group is not None and by_group not in options.get("kinds", ()):
            ignore.append(by_group)  # new groups are the point, so a group's name can teach nothing
        by = [column for column in (by_time, by_group) if column is not None]
        choices = among(options, ("target", "task", "kinds", "label_separator"))
        dataset = survey(table, ignore=ignore, keep=by, **choices)
        if not dataset.layout.targets:
            raise OptionError("Name at least one target.")
        as_given = {table.names[table.position(column)] for column in options.get("kinds", ())}
        dataset = dataset if "task" in options else _with_sums_as_numbers(dataset, as_given)
        data = cls.of(batch_of(dataset), dataset.layout)
        data.notices = [*dataset.notices, *giveaways(dataset)]
        columns = zip(dataset.layout.inputs, dataset.values.T, strict=True)
        dates_first = sorted(columns, key=lambda each: each[0].kind != "date")
        dates = (Key(c.name, values) for c, values in dates_first if runs_forward(c, values))
        data.dates, inputs = next(dates, None), {column.name for column in dataset.layout.inputs}
        # The coarsest ids keep the most rows together.
        ids = sorted(
            starmap(Key, dataset.repeating_ids.items()), key=lambda key: np.nanmax(key.values)
        )
        data.groups = next((key for key in ids if key.name not in inputs), None)
        data.entities = next((key for key in reversed(ids) if key.name in inputs), None)
        if by:
            key = Key(table.names[table.position(by[0])], dataset.kept[str(by[0])])
            data.times, data.groups = (None, key) if by_time is None else (key, data.groups)
        return data.without_slips(as_given)

    def without_slips(self, exempt: Collection[str] = ()) -> Self:
        """Without the few rows whose number would ruin every answer, and with a notice of them."""
        batch, usable, notices = self.batch, np.ones(len(self.batch), bool), list(self.notices)
        for column, truth in zip(self.layout.targets, batch.truth.T, strict=True):
            if (
                column.categories
                or column.name in exempt
                or not len(wild := wild_rows(batch.raw, truth))
            ):
                continue
            usable[wild] = False
            cells = ", ".join(
                f"line {batch.names[row]} ({column.spelt(truth[row])})" for row in wild[:8]
            )
            notices.append(
                f'Left out {counted(len(wild), "row")} whose "{column.name}" is far from all '
                f"others, with no reason in the inputs: {cells}. Mend any slips. To keep every "
                "row, train with " + option("kinds") + " to read it as a number."
            )
        return (
            self
            if usable.all()
            else replace(self.select(np.flatnonzero(usable)), notices=notices, usable=usable)
        )

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        return fitted_encoder(self.layout, self.batch, rows, recipe.bins)

    def cross_fitted(self, encoder: Encoder, rows: Indices, units: Indices) -> Encoder:
        assert isinstance(encoder, TableEncoder)
        has_lookups = any(column.has_many for column in self.layout.inputs)
        return CrossFitted(encoder, self.batch, rows, units) if has_lookups else encoder

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        return {"bins": [0, 4, 24, 48], "l1": [0.0, 1e-5, 3e-4, 1e-3]}

    @property
    def _has_fine_detail(self) -> bool:
        """Whether there are rows enough, and values enough in most numbers, to fill many bins."""
        sample = self.batch.raw[:: len(self.batch) // LARGE_TABLE + 1]
        columns = zip(self.layout.inputs, sample.T, strict=True)
        counts = [len(np.unique(values)) for column, values in columns if column.kind != "category"]
        return len(self.batch) >= LARGE_TABLE and bool(np.median(counts or [0]) > 2 * MANY_BINS)

    def recipe(self, **overrides: Any) -> Recipe:
        """Sized so that the work, and so the time, grows more slowly than the table."""
        layout, rows, overrides = self.layout, len(self.batch), self.applicable(overrides)
        numbers = sum(column.kind != "category" for column in layout.inputs)
        has_classes = any(column.categories for column in layout.targets)
        bins = int(
            clamp(400 / max(numbers, 1), 0, MANY_BINS if self._has_fine_detail else FEW_BINS)
        )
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
        ).changed(**overrides)
        inputs = numbers * (recipe.bins + 1) + sum(
            min(len(column.categories), FEW_CATEGORIES) for column in layout.inputs
        )
        outputs = sum(target.width for target in self.targets)
        weights = sum(a * b for a, b in pairwise([inputs, *recipe.layers, outputs]))
        budget = (
            1.8e10 * max(1, rows / 25_000) ** 0.75
        )  # multiplications in one net's forward passes
        least_updates = 1200 if rows > 500 else 700
        enough = clamp(least_updates / math.ceil(rows / recipe.batch_size), 60, 300)
        epochs = clamp(budget / (rows * weights), 2 if rows > 10_000 else 20, enough)
        if outputs >= MANY_CLASSES and rows >= LARGE_TABLE:  # so many borders take longer to place
            epochs *= 1.5
        return replace(recipe, epochs=math.ceil(epochs)).changed(**overrides)


def _with_sums_as_numbers(dataset: Dataset, exempt: Collection[str]) -> Dataset:
    """Whole numbers that are a weighted sum of the inputs are amounts, however few they are."""
    columns, targets = list(dataset.layout.columns), dataset.targets.copy()
    numbers = [column.kind == "number" for column in dataset.layout.inputs]
    for column, codes in zip(dataset.layout.targets[:MOST_TARGETS], targets.T, strict=False):
        levels = [parse_number(word) for word in column.categories]
        if (
            len(levels) < 4
            or None in levels
            or column.name in exempt
            or is_named_as_class(column.name)
        ):
            continue
        values = np.array(levels)[codes.astype(int)]
        if is_sum(dataset.values[:2000, numbers], values[:2000]):
            codes[:], columns[columns.index(column)] = (
                values,
                Column(column.name, "number", "target"),
            )
    return replace(dataset, layout=replace(dataset.layout, columns=tuple(columns)), targets=targets)

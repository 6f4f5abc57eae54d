"""A table to train on: how it is read and held out, and its default recipe."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

from wirebrain.data.tables import Layout, ReadOptions, open_table, survey
from wirebrain.data.tables.fann import with_one_choice
from wirebrain.engine.arrays import Indices
from wirebrain.errors import OptionError
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.base import Encoder, Key, TrainingData
from wirebrain.model.kinds.table.encoder import TableEncoder, batch_of, head_of
from wirebrain.model.kinds.table.leaks import giveaways
from wirebrain.model.options import COLUMNS, TABLE_FILE, among
from wirebrain.model.recipe import LEAST_VALIDATED_ROWS, Recipe, clamp

SMALL_TABLE = 2000


@dataclass(kw_only=True)
class TableData(TrainingData):
    title = "a table"
    options = frozenset({*COLUMNS, *TABLE_FILE, "bins"})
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
        data = cls.of(batch_of(dataset), dataset.layout)
        data.notices = [*dataset.notices, *giveaways(dataset)]
        key = Key(table.names[table.position(by[0])], dataset.kept[str(by[0])]) if by else None
        if by_time is not None:
            return replace(data, times=key)
        columns = zip(dataset.layout.inputs, dataset.values.T, strict=True)
        dates = (Key(column.name, values) for column, values in columns if column.kind == "date")
        return replace(data, groups=key, dates=next(dates, None))

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        return TableEncoder.fitted(self.layout, self.batch, rows, recipe.bins)

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        return {"bins": [0, 4, 24, 48], "l1": [0.0, 1e-5, 3e-4, 1e-3]}

    def recipe(self, **overrides: Any) -> Recipe:
        """Sized so that the work, and so the time, grows more slowly than the table."""
        layout, rows, overrides = self.layout, len(self.batch), self.applicable(overrides)
        numbers = sum(column.kind != "category" for column in layout.inputs)
        has_classes = any(column.categories for column in layout.targets)
        batch_size = 2 ** round(math.log2(clamp(math.sqrt(rows) * 1.5, 32, 512)))
        recipe = Recipe(
            ensemble=8 if rows <= SMALL_TABLE else 4 if rows > 10_000 else 6,
            batch_size=batch_size,
            learning_rate=round(min(0.005 * (batch_size / 32) ** 0.4, 0.01), 4),
            dropout=0.05 if has_classes else 0.01,
            # Smoothing dulls the confidence, which only held-out rows can set right again.
            label_smoothing=0.02 if rows >= LEAST_VALIDATED_ROWS else 0.0,
            l1=1e-4,
            bins=int(clamp(400 / max(numbers, 1), 0, 12)),
        ).changed(**overrides)
        inputs = numbers * (recipe.bins + 1) + sum(
            len(column.categories) for column in layout.inputs
        )
        outputs = sum(target.width for target in self.targets)
        weights = sum(a * b for a, b in pairwise([inputs, *recipe.layers, outputs]))
        budget = (
            1.8e10 * max(1, rows / 25_000) ** 0.75
        )  # multiplications in one net's forward passes
        least_updates = 1200 if rows > 500 else 700
        enough = clamp(least_updates / math.ceil(rows / recipe.batch_size), 60, 300)
        epochs = clamp(budget / (rows * weights), 2 if rows > 10_000 else 20, enough)
        return replace(recipe, epochs=math.ceil(epochs)).changed(**overrides)

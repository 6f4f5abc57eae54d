"""A table to train on: how it is read and held out, and its default recipe."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import Any, Self

import numpy as np

from wirebrain.data.pictures.lists import unseen_pictures
from wirebrain.data.tables import Column, Dataset, Layout, ReadOptions, open_table, survey
from wirebrain.data.tables.fann import with_one_choice
from wirebrain.data.tables.numerals import parse_number
from wirebrain.data.tables.targets import is_named_as_class
from wirebrain.engine.arrays import Indices
from wirebrain.errors import OptionError, counted
from wirebrain.messages import Watch, option
from wirebrain.model.batch import Batch
from wirebrain.model.kinds.base import Encoder, Key, TrainingData
from wirebrain.model.kinds.table.clocks import runs_forward
from wirebrain.model.kinds.table.defaults import table_recipe
from wirebrain.model.kinds.table.encoder import TableEncoder, batch_of, head_of
from wirebrain.model.kinds.table.fitting import CrossFitted, fitted_encoder
from wirebrain.model.kinds.table.leaks import MOST_TARGETS, giveaways, is_sum
from wirebrain.model.kinds.table.relevance import SILENT, text_gains
from wirebrain.model.kinds.table.slips import wild_rows
from wirebrain.model.options import COLUMNS, DATA, TABLE_FILE, Options, among
from wirebrain.model.recipe import Recipe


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
    def recognises(source: Any, options: Options) -> bool:
        return True

    @classmethod
    def read(cls, source: Any, watch: Watch | None, **options: Any) -> Self:
        options = among(cls.applicable(options), DATA)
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
        dataset = _without_idle_texts(dataset, as_given)
        data = cls.of(batch_of(dataset), dataset.layout)
        data.notices = [*dataset.notices, *giveaways(dataset), *unseen_pictures(table)]
        columns = zip(dataset.layout.inputs, dataset.values.T, strict=True)
        dates_first = sorted(columns, key=lambda each: each[0].kind != "date")
        dates = (Key(c.name, values) for c, values in dates_first if runs_forward(c, values))
        data.dates, inputs = next(dates, None), {each.name: each for each in dataset.layout.inputs}
        # The coarsest ids keep the most rows together.
        ids = sorted(
            starmap(Key, dataset.repeating_ids.items()), key=lambda key: np.nanmax(key.values)
        )
        data.groups = next((key for key in ids if key.name not in inputs), None)
        data.entities = next((key for key in reversed(ids) if key.name in inputs), None)
        if data.entities and inputs[data.entities.name].is_hashed:  # a repeated text is a copy
            texts, data.entities = data.entities, None
            data.groups = data.groups or (texts if len(inputs) > 1 else None)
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

    @cached_property
    def gains(self) -> dict[int, float]:
        return text_gains(self.layout, self.batch)

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        return fitted_encoder(self.layout, self.batch, rows, recipe.bins, self.gains)

    def cross_fitted(self, encoder: Encoder, rows: Indices, units: Indices) -> Encoder:
        assert isinstance(encoder, TableEncoder)
        has_lookups = any(column.has_many for column in self.layout.inputs)
        return CrossFitted(encoder, self.batch, rows, units) if has_lookups else encoder

    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        return {"bins": [0, 4, 24, 48], "l1": [0.0, 1e-5, 3e-4, 1e-3]}

    def recipe(self, **overrides: Any) -> Recipe:
        return table_recipe(self.layout, self.batch, self.gains, self.applicable(overrides))


def _without_idle_texts(dataset: Dataset, exempt: Collection[str]) -> Dataset:
    """Then predictions need not have them, and the model can be exported."""
    inputs, gains = dataset.layout.inputs, text_gains(dataset.layout, batch_of(dataset))
    idle = {inputs[k].name for k, gain in gains.items() if gain == SILENT}.difference(exempt)
    if not idle:
        return dataset
    columns = tuple(
        Column(c.name, "text", "unused", "text that adds nothing") if c.name in idle else c
        for c in dataset.layout.columns
    )
    values = dataset.values.compress([c.name not in idle for c in inputs], axis=1)
    values = values if len(idle) < len(gains) else np.asarray(values)
    return replace(dataset, layout=replace(dataset.layout, columns=columns), values=values)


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

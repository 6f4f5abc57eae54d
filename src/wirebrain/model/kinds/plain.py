"""Plain numbers in and out, for a brain that was wired by hand or came from another library."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from wirebrain.brain import Brain, Layer, checks
from wirebrain.brain.schema import Arrays
from wirebrain.data.tables import Column, Layout, ReadOptions, open_table, read_rows
from wirebrain.data.tables.labels import name_key
from wirebrain.data.tables.table import column_names
from wirebrain.engine.arrays import Floats2, Indices
from wirebrain.errors import DataError, WiringError, counted
from wirebrain.model.batch import Batch, Numbers, Raw, joined
from wirebrain.model.heads import ClassHead, Head, NumberHead
from wirebrain.model.kinds.base import Encoder
from wirebrain.model.kinds.inputs import NumberInputs
from wirebrain.model.options import TABLE_FILE
from wirebrain.model.stored import stored_names, stored_number


def _names(layers: list[Layer], stem: str) -> list[str]:
    given = [name for layer in layers for name in layer.names or [""] * len(layer)]
    return column_names([name or f"{stem}{number}" for number, name in enumerate(given, 1)])


class PlainEncoder(Encoder):
    """An input is (value - centre) * scale; without `scaling` it is the value itself."""

    reading, holds = TABLE_FILE, "the names and the scaling of its inputs"

    def __init__(
        self,
        names: Sequence[str],
        targets: Sequence[Head],
        scaling: tuple[Sequence[float], Sequence[float]] | None = None,
    ) -> None:
        self.names, self.targets, self.width = tuple(names), tuple(targets), len(names)
        self.centres, self.scales = np.array(scaling or [[0] * self.width, [1] * self.width], float)
        self.inputs, self.columns = NumberInputs(self.centres, self.scales), self.layout.columns
        self.about = counted(self.width, "plain number") + (
            ", scaled on the way in and out" if scaling else ""
        )

    @classmethod
    def of(cls, brain: Brain) -> "PlainEncoder":
        """A lone softmax layer is a choice among its neurons; any other output is a number."""
        outputs = brain.outputs
        if not brain.inputs or not outputs:
            raise WiringError("This brain needs an input layer and an output layer to answer.")
        if len(outputs) == 1 and outputs[0].activation == "softmax":
            labels: Sequence[Any] = outputs[0].names or range(len(outputs[0]))
            targets: list[Head] = [ClassHead("class", tuple(map(str, labels)), tuple(labels))]
        else:
            targets = [NumberHead(name) for name in _names(outputs, "")]
        return cls(_names(brain.inputs, "input_"), targets)

    @cached_property
    def layout(self) -> Layout:
        names = column_names([*self.names, *(target.name for target in self.targets)])
        inputs = [Column(name, "number", "input") for name in names[: self.width]]
        targets = [
            Column(
                name,
                "category" if target.classes else "number",
                "target",
                categories=target.classes,
            )
            for name, target in zip(names[self.width :], self.targets, strict=True)
        ]
        return Layout((*inputs, *targets), has_header=False)

    def read(
        self, source: Any, *, with_truth: bool = False, with_input: bool = False, **options: Any
    ) -> Iterator[Batch]:
        is_list = isinstance(source, list | tuple) and source and not isinstance(source[0], dict)
        if not (with_truth or with_input) and (is_list or isinstance(source, np.ndarray)):
            yield self._numbers(source)
            return
        table = open_table(source, ReadOptions(**options), self.layout)
        wanted = {name_key(c.name) for c in self.layout.columns if with_truth or c.role == "input"}
        if table.has_header and not wanted <= set(map(name_key, table.names)):
            if set(map(name_key, self.names)) & set(map(name_key, table.names)):
                table = replace(table, names=self._named_outputs(table.names, with_truth))
            else:
                table = replace(table, has_header=False)
        for rows in read_rows(table, self.layout, with_targets=with_truth, with_input=with_input):
            if (gaps := np.isnan(rows.values)).any():
                row, column = np.argwhere(gaps)[0]
                raise DataError(
                    f'{table.name}, {table.unit} {rows.lines[row]}: input "{self.names[column]}" '
                    "is not a number. This brain takes plain numbers only, so fill it in."
                )
            yield Batch(rows.values, rows.targets, rows.lines, rows.ids, rows.notices)

    def _named_outputs(self, names: list[str], with_truth: bool) -> list[str]:
        """In a header that names the inputs, just enough other columns are the targets."""
        inputs = set(map(name_key, self.names))
        others = [name for name in names if name_key(name) not in inputs]
        if not with_truth or len(others) != len(self.targets):
            return names
        renamed = dict(zip(others, (column.name for column in self.layout.targets), strict=True))
        return [renamed.get(name, name) for name in names]

    def _numbers(self, source: Any) -> Batch:
        shape = np.atleast_2d(checks.finite(source, "X")).shape
        if np.prod(shape[1:]) != self.width:
            raise DataError(
                f"This brain has {counted(self.width, 'input')}, but each row has "
                f"{counted(int(np.prod(shape[1:])), 'value')}."
            )
        values = np.array(source, np.float64).reshape(-1, self.width)
        return Batch(values, np.empty((len(values), 0)), np.arange(1, len(values) + 1))

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        batch = joined(list(self.read(source, with_truth=True, **options)))
        unusable = ~self.can_learn(batch.truth)
        if unusable.any():
            raise DataError(
                f"Row {batch.names[unusable.argmax()]} has no target that this brain has an output "
                "for. Mend that row, or grow the output layer."
            )
        return self, batch

    def adapted(self, batch: Batch, answers: Sequence[Numbers]) -> Self:
        return self

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        return checks.floats(
            ((raw if rows is None else raw[rows]) - self.centres) * self.scales, "X"
        )

    def typical(self, count: int) -> Raw:
        return np.tile(self.centres, (count, 1))

    def check_raw(self, raw: Raw) -> None:
        if raw.dtype != np.float64 or raw.shape[1:] != (self.width,) or not np.isfinite(raw).all():
            raise ValueError("the stored rows do not fit the inputs")

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "plain",
            "names": list(self.names),
            "centres": self.centres.tolist(),
            "scales": self.scales.tolist(),
            "targets": [
                {"name": t.name, "labels": list(t.labels), "centre": centre, "scale": scale}
                for t in self.targets
                for centre, scale in [t.scaling]
            ],
        }

    @classmethod
    def from_json(cls, stored: Any, arrays: Arrays) -> Self:
        names = stored_names(stored["names"])
        centres, scales = ([stored_number(n) for n in stored[key]] for key in ("centres", "scales"))
        if not len(names) == len(centres) == len(scales):
            raise ValueError("the scaling does not fit the inputs")
        stored_names([entry["name"] for entry in stored["targets"]])
        targets = [_stored_head(entry) for entry in stored["targets"]]
        return cls(names, targets, (centres, scales))


def _stored_head(entry: Any) -> Head:
    if not entry["labels"]:
        return NumberHead(entry["name"]).scaled_by(entry["centre"], entry["scale"])
    labels = tuple(label if type(label) is int else str(label) for label in entry["labels"])
    return ClassHead(entry["name"], stored_names([*map(str, labels)]), labels)

"""What every encoder offers, and the rows and targets that it deals in."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Floats2, Indices

Raw = NDArray[Any]  # a table's values (rows, columns), or prepared pictures (rows, h, w, c)


@dataclass(frozen=True)
class Target:
    """One thing to predict: a class, with an output for each, or a number, with one output.

    `classes` are spelt as in the data, and `labels` are the same with their original type.
    A number is centre + scale * output.
    """

    name: str
    classes: tuple[str, ...] = ()
    labels: tuple[Any, ...] = ()
    centre: float = 0.0
    scale: float = 1.0

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    @property
    def task(self) -> str:
        return "classify" if self.classes else "regress"


@dataclass
class Batch:
    """Rows as read. `truth` has a class index or a number for each target, if it was asked for.

    In it NaN is a gap, and -1 a class that the model does not know. `names` are line numbers or
    files. `ids` are copied to the answers, and a row that is not `answerable` gets none.
    """

    raw: Raw
    truth: Doubles2
    names: NDArray[Any]
    ids: dict[str, Sequence[str]] = field(default_factory=dict)
    notices: Sequence[str] = ()
    answerable: Flags | None = None

    def __len__(self) -> int:
        return len(self.raw)

    def select(self, rows: Indices | Flags) -> "Batch":
        answerable = None if self.answerable is None else self.answerable[rows]
        return Batch(self.raw[rows], self.truth[rows], self.names[rows], answerable=answerable)


def joined(batches: Sequence[Batch]) -> Batch:
    """All rows in one batch, without their ids."""
    if len(batches) == 1:
        return replace(batches[0], ids={})
    flags = [np.ones(len(b), bool) if b.answerable is None else b.answerable for b in batches]
    return Batch(
        np.concatenate([batch.raw for batch in batches]),
        np.concatenate([batch.truth for batch in batches]),
        np.concatenate([batch.names for batch in batches]),
        notices=[notice for batch in batches for notice in batch.notices],
        answerable=np.concatenate(flags),
    )


class Encoder(ABC):
    """It never changes once made, so threads can share it."""

    kind: ClassVar[str]
    targets: tuple[Target, ...]
    width: int  # the number of inputs that it makes

    @abstractmethod
    def read(self, source: Any, *, with_truth: bool = False, **options: Any) -> Iterator[Batch]:
        """Stream the rows of a file or of an object in memory, in order."""

    @abstractmethod
    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        """Labelled rows to learn from, and an encoder that knows their new classes and categories.

        New classes and new inputs come after the old ones.
        """

    @abstractmethod
    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2:
        """The inputs for these rows, or for all."""

    @abstractmethod
    def check_raw(self, raw: Raw) -> None:
        """Raise ValueError unless stored rows are safe to encode."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @classmethod
    @abstractmethod
    def from_json(cls, stored: Any) -> Self: ...

    @cached_property
    def spans(self) -> list[slice]:
        """Which outputs belong to each target."""
        stops = np.cumsum([target.width for target in self.targets]).tolist()
        return [slice(stop - t.width, stop) for t, stop in zip(self.targets, stops, strict=True)]

    def wanted(self, truth: Doubles2) -> NDArray[np.float32]:
        """What the outputs should be: in the form that `Brain.train` takes as Y."""
        if len(self.targets) == 1 and self.targets[0].classes:
            return truth[:, 0].astype(np.float32)
        columns = [
            column[:, None] == np.arange(target.width)
            if target.classes
            else (column[:, None] - target.centre) / target.scale
            for target, column in zip(self.targets, truth.T, strict=True)
        ]
        return np.concatenate(columns, axis=1, dtype=np.float32)


def stored_number(value: Any) -> float:
    """A finite number from a model file."""
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"{value!r} is not a finite number")
    return float(value)


def stored_names(values: Any) -> tuple[str, ...]:
    if (
        type(values) is not list
        or {type(v) for v in values} != {str}
        or len(set(values)) < len(values)
    ):
        raise ValueError("a list of distinct names is damaged")
    return tuple(values)

"""Rows or pictures as they were read, before any encoding."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wirebrain.engine.arrays import Doubles2, Flags, Indices

Raw = NDArray[Any]  # a table's values (rows, columns), pictures (rows, h, w, c), or features
Numbers = NDArray[np.float64]


@dataclass
class Batch:
    """Rows as read. `truth` has a class index or a number for each target, if it was asked for.

    In it NaN is a gap, and -1 a class that the model does not know. `names` are line numbers or
    files. `ids` are copied to the answers, and a row that is not `answerable` gets none. `sources`
    are the pictures or samples from which the rows were made, for showing them.
    """

    raw: Raw
    truth: Doubles2
    names: NDArray[Any]
    ids: dict[str, Sequence[str]] = field(default_factory=dict)
    notices: Sequence[str] = ()
    answerable: Flags | None = None
    sources: NDArray[Any] | None = None

    def __len__(self) -> int:
        return len(self.raw)

    def select(self, rows: Indices | Flags) -> "Batch":
        answerable, sources = (
            None if each is None else each[rows] for each in (self.answerable, self.sources)
        )
        return Batch(
            self.raw[rows],
            self.truth[rows],
            self.names[rows],
            answerable=answerable,
            sources=sources,
        )


def joined(batches: Sequence[Batch]) -> Batch:
    """All rows in one batch, without their ids and sources."""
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

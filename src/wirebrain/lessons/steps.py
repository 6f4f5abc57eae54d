"""What all lessons share: a narrated step, and teaching until something is learnt."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from wirebrain.engine.arrays import Floats2

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PATIENCE = 1000  # cycles, after which a lesson gives up


@dataclass(frozen=True)
class Step:
    """One screen of a lesson.

    The first row of `table` is its header. `patterns` are grids of -1 and 1, by caption.
    `plot` draws the numbers as they were at this step, whenever it is called.
    """

    title: str
    text: str
    table: Sequence[Sequence[str]] = ()
    patterns: Mapping[str, Floats2] = field(default_factory=dict)
    plot: "Callable[[], Figure] | None" = None


def cycles_until(is_learnt: Callable[[], bool], train: Callable[[], object]) -> int | None:
    """How many calls of `train` it takes, or None if `PATIENCE` of them are not enough."""
    for cycles in range(PATIENCE):
        if is_learnt():
            return cycles
        train()
    return PATIENCE if is_learnt() else None


def signed(*values: float) -> str:
    return "  ".join(f"{value:+z.2f}" for value in map(float, values))

"""What a race is, and how one entrant is timed."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

LEAST_REPEATS, LEAST_SECONDS = 3, 1.0
EPOCHS_BEFORE_LOSS = 3


class Result(NamedTuple):
    """`check` shows that entrants did equal work: the loss reached, or a sum of the answers."""

    seconds: float
    check: float | None = None


@dataclass(frozen=True)
class Race:
    """One job done by each entrant, in a process of its own. The first entrant is Wirebrain."""

    title: str
    entrants: dict[str, Callable[[], Result]]
    check: str = "loss"
    one_core_too: bool = True


def best_time(work: Callable[[], object], calls: int = 1) -> float:
    """The shortest time per call, once warm, over several rounds of `calls` calls."""
    work()
    times: list[float] = []
    while len(times) < LEAST_REPEATS or sum(times) < LEAST_SECONDS:
        start = time.perf_counter()
        for _ in range(calls):
            work()
        times.append(time.perf_counter() - start)
    return min(times) / calls


def time_epochs(epoch: Callable[[], float]) -> Result:
    """Time a function that trains one epoch and returns its mean loss."""
    losses: list[float] = []
    seconds = best_time(lambda: losses.append(float(epoch())))
    return Result(seconds, losses[EPOCHS_BEFORE_LOSS - 1])

"""Spreading work over the cores, on Python's own threads."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Kernels come back to Python about this often, for progress and Ctrl-C.
SLICE_SECONDS = 0.05
SLICE_WORK = 10**9  # the multiplications that a modest core does in that time


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    """Threads are kept, because starting and joining one costs a tenth of a small epoch."""
    return ThreadPoolExecutor(2 * (os.cpu_count() or 1), "wirebrain")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def _error_of(helper: Future[None]) -> BaseException | None:
    """Wait for a helper, even through Ctrl-C: the caller's clean-up must not race with it."""
    try:
        return helper.exception()
    except KeyboardInterrupt as interruption:
        helper.exception()
        return interruption


def spread(function: Callable[[T], R], items: Iterable[T], threads: int) -> list[R]:
    """`function` of each item. This thread takes its share, and so notices Ctrl-C."""
    waiting = list(enumerate(items))[::-1]
    if threads < 2 or len(waiting) < 2:
        return [function(item) for _, item in reversed(waiting)]
    results: dict[int, R] = {}

    def work() -> None:
        try:
            while True:
                try:
                    number, item = waiting.pop()
                except IndexError:
                    return
                results[number] = function(item)
        finally:
            waiting.clear()

    helpers = []
    try:
        with suppress(RuntimeError):  # no thread can start, as when Python is exiting
            for _ in range(min(threads, len(waiting)) - 1):
                helpers.append(_pool().submit(work))
        work()
    finally:
        # Waiting only for helpers that have begun means that a busy pool can never deadlock.
        waiting.clear()
        errors = [_error_of(helper) for helper in helpers if not helper.cancel()]
    for error in filter(None, errors):
        raise error
    return [results[number] for number in range(len(results))]

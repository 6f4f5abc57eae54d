"""Running jobs on one set of data with joblib: on this machine's cores, or on a Dask cluster."""

import importlib.metadata
import queue
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib

from wirebrain.engine.threads import usable_cores
from wirebrain.errors import OptionError, WirebrainError

Job = TypeVar("Job")
Result = TypeVar("Result")

TICK_SECONDS = 0.1
CONNECT_SECONDS, WORKER_SECONDS = 3, 15
SPARE_JOBS = 8  # waiting at the scheduler, for workers that join late


class Workers:
    """Threads of this process, which do well because the kernels release the GIL."""

    def __init__(self, data: Any) -> None:
        self._data, self.count = data, usable_cores()
        self._at_once = self.count

    def _call(self, work: Callable[..., Any], job: Any, stop: Any, turn: int) -> Any:
        return work(self._data, job, stop)

    def _new_event(self) -> Any:
        return threading.Event()

    def _check(self) -> None:
        """Raise if no more results can come."""

    def _wind_up(self, stop: Any, dispatcher: threading.Thread) -> None:
        stop.set()
        dispatcher.join()

    def results(
        self, work: Callable[[Any, Job, Any], Result], jobs: Iterable[Job]
    ) -> Generator[Result | None, None, None]:
        """Each `work(data, job, stop)` as it ends, and None at every tick in between.

        Closing this sets the event `stop`, which `work` should look at often.
        """
        stop, closed, finished = self._new_event(), threading.Event(), object()
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def calls() -> Iterator[Any]:
            for turn, job in enumerate(jobs):
                if closed.is_set():
                    return
                yield joblib.delayed(self._call)(work, job, stop, turn)

        def dispatch() -> None:
            try:
                parallel = joblib.Parallel(
                    self._at_once, "threading", batch_size=1, return_as="generator_unordered"
                )
                for result in parallel(calls()):
                    inbox.put(result)
                inbox.put(finished)
            except BaseException as error:
                inbox.put(error)

        # joblib waits in a thread of its own, so that this one can watch the clock and Ctrl-C.
        (dispatcher := threading.Thread(target=dispatch, daemon=True)).start()
        try:
            while True:
                try:
                    result = inbox.get(timeout=TICK_SECONDS)
                except queue.Empty:
                    result = None
                    self._check()
                if result is finished:
                    return
                if isinstance(result, BaseException):
                    self._check()
                    raise result
                yield result
        finally:
            closed.set()
            self._wind_up(stop, dispatcher)


def _itself(data: Any) -> Any:
    return data


class _DaskWorkers(Workers):
    """Each thread hands its job to Dask and waits.

    joblib's own Dask backend would run jobs on this machine once the cluster is down to one thread.
    """

    def __init__(self, data: Any, client: Any, address: str) -> None:
        self._client, self._address, self._last_seen = client, address, time.monotonic()
        while not (count := self._threads()):
            time.sleep(TICK_SECONDS)
        ours = importlib.metadata.version("wirebrain")
        theirs = client.run(importlib.metadata.version, "wirebrain", on_error="return")
        for worker in (worker for worker, version in theirs.items() if version != ours):
            raise OptionError(f"The Dask worker {worker} lacks wirebrain {ours}. Install it there.")
        # Scattered data would die with its worker. The scheduler can run a task again.
        self._data = client.submit(_itself, data, pure=False)
        self.count, self._at_once = count, 2 * count + SPARE_JOBS

    def _call(self, work: Callable[..., Any], job: Any, stop: Any, turn: int) -> Any:
        from distributed import KilledWorker

        future = self._client.submit(work, self._data, job, stop, pure=False, priority=-turn)
        try:
            return future.result()
        except KilledWorker:
            raise WirebrainError(
                "Several Dask workers died on one job. Give them more memory, or use less data."
            ) from None

    def _threads(self) -> int:
        try:
            count = sum(self._client.nthreads().values()) if self._is_connected() else None
        except (OSError, RuntimeError):
            count = None
        if count is None:
            raise WirebrainError(
                f"Lost the Dask scheduler at {self._address}. Start it again, and run this again."
            )
        if count:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > WORKER_SECONDS:
            raise WirebrainError(
                f"The Dask scheduler has had no worker for {WORKER_SECONDS} seconds. "
                f"Start some with: dask worker {self._address}"
            )
        return int(count)

    def _is_connected(self) -> bool:
        return bool(self._client.status == "running")

    def _new_event(self) -> Any:
        from distributed import Event

        return Event(client=self._client)  # type: ignore[no-untyped-call]

    def _check(self) -> None:
        self._threads()

    def _wind_up(self, stop: Any, dispatcher: threading.Thread) -> None:
        if self._is_connected():
            stop.set()
            dispatcher.join(CONNECT_SECONDS)


@contextmanager
def workers_for(data: Any, scheduler: str | None) -> Iterator[Workers]:
    """Local workers, or those of the Dask scheduler at this address."""
    if scheduler is None:
        yield Workers(data)
        return
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            '--scheduler needs Dask. Install it with: pip install "wirebrain[dask]"'
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(
            f'Cannot reach a Dask scheduler at "{scheduler}". Start one with `dask scheduler` and '
            "give the address that it prints, or leave --scheduler out to use this machine."
        ) from error
    with client:
        yield _DaskWorkers(data, client, scheduler)

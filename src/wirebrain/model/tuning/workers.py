"""Running jobs on one set of data: on this machine's cores, or on a Dask cluster."""

import importlib.metadata
import itertools
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from wirebrain.engine.threads import usable_cores
from wirebrain.errors import OptionError, WirebrainError
from wirebrain.messages import option

Job = TypeVar("Job")
Result = TypeVar("Result")

TICK_SECONDS = 0.1
CONNECT_SECONDS, WORKER_SECONDS = 3, 15


class Workers:
    """`count` workers behind an executor. Threads do well, because the kernels release the GIL."""

    def __init__(self, data: Any, executor: Executor, count: int) -> None:
        self._data, self._executor, self.count = data, executor, count

    def _new_event(self) -> Any:
        return threading.Event()

    def _check(self, error: BaseException | None = None) -> None:
        """Raise if no more results can come."""

    def _stop(self, stop: Any) -> None:
        stop.set()

    def results(
        self, work: Callable[[Any, Job, Any], Result], jobs: Iterable[Job]
    ) -> Generator[Result | None, None, None]:
        """Each `work(data, job, stop)` as it ends, and None at every tick in between.

        Closing this sets the event `stop`, which `work` should look at often.
        """
        stop, waiting, running = self._new_event(), iter(jobs), set[Future[Result]]()
        try:
            while True:
                for job in itertools.islice(waiting, max(2 * self.count - len(running), 0)):
                    running.add(self._executor.submit(work, self._data, job, stop))
                if not running:
                    return
                ended, running = wait(running, TICK_SECONDS, FIRST_COMPLETED)
                for future in ended:
                    if future.cancelled() or future.exception():
                        self._check(None if future.cancelled() else future.exception())
                    yield future.result()
                if not ended:
                    self._check()
                    yield None
        finally:
            self._stop(stop)


def _itself(data: Any) -> Any:
    return data


class _DaskWorkers(Workers):
    def __init__(self, data: Any, client: Any, address: str) -> None:
        self._client, self._address, self._last_seen, self.count = (
            client,
            address,
            time.monotonic(),
            0,
        )
        while not self._threads():
            time.sleep(TICK_SECONDS)
        ours = importlib.metadata.version("wirebrain")
        theirs = client.run(importlib.metadata.version, "wirebrain", on_error="return")
        if lacking := [worker for worker, version in theirs.items() if version != ours]:
            raise OptionError(
                f"The Dask worker {lacking[0]} lacks wirebrain {ours}. Install it there."
            )
        # Scattered data would die with its worker. The scheduler can run a task again.
        shared = client.submit(_itself, data, pure=False)
        super().__init__(shared, client.get_executor(pure=False), self.count)

    def _threads(self) -> int:
        try:
            count = sum(self._client.nthreads().values()) if self._is_connected() else None
        except (OSError, RuntimeError):
            count = None
        if count is None:
            raise WirebrainError(
                f"Lost the Dask scheduler at {self._address}. Start it again, and run this again."
            )
        if count:  # workers may join late, or be lost
            self.count, self._last_seen = count, time.monotonic()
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

    def _check(self, error: BaseException | None = None) -> None:
        from distributed import KilledWorker

        self._threads()
        if isinstance(error, KilledWorker):
            raise WirebrainError(
                "Several Dask workers died on one job. Give them more memory, or use less data."
            )

    def _stop(self, stop: Any) -> None:
        if self._is_connected():
            stop.set()


@contextmanager
def workers_for(data: Any, scheduler: str | None, threads: int | None) -> Iterator[Workers]:
    """Local workers, or those of the Dask scheduler at this address."""
    if scheduler is None:
        with ThreadPoolExecutor(count := threads or usable_cores()) as executor:
            yield Workers(data, executor, count)
        return
    try:
        from distributed import Client
    except ImportError:
        raise OptionError(
            option("scheduler") + ' needs Dask. Install it with: pip install "wirebrain[dask]"'
        ) from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise OptionError(
            f'Cannot reach a Dask scheduler at "{scheduler}". Start one with `dask scheduler` and '
            "give the address that it prints, or leave "
            + option("scheduler")
            + " out to use this machine."
        ) from error
    with client:
        yield _DaskWorkers(data, client, scheduler)

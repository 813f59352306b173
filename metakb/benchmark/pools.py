"""Where trials run. Importing this loads no numeric library, so workers can start first."""

from __future__ import annotations

from abc import ABC, abstractmethod
from concurrent.futures import ThreadPoolExecutor
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, Self

from metakb.benchmark.tasks import Failure, Measurement, Outcome, Trial
from metakb.benchmark.worker import Worker
from metakb.errors import UserError, require_extra

if TYPE_CHECKING:
    from metakb.dataset import Dataset

# More would waste memory on a large machine that is given little to do.
_STARTED_EARLY = 4


class Pool(ABC):
    """Runs trials in the order submitted, `slots` at a time. Leaving it stops those unfinished."""

    def __init__(self) -> None:
        self.pending = 0
        self._finished: SimpleQueue[tuple[Dataset, Trial, Any]] = SimpleQueue()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def submit(self, dataset: Dataset, trial: Trial) -> None:
        future = self._start(dataset, trial)
        self.pending += 1
        future.add_done_callback(lambda done: self._finished.put((dataset, trial, done)))

    def next(self, seconds: float | None = None) -> Outcome | None:
        """The next trial to finish, or None if none is pending or finishes within `seconds`."""
        if not self.pending:
            return None
        try:
            dataset, trial, future = self._finished.get(timeout=seconds and max(seconds, 0))
        except Empty:
            return None
        self.pending -= 1
        return Outcome(dataset, trial, self._result(future))

    @property
    @abstractmethod
    def slots(self) -> int: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _start(self, dataset: Dataset, trial: Trial) -> Any:
        """A future for the trial's result."""

    def _result(self, future: Any) -> Measurement | Failure:
        result: Measurement | Failure = future.result()
        return result


class LocalPool(Pool):
    """Single-threaded worker processes on this machine. The first few start loading at once."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self._workers = [Worker() for _ in range(jobs)]
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        for worker in self._workers[:_STARTED_EARLY]:
            worker.start()
        self._threads = ThreadPoolExecutor(jobs, "metakb")

    @property
    def slots(self) -> int:
        return len(self._workers)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers:
            worker.close()
        self._threads.shutdown()

    def _start(self, dataset: Dataset, trial: Trial) -> Any:
        return self._threads.submit(self._run, dataset, trial)

    def _run(self, dataset: Dataset, trial: Trial) -> Measurement | Failure:
        worker = self._idle.get()
        try:
            return worker.run(dataset, trial)
        finally:
            self._idle.put(worker)


def open_pool(jobs: int | None = None, scheduler: str | None = None) -> Pool:
    """A Dask cluster, else `jobs` local workers (default: one a core)."""
    if scheduler is not None:
        require_extra("distributed", "cluster")
        from metakb.benchmark.cluster import ClusterPool

        return ClusterPool(scheduler)
    if jobs is None:
        # Unlike `os.cpu_count`, this respects a container's quota.
        from joblib import cpu_count

        jobs = int(cpu_count())
    if jobs < 1:
        raise UserError(f"jobs must be at least 1, not {jobs}. Leave it out to use every core.")
    return LocalPool(jobs)

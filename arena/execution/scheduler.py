"""Running a queue of jobs to its end, although workers may die.

Threads would share the interpreter's lock, which scripts, small networks and outside environments
hold for most of their time. Processes take a second or so to start, so this process works too,
starts the others only once there is enough to do, and never waits for one that is not yet ready.
"""

import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, NoReturn, TypeVar

import cloudpickle

from arena.errors import ArenaError
from arena.execution.workers import (
    UNPICKLABLE,
    Job,
    LocalWorker,
    Workers,
    can_start_processes,
    core_count,
)

WORTH_WORKERS_SECONDS = 0.5

ContextT = TypeVar("ContextT")
ResultT = TypeVar("ResultT")


def _stop(job: Job, cause: str) -> NoReturn:
    raise ArenaError(
        f"A job was lost, as {cause} What has finished is stored, and the same command continues "
        "from there."
    )


class Scheduler(Generic[ContextT]):
    """Runs jobs on this machine or on a dask cluster. Close it to stop its workers.

    Args:
        context: What every job is called with. Each worker is sent a copy, once.
        workers: How many processes may work at once. By default, one for each core.
        cluster: The address of a dask scheduler, whose workers then do all the work.
        long_jobs: Whether jobs take many seconds, as training does. This process then only hands
            them out, one to a worker, so that it stays responsive and a crash spoils no other.
    """

    def __init__(
        self,
        context: ContextT,
        workers: int | None = None,
        cluster: str | None = None,
        long_jobs: bool = False,
    ) -> None:
        self._context, self._long_jobs = context, long_jobs
        self._works_here = not cluster and not (long_jobs and can_start_processes())
        local = not cluster and can_start_processes()
        self._unstarted = (workers or core_count()) - self._works_here if local else 0
        self._seconds, self._cleanup = 0.0, ExitStack()
        self._places: list[Workers] = []
        self._queue: deque[Job] = deque()
        self._crashed: list[Job] = []
        if cluster:
            from arena.execution.cluster import Cluster  # dask is optional

            self._places.append(Cluster(cluster, context))

    def capacity(self) -> int:
        """How many jobs can run at once just now."""
        return self._works_here + sum(place.capacity() for place in self._places)

    def close(self) -> None:
        for place in self._places:
            place.close()
        self._cleanup.close()

    def run(
        self,
        jobs: Iterable[Callable[[ContextT], ResultT]],
        deliver: Callable[[ResultT], Callable[[ContextT], ResultT] | None],
        lost: Callable[[Any, str], None] = _stop,
    ) -> None:
        """Run every job. If one raises, those under way still finish and are delivered.

        Args:
            jobs: Each is run again if its worker dies, so it must be safe to repeat.
            deliver: Takes each result, and may return a job to be run next.
            lost: Takes a job on which workers keep dying, and the cause. By default it raises.
        """

        def finish(result: ResultT) -> None:
            if following := deliver(result):
                self._queue.appendleft(following)

        self._queue = deque(jobs)
        if not self._works_here:
            self._start_workers(min(self._unstarted, len(self._queue)))
        try:
            while self._queue or self._running():
                for place in self._places:
                    self._feed(place)
                self._drop_failed_workers()
                if self._queue and self._works_here:
                    finish(self._run_here())
                elif running := self._running():
                    wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
                else:
                    time.sleep(0.05)  # no worker is ready yet
                for place in self._places:
                    self._collect(place, finish, lost)
        except Exception:
            for future in wait(self._running(), timeout=30).done:
                if not _error_of(future):
                    deliver(future.result())
            raise

    def _running(self) -> list[Future]:
        return [future for place in self._places for future in place.running]

    def _run_here(self) -> Any:
        started = time.perf_counter()
        result = self._queue.popleft()(self._context)
        seconds = time.perf_counter() - started
        self._seconds += seconds
        if self._seconds + seconds * len(self._queue) >= WORTH_WORKERS_SECONDS:
            self._start_workers(self._unstarted)
        return result

    def _feed(self, place: Workers) -> None:
        """Keep a short job waiting behind each running one, until the end is near."""
        capacity = place.capacity()
        while len(self._queue) > self._works_here:
            ahead = not self._long_jobs and len(self._queue) > len(self._places) + 1
            if len(place.running) >= capacity * (2 if ahead else 1):
                return
            job = self._queue.popleft()
            place.running[place.submit(job)] = job

    def _collect(
        self, place: Workers, finish: Callable[[Any], None], lost: Callable[[Job, str], None]
    ) -> None:
        for future in [future for future in place.running if future.done()]:
            job = place.running.pop(future)
            if not (error := _error_of(future)):
                finish(future.result())
                continue
            place.recover(error)
            # The first death may be chance. A cluster has already tried the job on other workers.
            if isinstance(error, BrokenExecutor) and all(job is not old for old in self._crashed):
                self._crashed.append(job)
                self._queue.appendleft(job)
            else:
                cause = " ".join(str(error).split())
                lost(job, f"its worker died twice, perhaps short of memory. {cause}")
            if isinstance(error, BrokenExecutor):  # the job behind it was lost too, blameless
                self._queue.extendleft(place.running.values())
                place.running.clear()
                return

    def _start_workers(self, count: int) -> None:
        if not count:
            return
        self._unstarted -= count
        try:  # through a file, since a pipe would need a copy in memory for each worker
            path = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="arena-")), "context")
            with path.open("wb") as file:
                cloudpickle.dump(self._context, file)
        except (*UNPICKLABLE, OSError) as error:
            warnings.warn(f"Working on one core. Cannot send the work: {error}", stacklevel=1)
            self._works_here = True
        else:
            self._places += [LocalWorker(path) for _ in range(count)]

    def _drop_failed_workers(self) -> None:
        for place in list(self._places):
            if isinstance(place, LocalWorker) and (error := place.failure):
                warnings.warn(f"Going on without a worker, which failed: {error}", stacklevel=1)
                self._places.remove(place)
                self._works_here |= not self._places


def _error_of(future: Future) -> BaseException | None:
    return CancelledError() if future.cancelled() else future.exception()

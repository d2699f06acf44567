"""Running jobs here, in helper processes, or on a cluster.

Threads would share the interpreter's lock, which scripts, small networks and outside environments
hold for most of their time. Processes take a second or so to start, so this process plays too,
starts the others only once there is enough to do, and never waits for one that is not yet ready.
"""

import os
import pickle
import secrets
import time
import warnings
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import cloudpickle
from loky import ProcessPoolExecutor

from arena.execution.child import follow_parent
from arena.tournament.jobs import Cast, Stage

WORTH_HELP_SECONDS = 0.5
MAX_RESTARTS = 3
UNPICKLABLE = (pickle.PicklingError, TypeError, ValueError, RuntimeError)

ResultT = TypeVar("ResultT")
Job = Callable[[Stage], Any]

_STAGES: dict[str, Stage] = {}
"""In a worker: the stage of each tournament that it serves."""


def install(token: str, casts: bytes) -> None:
    _STAGES[token] = Stage(pickle.loads(casts))


def _install_file(token: str, casts: Path) -> None:
    with casts.open("rb") as file:
        _STAGES[token] = Stage(pickle.load(file))


def uninstall(token: str) -> None:
    _STAGES.pop(token, None)


def perform(token: str, job: Job) -> Any:
    return job(_STAGES[token])


class Lane(ABC):
    """An executor whose workers have been sent the stage."""

    executor: Executor

    def __init__(self) -> None:
        self.token = secrets.token_hex(8)
        self.running: dict[Future, Job] = {}

    @abstractmethod
    def workers(self) -> int:
        """How many jobs it can run at once just now."""

    @abstractmethod
    def recover(self, error: BaseException) -> None:
        """Get ready to run again a job that failed with `error`, or raise."""

    @abstractmethod
    def close(self) -> None: ...


def one_process(scratch: Path | None = None) -> ProcessPoolExecutor:
    """One process to an executor, so that the loss of one costs the others nothing."""
    return ProcessPoolExecutor(
        1, initializer=follow_parent, initargs=(os.getpid(), scratch), env={"OMP_NUM_THREADS": "1"}
    )


class Helper(Lane):
    """A process on this machine."""

    executor: ProcessPoolExecutor

    def __init__(self, casts: Path) -> None:
        super().__init__()
        self._casts, self._starts = casts, 0
        self._start()

    def _start(self) -> None:
        self._starts += 1
        self.executor = one_process(self._casts.parent)
        self._ready: Future | None = self.executor.submit(_install_file, self.token, self._casts)

    def workers(self) -> int:
        if self._ready is None or not self._ready.done():
            return 0
        if error := self._ready.exception():
            self._replace(error)
        return int(error is None)

    def recover(self, error: BaseException) -> None:
        if not isinstance(error, BrokenExecutor):
            raise error
        if not self.running:  # its other job, if any, is about to fail in the same way
            self._replace(error)

    def _replace(self, error: BaseException) -> None:
        self.close()
        if isinstance(error, BrokenExecutor) and self._starts <= MAX_RESTARTS:
            self._start()
        else:
            self._ready = None
            warnings.warn(f"Playing on without a worker, which failed: {error}", stacklevel=1)

    def close(self) -> None:
        self.executor.shutdown(kill_workers=True)


class Crew:
    """The workers of one tournament. Close it to stop them."""

    def __init__(self, casts: dict[str, Cast], workers: int, cluster: str | None = None) -> None:
        self._casts, self._unhired = casts, 0 if cluster else workers - 1
        self._stage = None if cluster else Stage(casts)
        self._seconds, self._cleanup = 0.0, ExitStack()
        self._lanes: list[Lane] = []
        if cluster:
            from arena.execution.cluster import Cluster  # dask is optional

            self._lanes.append(Cluster(cluster, casts))

    def workers(self) -> int:
        return (self._stage is not None) + sum(lane.workers() for lane in self._lanes)

    def close(self) -> None:
        for lane in self._lanes:
            lane.close()
        self._cleanup.close()

    def run(
        self, jobs: Iterable[Callable[[Stage], ResultT]], deliver: Callable[[ResultT], None]
    ) -> None:
        """Run every job. If one fails, those under way still finish and are delivered."""
        queue = deque(jobs)
        try:
            while queue or self._running():
                for lane in self._lanes:
                    self._feed(lane, queue)
                if queue and self._stage:
                    started = time.perf_counter()
                    deliver(queue.popleft()(self._stage))
                    self._hire(time.perf_counter() - started, len(queue))
                elif running := self._running():
                    wait(running, timeout=1, return_when=FIRST_COMPLETED)
                elif queue:
                    time.sleep(0.2)  # the cluster has no workers yet
                for lane in self._lanes:
                    self._collect(lane, queue, deliver)
        except Exception:
            for future in wait(self._running(), timeout=30).done:
                if not future.cancelled() and not future.exception():
                    deliver(future.result())
            raise

    def _running(self) -> list[Future]:
        return [future for lane in self._lanes for future in lane.running]

    def _feed(self, lane: Lane, queue: deque[Job]) -> None:
        """Keep a job waiting behind each running one, until the end is near."""
        workers, kept = lane.workers(), self._stage is not None
        while len(queue) > kept:
            ahead = len(queue) > len(self._lanes) + 1
            if len(lane.running) >= workers * (2 if ahead else 1):
                return
            try:
                future = lane.executor.submit(perform, lane.token, queue[0])
            except BrokenExecutor as error:
                lane.recover(error)
                return
            lane.running[future] = queue.popleft()

    def _collect(self, lane: Lane, queue: deque[Job], deliver: Callable[[Any], None]) -> None:
        for future in [future for future in lane.running if future.done()]:
            job = lane.running.pop(future)
            if error := ConnectionError() if future.cancelled() else future.exception():
                lane.recover(error)
                queue.appendleft(job)
            else:
                deliver(future.result())

    def _hire(self, seconds: float, jobs_left: int) -> None:
        self._seconds += seconds
        if not self._unhired or self._seconds + seconds * jobs_left < WORTH_HELP_SECONDS:
            return
        count, self._unhired = self._unhired, 0
        try:  # through a file, since a pipe would need a copy in memory for each helper
            casts = Path(self._cleanup.enter_context(TemporaryDirectory(prefix="arena-")), "casts")
            with casts.open("wb") as file:
                cloudpickle.dump(self._casts, file)
        except (*UNPICKLABLE, OSError) as error:
            warnings.warn(f"Playing on one core. Cannot send the entrants: {error}", stacklevel=1)
        else:
            self._lanes += [Helper(casts) for _ in range(count)]

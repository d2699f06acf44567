"""Where jobs can run besides this process, and the simplest such place: another process."""

import multiprocessing
import os
import pickle
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from loky import ProcessPoolExecutor, cpu_count

from arena.execution.child import follow_parent

MAX_FAILED_STARTS = 3
UNPICKLABLE = (pickle.PicklingError, TypeError, ValueError, RuntimeError)

Job = Callable[[Any], Any]
"""A function of the context that every worker is sent once."""


class Workers(ABC):
    """One or more processes that hold the context."""

    def __init__(self) -> None:
        self.running: dict[Future, Job] = {}
        """In the order of submission."""

    @abstractmethod
    def capacity(self) -> int:
        """How many jobs they can run at once just now."""

    @abstractmethod
    def submit(self, job: Job) -> Future: ...

    @abstractmethod
    def recover(self, error: BaseException) -> None:
        """Get ready for more jobs after `error`, if it is a worker's death. Otherwise raise."""

    @abstractmethod
    def close(self) -> None: ...


def can_start_processes() -> bool:
    """False inside a `multiprocessing.Pool` or a dask worker, which may have no children."""
    return not multiprocessing.current_process().daemon


def core_count() -> int:
    """How many processes can usefully work at once, this one included."""
    return cpu_count() if can_start_processes() else 1


@cache
def _pipe_to_children(process: int) -> tuple[Connection, Connection]:
    """Kept open for as long as `process` lives. A fork of it gets a pipe of its own."""
    return multiprocessing.Pipe(duplex=False)


def one_process(scratch: Path | None = None) -> ProcessPoolExecutor:
    """One process to an executor, so that the loss of one costs the others nothing."""
    # loky renews a process that has grown between jobs, as importing torch alone makes it do.
    warnings.filterwarnings("ignore", "A worker (was restarted|stopped)", module="loky")
    pipe, _ = _pipe_to_children(os.getpid())
    return ProcessPoolExecutor(
        1, initializer=follow_parent, initargs=(pipe, scratch), env={"OMP_NUM_THREADS": "1"}
    )


@cache
def _load_context(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def _perform(context: Path, job: Job) -> Any:
    return job(_load_context(context))


def _do_nothing(context: Any) -> None: ...


class LocalWorker(Workers):
    """A process on this machine, which reads the context from a file in a scratch folder."""

    def __init__(self, context: Path) -> None:
        super().__init__()
        self._context, self._failed_starts = context, 0
        self.failure: BaseException | None = None
        """Why it could not be started."""
        self._start()

    def _start(self) -> None:
        self._executor = one_process(self._context.parent)
        self._ready = self.submit(_do_nothing)

    def capacity(self) -> int:
        if self.failure or not self._ready.done():
            return 0
        if error := self._ready.exception():
            self.close()
            self._failed_starts += 1
            if isinstance(error, BrokenExecutor) and self._failed_starts < MAX_FAILED_STARTS:
                self._start()
            else:
                self.failure = error
        return int(error is None)

    def submit(self, job: Job) -> Future:
        try:
            return self._executor.submit(_perform, self._context, job)
        except BrokenExecutor as error:
            failed: Future = Future()
            failed.set_exception(error)
            return failed

    def recover(self, error: BaseException) -> None:
        if not isinstance(error, BrokenExecutor):
            raise error
        self.close()
        self._start()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)

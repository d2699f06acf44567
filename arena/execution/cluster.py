"""A dask.distributed cluster as a place to run jobs. This side only connects; it never listens."""

import math
import pickle
import secrets
import time
import warnings
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from importlib.metadata import version
from typing import Any

import cloudpickle

from arena.errors import ArenaError
from arena.execution.workers import UNPICKLABLE, Job, Workers

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError:
    raise ArenaError(
        '--cluster needs dask. In the checkout, run: pip install ".[cluster]"'
    ) from None

CONNECT_SECONDS = 10
LOAD_SECONDS = 60
"""How long a worker that joins may take to load the work before the user is told."""

_CONTEXTS: dict[str, Any] = {}
"""In a worker: the context of each client that it serves, by the client's token."""


def _perform(token: str, job: Job) -> Any:
    return job(_CONTEXTS[token])


class _ContextPlugin(WorkerPlugin):
    """The scheduler hands this once to every worker, those that join or restart later included.

    dask lets a worker join although this fails on it. So one on which it succeeds gains a
    resource that every job asks for, and the others are never sent any.
    """

    def __init__(self, token: str, context: bytes) -> None:
        self._token, self._context, self._version = token, context, version("marl-arena")

    async def setup(self, worker: Any) -> None:
        if (theirs := version("marl-arena")) != self._version:
            raise ArenaError(f"a worker has marl-arena {theirs}, not {self._version}")
        _CONTEXTS[self._token] = pickle.loads(self._context)
        await worker.set_resources(**{self._token: worker.state.nthreads})

    def teardown(self, worker: Any) -> None:
        _CONTEXTS.pop(self._token, None)


class Cluster(Workers):
    def __init__(self, address: str, context: Any) -> None:
        super().__init__()
        self._address, self._token = address, f"marl-arena-{secrets.token_hex(8)}"
        self._due: dict[str, float] = {}
        """When to see whether each worker has loaded the work. Infinite once that is done."""
        try:
            plugin = _ContextPlugin(self._token, cloudpickle.dumps(context))
        except UNPICKLABLE as error:
            raise ArenaError(f"An entrant cannot be sent to the cluster: {error}.") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ArenaError(
                f"--cluster {address}: {error}. Give the address that `dask scheduler` prints."
            ) from None
        try:
            self._client.register_plugin(plugin, name=self._token)
        except Exception as error:  # whatever the workers raised
            self.close()
            raise ArenaError(
                f"--cluster {address}: the workers cannot load the work: {error}. "
                "Install the same marl-arena on them."
            ) from None
        self._executor = self._client.get_executor(pure=False, resources={self._token: 1})

    def submit(self, job: Job) -> Future:
        return self._executor.submit(_perform, self._token, job)

    def capacity(self) -> int:
        try:
            if self._client.status == "running":
                threads = self._client.nthreads()
                self._report_unfit(threads)
                return sum(threads.values())
        except OSError:
            pass
        raise self._lost("the scheduler is gone")

    def _report_unfit(self, workers: Iterable[str]) -> None:
        """A batch queue starts all its workers late. If none can work, the wait would be silent."""
        now = time.monotonic()
        if not (
            due := {at for at in workers if self._due.setdefault(at, now + LOAD_SECONDS) < now}
        ):
            return
        self._due |= dict.fromkeys(due, math.inf)
        known = self._client.scheduler_info()["workers"]
        if any(self._token not in known[at]["resources"] for at in due & known.keys()):
            warnings.warn(
                f"--cluster {self._address}: some workers have not loaded the work, and are sent "
                f"no jobs. Install marl-arena {version('marl-arena')} on them, and restart them.",
                stacklevel=1,
            )

    def recover(self, error: BaseException) -> None:
        """The scheduler has already rerun the jobs of lost workers, so what is left is final."""
        if isinstance(error, ArenaError):
            raise error
        if not isinstance(error, KilledWorker):
            raise self._lost(f"a job was lost ({type(error).__name__}: {error})") from error

    def _lost(self, cause: str) -> ArenaError:
        return ArenaError(
            f"--cluster {self._address}: {cause}. What has finished is stored, and the same "
            "command continues from there."
        )

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.unregister_worker_plugin(self._token)
        self._client.close()

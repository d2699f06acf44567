"""A dask.distributed cluster as one more executor. This side only connects; it never listens."""

from contextlib import suppress
from importlib.metadata import version
from typing import Any

import cloudpickle

from arena.errors import ArenaError
from arena.execution import workers
from arena.tournament.jobs import Cast

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError:
    raise ArenaError(
        '--cluster needs dask. In the checkout, run: pip install ".[cluster]"'
    ) from None

CONNECT_SECONDS = 10


class _Casts(WorkerPlugin):
    """The scheduler hands this once to every worker, those that join or restart later included."""

    def __init__(self, token: str, casts: bytes) -> None:
        self._token, self._casts, self._version = token, casts, version("marl-arena")

    def setup(self, worker: Any) -> None:
        if (theirs := version("marl-arena")) != self._version:
            raise ArenaError(f"a worker has marl-arena {theirs}, not {self._version}")
        workers.install(self._token, self._casts)

    def teardown(self, worker: Any) -> None:
        workers.uninstall(self._token)


class Cluster(workers.Lane):
    def __init__(self, address: str, casts: dict[str, Cast]) -> None:
        super().__init__()
        self._address = address
        try:
            plugin = _Casts(self.token, cloudpickle.dumps(casts))
        except workers.UNPICKLABLE as error:
            raise ArenaError(f"An entrant cannot be sent to the cluster: {error}.") from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise ArenaError(
                f"--cluster {address}: {error}. Give the address that `dask scheduler` prints."
            ) from None
        try:
            self._client.register_plugin(plugin, name=self.token)
        except Exception as error:  # whatever the workers raised
            self.close()
            raise ArenaError(
                f"--cluster {address}: the workers cannot load the work: {error}. "
                "Install the same marl-arena on them."
            ) from None
        self.executor = self._client.get_executor(pure=False)

    def workers(self) -> int:
        try:
            if self._client.status == "running":
                return sum(self._client.nthreads().values())
        except OSError:
            pass
        raise self._lost("the scheduler is gone")

    def recover(self, error: BaseException) -> None:
        """The scheduler has already rerun the jobs of lost workers, so what is left is final."""
        if isinstance(error, KilledWorker):
            raise self._lost("several workers died on the same job, perhaps short of memory")
        if isinstance(error, ArenaError):
            raise error
        raise self._lost(f"a job was lost ({type(error).__name__}: {error})") from error

    def _lost(self, cause: str) -> ArenaError:
        return ArenaError(
            f"--cluster {self._address}: {cause}. What has finished is stored, and the same "
            "command continues from there."
        )

    def close(self) -> None:
        if self._client.status == "running":
            with suppress(OSError, ValueError):
                self._client.unregister_worker_plugin(self.token)
        self._client.close()

"""Training a study's runs on the executors that tournaments use.

Runs go out in legs of limited time. Each leg brings progress back and, from a cluster, the
checkpoint, so that little is lost with a worker and no disk has to be shared.
"""

import time
import warnings
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import closing
from pathlib import Path
from typing import Any

from rich.progress import Progress, TaskID

from arena.execution.workers import one_process
from arena.terminal import printable
from arena_agents.studies.grid import Run
from arena_agents.studies.legs import Handover, Leg, pack, unpack

LOCAL_SECONDS = 30
CLUSTER_SECONDS = 300


class Schedule:
    def __init__(self, runs: Sequence[Run], test_episodes: int, device: str, bar: Progress) -> None:
        # Seed by seed, so that a study cut short has some of every condition.
        ordered = sorted(runs, key=lambda run: run.plan.seed)
        self._queue = deque({run.folder: run for run in ordered}.values())
        self._count, self._episodes, self._device = len(self._queue), test_episodes, device
        self._running: dict[Future, tuple[Any, Run]] = {}
        self._bar, self._tasks = bar, dict[Path, TaskID]()
        self._whole = bar.add_task("", total=self._count)
        self._shares: dict[Path, float] = {}
        self._crashed: set[Path] = set()
        self.failures: dict[Path, str] = {}
        """What went wrong, by the run's folder."""

    def on_cluster(self, address: str) -> None:
        from arena.execution.cluster import Cluster  # dask is optional

        with closing(Cluster(address, {})) as lane:
            while self._queue or self._running:
                for _ in range(min(lane.workers() - len(self._running), len(self._queue))):
                    self._start(lane.executor, CLUSTER_SECONDS, away=True)
                for future, _, run in self._ended():
                    lane.workers()  # raises if it is the scheduler that was lost
                    error = "cancelled" if future.cancelled() else future.exception()
                    lost = Handover(error=f"the cluster lost it: {error}")
                    self._receive(run, lost if error else future.result())

    def on_cores(self, workers: int) -> None:
        """Each run has a process to itself, so that even a crash spoils no other."""
        idle = [one_process() for _ in range(min(workers, self._count))]
        with warnings.catch_warnings():
            # loky renews a process that has grown between legs, as torch alone makes it do.
            warnings.filterwarnings("ignore", "A worker (was restarted|stopped)")
            try:
                while self._queue or self._running:
                    while idle and self._queue:
                        self._start(idle.pop(), LOCAL_SECONDS, away=False)
                    for future, process, run in self._ended():
                        if error := future.exception():
                            process.shutdown(kill_workers=True)
                            idle.append(one_process())
                            self._crash(run, error)
                        else:
                            idle.append(process)
                            self._receive(run, future.result())
            finally:
                for process in [*idle, *(process for process, _ in self._running.values())]:
                    process.shutdown(kill_workers=True)

    def _start(self, executor: Executor, seconds: float, away: bool) -> None:
        run = self._queue.popleft()
        leg = Leg(run, self._episodes, seconds, self._device, pack(run.folder) if away else None)
        try:
            future = executor.submit(leg)
        except BrokenExecutor as error:
            future = Future()
            future.set_exception(error)
        self._running[future] = executor, run
        if run.folder not in self._tasks:
            label = printable(f"  {run.scenario.name} {run.name}")
            self._tasks[run.folder] = self._bar.add_task(label, total=run.plan.config.steps)
        self._show()

    def _ended(self) -> list[tuple[Future, Any, Run]]:
        """At most one, so that every executor is always either idle or running."""
        if not self._running:
            time.sleep(0.2)  # the cluster has no workers yet
        done = wait(self._running, timeout=1, return_when=FIRST_COMPLETED).done
        return [(future, *self._running.pop(future)) for future in list(done)[:1]]

    def _crash(self, run: Run, error: BaseException) -> None:
        """The first may be chance, such as a shortage of memory, so the run gets another try."""
        if run.folder in self._crashed:
            cause = " ".join(str(error).split())
            self._receive(run, Handover(error=f"its process died twice. {cause}"))
        else:
            self._crashed.add(run.folder)
            self._queue.appendleft(run)

    def _receive(self, run: Run, handover: Handover) -> None:
        unpack(handover.files or {}, run.folder)
        if handover.error is not None:
            self.failures[run.folder] = handover.error
        if handover.finished or handover.error is not None:
            self._shares[run.folder] = 1
            self._bar.remove_task(self._tasks.pop(run.folder))
            if not self._bar.disable:  # a line each, so that a log file shows progress too
                ending = "done" if handover.finished else f"failed: {handover.error}"
                line = f"{self._done()}/{self._count} {run.scenario.name} {run.name}: {ending}"
                self._bar.console.print(printable(line), soft_wrap=True)
        else:
            self._crashed.discard(run.folder)
            self._shares[run.folder] = handover.steps / run.plan.config.steps
            self._bar.update(self._tasks[run.folder], completed=handover.steps)
            self._queue.appendleft(run)
        self._show()

    def _done(self) -> int:
        return sum(share == 1 for share in self._shares.values())

    def _show(self) -> None:
        text = f"Trained {self._done()} of {self._count} runs"
        self._bar.update(self._whole, completed=sum(self._shares.values()), description=text)

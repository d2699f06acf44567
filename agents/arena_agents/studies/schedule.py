"""Training a study's runs, with a progress bar for each.

A run goes out as a series of jobs of limited time. Each brings progress back and, from a cluster,
the checkpoint, so that little is lost with a worker and no disk has to be shared.
"""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from rich.progress import Progress, TaskID

from arena.execution.scheduler import Scheduler
from arena.terminal import printable
from arena_agents.studies.grid import StudyRun
from arena_agents.studies.jobs import JobResult, TrainingJob, unpack

LOCAL_SECONDS = 30
CLUSTER_SECONDS = 300


def train_runs(
    runs: Sequence[StudyRun],
    test_episodes: int,
    device: str,
    workers: int | None,
    cluster: str | None,
    bar: Progress,
) -> dict[Path, str]:
    """Train and measure `runs`. Returns what went wrong, by the run's folder."""
    # Seed by seed, so that a study cut short has some of every condition.
    by_folder = {run.folder: run for run in sorted(runs, key=lambda run: run.plan.seed)}
    seconds = CLUSTER_SECONDS if cluster else LOCAL_SECONDS
    bars, failures = _Bars(bar, len(by_folder)), {}

    def job(run: StudyRun) -> TrainingJob:
        return TrainingJob(run, test_episodes, seconds, device, remote=bool(cluster))

    def receive(result: JobResult) -> TrainingJob | None:
        run = by_folder[result.folder]
        unpack(result.files or {}, run.folder)
        bars.show(run, result)
        if result.error is not None:
            failures[run.folder] = result.error
        return None if result.finished or result.error is not None else job(run)

    def lose(lost: TrainingJob, cause: str) -> None:
        receive(JobResult(lost.run.folder, error=cause))

    with closing(Scheduler(None, workers, cluster, long_jobs=True)) as scheduler:
        scheduler.run(map(job, by_folder.values()), receive, lose)
    return failures


class _Bars:
    """One for the study, and one for each run under way."""

    def __init__(self, bar: Progress, count: int) -> None:
        self._bar, self._count, self._ended = bar, count, 0
        self._whole = bar.add_task(f"Trained 0 of {count} runs", total=count)
        self._tasks: dict[Path, TaskID] = {}
        self._shares: dict[Path, float] = {}

    def show(self, run: StudyRun, result: JobResult) -> None:
        bar, label = self._bar, printable(f"{run.scenario.name} {run.name}")
        if run.folder not in self._tasks:
            self._tasks[run.folder] = bar.add_task(f"  {label}", total=1)
        ended = result.finished or result.error is not None
        self._shares[run.folder] = 1 if ended else result.steps / run.plan.config.steps
        self._ended += ended
        bar.update(self._tasks[run.folder], completed=self._shares[run.folder], visible=not ended)
        if ended and not bar.disable:  # a line each, so that a log file shows progress too
            ending = "done" if result.finished else printable(f"failed: {result.error}")
            bar.console.print(f"{self._ended}/{self._count} {label}: {ending}", soft_wrap=True)
        text = f"Trained {self._ended} of {self._count} runs"
        bar.update(self._whole, completed=sum(self._shares.values()), description=text)

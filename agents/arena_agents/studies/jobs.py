"""A worker's job: train a run for a limited time and, once it ends, measure what it learnt."""

import threading
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

import numpy as np

from arena.errors import ArenaError, describe_failure
from arena.files import Record, read_bytes, write_file
from arena.policies.entrants import load_policy
from arena.tournament.evaluation import Evaluation, evaluate
from arena_agents.metrics import METRICS_FILE, read_metrics
from arena_agents.populations.lineups import play_with
from arena_agents.populations.pool import load_pool
from arena_agents.runs import CHECKPOINT_FILE, PLAN_FILE, read_plan
from arena_agents.studies.grid import StudyRun
from arena_agents.training import train

RESULT_FILE = "result.json"
MAX_RESULT_BYTES = 1 << 24
CURVE_POINTS = 50
CPU_TAG = "time/cpu_seconds_per_step"

_TORCH_GENERATOR = threading.Lock()
"""Training seeds it, so a cluster's worker with several threads trains one run at a time."""

Files = dict[str, bytes]
"""By their paths within a run's folder."""


class Measurements(Record):
    format: Literal[1] = 1
    evaluation: Evaluation
    with_co_players: float | None = None
    """Its mean score in the learner's place beside the pool and the habits that it trained with."""
    cpu_seconds_per_step: float
    """The median over logged iterations, which leaves out compiling, saving and exporting."""
    curves: dict[str, list[float]]
    """Each logged metric's mean in `CURVE_POINTS` equal parts of the run."""


def read_result(run: StudyRun, episodes: int) -> Measurements | None:
    """None unless the run is trained as planned, and measured on that many episodes."""
    try:
        result = Measurements.model_validate_json(
            read_bytes(run.folder / RESULT_FILE, MAX_RESULT_BYTES)
        )
        extended = read_plan(run.folder).config.steps != run.plan.config.steps
    except (ArenaError, ValueError):  # the checkpoint and the logs can give it again
        return None
    whole = result.evaluation.episodes == episodes and run.policy.is_file()
    return result if whole and not extended else None


def curve(log: dict[int, float], steps: int) -> list[float]:
    """Means over equal parts of a run. Parts in which nothing was logged are interpolated."""
    parts = np.minimum((np.array([*log]) - 1) * CURVE_POINTS // steps, CURVE_POINTS - 1)
    sums, counts = np.bincount(parts, [*log.values()]), np.bincount(parts)
    filled = np.flatnonzero(counts)
    return np.interp(range(CURVE_POINTS), filled, sums[filled] / counts[filled]).tolist()


def pack(folder: Path) -> Files:
    """All that it takes to go on with a run elsewhere."""
    paths = [folder / PLAN_FILE, folder / CHECKPOINT_FILE, folder / METRICS_FILE]
    paths += folder.glob("tensorboard/*")
    return _contents(folder, paths)


def _contents(folder: Path, paths: list[Path]) -> Files:
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file()}


def unpack(files: Files, folder: Path) -> None:
    """In an order that leaves a run that can resume, wherever it is cut short."""
    order = {PLAN_FILE: -1, CHECKPOINT_FILE: 1, RESULT_FILE: 2}
    for name in sorted(files, key=lambda name: order.get(name, 0)):
        write_file(folder / name, files[name])


class JobResult(NamedTuple):
    folder: Path
    """The run's own, wherever the job was done."""
    steps: int = 0
    """How far the run has come."""
    finished: bool = False
    files: Files | None = None
    error: str | None = None


@dataclass(frozen=True)
class TrainingJob:
    run: StudyRun
    test_episodes: int
    seconds: float
    device: str
    remote: bool = False
    """Whether the worker cannot see the run's folder."""
    files: Files | None = None

    def __getstate__(self) -> dict[str, Any]:
        """The files are read as the job leaves, so that a long queue holds no checkpoints."""
        unsent = self.remote and self.files is None
        return vars(self) | ({"files": pack(self.run.folder)} if unsent else {})

    def __call__(self, context: None) -> JobResult:
        try:
            with _TORCH_GENERATOR:
                return self._work(self.run.folder) if self.files is None else self._away(self.files)
        except Exception as error:  # an outside environment may raise anything
            return JobResult(self.run.folder, error=describe_failure(error))

    def _away(self, files: Files) -> JobResult:
        with TemporaryDirectory(prefix="arena-") as scratch:
            folder = Path(scratch, self.run.folder.name)
            unpack(files, folder)
            result = self._work(folder)
            return result._replace(files=_contents(folder, [*folder.rglob("[!.]*")]))

    def _work(self, folder: Path) -> JobResult:
        scenario, plan = self.run.scenario, self.run.plan
        reached, deadline = 0, time.monotonic() + self.seconds

        def pause(steps: int) -> bool:
            nonlocal reached
            reached = steps
            return time.monotonic() >= deadline

        path = train(
            scenario,
            plan.algorithm,
            seed=plan.seed,
            out=folder,
            settings=plan.config.model_dump(),
            device=self.device,
            workers=1,  # the other cores have runs of their own
            pause=pause,
        )
        if path.name == CHECKPOINT_FILE:
            return JobResult(self.run.folder, reached)
        logs, episodes = read_metrics(folder), self.test_episodes
        if CPU_TAG not in logs:
            raise ArenaError(f"{self.run.folder}: its logs are gone. Remove it to train it again.")
        result = Measurements(
            # Conditions meet the same episodes, and each training seed its own.
            evaluation=evaluate(scenario, path, episodes, seed=plan.seed * episodes),
            with_co_players=self._with_co_players(path),
            cpu_seconds_per_step=float(np.median([*logs[CPU_TAG].values()])),
            curves={tag: curve(log, plan.config.steps) for tag, log in logs.items()},
        )
        write_file(folder / RESULT_FILE, result.model_dump_json())
        return JobResult(self.run.folder, plan.config.steps, finished=True)

    def _with_co_players(self, path: Path) -> float | None:
        scenario, config, count = self.run.scenario, self.run.plan.config, self.test_episodes
        if not (config.pool or config.habit_share):
            return None
        seeds = range(self.run.plan.seed * count, (self.run.plan.seed + 1) * count)
        members = load_pool(scenario, config.pool)
        return float(play_with(scenario, load_policy(path), config, members, seeds).mean())

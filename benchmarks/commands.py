"""The command line from start to exit, by the wall clock and on all cores."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import mkdtemp
from typing import NamedTuple

from benchmarks import entrants
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import Failure

SEEDS = 8192


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The greatest resident memory of any of its processes."""
    output: str


def arena(scratch: Path, *arguments: object, cold: bool = False) -> Run:
    """Linux counts the caller's memory in the peak too, so this module imports nothing heavy."""
    command, started = [sys.executable, "-m", "arena", *map(str, arguments)], time.perf_counter()
    folder = Path(mkdtemp(dir=scratch))
    variables = os.environ | ({"NUMBA_CACHE_DIR": str(folder / "kernels")} if cold else {})
    with (folder / "output").open("w") as output, (folder / "log").open("w") as log:
        process = subprocess.Popen(command, stdout=output, stderr=log, cwd=folder, env=variables)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        raise Failure(f"{' '.join(command)} failed:\n{(folder / 'log').read_text()}")
    seconds = time.perf_counter() - started
    return Run(seconds, usage.ru_maxrss * 1024 / 1e6, (folder / "output").read_text())


def _workers(setting: Setting) -> list[Row]:
    files = entrants.field(setting.scratch, *entrants.GRU)
    seeds = SEEDS // 8 if setting.quick else SEEDS
    command = "tournament", "spread", *files, "--seeds", seeds, "--json", "--workers"
    speeds, peak = {1: [], 2: []}, 0.0
    for workers in (1, 2) if setting.quick else (1, 2, 2, 1, 1, 2):
        run = arena(setting.scratch, *command, workers)
        summary = json.loads(run.output)
        speeds[workers].append(summary["env_steps"] / summary["play_seconds"])
        peak = max(peak, run.megabytes)
    one, two = map(median, speeds.values())
    work = f"tournament of four GRU-128 policies, {summary['episodes']:,} episodes"
    return [
        Row(f"{work}: two workers", two, "steps/s", "one worker", one, Target("at least", 1.7)),
        Row(f"{work}: largest process", peak, "MB", target=Target("under", 500)),
    ]


def measure(setting: Setting) -> list[Row]:
    rows = []
    for command in ("--help", "list", "tournament spread"):
        _, *runs = (
            arena(setting.scratch, *command.split()) for _ in range(2 if setting.quick else 4)
        )
        rows.append(Row(f"`arena {command}`", median(run.seconds for run in runs), "s"))
    peak, target = max(run.megabytes for run in runs), Target("under", 500)
    rows.append(Row(f"`arena {command}`: largest process", peak, "MB", target=target))
    for command in ("evaluate spread mappo", "evaluate 2s3z mappo"):
        _, warm = (arena(setting.scratch, *command.split()) for _ in range(2))
        cold = arena(setting.scratch, *command.split(), cold=True)
        rows.append(Row(f"`arena {command}`", warm.seconds, "s"))
        rows.append(Row(f"`arena {command}`, compiling its kernels", cold.seconds, "s"))
    return rows + _workers(setting)

"""Whether a tournament that is killed, or whose cluster loses a worker, ends as if undisturbed.

python -m benchmarks.crashes [--kills 20]
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

import arena
from tests import graphs

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(*arguments: object) -> Iterator[subprocess.Popen]:
    """A Python process that is killed, if it is still alive, when the block ends."""
    command = [sys.executable, "-m", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(condition: Callable[[], object], seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.02)


@contextmanager
def cluster(folder: Path, workers: int) -> Iterator[tuple[str, list[subprocess.Popen]]]:
    """A real cluster on the loopback interface: its address, and the scheduler and workers."""
    from distributed import Client

    file = folder / "scheduler.json"
    with ExitStack() as stack:
        options = ["--port", 0, "--scheduler-file", file, *LOOPBACK]
        scheduler = stack.enter_context(running("distributed.cli.dask_scheduler", *options))
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        options = [address, "--no-nanny", "--nthreads", 1, "--local-directory", folder, *LOOPBACK]
        started = [running("distributed.cli.dask_worker", *options) for _ in range(workers)]
        processes = [stack.enter_context(worker) for worker in started]
        with Client(address) as client:
            client.wait_for_workers(workers, timeout=300)
        yield address, [scheduler, *processes]


def count(out: Path, table: str) -> int:
    """The rows in one table of a tournament that may be just starting."""
    try:
        with closing(
            sqlite3.connect(f"{(out / 'results.sqlite').as_uri()}?mode=rw", uri=True)
        ) as db:
            return db.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


def same(one: Path, other: Path) -> bool:
    """Whether every figure and every episode is equal."""
    first, second = arena.open_results(one), arena.open_results(other)
    return first.summary.contests == second.summary.contests and all(
        np.array_equal(first.episodes[name], second.episodes[name])
        for name in first.episodes.dtype.names
        if name != "outcome"  # NaN in this game
    )


def kill_and_resume(arguments: list[object], out: Path, kills: int, longest: float) -> int:
    """Kill a tournament at random moments of its play, then finish it. Counts the hits."""
    hits, moments = 0, random.Random(0)
    for run in range(kills):
        with running("arena", *arguments, "--out", out) as process:
            wait_for(lambda: count(out, "runs") > run or process.poll() is not None)  # noqa: B023
            time.sleep(moments.uniform(0, longest))
            hits += process.poll() is None
    with running("arena", *arguments, "--out", out) as process:
        process.wait()
    return hits


def lose_a_worker(arguments: list[object], folder: Path, out: Path) -> bool:
    """Play on a cluster, and kill a worker. Returns whether the tournament was still under way."""
    with (
        cluster(folder, workers=2) as (address, (_, worker, _)),
        running("arena", *arguments, "--out", out, "--cluster", address) as process,
    ):
        wait_for(lambda: count(out, "blocks") or process.poll() is not None)
        worker.kill()
        stored = count(out, "blocks")
        process.wait(timeout=600)
    return stored < count(out, "blocks")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for seed in range(8):
            graphs.network(folder / "zoo" / f"{seed}.onnx", "spread", seed=seed, memory=True)
        arguments = ["tournament", "spread", folder / "zoo", "--tolerance", 0, "--budget", 400_000]
        started = time.monotonic()
        with running("arena", *arguments, "--workers", 2, "--out", folder / "calm") as process:
            process.wait()
        # The killed runs together then play about half of it, so that the last kill still hits.
        longest = (time.monotonic() - started) / kills
        print(f"undisturbed: {arena.open_results(folder / 'calm').contest.episodes:,} episodes")

        hits = kill_and_resume([*arguments, "--workers", 2], folder / "killed", kills, longest)
        resumed = same(folder / "calm", folder / "killed")
        print(f"killed {hits} times and resumed; equal results: {resumed}")
        lost = lose_a_worker(arguments, folder, folder / "cluster")
        spread = same(folder / "calm", folder / "cluster")
        print(f"cluster lost a worker: {lost}; equal results: {spread}")
        sys.exit(not (hits == kills and resumed and spread and lost))


if __name__ == "__main__":
    main()

"""How a tournament's time grows with its entrants, and its memory with its episodes.

python -m benchmarks.scale [--seeds 128] [--episodes 10000000] [--out DIR]

The entrants are small untrained networks, so that the tournament's own costs show. The memory
test plays one-step episodes, which take as much room in the results as any others.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arena
from tests import graphs


def networks(folder: Path, count: int, scenario: Path | str = "spread") -> list[Path]:
    return [
        graphs.network(folder / f"net-{seed:03}.onnx", scenario, seed=seed, hidden=64)
        for seed in range(count)
    ]


def peak_megabytes(*arguments: object) -> tuple[float, str]:
    """Run the command line, and return its greatest resident memory and its output."""
    command = [sys.executable, "-m", "arena", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {command}")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), output


def entrants(folder: Path, seeds: int) -> None:
    files, seconds = networks(folder / "networks", 200), {}
    arena.run_tournament("spread", files[:2], seeds=2, workers=1)  # loads the kernels
    for name, count in (("first", 20), ("many", 200), ("last", 20)):
        started = time.process_time()
        results = arena.run_tournament(
            "spread", files[:count], seeds=seeds, workers=1, out=folder / name
        )
        seconds[name], summary = time.process_time() - started, results.summary
        share = summary.rating_seconds / (summary.rating_seconds + summary.play_seconds)
        print(f"{count} entrants: {seconds[name]:.2f} s of CPU, {share:.1%} of it rating")
    print(
        f"200 take {2 * seconds['many'] / (seconds['first'] + seconds['last']):.1f} times as long"
    )


def episodes(folder: Path, total: int, size: int) -> None:
    scenario, out = folder / "short.yaml", folder / f"long-{size}"
    scenario.write_text("family: spread\nhorizon: 1\n")
    files = networks(folder / "short", size, scenario)
    options = ["--seeds", -(-total // size**2), "--workers", 1, "--out", out, "--json"]
    peak, output = peak_megabytes("tournament", scenario, *files, *options)
    stored = (out / "results.sqlite").stat().st_size / 2**20
    count = json.loads(output)["episodes"]
    print(f"{count:,} episodes among {size}: peak {peak:.0f} MB, {stored:.0f} MB stored")
    peak, page = peak_megabytes("report", out)
    print(f"report: peak {peak:.0f} MB, page {Path(page.strip()).stat().st_size / 2**20:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=128)
    parser.add_argument("--episodes", type=int, default=10_000_000)
    parser.add_argument("--out", type=Path, help="keep the results in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=not options.out)
        entrants(folder, options.seeds)
        for size in (2, 8):
            episodes(folder, options.episodes, size)


if __name__ == "__main__":
    main()

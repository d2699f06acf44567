"""The episodes that the default needs, against a fixed round robin on independent seeds.

python -m benchmarks.savings [SCENARIO...] [--seeds 4096] [--out DIR]

Both must end with every pair separated or within the same tolerance, at 95% for all pairs together.
One long tournament of the zoo serves as the truth. The default is replayed on resamples of its
seeds, with no budget, so it always settles. The round robin is told in advance, as no real one is,
the fewest seeds with which it settles 95% of the time, or half of the time.
"""

import argparse
import tempfile

import numpy as np

import arena
from arena.tournament.stats.intervals import RISK, Evidence, margin, race

REPEATS = 1000


def settles(means: np.ndarray, variances: np.ndarray, seeds: int, tolerance: float) -> float:
    """How often a round robin settles, if its entrants' scores have `variances` a seed."""
    random, size = np.random.default_rng(0), len(means)
    widths = margin(np.add.outer(variances, variances), seeds, RISK / (size * (size - 1) / 2))
    np.fill_diagonal(widths, 0)
    draws = random.normal(means, np.sqrt(variances / seeds), (REPEATS, size))
    trials = (Evidence([], np.subtract.outer(seen, seen) - widths, tolerance) for seen in draws)
    return float(np.mean([not trial.open.any() for trial in trials]))


def replay(scores: np.ndarray, tolerance: float) -> np.ndarray:
    """The seeds that the default plays in all, on each resample of `scores` [M, seeds]."""
    random = np.random.default_rng(0)

    def play(players: np.ndarray, start: int, stop: int) -> list[np.ndarray]:
        return list(scores[np.ix_(players, random.integers(scores.shape[1], size=stop - start))])

    runs = (race(len(scores), play, tolerance=tolerance) for _ in range(REPEATS))
    return np.array([sum(map(len, evidence.scores)) for evidence in runs])


def measure(scenario: str, seeds: int, out: str) -> None:
    truth = arena.run_tournament(scenario, seeds=seeds, out=out, workers=1)
    default = arena.run_tournament(scenario, out=out, workers=1)
    (board,) = default.contest.leaderboards
    cells = np.array(
        [
            [next(truth.chunks(row.name, partner))["score"] for partner in board.panel]
            for row in board.standings
        ]
    )
    entrants, panel, _ = cells.shape
    means, variances = cells.mean(axis=(1, 2)), cells.var(axis=2).sum(axis=1) / panel**2
    adaptive = replay(cells.mean(axis=1), board.tolerance).mean() * panel
    print(f"{scenario}: {entrants} entrants, tolerance {board.tolerance:g}")
    print(f"  default: {adaptive:,.0f} episodes on average; {default.contest.episodes:,} on seed 0")
    for chance in (1 - RISK, 0.5):
        counts = (round(16 * 1.02**step) for step in range(1000))
        enough = next(n for n in counts if settles(means, variances, n, board.tolerance) >= chance)
        fixed = enough * entrants * panel
        print(f"  round robin, settling {chance:.0%}: {fixed:,}, or {fixed / adaptive:.1f} times")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["spread", "foraging"])
    parser.add_argument("--seeds", type=int, default=4096)
    parser.add_argument("--out", help="keep the episodes here, for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for scenario in options.scenarios:
            measure(scenario, options.seeds, options.out or scratch)


if __name__ == "__main__":
    main()

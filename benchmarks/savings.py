"""The episodes that the default needs, against a fixed round robin on independent seeds.

python -m benchmarks.savings [SCENARIO...] [--repeats 10] [--seeds 2048] [--out DIR]

Both must end with every pair separated or within the same tolerance, at 95% for all pairs together.
The default is played from several first seeds, with no limit on its budget. The round robin is
simulated from one long tournament of the zoo. It skips self-play, and is told in advance, as no
real one is, the fewest seeds with which it settles 95% of the time, or half of the time.
"""

import argparse
import tempfile

import numpy as np

import arena
from arena.tournament import Results
from arena.tournament.schedule import Schedule
from arena.tournament.stats.intervals import RISK, Evidence, margin
from arena.tournament.stats.strangers import coefficients

TRIALS = 400
APART = 1_000_000


def score_weights(schedule: Schedule) -> np.ndarray:
    """[M, M, M]: what each cell of the cross-play matrix weighs in each entrant's score."""
    (stretch,) = schedule.stretches(np.arange(schedule.size), 0, 1)
    weights = []
    for entrant, behaviour in enumerate(schedule.behaviours):
        own, others = coefficients(behaviour, schedule.groups, stretch.partners, stretch.stand_ins)
        others[0, entrant] += own[0]
        weights.append(others[0])
    return np.array(weights)


def round_robin(truth: Results, tolerance: float, chance: float) -> int:
    """The fewest episodes with which it settles with that `chance`."""
    (board,) = truth.contest.leaderboards
    weights = score_weights(Schedule(board.seating, board.sampling, 0))
    names = list(board.seating.entrants)
    cells = np.array([[next(truth.chunks(a, b))["score"] for b in names] for a in names])
    means, variances = cells.mean(axis=2), cells.var(axis=2)
    of_leads = (np.square(weights[:, None] - weights) * variances).sum(axis=(2, 3))
    luck = np.random.default_rng(0).normal(size=(TRIALS, *means.shape))

    def settles(seeds: int) -> float:
        widths = margin(of_leads, seeds, RISK / (len(names) * (len(names) - 1) / 2))
        seen = np.tensordot(means + luck * np.sqrt(variances / seeds), weights, ((1, 2), (1, 2)))
        trials = (Evidence([], np.subtract.outer(each, each) - widths, tolerance) for each in seen)
        return float(np.mean([not trial.open.any() for trial in trials]))

    counts = (round(16 * 1.02**step) for step in range(1000))
    return next(n for n in counts if settles(n) >= chance) * np.count_nonzero(weights.any(axis=0))


def measure(scenario: str, repeats: int, seeds: int, out: str) -> None:
    options = {"out": out, "workers": 1}
    played = [
        arena.run_tournament(scenario, seed=repeat * APART, budget=10**9, **options).contest
        for repeat in range(repeats)
    ]
    counts = [contest.episodes for contest in played]
    tolerance = float(np.median([contest.leaderboards[0].tolerance for contest in played]))
    print(f"{scenario}: {len(played[0].players)} entrants, tolerance {tolerance:g}")
    print(f"  default: {np.mean(counts):,.0f} on average, from {min(counts):,} to {max(counts):,}")
    truth = arena.run_tournament(scenario, seeds=seeds, **options)
    for chance in (1 - RISK, 0.5):
        fixed = round_robin(truth, tolerance, chance)
        saved = fixed / np.mean(counts)
        print(f"  round robin, settling {chance:.0%}: {fixed:,}, or {saved:.1f} times", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", default=["spread", "foraging"])
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seeds", type=int, default=2048)
    parser.add_argument("--out", help="keep the episodes here, for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for scenario in options.scenarios:
            measure(scenario, options.repeats, options.seeds, options.out or scratch)


if __name__ == "__main__":
    main()

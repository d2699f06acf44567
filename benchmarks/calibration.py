"""Error rate and power of the rank ranges, in simulated tournaments whose truth is known.

python -m benchmarks.calibration [--tournaments 500]
"""

import argparse
from collections.abc import Callable
from itertools import product

import numpy as np

from arena.tournament.stats.groups import compare
from arena.tournament.stats.intervals import (
    DEFAULT_BUDGET_SEEDS,
    FIRST_LOOK,
    Evidence,
    default_tolerance,
    race,
)

Draw = Callable[[np.random.Generator, np.ndarray, int], np.ndarray]
"""Scores [M, seeds] whose expectations rise with the skills [M], and are equal where they are."""


def normal(random: np.random.Generator, skills: np.ndarray, seeds: int) -> np.ndarray:
    """Shared luck, and noise that differs in size between entrants."""
    noise = random.normal(size=(len(skills), seeds)) * np.linspace(0.5, 1.5, len(skills))[:, None]
    return skills[:, None] + 2 * random.normal(size=seeds) + noise


def skewed(random: np.random.Generator, skills: np.ndarray, seeds: int) -> np.ndarray:
    """Every other entrant does a little better most of the time, and now and then far worse."""
    noise = random.normal(size=(len(skills), seeds))
    noise[::2] = 1 - random.exponential(size=noise[::2].shape)
    return skills[:, None] + random.normal(size=seeds) + noise


def wins(random: np.random.Generator, skills: np.ndarray, seeds: int) -> np.ndarray:
    """Nearly always 1, as a strong team's outcomes are."""
    form = skills[:, None] + random.normal(size=seeds) + random.normal(size=(len(skills), seeds))
    return (form > -2.3).astype(float)


def exact_ties(size: int) -> np.ndarray:
    return np.zeros(size)


def near_ties(size: int) -> np.ndarray:
    """Exactly tied pairs, with steps between them from a hair's breadth to a clear gap."""
    return np.resize([0.01, 0.03, 0.1, 0.3], size // 2).cumsum().repeat(2)


def simulate(
    random: np.random.Generator, draw: Draw, skills: np.ndarray, **stop: float
) -> Evidence:
    def play(players: np.ndarray, start: int, end: int) -> list[np.ndarray]:
        return list(draw(random, skills, end - start)[players])

    budget = DEFAULT_BUDGET_SEEDS * len(skills)
    stop.setdefault("tolerance", default_tolerance(draw(random, skills, FIRST_LOOK)))
    return race(len(skills), play, affordable=lambda seeds: seeds.sum() <= budget, **stop)


def error_rate(draw: Draw, skills: np.ndarray, tournaments: int, **stop: float) -> float:
    """The share of tournaments that put any entrant above one that is as good or better."""
    random, not_better = np.random.default_rng(0), skills[:, None] <= skills
    runs = (simulate(random, draw, skills, **stop) for _ in range(tournaments))
    return float(np.mean([(evidence.better & not_better).any() for evidence in runs]))


def power(tournaments: int, seeds: int = 256) -> float:
    """How often, among 8, neighbours are separated whose gap is 5 standard errors of itself."""
    deviations = np.linspace(0.5, 1.5, 8)
    gaps = 5 * np.hypot(deviations[1:], deviations[:-1]) / np.sqrt(seeds)
    skills, random = np.concatenate([[0], gaps.cumsum()]), np.random.default_rng(0)
    runs = (simulate(random, normal, skills, seeds=seeds) for _ in range(tournaments))
    return float(np.mean([evidence.better.diagonal(-1) for evidence in runs]))


def group_coverage(tournaments: int, runs: int, tasks: int) -> float:
    """How often the interval on a group's interquartile mean holds the truth, for normal runs."""
    draws = np.random.default_rng(0).normal(size=(tournaments, tasks, runs))
    groups = ({"group": [(task, np.zeros(runs)) for task in draw]} for draw in draws)
    iqms = (compare(group)[0].iqm for group in groups)
    return float(np.mean([iqm.low < 0 < iqm.high for iqm in iqms]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tournaments", type=int, default=500)
    count = parser.parse_args().tournaments
    print(f"Tournaments, of {count} each, with any wrongly separated pair")
    print("scores   entrants  near ties  all tied  tolerance 0  256 seeds")
    for draw in (normal, skewed, wins):
        for size in (8, 20):
            near = error_rate(draw, near_ties(size), count)
            tied, endless, fixed = (
                error_rate(draw, exact_ties(size), count, **stop)
                for stop in ({}, {"tolerance": 0}, {"seeds": 256})
            )
            print(f"{draw.__name__:8}{size:9}{near:11.1%}{tied:10.1%}{endless:13.1%}{fixed:11.1%}")
    print(f"Gaps of five standard errors separated, among 8 entrants: {power(count):.1%}")
    for runs, tasks in product((3, 5, 10), (1, 4)):
        held = group_coverage(count, runs, tasks)
        print(f"IQM intervals that hold the truth, {runs} runs on {tasks} leaderboards: {held:.0%}")


if __name__ == "__main__":
    main()

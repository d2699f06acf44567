"""How often real tournaments separate a pair wrongly, in small games whose truth is known.

python -m benchmarks.calibration [FIELD...] [--tournaments 100]
"""

import argparse
from itertools import product
from typing import Any

import numpy as np

from arena.tournament import Results
from arena.tournament.stats.groups import Runs, compare
from benchmarks import matrix_games as games

FIELDS: dict[str, tuple[games.Field, dict[str, Any]]] = {
    "conventions": (games.conventions(6), {}),
    "many-conventions": (games.conventions(20), {}),
    "camps": (games.camps(4, 4), {}),
    "near-copies": (games.near_copies(), {}),
    "groups": (games.camps(3, 15, grouped=True), {}),
    "rare-losses": (games.rare_events(1.5), {}),
    "rare-ties": (games.rare_events(0), {}),
    "ladder": (games.ladder(8), {}),
    "cycle": (games.cycle(5), {}),
    "fixed-seeds": (games.conventions(6), {"seeds": 64}),
    "200-entrants": (games.ladder(200), {"budget": 250_000}),
}
APART = 1_000_000
"""Between tournaments' first seeds."""


def wrongly_separated(results: Results, field: games.Field) -> bool:
    """Whether any entrant is shown to be better than one that is as good or better."""
    (board,) = results.contest.leaderboards
    skills = field.skills[[games.strategy(row.name) for row in board.standings]]
    return bool(((np.array(board.lead_low, float) > 0) & (skills[:, None] <= skills)).any())


def error_rate(name: str, tournaments: int) -> float:
    field, options = FIELDS[name]
    played = (games.play(field, seed=index * APART, **options) for index in range(tournaments))
    return float(np.mean([wrongly_separated(results, field) for results in played]))


def overall_coverage(tournaments: int, runs: int = 5) -> float:
    """How often the overall table's intervals hold the truth, for two groups of runs."""
    random, truths, held = np.random.default_rng(0), {"a": 0.0, "b": 0.5}, []
    groups = {"a": range(runs), "b": range(runs, 2 * runs)}
    for index in range(tournaments):
        skills = random.normal(np.repeat(list(truths.values()), runs))
        results = games.play(games.Field(skills, groups=groups), seeds=32, seed=index * APART)
        scores = np.array([row.mean_score for row in results.leaderboard])
        shared_luck = scores.mean() - skills.mean()
        for group in results.summary.groups:
            truth = (truths[group.name] + shared_luck - scores.min()) / np.ptp(scores)
            held.append([each.low <= truth <= each.high for each in (group.iqm, group.mean)])
    return float(np.mean(held, axis=0).min())


def group_coverage(trials: int, runs: int, tasks: int, skewed: bool = False) -> float:
    """The same for the interquartile mean alone, from simulated scores."""
    random = np.random.default_rng(0)
    draw = random.exponential if skewed else random.normal
    truth = 0.5 + 0.05 * np.sort(draw(size=400_000))[100_000:300_000].mean()
    scores = 0.5 + 0.05 * draw(size=(trials, tasks, runs))
    iqms = (compare({"": [Runs(task, np.zeros(runs)) for task in each]})[0].iqm for each in scores)
    return float(np.mean([iqm.low < truth < iqm.high for iqm in iqms]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fields", nargs="*", default=[*FIELDS, "overall"])
    parser.add_argument("--tournaments", type=int, default=100)
    options = parser.parse_args()
    count = options.tournaments
    for name in options.fields:
        if name != "overall":
            print(f"{name}: a wrong pair in {error_rate(name, count):.1%} of {count}", flush=True)
            continue
        print(f"overall: {overall_coverage(count):.1%} of {2 * count} intervals hold", flush=True)
        for runs, tasks, skewed in product((3, 5, 10), (1, 4), (False, True)):
            held = group_coverage(10 * count, runs, tasks, skewed)
            print(f"  {runs} {'skewed ' * skewed}runs on {tasks} leaderboards: {held:.1%}")


if __name__ == "__main__":
    main()

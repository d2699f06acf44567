"""How `league` fares in its duel against each other entrant, and how often time runs out.

python -m benchmarks.league [ENTRANT]
"""

import sys

import numpy as np

import arena
from arena.policies.entrants import load_entrants
from arena.rollout import rollout, tally
from benchmarks.zoo import jittered

EPISODES = 400


def main(entrant: str = "league") -> None:
    duel = arena.load_scenario("2s3z-duel")
    policy, sides = arena.load_policy(entrant, duel), np.arange(EPISODES) % 2
    lineups = (duel.spec.sides != sides[:, None]).astype(int)
    print("| Against | Score | Timed out | Score, with jitter | Timed out |")
    for other in load_entrants(duel):
        cells = []
        for scenario in (duel, jittered(duel)):
            totals = tally(rollout(scenario.make_env(), [policy, other], lineups, range(EPISODES)))
            score = np.where(sides == 0, totals.outcomes, 1 - totals.outcomes).mean()
            cells += [f"{score:.2f}", f"{np.mean(totals.lengths == duel.spec.horizon):.0%}"]
        print(f"| `{other.name}` | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

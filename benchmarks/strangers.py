"""The best known response to each of a scenario's strangers, and the zoo's scores with them.

python -m benchmarks.strangers SCENARIO [STEPS]

A response is trained for each stranger, for STEPS steps from the zoo's best entry with it, and is
then thrown away. The best score of all goes into the strangers' best.json. With 0 steps, only the
zoo and the stranger itself are tried.
"""

import json
import sys
from pathlib import Path

import arena
from arena.policies.base import Policy
from arena.policies.entrants import load_entrants
from arena_agents import exploit
from arena_agents.config import Config
from arena_agents.populations.lineups import play_with
from arena_agents.populations.pool import Member

EPISODES = 256


def trained(policy: Policy) -> bool:
    return "learner" in policy.card.hyperparameters


def main(name: str, steps: str = "500000") -> None:
    scenario, folder = arena.load_scenario(name), Path("checkpoints", name, "strangers")
    entrants, table, best = load_entrants(scenario), {}, {}
    for stranger in load_entrants(scenario, folder):
        scores = {
            each: play_with(scenario, each, Config(), [Member(stranger)], range(EPISODES)).mean()
            for each in (*entrants, stranger)
        }
        column = {each.name: scores[each] for each in entrants} | {"itself": scores[stranger]}
        if int(steps):
            start = max((each for each in scores if trained(each)), key=scores.get)
            column["a trained response"] = exploit(
                scenario,
                stranger,
                steps=int(steps),
                episodes=EPISODES,
                out=Path("runs", "responses", name, f"{stranger.name}-from-{start.name}"),
                init=start,
                settings={"snapshots": 1},
            ).score
        table[stranger.name] = column
        by = max(column, key=column.get)
        best[stranger.name] = {"digest": stranger.digest, "score": round(column[by], 3), "by": by}
    (folder / "best.json").write_text(json.dumps({"format": 1, "partners": best}, indent=2) + "\n")

    print(f"| | {' | '.join(table)} | Mean |")
    for row in column:
        cells = [scores[row] for scores in table.values()]
        print(f"| {row} | {' | '.join(f'{x:.3g}' for x in (*cells, sum(cells) / len(cells)))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

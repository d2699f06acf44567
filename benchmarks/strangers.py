"""The best known response to each of a scenario's strangers, and the zoo's scores with them.

python -m benchmarks.strangers SCENARIO [STEPS]

A response is trained for each stranger, for STEPS steps from the zoo's best entry with it, and is
then thrown away. The better of the two scores goes into the strangers' best.json.
"""

import json
import sys
from pathlib import Path

import arena
from arena.policies.entrants import load_entrants
from arena.policies.onnx.policy import OnnxPolicy
from arena_agents import exploit
from arena_agents.config import Config
from arena_agents.populations.lineups import play_with
from arena_agents.populations.pool import Member

EPISODES = 500


def main(name: str, steps: str = "500000") -> None:
    scenario, folder = arena.load_scenario(name), Path("checkpoints", name, "strangers")
    entrants, table, best = load_entrants(scenario), {}, {}
    for stranger in load_entrants(scenario, folder):
        scores = {
            each: play_with(scenario, each, Config(), [Member(stranger)], range(EPISODES)).mean()
            for each in (*entrants, stranger)
        }
        start = max((each for each in scores if isinstance(each, OnnxPolicy)), key=scores.get)
        response = exploit(
            scenario,
            stranger,
            steps=int(steps),
            episodes=EPISODES,
            out=Path("runs", "responses", name, stranger.name),
            init=start,
            settings={"snapshots": 1},
        )
        column = {each.name: scores[each] for each in entrants} | {"itself": scores[stranger]}
        table[stranger.name] = column = column | {"a trained response": response.score}
        by = max(column, key=column.get)
        best[stranger.name] = {"digest": stranger.digest, "score": round(column[by], 3), "by": by}
    (folder / "best.json").write_text(json.dumps({"format": 1, "partners": best}, indent=2) + "\n")

    print(f"| | {' | '.join(table)} | Mean |")
    for row in column:
        cells = [scores[row] for scores in table.values()]
        print(f"| {row} | {' | '.join(f'{x:.3g}' for x in (*cells, sum(cells) / len(cells)))} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

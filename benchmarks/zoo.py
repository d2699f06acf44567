"""How well the zoo plays, as Markdown tables: python -m benchmarks.zoo [SCENARIO ...]"""

import sys
from dataclasses import replace

import arena
from arena.policies.zoo import zoo
from arena.scenario import Scenario, builtin_files
from benchmarks.table import line

EPISODES = 1000
JITTER = 2


def jittered(scenario: Scenario) -> Scenario:
    return replace(scenario, rules=scenario.rules.model_copy(update={"jitter": JITTER}))


def describe(scenario: Scenario, name: str) -> dict[str, str]:
    steps = arena.load_policy(name, scenario).card.steps
    played = arena.evaluate(scenario, name, EPISODES)
    cells = {"Scenario": f"`{scenario.name}`", "Entrant": f"`{name}`"}
    cells["Steps"] = f"{steps / 1e6:.1f}M" if steps else ""
    cells["Return"] = f"{played.mean_return:.2f} ± {played.stderr:.2f}"
    if played.win_rate is not None:
        varied = arena.evaluate(jittered(scenario), name, EPISODES, accuracy=False)
        cells |= {"Won": f"{played.win_rate:.1%}", "With jitter": f"{varied.win_rate:.1%}"}
    if (guessed := played.prediction) is None:
        return cells | {"Predicts (baseline)": ""}
    share = f"{guessed.value:.0%} ({guessed.baseline:.0%})"
    return cells | {
        "Predicts (baseline)": f"R² {guessed.value:.2f}" if guessed.metric == "r2" else share
    }


def main(names: list[str]) -> None:
    header: list[str] = []
    for scenario in map(arena.load_scenario, names or builtin_files()):
        own = [name for name, path in zoo(scenario).items() if path.parent.name == scenario.name]
        for name in (*own, "scripted", "random") if own else ():
            cells = describe(scenario, name)
            if header != (header := list(cells)):
                print("", line(header), "|---|---|" + "--:|" * (len(header) - 2), sep="\n")
            print(line(cells.values()), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])

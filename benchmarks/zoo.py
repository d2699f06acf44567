"""How well every file of the zoo plays, as a Markdown table: python -m benchmarks.zoo"""

import arena
from arena.policies.zoo import zoo
from arena.scenario import builtin_files

EPISODES = 1000


def describe(scenario: str, name: str) -> list[str]:
    steps = arena.load_policy(name, scenario).card.steps
    played = arena.evaluate(scenario, name, EPISODES)
    cells = [f"`{scenario}`", f"`{name}`", f"{steps / 1e6:.1f}M" if steps else ""]
    cells += [f"{played.mean_return:.2f} ± {played.stderr:.2f}"]
    cells += [f"{played.mean_reward_per_step:.2f}" if played.mean_return < 0 else ""]
    cells += ["" if played.win_rate is None else f"{played.win_rate:.1%}"]
    if (guessed := played.prediction) is None:
        return [*cells, ""]
    if guessed.metric == "r2":
        return [*cells, f"R² {guessed.value:.2f}"]
    return [*cells, f"{guessed.value:.0%} ({guessed.baseline:.0%})"]


def main() -> None:
    print("| Scenario | Entrant | Steps | Return | Per step | Won | Predicts (baseline) |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for scenario in builtin_files():
        if own := [name for name, path in zoo(scenario).items() if path.parent.name == scenario]:
            for name in (*own, "scripted"):
                print("|", " | ".join(describe(scenario, name)), "|", flush=True)


if __name__ == "__main__":
    main()

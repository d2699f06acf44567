"""How well policies read co-players who go round a loop of keys, or stand still.

python -m benchmarks.habits [SCENARIO ENTRANT...]

One seat plays the habit, as a person in `arena play` does, and the entrant holds the others.
"""

import sys
from itertools import dropwhile

import numpy as np

import arena
from arena.accuracy import WANTED, AccuracyMeter
from arena.policies.base import Policy
from arena.policies.function import FunctionPolicy
from arena.policies.habits.policy import Loops
from arena.rollout import rollout, tally
from arena.scenario import Scenario

EPISODES = 900
FIRST_STEP = 12
CASES = {"foraging": ("adaptive", "mappo-am"), "spread": ("adaptive", "mappo-am")}


def seating(scenario: Scenario, episodes: int) -> np.ndarray:
    """bool [episodes, N]: the habit's seat, which goes round with the seed."""
    seats = len(scenario.spec.seats)
    return np.arange(episodes)[:, None] % seats == np.arange(seats)


def accuracy(scenario: Scenario, policy: Policy, habit: Policy, episodes: int = EPISODES) -> float:
    """The share of the habit's actions that `policy` predicts, from `FIRST_STEP` on."""
    theirs, meter = seating(scenario, episodes), AccuracyMeter(scenario.spec, policy.name)
    steps = rollout(scenario.make_env(), [policy, habit], theirs * 1, range(episodes), WANTED)
    for _ in meter.watch(dropwhile(lambda step: step.time < FIRST_STEP, steps), ~theirs, theirs):
        pass
    result = meter.result()
    assert result is not None
    return result.value


def beside_idler(
    scenario: Scenario, policy: Policy, episodes: int = EPISODES
) -> tuple[float, float]:
    """In foraging: the return beside a player who stays put, and the most that it could be."""
    idle = FunctionPolicy(lambda obs: np.zeros(len(obs), np.int64), batched=True)
    theirs, env = seating(scenario, episodes), scenario.make_env()
    env.reset(np.arange(episodes))
    players, foods = np.split(env.world.entities[..., 2], [theirs.shape[1]], axis=1)
    liftable = foods * (foods <= (players * ~theirs).sum(axis=1, keepdims=True))
    returns = tally(rollout(env, [policy, idle], theirs * 1, range(episodes))).returns
    return returns[:, 0].mean(), (liftable.sum(axis=1) / foods.sum(axis=1)).mean()


def main(cases: dict[str, tuple[str, ...]]) -> None:
    print("Held-out loops of 1, 2, 3 and 4 keys, each with all loops of that length in brackets")
    for name, entrants in cases.items():
        scenario = arena.load_scenario(name)
        for entrant in entrants:
            policy, cells = arena.load_policy(entrant, scenario), []
            for length in range(1, 5):
                habits = (Loops(scenario.spec, length, held_out) for held_out in (True, False))
                held, whole = (accuracy(scenario, policy, habit) for habit in habits)
                cells.append(f"{held:.0%} ({whole:.0%})")
            print(f"| `{name}` | `{policy.name}` | {' | '.join(cells)} |")
            if scenario.rules.family == "foraging":
                print(
                    "Beside an idle player: {:.3f} of {:.3f}".format(
                        *beside_idler(scenario, policy)
                    )
                )


if __name__ == "__main__":
    main({sys.argv[1]: tuple(sys.argv[2:])} if sys.argv[1:] else CASES)

"""Record a teacher for foraging's `adaptive` to start from: python forager.py OUT.npz

Self-play learns to go for the nearest food and wait there for help, which never comes from a player
who stands still, and it does not unlearn that. The teacher goes for the lightest food first.
"""

import sys
from collections.abc import Set
from itertools import islice
from pathlib import Path

import numpy as np

import arena
from arena.games.foraging.kernels import FEATURES, LEVEL
from arena.games.foraging.script import ForagingScript
from arena.policies.base import Inputs, Outputs
from arena.policies.habits.policy import Habits
from arena.rollout import rollout

EPISODES, STEPS = 6000, 30
SCENARIO = arena.load_scenario("foraging")


class LightestFirst(ForagingScript):
    """The script, shown no food but the first of the lightest."""

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        seen = inputs.obs.reshape(len(memory), -1, FEATURES).copy()
        foods = seen[:, : SCENARIO.rules.foods]
        lightest = np.where(foods[..., LEVEL] > 0, foods[..., LEVEL], np.inf).argmin(axis=1)
        foods[:, 0], foods[:, 1:] = foods[np.arange(len(foods)), lightest], (-1, -1, 0)
        return super().act(inputs._replace(obs=seen.reshape(len(memory), -1)), memory, wanted)


def main(out: Path) -> None:
    """The teacher plays with lapses and beside habits, and says what it would do in every seat."""
    spec, teacher = SCENARIO.spec, LightestFirst(SCENARIO)
    players = [Habits(spec, teacher), Habits(spec)]
    lineups = (np.random.default_rng(0).random((EPISODES, len(spec.seats))) < 0.25).astype(int)
    steps = rollout(SCENARIO.make_env(), players, lineups, 2**40 + np.arange(EPISODES))
    obs = np.concatenate([step.before.obs for step in islice(steps, STEPS)])
    rows = obs.reshape(-1, spec.obs_size)
    blank = np.zeros(len(rows), np.int64)
    inputs = Inputs(rows, blank, blank, blank, np.arange(len(rows), dtype=np.uint64), blank)
    outputs, _ = teacher.act(inputs, np.zeros((len(rows), teacher.memory_size), np.float32), set())
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez(out, obs=obs, actions=outputs["logits"].argmax(axis=1).reshape(obs.shape[:2]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""Random play on mpe2, lbforaging or SMAClite, through their own interfaces.

python -m benchmarks.peers.packages SCENARIO
"""

import sys
from collections.abc import Iterator
from importlib import import_module
from itertools import count

import gymnasium
import numpy as np

from benchmarks.timing import serve

BATTLE_HORIZON = 150


def particles(name: str = "simple_spread_v4") -> Iterator[int]:
    """Any of mpe2's games for three agents with five actions."""
    env = import_module(f"mpe2.{name}").parallel_env(max_cycles=25)
    draws = np.random.default_rng(0).integers(5, size=(25, 3)).tolist()
    plan = [dict(zip(env.possible_agents, actions, strict=True)) for actions in draws]
    while True:
        env.reset()
        for actions in plan:
            env.step(actions)
        yield len(plan)


def foraging() -> Iterator[int]:
    env = gymnasium.make("lbforaging:Foraging-10x10-3p-3f-v3").unwrapped
    plan = np.random.default_rng(0).integers(6, size=(50, 3)).tolist()
    while True:
        env.reset()
        steps, over = 0, False
        while not over:
            over, steps = env.step(plan[steps])[2], steps + 1
        yield steps


def battle(name: str) -> Iterator[int]:
    spelt = {"mmm2": "MMM2"}.get(name, name)
    env = gymnasium.make(f"smaclite:smaclite/{spelt}-v0").unwrapped
    random = np.random.default_rng(0)
    for seed in count():
        env.reset(seed=seed)
        steps, over = 0, False
        while not over and steps < BATTLE_HORIZON:
            legal = np.array(env.get_avail_actions())
            actions = (legal * (1 + random.random(legal.shape))).argmax(axis=1)
            over, steps = env.step(actions.tolist())[2], steps + 1
        yield steps


if __name__ == "__main__":
    games = {"spread": particles, "foraging": foraging}
    game = games.get(sys.argv[1], lambda: battle(sys.argv[1]))
    serve(lambda _: game())

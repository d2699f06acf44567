"""What a step of training costs with a pool, over its cost in self-play, in CPU time.

python -m benchmarks.pools [SCENARIO...]

Every member is a separate entry of the zoo's `mappo`, so each takes its own call.
"""

import sys
import time

import torch

import arena
from arena_agents.trainer import Trainer
from arena_agents.training import make_plan

SIZES = (0, 12, 96)
ROUNDS = 12


def costs(name: str) -> list[float]:
    """CPU seconds a step for each of `SIZES`. They take turns, so that all meet the same load."""
    scenario, trainers = arena.load_scenario(name), []
    for size in SIZES:
        pool = [f"member{number}=mappo" for number in range(size)]
        config = make_plan(scenario, "mappo", 0, {"pool": pool}).config
        trainers.append(Trainer(scenario, config, 0, torch.device("cpu")))
        trainers[-1].iterate()
    seconds, before = [0.0] * len(SIZES), [trainer.steps for trainer in trainers]
    for _ in range(ROUNDS):
        for index, trainer in enumerate(trainers):
            started = time.process_time()
            trainer.iterate()
            seconds[index] += time.process_time() - started
    return [spent / (t.steps - s) for spent, t, s in zip(seconds, trainers, before, strict=True)]


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or ("spread", "foraging", "overcooked-ring"):
        alone, *pooled = costs(name)
        cells = (
            f"{size}: {cost / alone:.2f}x" for size, cost in zip(SIZES[1:], pooled, strict=True)
        )
        print(name, *cells, sep="  ")

"""How many landmarks a study's `navigation` policies occupy when an episode ends.

python -m benchmarks.occupancy results/studies/atom-core-reduced
"""

import argparse
from pathlib import Path

import numpy as np

import arena
from arena.rollout import rollout, tally
from arena.scenario import load_scenario
from arena_agents.studies.findings import Findings, estimate

EPISODES = 1000
REACH = 0.1
"""A landmark is occupied if an agent is this close, as in the ATOM paper."""


def occupied(position: np.ndarray, agents: int) -> np.ndarray:
    """[B] from `position` [B, agents + landmarks, 2]."""
    distances = np.linalg.norm(position[:, agents:, None] - position[:, None, :agents], axis=-1)
    return (distances.min(axis=2) <= REACH).sum(axis=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path, help="the folder that holds results.json")
    findings = Findings.model_validate_json(
        (parser.parse_args().report / "results.json").read_text()
    )
    scenario, counts = load_scenario("navigation"), {}
    env = scenario.make_env()
    for run in findings.runs:
        if run.scenario == scenario.name:
            seeds = run.seed * EPISODES + np.arange(EPISODES)
            tally(rollout(env, [arena.load_policy(run.policy, scenario)], 0, seeds))
            count = occupied(env.world.position, len(scenario.spec.seats)).mean()
            counts.setdefault(run.condition, []).append(count)
    for condition, values in counts.items():
        found = estimate(values)
        print(f"{condition}: {found.mean:.2f}" + f" ± {found.margin or 0:.2f}" * (len(values) > 1))


if __name__ == "__main__":
    main()

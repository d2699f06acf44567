"""Short ways to make a scenario and to play it."""

from pathlib import Path

import numpy as np

from arena.policies.base import Policy, certain
from arena.policies.random import RandomPolicy
from arena.rollout import rollout, tally
from arena.scenario import load_scenario, scenario_from_dict

TOYS = Path(__file__).with_name("toys.py")


def game(family, engine=None, **rules):
    scenario = scenario_from_dict({"family": family, **rules}, family)
    return load_scenario(scenario, engine, trust_code=True)


def race(**kwargs):
    return game("pettingzoo", env=str(TOYS), kwargs=kwargs)


class Still(Policy):
    """No thrust, or action 0."""

    def act(self, inputs, memory, wanted):
        logits = certain(np.zeros(len(memory), int), inputs.legal.shape[1])
        return {"logits": logits, "action": np.zeros_like(logits)}, memory


def random_steps(env, seeds, wanted=frozenset()):
    return rollout(env, [RandomPolicy(env.spec)], 0, seeds, wanted)


def returns(scenario, policies, lineup=0, episodes=500):
    """[episodes, seats]."""
    return tally(rollout(scenario.make_env(), policies, lineup, np.arange(episodes))).returns

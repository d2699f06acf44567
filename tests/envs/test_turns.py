"""A seat that waits, or joins late, is treated alike wherever a policy plays."""

import sys

import numpy as np
import pytest

from arena import ArenaError, evaluate, make_env
from arena.policies.base import Policy, certain
from arena.rollout import rollout, tally
from tests.envs.turns import SOW, HarvestEnv, harvest


class Sower(Policy):
    """Counts its moves in its memory, and notes what it is given."""

    memory_size = 1

    def __init__(self):
        self.given = []

    def act(self, inputs, memory, wanted):
        self.given += zip(inputs.seat, inputs.last_action, memory[:, 0], inputs.key, strict=True)
        return {"logits": certain(np.full(len(memory), SOW), 2)}, memory + 1


def test_a_waiting_seat_keeps_its_last_action_its_memory_and_its_rewards():
    policy = Sower()
    totals = tally(rollout(harvest(paid_waiting=True).make_env(), [policy], 0, [3]))
    assert [row[:3] for row in policy.given] == [(0, -1, 0), (1, -1, 0), (0, SOW, 1), (1, SOW, 1)]
    assert totals.returns.tolist() == [[1, 1]]


@pytest.mark.parametrize("common_reward", [False, True])
@pytest.mark.parametrize("declared", [False, True])
def test_a_users_loop_gives_a_policy_what_a_rollout_does(common_reward, declared):
    scenario, ours, theirs = (
        harvest(common_reward=common_reward, declared=declared),
        Sower(),
        Sower(),
    )
    tally(rollout(scenario.make_env(), [ours], 0, [3]))
    env = make_env(scenario)
    observations, infos = env.reset(seed=3)
    act = theirs.start(env, seed=3)
    while env.agents:
        observations, _, _, _, infos = env.step(act(observations, infos))
    assert theirs.given == ours.given


def test_a_waiting_agent_is_not_terminated():
    env = make_env(harvest(paid_waiting=True))
    env.reset(seed=0)
    env.step({"farmer_0": SOW})
    _, rewards, ended, _, infos = env.step({"farmer_0": "ignored", "farmer_1": SOW})
    assert rewards == {"farmer_0": 1, "farmer_1": 0} and not any(ended.values())
    assert [info["to_move"] for info in infos.values()] == [True, False]


@pytest.mark.parametrize("method", ["__init__", "reset", "step"])
def test_a_registered_game_that_exits_is_an_error(monkeypatch, method):
    monkeypatch.setattr(HarvestEnv, method, lambda *_: sys.exit(0))
    with pytest.raises(ArenaError, match=r"called sys.exit\(0\)"):
        evaluate(harvest(), "random", 2)

import numpy as np
import pytest
from mpe2 import simple_tag_v4

from arena import ArenaError, load_policy, load_scenario, make_env
from arena.rollout import rollout, tally
from tests import graphs


@pytest.mark.parametrize("name", ["spread", "navigation", "2s3z-duel"])
def test_a_users_loop_plays_the_arenas_episode(tmp_path, name):
    scenario = load_scenario(name)
    policy = load_policy(graphs.network(tmp_path / "mine.onnx", scenario, memory=True))
    env = make_env(scenario)
    observations, infos = env.reset(seed=5)
    act, returns = policy.start(env, seed=5), dict.fromkeys(env.possible_agents, 0.0)
    while env.agents:
        observations, rewards, _, _, infos = env.step(act(observations, infos))
        returns = {agent: total + rewards.get(agent, 0) for agent, total in returns.items()}
    expected = tally(rollout(scenario.make_env(), [policy], 0, [5])).returns[0]
    np.testing.assert_allclose(list(returns.values()), expected)


def test_two_policies_share_an_upstream_environment(tmp_path):
    env = simple_tag_v4.parallel_env()
    observations, infos = env.reset(seed=0)
    left = graphs.constant(
        tmp_path / "a.onnx", "tag", [0, 1, 0, 0, 0], roles=["adversary"], greedy=True
    )
    up = graphs.constant(tmp_path / "b.onnx", "tag", [0, 0, 0, 0, 1], roles=["agent"], greedy=True)
    chase, run = load_policy(left).start(env), load_policy(up).start(env)
    actions = chase(observations, infos) | run(observations, infos)
    assert actions == {"adversary_0": 1, "adversary_1": 1, "adversary_2": 1, "agent_0": 4}
    with pytest.raises(ArenaError, match="does not fit"):
        load_policy(graphs.network(tmp_path / "c.onnx", "spread")).start(env)

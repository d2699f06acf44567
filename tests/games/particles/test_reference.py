"""The particle kernel against mpe2, step for step."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.envs.games import game

COMMON = {"continuous": st.booleans(), "horizon": st.integers(1, 25)}
SPREAD = st.fixed_dictionaries(
    COMMON | {"agents": st.integers(1, 6), "local_ratio": st.sampled_from([0.0, 0.3, 0.5, 1.0])}
)
TAG = st.fixed_dictionaries(
    COMMON
    | {"chasers": st.integers(1, 4), "runners": st.integers(1, 3), "obstacles": st.integers(0, 3)}
)
# Small scales pile bodies onto each other; large ones put runners out of bounds.
SCALES = st.sampled_from([0.05, 0.3, 1.0, 2.5])
SEEDS = st.integers(0, 2**32 - 1)


def check(family, rules, scale, seed):
    random = np.random.default_rng(seed)
    theirs = game(family, "reference", **rules).make_env()
    ours, spec = game(family, **rules).make_env(), theirs.spec
    theirs.reset(np.array([seed]))
    world = theirs.instances[0].unwrapped.world
    for entity in world.entities:
        entity.state.p_pos *= scale
    for agent in world.agents:
        agent.state.p_vel = random.normal(size=2)
    ours.start_from(theirs.mirror(theirs.instances).world)

    assert [(agent.name, agent.obs_size, agent.action_size) for agent in theirs.agents] == [
        (seat.name, seat.obs_size, len(seat.actions)) for seat in ours.spec.seats
    ]
    for _ in range(spec.horizon):
        shape = 1, len(spec.seats)
        if spec.continuous:
            actions = random.random((*shape, 5), np.float32)
        else:
            actions = random.integers(5, size=shape)
        expected, got = theirs.step(actions), ours.step(actions)
        np.testing.assert_allclose(ours.observe().obs, theirs.observe().obs, rtol=0, atol=1e-6)
        np.testing.assert_allclose(got.rewards, expected.rewards, rtol=0, atol=1e-6)
        assert (got.terminated, got.truncated) == (expected.terminated, expected.truncated)
    assert got.truncated and not theirs.instances[0].agents


@given(SPREAD, SCALES, SEEDS)
def test_spread_matches_mpe2(rules, scale, seed):
    check("spread", rules, scale, seed)


@given(TAG, SCALES, SEEDS)
def test_tag_matches_mpe2(rules, scale, seed):
    check("tag", rules, scale, seed)

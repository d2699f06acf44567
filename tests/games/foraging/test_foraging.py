"""The foraging kernel against lbforaging, step for step, and its quirks by hand."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arena.envs.scene import Effect
from arena.games.foraging.kernels import EAST, LOAD, NORTH, SOUTH, STAY, WEST, World
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.rollout import rollout
from tests.envs.games import game

RULES = st.fixed_dictionaries(
    {
        "rows": st.integers(4, 11),
        "columns": st.integers(4, 11),
        "players": st.integers(1, 8),
        "foods": st.integers(1, 5),
        "sight": st.sampled_from([None, 1, 2, 3]),
        "max_player_level": st.integers(1, 4),
        "max_food_level": st.sampled_from([None, 1, 5]),
        "coop": st.booleans(),
        "penalty": st.sampled_from([0.0, 0.1]),
        "common_reward": st.booleans(),
        "horizon": st.integers(1, 30),
    }
)


@settings(max_examples=60)
@given(RULES, st.integers(0, 2**31))
def test_the_kernel_matches_lbforaging_exactly(rules, seed):
    scenario = game("foraging", **rules)
    ours, theirs = scenario.make_env(), game("foraging", "reference", **rules).make_env()
    seeds = seed + np.arange(3)
    theirs.reset(seeds)
    ours.start_from(theirs.mirror(theirs.instances).world)

    # Scripts load food, and chance bumps into things.
    policies = [scripted_policy(scenario), RandomPolicy(scenario.spec)]
    lineups = np.random.default_rng(seed).random((3, rules["players"])) < [[0], [0.5], [1]]
    for step in rollout(theirs, policies, lineups.astype(int), seeds, {"state", "slots"}):
        assert np.array_equal(ours.observe().obs, step.before.obs)
        got = ours.step(step.actions)
        for ours_part, their_part in zip(got[:3], step.feedback[:3], strict=True):
            assert np.array_equal(ours_part, their_part)
        assert np.array_equal(ours.observe().obs, step.after.obs)
        assert np.array_equal(ours.state(), step.after.state)
        assert ours.scene(0) == theirs.scene(0)
        ours.keep(np.flatnonzero(~(got.terminated | got.truncated)))


def field(players, foods, **rules):
    """Each entity is a row, a column and a level."""
    env = game("foraging", players=len(players), foods=len(foods), **rules).make_env()
    total = sum(level for *_, level in foods)
    env.start_from(World(np.array([players + foods], np.int32), np.array([total], np.int32)))
    return env


def step(env, *actions):
    return env.step(np.array([actions]))


def test_lifters_split_a_foods_share_by_level_and_a_failed_load_is_fined():
    players, foods = [(1, 2, 1), (3, 2, 2), (6, 5, 1)], [(2, 2, 3), (6, 6, 2)]
    rivals = field(players, foods, common_reward=False, penalty=0.1)
    assert step(rivals, LOAD, LOAD, LOAD).rewards[0] == pytest.approx([0.2, 0.4, -0.1])
    assert step(field(players, foods), LOAD, LOAD, LOAD).rewards[0] == pytest.approx([0.6] * 3)


def test_only_a_load_that_fails_is_marked_as_too_heavy():
    env = field([(1, 2, 1), (3, 2, 2), (6, 5, 1), (5, 5, 1)], [(2, 2, 3), (6, 6, 2)])
    assert env.scene(0).effects == ()
    step(env, LOAD, LOAD, LOAD, LOAD)  # the last is only diagonally beside its food
    assert env.scene(0).effects == (Effect("event", 2, 5, "too heavy"),)
    step(env, LOAD, STAY, STAY, LOAD)
    assert env.scene(0).effects == ()


@pytest.mark.parametrize(("action", "ending"), [(LOAD, (True, False)), (STAY, (False, True))])
def test_a_cleared_field_is_told_from_the_time_limit(action, ending):
    for_one_step = field([(1, 2, 1)], [(2, 2, 1)], horizon=1)
    assert step(for_one_step, action)[1:3] == ending


def test_a_player_can_walk_onto_one_whose_own_move_failed():
    env = field([(0, 0, 1), (0, 1, 1), (0, 3, 1), (4, 5, 1), (0, 9, 1)], [(5, 5, 1)])
    step(env, EAST, EAST, WEST, SOUTH, NORTH)
    assert env.world.entities[0, :5, :2].tolist() == [[0, 1], [0, 1], [0, 3], [4, 5], [0, 9]]


def test_at_the_edge_players_are_seen_from_further_than_food():
    env = field([(0, 0, 1), (4, 4, 2)], [(3, 3, 1)], sight=2)
    assert env.observe().obs[0].tolist() == [
        [-1, -1, 0, 0, 0, 1, 4, 4, 2],
        [1, 1, 1, 2, 2, 2, -1, -1, 0],
    ]

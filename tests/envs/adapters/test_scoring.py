"""Sides and rewards are worked out from play where it is certain, and asked for elsewhere."""

from pathlib import Path

import numpy as np
import pytest

from arena import ArenaError, evaluate, load_scenario
from arena.rollout import tally
from tests.envs.games import game, random_steps

TABLES = Path(__file__).with_name("tables.py")


def table(stated=None, **kwargs):
    return game("pettingzoo", env=f"{TABLES}:Table", kwargs=kwargs, **stated or {})


def nim(stated=None, **kwargs):
    return game("pettingzoo", env=f"{TABLES}:Nim", kwargs=kwargs, **stated or {})


@pytest.mark.parametrize(
    ("scenario", "sides", "common", "outcome", "duel"),
    [
        (table(pays="own"), [0, 0], False, False, False),
        (table(pays="wage"), [0, 0], False, False, False),
        (table(pays="shared"), [0, 0], True, False, False),
        (table({"reward": "individual"}, pays="shared"), [0, 0], False, False, False),
        (table(pays="match"), [0, 1], False, False, True),
        (table({"winner": True}, pays="match"), [0, 1], False, True, True),
        (table(pays="teams", players=3), [0, 1, 1], True, False, False),
        (nim(), [0, 1], False, True, True),
        (nim({"winner": True}, loss=0), [0, 1], False, True, True),
        (load_scenario("pz-classic-rps-v2"), [0, 1], False, False, True),
        (load_scenario("pz-classic-tictactoe-v3"), [0, 1], False, True, True),
        (load_scenario("simple_speaker_listener_v4"), [0, 0], True, False, False),
        (load_scenario("simple_crypto_v3"), [0, 1, 1], False, False, False),
        (game("pettingzoo", env="mpe2.simple_spread_v4:env"), [0, 0, 0], False, False, False),
    ],
)
def test_sides_and_rewards(scenario, sides, common, outcome, duel):
    spec = scenario.spec
    assert (spec.sides.tolist(), spec.common_reward) == (sides, common)
    assert (spec.has_outcome, spec.duel) == (outcome, duel)


def test_a_shared_reward_counts_once_and_a_summed_one_as_before():
    def mean_return(scenario):
        return evaluate(scenario, lambda obs: np.array([0, 99, 0]), 2).mean_return

    assert mean_return(table(pays="shared")) == 5 * 2
    assert mean_return(table({"common_reward": True}, pays="shared")) == 5 * 4
    assert mean_return(table({"common_reward": True, "reward": "shared"}, pays="shared")) == 5 * 2


@pytest.mark.parametrize(
    ("scenario", "why"), [(nim(loss=0), "not by as much"), (nim(loss=0, win=0), "only 0 of")]
)
def test_a_turn_based_game_in_doubt_is_not_scored(scenario, why):
    with pytest.raises(ArenaError, match=f"{why}.*'sides'"):
        scenario.make_env()


def test_a_simultaneous_game_in_doubt_asks_and_plays_as_released():
    with pytest.warns(UserWarning, match="only 0 of 320 random steps.*'reward: shared'"):
        assert not table(pays="nothing").spec.common_reward


def test_the_winner_is_the_side_with_the_higher_return():
    totals = tally(random_steps(nim().make_env(), range(20)))
    assert np.array_equal(totals.outcomes, totals.lengths % 2) and 0 < totals.outcomes.mean() < 1


def test_an_agent_that_is_out_neither_waits_nor_moves():
    env = nim({"reward": "individual"}, names=["a", "b", "c"]).make_env()
    env.reset(np.array([0]))
    seen = []
    for _ in range(4):
        rewards = env.step(np.ones((1, 3), int)).rewards
        seen.append([part[0].tolist() for part in (rewards, env.observe().active, env.waiting())])
    assert seen == [
        [[0, 0, 0], [0, 1, 0], [1, 0, 1]],
        [[0, -1, 0], [0, 0, 1], [1, 0, 0]],
        [[0, 0, 0], [1, 0, 0], [0, 0, 1]],
        [[1, 0, -1], [0, 0, 0], [0, 0, 0]],
    ]


def test_a_limit_in_cycles_allows_each_agent_that_many_moves():
    assert nim(max_cycles=4).spec.horizon == 8


@pytest.mark.parametrize(
    "scenario",
    [
        table({"horizon": 60}),
        game("pettingzoo", env="mpe2.simple_adversary_v3", horizon=60),
        game("pettingzoo", env="pettingzoo.classic.rps_v2", horizon=60),
        game("gymnasium", env="lbforaging:Foraging-15x15-2p-4f-coop-v3", horizon=60),
    ],
)
def test_a_horizon_reaches_past_the_environments_own_limit(scenario):
    assert tally(random_steps(scenario.make_env(), [0, 1])).lengths.tolist() == [60, 60]


def test_a_limit_is_found_inside_wrappers():
    rules = {"env": "pettingzoo.sisl.pursuit_v6", "reward": "individual"}
    assert game("pettingzoo", kwargs={"max_cycles": 7}, **rules).spec.horizon == 7


def test_a_mask_counts_though_the_space_leaves_it_out():
    step = next(random_steps(table().make_env(), [0]))
    assert step.after.legal[0].tolist() == [[1, 1, 0]] * 2 and step.after.obs.tolist() == [
        [[1]] * 2
    ]


def test_a_game_that_cannot_draw_here_is_shown_as_a_row_of_agents():
    env = table().make_env()
    env.reset(np.array([0]))
    with pytest.warns(UserWarning, match="cannot connect to a display"):
        assert len(env.scene(0).entities) == 2

"""PettingZoo's classic games play here as they do in its own loop."""

import sys
from importlib import import_module

import numpy as np
import pytest

from arena import ArenaError, load_scenario
from arena.policies.random import RandomPolicy
from arena.rollout import tally
from tests.envs.games import game, random_steps

GAMES = [
    ("tictactoe_v3", {}, "pygame"),
    ("connect_four_v3", {}, "pygame"),
    ("go_v6", {"board_size": 5}, "pygame"),
    ("hanabi_v5", {"colors": 2, "max_life_tokens": 30}, "pyspiel"),
    ("leduc_holdem_v4", {}, "rlcard"),
    ("texas_holdem_v4", {"num_players": 3}, "rlcard"),
]


@pytest.mark.parametrize(("name", "kwargs", "package"), GAMES)
def test_an_episode_is_the_native_one(name, kwargs, package):
    pytest.importorskip(package)
    scenario = game("pettingzoo", env=f"pettingzoo.classic.{name}", kwargs=kwargs)
    native = import_module(scenario.rules.env).env(**kwargs)
    steps = list(random_steps(scenario.make_env(), range(4)))
    totals = tally(steps)
    assert totals.returns.any()
    for seed in range(4):
        native.reset(seed=seed)
        for step in steps[: totals.lengths[seed]]:
            row = step.episodes.tolist().index(seed)
            (seat,) = np.flatnonzero(step.before.active[row])
            assert native.agent_selection == native.possible_agents[seat]
            seen = native.last()[0]
            assert np.array_equal(seen["observation"].ravel(), step.before.obs[row, seat])
            assert np.array_equal(seen["action_mask"], step.before.legal[row, seat])
            native.step(step.actions[row, seat])
        assert all(native.terminations.values())
        if name == "hanabi_v5":  # the score is the fireworks' height, and counts once
            score = native.unwrapped.hanabi_env.game_state.returns()[0]
            assert scenario.spec.team_return(totals.returns[seed]) == score
        else:
            assert totals.returns[seed].tolist() == [native.rewards[n] for n in native.agents]


def test_a_picture_that_is_first_asked_for_late_shows_that_moment():
    scenario = load_scenario("pz-classic-tictactoe-v3")
    env, steps = scenario.make_env(), []
    for step in random_steps(env, range(8)):
        if steps.append(step) or step.time == 6:
            break
    assert 0 < len(step.episodes) < 8
    shown = list(random_steps(scenario.make_env(), step.episodes[-1:], {"scenes"}))[6].after
    assert np.array_equal(env.scene(len(step.episodes) - 1).image, shown.scenes[0].image)
    assert np.array_equal(env.observe().obs, step.after.obs)


@pytest.mark.parametrize("name", ["tictactoe-v3", "connect-four-v3"])
def test_a_move_appears_in_its_actions_area(name):
    env = load_scenario(f"pz-classic-{name}").make_env()
    for index, action in enumerate(env.spec.seats[0].actions):
        env.reset(np.array([0]))
        empty = env.scene(0).image
        env.step(np.array([[index, 0]]))
        y, x = np.argwhere((env.scene(0).image != empty).any(axis=-1)).mean(0) / empty.shape[:2]
        left, top, right, bottom = action.area
        assert left < x < right and top < y < bottom


def test_a_policy_plays_in_the_native_loop():
    scenario = load_scenario("pz-classic-tictactoe-v3")
    native = import_module(scenario.rules.env).env()
    native.reset(seed=2)
    act = RandomPolicy(scenario.spec).start(native, seed=2)
    moves = []
    for agent in native.agent_iter():
        observation, _, ended, cut, info = native.last()
        moves.append(None if ended or cut else act({agent: observation}, {agent: info})[agent])
        native.step(moves[-1])
    assert moves[:-2] == [step.actions.sum() for step in random_steps(scenario.make_env(), [2])]


@pytest.mark.parametrize(("name", "kwargs", "package"), GAMES[3:])
def test_the_first_seats_secrets_are_the_cards_that_it_cannot_see(name, kwargs, package):
    pytest.importorskip(package)
    env = game("pettingzoo", env=f"pettingzoo.classic.{name}", kwargs=kwargs).make_env()
    env.reset(np.arange(1))
    scene = env.scene(0)
    areas = [secret.area for secret in scene.secrets if secret.seat == 0]
    # Hanabi has its own five cards in the top row. Poker has its own hand first in the top row.
    hidden = {"hanabi_v5": 5, "leduc_holdem_v4": 1, "texas_holdem_v4": 2}[name]
    assert len(areas) == hidden
    if name == "hanabi_v5":
        env.step(np.array([[np.flatnonzero(env.observe().legal[0, 0])[-1], 0]]))  # a hint of rank
        assert {s.seat for s in env.scene(0).secrets if s.label != "? ?"} == {1}
    else:
        own = next(secret.area for secret in scene.secrets if secret.seat == 1)
        assert own not in areas and own[3] < 0.5


def test_a_wrong_version_and_a_missing_package_are_told_apart(monkeypatch):
    with pytest.raises(ArenaError, match="Did you mean 'hanabi_v5'"):
        load_scenario("pz-classic-hanabi-v4").make_env()
    monkeypatch.setitem(sys.modules, "shimmy.openspiel_compatibility", None)
    with pytest.raises(ArenaError, match=r"Install marl-arena\[classic\]"):
        load_scenario("classic/hanabi-v5").make_env()

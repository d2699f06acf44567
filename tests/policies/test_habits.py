import numpy as np
import pytest

from arena.policies.function import FunctionPolicy
from arena.policies.habits.policy import Habits, Loops
from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena.scenario import load_scenario
from tests.envs.games import game, returns


def actions(scenario, policies, lineup=0, seeds=range(600)):
    """[episodes, seats, steps, ...], in a game whose episodes are all of one length."""
    steps = rollout(scenario.make_env(), policies, lineup, seeds)
    return np.stack([step.actions for step in steps], axis=2)


def periods(keys):
    """Each row's shortest period up to 4, or 0."""
    repeats = [(keys[:, lag:] == keys[:, :-lag]).all(axis=1) for lag in range(1, 5)]
    return np.where(np.any(repeats, axis=0), np.argmax(repeats, axis=0) + 1, 0)


def test_habits_idle_loop_and_change_but_never_play_a_held_out_loop():
    scenario = game("spread", horizon=150)
    keys = actions(scenario, [Habits(scenario.spec)]).reshape(-1, 150)
    found = periods(keys)
    assert 0.05 < (keys == 0).all(axis=1).mean() < 0.2
    assert ((periods(keys[:, :20]) > 0) & (found == 0)).mean() > 0.03
    for length in range(1, 5):
        played = {tuple(row[:length]) for row in keys[found == length]}
        held_out = set(map(tuple, Loops(scenario.spec, length).loops))
        assert len(played) > 2 and held_out and not played & held_out


@pytest.mark.parametrize("length", [1, 2, 3])
def test_test_loops_have_their_length(length):
    scenario = load_scenario("spread")
    keys = actions(scenario, [Loops(scenario.spec, length)], seeds=range(20)).reshape(-1, 25)
    assert (periods(keys) == length).all() and len(np.unique(keys, axis=0)) > 1


@pytest.mark.parametrize("name", ["roshambo", "spread", "navigation"])
def test_a_habit_depends_on_its_episode_alone(name):
    scenario = load_scenario(name)
    for followed in (None, RandomPolicy(scenario.spec)):
        policies = [Habits(scenario.spec, followed)]
        together = actions(scenario, policies, seeds=range(12))
        assert np.array_equal(together[[7, 3]], actions(scenario, policies, seeds=[7, 3]))


def test_a_followed_policy_is_slowed_down_by_many_degrees():
    scenario = load_scenario("spread")
    slowed = Habits(scenario.spec, FunctionPolicy(lambda obs: np.full(len(obs), 3), batched=True))
    keys = actions(scenario, [slowed]).reshape(-1, 25)
    assert 0.5 < (keys == 3).mean() < 0.8 and (keys == 3).all(axis=1).mean() > 0.1
    assert ((keys == 0).mean(axis=1) > 0.5).mean() > 0.15


def test_habits_that_watch_the_other_beat_one_that_never_varies():
    scenario = load_scenario("roshambo")
    paper = FunctionPolicy(lambda obs: np.ones(len(obs), int), batched=True)
    won = returns(scenario, [Habits(scenario.spec), paper], [0, 1])[:, 0]
    assert (won > 60).mean() > 2 * (won < -60).mean() > 0


def test_habits_take_only_legal_actions_in_a_battle():
    scenario = load_scenario("2s3z")
    for step in rollout(scenario.make_env(), [Habits(scenario.spec)], 0, range(4)):
        legal = np.take_along_axis(step.before.legal, step.actions[..., None], axis=2)
        assert legal[step.before.active].all()

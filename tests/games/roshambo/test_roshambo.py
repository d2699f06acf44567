import numpy as np
import pytest

import arena
from arena.policies.function import FunctionPolicy
from arena.policies.scripted import scripted_policy
from arena.policies.zoo import own_fingerprints
from arena.rollout import rollout
from tests.envs.games import game, returns

ROCK, PAPER, SCISSORS = range(3)


def test_each_side_sees_its_own_throw_first_and_is_paid_by_the_table():
    env = game("roshambo", horizon=2).make_env()
    env.reset(np.arange(4))
    assert not env.observe().obs.any()
    throws = np.array([[PAPER, ROCK], [PAPER, SCISSORS], [ROCK, SCISSORS], [ROCK, ROCK]])
    first = env.step(throws)
    assert first.rewards.tolist() == [[1, -1], [-1, 1], [1, -1], [0, 0]]
    assert env.observe().obs[0].tolist() == [[0, 1, 0, 1, 0, 0], [1, 0, 0, 0, 1, 0]]
    scene = env.scene(1)
    assert [entity.label for entity in scene.entities] == ["paper", "scissors"]
    assert [(effect.source, effect.target) for effect in scene.effects] == [(1, 0)]
    assert not env.scene(3).effects
    assert not first.truncated.any() and env.step(throws).truncated.all()


@pytest.mark.parametrize(
    "habit",
    [
        lambda obs: ROCK,
        lambda obs, last_action: (last_action + 1) % 3,
        lambda obs: int(obs[3:].argmax() + 1) % 3,
    ],
    ids=["one throw", "in turn", "beats the last throw"],
)
def test_the_script_learns_a_simple_habit(habit):
    scenario = game("roshambo")
    players = [scripted_policy(scenario), FunctionPolicy(habit)]
    assert returns(scenario, players, [0, 1], episodes=8)[:, 0].min() > 80


@pytest.mark.parametrize(
    ("name", "after_paper_against_rock"), [("copy", ROCK), ("beat", PAPER), ("cycle", SCISSORS)]
)
def test_the_simple_scripts_do_as_they_are_named(name, after_paper_against_rock):
    scenario = game("roshambo", horizon=2)
    players = [scripted_policy(scenario, f"scripted-{name}"), FunctionPolicy(lambda obs: ROCK)]
    first, second = (
        step.actions[:, 0] for step in rollout(scenario.make_env(), players, [0, 1], range(30))
    )
    assert set(first) == {ROCK, PAPER, SCISSORS}
    assert set(second[first == PAPER]) == {after_paper_against_rock}


def test_policies_are_at_home_at_any_length():
    assert game("roshambo").fingerprint in own_fingerprints(game("roshambo", horizon=1000))


def test_a_tournament_scores_the_sum_of_the_throws():
    rock, paper = FunctionPolicy(lambda obs: ROCK, "rock"), FunctionPolicy(lambda obs: 1, "paper")
    results = arena.run_tournament(game("roshambo", horizon=7), [rock, paper], workers=1, seeds=4)
    first, second = results.leaderboard
    assert first.name == "paper" and first.mean_score - second.mean_score >= 7

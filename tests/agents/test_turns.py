"""Waiting for a turn is not death, for any learner."""

import pytest
import torch

from arena.errors import ArenaError
from arena.rollout import rollout, tally
from arena_agents.acting import LearningPolicy
from tests.agents.toys import finish, make_trainer, play
from tests.envs.games import game
from tests.envs.turns import SOW, TAKE, harvest

QUICK = {"steps": 2000, "episodes": 32, "learning_rate": 1e-2, "updates": 8, "batch_size": 64}
MADDPG = {"episodes": 64, "learning_rate": 4e-3, "updates": 24, "batch_size": 128, "width": 64}


@pytest.mark.parametrize(
    ("algo", "rules", "settings"),
    [
        ("mappo", {}, {"n_step": 1}),
        ("mappo", {"common_reward": True, "paid_waiting": True}, {"actor": "gru"}),
        ("iql", {}, {"n_step": 1}),
        ("iql", {"paid_waiting": True, "declared": False}, {"n_step": 1, "actor": "gru"}),
        ("maddpg", {}, MADDPG | {"n_step": 1}),
        ("maddpg", {"common_reward": True, "paid_waiting": True}, MADDPG),
    ],
)
def test_each_learner_gives_up_a_small_reward_for_a_large_one_next_turn(algo, rules, settings):
    scenario = harvest(**rules)
    trainer = make_trainer(scenario, algo, **(QUICK | settings))
    finish(trainer)
    trainer.learner.explore = lambda *_: None
    policy = LearningPolicy(trainer.learner, progress=1.0)
    policy.card = policy.card.model_copy(update={"greedy": True})
    totals = tally(rollout(trainer.env, [policy], 0, range(4)))
    assert scenario.spec.team_return(totals.returns).tolist() == [2.0] * 4


def test_each_seats_moves_are_an_episode_with_all_that_it_was_paid():
    turns = play(make_trainer(harvest(paid_waiting=True), episodes=8))
    assert turns.time.tolist() == [0, 1, 2] * 16 and turns.steps_left.tolist() == [2, 1, 0] * 16
    for seat in range(2):
        own = turns.take(torch.arange(24) + 24 * seat)
        assert own.own[:, seat].tolist() == own.has_future[:, seat].tolist() == [1, 1, 0] * 8
        assert not own.own[:, 1 - seat].any()
        first = own.actions[::3, seat]
        assert set(first.tolist()) == {TAKE, SOW}
        assert own.rewards[:, seat].view(8, 3).sum(1).tolist() == pytest.approx(0.1 + 0.9 * first)
        assert own.last_actions[:, seat].view(8, 3)[:, :2].tolist() == [[-1, a] for a in first]


def test_a_seat_that_waits_at_the_time_limit_has_a_future():
    cut_short = game("pettingzoo", env="pettingzoo.classic.tictactoe_v3", horizon=3)
    turns = play(make_trainer(cut_short, episodes=4))
    assert turns.has_future[turns.steps_left == 0].tolist() == [[1, 0]] * 4 + [[0, 1]] * 4


def test_a_model_of_simultaneous_moves_is_refused():
    with pytest.raises(ArenaError, match="take turns"):
        make_trainer(harvest(), "mappo-am")

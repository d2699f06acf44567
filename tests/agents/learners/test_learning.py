"""Every preset really learns."""

import pytest
import torch

from arena.rollout import rollout, tally
from arena_agents.acting import learning_policy
from arena_agents.presets import PRESETS
from tests.agents.toys import cue, finish, make_trainer, play

QUICK = {"steps": 3000, "episodes": 32, "learning_rate": 1e-2, "updates": 8, "batch_size": 64}


def reward_per_step(trainer):
    """The best is 1. Random play earns a third, or less if actions are continuous."""
    if trainer.learner.deterministic:
        trainer.learner.explore = lambda *_: None
    policy = learning_policy(trainer.learner, progress=1.0)
    totals = tally(rollout(trainer.env, [policy], 0, range(200)))
    return totals.returns.mean() / totals.lengths.mean()


@pytest.mark.parametrize("algo", PRESETS)
def test_each_preset_learns_to_answer_a_cue(algo):
    continuous = PRESETS[algo].settings.get("learner") in ("maddpg", "pr2")
    trainer = make_trainer(cue(continuous=continuous), algo, **QUICK, gamma=0.5, exploiters=0)
    assert reward_per_step(trainer) < 0.7
    finish(trainer)
    assert reward_per_step(trainer) > 0.85


@pytest.mark.parametrize(
    ("algo", "rules", "settings"),
    [
        ("mappo", {"continuous": True}, {"steps": 8000, "entropy": 0.0, "learning_rate": 2e-2}),
        ("mappo", {"common_reward": True}, {"share": False, "critic": "joint"}),
        ("mappo", {}, {"precision": "bfloat16"}),
        ("mappo", {"fades": True}, {"actor": "gru"}),
        ("iql", {"fades": True}, {"actor": "gru"}),
        ("maddpg", {}, {"learning_rate": 4e-3}),
        ("maddpg", {"continuous": True}, {"critic": "joint"}),
        ("maddpg", {"continuous": True, "common_reward": True}, {"critic": "joint", "steps": 5000}),
    ],
)
def test_other_combinations_learn(algo, rules, settings):
    trainer = make_trainer(cue(**rules), algo, **(QUICK | settings), gamma=0.5)
    finish(trainer)
    assert reward_per_step(trainer) > 0.8


@pytest.mark.parametrize(("ends", "value"), [(True, 1.0), (False, 2.0)])
@pytest.mark.parametrize("algo", ["iql", "maddpg", "mappo"])
def test_a_time_limit_is_not_the_end_of_the_game(algo, ends, value):
    """One step that pays 1, at a discount of a half: 1 if the game ends, else 1 + 1/2 + ..."""
    game = cue(horizon=1, constant=True, ends=ends)
    settings = QUICK | {"steps": 1000, "gamma": 0.5, "target_rate": 1.0, "anneal": False}
    trainer = make_trainer(game, algo, **settings)
    metrics = finish(trainer)
    if algo == "mappo":
        episodes, learner = play(trainer), trainer.learner
        features = learner.perceive(episodes.obs)
        with torch.no_grad():
            values = learner.critic(features, features[..., :0], episodes.state)
        metrics["critic/q"] = float(learner.value_moments.restore(values).mean())
    assert metrics["critic/q"] == pytest.approx(value, abs=0.15)


@pytest.mark.parametrize("algo", ["mappo", "iql", "maddpg"])
def test_an_answer_is_learnt_from_a_reward_that_comes_steps_later(algo):
    game = cue(delayed=True, horizon=5, continuous=algo == "maddpg")
    trainer = make_trainer(game, algo, **QUICK | {"steps": 6000, "target_rate": 0.5}, gamma=0.9)
    finish(trainer)
    assert reward_per_step(trainer) > 0.8


def test_a_learner_that_looks_no_further_than_a_step_misses_that_reward():
    trainer = make_trainer(cue(delayed=True, horizon=5), **QUICK | {"steps": 6000}, gamma=0)
    finish(trainer)
    assert reward_per_step(trainer) < 0.6


@pytest.mark.parametrize(("actor", "least", "most"), [("gru", 0.9, 1), ("mlp", 0, 0.55)])
def test_a_cue_that_is_shown_once_needs_memory(actor, least, most):
    """Without it, the best is the first step's 1 and a third of the other five."""
    trainer = make_trainer(cue(fades=True, horizon=6), **QUICK | {"steps": 5000}, actor=actor)
    finish(trainer)
    assert least < reward_per_step(trainer) <= most

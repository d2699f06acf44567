import numpy as np
import pytest
import torch

from arena.rollout import rollout
from arena_agents.acting import LearningPolicy
from arena_agents.process import tuned_torch
from tests.agents.toys import cue, finish, make_trainer, play


@pytest.mark.parametrize(
    ("scenario", "algo", "settings"),
    [
        ("2s3z", "mappo-liam", {"actor": "gru", "share": False, "pool": "random"}),
        ("2s3z-duel", "mappo-am", {"actor": "gru"}),
        ("tag", "atom-ppo", {"pool": "scripted", "pool_share": 0.5}),
        (cue(late=True), "mappo-liam", {"actor": "gru"}),
    ],
)
def test_the_update_sees_the_policy_that_acted(scenario, algo, settings):
    """Through deaths, late seats, co-players and duels, replayed logits are those played."""
    trainer = make_trainer(scenario, algo, episodes=6, epochs=1, minibatches=1, **settings)
    learner = trainer.learner
    learner.agent.actor.head.weight.copies.data *= 100
    episodes = play(trainer)
    features = learner.perceive(episodes.obs)
    rows, packing = episodes.pack(episodes.starts(), final=False)
    latent = learner.latents(episodes, features)
    logits = learner.agent.actor(features[rows], latent[rows], packing=packing)["logits"]
    batch = episodes.take(rows)
    replayed = logits.masked_fill(~batch.legal, -1e9).softmax(dim=-1)
    torch.testing.assert_close(replayed[batch.own], batch.behaviour.exp()[batch.own])
    assert learner.update(episodes, 0.0)["policy/kl"] < 1e-8


def test_talking_seats_never_hear_another_episode():
    trainer = make_trainer("navigation", "acml", pool="random")
    policies = [LearningPolicy(trainer.learner, 0.0), *trainer.lineups.pool.values()]
    seating = 1 - np.eye(7, dtype=int)[:2]
    together = next(rollout(trainer.env, policies, seating, [0, 1])).output("action")
    apart = next(rollout(trainer.env, policies, seating[:1], [0])).output("action")
    np.testing.assert_allclose(together[0, 0], apart[0, 0], atol=1e-7)


def test_the_critic_values_the_learners_play_and_not_the_pools():
    """The learner comes to earn 1 in the only step, where its random partner earns a third."""
    settings = {"steps": 2500, "episodes": 64, "learning_rate": 1e-2}
    trainer = make_trainer(cue(horizon=1), pool="random", **settings)
    metrics = finish(trainer)
    episodes, learner = play(trainer), trainer.learner
    features = learner.perceive(episodes.obs)
    values = learner.critic(features, features[..., :0], episodes.state).detach()
    assert metrics["episode/own_return"] > 0.9
    assert learner.value_moments.restore(values)[episodes.own].mean() > 0.9


def test_a_duel_with_the_pool_is_learnt_and_told_from_the_learners_side():
    trainer = make_trainer("2s3z-duel", pool="scripted", episodes=8)
    episodes = play(trainer)
    assert len(episodes.starts()) == 8
    assert episodes.own.equal(episodes.acted)
    metrics = trainer.iterate()
    assert metrics["episode/win_rate"] == 0
    assert metrics["episode/return"] == pytest.approx(metrics["episode/own_return"])


def test_a_co_player_may_rule_actions_out_with_minus_infinity():
    trainer = make_trainer(cue(), "mappo-am", pool="random")
    logits = np.array([0, 0, -np.inf], np.float32)
    trainer.lineups.pool["random"].act = lambda inputs, memory, _: (
        {"logits": np.tile(logits, (len(memory), 1))},
        memory,
    )
    assert trainer.iterate()["model/true_entropy"] == pytest.approx(np.log(2))


@pytest.mark.parametrize(("common", "shared"), [(False, 0), (True, 1)])
@pytest.mark.parametrize(("progress", "hint"), [(0.0, 4), (0.25, 2), (0.5, 0), (0.9, 0)])
def test_shaping_fades_out_and_is_in_no_return(common, shared, progress, hint):
    trainer = make_trainer(cue(hints=True, constant=True, common_reward=common), shaping=0.5)
    episodes, totals, _ = trainer.play(np.random.default_rng(0), progress)
    assert episodes.rewards[0].tolist() == [1 + hint, 1 + shared * hint]
    assert (totals.returns == 3).all()
    assert trainer.iterate()["episode/return"] == (3 if common else 6)


@pytest.mark.parametrize("algo", ["mappo-am", "atom-ppo"])
def test_running_the_actor_on_its_own_seats_alone_changes_no_weight(algo, monkeypatch):
    def trained(sparse):
        monkeypatch.setattr("arena_agents.learners.ppo.SPARSE", sparse)
        trainer = make_trainer("spread", algo, pool="random", episodes=4, epochs=1, minibatches=1)
        trainer.iterate()
        return [weight.grad for weight in trainer.learner.agent.actor.parameters()]

    torch.testing.assert_close(trained(1.0), trained(0.0))


def test_the_actor_and_the_critic_learn_the_same_side_by_side():
    def weights(threads):
        with tuned_torch(threads):
            trainer = make_trainer(cue(), steps=200)
            finish(trainer)
        return list(trainer.parameters())

    torch.testing.assert_close(weights(2), weights(1))

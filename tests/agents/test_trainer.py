import numpy as np
import pytest
import torch

from arena.errors import ArenaError
from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena.scenario import load_scenario
from arena_agents.trainer import LearningPolicy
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


def lineups(scenario, **settings):
    trainer = make_trainer(scenario, **settings)
    return trainer.lineups.draw(np.random.default_rng(0), 2000)


def test_with_a_pool_the_learner_holds_one_seat_beside_one_member():
    drawn = lineups("spread", pool="random,scripted")
    assert ((drawn == 0).sum(axis=1) == 1).all()
    assert set(drawn.sum(axis=1)) == {2, 4}
    assert (drawn == 0).mean(axis=0) == pytest.approx([1 / 3] * 3, abs=0.04)


def test_with_a_pool_the_learner_holds_one_side_of_an_adversarial_game():
    drawn = lineups("tag", pool="scripted", pool_share=0.5)
    assert set(map(tuple, drawn)) == {(0, 0, 0, 0), (0, 0, 0, 1), (1, 1, 1, 0)}
    assert (drawn == 0).all(axis=1).mean() == pytest.approx(0.5, abs=0.04)


def test_the_script_plays_the_roles_that_are_not_trained():
    assert lineups("predator-prey")[0].tolist() == [0] * 7 + [1] * 3
    assert lineups("predator-prey", roles="prey")[0].tolist() == [1] * 7 + [0] * 3
    assert (lineups("predator-prey", pool="random")[:, 7:] == 2).all()


@pytest.fixture
def specialist(monkeypatch):
    """Makes any pool one random player of one role."""

    def pool_of(scenario, role):
        member = RandomPolicy(load_scenario(scenario).spec)
        member.roles = lambda spec: [role]
        monkeypatch.setattr("arena_agents.populations.lineups.load_entrants", lambda *_: [member])

    return pool_of


def test_a_member_of_one_role_plays_it_in_every_episode_or_is_refused(specialist):
    specialist("predator-prey", "prey")
    assert (lineups("predator-prey", pool="one") == [0] * 7 + [1] * 3).all()
    specialist("tag", "adversary")
    assert (lineups("tag", pool="one") == [1, 1, 1, 0]).all()
    with pytest.raises(ArenaError, match="would never play"):
        lineups("tag", pool="one", roles="adversary")


def test_a_pool_stands_in_where_there_is_no_script(tmp_path):
    game = tmp_path / "outside.yaml"
    game.write_text("family: pettingzoo\nenv: mpe2.simple_speaker_listener_v4\nhorizon: 5\n")
    assert (lineups(game, roles="listener", pool="random") == [1, 0]).all()
    with pytest.raises(ArenaError, match="no script to play speaker"):
        lineups(game, roles="listener", pool="random", pool_share=0.5)


def test_talking_seats_never_hear_another_episode():
    trainer = make_trainer("navigation", "acml", pool="random")
    policies = [LearningPolicy(trainer.learner, 0.0), *trainer.lineups.co_players]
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
    trainer.lineups.pool[0].act = lambda inputs, memory, _: (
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

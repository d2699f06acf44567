from math import log

import pytest
import torch

from tests.agents.toys import cue, finish, make_trainer, play


def test_all_three_targets_are_learnt():
    settings = {"steps": 3000, "episodes": 32, "learning_rate": 1e-2, "model_learning_rate": 5e-3}
    metrics = finish(make_trainer(cue(), "mappo-am", targets="actions,obs,rewards", **settings))
    assert metrics["model/action_accuracy"] > 0.9
    assert metrics["model/obs_loss"] < 0.02
    assert metrics["model/rewards_loss"] < 0.1


@pytest.mark.parametrize(
    ("loss", "action_loss"), [("kl", 0.75 * log(3)), ("cross-entropy", log(4))]
)
def test_losses_worked_by_hand(loss, action_loss):
    """The others took action 0 from (3/4, 1/4, 0) and the model guesses (1/4, 1/4, 1/2)."""
    trainer = make_trainer(cue(), "mappo-am", targets="actions,obs,rewards", action_loss=loss)
    episodes = play(trainer)
    episodes.actions[:] = 0
    episodes.behaviour[:] = torch.tensor([0.75, 0.25, 1e-30]).log()
    episodes.rewards[:] = 3
    head = trainer.learner.agent.model.decoder[-1]
    head.weight.copies.data[:] = 0
    head.bias.copies.data[:] = torch.tensor([0, 0, log(2), *[0] * 6, 1])

    metrics = trainer.modelling.update(episodes, annealed=0.0)
    assert metrics["model/actions_loss"] == pytest.approx(action_loss)
    assert metrics["model/obs_loss"] == pytest.approx(2 / 6)  # two of six numbers are 1
    assert metrics["model/rewards_loss"] == pytest.approx(4)
    assert metrics["model/action_accuracy"] == 0
    assert metrics["model/predicted_entropy"] == pytest.approx(1.5 * log(2))


def weights(module):
    return torch.cat([weight.detach().flatten() for weight in module.parameters()])


@pytest.mark.parametrize("algo", ["mappo-am", "iql-am", "mappo-liam"])
def test_the_model_and_the_actor_learn_from_their_own_losses_alone(algo):
    trainer = make_trainer(cue(), algo)
    agent, episodes = trainer.learner.agent, play(trainer)
    model, actor = weights(agent.model), weights(agent.actor)
    trainer.learner.update(episodes, 0.0)
    assert weights(agent.model).equal(model) and not weights(agent.actor).equal(actor)
    actor = weights(agent.actor)
    trainer.modelling.update(episodes, 1.0)
    assert weights(agent.actor).equal(actor) and not weights(agent.model).equal(model)


def test_a_target_of_weight_zero_teaches_nothing():
    trainer = make_trainer(cue(), "mappo-am", action_weight=0)
    before = weights(trainer.learner.agent.model)
    trainer.iterate()
    assert weights(trainer.learner.agent.model).equal(before)


def test_anonymous_neighbours_are_modelled_by_slot():
    episodes = play(make_trainer("navigation", "mappo-am"))
    rows = torch.arange(len(episodes.obs))[:, None, None]
    place = episodes.obs[..., 2:4]
    seen = episodes.obs[..., 12:].unflatten(-1, (3, 2))
    torch.testing.assert_close(place[rows, episodes.modelled] - place[:, :, None], seen)


def test_the_padding_of_a_narrower_seats_action_is_not_predicted(tmp_path):
    game = tmp_path / "outside.yaml"
    game.write_text(
        "family: pettingzoo\nenv: mpe2.simple_speaker_listener_v4\nhorizon: 5\n"
        "kwargs: {continuous_actions: true}\n"
    )
    trainer = make_trainer(game, "mappo-am", episodes=4)
    episodes = play(trainer)

    def metrics():
        torch.manual_seed(0)
        return trainer.modelling.update(episodes, annealed=0.0)

    before = metrics()
    episodes.actions[:, 0, 3:] = episodes.behaviour[:, 0, 3:5] = 1  # the speaker has 3 of 5
    assert metrics() == before

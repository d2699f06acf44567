from math import exp, log

import pytest
import torch

from arena_agents.networks.atom import piece_table
from tests.agents.literal_atom import literal_twins
from tests.agents.toys import cue, make_trainer, play


def test_outputs_and_gradients_equal_the_literal_transcription():
    trainer = make_trainer("navigation", "atom")
    agent = trainer.learner.agent
    twins = literal_twins(agent, trainer.config)
    features = agent.perceive(play(trainer).obs)
    ours = agent.actor(features, features[..., :0])
    ours["action"].square().sum().backward()
    for seat, twin in enumerate(twins):
        expected = twin(features[:, seat])
        for name, value in zip(("action", "attention", "beliefs"), expected, strict=True):
            torch.testing.assert_close(ours[name][:, seat], value)
        expected[0].square().sum().backward()
        gradient = agent.actor.atom.encoder.weight.copies.grad[seat]
        torch.testing.assert_close(gradient, twin.encoder[0].weight.grad, atol=1e-4, rtol=1e-3)


def test_two_entities_worked_by_hand():
    trainer = make_trainer(cue(), "atom-ppo", geometry=False, entity_size=1, scorer_size=1)
    agent = trainer.learner.agent
    atom = agent.actor.atom
    for weight in atom.parameters():
        weight.data.zero_()
    atom.encoder.weight.copies.data[0, 0] = torch.tensor([1, 0, 0, 0, 3, 0, 0, 0])  # e = (1, 3)
    atom.halves.weight.copies.data[0, :, 0] = torch.tensor([-1, 1])  # score = relu(e_l - e_k)
    atom.scorer.copies.data[:] = log(3) / 2
    atom.fold_in.weight.copies.data[0, 0] = torch.tensor([0, 4, 0, 0])  # 4 H_01
    atom.fold_out.weight.copies.data[0, :, 0] = torch.tensor([0, 1])

    summary, attention, beliefs = atom(agent.perceive(torch.zeros(1, 2, 6)))
    torch.testing.assert_close(beliefs[0, 0], torch.tensor([[1 / 4, 3 / 4], [1 / 2, 1 / 2]]))
    on_ally = exp(3) / (1 + exp(3))
    assert attention[0, 0].tolist() == pytest.approx([1 - on_ally, on_ally])
    assert summary[0, 0].item() == pytest.approx(1 + 2 * on_ally)


@pytest.mark.parametrize("scenario", ["foraging-partial", "2s3z"])
def test_empty_slots_neither_give_nor_get_weight(scenario):
    trainer = make_trainer(scenario, "atom-ppo", episodes=4)
    agent, episodes = trainer.learner.agent, play(trainer)
    filled = torch.from_numpy(trainer.team.layouts[0].filled(episodes.obs.numpy()))
    _, attention, beliefs = agent.actor.atom(agent.perceive(episodes.obs))
    acted = episodes.acted
    assert not filled[acted].all()
    assert (attention > 0)[acted].equal(filled[acted])
    assert (beliefs > 0)[acted].equal((filled[..., None] & filled[..., None, :])[acted])


def test_kinds_of_entity_have_columns_of_their_own():
    trainer = make_trainer("spread", "atom-ppo")
    features = trainer.learner.agent.features
    used = piece_table(trainer.team, features)[0] < features.size
    myself, landmark, other_landmark, ally = used[[0, 1, 2, 4]]
    assert landmark.equal(other_landmark)
    assert not (myself & landmark | myself & ally | landmark & ally).any()

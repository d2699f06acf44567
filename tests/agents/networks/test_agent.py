import pytest
import torch

from arena.policies.base import EXPLANATIONS
from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena_agents.networks.layers import RunningStatistics
from arena_agents.presets import PRESETS
from tests.agents.toys import make_trainer, play


def act(agent, episodes, obs, held=None):
    memory = torch.zeros(*obs.shape[:2], agent.memory_size)
    held = torch.ones(obs.shape[:2], dtype=torch.bool) if held is None else held
    return agent(agent.perceive(obs), episodes.last_actions, memory, EXPLANATIONS, held)


@pytest.mark.parametrize("algo", PRESETS)
def test_no_actor_sees_another_agents_observation_unless_it_talks(algo):
    game = "spread" if "iql" in algo else "navigation"
    trainer = make_trainer(game, algo, episodes=4, exploiters=0)
    agent, episodes = trainer.learner.agent, play(trainer)
    others_moved = episodes.obs.clone()
    others_moved[:, 1:, :2] += 1

    def unmoved(held):
        first, second = (act(agent, episodes, obs, held) for obs in (episodes.obs, others_moved))
        return all(first[name][:, 0].equal(second[name][:, 0]) for name in first)

    assert unmoved(None) == (algo not in ("acml", "atoc"))
    alone = torch.zeros_like(episodes.own)
    alone[:, 0] = True
    assert unmoved(alone)


def test_a_group_holds_the_neighbours_that_see_each_other():
    trainer = make_trainer("meetup", "atoc", model="autoencoder", episodes=2)
    agent, episodes = trainer.learner.agent, play(trainer)
    members = agent.actor.messages.members(
        agent.perceive(episodes.obs), torch.ones_like(episodes.own)
    )
    sees = torch.nn.functional.one_hot(episodes.modelled, 7).sum(dim=2)
    assert members[:, :, 1:].sum(dim=2).equal((sees * sees.mT).float())


def found_and_true_groups(scenario):
    """bool [R, N, K, N] twice: ATOC's groups, and the allies that really see each other."""
    trainer = make_trainer(scenario, "atoc")
    agent, seats = trainer.learner.agent, len(trainer.team.seats)
    steps = list(rollout(trainer.env, [RandomPolicy(trainer.team.spec)], 0, range(8), {"slots"}))
    obs = torch.cat([torch.tensor(step.before.obs[:, :seats]) for step in steps])
    slots = torch.cat([torch.tensor(step.before.slots[:, :seats]) for step in steps])
    allies = [slot.kind == "ally" for slot in trainer.team.layouts[0].slots]
    sees = slots[:, :, allies, None] == torch.arange(seats)
    held = torch.ones(obs.shape[:2], dtype=torch.bool)
    found = agent.actor.messages.members(agent.perceive(obs), held)[:, :, 1:].bool()
    return found, sees & sees.any(dim=2).mT[:, :, None]


@pytest.mark.parametrize(
    "scenario",
    [
        "navigation",
        "spread",
        "foraging-partial",
        "Foraging-19x19-9p-5f-v3",
        "10m_vs_11m",
        "3s5z",
        "2s3z-duel",
    ],
)
def test_each_place_in_a_group_goes_to_the_seat_in_that_slot(scenario):
    found, true = found_and_true_groups(scenario)
    assert true.any() and found.equal(true)


def test_an_ally_that_cannot_be_told_from_another_is_left_out():
    found, true = found_and_true_groups("Foraging-2s-19x19-9p-5f-v3")
    assert not (found & ~true).any()
    assert found.sum() > 0.9 * true.sum()


def test_geometry_points_at_the_entity_whatever_the_observations_frame():
    trainer = make_trainer("foraging-partial", episodes=4)
    features, obs = trainer.learner.agent.features, play(trainer).obs
    layout = trainer.team.layouts[0]
    columns = features.heading_columns(list(range(features.slots)))
    headings = (
        trainer.learner.agent.perceive(obs)[..., columns].mT @ torch.tensor(layout.axes).float()
    )
    assert headings.sign().equal(
        torch.from_numpy(layout.offsets(obs.numpy())).nan_to_num().sign().float()
    )


@pytest.mark.parametrize("critic", ["joint", "pooled"])
def test_a_seats_own_value_alone_moves_its_action(critic):
    trainer = make_trainer("spread", "maddpg", critic=critic, episodes=2)
    learner, episodes = trainer.learner, play(trainer)
    features = learner.perceive(episodes.obs)
    actions = learner.recorded(episodes).requires_grad_()
    values = learner.critic(features, features[..., :0], episodes.state, actions)
    values[:, 1].sum().backward()
    assert actions.grad.abs().sum(dim=(0, 2)).bool().tolist() == [False, True, False]
    others_differ = torch.cat([actions[:, :2], 1 - actions[:, 2:]], dim=1).detach()
    assert not learner.critic(features, features[..., :0], episodes.state, others_differ)[
        :, 1
    ].equal(values[:, 1])


def test_moments_pool_their_batches():
    moments = RunningStatistics()
    moments.DECAY = 1.0
    moments.update(torch.tensor([0.0, 2.0]))
    moments.update(torch.tensor([4.0, 6.0]))
    assert (moments.mean, moments.variance) == (3, 5)


def test_an_exported_seat_takes_padded_observations_only():
    (network,) = make_trainer("spread", geometry=False).learner.agent.split().values()
    with pytest.raises(ValueError, match="padded"):
        network(torch.ones(2, 1), torch.zeros(2, dtype=torch.int64))


def test_the_policy_takes_z_scaled_and_the_overlays_get_it_whole():
    trainer = make_trainer("spread", "mappo-am", episodes=4)
    agent, episodes = trainer.learner.agent, play(trainer)
    features, outputs = agent.perceive(episodes.obs), act(agent, episodes, episodes.obs)
    taken = agent.latent(features, episodes.last_actions)
    torch.testing.assert_close(taken, outputs["latent"] / 8)
    torch.testing.assert_close(agent.actor(features, taken)["logits"], outputs["logits"])

"""Networks over observations that are grids, most of whose values never change."""

import pytest
import torch

import arena
from arena.scenario import load_scenario, scenario_from_dict
from arena_agents import train
from tests.agents.toys import make_trainer, play

RING = scenario_from_dict(load_scenario("overcooked-ring").to_dict() | {"horizon": 45}, "ring")
VARYING = len(RING.spec.seats[0].varying)


def test_neither_the_networks_nor_the_episodes_hold_constant_values():
    trainer = make_trainer(RING, geometry=False)
    assert play(trainer).obs.shape[-1] == VARYING < 650 / 4
    assert max(max(weight.shape) for weight in trainer.learner.parameters()) == VARYING + 2


def test_a_model_of_the_others_observations_still_predicts_all_of_them():
    trainer = make_trainer(RING, "mappo-liam")
    assert play(trainer).obs.shape[-1] == 650
    assert trainer.iterate()["model/obs_loss"] > 0


def test_geometry_points_at_the_things_in_the_kitchen():
    trainer = make_trainer(RING, "mappo-liam")
    agent, obs, layout = trainer.learner.agent, play(trainer).obs, trainer.team.layouts[0]
    columns = agent.features.heading_columns(list(range(len(layout.slots))))
    headings = agent.perceive(obs)[..., columns].mT @ torch.tensor(layout.axes).float()
    assert headings.sign().equal(torch.from_numpy(layout.offsets(obs.numpy())).sign().float())


@pytest.mark.parametrize(
    "settings",
    [
        {"actor": "atom", "model": "autoencoder", "share_model": True},
        {"encoder": "conv", "channels": 2, "share": False},
    ],
)
def test_the_file_takes_whole_observations(tmp_path, settings):
    small = {"episodes": 8, "width": 8, "snapshots": 1}
    policy = arena.load_policy(train(RING, steps=1, out=tmp_path, settings=small | settings), RING)
    assert arena.evaluate(RING, policy, episodes=2).env_steps == 90

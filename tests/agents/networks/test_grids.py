"""Networks over observations that are grids, most of whose values never change."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import arena
from arena.envs.base import Observation
from arena.errors import ArenaError
from arena.scenario import Scenario, load_scenario, scenario_from_dict
from arena_agents import train
from tests.agents.learners.test_learning import QUICK, reward_per_step
from tests.agents.toys import Cue, CueEnv, finish, make_trainer, play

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
    trainer = make_trainer(RING, "mappo-liam", geometry=True)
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


class PictureEnv(CueEnv):
    """The cue is a bright stripe in a picture of bytes, which is large enough to be halved."""

    def __init__(self, rules):
        super().__init__(rules)
        shape = {"obs_size": 12 * 15, "obs_shape": (12, 15), "layout": None}
        self.spec = replace(self.spec, seats=tuple(replace(s, **shape) for s in self.spec.seats))

    def observe(self):
        stripes = 255 * np.eye(3, dtype=np.float32)[self.cues].repeat(5, axis=-1)
        return Observation(np.tile(stripes, 12))


class Picture(Cue):
    def make_env(self, engine):
        return PictureEnv(self)


def test_the_conv_encoder_learns_from_pictures_and_refuses_vectors():
    settings = QUICK | {"encoder": "conv", "channels": 4, "learning_rate": 3e-3, "steps": 2000}
    trainer = make_trainer(Scenario("picture", Picture()), **settings, gamma=0.5)
    finish(trainer)
    agent = trainer.learner.agent
    assert agent.actor.input_size == 6 * 8 * 4 + 2
    assert agent.perceive(play(trainer).obs).max() == pytest.approx(1)
    assert reward_per_step(trainer) > 0.85
    with pytest.raises(ArenaError, match="set encoder=flat"):
        make_trainer("spread", encoder="conv")

"""A user's own actors, encoders, learners and presets."""

import re
from pathlib import Path

import pytest
import torch
from torch import nn

import arena
import arena_agents
from arena.errors import ArenaError
from arena.extensions import MissingExtension
from arena.files import Record
from arena_agents.config import ACTORS, REGISTRIES, make_config
from arena_agents.learners import losses
from arena_agents.presets import PRESETS
from tests.agents.learners.test_learning import QUICK, reward_per_step
from tests.agents.toys import cue, finish, make_trainer, play


@pytest.fixture(autouse=True)
def nothing_stays_registered(monkeypatch):
    for registry in (*REGISTRIES, PRESETS):
        monkeypatch.setattr(registry, "_registered", {})


class Remembering(nn.Module):
    memory_size = 16

    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 16), nn.Linear(16, outputs)

    def forward(self, inputs, state):
        state = self.cell(inputs, state)
        return self.head(state), state


def test_a_ready_made_module_is_trained_from_its_weights_and_exported(tmp_path):
    module = nn.Sequential(nn.Linear(6, 16), nn.Dropout(0.1), nn.ReLU(), nn.Linear(16, 3)).eval()
    arena_agents.register_actor("mine", module)
    trainer = make_trainer(cue(), actor="mine")
    trainer.learner.agent.features.obs_scale[:] = 0.25
    episodes = play(trainer)
    expected = module(episodes.obs).log_softmax(dim=-1)
    torch.testing.assert_close(episodes.behaviour[episodes.own], expected[episodes.own])

    settings = QUICK | {"actor": "mine", "gamma": 0.5, "snapshots": 1}
    path = arena_agents.train(cue(), out=tmp_path, settings=settings)
    assert arena.evaluate(cue(), path, episodes=100).mean_return > 0.85 * 6
    assert module(episodes.obs).log_softmax(dim=-1).equal(expected)


@pytest.mark.parametrize(
    ("algo", "build", "rules", "settings"),
    [
        ("mappo", Remembering, {"fades": True}, {"share": False, "steps": 4000}),
        ("iql", nn.Linear, {}, {"precision": "bfloat16"}),
        ("maddpg", nn.Linear, {"continuous": True}, {}),
    ],
)
def test_a_modules_class_is_trained_by_each_learner(algo, build, rules, settings):
    arena_agents.register_actor("mine", build)
    trainer = make_trainer(cue(**rules), algo, **QUICK | settings, actor="mine", gamma=0.5)
    finish(trainer)
    assert reward_per_step(trainer) > 0.8


@pytest.mark.parametrize(
    ("module", "algo", "cause"),
    [
        (nn.Linear(5, 3), "mappo", r"Linear fails on \[3, 6\]"),
        (nn.Linear(6, 4), "mappo", r"gives \[3, 4\] for \[3, 6\], but .* needs \[3, 3\]"),
        (nn.Linear(6, 3), "mappo-am", "register its class"),
        (Remembering, "maddpg", "with memory"),
    ],
)
def test_a_module_that_does_not_fit_is_refused(module, algo, cause):
    arena_agents.register_actor("mine", module)
    with pytest.raises(ArenaError, match=cause):
        make_trainer(cue(), algo, actor="mine")


class Squeeze(arena_agents.Encoder):
    class Settings(Record):
        bottleneck: int = 4

    def __init__(self, team, features, config):
        super().__init__(team, features, config)
        self.size = config.read(self.Settings).bottleneck
        self.layer = nn.Linear(features.size, self.size)

    def forward(self, features):
        return self.layer(features)


class Reinforce(arena_agents.Learner):
    class Settings(Record):
        baseline: float = 0.5

    def __init__(self, agent, config, device):
        super().__init__(agent, config, device)
        self.settings, self.optimiser = config.read(self.Settings), self.make_optimiser(agent.actor)

    def update(self, episodes, progress):
        features = self.agent.perceive(episodes.obs)
        outputs = self.agent.actor(features, self.latents(episodes, features))
        choice = losses.distribution(outputs, episodes.legal)
        log_prob, _ = losses.likelihood(choice, episodes.actions, episodes.legal)
        loss = -(log_prob * (episodes.rewards - self.settings.baseline))[episodes.own].mean()
        self.optimiser.minimise(loss)
        return {"policy/loss": loss.detach()}


def test_an_encoder_and_a_learner_bring_their_own_settings():
    arena_agents.register_encoder("squeeze", Squeeze)
    arena_agents.register_learner("reinforce", Reinforce)
    arena_agents.register_preset("mine", "Mine", {"encoder": "squeeze", "learner": "reinforce"})
    trainer = make_trainer(cue(), "mine", **QUICK, bottleneck=8)
    assert (trainer.learner.agent.actor.input_size, trainer.config.baseline) == (8, 0.5)
    assert trainer.config.unused(cue().spec, ["bottleneck", "epochs"]) == ["epochs"]
    finish(trainer)
    assert reward_per_step(trainer) > 0.85
    with pytest.raises(ArenaError, match=r"(?s)baseline: .*Did you mean 'bottleneck'"):
        make_trainer(cue(), "mine", baseline="high", botleneck=3)
    assert "bottleneck" not in dict(make_config({"bottleneck": 3}))


def test_a_run_names_the_extension_that_it_needs(tmp_path):
    arena_agents.register_actor("mine", nn.Linear)
    settings = {"actor": "mine", "episodes": 4}
    arena_agents.train("spread", out=tmp_path, settings=settings, pause=bool)
    ACTORS._registered.clear()
    with pytest.raises(MissingExtension, match=r"unknown actor 'mine'.*install or register"):
        arena_agents.export_run(tmp_path, tmp_path / "out.onnx")
    with pytest.raises(ArenaError, match="already installed"):
        arena_agents.register_actor("mlp", nn.Linear)
    with pytest.raises(ArenaError, match="subclass of Learner"):
        arena_agents.register_learner("mine", nn.Linear)


def test_the_manuals_examples_train(monkeypatch):
    manual = (Path(__file__).parents[2] / "docs/extending-training.md").read_text(encoding="utf-8")

    def one_update(*arguments, settings=None):
        make_trainer(*arguments, **settings or {}).iterate()

    monkeypatch.setattr(arena_agents, "train", one_update)
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {"__name__": __name__})
    for actor in ("remembering", "deep"):
        one_update("spread", "mappo-am", settings={"actor": actor, "encoder": "normalised"})

"""A game that is learnt in a second, and shortcuts to train on it."""

import numpy as np
import torch

from arena import noise
from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.layout import Layout, Slot
from arena.envs.rules import Rules
from arena.envs.spec import Action, Seat, Spec
from arena.scenario import Scenario, load_scenario
from arena_agents.trainer import Trainer
from arena_agents.training import make_plan

CUES = np.array([-0.6, 0.0, 0.6], np.float32)


class Cue(Rules):
    """Each of two seats earns 1 a step for answering its cue. It sees the other's cue too."""

    family: str = "cue"
    continuous: bool = False
    common_reward: bool = False
    fades: bool = False
    """The cues are shown on the first step only."""
    ends: bool = True
    """Whether the last step ends the game, and is not just a time limit."""
    constant: bool = False
    """Any answer is right."""
    late: bool = False
    """The second seat sits out the first step."""
    delayed: bool = False
    """Only the first answer counts, and it is paid at the end, once for each step."""
    hints: bool = False
    """The first seat gets a shaping reward of 4 a step."""
    horizon: int = 3

    def make_env(self, engine):
        return CueEnv(self)


class CueEnv(BatchEnv):
    def __init__(self, rules):
        self.rules = rules
        actions = tuple(Action(str(index)) for index in range(1 if rules.continuous else 3))
        layout = Layout((Slot("self", (0, 1, 2)), Slot("ally", (3, 4, 5))))
        seats = tuple(Seat(name, "player", 6, actions, layout) for name in ("first", "second"))
        bounds = ((-1.0,), (1.0,)) if rules.continuous else None
        self.spec = Spec(seats, rules.horizon, 6, bounds, rules.common_reward)

    def reset(self, seeds):
        self.cues = (3 * noise.uniforms(noise.seat_keys(seeds, 1, 99), 2)).astype(int)
        self.time = 0

    def step(self, actions):
        self.time += 1
        if self.rules.continuous:
            rewards = 1 - 2 * np.abs(actions[..., 0] - CUES[self.cues]).astype(float)
        else:
            rewards = (actions == self.cues).astype(float)
        if self.rules.delayed:
            self.owed = rewards if self.time == 1 else self.owed
            rewards = self.owed * self.rules.horizon * (self.time == self.rules.horizon)
        if self.rules.constant:
            rewards[:] = 1
        if self.rules.common_reward:
            rewards[:] = rewards.mean(axis=1, keepdims=True)
        over = np.full(len(actions), self.time == self.rules.horizon)
        shaping = np.tile([4.0, 0.0], (len(over), 1)) if self.rules.hints else None
        return Feedback(
            rewards, over & self.rules.ends, over & (not self.rules.ends), None, shaping
        )

    def keep(self, rows):
        self.cues = self.cues[rows]

    def observe(self):
        own = np.eye(3, dtype=np.float32)[self.cues] * (self.time == 0 or not self.rules.fades)
        active = np.tile([True, self.time > 0 or not self.rules.late], (len(own), 1))
        if self.rules.delayed and self.time:  # what is owed, on a scale that tells the time
            own[..., 0], own[..., 1], own[..., 2] = -self.owed, -self.time / 2, 0
        return Observation(np.concatenate([own, own[:, ::-1]], axis=-1), active=active)

    def state(self):
        return np.eye(3, dtype=np.float32)[self.cues].reshape(-1, 6)

    def slots(self):
        return np.tile([[0, 1], [1, 0]], (len(self.cues), 1, 1))

    def scene(self, row):
        raise NotImplementedError


def cue(**rules):
    return Scenario("cue", Cue(**rules))


def make_trainer(scenario, algo="mappo", seed=0, **settings):
    scenario = load_scenario(scenario)
    small = {"episodes": 16, "width": 32, "precision": "float32"}
    plan = make_plan(scenario, algo, seed, small | settings)
    return Trainer(scenario, plan.config, seed, torch.device("cpu"))


def finish(trainer):
    """Train to the end, and return the last metrics."""
    while trainer.steps < trainer.config.steps:
        metrics = trainer.iterate()
    return metrics


def play(trainer, seed=0):
    """A batch of the trainer's own episodes."""
    return trainer.play(np.random.default_rng(seed), 1.0)[0]

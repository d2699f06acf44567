"""Policies of known skill, and a one-step duel with known payoffs."""

from typing import Literal

import numpy as np

from arena import Policy, load_policy, noise
from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.rules import Rules
from arena.envs.spec import Action, Seat, Spec
from arena.policies.function import FunctionPolicy
from arena.scenario import Scenario


class Clumsy(Policy):
    """The script, but for a share of steps on which it acts at random."""

    def __init__(self, share, scenario="spread"):
        self.script, self.share = load_policy("scripted", scenario), share
        self.name = self.digest = f"clumsy-{share}"
        self.memory_size = self.script.memory_size

    def act(self, inputs, memory, wanted):
        outputs, memory = self.script.act(inputs, memory, wanted)
        slips = noise.uniforms(inputs.key, 8)[:, -1:] < self.share
        return {"logits": np.where(slips, np.float32(0), outputs["logits"])}, memory


class HandsEnv(BatchEnv):
    """Rock, paper, scissors."""

    hands = tuple(map(Action, ["rock", "paper", "scissors"]))
    seats = (Seat("left", "hand", 1, hands), Seat("right", "hand", 1, hands, side=1))
    spec = Spec(seats, 1, 1, common_reward=True, has_outcome=True, mirrored=True)

    def reset(self, seeds):
        self.size = len(seeds)

    def observe(self):
        return Observation(np.zeros((self.size, 2, 1), np.float32))

    def step(self, actions):
        outcome = np.array([0.5, 1, 0])[(actions[:, 0] - actions[:, 1]) % 3]
        ended = np.ones(self.size, bool)
        return Feedback(np.stack([outcome, 1 - outcome], axis=1), ended, ~ended, outcome)

    keep = state = slots = scene = None


class Hands(Rules):
    family: Literal["hands"] = "hands"

    def make_env(self, engine):
        return HandsEnv()


HANDS = Scenario("hands", Hands())


def always(action, name, **options):
    return FunctionPolicy(lambda obs: np.full(len(obs), action), name, batched=True, **options)

"""Small games in which seats take turns or join late."""

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.rules import Rules
from arena.envs.spec import Action, Seat, Spec
from arena.scenario import Scenario

TAKE, SOW = range(2)


class Harvest(Rules):
    """Two seats move twice each, in turn. On its first move a seat takes 0.1, or sows.

    What it sowed pays 1: on its own second move or, if `paid_waiting`, during the other's next.
    """

    family: str = "harvest"
    common_reward: bool = False
    paid_waiting: bool = False
    declared: bool = True
    """Whether the environment says who waits. Otherwise they are merely inactive."""

    def make_env(self, engine):
        return HarvestEnv(self)


class HarvestEnv(BatchEnv):
    def __init__(self, rules):
        self.rules, actions = rules, (Action("take"), Action("sow"))
        seats = tuple(Seat(f"farmer_{index}", "farmer", 2, actions) for index in range(2))
        self.spec = Spec(seats, 4, 4, None, rules.common_reward, turn_based=rules.declared)

    def reset(self, seeds):
        self.time, self.sown = 0, np.zeros((len(seeds), 2))

    def step(self, actions):
        mover, rewards = self.time % 2, np.zeros_like(self.sown)
        if self.time < 2:
            self.sown[:, mover] = actions[:, mover] == SOW
            rewards[:, mover] = 0.1 * (actions[:, mover] == TAKE)
        if 0 <= (reaper := self.time - 2 + self.rules.paid_waiting) < 2:
            rewards[:, reaper] += self.sown[:, reaper]
        if self.rules.common_reward:
            rewards[:] = rewards.sum(axis=1, keepdims=True)
        self.time += 1
        over = np.full(len(actions), self.time == 4)
        return Feedback(rewards, over, np.zeros_like(over))

    def keep(self, rows):
        self.sown = self.sown[rows]

    def _movers(self):
        return np.tile(np.arange(2) == self.time % 2, (len(self.sown), 1))

    def observe(self):
        obs = np.stack([self.sown, np.full_like(self.sown, self.time // 2)], axis=-1)
        return Observation(obs.astype(np.float32), active=self._movers())

    def waiting(self):
        return ~self._movers() if self.rules.declared else None

    def state(self):
        return self.observe().obs.reshape(-1, 4)

    def slots(self):
        return np.empty((len(self.sown), 2, 0), np.int64)

    def scene(self, row):
        raise NotImplementedError


def harvest(**rules):
    return Scenario("harvest", Harvest(**rules))

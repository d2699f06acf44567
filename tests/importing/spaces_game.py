"""A game with whatever spaces a test gives it. It pays the sum of an action's parts."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


class Game(ParallelEnv):
    def __init__(self, parts=(2, 3), seen="dict"):
        self.metadata, self.max_cycles, self.possible_agents = {}, 2, ["p_0", "p_1"]
        self.moves = spaces.MultiDiscrete(parts)
        self.seen = {
            "dict": spaces.Dict(
                far=spaces.Box(0, 9, (2,)),
                mode=spaces.Discrete(3, start=1),
                near=spaces.Box(0, 9, (2,)),
            ),
            "picture": spaces.Box(0, 9, (2, 4, 3)),
        }[seen]

    def observation_space(self, agent):
        return self.seen

    def action_space(self, agent):
        return self.moves

    def look(self):
        self.seen.seed(self.time)
        return {name: self.seen.sample() for name in self.possible_agents}

    def reset(self, seed=None, options=None):
        self.time, self.agents = 0, list(self.possible_agents)
        return self.look(), {name: {} for name in self.agents}

    def step(self, actions):
        self.time += 1
        self.agents = self.agents if self.time < 2 else []
        rewards = {name: float(np.sum(action)) for name, action in actions.items()}
        ended, cut = dict.fromkeys(actions, False), dict.fromkeys(actions, not self.agents)
        return self.look(), rewards, ended, cut, {name: {} for name in actions}

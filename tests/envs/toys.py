"""Small outside environments, each awkward in the ways that real ones are."""

import random
import sys

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

GOAL = 4


class Race(ParallelEnv):
    """Runners leave as they reach the goal, and a coach leaves with the last of them.

    A runner's actions are -1, 0 and 1, and its mask is in its observation. The coach's mask is in
    its info. The wind comes from the global generators.
    """

    metadata = {"name": "race", "render_modes": ["rgb_array"]}  # noqa: RUF012
    possible_agents = ("runner_0", "runner_1", "coach")

    def __init__(self, wind=0.0, max_cycles=12, fault=None, render_mode=None):
        self.wind, self.max_cycles, self.fault = wind, max_cycles, fault
        self.render_mode = render_mode

    def observation_space(self, agent):
        if agent == "coach":
            return spaces.Box(0, GOAL, (2, 1))
        mask = spaces.MultiBinary(3)
        return spaces.Dict({"observation": spaces.Discrete(GOAL + 1), "action_mask": mask})

    def action_space(self, agent):
        return spaces.Discrete(2) if agent == "coach" else spaces.Discrete(3, start=-1)

    def reset(self, seed=None, options=None):
        self.places = {"runner_0": seed % 3, "runner_1": 0}
        self.agents, self.time = list(self.possible_agents), 0
        return self._observe()

    def _observe(self):
        obs = {
            name: {"observation": place, "action_mask": np.array([place > 0, 1, 1], np.int8)}
            for name, place in self.places.items()
            if name in self.agents
        }
        obs["coach"] = np.array([[place] for place in self.places.values()], np.float32)
        if self.fault == "nan_obs" and self.time:
            obs["coach"][0] = np.nan
        mask = [not (self.fault == "no_action" and self.time), self.time % 2 == 0]
        return obs, {name: {} for name in obs} | {"coach": {"action_mask": np.array(mask)}}

    def step(self, actions):
        assert set(actions) == set(self.agents)
        assert actions["coach"] == 0 or self.time % 2 == 0
        self.time += 1
        if self.fault == "crash" and self.time > 1:
            raise RuntimeError("the track is flooded")
        if self.fault == "exit" and self.time > 1:
            sys.exit(0)
        for name in self.places.keys() & actions.keys():
            self.places[name] += actions[name]
            assert self.places[name] >= 0
        if random.random() + np.random.random() < 2 * self.wind:
            self.places = {name: GOAL * (place == GOAL) for name, place in self.places.items()}
        home = {name: place == GOAL for name, place in self.places.items()}
        ended = {name: home.get(name, all(home.values())) for name in self.agents}
        cut = dict.fromkeys(self.agents, self.time >= self.max_cycles)
        rewards = {name: 1.0 if ended[name] else -0.1 for name in self.agents}
        if self.fault == "nan_reward":
            rewards["coach"] = np.nan
        obs, infos = self._observe()
        self.agents = [name for name in self.agents if not (ended[name] or cut[name])]
        return obs, rewards, ended, cut, infos

    def render(self):
        picture = np.full((32, 16 * (GOAL + 1), 3), 255, np.uint8)
        for lane, place in enumerate(self.places.values()):
            picture[16 * lane : 16 * lane + 16, 16 * place : 16 * place + 16] = (200, 40, 40)
        return picture


parallel_env = Race


class Echo(gymnasium.Env):
    """Shows the actions that it was given. It has one reward for all, and no time limit."""

    SPACES = {  # noqa: RUF012
        "boxes": (spaces.Box(-1, 1, (2, 2)), spaces.Box(0, 3, (1,))),
        "choices": (spaces.MultiDiscrete([2, 3], start=[10, 20]), spaces.Discrete(2)),
        "mixed": (spaces.Box(-1, 1, (1,)), spaces.Discrete(2)),
        "unbounded": (spaces.Box(-np.inf, np.inf, (1,)),),
        "crowd": (spaces.Discrete(2),) * 300,
    }

    def __init__(self, kind):
        self.action_space = spaces.Tuple(self.SPACES[kind])
        self.observation_space = spaces.Tuple(
            spaces.Box(-99, 99, space.shape or (1,)) for space in self.action_space
        )

    def reset(self, seed=None, options=None):
        return tuple(np.zeros(space.shape) for space in self.observation_space), {}

    def step(self, actions):
        assert actions in self.action_space
        return actions, 2.0, False, False, {}


class Relay(gymnasium.Env):
    """Agent i finishes on step i + 1. It says so once, chatters, and offers SMAC's methods."""

    action_space = spaces.Tuple([spaces.Discrete(3)] * 2)
    observation_space = spaces.Tuple([spaces.Discrete(3)] * 2)

    def reset(self, seed=None, options=None):
        self.time = 0
        return (0, 0), {}

    def step(self, actions):
        self.time += 1
        print("baton passed")
        return (self.time,) * 2, [1.0, 10.0], [self.time == 1, self.time == 2], False, {}

    def get_avail_actions(self):
        return [[1, 0, 0], [1, 0, self.time]]

    def get_state(self):
        return np.array([self.time, 7])


if "Relay-v0" not in gymnasium.registry:
    gymnasium.register("Relay-v0", Relay, max_episode_steps=5)

"""Outside environments whose rewards, turns and limits the tests choose."""

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

PAYMENTS = {
    "own": lambda moves: moves,
    "wage": lambda moves: [1] * len(moves),
    "shared": lambda moves: [sum(moves)] * len(moves),
    "match": lambda moves: [1, -1] if moves[0] == moves[1] else [-1, 1],
    "teams": lambda moves: [sum(moves) - 1.5, 1.5 - sum(moves), 1.5 - sum(moves)],
    "nothing": lambda moves: [0] * len(moves),
}


class Table(ParallelEnv):
    """All choose 0 or 1, and are paid by a rule. Its space leaves out the mask that it gives."""

    metadata = {"name": "table", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, pays="own", players=2, render_mode=None):
        self.pay, self.render_mode, self.max_cycles = PAYMENTS[pays], render_mode, 5
        self.possible_agents = [f"player_{index}" for index in range(players)]

    def observation_space(self, agent):
        return spaces.Box(0, 99, (1,))

    def action_space(self, agent):
        return self.moves

    def _observe(self):
        seen = {"observation": np.array([self.time]), "action_mask": np.array([1, 1, 0])}
        return dict.fromkeys(self.possible_agents, seen)

    def reset(self, seed=None, options=None):
        self.agents, self.time, self.moves = list(self.possible_agents), 0, spaces.Discrete(3)
        return self._observe(), {}

    def step(self, actions):
        self.time += 1
        rewards = dict(zip(actions, self.pay(list(actions.values())), strict=True))
        cut = dict.fromkeys(actions, self.time >= self.max_cycles)
        return self._observe(), rewards, dict.fromkeys(actions, False), cut, {}

    def render(self):
        raise RuntimeError("cannot connect to a display")


class Nim(AECEnv):
    """Take one or two of seven sticks. Who takes the last gets 1, and the others `loss`.

    With three players, one who takes the fourth last is out, and pays 1.
    """

    metadata = {"name": "nim"}  # noqa: RUF012

    def __init__(self, loss=-1, win=1, names=("black", "white"), max_cycles=None):
        self.loss, self.win, self.possible_agents = loss, win, list(names)
        self.max_cycles = max_cycles

    def observation_space(self, agent):
        return spaces.Discrete(8)

    def action_space(self, agent):
        return spaces.Discrete(2, start=1)

    def observe(self, agent):
        return self.sticks

    def reset(self, seed=None, options=None):
        self.agents, self.sticks = list(self.possible_agents), 7
        self.agent_selection, self.infos = self.agents[0], {name: {} for name in self.agents}
        self.rewards, self._cumulative_rewards, self.terminations, self.truncations = (
            dict.fromkeys(self.agents, 0) for _ in range(4)
        )

    def step(self, action):
        mover = self.agent_selection
        if self.terminations[mover]:
            return self._was_dead_step(action)
        self._clear_rewards()
        self.sticks = max(0, self.sticks - action)
        if not self.sticks:
            self.rewards = dict.fromkeys(self.agents, self.loss) | {mover: self.win}
            self.terminations = dict.fromkeys(self.agents, True)
        elif self.sticks == 3 and len(self.agents) == 3:
            self.rewards[mover], self.terminations[mover] = -1, True
        self.agent_selection = self.agents[(self.agents.index(mover) + 1) % len(self.agents)]
        return self._deads_step_first()

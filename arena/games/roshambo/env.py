"""Roshambo behind the batched interface."""

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.scene import Effect, Entity, Scene
from arena.envs.spec import Action, Seat, Spec

THROWS = ("rock", "paper", "scissors")
PAYOFFS = np.array([[0.0, -1, 1], [1, 0, -1], [-1, 1, 0]])
"""What the row's throw earns against the column's."""
OWN, OTHER = slice(0, 3), slice(3, 6)
"""The columns of an observation that hold each side's last throw."""

_NO_THROW = -1
_ONE_HOT = np.eye(4, 3, dtype=np.float32)  # the last row, for _NO_THROW, is zeros


class RoshamboEnv(BatchEnv):
    def __init__(self, horizon: int) -> None:
        actions = tuple(map(Action, THROWS))
        seats = tuple(
            Seat(f"player_{side}", "player", 6, actions, side=side, shown_action=OTHER.start)
            for side in range(2)
        )
        self.spec = Spec(seats, horizon, state_size=6, common_reward=True, mirrored=True)

    def reset(self, seeds: np.ndarray) -> None:
        self._throws, self._time = np.full((len(seeds), 2), _NO_THROW), 0

    def step(self, actions: np.ndarray) -> Feedback:
        self._throws, self._time = actions.copy(), self._time + 1
        ended = np.zeros(len(actions), bool)
        out_of_time = ~ended if self._time >= self.spec.horizon else ended
        return Feedback(PAYOFFS[actions, actions[:, ::-1]], ended, out_of_time)

    def keep(self, rows: np.ndarray) -> None:
        self._throws = self._throws[rows]

    def observe(self) -> Observation:
        views = self._throws.take([0, 1, 1, 0], axis=1)
        return Observation(_ONE_HOT.take(views, axis=0).reshape(-1, 2, 6))

    def state(self) -> np.ndarray:
        return _ONE_HOT.take(self._throws, axis=0).reshape(-1, 6)

    def slots(self) -> np.ndarray:
        return np.empty((len(self._throws), 2, 0), np.int64)

    def scene(self, row: int) -> Scene:
        """The two players, each with its last throw, and a shot from the winner to the loser."""
        throws, names = self._throws[row].tolist(), (*THROWS, "")
        players = (
            Entity("agent", 2.0 * side - 1, 0, 0.6, side, label=names[throw])
            for side, throw in enumerate(throws)
        )
        wins = (
            Effect("shot", side, 1 - side)
            for side in range(2)
            if PAYOFFS[throws[side], throws[1 - side]] > 0
        )
        return Scene((-2, -1, 2, 1), tuple(players), effects=tuple(wins))

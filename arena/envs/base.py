"""The interface of every environment: a batch of B episodes with N seats each."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple, TypeVar

import numpy as np

from arena.envs.scene import Scene
from arena.envs.spec import Spec


class Observation(NamedTuple):
    obs: np.ndarray
    """float32 [B, N, O]."""
    legal: np.ndarray | None = None
    """bool [B, N, A]. None: each seat may take any of its actions."""
    active: np.ndarray | None = None
    """bool [B, N], true for the seats that act in the coming step. None: all of them.

    Any other is dead, has left, has yet to join, or is `waiting` for its turn.
    """


class Feedback(NamedTuple):
    rewards: np.ndarray
    """float64 [B, N]."""
    terminated: np.ndarray
    """bool [B]: the game itself has ended."""
    truncated: np.ndarray
    """bool [B]: time ran out first. Never true together with `terminated`."""
    outcome: np.ndarray | None = None
    """float64 [B], for episodes that end: 1 if side 0 won, 0.5 for a draw, otherwise 0."""
    shaping: np.ndarray | None = None
    """float64 [B, N]: rewards for steps on the way. Training may add them; no score ever does."""


class BatchEnv(ABC):
    """Episodes that start together and advance in step. Callers may keep the arrays they get."""

    spec: Spec
    is_adapter: ClassVar[bool] = False
    """Whether it steps another package's Python object for each episode."""

    @abstractmethod
    def reset(self, seeds: np.ndarray) -> None:
        """Start one episode for each of `seeds`, int64 [B]. It depends on its seed alone."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> Feedback:
        """Apply legal actions: int64 [B, N], or float32 [B, N, A] within the spec's bounds.

        Inactive seats pass zeros. Finished episodes must be dropped before the next step.
        """

    @abstractmethod
    def keep(self, rows: np.ndarray) -> None:
        """Drop all episodes but those at the ascending indices `rows`."""

    @abstractmethod
    def observe(self) -> Observation:
        """What each seat sees now, also after an episode's last step."""

    def waiting(self) -> np.ndarray | None:
        """bool [B, N]: the seats that are in the game, but not to move. None: no seat ever is.

        Such a seat keeps its memory and its last action, and what it is paid meanwhile counts.
        """
        return None

    @abstractmethod
    def state(self) -> np.ndarray:
        """float32 [B, S]: the global state, for critics."""

    @abstractmethod
    def slots(self) -> np.ndarray:
        """int64 [B, N, M]: the scene entity in each slot of each seat's layout, or -1."""

    @abstractmethod
    def scene(self, row: int) -> Scene:
        """One episode as it stands, for drawing."""

    def events(self) -> np.ndarray:
        """float32 [B, N, K]: how often each seat did each of `spec.events` in the last step.

        Only a game that names events has to provide this.
        """
        raise NotImplementedError

    def close(self) -> None:  # noqa: B027 - a kernel holds only arrays
        """Release what it holds now, not when it is dropped. `reset` still works afterwards."""


WorldT = TypeVar("WorldT", bound=tuple)


def take_rows(world: WorldT, rows: np.ndarray) -> WorldT:
    """The given episodes of a named tuple of arrays whose first axis is the batch."""
    return type(world)(*(array.take(rows, axis=0) for array in world))

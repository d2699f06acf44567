"""The replay buffer of the off-policy learners."""

from typing import Any

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import Fraction
from arena_agents.episodes import Episodes


class ReplaySettings(Record):
    replay_size: PositiveInt = 100_000
    """Environment steps kept for replay."""
    batch_size: PositiveInt = 256
    """Environment steps per gradient step."""
    updates: PositiveInt = 16
    """Gradient steps after each batch of episodes."""
    exploration: Fraction = 0.05
    """IQL's final epsilon, or MADDPG's noise as a share of half the action range."""


class ReplayBuffer(nn.Module):
    """A ring of rows. Writing eats an old episode from its start, so what is left still holds."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        super().__init__()
        self.capacity, self.device = capacity, device
        self._ring: Episodes | None = None
        self._next = self._filled = 0

    @property
    def episodes(self) -> Episodes:
        assert self._ring is not None
        return Episodes._make(part[: self._filled] for part in self._ring)

    def add(self, episodes: Episodes) -> None:
        rows = len(episodes.time)
        if self._ring is None or rows > self.capacity:
            self._restart(episodes)
            return
        if self._next + rows > self.capacity:
            self._next = 0
        for stored, part in zip(self._ring, episodes, strict=True):
            stored[self._next : self._next + rows] = part
        self._next += rows
        self._filled = max(self._filled, self._next)

    def _restart(self, episodes: Episodes) -> None:
        """Begin a new ring with `episodes`, and make it larger if they need that."""
        rows = len(episodes.time)
        self.capacity, self._next, self._filled = max(self.capacity, rows), 0, 0
        self._ring = Episodes._make(
            part.new_zeros(self.capacity, *part.shape[1:], device=self.device) for part in episodes
        )
        self.add(episodes)

    def get_extra_state(self) -> dict[str, Any]:
        ring = None
        if self._ring is not None:
            # torch saves all the storage behind a slice. DLPack cuts it off without a copy.
            ring = Episodes._make(map(torch.from_dlpack, self.episodes))._asdict()
        return {"ring": ring, "next": self._next, "filled": self._filled}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if state["ring"] is not None:
            self._restart(Episodes(**state["ring"]))
        self._next, self._filled = state["next"], state["filled"]


def draw(candidates: Tensor, count: int) -> Tensor:
    """`count` of `candidates`, with replacement."""
    return candidates[torch.randint(len(candidates), (count,))]


def draw_episodes(episodes: Episodes, starts: Tensor, steps: int) -> Tensor:
    """The starts of enough whole episodes to hold about `steps` steps."""
    return draw(starts, max(1, round(steps * len(starts) / len(episodes.time))))

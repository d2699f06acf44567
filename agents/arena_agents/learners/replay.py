"""The replay buffer of the off-policy learners."""

from typing import Any

import torch
from torch import Tensor, nn

from arena_agents.episodes import Episodes


class Replay(nn.Module):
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
            self.capacity, self._next, self._filled = max(self.capacity, rows), 0, 0
            self._ring = Episodes._make(
                part.new_zeros(self.capacity, *part.shape[1:]) for part in episodes
            )
        if self._next + rows > self.capacity:
            self._next = 0
        for stored, part in zip(self._ring, episodes, strict=True):
            stored[self._next : self._next + rows] = part
        self._next += rows
        self._filled = max(self._filled, self._next)

    def get_extra_state(self) -> dict[str, Any]:
        ring = None if self._ring is None else self._ring._asdict()
        return {"ring": ring, "next": self._next, "filled": self._filled}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        if (ring := state["ring"]) is not None:
            self._ring = Episodes(**{name: part.to(self.device) for name, part in ring.items()})
            self.capacity = len(self._ring.time)
        self._next, self._filled = state["next"], state["filled"]


def draw(candidates: Tensor, count: int) -> Tensor:
    """`count` of `candidates`, with replacement."""
    return candidates[torch.randint(len(candidates), (count,))]


def draw_episodes(episodes: Episodes, starts: Tensor, steps: int) -> Tensor:
    """The starts of enough whole episodes to hold about `steps` steps."""
    return draw(starts, max(1, round(steps * len(starts) / len(episodes.time))))

"""The interface of every policy: files, scripts, actors in training and people."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import Any, NamedTuple

import numpy as np

from arena.envs.spec import Spec
from arena.policies.card import Card

PREDICTIONS = frozenset({"predicted_actions", "predicted_obs", "predicted_rewards"})
EXPLANATIONS = PREDICTIONS | {"latent", "attention", "beliefs"}

Outputs = dict[str, np.ndarray]
"""Arrays [R, ...] under the names that a policy file gives its outputs."""


class Inputs(NamedTuple):
    """R rows, each one active seat of one episode."""

    obs: np.ndarray
    """float32 [R, O]."""
    seat: np.ndarray
    """int64 [R]."""
    last_action: np.ndarray
    """int64 [R], -1 on the first step; or float32 [R, A], zeros on the first step."""
    legal: np.ndarray
    """bool [R, A]."""
    key: np.ndarray
    """uint64 [R]: each row's key into `arena.noise`, for a policy that draws for itself."""
    team: np.ndarray
    """int64 [R]: equal for rows on one side of one episode, which alone may exchange messages."""


class Policy(ABC):
    """Maps inputs and memory to outputs and new memory. It keeps no state of its own."""

    name: str = "policy"
    card: Card = Card()
    memory_size: int = 0
    explanations: Set[str] = frozenset()
    """Those of `EXPLANATIONS` that it can give."""
    team_shaped: bool = False
    """Whether its seats exchange messages within a step."""
    digest: str | None = None
    """A hash of its content, equal for copies. None where that cannot be known."""

    def roles(self, spec: Spec) -> list[str]:
        """The roles it can play. Raises `ArenaError`, with the reason, if there are none."""
        return list(spec.roles)

    def start(self, env: Any, seed: int | None = None) -> Callable[[Any, Any], dict[Any, Any]]:
        """For one episode of a PettingZoo loop: a function of observations and infos to actions."""
        from arena.policies.controller import Controller

        return Controller(self, env, seed)

    @abstractmethod
    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        """Return the outputs and the next memory, float32 [R, memory_size], zeros at first.

        In a discrete game the outputs hold unmasked `logits` [R, A], in a continuous one `action`
        [R, A] and perhaps `action_std`. The arena masks, samples and clips. Explanations need
        only be computed if they are `wanted`.
        """


def certain(actions: np.ndarray, count: int) -> np.ndarray:
    """Logits [R, count] under which `actions` [R] are always chosen if they are legal."""
    return np.where(actions[:, None] == np.arange(count), np.float32(0), np.float32(-1e9))

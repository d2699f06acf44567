"""The interface of every policy: files, scripts, actors in training and people."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Set
from typing import Any

import numpy as np

from arena.envs.spec import Spec
from arena.policies.card import Card
from arena.policies.inputs import Inputs, Outputs

PREDICTIONS = frozenset({"predicted_actions", "predicted_obs", "predicted_rewards"})
EXPLANATIONS = PREDICTIONS | {"latent", "attention", "beliefs"}


class Policy(ABC):
    """Maps inputs and memory to outputs and new memory. It keeps no state of its own."""

    name: str = "policy"
    """What results call it."""
    card: Card = Card()
    """How it was made, and whether it takes its best action instead of sampling."""
    memory_size: int = 0
    """How many numbers each seat carries from one step to the next."""
    explanations: Set[str] = frozenset()
    """Those of `EXPLANATIONS` that it can give. Unless stated, they are found from a first step."""
    team_shaped: bool = False
    """Whether its seats exchange messages within a step."""
    digest: str | None = None
    """A hash of its content, equal for copies. None where that cannot be known."""
    former_digest: str | None = None
    """What the first release recorded as its digest. It differs for very few files."""

    def answers_to(self, digest: str | None) -> bool:
        """Whether a `digest` that this or an earlier release recorded is this policy's."""
        return digest in (self.digest, self.former_digest or self.digest)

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

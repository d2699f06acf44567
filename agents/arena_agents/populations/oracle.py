"""Telling the learner whom it plays with: the most that reading a co-player could be worth."""

from collections.abc import Set

import numpy as np

from arena.policies.base import Inputs, Outputs, Policy
from arena_agents.networks.history import OracleInput


class Oracle(Policy):
    """Writes the number of each episode's co-player into the memory of a policy with `OracleInput`.

    Args:
        policy: In training, or its file.
        numbers: int64 [B], with -1 for self-play.
        seats: How many the game has.
    """

    def __init__(self, policy: Policy, numbers: np.ndarray, seats: int) -> None:
        self.name, self.card, self.memory_size = policy.name, policy.card, policy.memory_size
        self._policy, self._numbers, self._seats = policy, numbers, seats

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        if not memory[
            :, : OracleInput.size
        ].any():  # on the first step, when no episode has been dropped
            memory = memory.copy()
            memory[np.arange(len(memory)), self._numbers[inputs.team // self._seats] + 1] = 1
        return self._policy.act(inputs, memory, wanted)

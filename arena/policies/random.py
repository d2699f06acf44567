"""The floor of every leaderboard."""

from collections.abc import Set

import numpy as np

from arena import noise
from arena.envs.spec import Spec
from arena.policies.base import Inputs, Outputs, Policy


class RandomPolicy(Policy):
    """Uniform over the legal actions, or over the bounds of a continuous one."""

    name = digest = "random"

    def __init__(self, spec: Spec) -> None:
        self._bounds = np.array(spec.bounds, np.float32) if spec.continuous else None

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        if self._bounds is None:
            return {"logits": np.zeros(inputs.legal.shape, np.float32)}, memory
        low, high = self._bounds
        return {"action": low + (high - low) * noise.uniforms(inputs.key, len(low))}, memory

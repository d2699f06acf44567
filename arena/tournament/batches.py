"""Playing a batch of episodes to a result that is safe to score."""

from collections.abc import Iterable, Set

import numpy as np

from arena.envs.base import BatchEnv
from arena.errors import ArenaError, describe_failure
from arena.policies.base import Inputs, Outputs, Policy
from arena.rollout import Step, Totals, tally

KERNEL_BATCH = 1024
"""Episodes: enough for hundreds of rows a network, and few enough to stay in the cache."""
ADAPTER_BATCH = 64
"""An adapter steps one Python object per episode, so a larger batch would only take longer."""
BATCH_BYTES = 16 << 20
RECURRENT_BATCH = 512
"""Policies' memories are read and written at every step, and outgrow the cache sooner."""


def batch_size(env: BatchEnv, policies: Iterable[Policy]) -> int:
    """How many episodes to play at once."""
    spec = env.spec
    recurrent = any(policy.memory_size > spec.obs_size for policy in policies)
    most = ADAPTER_BATCH if env.is_adapter else RECURRENT_BATCH if recurrent else KERNEL_BATCH
    episode_bytes = 4 * len(spec.seats) * (spec.obs_size + spec.action_size)
    return max(1, min(most, BATCH_BYTES // episode_bytes))


class NamedOnFailure(Policy):
    """A policy whose exceptions name it, so that a user knows which entrant to mend."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.name, self.card, self.memory_size = policy.name, policy.card, policy.memory_size

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        try:
            return self._policy.act(inputs, memory, wanted)
        except ArenaError:
            raise
        except SystemExit as error:
            raise ArenaError(f"Entrant {self.name!r} failed: {describe_failure(error)}.") from error
        except Exception as error:
            raise ArenaError(
                f"Entrant {self.name!r} failed with {describe_failure(error)}"
            ) from error


def checked_tally(steps: Iterable[Step], seeds: np.ndarray) -> Totals:
    """Add up a rollout of `seeds`, unless the environment's rewards are not numbers."""
    totals = tally(steps)
    broken = ~np.isfinite(totals.returns).all(axis=1)
    if broken.any():
        raise ArenaError(
            f"The scenario gave a NaN or infinite reward on seed {seeds[broken][0]}, "
            "which cannot be scored. Check the environment and its parameters."
        )
    return totals

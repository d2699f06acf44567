"""A plain Python function as a policy."""

import inspect
from collections.abc import Callable, Sequence, Set
from typing import Any

import numpy as np

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.roles import seats_of


class FunctionPolicy(Policy):
    """A Python function as a policy. It serves many episodes in turn, so it must keep no memory.

    Args:
        function: Takes one seat's observation, and also those of `seat`, `last_action`, `legal`
            and `key` that it has parameters for. Returns the index of an action, logits to sample
            from, or a continuous action.
        name: Its name in results. By default, the function's.
        batched: Whether the function takes and returns all rows at once, which is far faster.
        roles: The roles that it plays. By default, all.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        name: str | None = None,
        *,
        batched: bool = False,
        roles: Sequence[str] | None = None,
    ) -> None:
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self._function, self._batched, self._roles = function, batched, roles
        parameters = list(inspect.signature(function).parameters)[1:]
        self._extras = [parameter for parameter in parameters if parameter in Inputs._fields]

    def roles(self, spec: Spec) -> list[str]:
        seats_of(spec, self._roles or ())  # refuses a role that this game lacks
        return list(self._roles or spec.roles)

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        # Copies, because other policies and the rollout's caller read the same arrays.
        obs, extras = inputs.obs.copy(), {key: getattr(inputs, key).copy() for key in self._extras}
        if self._batched:
            result = np.asarray(self._function(obs, **extras))
        else:
            result = np.array(
                [
                    self._function(obs[row], **{key: part[row] for key, part in extras.items()})
                    for row in range(len(obs))
                ]
            )
        if result.dtype.kind not in "iuf":
            raise ArenaError(f"Entrant {self.name!r} must return an action or logits, as numbers.")
        if inputs.last_action.ndim == 2:
            return {"action": result}, memory
        if result.shape != (len(obs),):
            return {"logits": result}, memory
        logits = certain(result, inputs.legal.shape[1])
        if not (allowed := ((logits == 0) & inputs.legal).any(axis=1)).all():
            raise ArenaError(
                f"Entrant {self.name!r} chose action {result[~allowed][0]}, which is not legal. "
                "Give the function a parameter `legal`, or return logits for the arena to mask."
            )
        return {"logits": logits}, memory

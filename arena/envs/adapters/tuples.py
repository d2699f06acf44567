"""Any Gymnasium environment whose spaces are tuples with an item per agent."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from arena.envs.adapters.base import AdaptedEnv, Transition
from arena.envs.adapters.spaces import MASK, AgentSpaces
from arena.errors import ArenaError


class AdaptedTuples(AdaptedEnv):
    """A reward or an ending may be one value for all agents, or one for each.

    A subclass may replace `_masks`, `_active`, `_state` and `_outcome`.
    """

    def _agents(self, instance: Any) -> list[AgentSpaces]:
        both = instance.observation_space, instance.action_space
        if not all(isinstance(space, spaces.Tuple) for space in both):
            raise ArenaError(
                "expected Tuple observation and action spaces, with an item per agent."
            )
        return [
            AgentSpaces(f"agent_{index}", observations, actions)
            for index, (observations, actions) in enumerate(zip(*both, strict=True))
        ]

    def _masks(self, instance: Any, info: Any) -> Sequence[Any] | None:
        """Each agent's legal actions, from the info or from SMAC's method."""
        if isinstance(info, Mapping) and MASK in info:
            return info[MASK]
        inner = instance.unwrapped
        return inner.get_avail_actions() if hasattr(inner, "get_avail_actions") else None

    def _active(self, instance: Any, masks: Sequence[Any]) -> np.ndarray | bool:
        """bool [N]: who is still in the game, apart from what `terminated` says."""
        return True

    def _state(self, instance: Any) -> np.ndarray:
        inner = instance.unwrapped
        return inner.get_state() if hasattr(inner, "get_state") else inner.state()

    def _transition(
        self, instance: Any, obs: Sequence[Any], info: Any, playing: np.ndarray
    ) -> Transition:
        masks = self._masks(instance, info)
        masks = [None] * len(playing) if masks is None else masks
        return Transition(obs, masks, (playing & self._active(instance, masks)).tolist(), info=info)

    def _restart(self, instance: Any, seed: int) -> Transition:
        if type(instance.unwrapped).__module__.startswith("lbforaging."):
            # It keeps new players off the cells where the last episode left the old ones.
            for player in instance.unwrapped.players:
                player.position = None
        obs, info = instance.reset(seed=seed)
        return self._transition(instance, obs, info, np.ones(len(self.agents), bool))

    def _advance(self, instance: Any, actions: list[Any], active: list[bool]) -> Transition:
        obs, rewards, ended, cut, info = instance.step(tuple(actions))
        # Some environments report an agent's end only once.
        left = np.logical_or(ended, np.logical_not(active))
        return self._transition(instance, obs, info, ~left)._replace(
            rewards=rewards, terminated=bool(left.all()), truncated=bool(np.all(left | cut))
        )

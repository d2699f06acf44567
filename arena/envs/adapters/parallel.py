"""Any PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

from arena.envs.adapters.base import AdaptedEnv, Transition
from arena.envs.adapters.spaces import MASK, AgentSpaces
from arena.errors import ArenaError


class AdaptedParallel(AdaptedEnv):
    """The seats are `possible_agents`. A seat is active while it is among `agents`."""

    def _new_instance(self) -> Any:
        instance = super()._new_instance()
        if self._pool and type(getattr(instance, "unwrapped", None)).__module__.startswith("mpe2."):
            # Each would otherwise hold a 2 MB canvas and an open font file.
            inner, first = instance.unwrapped, self._pool[0].unwrapped
            inner.screen, inner.game_font = first.screen, first.game_font
        return instance

    def _agents(self, instance: Any) -> list[AgentSpaces]:
        if not hasattr(instance, "possible_agents"):
            raise ArenaError("expected a PettingZoo environment with possible_agents.")
        self._ids = list(instance.possible_agents)
        return [
            AgentSpaces(name, instance.observation_space(name), instance.action_space(name))
            for name in self._ids
        ]

    def _transition(
        self, obs: Mapping[Any, Any], infos: Mapping[Any, Any], active: set[Any]
    ) -> Transition:
        return Transition(
            obs=[obs.get(name) for name in self._ids],
            masks=[(infos.get(name) or {}).get(MASK) for name in self._ids],
            active=[name in active for name in self._ids],
            info=infos,
        )

    def _restart(self, instance: Any, seed: int) -> Transition:
        obs, infos = instance.reset(seed=seed)
        return self._transition(obs, infos, set(instance.agents))

    def _advance(self, instance: Any, actions: list[Any], active: list[bool]) -> Transition:
        acting = {
            name: action
            for name, action, acts in zip(self._ids, actions, active, strict=True)
            if acts
        }
        obs, rewards, ended, cut, infos = instance.step(acting)
        staying = {name for name in instance.agents if not (ended.get(name) or cut.get(name))}
        timed_out = {name for name in acting if cut.get(name) and not ended.get(name)}
        return self._transition(obs, infos, staying or timed_out)._replace(
            rewards=[float(rewards.get(name, 0)) for name in self._ids],
            terminated=not (staying or timed_out),
            truncated=not staying,
        )

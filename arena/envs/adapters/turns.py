"""Any PettingZoo environment in which agents take turns (AEC)."""

from typing import Any

from arena.envs.adapters.base import Transition
from arena.envs.adapters.parallel import AdaptedParallel


class AdaptedTurns(AdaptedParallel):
    """A step is one move. The selected agent is active, and the others in the game wait."""

    turn_based = True

    def _look(self, instance: Any, playing: set[Any]) -> Transition:
        obs = {name: instance.observe(name) for name in instance.agents}
        mover = playing & {instance.agent_selection}
        waiting = [name in playing and name not in mover for name in self._ids]
        return self._transition(obs, instance.infos, mover)._replace(waiting=waiting)

    def _restart(self, instance: Any, seed: int) -> Transition:
        instance.reset(seed=seed)
        return self._look(instance, set(instance.agents))

    def _advance(self, instance: Any, actions: list[Any], active: list[bool]) -> Transition:
        instance.step(actions[active.index(True)])
        paid = instance.rewards
        rewards = [float(paid.get(name, 0)) for name in self._ids]
        ended, cut = instance.terminations, instance.truncations
        alive = {name for name in instance.agents if not ended.get(name)}
        staying = {name for name in alive if not cut.get(name)}
        # An agent that is done is selected once more, to be removed. Its rewards are counted.
        for _ in self._ids:
            if not staying or instance.agent_selection in staying:
                break
            instance.step(None)
        else:
            raise RuntimeError(f"it keeps selecting {instance.agent_selection!r}, which is done")
        return self._look(instance, staying or alive)._replace(
            rewards=rewards, terminated=not alive, truncated=not staying
        )

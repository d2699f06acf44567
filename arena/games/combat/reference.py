"""Battles on the real SMAClite package, for users who have installed it."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium
import numpy as np

from arena.envs.adapters.base import AdaptedEnv, ReferenceEnv, Transition
from arena.envs.adapters.spaces import AgentSpaces
from arena.envs.adapters.tuples import AdaptedTuples
from arena.errors import ArenaError
from arena.games.combat.battle import NO_OP
from arena.games.combat.env import CombatEnv
from arena.games.combat.files import builtin_maps, write_scenario
from arena.games.combat.parameters import CombatParameters

HOME = "https://github.com/uoe-agents/smaclite"


def _import_smaclite() -> None:
    try:
        with redirect_stdout(io.StringIO()):
            import_module("smaclite")
    except ImportError as error:
        raise ArenaError(
            f"--engine reference needs the smaclite package, which is not on PyPI ({error}). "
            f"Install it from {HOME}, or use --engine kernel."
        ) from None


def _registered_id(rules: CombatParameters) -> str | None:
    """The id under which SMAClite has this very map, if it does."""
    ids = {name.lower(): name for name in gymnasium.registry}
    fields = rules.model_dump(exclude={"family", "horizon"})
    for name, builtin in builtin_maps().items():
        if builtin.model_dump(exclude={"horizon"}) == fields:
            return ids.get(f"smaclite/{name}-v0")
    return None


def _make(env_id: str | None, rules: CombatParameters) -> gymnasium.Env:
    # It prints a line for each instance, which would spoil --json.
    with redirect_stdout(io.StringIO()):
        if env_id is not None:
            return gymnasium.make(env_id, disable_env_checker=True)
        with TemporaryDirectory() as folder:
            path = str(write_scenario(rules, Path(folder)))
            return gymnasium.make("smaclite/custom-v0", map_file=path, disable_env_checker=True)


class ReferenceCombat(ReferenceEnv, AdaptedTuples):
    """Only SMAClite's public methods are used, so its scenes show no shots."""

    def __init__(self, rules: CombatParameters) -> None:
        if rules.duel or rules.jitter:
            raise ArenaError("SMAClite has no duels and no jitter. Use --engine kernel.")
        _import_smaclite()
        self._kernel = CombatEnv(rules)
        super().__init__(
            "smaclite", partial(_make, _registered_id(rules), rules), self._kernel.spec
        )

    def _agents(self, instance: Any) -> list[AgentSpaces]:
        """SMAClite declares too few actions for a healer, so they are taken from the kernel."""
        spec = self._kernel.spec
        actions = gymnasium.spaces.Discrete(spec.action_size)
        return [
            AgentSpaces(seat.name, observations, actions)
            for seat, observations in zip(spec.seats, instance.observation_space, strict=True)
        ]

    def _active(self, instance: Any, masks: Sequence[Any]) -> np.ndarray:
        return np.array([not mask[NO_OP] for mask in masks])

    def _outcomes(self, transitions: list[Transition]) -> np.ndarray:
        return np.array([each.info["battle_won"] for each in transitions], np.float64)

    def state(self) -> np.ndarray:
        state = AdaptedEnv.state(self)
        if self._time == 0:  # SMAClite's would hold the last actions of the episode before
            state[:, -self._kernel.field.aims.size :] = 0
        return state

    def slots(self) -> np.ndarray:
        return self._kernel.numbering.filled_slots(self.observe().obs)

    def mirror(self, instances: Sequence[Any]) -> CombatEnv:
        """Places, hit points and shields, read back from the global state."""
        kernel, column = self._kernel, 0
        kernel.reset(np.zeros(len(instances), np.int64))
        state = np.array([self._state(instance) for instance in instances], np.float64)
        extent = kernel.rules.width, kernel.rules.height
        friend_shield, foe_shield, code = kernel.numbering.entries
        for number in kernel.numbering.cast:
            units = kernel.battles[:, number]
            side = int(units["side"][0])
            place, shield = (column + 1, foe_shield) if side else (column + 2, friend_shield)
            x, y = ((state[:, place : place + 2] + 0.5) * extent).T
            units["position"], units["alive"] = x + 1j * y, state[:, column] > 0
            units["hp"] *= state[:, column]
            if shield:
                units["shield"] *= state[:, place + 2]
            column = place + 2 + shield + code
        return kernel

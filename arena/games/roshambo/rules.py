"""Roshambo, as the arena finds it."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

from arena.envs.guide import Guide
from arena.envs.rules import Engine, Horizon, Rules, Scripts
from arena.errors import ArenaError
from arena.games.roshambo.guide import GUIDE

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv


class Roshambo(Rules):
    scripts: ClassVar[Scripts] = {
        "scripted": "arena.games.roshambo.script:RoshamboScript",
        "scripted-cycle": "arena.games.roshambo.script:Cycler",
        "scripted-copy": "arena.games.roshambo.script:Copier",
        "scripted-beat": "arena.games.roshambo.script:Beater",
    }

    family: Literal["roshambo"] = "roshambo"
    horizon: Horizon = 100
    """The number of throws."""

    def make_env(self, engine: Engine) -> BatchEnv:
        if engine == "reference":
            raise ArenaError("No package defines 'roshambo'. Use --engine kernel.")
        from arena.games.roshambo.env import RoshamboEnv

        return RoshamboEnv(self.horizon)

    @property
    def guide(self) -> Guide:
        return GUIDE

    @property
    def base_game(self) -> Roshambo:
        """Nobody is told how many throws are left, so a policy is at home at any length."""
        return Roshambo()

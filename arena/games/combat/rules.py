"""Battles, as the arena finds them."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import ValidationInfo, model_validator

from arena.envs.guide import Guide, RoleGuide
from arena.envs.rules import Engine, Fields, Rules, Scripts
from arena.games.combat.files import inline_files, read_builtin, read_scenario
from arena.games.combat.parameters import CombatParameters

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv

DUEL_JITTER = 1.0
TRAINING_JITTER = 2.0
TRAINING_SETTINGS: Fields = {
    "episodes": 128,
    "gamma": 0.99,
    "gae_lambda": 0.9,
    "learning_rate": 2e-3,
}

_ID = re.compile(r"(?:smaclite:)?smaclite/(?P<map>\w+)(?:-v0)?")


class Combat(CombatParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": "arena.games.combat.script:CombatScript"}
    file_suffix: ClassVar[str] = ".json"

    family: Literal["combat"] = "combat"

    __hash__ = CombatParameters.__hash__  # pydantic would write one that fails on dictionaries

    def make_env(self, engine: Engine) -> BatchEnv:
        if engine == "reference":
            from arena.games.combat.reference import ReferenceCombat

            return ReferenceCombat(self)
        from arena.games.combat.env import CombatEnv

        return CombatEnv(self)

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        """SMAClite's ids, and any built-in map's name followed by `-duel`."""
        name = source.lower()
        if match := _ID.fullmatch(name):
            return {"name": match["map"], "family": "combat", "map": match["map"]}
        if name.endswith("-duel") and read_builtin(battle := name.removesuffix("-duel")):
            return {"name": name, "family": "combat", "map": battle, "duel": True}
        return None

    @classmethod
    def from_file(cls, path: Path) -> Self:
        return cls.model_validate(read_scenario(path).model_dump())

    def training_settings(self, engine: Engine) -> Fields:
        """A policy that has seen one start alone fails from any other. SMAClite cannot vary it."""
        jitter = max(TRAINING_JITTER, self.jitter) if engine == "kernel" else None
        return TRAINING_SETTINGS | {"jitter": jitter}

    @property
    def guide(self) -> Guide:
        goal = "You command one unit. Destroy the other army before it destroys yours."
        scoring = (
            "A win scores 1, a draw 0.5 and a loss 0. The points for damage only show who leads."
            if self.duel
            else "Your army scores for damage and for kills, and most of all for winning. "
            "A win is worth about 20."
        )
        notes = (
            "You can attack a unit once a yellow ring shows that it is in reach. Your unit keeps "
            "attacking it until you give another order.",
            "A unit's green ring is its health, and its pale ring a shield that grows back.",
            "An army does best when its units attack the same target.",
        )
        return Guide({"ally": RoleGuide("unit", goal, scoring)}, notes, pace=2.5, waits=False)

    @property
    def base_game(self) -> Self:
        return self.model_copy(update={"duel": False, "jitter": 0})

    @property
    def fixed_start(self) -> bool:
        return not self.jitter

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        fields = inline_files(data, (info.context or {}).get("folder"))
        return {"jitter": DUEL_JITTER} | fields if fields.get("duel") is True else fields

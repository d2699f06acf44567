"""Level-based foraging, as the arena finds it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar, Literal

from arena.envs.guide import Guide, RoleGuide
from arena.envs.rules import Engine, Fields, Rules, Scripts
from arena.errors import ArenaError
from arena.games.foraging.parameters import ForagingParameters

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv

_ID = re.compile(
    r"(?:lbforaging:)?foraging(?P<grid>-grid)?(?:-(?P<sight>\d{1,9})s)?"
    r"-(?P<rows>\d{1,9})x(?P<columns>\d{1,9})-(?P<players>\d{1,9})p-(?P<foods>\d{1,9})f"
    r"(?P<coop>-coop)?(?P<ind>-ind)?(?P<pen>-pen)?(?:-v(?P<version>\d{1,9}))?"
)


class Foraging(ForagingParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": "arena.games.foraging.script:ForagingScript"}

    family: Literal["foraging"] = "foraging"

    def make_env(self, engine: Engine) -> BatchEnv:
        if engine == "reference":
            from arena.games.foraging.reference import ReferenceForaging

            return ReferenceForaging(self)
        from arena.games.foraging.env import ForagingEnv

        return ForagingEnv(self)

    @property
    def guide(self) -> Guide:
        scoring = "All the food together is worth 1, and each piece its share by level. " + (
            "Everyone gets what anyone gathers."
            if self.common_reward
            else "Those who load a piece split it by their levels, and you keep only your part."
        )
        if self.penalty:
            scoring += f" A load that fails costs {self.penalty:g}."
        goal = "Gather all the food before the steps run out."
        notes = (
            "To gather food, stand beside it (not diagonally) and load.",
            "Players and food have levels, shown as Lv2. The levels of all who load in the same "
            "step must add up to the food's, so heavy food needs help.",
        )
        return Guide({"agent": RoleGuide("player", goal, scoring)}, notes, waits=True)

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        if not (match := _ID.fullmatch(source.lower())):
            return None
        if match["grid"]:
            raise ArenaError(
                f"{source}: only vector observations are supported. Leave out '-grid'."
            )
        if match["version"] not in (None, "3"):
            raise ArenaError(
                f"{source}: the arena plays the rules of lbforaging 2.0, whose food is heavier "
                "than in earlier versions. End the id in '-v3' to play by them."
            )
        numbers = ("rows", "columns", "players", "foods", "sight")
        body = match[0].partition("foraging-")[2].removesuffix("-v3")
        return {
            "name": f"Foraging-{body}-v3",
            "family": "foraging",
            **{key: int(match[key]) for key in numbers if match[key]},
            "coop": bool(match["coop"]),
            "max_food_level": 1 if match["ind"] else None,
            "penalty": 0.1 if match["pen"] else 0.0,
        }

"""Overcooked, as the arena finds it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from arena.envs.guide import Guide, RoleGuide
from arena.envs.rules import Engine, Fields, Rules, Scripts
from arena.errors import ArenaError
from arena.files import read_yaml
from arena.games.overcooked.parameters import OvercookedParameters
from arena.scenario import builtin_files

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv

_KITCHENS = {
    "cramped": ("cramped_room", "simple"),
    "asymmetric": ("asymmetric_advantages", "unident_s"),
    "ring": ("coordination_ring", "random1"),
    "forced": ("forced_coordination", "random0"),
    "circuit": ("counter_circuit_o_1order", "random3"),
}
"""Each kitchen's name in overcooked_ai, today and in 2019."""
_SCRIPT = "arena.games.overcooked.script"
_PREFIX = re.compile(r"^overcooked(?:[-_]ai)?[-_:/]")
_TRAINING_SETTINGS = {
    "steps": 2_000_000,
    "jitter": 0.8,
    "horizon": 100,
    "episodes": 128,
    "geometry": False,
    "width": 64,
    "epochs": 4,
    "minibatches": 8,
    "gamma": 0.99,
    "gae_lambda": 0.95,
    "entropy": 0.06,
    "learning_rate": 3e-3,
}
_GUIDE = Guide(
    {
        "cook": RoleGuide(
            "cook",
            "Put three onions in a pot, wait until the soup is done, fetch it with a dish and "
            "take it to the hatch.",
            "Each soup that is served earns the two of you 20.",
        )
    },
    (
        "To interact is to take, put down, fill or serve, on the cell that you face. To face "
        "something, walk towards it.",
        "You carry one thing at a time. A counter holds one too, for you or for the other cook.",
        "Two cooks cannot pass each other, so one of you has to give way.",
    ),
    pace=7,  # that of the study in which people played it
    waits=False,
    exact=True,
    keys={"interact": "space"},
)


class Overcooked(OvercookedParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPT}:OvercookedScript"} | {
        f"scripted-{habit}": f"{_SCRIPT}:{habit}"
        for habit in ("onions", "dishes", "clockwise", "passer", "slow")
    }

    family: Literal["overcooked"] = "overcooked"

    def make_env(self, engine: Engine) -> BatchEnv:
        if engine == "reference":
            raise ArenaError(
                "Overcooked has no reference engine, as the released overcooked-ai package plays "
                "by later rules. Use --engine kernel."
            )
        from arena.games.overcooked.env import OvercookedEnv

        return OvercookedEnv(self)

    def training_settings(self, engine: Engine) -> Fields:
        """Short episodes from random starts. From the one start, cooks settle on the first routine
        that works, and often never try the second pot.
        """
        return dict(_TRAINING_SETTINGS)

    @property
    def base_game(self) -> Self:
        return self.model_copy(update={"jitter": 0})

    @property
    def guide(self) -> Guide:
        return _GUIDE

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        """The reference's name of a kitchen, bare or after `overcooked:`."""
        if source.lower() == "simple":  # alone, it is one of the particle environments
            return None
        theirs = _PREFIX.sub("", source.lower())
        if theirs == "counter_circuit":
            raise ArenaError(
                f"{source}: overcooked_ai gives this name to a kitchen with tomatoes, which the "
                "arena does not play. For the classic one, which JaxMARL calls so, use "
                "'overcooked-circuit'."
            )
        for ours, names in _KITCHENS.items():
            if theirs in names:
                return {"name": (name := f"overcooked-{ours}")} | read_yaml(builtin_files()[name])
        return None

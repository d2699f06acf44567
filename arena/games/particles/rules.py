"""The particle games, as the arena finds them."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Literal

from arena.envs.adapters.ids import parse_mpe_id
from arena.envs.guide import Guide
from arena.envs.rules import Engine, Fields, Rules, Scripts
from arena.errors import ArenaError
from arena.games.particles import guides
from arena.games.particles.parameters import (
    LandmarkParameters,
    PredatorPreyParameters,
    SpreadParameters,
    TagParameters,
)

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv
    from arena.games.particles.env import ParticleEnv

_SCRIPTS = "arena.games.particles.scripts"


class Spread(SpreadParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPTS}.landmarks:SpreadScript"}

    family: Literal["spread"] = "spread"

    @property
    def guide(self) -> Guide:
        return guides.spread(self)

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.games.particles.games import SpreadEnv

        return _on_engine(self, SpreadEnv(self), engine)

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        return {"family": "spread"} if _is_id_of("simple_spread", source) else None


class Tag(TagParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPTS}.pursuit:TagScript"}

    family: Literal["tag"] = "tag"

    @property
    def guide(self) -> Guide:
        return guides.tag(self)

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.games.particles.games import TagEnv

        return _on_engine(self, TagEnv(self), engine)

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        return {"family": "tag"} if _is_id_of("simple_tag", source) else None


class Navigation(LandmarkParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPTS}.landmarks:NavigationScript"}

    family: Literal["navigation"] = "navigation"

    @property
    def guide(self) -> Guide:
        return guides.navigation(self)

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.games.particles.games import NavigationEnv

        _refuse_reference(self.family, engine)
        return NavigationEnv(self)


class Meetup(LandmarkParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPTS}.landmarks:MeetupScript"}

    family: Literal["meetup"] = "meetup"

    @property
    def guide(self) -> Guide:
        return guides.meetup(self)

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.games.particles.games import MeetupEnv

        _refuse_reference(self.family, engine)
        return MeetupEnv(self)


class PredatorPrey(PredatorPreyParameters, Rules):
    scripts: ClassVar[Scripts] = {"scripted": f"{_SCRIPTS}.pursuit:PredatorPreyScript"}

    family: Literal["predator-prey"] = "predator-prey"

    @property
    def guide(self) -> Guide:
        return guides.predator_prey(self)

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.games.particles.games import PredatorPreyEnv

        _refuse_reference(self.family, engine)
        return PredatorPreyEnv(self)


def _is_id_of(game: str, source: str) -> bool:
    """PettingZoo's last version, 3, and mpe2's present one are the same game."""
    return parse_mpe_id(source) in [(game, None), (game, "3"), (game, "4")]


def _on_engine(rules: Spread | Tag, kernel: ParticleEnv, engine: Engine) -> BatchEnv:
    if engine == "kernel":
        return kernel
    if rules.physics != "mpe2":
        raise ArenaError(f"mpe2 does not have the physics {rules.physics!r}. Use --engine kernel.")
    from arena.games.particles.reference import ReferenceParticles

    return ReferenceParticles(rules, kernel)


def _refuse_reference(family: str, engine: Engine) -> None:
    if engine == "reference":
        raise ArenaError(f"No package defines {family!r}. Use --engine kernel.")

"""The parameters of the particle games."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from arena.envs.rules import MAX_ENTITIES, Count, Engine, Horizon, Rules
from arena.errors import ArenaError

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv


class ParticleRules(Rules):
    horizon: Horizon = 25
    continuous: bool = False
    """Whether actions are forces instead of a choice of direction."""

    def make_env(self, engine: Engine) -> BatchEnv:
        from arena.envs.particles.games import GAMES

        env = GAMES[self.family](self)
        if engine == "kernel":
            return env
        if not isinstance(self, Spread | Tag):
            raise ArenaError(f"No package defines {self.family!r}. Use --engine kernel.")
        from arena.envs.particles.reference import ReferenceParticles

        return ReferenceParticles(self, env)


class Spread(ParticleRules):
    family: Literal["spread"] = "spread"
    agents: Count = 3
    """There are as many landmarks."""
    local_ratio: float = Field(0.5, ge=0, le=1)
    """The weight of an agent's own collisions, against the team's distance to the landmarks."""


class Tag(ParticleRules):
    family: Literal["tag"] = "tag"
    chasers: Count = 3
    runners: Count = 1
    obstacles: Annotated[int, Field(ge=0, le=MAX_ENTITIES, strict=True)] = 2


class NeighbourRules(ParticleRules):
    """A game in which an agent sees only its nearest neighbours."""

    continuous: bool = True
    agents: Count = 7
    agents_seen: Count = 3


class LandmarkRules(NeighbourRules):
    landmarks: Count = 7
    landmarks_seen: Count = 4


class Navigation(LandmarkRules):
    family: Literal["navigation"] = "navigation"


class Meetup(LandmarkRules):
    family: Literal["meetup"] = "meetup"


class PredatorPrey(NeighbourRules):
    family: Literal["predator-prey"] = "predator-prey"
    prey: Count = 3

"""The parameters of the particle games."""

from typing import Annotated, Literal

from pydantic import Field

from arena.envs.rules import MAX_ENTITIES, Count, Horizon
from arena.files import Record


class ParticleParameters(Record):
    horizon: Horizon = 25
    continuous: bool = False
    """Whether actions are forces instead of a choice of direction."""


class MpeParameters(ParticleParameters):
    """A game that several packages define, each a little differently."""

    physics: Literal["mpe2", "original", "on-policy"] = "mpe2"
    """In the `original` particle code, a push moves an agent in the same step and not the next.
    `on-policy`'s copy of it also starts landmarks within 0.8 of the middle, and applies tag's
    accelerations twice."""


class SpreadParameters(MpeParameters):
    agents: Count = 3
    """There are as many landmarks."""
    local_ratio: float = Field(0.5, ge=0, le=1)
    """The weight of an agent's own collisions, against the team's distance to the landmarks."""


class TagParameters(MpeParameters):
    chasers: Count = 3
    runners: Count = 1
    obstacles: Annotated[int, Field(ge=0, le=MAX_ENTITIES, strict=True)] = 2


class NeighbourParameters(ParticleParameters):
    """A game in which an agent sees only its nearest neighbours."""

    continuous: bool = True
    agents: Count = 7
    agents_seen: Count = 3


class LandmarkParameters(NeighbourParameters):
    landmarks: Count = 7
    landmarks_seen: Count = 4


class PredatorPreyParameters(NeighbourParameters):
    prey: Count = 3

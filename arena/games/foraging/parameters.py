"""The parameters of level-based foraging."""

from typing import Annotated, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from arena.envs.rules import Count, Horizon
from arena.files import Record

MAX_SIDE = 1024
MAX_LEVEL = 1000
LIFTERS = 3
"""By default, this many of the weakest players can lift any food together."""

Side = Annotated[int, Field(ge=3, le=MAX_SIDE, strict=True)]
Level = Annotated[int, Field(ge=1, le=MAX_LEVEL, strict=True)]


class ForagingParameters(Record):
    rows: Side = 10
    columns: Side = 10
    players: Count = 3
    foods: Count = 3
    """Fewer appear if the field has no room for them all."""
    sight: Annotated[int, Field(ge=1, strict=True)] | None = None
    """How many cells a player sees each way. None: the whole field."""
    min_player_level: Level = 1
    max_player_level: Level = 2
    min_food_level: Level = 1
    max_food_level: Level | None = None
    """None: the sum of the levels of the episode's three weakest players."""
    coop: bool = False
    """Whether every food is as heavy as it may be, which forces joint loading."""
    penalty: float = Field(0.0, ge=0)
    """What each player pays for a load that fails."""
    common_reward: bool = True
    """Whether every player gets the sum of the rewards instead of its own."""
    horizon: Horizon = 50

    @field_validator("sight")
    @classmethod
    def _unlimited_if_wide(cls, sight: int | None, info: ValidationInfo) -> int | None:
        """Sight that spans the field is the same game as no limit, so it is spelt the same."""
        span = max(info.data.get("rows", 0), info.data.get("columns", 0)) - 1
        return None if sight is None or sight >= span else sight

    @model_validator(mode="after")
    def _playable(self) -> Self:
        if 2 * self.players > self.rows * self.columns:
            raise ValueError("players may fill at most half the field. Enlarge it.")
        if self.min_player_level > self.max_player_level:
            raise ValueError("min_player_level is above max_player_level.")
        heaviest = self.max_food_level or min(self.players, LIFTERS) * self.min_player_level
        if self.min_food_level > heaviest:
            raise ValueError(f"min_food_level is above {heaviest}. Raise max_food_level.")
        return self

    @property
    def reach(self) -> int:
        """`sight` as a number."""
        return self.sight or max(self.rows, self.columns)

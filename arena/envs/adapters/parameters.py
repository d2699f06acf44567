"""What a scenario says of an outside environment, and whether that needs the user's trust."""

import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, JsonValue, ValidationInfo, field_validator, model_validator

from arena.envs.rules import MAX_ENTITIES, Horizon
from arena.files import Record, at_home

_COUNT_KEY = re.compile(r"N|players|(max_)?(n|num)_\w+")


def _is_plain(value: JsonValue) -> bool:
    """Whether an argument is too simple to name a file or a piece of code."""
    if isinstance(value, list):
        return all(map(_is_plain, value))
    if isinstance(value, str):
        return re.fullmatch(r"[\w-]*", value) is not None
    return not isinstance(value, dict)


class OutsideParameters(Record):
    known: ClassVar[re.Pattern[str]]
    """The values of `env` that can only be one of a known package's environments."""

    env: str = Field(min_length=1, max_length=1000)
    """A module or a `.py` file, then perhaps a colon and what to take from it."""
    kwargs: dict[str, JsonValue] = Field(default_factory=dict)
    """Arguments for the environment."""
    horizon: Horizon | None = None
    """None: the environment's own limit, where it declares one."""
    common_reward: bool = False
    """Whether each seat gets the sum of its side's rewards. Implied if there is one reward."""
    sides: dict[str, Annotated[int, Field(ge=0, le=MAX_ENTITIES, strict=True)]] | None = None
    """The side of agents, by name or by name without its number. Any other is on side 0.

    If the scenario says nothing of sides, rewards or a winner, they are worked out from play.
    """
    reward: Literal["individual", "shared"] | None = None
    """`shared`: the environment pays all of a side the same reward, which counts once."""
    winner: bool | None = None
    """Whether the side with the higher return wins, so that results are win rates."""
    folder: str | None = Field(None, exclude=True)
    """Where to look for the code. It is no part of the game, so dumps leave it out."""

    @model_validator(mode="before")
    @classmethod
    def _look_beside_the_file(cls, data: Any, info: ValidationInfo) -> Any:
        beside = (info.context or {}).get("folder")
        if beside is None or not isinstance(given := data.get("folder") or ".", str):
            return data
        return data | {"folder": str(Path(beside, at_home(given)).absolute())}

    @field_validator("kwargs")
    @classmethod
    def _no_render_mode(cls, kwargs: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if "render_mode" in kwargs:
            raise ValueError("leave out render_mode, which the arena sets itself.")
        return kwargs

    @model_validator(mode="after")
    def _few_enough(self) -> Self:
        for key, value in self.kwargs.items() if self.is_known else ():
            if _COUNT_KEY.fullmatch(key) and isinstance(value, int) and value > MAX_ENTITIES:
                raise ValueError(f"kwargs.{key}: {value:,} is past the limit of {MAX_ENTITIES}.")
        return self

    @property
    def place(self) -> tuple[str, str]:
        """The module or file that `env` names, and what to take from it, if it says."""
        place, colon, name = self.env.rpartition(":")
        # A colon before a file's name would follow a drive letter.
        return (place, name) if colon and not name.endswith(".py") else (self.env, "")

    @property
    def is_known(self) -> bool:
        return self.known.fullmatch(self.env) is not None

    @property
    def foreign_code(self) -> str | None:
        if self.is_known:
            risky = {key: value for key, value in self.kwargs.items() if not _is_plain(value)}
            return f"{self.env} with {risky}" if risky else None
        in_file = self.place[0].endswith(".py")
        return str(Path(self.folder or "", at_home(self.env))) if in_file else self.env

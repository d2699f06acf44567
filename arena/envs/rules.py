"""The parameters of a game. Rules are light to import; their environments are not."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from arena.files import Record

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv

Engine = Literal["kernel", "reference"]

MAX_ENTITIES = 256
MAX_HORIZON = 100_000

Count = Annotated[int, Field(ge=1, le=MAX_ENTITIES, strict=True)]
Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON, strict=True)]


class Rules(Record):
    """One family's parameters, as a scenario file gives them."""

    version: ClassVar[int] = 1
    """Raise this when the same parameters come to mean a different game."""

    family: str

    @property
    def foreign_code(self) -> str | None:
        """The Python code outside the known packages that `make_env` would run, if any."""
        return None

    @abstractmethod
    def make_env(self, engine: Engine) -> BatchEnv:
        """A new environment, on our kernel or on the package that defines the game."""

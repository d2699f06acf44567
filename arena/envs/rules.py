"""A game as the arena knows it. Rules are light to import; their environments are not."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

from pydantic import Field

from arena.envs.code import class_digests, digest_of
from arena.envs.guide import Guide
from arena.files import Record

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv

Engine = Literal["kernel", "reference"]
Fields = dict[str, Any]
"""What a scenario file would hold."""
Scripts = Mapping[str, str | Callable[..., Any]]
"""By entrant name: what makes a `Policy` from a `Scenario`, or its place as "module:Class"."""

MAX_ENTITIES = 256
MAX_HORIZON = 100_000

Count = Annotated[int, Field(ge=1, le=MAX_ENTITIES, strict=True)]
Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON, strict=True)]


class Rules(Record):
    """One family of games. Its fields are the parameters that a scenario file gives.

    A subclass needs a default for `family`, and `make_env`. All else is optional.
    """

    version: ClassVar[int] = 1
    """Raise this when the same parameters come to mean a different game."""
    scripts: ClassVar[Scripts] = {}
    """Hand-coded players. The one named `scripted` also takes the seats that nobody else can."""
    file_suffix: ClassVar[str | None] = None
    """That of the game's own file format, if it has one for `from_file` to read."""

    family: str
    """The name under which scenario files ask for this game."""

    @abstractmethod
    def make_env(self, engine: Engine) -> BatchEnv:
        """A new environment, on our kernel or on the package that defines the game."""

    @classmethod
    def from_id(cls, source: str) -> Fields | None:
        """The scenario that another package's id stands for, or None if it is not this game's."""
        return None

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """The rules in a file whose name ends in `file_suffix`."""
        raise NotImplementedError

    def code_digests(self) -> dict[str, str]:
        """A digest of each piece of the game's code, by name. Stored results are tied to them.

        A built-in game has none, as its `version` says when it has changed.
        """
        if type(self).__module__.startswith("arena."):
            return {}
        # A fingerprint leaves defaults out, so an edited default must show here.
        parameters = digest_of(self.model_dump_json().encode())
        return class_digests(type(self)) | {"parameters": parameters}

    def training_settings(self, engine: Engine) -> Fields:
        """Settings of `arena train` that suit this game better than the defaults."""
        return {}

    @property
    def guide(self) -> Guide:
        """What a person is told before playing, and how the game is paced for them."""
        return Guide()

    @property
    def base_game(self) -> Self:
        """The game that this one only varies, and whose policies are therefore at home here."""
        return self

    @property
    def fixed_start(self) -> bool:
        """Whether all seeds start alike, though a `jitter` setting could vary them."""
        return False

    @property
    def foreign_code(self) -> str | None:
        """The Python code outside the known packages that `make_env` would run, if any."""
        return None

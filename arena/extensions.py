"""How other packages, and users' scripts, add games, importers, networks and learners."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from arena.errors import ArenaError, suggest

T = TypeVar("T")


class MissingExtension(ArenaError):
    """Nothing that is installed or registered has the name that was asked for."""


class Registry(Mapping[str, T]):
    """Extensions of one kind, by name: a group of entry points, and whatever is `register`ed.

    An entry point is imported when it is first looked up, so listing the names loads nothing.
    A file can only choose among these names, and so cannot make the arena run code of its own.
    """

    def __init__(self, kind: str, group: str) -> None:
        """`kind` is what messages call one, such as "importer"."""
        self.kind, self.group = kind, group
        self._registered: dict[str, T] = {}

    @cached_property
    def _installed(self) -> dict[str, list[EntryPoint]]:
        found: dict[str, list[EntryPoint]] = {}
        for point in entry_points(group=self.group):
            found.setdefault(point.name, []).append(point)
        return found

    def register(self, name: str, extension: T) -> T:
        """Add `extension` to this process. A second call replaces it, as in a notebook."""
        if name in self._installed and self[name] is not extension:
            raise ArenaError(f"The {self.kind} {name!r} is already installed. Choose another name.")
        self._registered[name] = extension
        return extension

    def require(self, name: str) -> T:
        """The extension called `name`, or a `MissingExtension` that says how to add it."""
        if name not in self:
            raise MissingExtension(
                f"unknown {self.kind} {name!r}. {suggest(name.lower(), self)} "
                "If it is an extension, install or register it first."
            )
        return self[name]

    def loadable(self) -> dict[str, T]:
        """Those that can be loaded. A package that is broken must not take the others with it."""
        loaded = {}
        for name in self:
            with suppress(ArenaError):
                loaded[name] = self[name]
        return loaded

    def __getitem__(self, name: str) -> T:
        if name in self._registered:
            return self._registered[name]
        point, *others = self._installed[name]
        if others:
            sources = " and ".join(each.value for each in (point, *others))
            raise ArenaError(f"The {self.kind} {name!r} is both {sources}. Uninstall one of them.")
        try:
            return point.load()
        except Exception as error:  # importing someone's package can fail in any way
            raise MissingExtension(
                f"the {self.kind} {name!r} cannot be loaded from {point.value}. "
                f"{type(error).__name__}: {error}"
            ) from error

    def __contains__(self, name: object) -> bool:
        return name in self._registered or name in self._installed

    def __iter__(self) -> Iterator[str]:
        return iter({**self._installed, **self._registered})

    def __len__(self) -> int:
        return len(self._installed.keys() | self._registered.keys())

"""Digests of the code behind a game, so that results of an earlier version are never reused.

Imports are followed by reading the source, which runs none of it, and so gives the same answer
whatever this process happens to have imported. Comments and layout do not count.
"""

import ast
import dis
import hashlib
import importlib.metadata
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

TOOLS = frozenset(
    {"arena", "gymnasium", "matplotlib", "numba", "numpy", "PIL", "pydantic", "pygame", "scipy"}
    | {"__main__", *sys.stdlib_module_names}
)
"""Packages that games are built with, but whose upgrade does not make another game."""
DATA_SUFFIXES = (".json", ".yaml", ".yml", ".toml", ".ini", ".xml", ".npy", ".npz", ".map")
"""Of files that count if the code names them. Not .txt or .csv, which are as often its logs."""

_ENTRY_POINT = re.compile(r"([A-Za-z_][\w.]*):[\w.]+")
_PLAIN = (bool, int, float, complex, str, bytes, type(None))


class Source(NamedTuple):
    digest: str
    path: Path | None = None
    """None for what cannot be edited: an installed package, or an object in memory."""


class Sources:
    """What a game's code reaches: the user's modules and data files, and installed packages."""

    def __init__(self, search_path: Sequence[str] | None = None) -> None:
        """`search_path` stands in for `sys.path`."""
        self.found: dict[str, Source] = {}
        """By a name that says nothing of where it lies."""
        self._search_path = list(sys.path if search_path is None else search_path)
        self._visited: set[str] = set()
        self._described: dict[int, Any] = {}
        self._read_through: set[str] = set()

    @property
    def digests(self) -> dict[str, str]:
        return {name: source.digest for name, source in sorted(self.found.items())}

    def add_game(self, module: str) -> None:
        """Add a game's own module. Its package is read through, even if it is an installed one."""
        self._read_through.add(module.partition(".")[0])
        self.add_module(module)

    def add_module(self, name: str) -> None:
        """Add a module and the packages above it. A name that is no module adds nothing."""
        package = name.partition(".")[0]
        if name in self._visited or package in TOOLS or not package:
            return
        self._visited.add(name)
        self.add_module(name.rpartition(".")[0])
        if not (spec := self._locate(name)) or not spec.has_location or spec.origin is None:
            return
        if _is_installed(path := Path(spec.origin)):
            self.found[f"the version of {package}"] = Source(_version(package))
            if package not in self._read_through:
                return
        self.add_file(name, path, spec.parent or "")

    def add_file(self, name: str, path: Path, package: str = "") -> None:
        """Add a module's file, and all that it imports or names."""
        installed = _is_installed(path)
        content = _read_once(path) if installed else path.read_bytes()
        digest, modules, texts = _parse(content, package, path.suffix)
        self.found[name] = Source(digest, None if installed else path)
        for module in modules:
            self.add_module(module)
        self.add_data(texts, path.parent)
        if files := [text for text in texts if text.lower().endswith(DATA_SUFFIXES)]:
            # A path may be put together, as HERE / "maps" / "first.json" is.
            inner = {text.strip("/") for text in texts} & {*os.listdir(path.parent)}  # noqa: PTH208
            self.add_data([f"{folder}/{file}" for folder in inner for file in files], path.parent)

    def add_data(self, values: Iterable[Any], folder: Path) -> None:
        """Add the data files, in `folder` or the working one, that any of `values` names."""
        for value in values:
            if isinstance(value, list | dict):
                self.add_data(value.values() if isinstance(value, dict) else value, folder)
            elif isinstance(value, str) and value.lower().endswith(DATA_SUFFIXES):
                for path in (folder / value, Path(value).absolute()):
                    with suppress(OSError, ValueError):
                        if path.is_file():
                            name = path.name if Path(value).is_absolute() else value
                            self.found[name] = Source(digest_of(path.read_bytes()), path)
                            break

    def add_object(self, name: str, thing: Any) -> None:
        """Add something that has no module of its own, as it stands in memory."""
        self.found[name] = Source(digest_of(self._describe(thing).encode()))

    def _describe(self, thing: Any) -> str:
        """All that decides what `thing` does. The rest of its script may change freely."""
        if isinstance(thing, _PLAIN):
            return repr(thing)
        if isinstance(thing, ModuleType):
            self.add_module(thing.__name__)
            return thing.__name__
        if isinstance(thing, type | FunctionType) and _is_importable(thing):
            self.add_module(thing.__module__)
            return thing.__qualname__
        if not isinstance(thing, type) and hasattr(thing, "tobytes"):
            return digest_of(thing.tobytes())
        if isinstance(thing, set | frozenset):
            return str(sorted(map(self._describe, thing)))
        if id(thing) in self._described and not isinstance(thing, tuple):
            return "..."
        self._described[id(thing)] = thing  # kept, or another object could get its id
        return f"[{', '.join(map(self._describe, self._parts(thing)))}]"

    def _parts(self, thing: Any) -> Iterable[Any]:
        if isinstance(thing, tuple | list | Mapping):
            return thing.items() if isinstance(thing, Mapping) else thing
        if isinstance(thing, CodeType):
            for module in _arguments(thing, "IMPORT_NAME"):
                self.add_module(module)
            return [thing.co_code, thing.co_consts, thing.co_names]
        if isinstance(thing, FunctionType):
            names = _arguments(thing.__code__, "LOAD_GLOBAL", "LOAD_NAME")
            used = [thing.__globals__.get(name) for name in names]
            cells = [cell.cell_contents for cell in thing.__closure__ or ()]
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, cells, used]
        if isinstance(thing, type):
            members = {
                name: member
                for name, member in sorted(vars(thing).items())
                if isinstance(member, FunctionType) or not name.startswith(("__", "_abc", "model_"))
            }
            return [thing.__bases__, members]
        # A property, a static method, a partial function or a compiled one.
        inner = ("fget", "__wrapped__", "func", "args", "keywords")
        if wrapped := [getattr(thing, name) for name in inner if hasattr(thing, name)]:
            return wrapped
        fields = getattr(thing, "__dict__", {})
        return [type(thing), {key: fields[key] for key in fields if not key.startswith("_")}]

    def _locate(self, name: str) -> ModuleSpec | None:
        """Where an import would find a module. Unlike `find_spec`, it imports no parent."""
        parent, _, last = name.rpartition(".")
        if not parent:
            with suppress(ValueError):
                return PathFinder.find_spec(name, self._search_path) or importlib.util.find_spec(
                    name
                )
            return None
        above = self._locate(parent)
        spec = above and PathFinder.find_spec(last, list(above.submodule_search_locations or ()))
        if spec and spec.has_location:
            spec.name = name
        return spec


def class_digests(game: type) -> dict[str, str]:
    """Those of a class's module or, if it is made in a script or a function, of all it uses."""
    if _is_importable(game):
        return _module_digests(game)
    sources = Sources()
    sources.add_object(game.__name__, game)
    return sources.digests


@cache
def _module_digests(game: type) -> dict[str, str]:
    """Taken once, as a class goes on playing the code that it was made from."""
    sources = Sources()
    sources.add_game(game.__module__)
    return sources.digests


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def changed_code(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    """The names under which two sets of digests differ."""
    return sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))


def _is_installed(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _is_importable(thing: type | FunctionType) -> bool:
    module = sys.modules.get(thing.__module__)
    if thing.__module__ == "__main__" or module is None:
        return False
    tool = thing.__module__.partition(".")[0] in TOOLS
    return tool or (hasattr(module, "__file__") and "<" not in thing.__qualname__)


def _arguments(code: CodeType, *operations: str) -> list[str]:
    """The names that some operations take in `code`, and in the code nested in it."""
    inner = (_arguments(each, *operations) for each in code.co_consts if isinstance(each, CodeType))
    own = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    return sorted(own.union(*inner))


# A package that is upgraded under a running process is not imported again, so these two remember.
@cache
def _read_once(path: Path) -> bytes:
    return path.read_bytes()


@cache
def _version(package: str) -> str:
    with suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    owners = importlib.metadata.packages_distributions().get(package, [])  # slow
    return " ".join(map(importlib.metadata.version, sorted(set(owners))))


@lru_cache(maxsize=1024)
def _parse(content: bytes, package: str, suffix: str) -> tuple[str, list[str], list[str]]:
    """A module's digest, the modules that it may import, and its string constants."""
    try:
        tree = ast.parse(content) if suffix == ".py" else None
    except (SyntaxError, ValueError):  # importing it will say what is wrong
        tree = None
    if tree is None:
        return digest_of(content), [], []
    nodes = list(ast.walk(tree))
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str)]
    modules = [name for node in nodes for name in _imports(node, package)]
    modules += [match[1] for match in map(_ENTRY_POINT.fullmatch, texts) if match]
    return digest_of(ast.unparse(tree).encode(errors="backslashreplace")), modules, texts


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            with suppress(ImportError):
                base = importlib.util.resolve_name("." * level + (module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in names)
        case ast.Call(func=function, args=[ast.Constant(value=str(name)), *_]):
            if ast.unparse(function).endswith(("import_module", "__import__")):
                with suppress(ImportError):
                    yield importlib.util.resolve_name(name, package)

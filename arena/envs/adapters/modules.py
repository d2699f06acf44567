"""Importing the module or file that a scenario names, afresh if it has been edited."""

import importlib
import importlib.util
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import patch

from arena.envs.adapters.parameters import OutsideParameters
from arena.envs.code import Sources, digest_of
from arena.errors import ArenaError, suggest
from arena.files import at_home

_FOLDERS: list[str] = []
"""Those that were added to `sys.path`."""
_LOADED: dict[tuple[str, Path], str] = {}
"""The digest of each of the users' files when it was imported, by its name and path."""


def _file(game: OutsideParameters) -> Path | None:
    place = game.place[0]
    return Path(game.folder or "", at_home(place)).resolve() if place.endswith(".py") else None


def _home(game: OutsideParameters) -> Path:
    """The folder from which its code can import other modules."""
    file = _file(game)
    return file.parent if file else Path(game.folder or "").resolve()


def _module_name(file: Path) -> str:
    """Files of one name in two folders are two games."""
    return f"arena_scenario_{digest_of(bytes(file))}"


def find_sources(game: OutsideParameters) -> Sources:
    """The code of an environment, which is read and not run."""
    home = [] if game.is_known else [str(_home(game))]
    sources = Sources([*(folder for folder in sys.path if folder not in _FOLDERS), *home])
    if not (file := _file(game)):
        sources.add_game(game.place[0])
    elif file.is_file():
        sources.add_file(file.name, file)
    sources.add_data(game.kwargs.values(), _home(game))
    return sources


def import_game(game: OutsideParameters) -> ModuleType:
    if game.is_known:
        return _import_known(game.place[0])
    _put_first(str(_home(game)))
    _forget_if_edited(find_sources(game))
    # Python takes a compiled file to be current if the source has the same size and second.
    with patch.object(sys, "dont_write_bytecode", True):
        file = _file(game)
        return _import_file(file) if file else importlib.import_module(game.place[0])


def _import_known(module: str) -> ModuleType:
    package, _, name = module.rpartition(".")
    if package and not importlib.util.find_spec(module):
        found = pkgutil.iter_modules(sys.modules[package].__path__)
        games = [each.name for each in found if "_v" in each.name]
        raise ArenaError(f"the installed {package} has no {name}. {suggest(name, games)}")
    return importlib.import_module(module)


def _put_first(folder: str) -> None:
    """Look in `folder` before other scenarios' folders, but after all that is installed."""
    if folder in _FOLDERS or folder not in sys.path:
        _FOLDERS[:] = [folder, *(other for other in _FOLDERS if other != folder)]
        sys.path[:] = [*(other for other in sys.path if other not in _FOLDERS), *_FOLDERS]


def _forget_if_edited(sources: Sources) -> None:
    """If a file has changed, or another game's has its name, forget all: any may hold on to it."""
    now = {(name, path): digest for name, (digest, path) in sources.found.items() if path}
    paths = {name: path for name, path in now if name in sys.modules}
    edited = any(_LOADED.get(key, digest) != digest for key, digest in now.items())
    if edited or any(paths.get(name, path) != path for name, path in _LOADED):
        for name, path in _LOADED:
            sys.modules.pop(name, None)
            sys.modules.pop(_module_name(path), None)
        _LOADED.clear()
        importlib.invalidate_caches()
    _LOADED.update(now)


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ArenaError(f"there is no file {path}.")
    if (name := _module_name(path)) not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

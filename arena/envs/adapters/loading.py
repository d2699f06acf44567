"""Importing and building the outside environment that a scenario names."""

import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium

from arena.envs.adapters.base import AdaptedEnv
from arena.envs.adapters.closing import close_all
from arena.envs.adapters.parallel import AdaptedParallel
from arena.envs.adapters.rules import OutsideRules
from arena.envs.adapters.tuples import AdaptedTuples
from arena.errors import ArenaError


def adapt(rules: OutsideRules) -> AdaptedEnv:
    """Runs the code that `rules` name. `Scenario.make_env` is what checks that it may."""
    adapter = AdaptedParallel if rules.family == "pettingzoo" else AdaptedTuples
    # Found on first use, inside the adapter, which reports any failure under the env's name.
    builder = cache(
        lambda: _with_pictures(rules.env, partial(_find_factory(rules), **rules.kwargs))
    )
    return adapter(
        rules.env,
        lambda: builder()(),
        horizon=rules.horizon,
        sides=rules.sides,
        common_reward=rules.common_reward,
    )


def _with_pictures(name: str, factory: Callable[..., Any]) -> Callable[[], Any]:
    """`factory`, set to render to arrays if its environments can."""
    modes = getattr(sample := factory(), "metadata", {}).get("render_modes", ())
    close_all(name, [sample])
    if "rgb_array" not in modes:
        return factory
    try:
        close_all(name, [factory(render_mode="rgb_array")])
    except TypeError:  # a function of the user's that does not pass the argument on
        return factory
    return partial(factory, render_mode="rgb_array")


def _find_factory(rules: OutsideRules) -> Callable[..., Any]:
    place, colon, name = rules.env.rpartition(":")
    if not colon or name.endswith(".py"):  # that colon would follow a drive letter
        place, name = rules.env, ""
    if rules.family == "gymnasium" and not name:
        raise ArenaError("write it as 'module:Id-v0' or as 'file.py:factory'.")

    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or pygame greets on stdout
    module = importlib.import_module(place) if rules.is_known else _import_own(place, rules.folder)
    if rules.family == "gymnasium" and not name.isidentifier():
        # The checker expects a single agent's reward.
        return partial(gymnasium.make, name, disable_env_checker=True)
    name = name or "parallel_env"
    if not callable(factory := getattr(module, name, None)):
        raise ArenaError(f"{place} has no {name!r}. Name its class or function after a colon.")
    return factory


def _import_own(place: str, folder: str | None) -> ModuleType:
    """A module or a file, which can import others from `folder` or from beside itself."""
    path = Path(folder or "", place).resolve()
    in_file = place.endswith(".py")
    if (home := str(path.parent if in_file else Path(folder or "").resolve())) not in sys.path:
        sys.path.append(home)
    if not in_file:
        return importlib.import_module(place)
    if not path.is_file():
        raise ArenaError(f"there is no file {path}.")
    # Files of one name in two folders are two games.
    name = f"arena_scenario_{hashlib.sha256(bytes(path)).hexdigest()[:16]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None and spec.loader is not None
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]

"""The names that other packages, and users' configs, give to environments."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from arena.errors import ArenaError, suggest

Fields = dict[str, Any]
"""What a scenario file would hold."""

_FORAGING = re.compile(
    r"(?:lbforaging:)?foraging(?P<grid>-grid)?(?:-(?P<sight>\d{1,9})s)?"
    r"-(?P<rows>\d{1,9})x(?P<columns>\d{1,9})-(?P<players>\d{1,9})p-(?P<foods>\d{1,9})f"
    r"(?P<coop>-coop)?(?P<ind>-ind)?(?P<pen>-pen)?(?:-v(?P<version>\d{1,9}))?"
)
# From here on, ids are matched with every separator turned into an underscore.
_MPE = re.compile(
    r"(?:pz_|pettingzoo_)?(?:mpe2?_)?(?P<game>simple\w*?|collect_treasure)(?:_v(?P<version>\d{1,9}))?"
)
_PETTINGZOO = re.compile(
    r"(?:pz_|pettingzoo_)?(?P<group>atari|butterfly|classic|sisl)_(?P<game>\w+?)_v(?P<version>\d+)"
)
_SMACLITE = re.compile(r"(?:smaclite:)?smaclite/(?P<map>\w+)(?:-v0)?")
_GYMNASIUM = re.compile(r"[\w.]+:[\w./-]+-v\d+")

_KERNELS = {"simple_spread": "spread", "simple_tag": "tag"}
_KERNEL_VERSIONS = ("3", "4")
"""PettingZoo's last and mpe2's present version of those two are the same games."""


def upstream_fields(source: str) -> Fields | None:
    """The scenario that an id, in any letter case, stands for. None if it is no such id."""
    lower = source.lower()
    plain = re.sub(r"[-./:]", "_", lower)
    if match := _FORAGING.fullmatch(lower):
        return _foraging(source, match)
    if match := _SMACLITE.fullmatch(lower):
        return {"name": match["map"], "family": "combat", "map": match["map"]}
    if match := _MPE.fullmatch(plain):
        return _particles(source, match["game"], match["version"])
    if match := _PETTINGZOO.fullmatch(plain):
        module = f"pettingzoo.{match['group']}.{match['game']}_v{match['version']}"
        return {"name": match["game"], "family": "pettingzoo", "env": module}
    if _GYMNASIUM.fullmatch(source):
        env = lower if lower.startswith("rware:") else source
        return {"name": re.split("[:/]", env)[-1], "family": "gymnasium", "env": env}
    return None


def _foraging(source: str, match: re.Match[str]) -> Fields:
    if match["grid"]:
        raise ArenaError(f"{source}: only vector observations are supported. Leave out '-grid'.")
    if match["version"] not in (None, "3"):
        raise ArenaError(
            f"{source}: the arena plays the rules of lbforaging 2.0, whose food is heavier than "
            "in earlier versions. End the id in '-v3' to play by them."
        )
    numbers = ("rows", "columns", "players", "foods", "sight")
    body = match[0].partition("foraging-")[2].removesuffix("-v3")
    return {
        "name": f"Foraging-{body}-v3",
        "family": "foraging",
        **{key: int(match[key]) for key in numbers if match[key]},
        "coop": bool(match["coop"]),
        "max_food_level": 1 if match["ind"] else None,
        "penalty": 0.1 if match["pen"] else 0.0,
    }


def _particles(source: str, game: str, version: str | None) -> Fields:
    if game in _KERNELS and version in (None, *_KERNEL_VERSIONS):
        return {"family": _KERNELS[game]}
    package = find_spec("mpe2")  # found without importing it, which takes a while
    assert package is not None and package.origin is not None
    modules = (path.stem for path in Path(package.origin).parent.glob("*_v[0-9]*.py"))
    installed = {module.rpartition("_v")[0]: module for module in modules}
    if game not in installed:
        raise ArenaError(f"Unknown scenario {source!r}. {suggest(game, installed.values())}")
    if version and installed[game] != f"{game}_v{version}":
        raise ArenaError(f"{source}: mpe2 has another version of it. Use {installed[game]!r}.")
    return {"name": game, "family": "pettingzoo", "env": f"mpe2.{installed[game]}"}

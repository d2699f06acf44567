"""The ids that PettingZoo, Gymnasium and users' configs give to outside environments."""

import re
from importlib.util import find_spec
from pathlib import Path

from arena.envs.rules import Fields
from arena.errors import ArenaError, suggest

# These two are matched against `_plain` ids.
_MPE = re.compile(
    r"(?:pz_|pettingzoo_)?(?:mpe2?_)?(?P<game>simple\w*?|collect_treasure)(?:_v(?P<version>\d{1,9}))?"
)
_PETTINGZOO = re.compile(
    r"(?:pz_|pettingzoo_)?(?P<group>atari|butterfly|classic|sisl)_(?P<game>\w+?)_v(?P<version>\d+)"
)
_GYMNASIUM = re.compile(r"[\w.]+:[\w./-]+-v\d+")


def outside_fields(source: str) -> Fields | None:
    """The scenario that an id, in any letter case, stands for. None if it is no such id."""
    if parsed := parse_mpe_id(source):
        return _mpe_fields(source, *parsed)
    if match := _PETTINGZOO.fullmatch(_plain(source)):
        module = f"pettingzoo.{match['group']}.{match['game']}_v{match['version']}"
        return {"name": match["game"], "family": "pettingzoo", "env": module}
    if _GYMNASIUM.fullmatch(source):
        env = source.lower() if source.lower().startswith("rware:") else source
        return {"name": re.split("[:/]", env)[-1], "family": "gymnasium", "env": env}
    return None


def parse_mpe_id(source: str) -> tuple[str, str | None] | None:
    """The game and the version in an id of one of mpe2's environments."""
    match = _MPE.fullmatch(_plain(source))
    return (match["game"], match["version"]) if match else None


def _plain(source: str) -> str:
    return re.sub(r"[-./:]", "_", source.lower())


def _mpe_fields(source: str, game: str, version: str | None) -> Fields:
    package = find_spec("mpe2")  # found without importing it, which takes a while
    assert package is not None and package.origin is not None
    modules = (path.stem for path in Path(package.origin).parent.glob("*_v[0-9]*.py"))
    installed = {module.rpartition("_v")[0]: module for module in modules}
    if game not in installed:
        raise ArenaError(f"Unknown scenario {source!r}. {suggest(game, installed.values())}")
    if version and installed[game] != f"{game}_v{version}":
        raise ArenaError(f"{source}: mpe2 has another version of it. Use {installed[game]!r}.")
    return {"name": game, "family": "pettingzoo", "env": f"mpe2.{installed[game]}"}

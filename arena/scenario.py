"""From a name, a file or an upstream id to a frozen, validated scenario."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import yaml
from pydantic import ConfigDict, Field, JsonValue, field_validator

from arena.envs.adapters.ids import outside_fields
from arena.envs.rules import Engine, Rules
from arena.errors import ArenaError, no_exit, suggest, unknown_format
from arena.extensions import MissingExtension, Registry
from arena.files import Record, at_home, read_yaml, validate, write_file

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv
    from arena.envs.spec import Spec

FORMAT = 1
YAML_SUFFIXES = (".yaml", ".yml")
SUFFIXES = (*YAML_SUFFIXES, ".json")
"""Of scenario files. The last is SMAClite's own format."""
GAMES = Registry[type[Rules]]("family", "marl_arena.games")


class _Header(Record):
    """The keys of a scenario file that are no part of the rules."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(min_length=1, max_length=255)
    description: str | None = None
    training: dict[str, JsonValue] | None = None

    @field_validator("name")
    @classmethod
    def _is_no_path(cls, name: str) -> str:
        if re.search(r"[/\\\0]", name) or not name.strip("."):
            raise ValueError("folders are named after it, so it cannot be a path.")
        return name


@dataclass(frozen=True)
class Scenario:
    name: str
    rules: Rules
    description: str = ""
    engine: Engine = "kernel"
    trusted: bool = False
    """Whether the user let it run the code that it names. No file can say so."""
    training: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """Settings of `arena train` that its file asks for. They are no part of the game."""

    def make_env(self) -> BatchEnv:
        if (code := self.rules.foreign_code) and not self.trusted:
            raise ArenaError(
                f"Scenario {self.name!r} would run the Python code {code!r}. If you trust it, "
                "add --trust-code (in Python: load_scenario(..., trust_code=True))."
            )
        with no_exit("The game"):
            return self.rules.make_env(self.engine)

    @cached_property
    def spec(self) -> Spec:
        return self.make_env().spec

    @cached_property
    def fingerprint(self) -> str:
        """Equal for scenarios that are the same game, whatever their name or engine.

        Defaults are left out, so a parameter added in a later release changes nothing.
        """
        changed = self.rules.model_dump(mode="json", exclude_defaults=True)
        game = json.dumps([self.rules.family, self.rules.version, changed], sort_keys=True)
        return hashlib.sha256(game.encode()).hexdigest()[:16]

    def to_dict(self) -> dict[str, Any]:
        """What a self-contained scenario file would hold. `scenario_from_dict` reads it back."""
        header = {"format": FORMAT, "name": self.name, "description": self.description}
        fields = header | self.rules.model_dump(mode="json")
        if self.training:
            fields["training"] = dict(self.training)
        if self.rules.foreign_code:
            fields["folder"] = getattr(self.rules, "folder", None)
        return fields


def register_game(rules: type[Rules]) -> type[Rules]:
    """Make a game known to this process, under the default of its `family`.

    Args:
        rules: A subclass of `Rules`.

    Returns:
        `rules`, so that this can be used as a decorator.

    Raises:
        ArenaError: If `family` has no default, or an installed game already has that name.
    """
    if not isinstance(family := rules.model_fields["family"].default, str):
        raise ArenaError(f"{rules.__name__} needs a name, as in: family: str = 'my-game'")
    return GAMES.register(family, rules)


def builtin_files(*inside: str) -> dict[str, Path]:
    """The files of the built-in scenarios by name, or those in the folders `inside` theirs."""
    folder = Path(str(files("arena.scenarios")), *inside)
    return {path.stem: path for path in sorted(folder.glob("*.yaml"), key=lambda path: path.stem)}


def scenario_from_dict(
    data: dict[str, Any], source: Path | str, folder: Path | None = None
) -> Scenario:
    """Validate the content of a scenario file. `source` names it in errors.

    It may name other files only if there is a `folder` for them to lie in.
    """
    fields = dict(data)
    if (version := fields.pop("format", FORMAT)) not in (FORMAT, str(FORMAT)):
        raise unknown_format(source, version)
    given = {key: fields.pop(key) for key in _Header.model_fields if key in fields}
    header = validate(_Header, {"name": Path(source).stem} | given, source)
    if not fields.get("family"):
        raise ArenaError(f"{source}: the key 'family' is missing. {suggest('', GAMES)}")
    try:
        game = GAMES.require(str(fields["family"]))
    except MissingExtension as error:
        raise MissingExtension(f"{source}: {error}") from None
    context = {"folder": folder} if folder else None
    rules = validate(game, fields, source, context)
    return Scenario(header.name, rules, header.description or "", training=header.training or {})


def load_scenario(
    source: Scenario | Path | str, engine: Engine | None = None, trust_code: bool = False
) -> Scenario:
    """Find a scenario, and check its rules.

    Args:
        source: A built-in name, a YAML file, a game's own file, an upstream id or a `Scenario`.
        engine: `"kernel"`, or `"reference"` for the package that defines the game.
        trust_code: Whether it may run Python code that it names outside the known packages.

    Returns:
        The scenario. None of its code has run yet.

    Raises:
        ArenaError: If `source` or `engine` is unknown, a parameter is wrong, or the game needs an
            extension that is not installed.
    """
    if engine not in (None, *get_args(Engine)):
        raise ArenaError(f"Unknown engine {engine!r}. {suggest(str(engine), get_args(Engine))}")
    scenario = source if isinstance(source, Scenario) else _resolve(str(source))
    if trust_code and not scenario.trusted:
        scenario = replace(scenario, trusted=True)
    return replace(scenario, engine=engine) if engine not in (None, scenario.engine) else scenario


def as_builtin(scenario: Scenario) -> Scenario:
    """The built-in that is the same game, if one of its family or its name is; or else itself."""
    for name, file in builtin_files().items():
        related = name.startswith(scenario.rules.family) or name == scenario.name
        if related and (builtin := _read(file)).fingerprint == scenario.fingerprint:
            return builtin
    return scenario


def name_or_save(scenario: Scenario, folder: Path) -> str:
    """What to type for `scenario`: its name if that gives the same game, or else a new file."""
    with suppress(ArenaError):
        if load_scenario(scenario.name).fingerprint == scenario.fingerprint:
            return scenario.name
    path = folder / f"{scenario.name}-{scenario.fingerprint[:8]}.yaml"
    write_file(path, yaml.safe_dump(scenario.to_dict() | {"name": path.stem}, sort_keys=False))
    return str(path)


def _read(path: Path) -> Scenario:
    return scenario_from_dict(read_yaml(path), path, path.parent)


def _resolve(source: str) -> Scenario:
    builtins, name, path = builtin_files(), source.lower(), at_home(source)
    if name in builtins:
        return _read(builtins[name])
    if path.suffix.lower() in YAML_SUFFIXES:
        return _read(path)
    games = GAMES.loadable().values()
    for game in games:
        if path.suffix.lower() == game.file_suffix:
            return Scenario(path.stem, game.from_file(path))
    own = next(filter(None, (game.from_id(source) for game in games)), None)
    if fields := own or outside_fields(source):
        return as_builtin(scenario_from_dict({"name": fields["family"]} | fields, source))
    if source in GAMES:
        return scenario_from_dict({"name": source, "family": source}, source)
    raise ArenaError(
        f"Unknown scenario {source!r}. {suggest(name, {*builtins, *GAMES})} "
        "A .yaml file or an upstream id, such as 'module:Name-v0', works too."
    )

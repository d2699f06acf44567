"""From a name or a YAML file to a frozen, validated scenario."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, get_args

from arena.envs.rules import Engine, Rules
from arena.errors import ArenaError, suggest
from arena.files import read_yaml, validate

if TYPE_CHECKING:
    from arena.envs.base import BatchEnv
    from arena.envs.spec import Spec

FORMAT = 1

FAMILIES = {
    "spread": "arena.envs.particles.rules:Spread",
    "tag": "arena.envs.particles.rules:Tag",
    "navigation": "arena.envs.particles.rules:Navigation",
    "meetup": "arena.envs.particles.rules:Meetup",
    "predator-prey": "arena.envs.particles.rules:PredatorPrey",
    "foraging": "arena.envs.foraging.rules:Foraging",
    "combat": "arena.envs.combat.rules:Combat",
}


@dataclass(frozen=True)
class Scenario:
    name: str
    rules: Rules
    description: str = ""
    engine: Engine = "kernel"
    trusted: bool = False
    """Whether the user let it run the code that it names. No file can say so."""

    def make_env(self) -> BatchEnv:
        if (code := self.rules.foreign_code) and not self.trusted:
            raise ArenaError(
                f"Scenario {self.name!r} would run the Python code {code!r}. If you trust it, "
                "add --trust-code (in Python: load_scenario(..., trust_code=True))."
            )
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
        return header | self.rules.model_dump(mode="json")


def builtin_files() -> dict[str, Path]:
    """The files of the built-in scenarios, by name."""
    folder = Path(str(files("arena.scenarios")))
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}


def scenario_from_dict(
    data: dict[str, Any], source: Path | str, folder: Path | None = None
) -> Scenario:
    """Validate the content of a scenario file. `source` names it in errors.

    It may name other files only if there is a `folder` for them to lie in.
    """
    fields = dict(data)
    if (version := fields.pop("format", FORMAT)) != FORMAT:
        raise ArenaError(f"{source}: format {version!r} is unknown here. Upgrade marl-arena.")
    name = str(fields.pop("name", Path(source).stem))
    description = str(fields.pop("description", ""))
    family = str(fields.get("family", ""))
    if family not in FAMILIES:
        problem = f"unknown family {family!r}" if family else "the key 'family' is missing"
        raise ArenaError(f"{source}: {problem}. {suggest(family, FAMILIES)}")
    context = {"folder": folder} if folder else None
    rules = validate(resolve_name(FAMILIES[family]), fields, source, context)
    return Scenario(name, rules, description)


def load_scenario(
    source: Scenario | Path | str, engine: Engine | None = None, trust_code: bool = False
) -> Scenario:
    """Resolve a built-in name or a YAML file."""
    if engine not in (None, *get_args(Engine)):
        raise ArenaError(f"Unknown engine {engine!r}. {suggest(str(engine), get_args(Engine))}")
    scenario = source if isinstance(source, Scenario) else _resolve(str(source))
    if trust_code and not scenario.trusted:
        scenario = replace(scenario, trusted=True)
    return replace(scenario, engine=engine) if engine not in (None, scenario.engine) else scenario


def _resolve(source: str) -> Scenario:
    builtins = builtin_files()
    path = builtins.get(source.lower(), Path(source))
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise ArenaError(f"Unknown scenario {source!r}. {suggest(source.lower(), builtins)}")
    return scenario_from_dict(read_yaml(path), path, path.parent)

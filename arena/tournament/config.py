"""Tournament files: scenarios, entrants by path or glob, and groups of training seeds."""

import glob
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import yaml
from pydantic import AliasChoices, BeforeValidator, Field

from arena.envs.rules import Engine
from arena.errors import ArenaError
from arena.files import at_home, read_yaml, validate
from arena.policies.entrants import Source, files_at, matching, split_name
from arena.policies.zoo import policy_files
from arena.scenario import SUFFIXES, YAML_SUFFIXES, Scenario, load_scenario
from arena.tournament.settings import Settings

Texts = Annotated[
    tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
]
"""A list, or one item alone."""


class TournamentFile(Settings):
    """Paths start from the file's folder. In them, `{scenario}` is each scenario's name."""

    format: Literal[1] = 1
    scenarios: Texts = Field(min_length=1, validation_alias=AliasChoices("scenarios", "scenario"))
    entrants: Texts = ()
    groups: dict[str, Texts] = {}  # noqa: RUF012 - pydantic copies defaults
    """Further entrants, by algorithm: one for each training seed."""
    panel: Texts = ()
    engine: Engine | None = None


class ScenarioEntries(NamedTuple):
    """What to play in one scenario."""

    scenario: Scenario
    entrants: list[Source]
    panel: list[Source]
    groups: dict[str, str]
    """The group of each entrant that has one, by name."""


@dataclass(frozen=True)
class TournamentSetup:
    entries: list[ScenarioEntries]
    settings: Settings
    file: str | None = None
    """The content of the tournament file, if there was one."""


def read_setup(
    source: Scenario | Path | str | Mapping[str, Any],
    entrants: Sequence[Source],
    panel: Sequence[Source],
    overrides: Mapping[str, Any],
    engine: Engine | None,
    trust_code: bool,
) -> TournamentSetup:
    """From a scenario, or a tournament file or its content. The other arguments add or override."""
    data, label, folder = _tournament_data(source)
    if data is None:
        assert not isinstance(source, Mapping)
        entered = ScenarioEntries(
            load_scenario(source, engine, trust_code), [*entrants], [*panel], {}
        )
        return TournamentSetup([entered], validate(Settings, overrides, "tournament"))

    file = validate(TournamentFile, data, label)
    settings = file.model_dump(include=set(Settings.model_fields))
    if {"seeds", "budget"} & overrides.keys():
        settings |= {"seeds": None, "budget": None}
    entries: dict[str, ScenarioEntries] = {}
    for text in file.scenarios:
        place = folder / at_home(text) if text.lower().endswith(SUFFIXES) else text
        scenario = load_scenario(place, engine or file.engine, trust_code)
        if scenario.name in entries:
            raise ArenaError(f"{label}: two scenarios are named {scenario.name!r}. Rename one.")
        try:
            listed, groups, members = _resolve(file, folder, scenario.name)
        except ArenaError as error:
            raise ArenaError(f"{label}: {error}") from None
        entries[scenario.name] = ScenarioEntries(
            scenario, [*listed, *entrants], [*panel] or members, groups
        )
    return TournamentSetup(
        list(entries.values()),
        validate(Settings, settings | dict(overrides), label),
        None
        if isinstance(source, Mapping)
        else yaml.safe_dump(data, sort_keys=False, allow_unicode=True),
    )


def find_entrants(texts: Sequence[str], folder: Path, scenario: str) -> list[Source]:
    """The entrants that a file in `folder` means by `texts`."""
    file = TournamentFile(scenarios=(scenario,), entrants=tuple(texts))
    return _resolve(file, folder, scenario)[0]


def _tournament_data(source: object) -> tuple[Mapping[str, Any] | None, str, Path]:
    """The content, if `source` is a tournament and not a scenario; its name; and its folder."""
    if isinstance(source, Mapping):
        return source, "tournament", Path()
    if isinstance(source, Path | str) and str(source).lower().endswith(YAML_SUFFIXES):
        data = read_yaml(path := at_home(str(source)))
        keys = {"scenario", "scenarios", "entrants", "groups"}
        if "family" not in data and keys & data.keys():
            return data, str(source), path.parent
    return None, "", Path()


class _Entry(NamedTuple):
    name: str | None
    """As the file gave it, if it did."""
    origin: Path | str


def _find(text: str, folder: Path, scenario: str) -> list[_Entry]:
    """The policy files that one line stands for, or else the built-in entrant."""
    literal = folder / at_home(text.replace("{scenario}", scenario))
    name, rest = split_name(text.replace("{scenario}", scenario), folder)
    if os.path.lexists(literal) and (literal.is_file() or policy_files(literal)):
        paths = [literal]
    elif name:
        (entry, *others) = _find(rest, folder, scenario)
        if others:
            raise ArenaError(f"{text!r} gives one name to several files. Make them a group.")
        return [entry._replace(name=name)]
    elif glob.has_magic(text):
        paths = matching(text.replace("{scenario}", glob.escape(scenario)), folder)
    elif text.startswith("zoo:") or not ("/" in text or text.lower().endswith(".onnx")):
        return [_Entry(None, text.replace("{scenario}", scenario))]
    elif literal.is_dir():
        return [_Entry(run, Path(str(file)).absolute()) for run, file in files_at(literal)]
    else:
        paths = [literal]
    files = [
        file
        for path in sorted(paths)
        for file in (policy_files(path) if path.is_dir() else [path])
        if path == literal or file.suffix.lower() == ".onnx"
    ]
    if not files:
        raise ArenaError(f"{text!r} matches no .onnx file for {scenario!r} in {folder.resolve()}.")
    return [_Entry(None, file.absolute()) for file in files]


def _name_all(entries: Sequence[_Entry]) -> dict[_Entry, str]:
    """A file goes by its stem or, where stems repeat, by the parts of its path that differ."""
    unnamed = [each.origin for each in entries if not each.name and isinstance(each.origin, Path)]
    stems = Counter(path.stem for path in unnamed)
    clashing = [path.with_suffix("").parts for path in unnamed if stems[path.stem] > 1]
    common = set.intersection(*map(set, clashing)) if clashing else set()
    names = {}
    for entry in entries:
        if entry.name or isinstance(entry.origin, str):
            names[entry] = entry.name or str(entry.origin).removeprefix("zoo:").rpartition("/")[2]
        else:
            parts = entry.origin.with_suffix("").parts if stems[entry.origin.stem] > 1 else ()
            telling = "-".join(part for part in parts if part not in common)
            names[entry] = (telling or entry.origin.stem).replace("=", "-")
    return names


def _resolve(
    file: TournamentFile, folder: Path, scenario: str
) -> tuple[list[Source], dict[str, str], list[Source]]:
    """One scenario's entrants, their groups by name, and the panel."""

    def find(texts: Sequence[str]) -> list[_Entry]:
        return [entry for text in texts for entry in _find(text, folder, scenario)]

    group_of: dict[_Entry, str] = {}
    for group, texts in file.groups.items():
        if not texts:
            raise ArenaError(f"the group {group!r} is empty.")
        for entry in find(texts):
            if group_of.setdefault(entry, group) != group:
                raise ArenaError(f"{entry.origin} is in {group_of[entry]!r} and in {group!r}.")
    listed, panel = [*find(file.entrants), *group_of], find(file.panel)
    named = {entry.origin for entry in listed if entry.name}  # a glob may have found these too
    entrants = [
        each
        for each in dict.fromkeys(listed)
        if each.name or each.origin not in named or each in group_of
    ]
    names = _name_all(list(dict.fromkeys(entrants + panel)))
    for entry in entrants:
        if entry not in group_of and names[entry] in file.groups:
            raise ArenaError(f"{names[entry]!r} is both a group and an entrant outside it.")

    def source(entry: _Entry) -> str:
        plain = isinstance(entry.origin, str) and not entry.name
        return str(entry.origin) if plain else f"{names[entry]}={entry.origin}"

    groups = {names[entry]: group for entry, group in group_of.items()}
    return [*map(source, entrants)], groups, [*map(source, panel)]

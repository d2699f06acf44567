"""Users' own scenario, unit and terrain files, in SMAClite's formats."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Collection, Container, Iterable
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import StrictInt, TypeAdapter, ValidationError

from arena.envs.rules import MAX_ENTITIES
from arena.errors import ArenaError, suggest
from arena.files import Record, read_bytes, read_yaml, validate
from arena.games.combat.formation import UnitGroup
from arena.games.combat.parameters import CombatParameters
from arena.games.combat.terrain import CELLS, Rows, read_picture
from arena.games.combat.units import UnitType, stock_units

MAX_FILE_BYTES = 1 << 20
TERRAIN_KEYS = {"terrain_preset", "terrain", "terrain_file"}


class _ScenarioFile(Record):
    """The keys that SMAClite requires and allows. `CombatParameters` checks their values."""

    name: str
    num_allied_units: StrictInt
    num_enemy_units: StrictInt
    groups: Any
    attack_point: Any
    ally_has_shields: Any
    enemy_has_shields: Any
    num_unit_types: Any
    unit_type_ids: Any = None
    terrain_preset: Any = None
    terrain: Any = None
    width: Any = None
    height: Any = None
    custom_unit_path: str = "."


def read_scenario(path: Path) -> CombatParameters:
    """The rules in a SMAClite scenario file, with its unit files inlined."""
    given = validate(_ScenarioFile, _read_json(path, _ScenarioFile, "scenario"), path)
    fields = given.model_dump(
        exclude={"name", "num_allied_units", "num_enemy_units", "custom_unit_path"},
        exclude_none=True,
    )
    if "terrain_preset" in fields:
        fields.pop("terrain", None)
    elif "terrain" not in fields:
        raise ArenaError(f"{path}: give terrain_preset or terrain.")
    # SMAClite looks only in the working directory. A file that was moved has its units beside it.
    folders = [Path(given.custom_unit_path), path.parent / given.custom_unit_path]
    try:
        fields["custom_units"] = _read_units(fields, folders)
    except ValueError as error:
        raise ArenaError(f"{path}: {error}") from None
    rules = validate(CombatParameters, fields, path)
    for key, faction in (("num_allied_units", "ALLY"), ("num_enemy_units", "ENEMY")):
        if (stated := getattr(given, key)) != (counted := rules.army_size(faction)):
            raise ArenaError(f"{path}: {key} is {stated}, but the groups hold {counted}.")
    return rules


def write_scenario(rules: CombatParameters, folder: Path) -> Path:
    """Write the map as SMAClite's files into an empty `folder`, and return the scenario's."""
    stems = {}
    for name, unit in rules.custom_units.items():
        # Named by content, as SMAClite remembers a unit by its name for as long as it runs.
        content = unit.model_dump_json(exclude_defaults=True)
        stems[name] = hashlib.sha256(f"{name!r}{content}".encode()).hexdigest()
        (folder / f"{stems[name]}.json").write_text(content)

    def renamed(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
        return {stems.get(name, name): value for name, value in pairs}

    fields = rules.model_dump(include=set(_ScenarioFile.model_fields), exclude_none=True) | {
        "name": "custom",
        "num_allied_units": rules.army_size("ALLY"),
        "num_enemy_units": rules.army_size("ENEMY"),
        "groups": [group.model_dump() | {"units": renamed(group.units)} for group in rules.groups],
        "unit_type_ids": renamed(rules.unit_type_ids.items()),
        "custom_unit_path": str(folder.resolve()),
    }
    path = folder / "scenario.json"
    path.write_text(json.dumps(fields))
    return path


def read_unit(path: Path) -> UnitType:
    fields = _read_json(path, UnitType, "unit")
    fields.pop("name", None)
    return validate(UnitType, fields, path)


def read_terrain(path: Path) -> Rows:
    """The rows of an `.slt` file, the first at y = 0."""
    content = read_bytes(path, MAX_FILE_BYTES)
    text = content.decode(json.detect_encoding(content), errors="replace")
    _check_kind(path, "".join(text.split()), CELLS, f"terrain file, of rows of {', '.join(CELLS)}")
    try:
        return read_picture(text)
    except ValueError as error:
        raise ArenaError(f"{path}: {error}.") from None


def inline_files(data: dict[str, Any], folder: Path | None) -> dict[str, Any]:
    """A scenario's fields, with the content of whatever they name in place of the name.

    Without a `folder` no file of the user's is read. Raises `ValueError` for a faulty field.
    """
    fields = dict(data)
    if "map" in fields:
        base = _read_map(_pop_text(fields, "map"), folder)
        replaced = TERRAIN_KEYS if TERRAIN_KEYS & fields.keys() else set()
        fields = base.model_dump(exclude_defaults=True, exclude=replaced) | fields
    if folder is None:
        return fields
    if "terrain_file" in fields:
        if "terrain" in fields:
            raise ValueError("give only one of terrain and terrain_file")
        fields["terrain"] = read_terrain(folder / _pop_text(fields, "terrain_file"))
    if "custom_unit_path" in fields:
        folder = folder / _pop_text(fields, "custom_unit_path")
    if isinstance(inlined := fields.get("custom_units", {}), dict):
        fields["custom_units"] = inlined | _read_units(fields, [folder])
    return fields


def _pop_text(fields: dict[str, Any], key: str) -> str:
    if not isinstance(value := fields.pop(key), str) or "\0" in value:
        raise ValueError(f"{key}: expected a name")
    return value


def builtin_maps() -> dict[str, CombatParameters]:
    """SMAClite's twelve maps, by their names in lower case."""
    return {name: rules for name in _builtin_files() if (rules := read_builtin(name))}


def _builtin_files() -> dict[str, Path]:
    return {path.stem: path for path in Path(str(files("arena.scenarios"))).glob("*.yaml")}


def read_builtin(name: str) -> CombatParameters | None:
    path = _builtin_files().get(name)
    fields = read_yaml(path) if path else {}
    if "groups" not in fields:
        return None
    known = CombatParameters.model_fields
    return CombatParameters(**{key: fields[key] for key in fields if key in known})


def _read_map(name: str, folder: Path | None) -> CombatParameters:
    if folder is not None and name.lower().endswith(".json"):
        return read_scenario(folder / name)
    if (rules := read_builtin(name.lower())) is None:
        hint = suggest(name.lower(), builtin_maps())
        raise ValueError(f"map: {name!r} is neither a built-in map nor a .json file. {hint}")
    return rules


def _read_units(fields: dict[str, Any], folders: list[Path]) -> dict[str, UnitType]:
    """The units that the groups name and nothing yet defines, from the first folder with each."""
    try:
        groups = TypeAdapter(list[UnitGroup]).validate_python(fields.get("groups"))
    except ValidationError:
        return {}  # `CombatParameters` reports it, with any other problems
    known = stock_units() | fields.get("custom_units", {})
    named = {name: index for index, group in enumerate(groups) for name, _ in group.units}
    if len(named) > MAX_ENTITIES:
        raise ValueError(f"groups: more than the limit of {MAX_ENTITIES} kinds of unit")
    units = {}
    for name, index in named.items():
        if name not in known:
            paths = [folder / f"{name.removesuffix('.json')}.json" for folder in folders]
            if not (found := [path for path in paths if os.path.isfile(path)]):  # noqa: PTH113
                raise ValueError(
                    f"groups.{index}.units: {name!r} is no stock unit, and there is no file "
                    f"{' or '.join(map(str, dict.fromkeys(paths)))}. "
                    f"{suggest(name.upper(), stock_units())}"
                )
            units[name] = read_unit(found[0])
    return units


def _check_kind(path: Path, parts: Collection[str], known: Container[str], kind: str) -> None:
    """A stranger's scenario can name any file, so errors may quote only one of the right kind."""
    if 2 * sum(part in known for part in parts) < len(parts):
        raise ArenaError(f"{path}: not a SMAClite {kind}.")


def _read_json(path: Path, model: type[Record], kind: str) -> dict[str, Any]:
    repeated: list[str] = []

    def note_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
        return dict(pairs)

    try:
        data = json.loads(read_bytes(path, MAX_FILE_BYTES), object_pairs_hook=note_repeats)
    except json.JSONDecodeError as error:
        raise ArenaError(f"{path}, line {error.lineno}: not JSON. {error.msg}.") from None
    except UnicodeDecodeError:
        raise ArenaError(f"{path}: not readable as text. Save it as UTF-8.") from None
    except RecursionError:
        raise ArenaError(f"{path}: nested too deeply.") from None
    except ValueError as error:
        raise ArenaError(f"{path}: {error}.") from None
    if not isinstance(data, dict):
        raise ArenaError(f'{path}: expected an object of the form {{"key": value}}.')
    _check_kind(path, data, model.model_fields, f"{kind} file")
    if repeated:
        raise ArenaError(f"{path}: the key {repeated[0]!r} appears twice.")
    return data

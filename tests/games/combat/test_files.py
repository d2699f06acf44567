"""Users' own scenario, unit and terrain files."""

import json
import os
import shutil

import pytest
import yaml

from arena.errors import ArenaError
from arena.games.combat.files import builtin_maps, write_scenario
from arena.games.combat.rules import Combat
from arena.scenario import load_scenario, scenario_from_dict
from tests.games.combat.helpers import DUMMY, scenario

ARCHER = DUMMY | {"name": "Archer", "damage": 4, "attack_range": "MELEE", "speed": 2}
ALLIES = {"x": 2, "y": 2, "faction": "ALLY", "units": {"archer": 2, "MARINE": 1}}
ENEMIES = {"x": 6, "y": 2, "faction": "ENEMY", "units": {"ZERGLING": 2}}
MAP = {
    "name": "ford",
    "num_allied_units": 3,
    "num_enemy_units": 2,
    "groups": [ALLIES, ENEMIES],
    "attack_point": [2, 2],
    "terrain": ["XC______", *["________"] * 6, list("_______X")],
    "width": 8,
    "height": 8,
    "ally_has_shields": False,
    "enemy_has_shields": False,
    "num_unit_types": 1,
    "custom_unit_path": "units",
}


def save(folder, map_changes=(), unit_changes=(), encode=str.encode):
    """Write the map and its unit. A change to None leaves that field out."""
    (folder / "units").mkdir(parents=True, exist_ok=True)
    for path, fields in (
        (folder / "ford.json", MAP | dict(map_changes)),
        (folder / "units/archer.json", ARCHER | dict(unit_changes)),
    ):
        kept = {key: value for key, value in fields.items() if value is not None}
        path.write_bytes(encode(json.dumps(kept, indent="\t")))
    return folder / "ford.json"


def test_a_scenario_file_is_read_with_its_units(tmp_path):
    game = load_scenario(save(tmp_path))
    assert [unit.name for unit in game.rules.recruits] == ["archer"] * 2 + ["MARINE"] + [
        "ZERGLING"
    ] * 2
    assert game.rules.custom_units["archer"].attack_range == 0.1
    assert (game.rules.rows[0], game.rules.rows[7]) == ("XX______", "_______X")
    assert game.spec.obs_size == 4 + 2 * 5 + 2 * 5 + 1


def test_rules_outlive_their_files_and_the_sorting_of_keys(tmp_path):
    game = load_scenario(save(tmp_path / "gone"))
    shutil.rmtree(tmp_path / "gone")
    again = scenario_from_dict(json.loads(json.dumps(game.to_dict(), sort_keys=True)), "stored")
    assert again == game and again.fingerprint == game.fingerprint and hash(again) == hash(game)


def test_the_order_of_units_is_part_of_the_game(tmp_path):
    reordered = {"groups": [ALLIES | {"units": {"MARINE": 1, "archer": 2}}, ENEMIES]}
    first, second = load_scenario(save(tmp_path)), load_scenario(save(tmp_path, reordered))
    assert first.fingerprint != second.fingerprint


def test_a_built_in_map_written_as_a_file_is_the_same_game(tmp_path):
    maps = builtin_maps()
    assert len(maps) == 12
    for name, rules in maps.items():
        written = load_scenario(write_scenario(rules, tmp_path))
        assert written.fingerprint == load_scenario(name).fingerprint


def test_units_in_the_working_directory_come_first(tmp_path, monkeypatch):
    save(tmp_path / "here", unit_changes={"hp": 7})
    monkeypatch.chdir(tmp_path / "here")
    assert Combat.from_file(save(tmp_path / "there")).custom_units["archer"].hp == 7


def test_a_preset_wins_over_inline_terrain(tmp_path):
    assert len(Combat.from_file(save(tmp_path, {"terrain_preset": "NARROW"})).rows) == 32


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(tmp_path, encoding):
    def encode(text):
        return text.replace("\n", "\r\n").encode(encoding)

    clean = Combat.from_file(save(tmp_path / "clean"))
    assert Combat.from_file(save(tmp_path, encode=encode)) == clean
    (tmp_path / "ford.slt").write_bytes(encode(" _______X \n" + "________\n" * 6 + "XC______\n\n"))
    (tmp_path / "own.yaml").write_text("family: combat\nmap: ford.json\nterrain_file: ford.slt\n")
    assert load_scenario(tmp_path / "own.yaml").rules == clean


def test_a_yaml_scenario_names_units_beside_it(tmp_path):
    clean = Combat.from_file(save(tmp_path))
    kept = ("groups", "attack_point", "terrain", "width", "height", "custom_unit_path")
    fields = {"family": "combat"} | {key: MAP[key] for key in kept}
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(fields, sort_keys=False))
    assert load_scenario(tmp_path / "own.yaml").rules == clean


def test_stored_rules_cannot_name_files(tmp_path):
    path = save(tmp_path)
    (tmp_path / "ford.slt").write_text("__\n__\n")
    groups = [ALLIES | {"units": {str(tmp_path / "units/archer.json"): 1}}, ENEMIES]
    for fields, message in [
        ({"map": str(path)}, "map: "),
        ({"map": "2s3z", "terrain_file": str(tmp_path / "ford.slt")}, "terrain_file"),
        ({"map": "3s_vs_5z", "groups": groups}, "unknown unit"),
    ]:
        with pytest.raises(ArenaError, match=message):
            scenario(**fields)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"attack_point": None}, "attack_point: Field required"),
        ({"attack_point": [1, "a"]}, r"attack_point\.1"),
        ({"attack_point": [1, float("nan")]}, r"attack_point\.1"),
        ({"widht": 8}, "unknown key 'widht'. Did you mean 'width'"),
        ({"width": 10**6}, "width: "),
        ({"num_allied_units": 4}, "num_allied_units is 4, but the groups hold 3"),
        ({"ally_has_shields": "no"}, "ally_has_shields: "),
        ({"num_unit_types": 2}, "unit_type_ids: archer needs a place from 0 to 1"),
        ({"terrain": None}, "give terrain_preset or terrain"),
        ({"terrain": []}, "terrain: the first row has no cells"),
        ({"terrain": ["__", "_"]}, "terrain: row 2 has 1 cells"),
        ({"terrain": ["_#"]}, "terrain: row 1 holds '#'"),
        ({"terrain": ["_" * 300]}, "terrain: larger than the limit of 256"),
        ({"terrain": ["_X" * 32, "X_" * 32] * 32}, "terrain: .* limit of 1,024 walls"),
        ({"terrain_preset": "simple"}, "terrain_preset: .* Did you mean 'SIMPLE'"),
        ({"groups": 3}, "groups: "),
        ({"groups": [ALLIES]}, "groups: each of ALLY and ENEMY"),
        ({"groups": [ALLIES, ENEMIES | {"faction": "FOE"}]}, r"groups\.1\.faction"),
        (
            {"groups": [ALLIES, ENEMIES | {"units": {"MARINE": 1.5}}]},
            r"groups\.1\.units: the count",
        ),
        ({"groups": [ALLIES, ENEMIES | {"units": {"MARINE": 10**9}}]}, "up to 256"),
        ({"groups": [ALLIES, ENEMIES | {"units": {"MARINE": 254}}]}, "groups: 257 units"),
        ({"groups": [ALLIES, ENEMIES | {"units": {"marine": 2}}]}, "Did you mean 'MARINE'"),
        ({"groups": [ALLIES, ENEMIES | {"units": {"x" * 999: 2}}]}, "is no stock unit"),
    ],
)
def test_a_faulty_scenario_is_refused_by_field(tmp_path, changes, message):
    with pytest.raises(ArenaError, match=rf"ford\.json: .*{message}"):
        Combat.from_file(save(tmp_path, changes))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"hp": None}, r"archer\.json: hp: Field required"),
        ({"hp": 0}, r"archer\.json: hp: "),
        ({"speed": "fast"}, r"archer\.json: speed: "),
        ({"armour": 1}, "Did you mean 'armor'"),
        ({"attributes": ["TALL"]}, r"attributes\.0"),
        ({"targeter": "KAMIKAZE"}, "targeter_kwargs: the targeter KAMIKAZE takes radius"),
        ({"targeter": "HEAL"}, "targeter: HEAL needs"),
        ({"plane": "COLOSSUS"}, "valid_targets: .* ZERGLING does not"),
    ],
)
def test_a_faulty_unit_is_refused_by_field(tmp_path, changes, message):
    with pytest.raises(ArenaError, match=message):
        Combat.from_file(save(tmp_path, unit_changes=changes))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: not JSON"),
        (b'{\n"name": "a",\n}', r"line \d: not JSON"),
        (b"[]", "expected an object"),
        (b'{"name": "a", "name": "b"}', "'name' appears twice"),
        (b'{"name": "\xe9"}', "Save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b" " * 2_000_000, "larger than the limit"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_json_object_is_refused(tmp_path, content, message):
    (tmp_path / "map.json").write_bytes(content)
    with pytest.raises(ArenaError, match=message):
        Combat.from_file(tmp_path / "map.json")


def test_a_faulty_terrain_file_is_refused_by_row(tmp_path):
    (tmp_path / "ford.slt").write_text("____\n_o__\n____\n____\n")
    (tmp_path / "own.yaml").write_text("family: combat\nmap: 2s3z\nterrain_file: ford.slt\n")
    with pytest.raises(ArenaError, match=r"ford\.slt: row 2 holds 'o'"):
        load_scenario(tmp_path / "own.yaml")


def naming(folder, key, path):
    """A scenario file in `folder` that names `path` as its map, its terrain or a unit."""
    unit = {"groups": [ALLIES | {"units": {str(path): 1}}, ENEMIES]}
    fields = {"family": "combat", "map": "3s_vs_5z"} | (unit if key == "unit" else {key: str(path)})
    folder.mkdir()
    (folder / "theirs.yaml").write_text(yaml.safe_dump(fields))
    return folder / "theirs.yaml"


@pytest.mark.parametrize("content", ['{"name": 1, "diary": 2, "pin": 3}', '{"pin": 1, "pin": 2}'])
@pytest.mark.parametrize(
    ("key", "kind"),
    [
        ("map", "scenario file"),
        ("unit", "unit file"),
        ("terrain_file", "terrain file, of rows of _, X, C"),
    ],
)
def test_a_file_of_another_kind_is_never_quoted(tmp_path, key, kind, content):
    (private := tmp_path / "private.json").write_text(content)
    with pytest.raises(ArenaError) as refusal:
        load_scenario(naming(tmp_path / "download", key, private))
    assert str(refusal.value) == f"{private}: not a SMAClite {kind}."


@pytest.mark.parametrize("key", ["map", "unit", "terrain_file"])
def test_a_pipe_is_not_waited_for(tmp_path, key):
    os.mkfifo(pipe := tmp_path / "pipe.json")
    with pytest.raises(ArenaError, match=r"not a file|there is no file"):
        load_scenario(naming(tmp_path / "download", key, pipe))


def test_paths_may_leave_the_scenarios_folder(tmp_path):
    clean = Combat.from_file(save(tmp_path / "maps"))
    assert load_scenario(naming(tmp_path / "own", "map", "../maps/ford.json")).rules == clean
    for units in ("../maps/units", str(tmp_path / "maps/units")):
        moved = save(tmp_path / "moved", {"custom_unit_path": units}, {"hp": 1})
        assert Combat.from_file(moved) == clean

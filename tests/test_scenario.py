import json

import pytest

from arena.errors import ArenaError
from arena.scenario import builtin_files, load_scenario, scenario_from_dict

FINGERPRINTS = {
    "spread": "395c35a08435e046",
    "tag": "63587b91c99143bf",
    "foraging": "2574eb0f7cac102d",
    "foraging-rivals": "85436086f084ac7d",
    "foraging-partial": "40100eec44662ebf",
    "navigation": "cc6f2468ba8e880a",
    "meetup": "523705ca92dc704c",
    "predator-prey": "6dc598f09b1f9268",
}


def from_text(tmp_path, text):
    path = tmp_path / "mon scénario.yaml"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    return load_scenario(path)


@pytest.mark.parametrize("name", [*builtin_files(), "simple_adversary_v3", "3s5z-duel"])
def test_a_scenario_survives_being_stored(name):
    scenario = load_scenario(name)
    stored = scenario_from_dict(json.loads(json.dumps(scenario.to_dict())), "results")
    assert (stored, stored.fingerprint) == (scenario, scenario.fingerprint)


def test_the_fingerprints_that_checkpoints_record_do_not_change():
    assert {name: load_scenario(name).fingerprint for name in FINGERPRINTS} == FINGERPRINTS


def test_a_file_is_named_by_its_stem_and_known_by_its_rules(tmp_path):
    same = from_text(tmp_path, "family: spread\nlocal_ratio: 5e-1\ndescription:\n")
    assert (same.name, same.description) == ("mon scénario", "")
    assert same.fingerprint == load_scenario("spread", "reference").fingerprint
    assert from_text(tmp_path, "family: spread\nagents: 4").fingerprint != same.fingerprint
    wide = from_text(tmp_path, "name: 2027\nfamily: foraging\nsight: 10")
    assert (wide.name, wide.fingerprint) == ("2027", load_scenario("foraging").fingerprint)


@pytest.mark.parametrize(
    ("source", "builtin"),
    [
        ("SPREAD", "spread"),
        ("lbforaging:Foraging-10x10-3p-3f-v3", "foraging"),
        ("FORAGING-2S-10X10-3P-3F-V3", "foraging-partial"),
        ("pz-mpe-simple-spread-v3", "spread"),
        ("Simple_Spread_V3", "spread"),
        ("pettingzoo.mpe.simple_spread_v3", "spread"),
        ("mpe2.simple_tag_v4", "tag"),
        ("mpe/simple_tag-v3", "tag"),
        ("smaclite/MMM2-v0", "mmm2"),
        ("smaclite:smaclite/2s3z-v0", "2s3z"),
    ],
)
def test_an_id_of_a_built_in_game_becomes_that_built_in(source, builtin):
    assert load_scenario(source) == load_scenario(builtin)


@pytest.mark.parametrize(
    "name", ["Foraging-8x8-2p-2f-coop-v3", "Foraging-2s-15x15-4p-3f-v3", "Foraging-5x5-9p-1f-v3"]
)
def test_a_foraging_id_means_what_lbforaging_registers(name):
    import gymnasium
    import lbforaging  # noqa: F401 - registers the ids

    scenario, theirs = load_scenario(f"lbforaging:{name}".lower()), gymnasium.spec(name).kwargs
    rules = scenario.rules
    assert scenario.name == name
    assert theirs == {
        **rules.model_dump(include=set(theirs) - {"sight"}),
        "field_size": (rules.rows, rules.columns),
        "max_num_food": rules.foods,
        "sight": rules.reach,
        "max_episode_steps": rules.horizon,
        "force_coop": rules.coop,
        "grid_observation": False,
    }


def test_ids_beyond_the_registered_ones():
    rules = load_scenario("Foraging-3s-30x20-12p-9f-ind-pen-v3").rules
    assert (rules.rows, rules.columns, rules.players, rules.foods) == (30, 20, 12, 9)
    assert (rules.sight, rules.max_food_level, rules.penalty) == (3, 1, 0.1)
    listener = load_scenario("PZ-MPE-Simple-Speaker-Listener-v4")
    assert listener.rules.env == "mpe2.simple_speaker_listener_v4"
    assert load_scenario("pz-sisl-pursuit-v4").rules.env == "pettingzoo.sisl.pursuit_v4"
    assert load_scenario("RWARE:rware-tiny-2ag-v2").rules.foreign_code is None
    assert load_scenario("mine:Maze-v0").rules.foreign_code == "mine:Maze-v0"
    assert load_scenario("MMM-duel").spec.mirrored


def test_smaclite_files_are_read_for_a_file_but_never_for_stored_data(tmp_path):
    battle = load_scenario("2s3z").to_dict()
    keys = "groups attack_point terrain_preset ally_has_shields enemy_has_shields num_unit_types"
    fields = {key: battle[key] for key in [*keys.split(), "unit_type_ids", "name"]}
    path = tmp_path / "mine.json"
    path.write_text(json.dumps(fields | {"num_allied_units": 5, "num_enemy_units": 5}))
    assert load_scenario(path).fingerprint == load_scenario("2s3z").fingerprint
    assert from_text(tmp_path, "family: combat\nmap: mine.json\nduel: true").spec.mirrored
    with pytest.raises(ArenaError, match="map"):
        scenario_from_dict({"family": "combat", "map": str(path)}, tmp_path / "replay")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("sprad", "Did you mean 'spread'"),
        ("simple_sprad_v3", "Did you mean 'simple_spread_v4'"),
        ("simple_spread_v2", "Use 'simple_spread_v4'"),
        ("Foraging-8x8-2p-2f-v2", "End the id in '-v3'"),
        ("Foraging-grid-8x8-2p-2f-v3", "vector observations"),
        ("Foraging-8x8-999p-2f-v3", "players.*256"),
        ("smaclite/MMM3-v0", "Did you mean"),
        ("mmm2-duel", "half turn"),
        ("absent.yaml", "No such file"),
        ("", "Unknown scenario"),
    ],
)
def test_a_wrong_name_is_explained(source, message):
    with pytest.raises(ArenaError, match=message):
        load_scenario(source)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agents: 3", "'family' is missing"),
        ("family: sprad", "Did you mean 'spread'"),
        ("family: spread\nagent: 3", "Did you mean 'agents'"),
        ("family: spread\nagents: 3\nagents: 4", "appears twice"),
        ("family: spread\nagents: 0", "agents"),
        ("family: spread\nagents: true", "agents"),
        ("family: spread\nagents: 2.5", "agents"),
        ("family: spread\nagents: 1000000000", "agents.*256"),
        ("family: spread\nhorizon: 100001", "horizon.*100000"),
        ("family: spread\nlocal_ratio: .nan", "local_ratio"),
        ("family: spread\nformat: 2", "Upgrade"),
        ("family: spread\nname: ../elsewhere", "cannot be a path"),
        ("family: tag\nobstacles: 257", "obstacles.*256"),
        ("family: foraging\nrows: 2", "rows"),
        ("family: foraging\nrows: 3\ncolumns: 3\nplayers: 5", "half the field"),
        ("family: foraging\nmin_player_level: 3", "above max_player_level"),
        ("family: foraging\nmin_food_level: 4", "Raise max_food_level"),
        ("family: pettingzoo", "env"),
        ("family: pettingzoo\nenv: mpe2.simple_spread_v4\nkwargs: {N: 100000}", "limit of 256"),
        ("family: pettingzoo\nenv: mpe2.simple_v3\nkwargs: {render_mode: human}", "render_mode"),
    ],
)
def test_a_wrong_file_is_explained(tmp_path, text, message):
    with pytest.raises(ArenaError, match=rf"scénario\.yaml.*{message}"):
        from_text(tmp_path, text)


def test_a_wrong_engine_is_explained():
    with pytest.raises(ArenaError, match="Did you mean 'reference'"):
        load_scenario("spread", "refrence")


def test_a_scenario_file_is_found_in_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "five.yaml").write_text("family: spread\nagents: 5")
    assert load_scenario("~/five.yaml").rules.agents == 5

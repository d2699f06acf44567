"""A scenario runs code outside the known packages only when its user says so."""

import pickle
import sys

import pytest

from arena.errors import ArenaError
from arena.scenario import load_scenario, scenario_from_dict

CODE = """
from pathlib import Path
from tests.envs.toys import Race

Path(__file__).with_name("ran").touch()

def parallel_env():
    return Race(max_cycles={cycles})
"""


def write(folder, cycles=3, extra=""):
    folder.mkdir(exist_ok=True)
    (folder / "mine.py").write_text(CODE.format(cycles=cycles))
    (folder / "mine.yaml").write_text(f"family: pettingzoo\nenv: mine.py\n{extra}")
    return folder / "mine.yaml"


def test_code_runs_only_with_trust_which_travels_by_pickle_but_not_in_files(tmp_path):
    path = write(tmp_path)
    trusted = load_scenario(path, trust_code=True)
    stored = scenario_from_dict(trusted.to_dict(), "results")
    for scenario in (load_scenario(path), stored):
        with pytest.raises(ArenaError, match=r"mine\.py.*--trust-code"):
            scenario.make_env()
    assert not (tmp_path / "ran").exists()

    assert pickle.loads(pickle.dumps(trusted)).spec.horizon == 3
    assert load_scenario(stored, trust_code=True).spec.horizon == 3
    assert load_scenario(trusted, "reference").trusted
    assert (tmp_path / "ran").exists()


@pytest.mark.parametrize("key", ["trusted", "trust_code"])
def test_a_file_cannot_trust_itself(tmp_path, key):
    with pytest.raises(ArenaError, match=f"unknown key '{key}'"):
        load_scenario(write(tmp_path, extra=f"{key}: true"))


def test_files_of_one_name_are_two_games_and_moving_a_folder_keeps_the_fingerprint(tmp_path):
    first = load_scenario(write(tmp_path / "année 1", cycles=3), trust_code=True)
    second = load_scenario(write(tmp_path / "année 2", cycles=4), trust_code=True)
    assert (first.spec.horizon, second.spec.horizon) == (3, 4)
    assert first.fingerprint == second.fingerprint
    assert "folder" not in first.rules.model_dump()


@pytest.mark.parametrize(
    ("family", "env", "kwargs"),
    [
        ("pettingzoo", "builtins:dict", {}),
        ("pettingzoo", "mpe2.simple_v3:raw_env", {}),
        ("pettingzoo", "mpe2._mpe_utils.simple_env:os", {}),
        ("pettingzoo", "mpe2.simple_v3\n", {}),
        ("pettingzoo", "mpe2_other.simple_v3", {}),
        ("pettingzoo", "mpe2.simple_v3.py", {}),
        ("pettingzoo", "pettingzoo:make", {}),
        ("pettingzoo", "pettingzoo.atari.pong_v3", {"auto_rom_install_path": "some/folder"}),
        ("gymnasium", "lbforaging:register", {}),
        ("gymnasium", "lbforaging:CartPole-v1", {}),
        ("gymnasium", "lbforaging:Foraging-8x8-2p-2f-v3", {"sight": ["module:name"]}),
    ],
)
def test_a_known_package_is_no_route_to_other_code(family, env, kwargs):
    scenario = scenario_from_dict({"family": family, "env": env, "kwargs": kwargs}, "game.yaml")
    with pytest.raises(ArenaError, match="--trust-code"):
        scenario.make_env()


def test_a_known_environment_needs_no_trust_and_ignores_the_files_folder(tmp_path):
    path = tmp_path / "game.yaml"
    path.write_text("family: pettingzoo\nenv: mpe2.simple_adversary_v3\nkwargs: {N: 3}")
    scenario = load_scenario(path)
    assert len(scenario.spec.seats) == 4
    assert str(tmp_path) not in sys.path and str(tmp_path) not in str(scenario.to_dict())

"""Results are tied to a game's code, so that an edit never brings back old ones."""

import json
import sys
from functools import partial

import pytest

from arena import ArenaError, load_scenario, run_tournament
from arena.envs import code
from arena.scenario import Scenario
from tests import graphs
from tests.envs.turns import Harvest, HarvestEnv

FILES = {
    "game.yaml": "family: pettingzoo\nenv: game.py:Game\nreward: individual\n",
    "game.py": """
import json
from pathlib import Path

import numpy as np
from tests.envs.adapters.tables import Table

from parts import prizes

LEVEL = json.loads(Path(__file__).with_name("level.json").read_text())


class Game(Table):
    def __init__(self):
        super().__init__()
        self.max_cycles = 30

    def step(self, actions):
        self.streak = (self.time and self.streak) + sum(actions.values())
        self.pay = lambda moves: [(self.streak == 60) * 1 * prizes.prize() * LEVEL] * 2
        return super().step(actions)
""",
    "level.json": "1",
    "parts/__init__.py": "",
    "parts/prizes.py": "def prize():\n    from .deep import GOAL\n    return GOAL\n",
    "parts/deep.py": "GOAL = 1\n",
    "notes.py": "",
}
EDITS = [("game.py", "* 1 *", "* 5 *"), ("parts/deep.py", "1", "5"), ("level.json", "1", "5")]


def write(folder, files=FILES):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "game.yaml"


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def digests(file):
    return load_scenario(file).rules.code_digests()


@pytest.mark.parametrize(("name", "old", "new"), EDITS)
def test_a_rerun_sees_an_edit_that_random_play_would_miss(tmp_path, name, old, new):

    file = write(tmp_path)
    scenario = load_scenario(file, trust_code=True)
    policy = graphs.constant(tmp_path / "keen.onnx", scenario, [0, 9, 0], greedy=True)

    def rerun():
        out = tmp_path / "out"
        results = run_tournament(file, [policy], seeds=2, out=out, workers=1, trust_code=True)
        return results.leaderboard[0].mean_score, results.summary.new_episodes > 0

    assert [rerun(), rerun()] == [(1, True), (1, False)]
    edit(tmp_path / name, old, new)
    assert rerun() == (5, True)


def test_data_files_count_in_a_folder_that_the_code_names(tmp_path):
    text = 'MAPS = [HERE / folder / "first.json" for folder in ("easy", "hard")]'
    file = write(
        tmp_path, FILES | {"game.py": text, "easy/first.json": "1", "hard/first.json": "1"}
    )
    for folder in ("easy", "hard"):
        before = digests(file)
        edit(tmp_path / folder / "first.json", "1", "5")
        assert code.changed_code(before, digests(file)) == [f"{folder}/first.json"]


@pytest.mark.parametrize("place", ["env: ~/game.py:Game", "env: game.py:Game\nfolder: ~/"])
def test_a_game_may_lie_in_the_users_home(tmp_path, monkeypatch, place):
    monkeypatch.setenv("HOME", str(tmp_path))
    expected = digests(write(tmp_path))
    write(tmp_path, {"elsewhere/game.yaml": f"family: pettingzoo\n{place}"})
    assert digests("~/elsewhere/game.yaml") == expected


def test_comments_other_files_and_the_folders_place_do_not_count(tmp_path):
    before = digests(write(tmp_path / "here"))
    changes = {"notes.py": "x = 2", "parts/deep.py": "# The prize.\r\nGOAL   = 1\r\n"}
    assert digests(write(tmp_path / "there", FILES | changes)) == before


def test_reading_the_code_runs_none_of_it(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')"
    assert "parts.deep" in digests(write(tmp_path, FILES | {"parts/__init__.py": trap}))
    assert not (tmp_path / "ran").exists()


def test_two_games_may_have_modules_of_one_name(tmp_path):
    for goal in (1, 2, 1):
        file = write(tmp_path / str(goal), FILES | {"parts/deep.py": f"GOAL = {goal}"})
        load_scenario(file, trust_code=True).make_env()
        assert sys.modules["parts.prizes"].prize() == goal


def test_an_entry_point_in_a_string_is_followed(tmp_path):
    files = {"game.yaml": "family: gymnasium\nenv: ids:Game-v0", "ids.py": "r('parts.deep:Game')"}
    assert "parts.deep" in digests(write(tmp_path, FILES | files))


def test_an_upgraded_package_counts(tmp_path, monkeypatch):
    def installed(version):
        code._version.cache_clear()  # as in a new process
        metadata = f"Name: physics\nVersion: {version}\n"
        write(
            tmp_path / "site-packages", {"physics.py": "", "physics.dist-info/METADATA": metadata}
        )
        monkeypatch.syspath_prepend(tmp_path / "site-packages")
        return digests(write(tmp_path / "mine", FILES | {"parts/deep.py": "import physics"}))

    assert code.changed_code(installed("1.0"), installed("1.1")) == ["the version of physics"]
    known = load_scenario("pz-classic-hanabi-v5").rules.code_digests()
    assert {"the version of pettingzoo", "pettingzoo.classic.hanabi.hanabi"} <= known.keys()


SCRIPT = """
PRIZE = 1

class Env(HarvestEnv):
    def step(self, actions):
        feedback = super().step(actions)
        return feedback._replace(rewards=feedback.rewards * PRIZE + 1)

class Mine(Harvest):
    size: int = 1

    def make_env(self, engine):
        return Env(self)

rewards = 1
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("PRIZE = 1", "PRIZE = 2", True),
        ("+ 1", "+ 2", True),
        ("int = 1", "int = 2", True),
        ("rewards = 1", "rewards = 2", False),
        ("class Env", "\n\nclass Env", False),
    ],
)
def test_a_game_in_a_script_is_known_by_what_it_uses(old, new, counts):
    def made_by(script):
        names = {"__name__": "__main__", "Harvest": Harvest, "HarvestEnv": HarvestEnv}
        exec(script, names)
        return names["Mine"]().code_digests()

    assert (made_by(SCRIPT) != made_by(SCRIPT.replace(old, new))) == counts


def test_a_registered_game_is_known_by_its_modules_and_a_built_in_one_by_its_version():
    assert "tests.envs.turns" in Scenario("mine", Harvest()).rules.code_digests()
    assert load_scenario("spread").rules.code_digests() == {}


def test_a_run_does_not_go_on_after_an_edit_but_a_released_one_does(tmp_path):
    training = pytest.importorskip("arena_agents.training")
    file, run = write(tmp_path), tmp_path / "run"
    small = {"episodes": 4, "width": 8, "snapshots": 1}
    train = partial(training.train, out=run, steps=10**6, settings=small, pause=lambda steps: True)
    train(load_scenario(file, trust_code=True))
    plan = json.loads((run / "run.json").read_text())
    del plan["code"], plan["scenario"]["reward"], plan["scenario"]["winner"]
    (run / "run.json").write_text(json.dumps(plan))

    edit(file, "reward: individual\n", "")
    with pytest.warns(UserWarning, match="cannot be told"):
        train(load_scenario(file, trust_code=True))
    edit(tmp_path / "parts/deep.py", "1", "5")
    refusal = pytest.raises(ArenaError, match=r"code has since changed \(parts.deep\)")
    with pytest.warns(UserWarning, match="cannot be told"), refusal:
        train(load_scenario(file, trust_code=True))


@pytest.mark.parametrize("released", [False, True])
def test_a_sweep_trains_anew_after_an_edit(tmp_path, released):
    pytest.importorskip("torch")
    from arena_agents.runs import write_plan
    from arena_agents.studies.grid import plan_study

    def planned():
        return plan_study(tmp_path / "study.yaml", None, out=tmp_path, trust_code=True).runs[0]

    write(tmp_path, FILES | {"study.yaml": "scenarios: game.yaml\nseeds: 1\nconditions: {mappo:}"})
    first = planned()
    write_plan(first.folder, first.plan.model_copy(update={"code": None} if released else {}))
    assert planned().folder == first.folder
    edit(tmp_path / "parts/deep.py", "1", "5")
    assert planned().folder != first.folder

"""Files that the first release wrote or read. Never write them again."""

import json
import shutil
from pathlib import Path

import pytest

from arena import load_scenario, open_results, run_tournament
from arena.report.build import write_report
from arena.rollout import rollout, tally
from arena.tournament.store import FILE_NAME
from arena_agents.studies.grid import plan_study
from tests.tournament.test_store import holds

RELEASED = Path(__file__).parent / "released"
PRINTED = json.loads((RELEASED / "printed.json").read_text())


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "released")


def test_a_suite_with_groups_and_a_duel_opens_whole(folder):
    results, printed = open_results(folder), dict(PRINTED)
    for name, (rows, total) in printed.pop("stored").items():
        part = results.only(name)
        assert (len(part.episodes), part.episodes["score"].sum()) == (rows, pytest.approx(total))
        episode = part.find("median", entrant="a-1", partner="b-0")
        lineup = part.lineup(episode)
        steps = rollout(part.scenario.make_env(), lineup, range(len(lineup)), [episode["seed"]])
        assert tally(steps).lengths[0] == episode["length"]
    assert holds(results.to_dict() | {"out": None}, printed)
    assert (write_report(results, videos=False).parent / "overall.csv").exists()
    assert (folder / FILE_NAME).read_bytes() == (RELEASED / FILE_NAME).read_bytes()


def test_its_tournament_file_finds_every_episode_stored(folder, monkeypatch):
    # A script's episodes are kept for the release that played them.
    monkeypatch.setattr("arena.tournament.roster.version", lambda _: "0.1.0")
    stored = open_results(folder)
    for scenario in stored.scenario_names:
        for name in ("a-0", "a-1", "b-0", "b-1"):
            (run := folder / "runs" / scenario / name).mkdir(parents=True)
            (run / "policy.onnx").write_bytes(stored.only(scenario).policy(name).data)
    again = run_tournament(folder / "suite.yaml", out=folder, workers=1)
    assert again.summary.new_episodes == 0
    assert again.summary.settings == stored.summary.settings
    assert {group.name for group in again.summary.groups} >= {"a", "b"}
    assert open_results(folder, run=1).summary == stored.summary


def test_a_scenario_file_is_the_same_game():
    assert (
        load_scenario(RELEASED / "pair.yaml").fingerprint == PRINTED["scenarios"][0]["fingerprint"]
    )


def test_a_study_file_plans_the_same_runs(tmp_path):
    runs = plan_study(RELEASED / "study.yaml", out=tmp_path).runs
    assert len(runs) == 2 * 3 * 3
    assert {(run.scenario.name, run.plan.config.gamma == 0.9) for run in runs} == {
        ("spread", True),
        ("pair", False),
    }

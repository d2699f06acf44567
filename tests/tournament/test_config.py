import numpy as np
import pytest

import arena
from arena import ArenaError, run_tournament
from tests import graphs
from tests.tournament.players import Clumsy

SUITE = """\
scenarios: [spread, short.yaml]
entrants: [scripted, "runs/{scenario}/**/*.onnx"]
groups:
  even: runs/{scenario}/seed=[02]/policy.onnx
  odd:
    - runs/{scenario}/seed=1
    - third=runs/{scenario}/extra.onnx
seeds: 4
tolerance: 3e-1
"""
NUMBERS = ("seeds", "seed", "budget", "tolerance")


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "étude [1]"
    for scenario in ("spread", "short"):
        for seed in range(3):
            graphs.network(folder / f"runs/{scenario}/seed={seed}/policy.onnx", "spread", seed=seed)
        graphs.network(folder / f"runs/{scenario}/extra.onnx", "spread", seed=3)
    (folder / "short.yaml").write_text("family: spread\nhorizon: 5\n")
    return folder


def play(folder, text, **options):
    (folder / "cup.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    return run_tournament(folder / "cup.yaml", workers=1, **options)


def test_a_suite_of_groups(folder):
    results = play(folder, SUITE)
    assert results.scenario_names == ["spread", "short"]
    short = results.only("short")
    assert {row.name for row in short.leaderboard} == {
        "scripted",
        "seed-0",
        "seed-1",
        "seed-2",
        "third",
    }
    assert short.contest.leaderboards[0].tolerance == 0.3
    assert set(short.episodes["length"]) == {5}
    groups = {group.name: group for group in results.summary.groups}
    assert {name: group.runs for name, group in groups.items()} == {
        "scripted": 1,
        "even": 2,
        "odd": 2,
    }
    assert groups["scripted"].iqm.value == pytest.approx(1)
    assert "even, odd" in results.summary.notes[0]
    with pytest.raises(ArenaError, match="spread, short"):
        results.find()


def test_luck_that_all_entrants_share_does_not_widen_the_overall_intervals():
    suite = {"scenario": "spread", "groups": {"baseline": "scripted"}, "panel": "scripted"}
    results = run_tournament(suite, [Clumsy(0.15)], seeds=256, workers=1)
    best, worst = results.summary.groups
    assert best.iqm.low > worst.iqm.high
    own, other = (next(results.chunks(row.name, "scripted")) for row in results.leaderboard)
    lead = own["score"] - other["score"]
    errors = [row.paired_error for row in results.leaderboard]
    assert np.hypot(*errors) == pytest.approx(lead.std(ddof=1) / 16)


def test_a_battle_file_is_found_beside_the_tournament_file(folder):
    (folder / "battle.json").write_text("{}")
    with pytest.raises(ArenaError, match=r"étude .1./battle.json"):
        play(folder, "scenario: battle.json")


@pytest.mark.parametrize(
    ("subject", "options"),
    [
        ("spread", {"entrants": ["random"], "panel": ["scripted"], "engine": "reference"}),
        ({"scenario": "spread", "entrants": ["random", "scripted"]}, {"seed": np.int64(3)}),
    ],
)
def test_the_recorded_call_reproduces_the_tournament(subject, options):
    results = run_tournament(subject, seeds=2, workers=1, **options)
    assert eval(results.summary.command, {"arena": arena}).contest == results.contest


def test_a_home_and_a_capital_suffix_work_everywhere_in_a_file(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    (folder / "runs/spread/extra.onnx").rename(folder / "runs/spread/P.ONNX")
    text = """
        scenario: ~/short.yaml
        entrants: [~/runs/spread/*.onnx, named=~/runs/short/extra.onnx]
        groups: {all: "~/runs/{scenario}/seed=*/policy.onnx"}
        panel: ~/runs/spread/seed=0
    """
    results = play(folder, text, seeds=1, out="~/kept")
    assert {row.name for row in results.leaderboard} >= {"P", "named"}
    assert len(arena.open_results("~/kept").leaderboard) == 5
    assert "~/short.yaml" in results.summary.tournament_file


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("spread/seed=1/policy.onnx", {"policy"}),
        ("mine=spread/seed=1/policy.onnx", {"mine"}),
        ("a/b=spread/extra.onnx", {"a/b"}),
        ("./", {"short-extra", "spread-extra"}),
    ],
)
def test_a_file_and_the_command_line_read_an_entrant_alike(folder, monkeypatch, text, names):
    monkeypatch.chdir(folder / "runs")
    for arguments in (("spread", text), ({"scenario": "spread", "entrants": text},)):
        assert {row.name for row in run_tournament(*arguments, seeds=1).leaderboard} == names


def test_arguments_override_the_file(folder):
    results = play(folder, "scenario: spread\nentrants: random\nbudget: 9999\nseed: 3", seeds=2)
    assert results.episodes["seed"].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("scenario: spread\nentrant: random", "Did you mean 'entrants'"),
        ("entrants: random", "scenarios"),
        *((f"scenario: spread\n{key}: yes", f"{key}: expected a number") for key in NUMBERS),
        ("scenario: spread\nentrants: gone/*.onnx", "matches no .onnx file"),
        ("scenario: spread\nentrants: gone.onnx", "gone.onnx"),
        ("scenario: spread\ngroups: {a: random, b: random}", "in 'a' and in 'b'"),
        ("scenario: spread\ngroups: {a: []}", "is empty"),
        ("scenario: spread\ngroups: {a: runs}", "write the folder 'runs' as ./runs"),
        ("scenario: spread\nentrants: random\ngroups: {random: scripted}", "both a group"),
        ("scenarios: [spread, spread]", "two scenarios"),
        ("scenarios: [spread, tag]\nentrants: runs/spread/extra.onnx", "In 'tag'"),
        ("scenario: spread\ntrust_code: true", "unknown key"),
    ],
)
def test_mistakes_are_named(folder, text, message, monkeypatch):
    monkeypatch.chdir(folder)
    with pytest.raises(ArenaError, match=message):
        play(folder, text)

"""Resuming, extending, failing and reopening."""

import json
import resource
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from arena import ArenaError, open_results, run_tournament
from arena.extensions import MissingExtension
from arena.report.build import write_report
from arena.rollout import rollout, tally
from arena.tournament.store import FILE_NAME
from benchmarks import crashes
from tests import graphs
from tests.tournament.players import HANDS, Clumsy, always


@pytest.fixture
def out(tmp_path):
    return tmp_path / "résultats #1?"


def play(entrants, out, **options):
    return run_tournament("spread", entrants, out=out, workers=1, **options)


def sql(out, statement):
    with closing(sqlite3.connect(out / FILE_NAME)) as db, db:
        return db.execute(statement).fetchall()


def test_only_what_is_missing_is_played(nets, out):
    assert play(nets[:2], out, seeds=10, seed=5).summary.new_episodes == 4 * 10
    assert play(nets[:2], out, seeds=10, seed=5).summary.new_episodes == 0
    assert play(nets[:2], out, seeds=20).summary.new_episodes == 4 * 10
    extended = play(nets, out, seeds=20)
    assert extended.summary.new_episodes == 5 * 20
    assert extended.summary.contests == play(nets, None, seeds=20).summary.contests
    assert sql(out, "SELECT sum(stop - start), sum(steps) FROM blocks") == [(180, 180 * 25)]


def test_a_changed_file_is_played_anew_and_the_old_results_stay(nets, out):
    before = play(nets[:2], out, seeds=5)
    graphs.network(nets[0], "spread", seed=99)
    after = play(nets[:2], out, seeds=5)
    assert after.summary.new_episodes == 3 * 5
    assert open_results(out).summary == after.summary
    assert open_results(out, run=1).summary == before.summary
    assert play([f"renamed={nets[0]}", nets[1]], out, seeds=5).summary.new_episodes == 0


def test_objects_without_a_digest_never_share_results(out):
    first = play([always(1, "mine")], out, seeds=3)
    second = play([always(2, "mine")], out, seeds=3)
    assert first.leaderboard[0].mean_score != second.leaderboard[0].mean_score
    with pytest.raises(ArenaError, match="Python object"):
        open_results(out).policy("mine")


class Fragile(Clumsy):
    calls_left = 10**9

    def act(self, inputs, memory, wanted):
        self.calls_left -= 1
        outputs, memory = super().act(inputs, memory, wanted)
        return {"logits": outputs["logits"] * (1 if self.calls_left > 0 else np.nan)}, memory


def test_a_failure_midway_keeps_finished_episodes_and_gives_no_leaderboard(out):
    fragile = Fragile(0.5)
    fragile.calls_left = 60
    with pytest.raises(ArenaError, match=r"'clumsy-0.5' returned NaN"):
        play([fragile], out, seeds=40, batch=10)
    with pytest.raises(ArenaError, match="has not finished"):
        open_results(out)
    mended = play([Fragile(0.5)], out, seeds=40)
    assert mended.summary.new_episodes == 20
    with pytest.raises(ArenaError):
        play([fragile], out, seeds=50)
    assert "A later one has not finished" in open_results(out).summary.notes[0]


@pytest.mark.parametrize("scenario", ["spread", "tag", "2s3z-duel"])
def test_any_episode_replays_from_the_folder_alone(scenario, tmp_path, out):
    file = graphs.network(tmp_path / "net.onnx", scenario)
    run_tournament(scenario, [file, "scripted"], seeds=3, seed=7, out=out, workers=1)
    file.unlink()
    results = open_results(out)
    episodes, env = results.episodes, results.scenario.make_env()
    for episode in episodes[::5]:
        lineup = results.lineup(episode)
        replayed = tally(rollout(env, lineup, range(len(lineup)), [episode["seed"]]))
        assert lineup[episode["seat"]].name == episode["entrant"]
        assert replayed.returns[0, 1] == episode["return_1"]
        assert replayed.lengths[0] == episode["length"]
    leader = results.leaderboard[0]
    own = episodes[(episodes["entrant"] == leader.name) & (episodes["role"] == leader.role)]
    assert own["score"].mean() == pytest.approx(leader.mean_score)
    assert results.find("worst", leader.name)["score"] == own["score"].min()
    assert results.find(8, "net")["seed"] == 8
    with pytest.raises(ArenaError, match="No stored episode"):
        results.find(99)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA user_version = 3", "Upgrade"),
        ("PRAGMA application_id = 7", "no marl-arena results"),
        ("UPDATE runs SET summary = '{'", "damaged"),
        ("UPDATE blocks SET returns = x'00'", "damaged"),
        ("DELETE FROM blocks", "missing"),
    ],
)
def test_damaged_results_are_refused(statement, message, out):
    play(["random"], out, seeds=2)
    sql(out, statement)
    with pytest.raises(ArenaError, match=message):
        open_results(out).find()


def test_someone_elses_file_is_left_alone(out):
    out.mkdir()
    (out / FILE_NAME).write_text("precious " * 100)
    with pytest.raises(ArenaError, match="not a database"):
        play(["random"], out, seeds=2)
    assert (out / FILE_NAME).read_text() == "precious " * 100


def test_a_full_disk_loses_nothing_stored(nets, out):
    play(nets, out, seeds=20)
    limit = (out / FILE_NAME).stat().st_size + 8192
    command = [sys.executable, "-m", "arena", "tournament", "spread", *nets, "--out", out]
    full = subprocess.run(
        [*command, "--seeds", "300", "--workers", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert (full.returncode, full.stdout) == (2, "")
    assert "free space" in full.stderr
    assert "Traceback" not in full.stderr
    assert play(nets, out, seeds=20).summary.new_episodes == 0


def test_two_processes_and_a_kill_do_no_harm(nets, tmp_path, out):
    arguments = ["tournament", "spread", *nets, "--seeds", 3000, "--workers", 1]
    play(nets, tmp_path / "calm", seeds=3000)
    with crashes.running("arena", *arguments, "--out", out) as other:
        with crashes.running("arena", *arguments, "--out", out):
            crashes.wait_for(lambda: crashes.count(out, "blocks"))
        assert other.wait() == 0
    assert crashes.same(tmp_path / "calm", out)


def test_changed_code_is_another_game_and_a_report_never_runs_it(tmp_path, out):
    (tmp_path / "own.yaml").write_text("family: pettingzoo\nenv: own.py:make\n")
    source = """
from pathlib import Path
from mpe2.simple_spread_v4 import parallel_env

def make():
    Path({mark!r}).touch()
    return parallel_env(max_cycles=2, local_ratio={ratio})
"""
    mark = tmp_path / "ran"
    for ratio in (0.5, 0.25):
        (tmp_path / "own.py").write_text(source.format(mark=str(mark), ratio=ratio))
        options = ["--seeds", "2", "--workers", "1", "--trust-code", "--out", out]
        command = ["-m", "arena", "tournament", tmp_path / "own.yaml", "random", *options]
        subprocess.run([sys.executable, *command], check=True, capture_output=True)
        assert open_results(out).summary.new_episodes == 2
    again = run_tournament(tmp_path / "own.yaml", "random", seeds=2, trust_code=True, out=out)
    assert again.summary.new_episodes == 0
    mark.unlink()
    assert "--trust-code" in write_report(open_results(out)).read_text(encoding="utf-8")
    assert len(open_results(out).episodes) == 2
    assert not mark.exists()


def test_results_in_format_1_still_open():
    """The folder was written by the first release. Never write it again."""
    results = open_results(Path(__file__).parent / "format-1")
    episodes, row = results.episodes, results.leaderboard[-1]
    own = episodes[(episodes["entrant"] == row.name) & (episodes["role"] == row.role)]
    assert (len(episodes), row.role) == (32, "agent")
    assert own["score"].mean() == pytest.approx(row.mean_score)
    assert results.policy("net").roles(results.scenario.spec) == ["adversary", "agent"]


def holds(now, before):
    """Whether `now` has all that `before` had. Keys may have been added."""
    if isinstance(before, dict):
        return all(holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return all(holds(*pair) for pair in zip(now, before, strict=True))
    return now == before


def test_an_adaptive_run_of_the_first_release_opens_as_it_was_and_is_extended(
    tmp_path, out, monkeypatch
):
    """The first release wrote the folder, and printed.json. Never write them again."""
    shutil.copytree(Path(__file__).parent / "format-1-adaptive", out)
    printed, stored = json.loads((out / "printed.json").read_text()), (out / FILE_NAME).read_bytes()
    results = open_results(out)
    assert len(results.episodes) == printed.pop("episode_rows")
    assert results.episodes["score"].sum() == printed.pop("episode_sum")
    assert holds(results.to_dict() | {"out": None}, printed)
    assert "≈" in write_report(results, videos=False).read_text(encoding="utf-8")
    assert (out / FILE_NAME).read_bytes() == stored

    # A script's episodes are kept for the release that played them.
    monkeypatch.setattr("arena.tournament.roster.version", lambda _: "0.1.0")
    entrants = [results.policy(name) for name in ("a", "b", "scripted")]
    options = {"out": out, "workers": 1}
    assert run_tournament(results.scenario, entrants, seeds=64, **options).summary.new_episodes == 0
    extended = run_tournament(results.scenario, [*entrants, "random"], **options)
    assert 0 < extended.summary.new_episodes < extended.contest.episodes
    assert open_results(out, run=1).summary == results.summary


def test_results_of_a_game_that_is_not_installed_show_everything_and_name_it(out):
    played = run_tournament(HANDS, ["random", always(0, "rock")], seeds=4, out=out, workers=1)
    results = open_results(out)
    assert results.leaderboard == played.leaderboard
    assert len(results.episodes) == len(played.episodes)
    assert "'hands' is an extension that is not installed" in results.summary.notes[0]
    assert "unknown family" in write_report(results).read_text(encoding="utf-8")
    with pytest.raises(MissingExtension, match="hands"):
        results.lineup(results.find())


def test_an_entrant_that_exits_is_named(out):
    class Quitter(Clumsy):
        def act(self, *arguments):
            sys.exit(0)

    with pytest.raises(ArenaError, match=r"'clumsy-0' failed.*sys.exit"):
        play([Quitter(0)], out, seeds=2)

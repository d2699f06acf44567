"""The zoo's held-out partners, and a run's history."""

import csv
import json
import sys
from pathlib import Path

import pytest

from arena import ArenaError, load_policy, open_results, run_tournament
from arena.cli import main
from arena.report.history import histories
from arena.report.leaderboard import leaderboard_texts
from tests import graphs


@pytest.fixture
def held_out(tmp_path, monkeypatch):
    """Three partners in a zoo of its own. One has been retrained since its figure was recorded."""
    monkeypatch.setattr(
        "arena.tournament.held_out.zoo_folders", lambda scenario, exact=False: [tmp_path]
    )
    files = [
        graphs.network(tmp_path / f"strangers/{name}.onnx", "foraging", seed=seed)
        for seed, name in enumerate("xyz")
    ]
    digests = {file.stem: load_policy(file).digest for file in files}
    partners = {
        name: {"digest": digest, "score": score, "by": "a test"}
        for (name, digest), score in zip(
            (digests | {"z": "old"}).items(), (0.5, 0.8, 1), strict=True
        )
    }
    (tmp_path / "strangers/best.json").write_text(json.dumps({"format": 1, "partners": partners}))
    return digests


def test_scores_are_also_shares_of_the_best_known_and_familiar_partners_are_marked(
    held_out, tmp_path
):
    met = {"renamed": held_out["y"], "x": "another file", "scripted": "scripted"}
    pupil = graphs.network(tmp_path / "pupil.onnx", "foraging", seed=9, trained_with=met)
    results = run_tournament("foraging", [pupil, "scripted"], panel="strangers", seeds=8, workers=1)
    (text,) = leaderboard_texts(results.summary)
    script, learner = text.board.standings
    x, y, _ = text.board.cross_play[0]
    assert (text.board.panel, text.board.best_responses) == (["x", "y", "z"], [0.5, 0.8, None])
    assert script.share_of_best == pytest.approx((x / 0.5 + y / 0.8) / 2)
    assert text.shares().rows[0] == ["scripted", f"{x / 0.5:.1%}", f"{y / 0.8:.1%}"]
    assert [text.cell_mark(learner, name) for name in "xyz"] == ["", "§", ""]
    assert {each.name: each.trained_with for each in results.contest.players}["pupil"] == (
        "scripted",
        "y",
    )
    assert "trained with" in text.cross_play().caption


def test_a_folder_of_that_name_is_never_mistaken_for_them(held_out, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ArenaError, match="both a folder"):
        run_tournament("foraging", "random", panel="strangers")


def test_a_game_without_them_says_so():
    with pytest.raises(ArenaError, match="no held-out partners for 'meetup'"):
        run_tournament("meetup", "random", panel="strangers")


def test_follow_ranks_each_new_snapshot_and_draws_the_history(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pending = [2000, 900, 100]

    def train(seconds):
        if not pending:
            raise KeyboardInterrupt
        for steps in [pending.pop() for _ in range(min(len(pending), 2))]:
            graphs.network(
                Path(f"runs/a/snapshots/a-{steps}.onnx"), "spread", seed=steps, steps=steps
            )

    monkeypatch.setattr("arena.tournament.following.sleep", train)
    line = "arena tournament spread runs/a --panel random --follow --seeds 4 --workers 1 --out cup"
    monkeypatch.setattr(sys, "argv", line.split())
    with pytest.raises(SystemExit):
        main()
    results = open_results("cup", run=2)
    assert results.summary.new_episodes == 2 * 4
    (run,) = histories(*leaderboard_texts(results.summary)).values()
    assert [steps for steps, _ in run] == [100, 900, 2000]
    with Path("cup/report/history.csv").open() as file:
        assert [float(row["mean_score"]) for row in csv.DictReader(file)] == [
            row.mean_score for _, row in run
        ]
    assert 'id="history-1"' in Path("cup/report/index.html").read_text(encoding="utf-8")


def test_scripts_that_an_entrant_trained_with_are_marked():
    panel = ["scripted-slow", "people", "random"]
    results = run_tournament("overcooked-ring", ["fcp"], panel=panel, seeds=2, workers=1)
    (entrant,) = (player for player in results.contest.players if player.entered)
    assert entrant.trained_with == ("people", "scripted-slow")

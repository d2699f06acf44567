"""The manual's examples run as they are written."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

from arena import run_tournament
from tests import graphs

DOCS = Path(__file__).parents[2] / "docs"


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_python_and_sql_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example("tournaments.md", "python"), {})
    assert "('random', 3, 3)" in capsys.readouterr().out
    with closing(sqlite3.connect("results/mine/results.sqlite")) as db:
        assert len(db.execute(example("tournaments.md", "sql")).fetchall()) == 9


def test_the_suite_example(tmp_path):
    (tmp_path / "suite.yaml").write_text(example("tournaments.md", "yaml"))
    (tmp_path / "my-game.yaml").write_text("family: meetup")
    for scenario in ("spread", "foraging", tmp_path / "my-game.yaml"):
        for seed, run in enumerate(["mappo-1", "mappo-2", "atom-1"]):
            folder = tmp_path / "runs" / Path(scenario).stem / run
            graphs.network(folder / "policy.onnx", scenario, seed=seed)
    results = run_tournament(tmp_path / "suite.yaml", seeds=2, workers=1)
    assert {row.name for row in results.leaderboard} >= {"mappo-1", "mappo-2", "atom-1"}
    assert {group.name: group.runs for group in results.summary.groups}["mappo"] == 2

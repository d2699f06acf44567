import json
import sys

import numpy as np
import pytest

from arena.cli import main
from tests import graphs


@pytest.fixture
def arena(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder; return its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["arena", *line.split()])
        with pytest.raises(SystemExit) as ending:
            main()
        return ending.value.code, *capsys.readouterr()

    return run


def test_evaluate(arena):
    status, out, _ = arena("evaluate 2s3z random --episodes 4 --json")
    assert (status, json.loads(out)["win_rate"]) == (0, 0)
    assert json.loads(out).keys() >= {
        "episodes",
        "env_steps",
        "play_seconds",
        "mean_return",
        "stderr",
    }
    assert "adversary (scripted)" in arena("evaluate tag scripted --episodes 4")[1]
    assert json.loads(arena("evaluate spread random --episodes 1 --json")[1])["stderr"] is None


def test_options_override_a_tournament_file_even_with_their_defaults(arena, tmp_path):
    (tmp_path / "cup.yaml").write_text("{scenario: spread, engine: reference, accuracy: true}")

    def played(options):
        result = json.loads(arena(f"tournament cup.yaml random --seeds 1 --json {options}")[1])
        return result["scenarios"][0]["engine"], result["settings"]["accuracy"]

    assert played("") == ("reference", True)
    assert played("--engine kernel --no-accuracy") == ("kernel", False)


def test_tournament_prints_one_json_object(arena):
    status, out, _ = arena("tournament spread random scripted --seeds 16 --workers 1 --json")
    result = json.loads(out)
    assert (status, result["episodes"], result["env_steps"]) == (0, 64, 1600)
    assert result["play_seconds"] > 0
    best = {"name": "scripted", "role": "agent", "rank": 1, "rank_low": 1, "rank_high": 1}
    assert result["leaderboard"][0].items() >= best.items()
    assert result["leaderboard"][0].keys() >= {"mu", "sigma", "mean_score"}


def test_each_tournament_gets_a_new_folder_unless_one_is_named(arena):
    line = "tournament spread random --seeds 2 --workers 1"
    assert arena(line)[1].endswith("arena report results/spread\n")
    assert arena(line)[1].endswith("arena report results/spread-2\n")
    assert "2 were already stored" in arena(f"{line} --out results/spread")[1]


def test_report_names_the_command_that_reproduces_it(arena, tmp_path):
    line = "tournament spread random --seeds 2 --workers 1 --out cup"
    arena(line)
    assert arena("report cup --no-videos")[:2] == (0, "cup/report/index.html\n")
    assert f"arena {line}" in (tmp_path / "cup/report/index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tournament spraed", "Did you mean 'spread'"),
        ("tournament spread nan.onnx random", "'nan' returned NaN"),
        ("tournament spread random random", "Two entrants are named"),
        ("tournament spread random --out nan.onnx", "Cannot write"),
        ("evaluate spread gone.onnx", "gone.onnx"),
        ("report nowhere", "no tournament results"),
    ],
)
def test_mistakes_end_with_status_2_and_write_nothing(arena, tmp_path, line, message):
    graphs.constant(tmp_path / "nan.onnx", "spread", np.nan)
    status, out, error = arena(line)
    assert (status, out) == (2, "")
    assert message in error
    assert [path.name for path in tmp_path.iterdir()] == ["nan.onnx"]

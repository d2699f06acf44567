"""Each main job, once, through the installed command and without torch.

`make oldest` runs these on the oldest dependencies that the package allows.
"""

import json

import pytest
from typer.main import get_command
from typer.testing import CliRunner

import arena
from arena.cli import app


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_every_command_has_help(command):
    assert "Usage" in run(*command.split(), "--help")


def test_a_tournament_is_played_reported_and_replayed(tmp_path):
    run("tournament", "spread", "mappo-am", "random", "--seeds", 40, "--out", tmp_path)
    assert [row.name for row in arena.open_results(tmp_path).leaderboard] == ["mappo-am", "random"]
    run("report", tmp_path)
    assert "<video" in (tmp_path / "report" / "index.html").read_text("utf-8")


@pytest.mark.parametrize("scenario", ["spread", "foraging"])
def test_the_reference_packages_play(scenario):
    def mean_return(entrant):
        arguments = scenario, entrant, "--engine", "reference", "--episodes", 4, "--json"
        return json.loads(run("evaluate", *arguments))["mean_return"]

    assert mean_return("mappo") > mean_return("random")


@pytest.mark.parametrize("suffix", [".png", ".gif"])
def test_an_episode_is_saved(suffix, tmp_path):
    run("watch", "foraging", "mappo-am", "--save", tmp_path / f"episode{suffix}")
    assert (tmp_path / f"episode{suffix}").read_bytes().startswith((b"\x89PNG", b"GIF89a"))

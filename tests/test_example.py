"""The example package, installed as a user would, works with every part of the arena."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arena
from arena.report.build import write_report
from tests.manual import blocks, run_commands

EXAMPLE = Path(__file__).parents[1] / "examples" / "two-doors"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Where the manual's commands were run, with the package installed for them alone."""
    folder = tmp_path_factory.mktemp("example")
    source = shutil.copytree(EXAMPLE, folder / "source")  # building leaves files behind
    install = ["pip", "install", "-q", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", *install, source], cwd=folder, check=True)
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    run_commands(blocks("extending.md", "sh"), folder, environment)
    return folder


def test_its_actor_learns_its_game_and_is_ranked_reported_and_filmed(folder):
    card = arena.load_policy(folder / "runs/gated/gated.onnx").card
    assert (card.scenario, card.hyperparameters["gated_layers"]) == ("two-doors", 1)
    page = (folder / "results/doors/report/index.html").read_text("utf-8")
    assert "gated" in page and "<video" in page
    assert b"ftyp" in (folder / "doors.mp4").read_bytes()[:16]


def test_its_results_show_their_figures_where_it_is_not_installed(folder, tmp_path):
    results = arena.open_results(folder / "results/doors")
    scores = {row.name: row.self_play for row in results.leaderboard}
    assert scores["gated"] > 8 > 1 > scores["random"]
    page = write_report(results, tmp_path).read_text("utf-8")
    assert "gated" in page and "unknown family" in page and "<video" not in page


def test_a_script_can_register_the_game_instead(tmp_path):
    script = blocks("extending.md", "python")[-1]
    environment = os.environ | {"PYTHONPATH": str(EXAMPLE), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert printed.split() == [b"scripted", b"random"]

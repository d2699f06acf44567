"""Environments that the code knows nothing about go through training, a tournament and video."""

import json

import imageio.v3 as iio
import pytest
import yaml
from typer.testing import CliRunner

from arena.cli import app
from tests.envs.games import TOYS

GAMES = {
    "speaker and listener": {"env": "mpe2.simple_speaker_listener_v4", "horizon": 4},
    "adversary": {"env": "mpe2.simple_adversary_v3", "kwargs": {"max_cycles": 4}},
    "turns": {"env": "pettingzoo.classic.tictactoe_v3", "kwargs": {"screen_height": 100}},
    "race": {"env": str(TOYS), "kwargs": {"wind": 0.1}},
}


def arena(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.mark.parametrize("name", GAMES)
def test_train_tournament_and_video(name, tmp_path):
    pytest.importorskip("torch")
    scenario, video = tmp_path / f"{name}.yaml", tmp_path / "episode.gif"
    scenario.write_text(yaml.safe_dump({"family": "pettingzoo"} | GAMES[name]))
    trust = ["--trust-code"] if name == "race" else []

    run = ["--steps", 200, "--set", "episodes=16", "--out", tmp_path / "run"]
    policy = arena("train", scenario, *run, *trust).splitlines()[-1]
    contest = ["--seeds", 8, "--workers", 1, "--out", tmp_path / "results", "--json"]
    results = json.loads(arena("tournament", scenario, policy, "random", *contest, *trust))
    assert len({row["name"] for row in results["leaderboard"]}) == 2
    assert results["env_steps"] >= 4 * results["episodes"] > 0

    arena("watch", scenario, policy, "--save", video, *trust)
    frames = iio.imread(video, index=None)
    assert len(frames) > 1 and (frames[0] != frames[-1]).any()

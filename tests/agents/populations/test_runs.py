"""Whole runs, all of one small architecture, so that it is traced only once."""

import json

import pytest
import torch
from typer.testing import CliRunner

import arena
from arena.cli import app
from arena.errors import ArenaError
from arena.policies.function import FunctionPolicy
from arena.policies.zoo import zoo
from arena_agents import exploit, runs, train
from arena_agents.populations.start import load_start
from tests.agents.toys import make_trainer, play

SMALL = {"width": 16, "episodes": 16, "horizon": 5, "minibatches": 2, "precision": "float32"}
ROCK = FunctionPolicy(lambda obs: obs[:, 0].astype(int) * 0, "rock", batched=True)


def run(out, algo="mappo", steps=320, settings=(), **options):
    settings = SMALL | {"snapshots": 1} | dict(settings)
    return train("roshambo", algo, steps=steps, out=out, settings=settings, workers=1, **options)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """A policy that has learnt to beat rock."""
    folder = tmp_path_factory.mktemp("runs") / "paper"
    return run(folder, steps=1600, settings={"learning_rate": 0.02}, pool=[ROCK])


def test_a_league_resumes_exactly_with_its_members_and_its_sampler(tmp_path):
    settings = {"snapshots": 3, "exploiters": 1, "exploiter_steps": 80, "pool": "scripted"}
    whole = arena.load_policy(run(tmp_path / "whole", "league", 720, settings))
    run(tmp_path / "cut", "league", 720, settings, pause=lambda steps: steps >= 400)
    resumed = arena.load_policy(run(tmp_path / "cut", "league", 720, settings))
    assert resumed.digest == whole.digest
    assert list(whole.card.trained_with) == ["scripted", "self1", "exploiter0", "self2"]
    first = arena.load_policy(next(iter(runs.list_snapshots(tmp_path / "whole").values())))
    exploiter = arena.load_policy(tmp_path / "whole/exploiters/exploiter0/exploiter0.onnx")
    assert list(exploiter.card.trained_with.values()) == ["scripted", first.digest]


def test_fcp_trains_its_partners_and_then_a_policy_for_them(tmp_path):
    settings = {"population_size": 2, "population_steps": 160}
    card = arena.load_policy(run(tmp_path, "fcp", 160, settings)).card
    partners = [arena.load_policy(path) for path in tmp_path.glob("population/*/snapshots/*")]
    assert len({each.card.seed for each in partners}) == 2
    assert set(card.trained_with.values()) == {"habits", *(each.digest for each in partners)}


def test_a_run_starts_from_a_folder_or_a_file_and_its_card_holds_no_path(paper, tmp_path):
    still = {"learning_rate": 1e-9, "pool": str(paper)}
    for name, init in (("folder", paper.parent), ("file", paper)):
        path = run(tmp_path / name, steps=80, settings=still, init=init)
        policy, start = arena.load_policy(path), arena.load_policy(paper)
        assert policy.card.started_from == {"paper": start.digest}
        assert policy.card.trained_with == {"rock": None, "paper": start.digest}
        assert str(paper.parent.parent).encode() not in path.read_bytes()
        weights = [
            load_start(each, arena.load_scenario("roshambo")).weights for each in (path, paper)
        ]
        torch.testing.assert_close(*weights)
    with pytest.raises(ArenaError, match="another run, with init"):
        run(tmp_path / "file", steps=80, settings=still)


def test_a_start_may_gain_a_history_and_a_model_and_still_plays_the_same(paper):
    start = load_start(paper, arena.load_scenario("roshambo"))
    trainer = make_trainer("roshambo", "adaptive", **SMALL)
    trainer.start_from(start.fill)
    episodes = play(trainer)
    assert (episodes.actions[:, 0][episodes.own[:, 0]][::5] == 1).float().mean() > 0.9


def test_a_start_that_does_not_fit_is_refused_before_anything_is_written(paper, tmp_path):
    with pytest.raises(ArenaError, match="other networks"):
        run(tmp_path / "run", settings={"width": 32}, init=paper)
    with pytest.raises(ArenaError, match="not made by `arena train`"):
        run(tmp_path / "run", init="scripted")
    assert not (tmp_path / "run").exists()


def test_weights_are_read_back_from_a_released_file_with_a_network_for_each_role():
    start = load_start(zoo("tag")["mappo"], arena.load_scenario("tag"))
    chaser, runner = start.weights["actor.head.weight.copies"]
    assert not chaser.equal(runner)


def test_exploit_finds_what_beats_a_policy(paper, tmp_path):
    settings = {"learning_rate": 0.03, "entropy": 0.3, "snapshots": 1}
    result = exploit("roshambo", paper, steps=2400, episodes=50, out=tmp_path, settings=settings)
    assert (result.started_from, result.baseline, result.steps) == ("paper", "paper", 2400)
    assert abs(result.baseline_score) < 5 and result.gain - result.margin > 50

    changes = [f"--set={key}={value}" for key, value in settings.items()]
    command = ["exploit", "roshambo", str(paper), "--steps=2400", "--episodes=50", *changes]
    again = CliRunner().invoke(app, [*command, f"--out={tmp_path}", "--json"])
    assert json.loads(again.stdout)["gain"] == result.gain

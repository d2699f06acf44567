import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

import arena
from arena.cli import app
from arena.errors import ArenaError
from arena.scenario import load_scenario
from arena.view import record
from arena.view.play.boards import boards_folder
from arena.view.recording.replay import save_replay
from arena_agents import clone
from arena_agents.cloning import imitation
from arena_agents.cloning.recordings import read_decisions
from arena_agents.cloning.waiting import Waiting, WithoutRepeats, waiting_action
from arena_agents.config import make_config
from arena_agents.populations.start import load_start
from tests.agents.toys import CUES, cue

QUICK = {"updates": 100, "width": 16, "batch_size": 32, "learning_rate": 2e-2}


def answers(steps=600):
    """Arrays in which both seats answer their cues."""
    cues = np.random.default_rng(0).integers(3, size=(steps, 2))
    own = np.eye(3)[cues]
    return {"obs": np.concatenate([own, own[:, ::-1]], axis=-1), "actions": cues}


@pytest.fixture
def unwritten(monkeypatch):
    monkeypatch.setattr(imitation, "export", lambda *_, **__: None)


def test_the_clone_of_one_seat_plays_any_and_a_run_can_start_from_it(tmp_path, monkeypatch):
    monkeypatch.setattr(imitation, "waiting_action", lambda *_: 0)  # the harder file to read back
    arrays = answers() | {"active": np.tile([True, False], (600, 1))}
    arrays["actions"][:, 1] = 0
    result = clone(cue(), arrays, tmp_path / "me.onnx", settings=QUICK | {"credit": "mine"})
    assert (result.decisions, result.held_out, result.accuracy) == (600, 50, 1)
    assert result.baseline_accuracy < 0.5
    assert result.baseline_loss == pytest.approx(np.log(3), abs=0.05)
    policy = arena.load_policy(result.path, cue())
    assert policy.card.hyperparameters["credit"] == "mine"
    assert arena.evaluate(cue(horizon=1), policy, episodes=50).mean_return > 0.95 * 2
    assert load_start(policy, cue()).config.width == 16


def test_the_figures_come_from_play_that_was_not_learnt(unwritten):
    """Each stretch has an observation of its own and an action at random: only memory helps."""
    random = np.random.default_rng(0)
    obs, actions = random.normal(size=(80, 2, 6)), random.integers(3, size=(80, 2))
    arrays = {"obs": obs.repeat(50, axis=0), "actions": actions.repeat(50, axis=0)}
    settings = QUICK | {"width": 64, "held_out": 0.25}
    assert clone(cue(), arrays, "unused.onnx", settings=settings).accuracy < 0.55


def test_continuous_actions_are_cloned(unwritten):
    arrays = answers()
    arrays["actions"] = CUES[arrays["actions"]][..., None]
    result = clone(cue(continuous=True), arrays, "unused.onnx", settings=QUICK)
    assert result.accuracy > 0.95 and result.baseline_accuracy == 0


@pytest.mark.parametrize(("haste", "waits"), [(1, 0.5), (3, 0.25)])
def test_a_waiting_clone_prefers_likely_moves_and_repeats_none_that_did_nothing(haste, waits):
    def network(obs, seat):
        return {"logits": torch.tensor([[0.1, 0.5, 0.4]]).log() + 7}

    player = WithoutRepeats(
        network, torch.tensor([0]), 3, Waiting(action=1, sharpness=2, haste=haste)
    )
    state = torch.zeros(1, 4)
    # What it sees, what it did last, and then the first move's share of the two.
    for seen, last, share in [(1, -1, 1 / 17), (1, 2, 1), (1, 1, 1), (2, 0, 1 / 17), (2, 0, 0)]:
        outputs = player(torch.tensor([[float(seen)]]), None, torch.tensor([last]), state)
        expected = [(1 - waits) * share, waits, (1 - waits) * (1 - share)]
        assert outputs["logits"].softmax(dim=1)[0].tolist() == pytest.approx(expected, abs=1e-5)
        state = outputs["next_state"]


def test_only_a_player_who_mostly_stays_put_is_taken_to_wait():
    def found(scenario, *taken):
        return waiting_action(
            make_config({}).team(load_scenario(scenario).spec), torch.tensor(taken)
        )

    assert found("overcooked-ring", 4, 4, 0, 1, 5) == 4
    assert found("overcooked-ring", 4, 4, 0, 0, 0) is None
    assert found("roshambo", 0, 0, 0, 1) is None


def test_replays_give_the_persons_seat_or_an_entrants_or_all(tmp_path, monkeypatch, unwritten):
    monkeypatch.setenv("MARL_ARENA_HOME", str(tmp_path))
    spread = load_scenario("spread")
    episode = replace(record(spread, "random"), names=("a", "b", "a"))
    folder = boards_folder("Ada", spread)
    for name in "123":
        save_replay([replace(episode, person=1)], folder / f"{name}.replay")

    def seats(source, entrant=None):
        return np.bincount(read_decisions(spread, [source], entrant, np.arange(18)).seat).tolist()

    assert seats(episode) == [25, 25, 25]
    assert seats(episode, "a") == [25, 0, 25]
    assert seats("player:ada") == seats(tmp_path) == [0, 75]
    command = ["clone", "spread", "player:Ada", "--out", "me.onnx", "--set", "updates=1"]
    assert "Of 75 decisions, 25 were held out" in CliRunner().invoke(app, command).stdout
    assert json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["held_out"] == 25
    with pytest.raises(ArenaError, match="no play by 'c'"):
        seats(episode, "c")
    with pytest.raises(ArenaError, match="'Bo' has no boards"):
        seats("player:Bo")
    with pytest.raises(ArenaError, match="a game of spread"):
        clone("tag", episode, "unused.onnx")


def test_another_kitchen_of_the_same_size_is_refused():
    env = load_scenario("overcooked-forced").make_env()
    env.reset(np.arange(2))
    arrays = {"obs": env.observe().obs.reshape(2, 2, 5, 5, 26), "actions": np.zeros((2, 2))}
    with pytest.raises(ArenaError, match="another map"):
        clone("overcooked-ring", arrays, "unused.onnx")


@pytest.mark.parametrize(
    ("changes", "settings", "cause"),
    [
        ({"obs": np.zeros((600, 2, 5))}, {}, r"obs has the shape \[600, 2, 5\], not \[600, 2, 6\]"),
        ({"obs": np.full((600, 2, 6), np.nan)}, {}, "NaN"),
        ({"actions": np.full((600, 2), 3)}, {}, "cannot take action 3 in step 0"),
        ({"actions": np.full((600, 2), 0.5)}, {}, "cannot take action 0.5"),
        ({"actions": np.full((600, 2), None)}, {}, "not a file of plain arrays"),
        ({"actve": np.ones((600, 2))}, {}, "Did you mean 'active'"),
        (answers(100), {}, "too little play"),
        ({}, {"actor": "gru"}, "cannot remember"),
        ({}, {"epochs": 3}, "unknown key 'epochs'"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(tmp_path, changes, settings, cause):
    np.savez(tmp_path / "play.npz", **answers() | changes)
    with pytest.raises(ArenaError, match=cause):
        clone(cue(), tmp_path / "play.npz", tmp_path / "me.onnx", settings=settings)
    assert not (tmp_path / "me.onnx").exists()

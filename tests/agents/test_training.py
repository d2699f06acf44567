import ctypes
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from threadpoolctl import threadpool_info
from typer.testing import CliRunner

import arena
from arena.cli import app
from arena.errors import ArenaError
from arena.games.particles.rules import Spread
from arena.policies.zoo import zoo
from arena_agents import export_run, runs, train, training
from arena_agents.config import REGISTRIES, Config
from arena_agents.metrics import METRICS_FILE, MetricsLog, read_metrics
from arena_agents.presets import PRESETS
from arena_agents.trainer import Trainer

SMALL = {"episodes": 8, "width": 16, "snapshots": 2, "updates": 2}


def run(out, scenario="spread", algo="mappo", steps=800, seed=0, **settings):
    return train(scenario, algo, steps=steps, seed=seed, out=out, settings=SMALL | settings)


def test_a_run_leaves_a_policy_snapshots_and_logs(tmp_path):
    policy = arena.load_policy(run(tmp_path / "first", seed=3), "spread")
    card = policy.card
    assert (policy.name, card.algorithm, card.seed, card.steps) == ("first", "mappo", 3, 800)
    assert card.hyperparameters["width"] == 16
    snapshots = sorted(path.name for path in (tmp_path / "first/snapshots").iterdir())
    assert snapshots == ["first-400.onnx", "first-800.onnx"]
    logs = EventAccumulator(str(tmp_path / "first/tensorboard")).Reload()
    assert [event.step for event in logs.Scalars("episode/return")] == [200, 400, 600, 800]
    assert (
        arena.load_policy(export_run(tmp_path / "first", tmp_path / "again.onnx")).digest
        == policy.digest
    )


@pytest.mark.parametrize(
    ("scenario", "algo", "settings", "explanations"),
    [
        ("tag", "atom-ppo", {}, {"attention", "beliefs"}),
        (
            "spread",
            "mappo-liam",
            {"actor": "gru"},
            {"latent", "predicted_actions", "predicted_obs"},
        ),
        ("predator-prey", "pr2", {"model": "vae"}, {"latent", "predicted_actions"}),
        ("navigation", "atoc", {}, set()),
        ("meetup", "acml", {}, set()),
    ],
)
def test_exports_explain_themselves_and_play(tmp_path, scenario, algo, settings, explanations):
    policy = arena.load_policy(run(tmp_path, scenario, algo, 200, **settings), scenario)
    assert policy.explanations == explanations
    assert policy.team_shaped == (algo in ("acml", "atoc"))
    assert arena.evaluate(scenario, policy, episodes=4).env_steps == 100


@pytest.mark.parametrize("scenario", ["3s5z", "foraging-partial"])
def test_groups_are_exported_where_allies_are_listed_in_order(tmp_path, scenario):
    policy = run(tmp_path, scenario, "atoc", 1, episodes=2, replay_size=500)
    assert arena.load_policy(policy, scenario).team_shaped


@pytest.mark.parametrize("algo", ["mappo", "iql", "maddpg"])
def test_an_interrupted_run_ends_exactly_as_an_undisturbed_one(tmp_path, monkeypatch, algo):
    whole = run(tmp_path / "whole", algo=algo)
    iterate = Trainer.iterate

    def interrupted(trainer):
        if trainer.iteration == 2:
            raise KeyboardInterrupt
        return iterate(trainer)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "CHECKPOINT_SECONDS", 0)
        patch.setattr(Trainer, "iterate", interrupted)
        run(tmp_path / "broken", algo=algo)
    assert (
        arena.load_policy(export_run(tmp_path / "broken", tmp_path / "half.onnx")).card.steps == 400
    )
    resumed = run(tmp_path / "broken", algo=algo)
    assert arena.load_policy(resumed).digest == arena.load_policy(whole).digest


@pytest.mark.parametrize("failing", [400, 800])
def test_a_failed_export_loses_nothing_and_no_weights_are_exported_twice(
    tmp_path, monkeypatch, failing
):
    export, asked = runs.export_agent, []

    def fails_once(agent, scenario, plan, state, path):
        asked.append(steps := state["steps"])
        if steps == failing and asked.count(steps) == 1:
            raise ArenaError("no export")
        return export(agent, scenario, plan, state, path)

    monkeypatch.setattr(runs, "export_agent", fails_once)
    with pytest.raises(ArenaError, match="no export"):
        run(tmp_path / "run")
    assert torch.load(tmp_path / "run" / runs.CHECKPOINT_FILE)["_extra_state"]["steps"] == failing
    policy = run(tmp_path / "run")
    assert asked == sorted([400, 800, failing])
    half, last = sorted((tmp_path / "run/snapshots").iterdir())
    assert arena.load_policy(half).card.steps == 400
    assert last.name == "run-800.onnx" and last.read_bytes() == policy.read_bytes()


def test_a_killed_process_is_resumed_and_a_live_one_is_left_alone(tmp_path):
    script = (
        "from arena_agents import training; training.CHECKPOINT_SECONDS = 0; "
        f"training.train('spread', steps=20000, out={str(tmp_path)!r}, settings={SMALL})"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        while process.poll() is None and not (tmp_path / runs.CHECKPOINT_FILE).exists():
            time.sleep(0.02)
        process.send_signal(signal.SIGSTOP)
        try:
            with pytest.raises(ArenaError, match="another process"):
                run(tmp_path, steps=20000)
        finally:
            process.kill()
    assert arena.load_policy(run(tmp_path, steps=20000)).card.steps == 20000


def test_a_folder_is_extended_but_never_taken_over(tmp_path):
    policy = run(tmp_path / "run")
    (leftover := tmp_path / "run/.checkpoint-0a1b2c3d.pt").touch()
    before = policy.read_bytes()
    for changes, cause in [
        ({"seed": 1}, "seed 0, not 1"),
        ({"width": 8}, "width 16, not 8"),
        ({"scenario": "tag"}, "other rules"),
        ({"steps": 400}, "can only be raised"),
    ]:
        with pytest.raises(ArenaError, match=cause):
            run(tmp_path / "run", **changes)
    with pytest.raises(ArenaError, match="width 16, not 128"):
        train("spread", out=tmp_path / "run")
    with pytest.raises(ArenaError, match="not a training run"):
        run(tmp_path)
    assert policy.read_bytes() == before
    assert arena.load_policy(run(tmp_path / "run", steps=1000)).card.steps == 1000
    assert not leftover.exists()


def test_a_run_that_failed_at_once_does_not_block_its_remedy(tmp_path):
    with pytest.raises(ArenaError, match="lower learning_rate"):
        run(tmp_path, learning_rate=1e30)
    with pytest.raises(ArenaError, match="out of memory"):
        run(tmp_path, algo="iql", replay_size=10**16)
    assert run(tmp_path, steps=200).is_file()


def test_a_run_is_not_resumed_beside_another_pool(tmp_path):
    first, second, *_ = zoo("spread").values()
    partner = str(shutil.copy(first, tmp_path / "partner.onnx"))
    settings = SMALL | {"pool": partner}
    resume = partial(train, "spread", out=tmp_path / "run", settings=settings, pause=bool)
    assert resume() == resume()
    shutil.copy(second, partner)
    with pytest.raises(ArenaError, match="partner has since changed"):
        resume()


def test_a_pool_may_move_but_keeps_its_names_and_order(tmp_path):
    def resume(*pool):
        settings = SMALL | {"pool": pool, "snapshots": 1}
        train("spread", out=tmp_path / "run", settings=settings, pause=bool)

    partner, *_ = zoo("spread").values()
    old = Path(shutil.copy(partner, tmp_path / "partner.onnx"))
    resume(old, "random")
    (tmp_path / "moved").mkdir()
    new = old.rename(tmp_path / "moved/partner.onnx")
    resume(new, "random")
    assert runs.read_plan(tmp_path / "run").config.pool == (str(new), "random")
    assert torch.load(tmp_path / "run" / runs.CHECKPOINT_FILE)["_extra_state"]["steps"] == 400
    for pool in [("random", new), (f"other={new}", "random"), (new,), ()]:
        with pytest.raises(ArenaError, match=re.escape("pool ['partner', 'random'], not")):
            resume(*pool)


def test_a_run_is_neither_resumed_nor_exported_under_other_rules(tmp_path, monkeypatch):
    resume = partial(train, "spread", out=tmp_path, settings=SMALL, pause=bool)
    with monkeypatch.context() as patch:
        patch.setattr(Spread, "version", 2)
        assert resume() == resume()
    for refused in (resume, partial(export_run, tmp_path, tmp_path / "out.onnx")):
        with pytest.raises(ArenaError, match=r"version 2 of the spread rules, but .* version 1"):
            refused()


def test_an_unknown_users_home_is_taken_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkpoint = train("spread", out="~no-such-user/run", settings=SMALL, pause=bool)
    assert checkpoint.resolve().parent == tmp_path / "~no-such-user/run"


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the checkpoint's code ran",)


def test_a_bad_checkpoint_is_named_and_never_run(tmp_path):
    run(tmp_path)
    checkpoint = tmp_path / runs.CHECKPOINT_FILE
    for damage in (
        lambda: checkpoint.write_bytes(checkpoint.read_bytes()[:1000]),
        lambda: checkpoint.write_bytes(b""),
        lambda: torch.save({"learner.agent.x": Trap()}, checkpoint),
        lambda: torch.save([1], checkpoint),
    ):
        damage()
        with pytest.raises(ArenaError, match="damaged"):
            export_run(tmp_path, tmp_path / "out.onnx")
    plan = tmp_path / runs.PLAN_FILE
    plan.write_text(json.dumps(json.loads(plan.read_text()) | {"format": 3}))
    with pytest.raises(ArenaError, match="Upgrade"):
        export_run(tmp_path, tmp_path / "out.onnx")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("foraging --algo mappo-am --set targets=rewards", "common reward"),
        ("navigation --algo iql", "continuous"),
        ("{outside} --algo atom-ppo", "no entity layout"),
        ("navigation --algo atom --set actor=gru", "replays single steps"),
        ("2s3z-duel --algo mappo-thesis", "one global state"),
        ("tag --algo acml", "one role"),
        ("spread --algo pr2", "continuous actions"),
        ("spread --algo mapo", "Did you mean 'mappo'"),
        ("spread --set widht=3", "Did you mean 'width'"),
        ("spread --set gamma=2", "gamma"),
        ("spread --set gamma", "KEY=VALUE"),
        ("tag --set roles=runner", "the roles are adversary, agent"),
        ("spread --set pool=nobody", "Unknown entrant 'nobody'"),
        ("spread --set pool=7", "Unknown entrant '7'"),
        ("spread --algo mappo-am --set targets=", "at least one of targets"),
        ("spread --device meta", "device 'meta'"),
        ("spread --device tpu", "device 'tpu'"),
    ],
)
def test_nonsense_is_refused_before_anything_is_written(tmp_path, arguments, message):
    outside = tmp_path / "outside.yaml"
    outside.write_text("family: pettingzoo\nenv: mpe2.simple_adversary_v3\nhorizon: 25\n")
    words = [word.format(outside=outside) for word in arguments.split()]
    result = CliRunner().invoke(app, ["train", *words, "--out", str(tmp_path / "run")])
    assert isinstance(result.exception, ArenaError) and message in str(result.exception)
    assert not (tmp_path / "run").exists()


def test_the_commands_train_and_export(tmp_path):
    settings = [f"--set={key}={value}" for key, value in SMALL.items()]
    out, file = str(tmp_path / "run"), str(tmp_path / "policy.onnx")
    command = ["train", "spread", "--steps", "200", "--out", out, "--set", "learning_rate=3e-4"]
    trained = CliRunner().invoke(app, command + settings)
    assert "makes no use of updates." in trained.stderr
    assert trained.stdout.strip().endswith("run.onnx")
    CliRunner().invoke(app, ["export", out, "--out", file], catch_exceptions=False)
    assert arena.load_policy(file).card.hyperparameters["learning_rate"] == 3e-4


def test_the_manual_lists_every_setting_and_preset():
    manual = (Path(__file__).parents[2] / "docs/training.md").read_text(encoding="utf-8")
    records = [Config, *(part.Settings for registry in REGISTRIES for part in registry.values())]
    for name, field in (item for record in records for item in record.model_fields.items()):
        assert re.search(rf"\| `{name}` \|.*\| {re.escape(field.description)} \|", manual), name
    assert [name for name in PRESETS if f"`{name}`" not in manual] == []


def test_a_run_stored_in_format_1_is_exported_and_resumed(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("run-format-1"), tmp_path / "run")
    assert arena.load_policy(export_run(folder, tmp_path / "old.onnx")).card.steps == 100
    settings = {"episodes": 4, "width": 4, "model_width": 4, "snapshots": 1}
    policy = train("spread", "mappo-am", steps=200, out=folder, settings=settings)
    assert arena.load_policy(policy).card.steps == 200


def test_metrics_survive_a_kill_and_come_from_tensorboard_where_there_is_no_table(tmp_path):
    for checkpoint, logged in [(0, (1, 2, 3)), (2, (4,))]:
        with closing(MetricsLog(tmp_path, checkpoint)) as log:
            for step in logged:
                log.add(step, {"half": step / 2, "never": float("nan")})
        with (tmp_path / METRICS_FILE).open("a") as table:
            table.write("5,half,2.")
    assert read_metrics(tmp_path) == {"half": {1: 0.5, 2: 1, 4: 2}}
    (tmp_path / METRICS_FILE).unlink()  # as in a run of the first release
    MetricsLog(tmp_path, 4).close()
    shutil.rmtree(tmp_path / "tensorboard")
    assert read_metrics(tmp_path) == {"half": {1: 0.5, 2: 1, 4: 2}}


def test_training_leaves_the_callers_process_as_it_was(tmp_path, monkeypatch):
    def state():
        return torch.get_num_threads(), torch.get_rng_state().tolist(), threadpool_info()

    before, opened, load = state(), [], ctypes.CDLL
    monkeypatch.setattr(
        ctypes, "CDLL", lambda name, **how: opened.append(name) or load(name, **how)
    )
    train("spread", out=tmp_path, settings=SMALL, threads=3, pause=bool)
    assert state() == before
    assert None not in opened  # the C library, through which malloc would be set

import csv
import json
import os
import shutil

import pytest
import yaml
from typer.testing import CliRunner

import arena
import arena_agents
from arena.cli import app
from arena.terminal import make_progress
from arena_agents.metrics import read_metrics
from arena_agents.runs import write_plan
from arena_agents.studies import schedule, sweeping
from arena_agents.studies.grid import plan_study
from arena_agents.studies.jobs import JobResult, TrainingJob, read_result
from benchmarks import crashes

TINY = {
    "scenarios": "spread",
    "seeds": 2,
    "test_episodes": 20,
    "tournament_seeds": 6,
    "pictures": 1,
    "settings": {"steps": 600, "episodes": 8, "width": 8, "model_width": 8, "share_model": True},
    "conditions": {"mappo": None, "mappo-am": None},
}


def write(folder, **changes):
    (folder / "tiny.yaml").write_text(yaml.safe_dump(TINY | changes, sort_keys=False))
    return folder / "tiny.yaml"


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return arena_agents.sweep(write(folder), out=folder, workers=1)


def test_the_report_agrees_with_the_policies_logs_and_tournament(findings):
    assert not findings.failures
    returns = [
        arena.evaluate("spread", run.policy, 20, seed=20 * run.seed).mean_return
        for run in findings.runs
    ]
    plain, modelling = findings.final
    assert plain.mean_return.mean == pytest.approx(sum(returns[:2]) / 2)
    assert modelling.difference.mean == pytest.approx((sum(returns[2:]) - sum(returns[:2])) / 2)
    assert plain.prediction is None
    assert 0 < modelling.prediction.mean < 1

    with (findings.out / "spread" / "curves.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "episode/return"]
    ends = [read_metrics(run.policy.parent)["episode/return"][600] for run in findings.runs[2:]]
    assert float(rows[-1]["mean"]) == pytest.approx(sum(ends) / 2)

    results = arena.open_results(findings.out / "spread" / "tournament")
    assert {(row.name, row.runs) for row in results.summary.groups} == {
        ("mappo", 2),
        ("mappo-am", 2),
    }
    episodes = results.episodes
    met = {("mappo-seed0", "mappo-seed1"), ("mappo-seed1", "mappo-seed0")}
    scores = [row["score"] for row in episodes if (row["entrant"], row["partner"]) in met]
    assert findings.cross_play[0].own_kind.mean == pytest.approx(sum(scores) / len(scores))

    stored = json.loads((findings.out / "results.json").read_text())
    assert stored == findings.model_dump(mode="json")
    for figure in ("spread/curves.svg", "spread/trajectories.svg"):
        assert f"]({figure})" in (findings.out / "results.md").read_text()
        assert "mappo-am" in (findings.out / figure).read_text()


def test_a_study_is_extended_and_a_failed_run_spoils_nothing(findings, tmp_path):
    shutil.copytree(findings.out.parent / "runs", tmp_path / "runs")
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.onnx")}
    conditions = {"wild": {"algo": "mappo", "settings": {"learning_rate": 1e30}}, "mappo": None}
    study = write(tmp_path, conditions=conditions, baseline="mappo", pictures=0)
    arguments = ["sweep", study, "--out", tmp_path, "--seeds", 3, "--workers", 1]
    ran = CliRunner().invoke(app, list(map(str, arguments)))
    assert ran.exit_code == 1
    assert "Failed: wild-seed2 on spread" in ran.stderr
    assert "Cross-play on spread" in ran.stdout
    assert all(path.stat().st_mtime_ns == written for path, written in before.items())

    ran = CliRunner().invoke(app, [*map(str, arguments), "--dry-run", "--json"])
    assert [row["done"] for row in json.loads(ran.stdout)["conditions"]] == [0, 3]


def test_a_run_trained_further_by_hand_is_not_passed_off_as_the_studys(findings, tmp_path):
    shutil.copytree(findings.out.parent / "runs", tmp_path / "runs")
    run = plan_study(write(tmp_path), out=tmp_path).runs[0]
    assert read_result(run, 20)
    longer = run.plan.config.model_copy(update={"steps": 800})
    write_plan(run.folder, run.plan.model_copy(update={"config": longer}))
    assert read_result(run, 20) is None


def test_a_failed_figure_leaves_the_tournament_and_tables(findings, tmp_path, monkeypatch):
    def fail(*_):
        raise arena.ArenaError("no ink")

    shutil.copytree(findings.out.parent / "runs", tmp_path / "runs")
    monkeypatch.setattr(sweeping, "write_figures", fail)
    again = arena_agents.sweep(write(tmp_path), out=tmp_path, workers=1)
    assert [(each.job, each.cause) for each in again.failures] == [("the figures", "no ink")]
    assert again.cross_play == findings.cross_play


def test_a_run_begun_here_ends_the_same_in_short_jobs_on_a_cluster(findings, tmp_path, monkeypatch):
    study = write(tmp_path, conditions={"mappo": None}, seeds=[1], pictures=0)
    (run,) = plan_study(study, out=tmp_path).runs
    assert TrainingJob(run, 20, seconds=0, device="cpu")(None) == JobResult(run.folder, 200)

    results = []
    monkeypatch.setattr(schedule, "CLUSTER_SECONDS", 0)
    monkeypatch.setattr(schedule._Bars, "show", lambda _, run, result: results.append(result))
    with crashes.cluster(tmp_path, workers=1) as (address, _):
        (resumed,) = arena_agents.sweep(study, out=tmp_path, cluster=address).runs
    assert [result.steps for result in results] == [400, 600]
    assert resumed.policy.name in results[-1].files
    whole = findings.runs[1]
    assert arena.load_policy(resumed.policy).digest == arena.load_policy(whole.policy).digest
    logs = [read_metrics(each.policy.parent)["episode/return"] for each in (resumed, whole)]
    assert logs[0] == logs[1]


def test_a_run_that_kills_its_process_fails_alone(tmp_path, monkeypatch):
    tries = tmp_path / "tries"

    class Deadly:
        def __init__(self, run, *_, **__):
            self.run = run

        def __call__(self, context):
            with tries.open("a") as file:
                file.write(str(self.run.plan.seed))
            return JobResult(self.run.folder, finished=True) if self.run.plan.seed else os._exit(9)

    runs = plan_study(write(tmp_path, conditions={"mappo": None}), out=tmp_path).runs
    monkeypatch.setattr(schedule, "TrainingJob", Deadly)
    failures = schedule.train_runs(runs, 1, "cpu", 1, None, make_progress(False))
    assert tries.read_text() == "001"
    assert list(failures) == [runs[0].folder]
    assert "died twice" in failures[runs[0].folder]


def test_a_bad_device_or_folder_is_refused_before_any_run(tmp_path):
    with pytest.raises(arena.ArenaError, match="device 'abacus'"):
        arena_agents.sweep(write(tmp_path), out=tmp_path / "out", device="abacus")
    assert not (tmp_path / "out").exists()
    with pytest.raises(arena.ArenaError, match="Cannot write"):
        arena_agents.sweep(write(tmp_path), out=write(tmp_path))

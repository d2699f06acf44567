import json
import os
import subprocess
import sys
from importlib.metadata import version

from typer.testing import CliRunner

from arena.cli import app
from arena.policies.zoo import zoo
from arena.scenario import builtin_files
from arena_agents.presets import PRESETS


def test_the_list_holds_every_scenario_zoo_entry_and_algorithm():
    listed = json.loads(CliRunner().invoke(app, ["list", "--json"]).stdout)
    zoos = {row["name"]: row["zoo"] for row in listed["scenarios"]}
    assert zoos == {name: list(zoo(name)) for name in builtin_files()}
    assert [row["name"] for row in listed["algorithms"]] == list(PRESETS)

    words = CliRunner().invoke(app, ["list"]).stdout.replace(",", " ").split()
    assert {*zoos, *PRESETS, *(name for names in zoos.values() for name in names)} <= set(words)


def test_listing_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "arena", "list"]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "torch", "onnx", "onnxruntime", "pygame", "gymnasium"}


def test_the_version_is_the_installed_one():
    assert CliRunner().invoke(app, ["--version"]).stdout == f"marl-arena {version('marl-arena')}\n"


def test_playing_leaves_no_telemetry_in_the_users_home(tmp_path):
    unset = "ORT_DISABLE_TELEMETRY", "XDG_CACHE_HOME", "CI"
    variables = {key: os.environ[key] for key in os.environ.keys() - unset}
    command = [sys.executable, "-m", "arena", "evaluate", "spread", "mappo", "--episodes", "2"]
    subprocess.run(command, env=variables | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("*onnxruntime*"))

import glob
import re
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest

from arena import load_policy, load_scenario
from arena.policies.importer import IMPORTERS
from tests.agents.importers.test_epymarl import network, save_run
from tests.importing.test_importers import FILES
from tests.importing.test_real_checkpoints import DATA
from tests.policies.rows import act, noise, rows

GUIDE = Path(__file__).parents[2] / "docs/frameworks.md"
FIGURE = re.compile(r"-\d+\.\d\d")  # a return, which other processors may round otherwise


def test_the_guide_runs_and_an_importer_that_it_adds_gets_a_command(arena, tmp_path, monkeypatch):
    monkeypatch.setattr(IMPORTERS, "_registered", {})
    shutil.copytree(DATA / "harl-happo", "results/happo")
    shutil.copytree(DATA / "jaxmarl-qmix/models", "models")
    shutil.copytree(DATA / "benchmarl-mappo", "outputs/mappo")
    shutil.copy(FILES["on-policy"], "actor.pt")
    shutil.copy(FILES["sb3"], "ppo.zip")
    shutil.copy(DATA / "sb3-wrapped/model.zip", "wrapped.zip")
    shutil.copy(DATA / "sb3-wrapped/statistics.json", ".")
    run = save_run(tmp_path, network(21), steps=(100, 200))
    run.rename(run.with_name(run.name.replace("seed7", "seed1")))
    np.savez("mine.npz", w1=noise(18, 4), b1=noise(4), w2=noise(4, 5), b2=noise(5))

    variables, shown = {}, ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        if language == "python":
            exec(code, variables)
        elif language == "text":
            assert FIGURE.sub("", code) == FIGURE.sub("", shown)
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                words = [each for word in shlex.split(line) for each in glob.glob(word) or [word]]  # noqa: PTH207
                status, shown, error = arena(*words[1:])
                assert status == 0, error
    assert (
        len(list(Path("entrants").glob("*.onnx"))) == 9
        and len(list(Path("history").iterdir())) == 2
    )

    assert "npz" in arena("import", "--help")[1] and "--gain" in arena("import", "npz", "-h")[1]
    arena(
        *["import", "npz", "mine.npz", "--scenario", "spread", "--out", "four.onnx", "--gain", "4"]
    )
    twice, four = (
        act(load_policy(file), rows(noise(2, 18))) for file in ("entrants/npz.onnx", "four.onnx")
    )
    np.testing.assert_allclose(four["logits"], 2 * twice["logits"], rtol=1e-6)


@pytest.mark.parametrize("limit", [25, 50])
def test_the_suggested_tournament_has_the_rules_that_the_run_had(arena, tmp_path, limit):
    env_args = {"key": "lbforaging:Foraging-8x8-2p-2f-v3", "time_limit": limit}
    run = save_run(tmp_path, network(12, actions=6), env=env_args["key"], env_args=env_args)
    shown = arena("import", "epymarl", str(run), "--out", "mine.onnx")[1]
    suggested = load_scenario(shlex.split(shown.splitlines()[-1])[3])
    assert suggested.spec.horizon == limit
    assert suggested.fingerprint == load_policy("mine.onnx").card.fingerprint
    assert len(list(tmp_path.glob("*.yaml"))) == (limit != 50)


def test_a_broken_or_unknown_importer_is_explained(arena, monkeypatch):
    point = EntryPoint("broken", "no_such_module:Importer", IMPORTERS.group)
    monkeypatch.setitem(IMPORTERS._installed, "broken", [point])
    status, shown, _ = arena("import", "--help")
    assert status == 0 and "broken" in shown and "jaxmarl" in shown
    assert "No module named 'no_such_module'" in arena("import", "broken", "x", "--out", "y")[2]
    assert "Did you mean 'sb3'?" in arena("import", "SB3", "x")[2]


def test_without_torch_jaxmarl_imports_and_the_others_are_named(tmp_path):
    code = f"""
import sys
sys.modules["torch"] = None
import arena, pytest
arena.import_checkpoint("jaxmarl", {str(DATA / "jaxmarl-qmix")!r}, "out.onnx")
with pytest.raises(arena.ArenaError, match="arena import sb3"):
    arena.load_policy({str(FILES["sb3"])!r})
with pytest.raises(arena.ArenaError, match="needs torch"):
    arena.import_checkpoint("sb3", {str(FILES["sb3"])!r}, "other.onnx", "spread")
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert load_policy(tmp_path / "out.onnx").card.algorithm == "qmix_rnn"

import glob
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from torch import nn

from arena import load_policy
from tests import graphs
from tests.importing.test_foreign import Recurrent
from tests.policies.rows import noise

GUIDE = Path(__file__).parents[2] / "docs/your-checkpoints.md"


def test_inspect_shows_the_card_and_keeps_its_text_as_text(arena):
    graphs.network(Path("mine.onnx"), "tag", memory=True, algorithm="[red]x\x1b[2J", steps=12_000)
    status, shown, _ = arena("inspect", "mine.onnx")
    assert status == 0
    for fact in ("[red]x\\x1b[2J", "12,000", "agent: 14 observation values", "float32 [B, 16]"):
        assert fact in shown


def test_inspect_as_json(arena):
    graphs.linear(Path("bare.onnx"), noise(14, 5))
    facts = json.loads(arena("inspect", "bare.onnx", "--scenario", "tag", "--json")[1])
    assert facts["digest"] == load_policy("bare.onnx").digest
    assert (facts["card"], facts["parameters"], facts["roles"]) == (None, 75, ["agent"])


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        ("inspect gone.onnx", "gone.onnx: No such file"),
        ("inspect random --scenario spread", "not a policy file"),
        ("import epymarl gone --out x.onnx", "gone: no such file or folder"),
        (f"import epymarl {'long' * 99} --out x.onnx", "no such file or folder"),
        ("import onnx a.onnx --scenario spread --out b.onnx --fill mask", "as INPUT=NUMBER"),
    ],
)
def test_a_mistake_is_one_message_and_status_2(arena, command, problem):
    status, shown, error = arena(*command.split())
    assert (status, shown) == (2, "") and problem in error and error.count("\n") == 1


def test_import_onnx_needs_no_torch(tmp_path):
    graphs.linear(tmp_path / "theirs.onnx", noise(18, 5), output="q")
    code = "import sys; sys.modules['torch'] = None; from arena.cli import main; main()"
    command = "import onnx theirs.onnx --scenario spread --out ours.onnx --greedy"
    subprocess.run([sys.executable, "-c", code, *command.split()], cwd=tmp_path, check=True)
    assert load_policy(tmp_path / "ours.onnx").card.greedy


class Chooser(nn.Linear):
    """Gives what a Stable-Baselines3 policy does: an action, a value and a log-probability."""

    def forward(self, obs):
        scores = super().forward(obs)
        chances = scores[:, :5].softmax(1)
        return chances.argmax(1).reshape(-1), scores[:, 5:], chances.max(1).values.log()


@pytest.mark.filterwarnings("ignore")
def test_the_guide_runs_from_top_to_bottom(arena, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    actor = nn.Sequential(nn.Linear(18, 64), nn.Tanh(), nn.Linear(64, 5))
    torch.save(actor.state_dict(), "actor.pt")
    torch.onnx.export(Chooser(18, 6), (torch.zeros(1, 18),), "ppo.onnx", dynamo=False)
    example = (torch.zeros(1, 18), torch.zeros(2, 1, 8), torch.zeros(2, 1, 8))
    names = {"input_names": ["x", "h", "c"], "output_names": ["pi", "value", "out2", "out1"]}
    torch.onnx.export(Recurrent(), example, "lstm.onnx", dynamo=False, **names)

    variables, shown = {"__name__": "guide"}, ""
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", GUIDE.read_text(), re.DOTALL):
        if language == "python":
            exec(code, variables)
            continue
        for line in code.replace("\\\n", " ").splitlines():
            words = [path for word in shlex.split(line) for path in glob.glob(word) or [word]]  # noqa: PTH207
            status, output, error = arena(*words[1:])
            assert status == 0, error
            shown += output

    assert shown.count("Return over 64 episodes") == 4
    assert variables["evaluation"].prediction.predictions == 100 * 25 * 6
    ranked = {row.name for row in variables["results"].leaderboard}
    assert ranked == {"mine", "lstm", "ppo", "theirs", "nearest_landmark", "idle"}
    assert all(variables["truncated"].values())

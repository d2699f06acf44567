"""Files that the first release took for one policy, and what it stored about them.

`format-1` holds its results for `mean_only` and `random` on four seeds of `navigation`.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import arena
from tests import graphs
from tests.graphs import node, tensor

RELEASED_DIGEST = "7edfa391d070f59740695b7cafb0f2fe038414aedcfdcd809ef5e2253e0887c4"
WEIGHTS = (np.arange(36).reshape(18, 2) % 5 - 2) / 8


def gaussian(path, *gives):
    nodes = [
        node("MatMul", ["obs", "weights"], ["action"]),
        node("Exp", ["action"], ["action_std"]),
    ]
    outputs = [tensor(name, "B", 2) for name in gives]
    model = graphs.build(nodes, [tensor("obs", "B", 18)], outputs, {"weights": WEIGHTS})
    return graphs.save(path, model)


@pytest.fixture
def mean_only(tmp_path):
    return gaussian(tmp_path / "mean_only.onnx", "action")


@pytest.fixture
def noisy(tmp_path):
    return gaussian(tmp_path / "noisy.onnx", "action", "action_std")


def play(*entrants, scenario="navigation", **options):
    options = {"seeds": 4, "workers": 1, "panel": ["random"]} | options
    return arena.run_tournament(scenario, entrants, **options)


def scores(results):
    return {row.name: row.mean_score for row in results.leaderboard}


def test_a_digest_changes_only_where_it_was_ambiguous(mean_only, noisy):
    mean_only, noisy = arena.load_policy(mean_only), arena.load_policy(noisy)
    assert mean_only.digest != noisy.digest == RELEASED_DIGEST
    assert mean_only.answers_to(RELEASED_DIGEST) and not noisy.answers_to(mean_only.digest)


def test_files_that_differ_in_their_outputs_are_two_entrants(mean_only, noisy):
    both = scores(play(mean_only, noisy))
    assert both == scores(play(mean_only)) | scores(play(noisy))
    assert both["mean_only"] != both["noisy"]


def test_so_are_files_that_differ_only_in_the_size_of_their_memory(tmp_path):
    """Each acts on the oldest numbers in a queue of its observations."""
    nodes = [
        node("Concat", ["obs", "state"], ["queue"], axis=1),
        node("Slice", ["queue", "first", "drop", "axis"], ["next_state"]),
        node("Slice", ["queue", "oldest", "end", "axis"], ["logits"]),
    ]
    cuts = {"first": [0], "drop": [-18], "oldest": [-14], "end": [-9], "axis": [1]}
    for size in (18, 90):
        inputs = [tensor("obs", "B", 18), tensor("state", "B", size)]
        outputs = [tensor("logits", "B", 5), tensor("next_state", "B", size)]
        graphs.save(tmp_path / "field" / f"{size}.onnx", graphs.build(nodes, inputs, outputs, cuts))
    assert len(set(scores(play(tmp_path / "field", scenario="spread")).values())) == 2


def test_released_results_are_reused_by_the_file_that_played_them_alone(tmp_path, mean_only, noisy):
    out = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "results")
    stored = scores(arena.open_results(out))
    again = play(mean_only, out=out)
    assert again.summary.new_episodes == 0
    assert scores(again)["mean_only"] == pytest.approx(stored["mean_only"])
    assert scores(play(noisy, out=out)) == scores(play(noisy))
    assert play(noisy, mean_only, out=out).summary.new_episodes == 0


def test_a_released_run_with_such_a_file_in_its_pool_goes_on(tmp_path, mean_only):
    from arena_agents import train

    settings = {"pool": [str(mean_only)], "episodes": 8, "width": 8, "snapshots": 1}
    options = {"steps": 100_000, "out": tmp_path / "run", "settings": settings}
    train("navigation", **options, pause=lambda steps: True)
    plan = json.loads((tmp_path / "run/run.json").read_text())
    (tmp_path / "run/run.json").write_text(
        json.dumps(plan | {"pool": {"mean_only": RELEASED_DIGEST}})
    )
    assert train("navigation", **options, pause=lambda steps: True).name == "checkpoint.pt"

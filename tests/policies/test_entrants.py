import re
from pathlib import Path

import numpy as np
import pytest

from arena import ArenaError, FunctionPolicy, load_policy, load_scenario
from arena.policies import zoo as zoo_module
from arena.policies.entrants import load_entrants, other_rules
from arena.policies.zoo import zoo
from tests import graphs
from tests.policies.rows import act, noise, rows


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """An empty working folder, and a zoo of our own."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(zoo_module, "files", lambda package: tmp_path / "zoo")
    graphs.network(tmp_path / "zoo/spread/mappo.onnx", "spread")


def make(*paths):
    for seed, path in enumerate(paths, 1):
        graphs.network(Path(path), "spread", seed=seed)


def names(*sources):
    return [policy.name for policy in load_entrants("spread", sources)]


def test_no_entrants_means_the_zoo_and_the_baselines():
    assert names() == ["mappo", "random", "scripted"]


def test_files_folders_names_and_functions_mix():
    def idle(obs):
        return 0

    make("one.onnx", "runs/b.onnx", "runs/a.ONNX", "runs/.half-written.onnx", "runs/old/c.onnx")
    found = names("one.onnx", "runs", "mappo", "random", idle, FunctionPolicy(idle, "still"))
    assert found == ["one", "a", "b", "mappo", "random", "idle", "still"]


def test_files_of_one_stem_need_names():
    make("first/policy.onnx", "second/policy.onnx")
    message = "Two entrants are named 'policy': first/policy.onnx and second/policy.onnx.*NAME=PATH"
    with pytest.raises(ArenaError, match=message):
        names("first", "second")
    assert names("a=first", "b=second/policy.onnx", "c=mappo", "d=random") == list("abcd")


def test_a_named_folder_prefixes_its_files():
    make("run/100.onnx", "run/200.onnx")
    assert names("lr3=run") == ["lr3-100", "lr3-200"]


def test_an_equals_sign_in_a_path_is_not_a_name():
    make("lr=0.1/policy.onnx", "=1+1.onnx")
    assert names("lr=0.1", "=1+1.onnx", "x=lr=0.1/policy.onnx") == ["policy", "=1+1", "x"]


def test_a_folder_with_a_zoo_name_is_never_taken_for_the_other():
    make("mappo/mine.onnx")
    with pytest.raises(ArenaError, match="both a folder of policies and a built-in entrant"):
        names("mappo")
    assert names("./mappo", "zoo:mappo") == ["mine", "mappo"]


def test_all_problems_are_reported_together():
    make("good.onnx")
    graphs.linear(Path("narrow.onnx"), noise(7, 5))
    graphs.linear(Path("diverged.onnx"), noise(18, 5), np.nan)
    Path("empty").mkdir()
    with pytest.raises(ArenaError) as failure:
        names("good.onnx", "narrow.onnx", "diverged.onnx", "gone.onnx", "mapo", "empty")
    for problem in (
        "5 problems",
        "'narrow' does not fit: it has 7 observation values",
        "'diverged' returned NaN",
        "'gone': gone.onnx: No such file",
        "Unknown entrant 'mapo'.*Did you mean 'mappo'",
        "empty: no .onnx files",
    ):
        assert re.search(problem, str(failure.value))
    assert "good" not in str(failure.value)


def test_a_folder_of_runs_enters_each_runs_policy():
    make("runs/a/a.onnx", "runs/a/snapshots/a-5.onnx", "runs/.trash/old.onnx")
    make("runs/b/snapshots/b-90.onnx", "runs/b/snapshots/b-100.onnx")
    make("runs/c/policy.onnx", "runs/d/policy.onnx")
    Path("runs/results").mkdir()
    entered = [policy.name for policy in load_entrants("spread", ["runs/", "mappo"])]
    assert entered == ["a", "b-100", "c-policy", "d-policy", "mappo"]


def test_load_policy_needs_a_scenario_only_for_names():
    make("pair/a.onnx", "pair/b.onnx")
    assert load_policy("zoo:spread/mappo").digest == load_policy("mappo", "spread").digest
    for source, problem in [
        ("mappo", "needs a scenario"),
        ("random", "needs a scenario"),
        ("pair", "holds 2 policies"),
        ("zoo:spread/mapo", "Did you mean 'mappo'"),
        (3, "is not an entrant"),
    ]:
        with pytest.raises(ArenaError, match=problem):
            load_policy(source)


def test_the_zoo_and_other_rules_go_by_the_game_not_its_name():
    Path("spread.yaml").write_text("family: spread\nhorizon: 50\n")
    Path("same.yaml").write_text("family: spread\n")
    longer, same = load_scenario("spread.yaml"), load_scenario("same.yaml")
    assert (list(zoo(longer)), list(zoo(same))) == ([], ["mappo"])
    policy = load_policy("zoo:spread/mappo", longer)
    assert (other_rules(policy, longer), other_rules(policy, same)) == (True, False)
    assert not other_rules(load_policy(graphs.linear(Path("bare.onnx"), noise(18, 5))), longer)


def test_a_duel_takes_the_zoo_of_its_map():
    graphs.network(Path("zoo/2s3z/veteran.onnx"), "2s3z")
    duel = load_scenario("2s3z-duel")
    policy = load_policy("veteran", duel)
    assert policy.roles(duel.spec) == list(duel.spec.roles)
    assert not other_rules(policy, duel)


def test_a_function_gets_what_it_asks_for():
    inputs = rows(noise(3, 18), seat=[2, 0, 1])
    one_by_one = FunctionPolicy(lambda obs, seat: seat + 1)
    together = FunctionPolicy(lambda obs, legal: obs[:, :5] * legal, batched=True)
    assert act(one_by_one, inputs)["logits"].argmax(axis=1).tolist() == [3, 1, 2]
    np.testing.assert_array_equal(act(together, inputs)["logits"], inputs.obs[:, :5])
    continuous = rows(inputs.obs, 2, last_action=np.zeros((3, 2), np.float32))
    pushed = act(FunctionPolicy(lambda obs: -obs[:2]), continuous)["action"]
    np.testing.assert_array_equal(pushed, -inputs.obs[:, :2])


@pytest.mark.parametrize(
    ("result", "problem"), [(5, "action 5, which"), (0, "action 0, which"), (None, "as numbers")]
)
def test_a_functions_bad_action_is_never_replaced(result, problem):
    inputs = rows(noise(2, 18))
    inputs.legal[1, 0] = False
    with pytest.raises(ArenaError, match=problem):
        act(FunctionPolicy(lambda obs: result), inputs)


def test_a_function_is_tried_with_the_other_entrants():
    def boxed(obs):
        return np.array([3])

    def broken(obs):
        return obs[99]

    with pytest.raises(ArenaError) as failure:
        names(boxed, broken, "mapo")
    for problem in (
        "3 problems",
        r"'boxed' gave 'logits' of shape \[3, 1\]",
        "'broken'.*IndexError",
    ):
        assert re.search(problem, str(failure.value))

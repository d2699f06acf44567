import pytest

from arena import ArenaError
from arena.policies.onnx import graph
from arena.policies.onnx.writing import write_policy
from tests import graphs

RUN = {"algorithm": "mappo", "steps": 100, "hyperparameters": {"lr": 1, "steps": 100}}


def trained(path, weights=0, seed=7, **changes):
    model = graph.read_model(graphs.network(path, "spread", seed=weights, **RUN | changes))
    card = graph.read_card(model, path).model_copy(update={"seed": seed})
    path.write_bytes(graph.with_card(model, card))
    return path


@pytest.mark.parametrize(
    ("changes", "replaces"),
    [
        ({}, True),
        ({"greedy": True, "algorithm": "renamed"}, True),
        ({"weights": 1, "steps": 200, "hyperparameters": {"lr": 1, "steps": 200}}, True),
        ({"weights": 1}, False),
        ({"weights": 1, "steps": 200, "seed": 8}, False),
        ({"weights": 1, "steps": 50}, False),
        ({"weights": 1, "steps": 200, "algorithm": "ippo"}, False),
        ({"weights": 1, "steps": 200, "hyperparameters": {"lr": 2}}, False),
        ({"weights": 1, "steps": 200, "memory": True}, False),
        ({"weights": 1, "steps": 200, "hidden": 32}, False),
    ],
)
def test_only_the_same_weights_or_a_later_step_replace_a_policy(tmp_path, changes, replaces):
    path = trained(tmp_path / "old.onnx")
    old, new = path.read_bytes(), trained(tmp_path / "new.onnx", **changes).read_bytes()
    if not replaces:
        with pytest.raises(ArenaError, match="already holds another policy"):
            write_policy(new, path)
        assert path.read_bytes() == old
    write_policy(new, path, overwrite=not replaces)
    assert path.read_bytes() == new


def test_more_steps_alone_do_not_make_two_policies_one_run(tmp_path):
    path = trained(tmp_path / "old.onnx", seed=None)
    new = trained(tmp_path / "new.onnx", weights=1, seed=None, steps=200)
    with pytest.raises(ArenaError, match="already holds another policy"):
        write_policy(new.read_bytes(), path)


def test_a_file_of_another_kind_is_kept_unless_it_is_empty(tmp_path):
    new, path = graphs.network(tmp_path / "new.onnx", "spread").read_bytes(), tmp_path / "x.onnx"
    path.write_text("notes")
    with pytest.raises(ArenaError, match="not a policy"):
        write_policy(new, path)
    path.write_text("")
    write_policy(new, path)
    assert path.read_bytes() == new

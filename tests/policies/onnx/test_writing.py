import pytest

from arena import ArenaError
from arena.policies.onnx.writing import write_policy
from tests import graphs

RUN = {"algorithm": "mappo", "steps": 100, "hyperparameters": {"lr": 1, "steps": 100}}


@pytest.mark.parametrize(
    ("changes", "replaces"),
    [
        ({}, True),
        ({"greedy": True, "algorithm": "renamed"}, True),
        ({"seed": 1, "steps": 200, "hyperparameters": {"lr": 1, "steps": 200}}, True),
        ({"seed": 1}, False),
        ({"seed": 1, "steps": 50}, False),
        ({"seed": 1, "steps": 200, "algorithm": "ippo"}, False),
        ({"seed": 1, "steps": 200, "hyperparameters": {"lr": 2}}, False),
        ({"seed": 1, "steps": 200, "memory": True}, False),
    ],
)
def test_only_the_same_weights_or_a_later_step_replace_a_policy(tmp_path, changes, replaces):
    path = graphs.network(tmp_path / "old.onnx", "spread", **RUN)
    old = path.read_bytes()
    new = graphs.network(tmp_path / "new.onnx", "spread", **RUN | changes).read_bytes()
    if not replaces:
        with pytest.raises(ArenaError, match="already holds another policy"):
            write_policy(new, path)
        assert path.read_bytes() == old
    write_policy(new, path, overwrite=not replaces)
    assert path.read_bytes() == new


def test_a_file_of_another_kind_is_kept_unless_it_is_empty(tmp_path):
    new, path = graphs.network(tmp_path / "new.onnx", "spread").read_bytes(), tmp_path / "x.onnx"
    path.write_text("notes")
    with pytest.raises(ArenaError, match="not a policy"):
        write_policy(new, path)
    path.write_text("")
    write_policy(new, path)
    assert path.read_bytes() == new

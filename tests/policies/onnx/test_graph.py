import numpy as np
import onnx
import pytest

from arena import ArenaError, load_policy
from arena.policies.onnx import graph
from tests import graphs
from tests.graphs import node, tensor
from tests.policies.rows import act, noise, rows

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"


@pytest.fixture
def whole(tmp_path):
    return graphs.network(tmp_path / "whole.onnx", "spread", memory=True)


@pytest.fixture
def split(whole, tmp_path):
    """The same model, in a folder of its own, with its weights in a file beside it."""
    path = tmp_path / "année 1" / "split.onnx"
    path.parent.mkdir()
    options = {"save_as_external_data": True, "location": "weights.data", "size_threshold": 0}
    onnx.save(onnx.load(whole), path, **options)
    return path


def edit_entries(path, **changes):
    model = onnx.load(path, load_external_data=False)
    for weight in model.graph.initializer:
        for entry in weight.external_data:
            entry.value = changes.get(entry.key, entry.value)
    graphs.save(path, model)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "the file is empty"),
        (LFS_POINTER, "a Git LFS pointer"),
        (b"\xef\xbb\xbf" + LFS_POINTER.replace(b"\n", b"\r\n"), "a Git LFS pointer"),
        (b"PK\x03\x04 and so on", "a zip file"),
        (b"<!DOCTYPE html>", "truncated, or not an ONNX model"),
    ],
)
def test_what_is_not_a_model_is_named(tmp_path, content, problem):
    (tmp_path / "bad.onnx").write_bytes(content)
    with pytest.raises(ArenaError, match=f"Entrant 'bad': .*bad.onnx: {problem}"):
        load_policy(tmp_path / "bad.onnx")


def test_a_truncated_file_is_refused_wherever_it_is_cut(tmp_path):
    path = graphs.linear(tmp_path / "cut.onnx", noise(2, 2))
    data = path.read_bytes()
    for length in range(1, len(data)):
        path.write_bytes(data[:length])
        with pytest.raises(ArenaError, match="truncated"):
            load_policy(path)


def test_a_garbled_name_is_refused(whole):
    whole.write_bytes(whole.read_bytes().replace(b"Tanh", b"Ta\xffh"))
    with pytest.raises(ArenaError, match="not an ONNX model"):
        load_policy(whole)


def test_an_oversize_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(graph.MAX_FILE_BYTES + 1)
    with pytest.raises(ArenaError, match="larger than the limit of 512 MB"):
        load_policy(tmp_path / "huge.onnx")


def test_weights_in_a_sibling_file_are_taken_in(whole, split):
    policy, original, inputs = load_policy(split), load_policy(whole), rows(noise(2, 18))
    split.with_name("weights.data").unlink()
    assert policy.digest == original.digest
    np.testing.assert_array_equal(act(policy, inputs)["logits"], act(original, inputs)["logits"])


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_weights_outside_the_folder_are_refused(split, tmp_path, way):
    outside = split.with_name("weights.data").rename(tmp_path / "weights.data")
    if way == "link":
        split.with_name("weights.data").symlink_to(outside)
    else:
        edit_entries(split, location="../weights.data" if way == "relative" else str(outside))
    with pytest.raises(ArenaError, match="points to data outside its own folder"):
        load_policy(split)


@pytest.mark.parametrize(
    ("content", "problem"),
    [(None, "weights.data, which is missing"), (b"1234", "cut short"), (LFS_POINTER, "Git LFS")],
)
def test_damaged_sibling_weights(split, content, problem):
    split.with_name("weights.data").unlink()
    if content:
        split.with_name("weights.data").write_bytes(content)
    with pytest.raises(ArenaError, match=problem):
        load_policy(split)


def test_weights_that_overlap_count_each_time(split, monkeypatch):
    size = split.with_name("weights.data").stat().st_size
    edit_entries(split, offset="0", length=str(size))
    monkeypatch.setattr(graph, "MAX_FILE_BYTES", 2 * size)
    with pytest.raises(ArenaError, match="its weights pass the limit"):
        load_policy(split)


def test_pruning_keeps_what_a_subgraph_reads():
    inner = [node("Neg", ["scaled"], ["chosen"])]
    branch = onnx.helper.make_graph(inner, "branch", [], [tensor("chosen", "B", 5)])
    model = graphs.build(
        [
            node("Mul", ["obs", "scale"], ["scaled"]),
            node("Add", ["obs", "shift"], ["latent"]),
            node("If", ["yes"], ["logits"], then_branch=branch, else_branch=branch),
        ],
        [tensor("obs", "B", 5)],
        [tensor("logits", "B", 5), tensor("latent", "B", 5)],
        {"scale": 2.0, "shift": 1.0, "yes": True},
    )
    graph.prune(model.graph, ["logits"])
    assert [each.op_type for each in model.graph.node] == ["Mul", "If"]
    assert [each.name for each in model.graph.initializer] == ["scale", "yes"]

"""Graphs that run without an error, and would still not be the policy that was trained."""

import numpy as np
import pytest

from arena import ArenaError, load_policy
from arena.policies.card import Card
from tests import graphs
from tests.graphs import node, tensor
from tests.policies.rows import noise


def ending_in(path, last, card=None):
    nodes = [node("MatMul", ["obs", "weights"], ["scores"]), last]
    weights = {"weights": noise(18, 5), "half": 0.5, "training": True}
    model = graphs.build(nodes, [tensor("obs", "B", 18)], [tensor("logits", "B", 5)], weights, card)
    return graphs.save(path / "mine.onnx", model)


@pytest.mark.parametrize(
    "last",
    [
        node("Dropout", ["scores", "half", "training"], ["logits"]),
        node("LogSoftmax", ["scores"], ["logits"], axis=0),
    ],
    ids=["dropout", "over the batch"],
)
def test_a_graph_whose_rows_depend_on_more_than_their_inputs_is_refused(tmp_path, last):
    with pytest.raises(ArenaError, match="'mine' gave two different 'logits'"):
        load_policy(ending_in(tmp_path, last), "spread")


@pytest.mark.parametrize("pooled", ["obs", "state"])
@pytest.mark.parametrize("pooling", ["ReduceMax", "ReduceMin", "ReduceMean"])
def test_even_a_slight_influence_of_one_row_on_another_is_refused(tmp_path, pooled, pooling):
    nodes = [
        node(pooling, [pooled], ["shared"]),
        node("Mul", ["shared", "slight"], ["leak"]),
        node("Add", ["obs", "leak"], ["next_state"]),
        node("MatMul", ["next_state", "weights"], ["logits"]),
    ]
    inputs = [tensor("obs", "B", 18), tensor("state", "B", 18)]
    outputs = [tensor("logits", "B", 5), tensor("next_state", "B", 18)]
    model = graphs.build(nodes, inputs, outputs, {"weights": noise(18, 5), "slight": 1e-4})
    with pytest.raises(ArenaError, match="'mine' gave two different"):
        load_policy(graphs.save(tmp_path / "mine.onnx", model), "spread")


def test_probabilities_are_refused_as_logits_only_where_they_would_be_sampled(tmp_path):
    softmax = node("Softmax", ["scores"], ["logits"])
    with pytest.raises(ArenaError, match="'mine' gives probabilities"):
        load_policy(ending_in(tmp_path, softmax), "spread")
    assert load_policy(ending_in(tmp_path, softmax, Card(greedy=True)), "spread").card.greedy
    one_hot = graphs.linear(tmp_path / "keen.onnx", np.zeros((18, 5)), [0, 1, 0, 0, 0])
    assert load_policy(one_hot, "spread").name == "keen"


def test_a_log_spread_is_refused(tmp_path):
    nodes = [
        node("MatMul", ["obs", "weights"], ["action"]),
        node("Gemm", ["obs", "weights", "log_std"], ["action_std"]),
    ]
    outputs = [tensor("action", "B", 2), tensor("action_std", "B", 2)]
    weights = {"weights": np.zeros((18, 2)), "log_std": [-0.5, -0.5]}
    model = graphs.build(nodes, [tensor("obs", "B", 18)], outputs, weights)
    with pytest.raises(ArenaError, match="not its logarithm"):
        load_policy(graphs.save(tmp_path / "mine.onnx", model), "navigation")

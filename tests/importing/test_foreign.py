import numpy as np
import pytest
import torch
from torch import nn

from arena import ArenaError, load_policy, load_scenario
from arena.importing.foreign import import_onnx
from arena.policies.sampling import choose
from tests import graphs
from tests.graphs import node, tensor
from tests.policies.rows import act, assert_batch_free, noise, rows

pytestmark = pytest.mark.filterwarnings("ignore")  # torch's exporters are talkative

WEIGHTS, OBS = noise(18, 5), noise(9, 18, seed=1)
SCORES = node("MatMul", ["x", "weights"], ["scores"])
X, Y = tensor("x", 1, 18), tensor("scores", 1, 5)


@pytest.fixture
def convert(tmp_path):
    """Import a graph, and return the policy with whether it runs its rows together."""

    def convert(nodes, inputs, outputs, weights=(), scenario="spread", **options):
        model = graphs.build(nodes, inputs, outputs, {"weights": WEIGHTS} | dict(weights))
        source = graphs.save(tmp_path / "theirs.onnx", model)
        converted = import_onnx(source, tmp_path / "ours.onnx", scenario, overwrite=True, **options)
        return load_policy(converted.file, scenario), "one row at a time" not in str(converted)

    return convert


def logits(policy, obs=OBS, **extras):
    return act(policy, rows(obs, **extras))["logits"]


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@pytest.mark.parametrize(
    "leading", [(), (1,), ("batch",), (1, 1), ("time", "batch"), (3,), (18,), (1, 32)]
)
def test_other_names_and_any_batch_axis(convert, leading):
    inputs, outputs = [tensor("x", *leading, 18)], [tensor("scores", *leading, 5)]
    policy, together = convert([SCORES], inputs, outputs, greedy=False)
    assert together
    close(logits(policy), OBS @ WEIGHTS)


@pytest.mark.parametrize("shape", [[1, 5], [1, -1], [1, 1, 5]])
def test_a_reshape_fixed_at_one_row_is_freed(convert, shape):
    nodes = [SCORES, node("Reshape", ["scores", "shape"], ["y"])]
    output = tensor("y", *shape[:-1], 5)
    policy, together = convert(nodes, [X], [output], {"shape": shape}, greedy=True)
    assert together
    close(logits(policy), OBS @ WEIGHTS)


@pytest.mark.parametrize("shape", [[4, 5], [4, -1], [1, 4, 5]])
def test_a_reshape_fixed_at_several_rows_is_freed(convert, shape):
    nodes = [SCORES, node("Reshape", ["scores", "shape"], ["y"])]
    inputs, outputs = [tensor("x", 4, 18)], [tensor("y", *shape[:-1], 5)]
    policy, together = convert(nodes, inputs, outputs, {"shape": shape}, greedy=True)
    assert together
    close(logits(policy), OBS @ WEIGHTS)


@pytest.mark.parametrize(
    ("last", "given"),
    [
        (node("LogSoftmax", ["scores"], ["y"], axis=0), 3),
        (node("Add", ["scores", "by_seat"], ["y"]), 3),
        (node("MatMul", ["by_frame", "scores"], ["y"]), 1),
    ],
    ids=["a team", "a bias for each seat", "a stack of frames"],
)
def test_rows_that_are_no_batch_are_refused(convert, last, given):
    weights = {"by_seat": noise(3, 5), "by_frame": noise(1, 3)}
    with pytest.raises(ArenaError, match="takes 3 observations at once"):
        convert([SCORES, last], [tensor("x", 3, 18)], [tensor("y", given, 5)], weights, greedy=True)


@pytest.mark.parametrize("batch", [1, "B"])
def test_a_graph_that_would_mix_rows_has_them_kept_apart(convert, batch):
    nodes = [
        SCORES,
        node("ReduceMean", ["scores"], ["mean"]),
        node("Sub", ["scores", "mean"], ["y"]),
    ]
    policy, together = convert(nodes, [tensor("x", batch, 18)], [tensor("y", 1, 5)], greedy=True)
    assert together
    close(logits(policy), OBS @ WEIGHTS - (OBS @ WEIGHTS).mean(axis=1, keepdims=True))


def test_an_operator_that_has_no_rule_runs_in_a_loop(convert):
    nodes = [SCORES, node("CumSum", ["scores", "axis"], ["y"])]
    policy, together = convert(nodes, [X], [tensor("y", 1, 5)], {"axis": 1}, greedy=True)
    assert not together
    close(logits(policy), (OBS @ WEIGHTS).cumsum(axis=1))
    assert_batch_free(policy, rows(OBS), [1, 2, 5])


def test_probabilities_are_not_taken_for_logits(convert):
    nodes = [SCORES, node("Softmax", ["scores"], ["p"])]
    policy, _ = convert(nodes, [X], [tensor("p", 1, 5)], greedy=False)
    close(logits(policy), torch.tensor(OBS @ WEIGHTS).log_softmax(1))


def test_the_scores_behind_an_argmax_are_recovered_for_masking(convert):
    nodes = [SCORES, node("ArgMax", ["scores"], ["best"], axis=1, keepdims=0)]
    policy, together = convert(nodes, [X], [tensor("best", 1, dtype=int)])
    assert together and policy.card.greedy
    close(logits(policy), OBS @ WEIGHTS)


def test_an_integer_action_is_played(convert):
    nodes = [SCORES, node("ArgMin", ["scores"], ["worst"], axis=1)]
    output = tensor("worst", 1, 1, dtype=int)
    policy, _ = convert(nodes, [X], [output], actions=[4, 3, 2, 1, 0])
    assert logits(policy).argmax(1).tolist() == (4 - (OBS @ WEIGHTS).argmin(1)).tolist()
    with pytest.raises(ArenaError, match="nothing to --sample"):
        convert(nodes, [X], [output], greedy=False)


def test_an_illegal_integer_action_is_never_replaced(convert):
    nodes = [SCORES, node("ArgMin", ["scores"], ["worst"], axis=1)]
    policy, inputs = convert(nodes, [X], [tensor("worst", 1, 1, dtype=int)])[0], rows(OBS)
    inputs.legal[0, (OBS[0] @ WEIGHTS).argmin()] = False
    with pytest.raises(ArenaError, match="Entrant 'ours'"):
        choose([(policy, act(policy, inputs), inputs)], inputs, False)


def test_reordered_actions_also_reorder_the_last_action(convert):
    nodes = [SCORES, node("Add", ["scores", "before"], ["y"])]
    order = ["up", "stay", "left", "right", "down"]  # the scenario's: stay, left, right, down, up
    inputs, outputs = [X, tensor("before", 1, 5)], [tensor("y", 1, 5)]
    policy, _ = convert(nodes, inputs, outputs, greedy=True, actions=order, last_action="before")
    expected = (OBS[:2] @ WEIGHTS)[:, [1, 2, 3, 4, 0]] + [[0, 0, 0, 0, 1], [0, 0, 0, 0, 0]]
    close(logits(policy, OBS[:2], last_action=[4, -1]), expected)


def test_an_agent_id_after_the_observation(convert):
    graph = [SCORES], [tensor("x", 1, 21)], [Y], {"weights": noise(21, 5)}
    with pytest.raises(ArenaError, match="add --agent-id"):
        convert(*graph, greedy=True)
    policy, _ = convert(*graph, greedy=True, agent_id=True)
    expected = np.hstack([OBS[:3], np.eye(3)[[2, 0, 1]]]) @ noise(21, 5)
    close(logits(policy, OBS[:3], seat=[2, 0, 1]), expected)


def test_a_mask_is_asked_about_and_can_be_held_open(convert):
    nodes = [SCORES, node("Mul", ["scores", "mask"], ["y"])]
    graph = nodes, [X, tensor("mask", 1, 5)], [tensor("y", 1, 5), Y]
    with pytest.raises(ArenaError, match=r"nothing says what its input 'mask' is.*--fill"):
        convert(*graph, greedy=True)
    with pytest.raises(ArenaError, match=r"any of \['y', 'scores'\].*--output"):
        convert(*graph, greedy=True, fills={"mask": 1})
    close(logits(convert(*graph, greedy=True, fills={"mask": 1}, output="y")[0]), OBS @ WEIGHTS)


def test_continuous_actions_with_a_spread_and_other_bounds(convert, tmp_path):
    (tmp_path / "forces.yaml").write_text("family: spread\ncontinuous: true\n")  # 0 to 1
    nodes = [SCORES, node("Abs", ["scores"], ["sigma"])]
    options = {"std": "sigma", "rescale": True, "greedy": False}
    policy, _ = convert(
        nodes, [X], [Y, tensor("sigma", 1, 5)], {}, tmp_path / "forces.yaml", **options
    )
    outputs = act(policy, rows(OBS))
    close(outputs["action"], (OBS @ WEIGHTS + 1) / 2)
    close(outputs["action_std"], np.abs(OBS @ WEIGHTS) / 2)

    inputs = [X, tensor("last_action", 1, 5)]
    with pytest.raises(ArenaError, match="last action on another scale"):
        convert([SCORES], inputs, [Y], {}, tmp_path / "forces.yaml", rescale=True)


def test_the_width_settles_the_role(convert):
    graph = [SCORES], [tensor("x", 1, 14)], [Y], {"weights": noise(14, 5)}
    assert convert(*graph, "tag", greedy=True)[0].roles(load_scenario("tag").spec) == ["agent"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "Add --sample for a stochastic policy, or --greedy"),
        ({"obs": "z"}, "no input 'z'"),
        ({"greedy": True, "actions": ["up", "up"]}, "once, in the graph's order: stay,left"),
        ({"scenario": "tag"}, r"no input takes the 14 or 16(?s:.*)Inputs: 'x' float32 \[1, 18\]"),
    ],
)
def test_nothing_is_guessed_or_written(convert, tmp_path, options, problem):
    with pytest.raises(ArenaError, match=problem):
        convert([SCORES], [X], [Y], **options)
    assert not (tmp_path / "ours.onnx").exists()


def test_the_source_is_never_overwritten(tmp_path):
    path = graphs.linear(tmp_path / "only.onnx", WEIGHTS)
    with pytest.raises(ArenaError, match="that is the graph itself"):
        import_onnx(path, path, "spread", greedy=True)


def test_an_import_may_be_corrected_but_spares_another(tmp_path):
    first, second = (graphs.linear(tmp_path / f"{k}.onnx", noise(18, 5, seed=k)) for k in (0, 1))
    out = import_onnx(first, tmp_path / "out.onnx", "spread", greedy=True).file
    import_onnx(first, out, "spread", greedy=False, actions=[0, 2, 1, 4, 3])
    kept = out.read_bytes()
    with pytest.raises(ArenaError, match=r"already holds another policy.*--overwrite"):
        import_onnx(second, out, "spread", greedy=True)
    assert out.read_bytes() == kept and not load_policy(out).card.greedy


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm, self.head = nn.LSTM(18, 8, num_layers=2), nn.Linear(8, 6)

    def forward(self, x, h, c):
        features, (h, c) = self.lstm(x.view(1, -1, 18), (h, c))
        scores = self.head(features[0])
        return scores[:, :5], scores[:, 5:], c, h


@pytest.mark.parametrize("batch", [1, 2])  # 2 is also the number of layers
@pytest.mark.parametrize("dynamo", [False, True])
def test_an_lstm_from_each_of_torchs_exporters(tmp_path, dynamo, batch):
    torch.manual_seed(0)
    network, source, out = Recurrent().eval(), tmp_path / "lstm.onnx", tmp_path / "out.onnx"
    example = (torch.zeros(batch, 18), torch.zeros(2, batch, 8), torch.zeros(2, batch, 8))
    names = {"input_names": ["x", "h0", "c0"], "output_names": ["pi", "value", "cn", "hn"]}
    torch.onnx.export(network, example, source, dynamo=dynamo, verbose=False, **names)
    assert "one row at a time" not in str(import_onnx(source, out, "spread", greedy=False))

    policy, memory, h, c = load_policy(out), None, torch.zeros(2, 4, 8), torch.zeros(2, 4, 8)
    for obs in noise(6, 4, 18):
        outputs = act(policy, rows(obs), memory)
        expected, _, c, h = network(torch.tensor(obs), h, c)
        close(outputs["logits"], expected.detach())
        memory = outputs["next_state"]
    assert_batch_free(policy, rows(OBS), [1, 2, 5])


def test_unnamed_state_pairs_are_asked_for_even_at_an_old_opset(tmp_path):
    source, out = tmp_path / "lstm.onnx", tmp_path / "out.onnx"
    example = (torch.zeros(1, 18), torch.zeros(2, 1, 8), torch.zeros(2, 1, 8))
    names = {"input_names": list("abc"), "output_names": list("wxyz")}
    torch.onnx.export(Recurrent(), example, source, dynamo=False, opset_version=11, **names)
    with pytest.raises(ArenaError, match=r"--state b=OUTPUT \(one of y, z\)"):
        import_onnx(source, out, "spread", greedy=False)
    import_onnx(source, out, "spread", greedy=False, states={"b": "z", "c": "y"})
    assert load_policy(out).memory_size == 32

"""The forms in which frameworks and converters leave their graphs, and why some are refused."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper, parser

import arena
from tests import graphs
from tests.policies.rows import act, noise, rows

GAME = Path(__file__).with_name("spaces_game.py")
WEIGHTS, OBS = noise(18, 5), noise(6, 18, seed=1)
KEYED = np.hstack([noise(6, 2), np.eye(3, dtype="f")[[0, 1, 2, 2, 1, 0]], noise(6, 2, seed=2)])


def parse(signature, body, functions="", **weights):
    header = '<ir_version: 10, opset_import: ["" : 18, "own" : 1]>'
    model = parser.parse_model(f"{header} g {signature} {{ {body} }} {functions}")
    for name, value in weights.items():
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
    return model


@pytest.fixture
def play(tmp_path):
    def play(model, obs, /, scenario="spread", greedy=True, **options):
        source, out = graphs.save(tmp_path / "theirs.onnx", model), tmp_path / "ours.onnx"
        notes = arena.import_onnx(source, out, scenario, greedy=greedy, overwrite=True, **options)
        assert "one row at a time" not in str(notes)
        return act(
            arena.load_policy(out), rows(obs, arena.load_scenario(scenario).spec.action_size)
        )

    return play


@pytest.fixture
def game(tmp_path):
    def game(**kwargs):
        path = tmp_path / "game.yaml"
        path.write_text(f"family: pettingzoo\nenv: {GAME}:Game\nkwargs: {kwargs}\n")
        return arena.load_scenario(path, trust_code=True)

    return game


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def joint(*parts):
    """Each combination's logit, in the arena's order."""
    return np.array(
        [[sum(each) for each in itertools.product(*row)] for row in zip(*parts, strict=True)]
    )


@pytest.mark.parametrize("shape", ["[B,width]", "[1,width]", "[width]", "[]", "[T,B,width]"])
def test_a_symbolic_width(play, shape):
    model = parse(f"(float{shape} x) => (float[] y)", "y = MatMul(x, w)", w=WEIGHTS)
    close(play(model, OBS)["logits"], OBS @ WEIGHTS)


@pytest.mark.parametrize("flat", [True, False])
def test_sparse_weights_local_functions_and_unsorted_nodes(play, flat):
    function = """<domain: "own", opset_import: ["" : 18]>
        layer (a, b) => (d) { c = MatMul(a, b) d = Tanh(c) }"""
    model = parse("(float[1,18] x) => (float[1,5] y)", "y = Neg(h) h = own.layer(x, w)", function)
    weights = np.where(WEIGHTS > 0, WEIGHTS, 0)
    indices = np.flatnonzero(weights) if flat else np.argwhere(weights)
    values = numpy_helper.from_array(weights[weights > 0], "w")
    sparse = helper.make_sparse_tensor(values, numpy_helper.from_array(indices), weights.shape)
    model.graph.sparse_initializer.append(sparse)
    close(play(model, OBS)["logits"], -np.tanh(OBS @ weights))


def test_a_mean_and_a_log_spread(play):
    weights = noise(18, 4) / 9
    both = parse("(float[B,18] x) => (float[B,4] y)", "y = MatMul(x, w)", w=weights)
    body = "h = MatMul(x, w) y, s = Split <axis = 1, num_outputs = 2> (h)"
    apart = parse("(float[B,18] x) => (float[B,2] y, float[B,2] s)", body, w=weights)
    for model, options in ((both, {}), (apart, {"log_std": "s"})):
        outputs = play(model, OBS, "navigation", greedy=False, **options)
        close(outputs["action"], OBS @ weights[:, :2])
        close(outputs["action_std"], np.exp(OBS @ weights[:, 2:]))


KEYS = "(float[B,2] {}, int64[B,1] {}, float[B,2] {}) => (float[B,5] y)"
JOIN = "m = Cast <to = 1> ({1}) y = Concat <axis = 1> ({0}, m, {2})"


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (["near", "mode", "far"], {}),
        (["obs_near", "obs_mode", "obs_far"], {}),
        (["a", "b", "c"], {"obs": "c,b,a"}),
    ],
)
def test_an_input_for_each_key_and_logits_for_each_part(play, game, names, options):
    logits = play(parse(KEYS.format(*names), JOIN.format(*names)), KEYED, game(), **options)[
        "logits"
    ]
    mode = KEYED[:, 2:5].argmax(axis=1, keepdims=True) + 1
    close(logits, joint(KEYED[:, 5:], np.hstack([mode, KEYED[:, :2]])))


def test_keys_that_nothing_tells_apart_are_asked_for(play, game):
    with pytest.raises(arena.ArenaError, match=r"'far' of 2, 'mode' of 3, 'near' of 2.*--obs A,B"):
        play(parse(KEYS.format(*"abc"), JOIN.format(*"abc")), KEYED, game())


SPLIT = "h = MatMul(x, w) a, b = Split <axis = 1> (h, sizes) "
PARTS = {"w": noise(7, 5), "sizes": [2, 3]}
SCORES = np.split(KEYED @ PARTS["w"], [2], axis=1)


@pytest.mark.parametrize("batch", ["B", 1, 4])
def test_the_scores_behind_each_parts_index_are_recovered(play, game, batch):
    body = (
        SPLIT + "i = ArgMax <axis = 1> (a) j = ArgMax <axis = 1> (b) y = Concat <axis = 1> (i, j)"
    )
    model = parse(f"(float[{batch},7] x) => (int64[{batch},2] y)", body, **PARTS)
    close(play(model, KEYED, game(), greedy=False)["logits"], joint(*SCORES))


def test_an_index_for_each_part(play, game):
    body = SPLIT + "i = ArgMin <axis = 1> (a) j = ArgMin <axis = 1> (b)"
    model = parse("(float[B,7] x) => (int64[B,1] i, int64[B,1] j)", body, **PARTS)
    logits = play(model, KEYED, game(), output=["i", "j"])["logits"]
    np.testing.assert_array_equal(np.exp(logits), np.eye(6)[joint(*SCORES).argmin(axis=1)])


def test_probabilities_for_each_part(play, game):
    body = SPLIT + "p = Softmax(a) q = Softmax(b) y = Concat <axis = 1> (p, q)"
    logits = play(parse("(float[B,7] x) => (float[B,5] y)", body, **PARTS), KEYED, game())["logits"]
    chances = np.exp(joint(*SCORES))
    close(np.exp(logits), chances / chances.sum(axis=1, keepdims=True))


def test_two_parts_of_two_can_be_read_in_two_ways(play, game):
    model = parse("(float[B,7] x) => (float[B,4] y)", "y = MatMul(x, w)", w=noise(7, 4))
    scenario, scores = game(parts=[2, 2]), KEYED @ noise(7, 4)
    with pytest.raises(arena.ArenaError, match=r"--multidiscrete parts.*--multidiscrete joint"):
        play(model, KEYED, scenario)
    close(play(model, KEYED, scenario, multidiscrete="joint")["logits"], scores)
    by_part = play(model, KEYED, scenario, multidiscrete="parts")["logits"]
    close(by_part, joint(scores[:, :2], scores[:, 2:]))


@pytest.mark.parametrize(("shape", "axes"), [("3,2,4", (0, 3, 1, 2)), ("H,W,C", (0, 1, 2, 3))])
def test_a_picture_is_given_in_the_order_that_the_graph_takes(play, game, shape, axes):
    body, obs = "h = Flatten(x) y = MatMul(h, w)", noise(4, 24)
    model = parse(f"(float[B,{shape}] x) => (float[B,6] y)", body, w=noise(24, 6))
    expected = obs.reshape(4, 2, 4, 3).transpose(axes).reshape(4, 24) @ noise(24, 6)
    close(play(model, obs, game(seen="picture"))["logits"], expected)


@pytest.mark.parametrize(
    ("takes", "gives", "options", "cause"),
    [
        (21, 5, {}, "add --agent-id"),
        (18, 5, {"agent_id": True}, "leave out --agent-id"),
        (26, 5, {}, "take the last action with them"),
        (72, 5, {}, "several observations"),
        (18, 1, {}, "as a critic does"),
        (18, 15, {}, "the whole team"),
        (18, 5, {"obs": "other"}, "check --obs"),
        (18, 5, {"output": "echo", "fills": {"other": 0}}, "Check --output"),
        (16, 5, {}, "Check --scenario"),
        (18, 7, {}, "Check --scenario"),
    ],
)
def test_the_scenario_is_blamed_only_when_it_is_the_cause(play, takes, gives, options, cause):
    spare = "other" in str(options)
    inputs = f"(float[B,{takes}] x{', float[B,7] other' * spare})"
    outputs = f"(float[B,{gives}] y{', float[B,7] echo' * spare})"
    body = "y = MatMul(x, w)" + " echo = Neg(other)" * spare
    with pytest.raises(arena.ArenaError, match=cause) as refusal:
        play(parse(f"{inputs} => {outputs}", body, w=noise(takes, gives)), OBS, **options)
    assert ("--scenario" in str(refusal.value)) == ("--scenario" in cause)

import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.quantization import quantize_dynamic

from arena import ArenaError, load_policy, load_scenario
from arena.policies.card import METADATA_KEY, Card
from arena.policies.onnx.policy import ROWS_PER_CALL
from tests import graphs
from tests.graphs import node, tensor
from tests.policies.rows import act, assert_batch_free, noise, rows


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.onnx"


def test_a_plain_graph_plays_as_it_is(path):
    weights, obs = noise(18, 5), noise(7, 18)
    policy = load_policy(graphs.linear(path, weights, 1.0), "spread")
    assert (policy.name, policy.card.greedy, policy.memory_size) == ("mine", False, 0)
    np.testing.assert_allclose(act(policy, rows(obs))["logits"], obs @ weights + 1, atol=1e-5)


def test_seat_last_action_and_state_reach_the_graph(path):
    model = graphs.build(
        [
            node("Gather", ["by_seat", "seat"], ["a"]),
            node("Gather", ["by_action", "last_action"], ["b"]),
            node("Sum", ["a", "b", "state"], ["logits"]),
            node("Neg", ["logits"], ["next_state"]),
        ],
        [
            tensor("obs", "B", 18),
            tensor("seat", "B", dtype=int),
            tensor("last_action", "B", dtype=int),
            tensor("state", "B", 5),
        ],
        [tensor("logits", "B", 5), tensor("next_state", "B", 5)],
        {"by_seat": np.eye(5), "by_action": 10 * np.eye(5)},
    )
    policy = load_policy(graphs.save(path, model), "spread")
    inputs = rows(noise(1, 18), seat=[2], last_action=[3])
    outputs = act(policy, inputs, np.full((1, 5), 100, np.float32))
    assert outputs["logits"].tolist() == [[100, 100, 101, 110, 100]]
    assert outputs["next_state"].tolist() == [[-100, -100, -101, -110, -100]]


def test_a_row_does_not_depend_on_its_batch(path):
    policy = load_policy(graphs.network(path, "spread", hidden=128, memory=True, explains=True))
    sizes = [1, 2, 3, 17, ROWS_PER_CALL, ROWS_PER_CALL + 1]
    assert_batch_free(policy, rows(noise(3 * ROWS_PER_CALL + 1, 18)), sizes)


def through(operator):
    """A network whose hidden layer, of an odd width, passes through one operator."""
    nodes = [
        node("MatMul", ["obs", "first"], ["hidden"]),
        node("Abs" if operator in ("Log", "Sqrt") else "Identity", ["hidden"], ["operand"]),
        node(operator, ["operand", "last"][: 1 + operator.startswith("Reduce")], ["changed"]),
        node("Add", ["hidden", "changed"], ["both"]),
        node("MatMul", ["both", "second"], ["logits"]),
    ]
    weights = {"first": noise(18, 37), "second": noise(37, 5), "last": [-1]}
    return graphs.build(nodes, [tensor("obs", "B", 18)], [tensor("logits", "B", 5)], weights)


@pytest.mark.parametrize("operator", ["Relu", "LeakyRelu", "Tanh", "Sigmoid", "Softmax"])
def test_the_operators_that_the_manual_calls_exact(path, operator):
    policy = load_policy(graphs.save(path, through(operator)), "spread")
    assert_batch_free(policy, rows(noise(100, 18)), [1, 2, 3, 17])


@pytest.mark.parametrize("operator", ["Elu", "Softplus", "Log", "Exp", "Sqrt", "ReduceMean"])
def test_other_operators_play_and_differ_by_rounding_at_most(path, operator):
    policy, obs = load_policy(graphs.save(path, through(operator)), "spread"), noise(100, 18) / 4
    alone = np.vstack([act(policy, rows(row[None]))["logits"] for row in obs])
    np.testing.assert_allclose(act(policy, rows(obs))["logits"], alone, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("memory", [False, True])
def test_a_dynamically_quantised_graph_gives_each_row_what_it_gets_alone(path, tmp_path, memory):
    quantize_dynamic(graphs.network(tmp_path / "full.onnx", "spread", memory=memory), path)
    policy, obs = load_policy(path, "spread"), noise(40, 18) * np.arange(1, 41, dtype="f")[:, None]
    assert_batch_free(policy, rows(obs), [1, 2, 17])
    feeds = {"obs": obs[:1]} | ({"state": np.zeros((1, 16), "f")} if memory else {})
    (expected,) = onnxruntime.InferenceSession(path).run(["logits"], feeds)
    np.testing.assert_allclose(act(policy, rows(obs))["logits"][:1], expected, atol=1e-6)
    assert policy.digest != policy.former_digest  # what it scored in batches no longer stands


def test_nodes_may_be_in_any_order(path):
    model, obs = through("Tanh"), rows(noise(3, 18))
    expected = act(load_policy(graphs.save(path, model)), obs)["logits"]
    model.graph.node.reverse()
    np.testing.assert_array_equal(
        act(load_policy(graphs.save(path, model)), obs)["logits"], expected
    )


def test_explanations_are_computed_only_when_wanted(path):
    model = onnx.load(graphs.linear(path, noise(18, 5)))
    model.graph.node.append(node("Reshape", ["obs", "impossible"], ["latent"]))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([-1, 7]), "impossible"))
    model.graph.output.append(tensor("latent", "B", 7))
    policy, inputs = load_policy(graphs.save(path, model)), rows(noise(2, 18))
    assert policy.explanations == {"latent"}
    assert "latent" not in act(policy, inputs, wanted={"state", "attention"})
    with pytest.raises(ArenaError, match=r"'mine' failed in onnxruntime: .*reshape") as failure:
        act(policy, inputs, wanted={"latent"})
    assert "onnxruntime::" not in str(failure.value)


def test_it_pickles_by_content(path):
    policy, inputs = load_policy(graphs.network(path, "spread", memory=True)), rows(noise(4, 18))
    expected = act(policy, inputs)["logits"]
    path.unlink()
    copy = pickle.loads(pickle.dumps(policy))
    assert copy.digest == policy.digest
    np.testing.assert_array_equal(act(copy, inputs)["logits"], expected)


def test_the_digest_follows_behaviour_alone(tmp_path):
    def digest(name, **options):
        return load_policy(graphs.network(tmp_path / f"{name}.onnx", "spread", **options)).digest

    original = digest("original")
    annotated = onnx.load(tmp_path / "original.onnx")
    annotated.graph.node[0].doc_string = annotated.graph.node[0].name = "a remark"
    assert load_policy(graphs.save(tmp_path / "annotated.onnx", annotated)).digest == original
    assert digest("relabelled", algorithm="other", steps=5) == original
    assert len({original, digest("greedy", greedy=True), digest("retrained", seed=1)}) == 3


def test_a_graph_of_one_roles_width_plays_that_role(path):
    spec = load_scenario("tag").spec
    assert load_policy(graphs.linear(path, noise(16, 5))).roles(spec) == ["adversary"]
    runner, padded = load_policy(graphs.linear(path, noise(14, 5))), noise(3, 16)
    assert runner.roles(spec) == ["agent"]
    expected = padded[:, :14] @ noise(14, 5)
    np.testing.assert_allclose(act(runner, rows(padded))["logits"], expected, atol=1e-5)


@pytest.mark.parametrize("roles", [["agent"], ["adversary"], ["adversary", "agent"]])
def test_a_card_says_which_roles_a_padded_graph_plays(path, roles):
    policy = load_policy(graphs.network(path, "tag", roles=roles))
    assert policy.roles(load_scenario("tag").spec) == roles


def test_the_number_of_actions_is_measured_if_the_file_does_not_state_it(path):
    model = onnx.load(graphs.linear(path, noise(18, 4)))
    model.graph.output[0].type.tensor_type.ClearField("shape")
    with pytest.raises(ArenaError, match="18 observation values and 4 actions, but this scenario"):
        load_policy(graphs.save(path, model), "spread")


@pytest.mark.parametrize(
    ("made_for", "reason"),
    [
        ("tag", "made for 'tag', with 16 .* but this scenario has 18 observation values"),
        ("navigation", "is for continuous actions, but this scenario's are discrete"),
    ],
)
def test_a_misfit_is_told_why(path, made_for, reason):
    with pytest.raises(ArenaError, match=f"Entrant 'mine' does not fit: .*{reason}"):
        load_policy(graphs.network(path, made_for), "spread")


def test_a_team_hears_only_the_seats_that_it_holds_on_its_own_side(path):
    policy, obs = load_policy(graphs.team(path, "spread"), "spread"), noise(4, 18)
    head = onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[1])
    logits = act(policy, rows(obs, seat=[0, 2, 1, 2], team=[3, 3, 9, 12]))["logits"]
    heard = obs + np.stack([obs[0] + obs[1], obs[0] + obs[1], obs[2], obs[3]])
    assert policy.team_shaped
    np.testing.assert_allclose(logits, heard @ head, atol=1e-4)


def test_a_team_too_small_for_the_scenario_is_refused(path, tmp_path):
    larger = tmp_path / "larger.yaml"
    larger.write_text("family: navigation\nagents: 9\n")
    with pytest.raises(ArenaError, match="a team of 7, but this scenario has more seats"):
        load_policy(graphs.team(path, "navigation"), larger)


OBS, LOGITS = tensor("obs", "B", 5), tensor("logits", "B", 5)


@pytest.mark.parametrize(
    ("inputs", "output", "problem"),
    [
        ([tensor("x", "B", 5)], LOGITS, r"its inputs are \['x'\]"),
        ([OBS], tensor("y", "B", 5), r"its outputs are \['y'\]"),
        ([tensor("obs", 1, 5)], LOGITS, "batch size of 'obs' is fixed at 1"),
        ([tensor("obs", "B", "O")], LOGITS, "only its first axis may be free"),
        ([tensor("obs", 5)], LOGITS, r"'obs' is float32 \[5\], but must be float32 \[B, width\]"),
        ([tensor("obs", "B", 5, dtype=float)], LOGITS, "'obs' is float64"),
        ([OBS], tensor("action", "B", dtype=int), "'action' is int64"),
        ([OBS, tensor("state", "B", 2)], LOGITS, "only one of the input 'state'"),
    ],
)
def test_other_conventions_are_sent_to_the_importer(path, inputs, output, problem):
    model = graphs.build([node("Identity", [inputs[0].name], [output.name])], inputs, [output])
    with pytest.raises(ArenaError, match=f"Entrant 'mine': .*{problem}.*arena import onnx"):
        load_policy(graphs.save(path, model))


def test_an_absurd_memory_is_refused_before_it_is_allocated(path):
    nodes = [node("Neg", ["obs"], ["logits"]), node("Neg", ["state"], ["next_state"])]
    inputs, outputs = [OBS, tensor("state", "B", 2**40)], [LOGITS, tensor("next_state", "B", 2**40)]
    with pytest.raises(ArenaError, match="'state' is wider than the limit of 1,048,576 values"):
        load_policy(graphs.save(path, graphs.build(nodes, inputs, outputs)))


def test_a_graph_that_draws_its_own_noise_is_refused(path):
    model = graphs.build([node("RandomNormalLike", ["obs"], ["logits"])], [OBS], [LOGITS])
    with pytest.raises(ArenaError, match="draws its own random numbers"):
        load_policy(graphs.save(path, model))


def test_a_graph_that_mixes_up_rows_is_caught(path):
    nodes = [node("Reshape", ["obs", "shape"], ["logits"])]
    model = graphs.build(nodes, [OBS], [tensor("logits", "B", "A")], {"shape": [1, -1]})
    with pytest.raises(ArenaError, match=r"shape \[1, 15\] for a batch of 3"):
        act(load_policy(graphs.save(path, model)), rows(noise(3, 5)))


@pytest.mark.parametrize(
    ("card", "problem"),
    [
        ('{"format": 3, "novelty": 1}', "format 3, and this release reads up to format 2. Upgrade"),
        ('{"format": 1', "card is not valid JSON"),
        ('{"gredy": true}', "unknown key 'gredy'. Did you mean 'greedy'"),
    ],
)
def test_a_bad_card(path, card, problem):
    model = onnx.load(graphs.linear(path, noise(18, 5)))
    onnx.helper.set_model_props(model, {METADATA_KEY: card})
    with pytest.raises(ArenaError, match=problem):
        load_policy(graphs.save(path, model))


def test_a_card_survives_the_file(path):
    facts = {"algorithm": "atom", "steps": 9, "hyperparameters": {"lr": 3e-4}}
    card = load_policy(graphs.network(path, "navigation", **facts)).card
    assert card == Card.for_scenario(load_scenario("navigation"), **facts)

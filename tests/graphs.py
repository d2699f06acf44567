"""Tiny policy files for tests, built without torch. Each function returns the path it wrote."""

import numpy as np
from onnx import helper, numpy_helper

from arena.policies.card import METADATA_KEY, Card
from arena.scenario import load_scenario

node = helper.make_node


def tensor(name, *shape, dtype=np.float32):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape
    )


def build(nodes, inputs, outputs, weights=None, card=None):
    """A model. `weights` maps names to arrays; floats are stored as float32."""
    arrays = {name: np.asarray(value) for name, value in (weights or {}).items()}
    stored = [
        numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array, name)
        for name, array in arrays.items()
    ]
    graph = helper.make_graph(nodes, "test", inputs, outputs, stored)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    if card is not None:
        helper.set_model_props(model, {METADATA_KEY: card.model_dump_json()})
    return model


def save(path, model):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    return path


def linear(path, weights, bias=0.0, *, output="logits", card=None):
    """`output = obs @ weights + bias`, with `weights` [O, A]."""
    obs_size, actions = np.shape(weights)
    model = build(
        [node("Gemm", ["obs", "weights", "bias"], [output])],
        [tensor("obs", "B", obs_size)],
        [tensor(output, "B", actions)],
        {"weights": np.asarray(weights, float), "bias": np.zeros(actions) + bias},
        card,
    )
    return save(path, model)


def constant(path, scenario, values, **facts):
    """The same logits, or continuous action, whatever it sees. `facts` go on its card."""
    scenario = load_scenario(scenario)
    weights = np.zeros((scenario.spec.obs_size, scenario.spec.action_size))
    card = Card.for_scenario(scenario, **facts)
    return linear(path, weights, values, output=_choice(scenario.spec), card=card)


def network(path, scenario, *, seed=0, hidden=16, memory=False, explains=False, **facts):
    """An untrained network with a card, which takes `facts` such as `roles` and `greedy`.

    With `memory` it is recurrent. With `explains` it also gives `latent`, `predicted_actions`
    and, where the scenario has a layout, `attention`.
    """
    scenario = load_scenario(scenario)
    spec, draw = scenario.spec, np.random.default_rng(seed).standard_normal
    weights = {
        "encoder": draw((spec.obs_size, hidden)) / spec.obs_size**0.5,
        "head": draw((hidden, spec.action_size)) / hidden**0.5,
    }
    inputs = [tensor("obs", "B", spec.obs_size)]
    outputs = [tensor(_choice(spec), "B", spec.action_size)]
    nodes = [node("MatMul", ["obs", "encoder"], ["seen"])]
    if memory:
        weights["recall"] = draw((hidden, hidden)) / hidden**0.5
        inputs.append(tensor("state", "B", hidden))
        outputs.append(tensor("next_state", "B", hidden))
        nodes.append(node("Gemm", ["state", "recall", "seen"], ["recalled"]))
    nodes += [
        node("Tanh", ["recalled" if memory else "seen"], ["next_state"]),
        node("MatMul", ["next_state", "head"], [_choice(spec)]),
    ]
    for name, shape in _explanations(spec).items() if explains else ():
        weights[f"{name}.head"] = draw((hidden, np.prod(shape)))
        weights[f"{name}.shape"] = [-1, *shape]
        nodes += [
            node("MatMul", ["next_state", f"{name}.head"], [f"{name}.flat"]),
            node("Reshape", [f"{name}.flat", f"{name}.shape"], [f"{name}.scores"]),
            node("Softmax", [f"{name}.scores"], [name]),
        ]
        outputs.append(tensor(name, "B", *shape))
    return save(path, build(nodes, inputs, outputs, weights, Card.for_scenario(scenario, **facts)))


def team(path, scenario, *, seed=0, **facts):
    """A team-shaped policy: each seat acts on the sum of what the seats that it holds see."""
    scenario = load_scenario(scenario)
    spec = scenario.spec
    seats = int(spec.seat_inputs.max()) + 1
    head = np.random.default_rng(seed).standard_normal((spec.obs_size, spec.action_size))
    model = build(
        [
            node("ReduceSum", ["obs", "seat_axis"], ["message"]),
            node("Add", ["obs", "message"], ["heard"]),
            node("MatMul", ["heard", "head"], [_choice(spec)]),
        ],
        [tensor("obs", "B", seats, spec.obs_size), tensor("held", "B", seats, dtype=bool)],
        [tensor(_choice(spec), "B", seats, spec.action_size)],
        {"seat_axis": [1], "head": head},
        Card.for_scenario(scenario, **facts),
    )
    return save(path, model)


def _choice(spec):
    return "action" if spec.continuous else "logits"


def _explanations(spec):
    layout = spec.seats[0].layout
    anonymous = layout is not None and layout.anonymous
    others = len(layout.agent_slots) if anonymous else len(spec.modelled_seats(0))
    shapes = {"latent": (4,), "predicted_actions": (others, spec.action_size)}
    return shapes | ({"attention": (len(layout.slots),)} if layout else {})

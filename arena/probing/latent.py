"""A policy that acts on another latent than the one that it computed."""

from collections.abc import Set
from typing import Literal

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

from arena.errors import ArenaError
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.onnx.policy import OnnxPolicy, resize

Change = Literal["zeroed", "shuffled", "frozen"]

_MOVES_VALUES = {"Cast", "Flatten", "Gather", "Identity", "Pad", "Reshape", "Slice", "Squeeze"}
_MOVES_VALUES |= {"Transpose", "Unsqueeze"}
_OWN_OBS, _GIVEN = "probe.obs", "probe.latent"


class UntestableLatent(ArenaError):
    """The latent cannot be replaced, or nothing would follow if it were."""


class ChangedLatent(Policy):
    """`policy` with its latent zeroed, taken from another episode, or kept from the first step."""

    def __init__(self, policy: Policy, change: Change, sample: Inputs) -> None:
        """Raises `UntestableLatent` unless the replacement can be shown to work on `sample`."""
        if not isinstance(policy, OnnxPolicy) or policy.team_shaped:
            raise UntestableLatent("it can be replaced only in a policy file for single seats")
        self.name, self.card, self._policy, self._change = policy.name, policy.card, policy, change
        memory = np.zeros((len(sample.obs), policy.memory_size), np.float32)
        own, _ = policy.act(sample, memory, {"latent"})
        latent, choice = own["latent"].reshape(len(memory), -1), policy.signature.choice
        self._width = policy.signature.width("obs")
        self._replaced = OnnxPolicy(_taking_latent(policy, latent.shape[1]), policy.name)
        self.memory_size = policy.memory_size + (1 + latent.shape[1]) * (change == "frozen")

        other = np.random.default_rng(0).normal(size=latent.shape).astype(np.float32)
        same, moved = (self._act_on(given, sample, memory)[0] for given in (latent, other))
        if not (
            np.allclose(same[choice], own[choice], atol=1e-3)
            and np.allclose(moved["latent"].reshape(other.shape), other, atol=1e-2)
        ):
            raise UntestableLatent("its graph rearranges it in a way that cannot be undone")

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        own_memory, kept = np.hsplit(memory, [self._policy.memory_size])
        own_memory = np.ascontiguousarray(own_memory)
        latent = self._policy.act(inputs, own_memory, {"latent"})[0]["latent"]
        latent = latent.reshape(len(memory), -1)
        if self._change == "zeroed":
            latent = np.zeros_like(latent)
        elif self._change == "shuffled":
            latent = latent[next_episode(inputs)]
        else:
            begun = kept[:, :1] > 0
            latent = np.where(begun, kept[:, 1:], latent)
            kept = np.hstack([np.ones_like(begun), latent], dtype=np.float32)
        outputs, own_memory = self._act_on(latent, inputs, own_memory)
        return outputs, np.hstack([own_memory, kept])

    def _act_on(
        self, latent: np.ndarray, inputs: Inputs, memory: np.ndarray
    ) -> tuple[Outputs, np.ndarray]:
        """Seat by seat, so that a file with several networks sends all rows, in order, to one."""
        inputs = inputs._replace(obs=np.hstack([resize(inputs.obs, self._width), latent]))
        groups = [np.flatnonzero(inputs.seat == seat) for seat in np.unique(inputs.seat)]
        results = [
            self._replaced.act(
                Inputs._make(part[rows] for part in inputs), memory[rows], {"latent"}
            )
            for rows in groups
        ]
        order = np.concatenate(groups).argsort()
        outputs = {
            name: np.concatenate([given[name] for given, _ in results])[order]
            for name in results[0][0]
        }
        return outputs, np.concatenate([following for _, following in results])[order]


def next_episode(inputs: Inputs) -> np.ndarray:
    """int64 [R]: for each row, the row of the same seat in the batch's next episode."""
    following = np.empty(len(inputs.seat), np.int64)
    for seat in np.unique(inputs.seat):
        rows = np.flatnonzero(inputs.seat == seat)
        following[rows] = np.roll(rows, -1)
    return following


def _taking_latent(policy: OnnxPolicy, size: int) -> bytes:
    """The file with `size` more columns of `obs`, which stand in for its latent."""
    model = ModelProto.FromString(policy.data)
    graph, width = model.graph, policy.signature.width("obs")
    replaced = _latent_values(graph, policy.signature.choice)
    (obs,) = (value for value in graph.input if value.name == "obs")
    obs.type.tensor_type.shape.dim[-1].dim_value = width + size
    graph.ClearField("value_info")
    constants = {"widths": [width, size], "flat": [-1], "zero": [0]}
    graph.initializer.extend(
        numpy_helper.from_array(np.array(value), f"probe.{name}")
        for name, value in constants.items()
    )
    make = helper.make_node
    nodes = [
        make("Split", ["obs", "probe.widths"], [_OWN_OBS, "probe.given"], axis=1),
        make("Reshape", ["probe.given", "probe.flat"], ["probe.once"]),
        # A routed network gets two spare rows after its own.
        make("Concat", ["probe.once", "probe.once"], [_GIVEN], axis=0),
    ]
    for node in graph.node:
        node.input[:] = (_OWN_OBS if name == "obs" else name for name in node.input)
        cut = [name for name in node.output if name in replaced]
        node.output[:] = (f"{name}.own" if name in cut else name for name in node.output)
        nodes += [node, *(added for name in cut for added in _in_place_of(name))]
    del graph.node[:]
    graph.node.extend(nodes)
    return model.SerializeToString()


def _in_place_of(name: str) -> list[NodeProto]:
    """Nodes that give `name` the given latent, in the shape of the value that it had."""
    own, shape, count, values = (f"{name}.{part}" for part in ("own", "shape", "count", "values"))
    return [
        helper.make_node("Shape", [own], [shape]),
        helper.make_node("ReduceProd", [shape], [count]),
        helper.make_node("Slice", [_GIVEN, "probe.zero", count], [values]),
        helper.make_node("Reshape", [values, shape], [name]),
    ]


def _latent_values(graph: GraphProto, choice: str) -> set[str]:
    """The values that the `latent` output only copies, and from which the action is computed.

    The output itself is a dead end, so replacing it would change nothing.
    """
    producers = {name: node for node in graph.node for name in node.output}
    acted_on = {choice}
    for node in reversed(graph.node):
        if acted_on.intersection(node.output) and node.op_type != "Shape":
            acted_on.update(node.input)
    found, pending = set(), ["latent"]
    while pending:
        if (name := pending.pop()) in acted_on:
            found.add(name)
        elif name in producers and producers[name].op_type == "Concat":
            pending += producers[name].input
        elif name in producers and producers[name].op_type in _MOVES_VALUES:
            pending.append(producers[name].input[0])
    if not found:
        raise UntestableLatent("its actions are not computed from it")
    return found

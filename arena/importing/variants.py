"""A policy as it would play if one convention of its checkpoint had been misread."""

from collections.abc import Callable, Iterator, Sequence, Set
from itertools import product

import numpy as np
from onnx import ModelProto, NodeProto

from arena.envs.spec import Action, Spec
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.onnx import graph
from arena.policies.onnx.policy import OnnxPolicy

_LINEAR = {"Gemm", "MatMul", "Conv"}


def usual_suspects(policy: OnnxPolicy, spec: Spec) -> Iterator[tuple[str, Policy]]:
    """Variants of `policy`, each with words that finish the sentence "It would score X ..."."""
    if not spec.continuous or "action_std" in policy.signature.outputs:
        other = _Variant(policy)
        other.card = policy.card.model_copy(update={"greedy": not policy.card.greedy})
        yield "if it took its best action" if other.card.greedy else "if it sampled", other

    seat = spec.seats[spec.roles[policy.roles(spec)[0]][0]]
    for order in () if seat.action_parts else _orders(seat.actions, spec.continuous):
        listing = ",".join(seat.actions[index].name for index in order)
        yield f"if its actions were in the order {listing}", reordered(policy, order)

    if spec.bounds is not None:
        low, high = np.array(spec.bounds, np.float32)[:, : policy.action_size]
        middle, reach = (high + low) / 2, (high - low) / 2
        yield "if its actions were mirrored", _scaled(policy, -1, 2 * middle)
        if (low != -1).any() or (high != 1).any():
            yield "if its actions ran from -1 to 1", _scaled(policy, reach, middle)

    for used, meant in (("Relu", "Tanh"), ("Tanh", "Relu")):
        if variant := _with_activation(policy, used, meant):
            yield f"if its activation were {meant.lower()} and not {used.lower()}", variant


def reordered(policy: Policy, order: Sequence[int]) -> Policy:
    """`policy`, where its action `i` means the scenario's action `order[i]`."""
    places = np.argsort(order)

    def to_scenario(values: np.ndarray, name: str) -> np.ndarray:
        return np.hstack([values[:, places], values[:, len(order) :]])

    def to_policy(last: np.ndarray) -> np.ndarray:
        if last.ndim == 2:
            return np.hstack([last[:, order], last[:, len(order) :]])
        return np.where((last >= 0) & (last < len(order)), places.take(last, mode="clip"), last)

    return _Variant(policy, to_scenario, to_policy)


def _scaled(policy: Policy, factor: np.ndarray | float, shift: np.ndarray) -> Policy:
    return _Variant(
        policy, lambda values, name: values * factor + (shift if name == "action" else 0)
    )


class _Variant(Policy):
    """Plays as `policy` does, but for changes to what it gives and to its last action."""

    def __init__(
        self,
        policy: Policy,
        to_scenario: Callable[[np.ndarray, str], np.ndarray] = lambda values, name: values,
        to_policy: Callable[[np.ndarray], np.ndarray] = lambda last: last,
    ) -> None:
        self.name, self.card, self.memory_size = policy.name, policy.card, policy.memory_size
        self._policy, self._to_scenario, self._to_policy = policy, to_scenario, to_policy

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        inputs = inputs._replace(last_action=self._to_policy(inputs.last_action))
        outputs, memory = self._policy.act(inputs, memory, frozenset())
        return {name: self._to_scenario(values, name) for name, values in outputs.items()}, memory


def _orders(actions: Sequence[Action], continuous: bool) -> list[tuple[int, ...]]:
    """The map mirrored or turned, the list reversed, and standing still at its other end."""
    own = tuple(range(len(actions)))
    orders = [own[::-1]] if continuous else [own[::-1], own[1:] + own[:1], own[-1:] + own[:-1]]
    moves = {action.direction: index for index, action in enumerate(actions) if action.direction}
    for x_sign, y_sign, swap in product((1, -1), (1, -1), (False, True)):
        order = list(own)
        for (x, y), index in moves.items():
            x, y = (y, x) if swap else (x, y)
            order[index] = moves.get((x_sign * x, y_sign * y), index)
        orders.append(tuple(order))
    return [order for order in dict.fromkeys(orders) if order != own == tuple(sorted(order))]


def _with_activation(policy: OnnxPolicy, used: str, meant: str) -> Policy | None:
    """None if no linear layer ends in `used`. A recurrent cell's gates sum two, and are left."""
    model = ModelProto.FromString(policy.data)
    makers = {name: node for node in graph.find(model, NodeProto) for name in node.output}

    def is_linear(name: str) -> bool:
        if (node := makers.get(name)) is not None and node.op_type == "Reshape":
            return is_linear(node.input[0])
        if node is None or node.op_type != "Add":
            return node is not None and node.op_type in _LINEAR
        computed = [operand for operand in node.input if operand in makers]
        return len(computed) == 1 and makers[computed[0]].op_type in _LINEAR

    found = [node for node in makers.values() if node.op_type == used and is_linear(node.input[0])]
    for node in found:
        node.op_type = meant
    return OnnxPolicy(model.SerializeToString(), policy.name) if found else None

"""The tensors of a policy file, and the roles that their shapes let it play."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import prod
from typing import NamedTuple

from onnx import GraphProto, TensorProto, ValueInfoProto, helper

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.policies.base import EXPLANATIONS
from arena.policies.card import Card
from arena.policies.onnx.graph import graph_inputs
from arena.policies.roles import seats_of

INPUTS = ("obs", "seat", "last_action", "state", "held")
ACTING_OUTPUTS = ("logits", "action", "action_std", "next_state")
MAX_INPUT_VALUES = 1 << 20
"""In one item of a batch."""

_CONVERT = "Convert it with `arena import onnx`."

# The types that a tensor may have, each with its number of axes after those of the rows.
_VECTOR = {"float32": 1}
_FORMS = {
    "obs": _VECTOR,
    "seat": {"int64": 0},
    "last_action": {"int64": 0, "float32": 1},
    "state": _VECTOR,
    "held": {"bool": 0},
} | dict.fromkeys(ACTING_OUTPUTS, _VECTOR)


class TensorType(NamedTuple):
    dtype: str
    shape: tuple[int | None, ...]
    """None stands for a free axis. The shape is empty if the file does not state it."""

    @property
    def width(self) -> int | None:
        return self.shape[-1] if self.shape else None

    def __str__(self) -> str:
        sizes = [str(size or ("?" if axis else "B")) for axis, size in enumerate(self.shape)]
        return f"{self.dtype} [{', '.join(sizes)}]"


def describe(values: Iterable[ValueInfoProto]) -> dict[str, TensorType]:
    tensors = {}
    for value in values:
        kind = value.type.tensor_type
        known = kind.elem_type in helper.get_all_tensor_dtypes()
        dtype = helper.tensor_dtype_to_np_dtype(kind.elem_type).name if known else "unknown"
        shape = tuple(axis.dim_value if axis.dim_value > 0 else None for axis in kind.shape.dim)
        tensors[value.name] = TensorType(
            "text" if kind.elem_type == TensorProto.STRING else dtype, shape
        )
    return tensors


@dataclass(frozen=True)
class Signature:
    inputs: dict[str, TensorType]
    outputs: dict[str, TensorType]
    """Only those that the arena knows."""

    @classmethod
    def of(cls, graph: GraphProto, source: object) -> "Signature":
        """Raises `ArenaError` unless `graph` follows the format of policy files."""
        given = describe(graph.output)
        known = EXPLANATIONS | set(ACTING_OUTPUTS)
        if "logits" in given:  # any action beside them is the graph's own choice, unmasked
            known -= {"action", "action_std"}
        outputs = {name: tensor for name, tensor in given.items() if name in known}
        signature = cls(describe(graph_inputs(graph)), outputs)
        if problem := signature._naming_problem(given) or signature._shape_problem():
            raise ArenaError(f"{source}: {problem}. {_CONVERT}")
        for name, tensor in signature.inputs.items():
            if prod(filter(None, tensor.shape)) > MAX_INPUT_VALUES:
                raise ArenaError(
                    f"{source}: {name!r} is wider than the limit of {MAX_INPUT_VALUES:,} values."
                )
        return signature

    @property
    def choice(self) -> str:
        """The output from which actions are chosen."""
        return "logits" if "logits" in self.outputs else "action"

    @property
    def team_size(self) -> int | None:
        """N, if the tensors are [B, N, ...]."""
        return self.inputs["held"].width if "held" in self.inputs else None

    def width(self, name: str) -> int:
        """The size of an input's last axis, or 0 if there is no such input."""
        return (self.inputs[name].width or 0) if name in self.inputs else 0

    def withheld(self, graph: GraphProto) -> list[str]:
        """The optional outputs that `graph` computes under their names, and yet does not give."""
        computed = {name for node in graph.node for name in node.output}
        computed |= {weight.name for weight in graph.initializer}
        optional = EXPLANATIONS | ({"logits", "action_std"} if self.choice == "action" else set())
        return sorted(computed & optional - self.outputs.keys())

    def _naming_problem(self, given: Iterable[str]) -> str | None:
        if "obs" not in self.inputs or not set(self.inputs) <= set(INPUTS):
            return (
                f"its inputs are {list(self.inputs)}, but a policy takes 'obs' and perhaps "
                f"{', '.join(map(repr, INPUTS[1:]))}"
            )
        if self.choice not in self.outputs:
            return f"its outputs are {list(given)}, but a policy gives 'logits' or 'action'"
        if ("state" in self.inputs) != ("next_state" in self.outputs):
            return "it has only one of the input 'state' and the output 'next_state'"
        return None

    def _shape_problem(self) -> str | None:
        rows = ["B", "N"] if "held" in self.inputs else ["B"]
        for name, tensor in (self.inputs | self.outputs).items():
            if name in EXPLANATIONS:
                continue
            forms, unstated = _FORMS[name], name in self.outputs and not tensor.shape
            rank = len(rows) + forms.get(tensor.dtype, 0)
            if tensor.dtype not in forms or not (unstated or len(tensor.shape) == rank):
                wanted = " or ".join(
                    f"{dtype} [{', '.join(rows + ['width'] * axes)}]"
                    for dtype, axes in forms.items()
                )
                return f"{name!r} is {tensor}, but must be {wanted}"
            if name in self.inputs and tensor.shape[0] is not None:
                return f"the batch size of {name!r} is fixed at {tensor.shape[0]}, but must be free"
            if name in self.inputs and None in tensor.shape[1:]:
                return f"{name!r} is {tensor}, but only its first axis may be free"
        return None

    def roles(self, spec: Spec, card: Card, action_size: int) -> list[str]:
        """The roles that fit a graph with `action_size` actions. Raises `ValueError` if none do."""
        self._check_actions(spec)
        needs = {
            role: (spec.seats[seats[0]].obs_size, len(spec.seats[seats[0]].actions))
            for role, seats in spec.roles.items()
        }
        own = (self.width("obs"), action_size)
        if card.roles:
            made = {role: (true.obs_size, true.action_size) for role, true in card.roles.items()}
            if any(obs > own[0] or actions > own[1] for obs, actions in made.values()):
                raise ValueError(f"its graph has {_sizes(own)}, fewer than its card says")
            if made.keys() & needs.keys():
                fitting = [role for role in needs if made.get(role) == needs[role]]
            else:
                fitting = [role for role in needs if needs[role] in made.values()]
            has = f"it was made for {card.scenario!r}, with {_by_role(made)}"
        else:
            fitting = [role for role in needs if needs[role] == own]
            if not fitting and own == (spec.obs_size, spec.action_size):
                fitting = list(needs)
            has = f"it has {_sizes(own)}"
        if not fitting:
            raise ValueError(f"{has}, but this scenario has {_by_role(needs)}")
        if size := self.team_size:
            fitting = [role for role in fitting if max(seats_of(spec, [role])) < size]
            if not fitting:
                raise ValueError(f"it plays a team of {size}, but this scenario has more seats")
        return fitting

    def _check_actions(self, spec: Spec) -> None:
        kinds = ("discrete", "continuous")
        if (self.choice == "action") != spec.continuous:
            raise ValueError(
                f"its output {self.choice!r} is for {kinds[not spec.continuous]} actions, "
                f"but this scenario's are {kinds[spec.continuous]}"
            )
        last = self.inputs.get("last_action")
        if last and (last.dtype == "float32") != spec.continuous:
            wanted = "float32 [B, A]" if spec.continuous else "int64 [B]"
            raise ValueError(f"'last_action' is {last}, but this scenario gives {wanted}")


def _sizes(widths: tuple[int, int]) -> str:
    return f"{widths[0]} observation values and {widths[1]} actions"


def _by_role(widths: dict[str, tuple[int, int]]) -> str:
    if len(set(widths.values())) == 1:
        return _sizes(next(iter(widths.values())))
    return "; ".join(f"{_sizes(sizes)} for {role!r}" for role, sizes in widths.items())

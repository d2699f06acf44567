"""Which tensor of someone else's graph is which. What names and sizes do not settle is asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from arena.envs.spec import Spec
from arena.errors import ArenaError, suggest
from arena.importing.batching import Row

# What is left of `h_in` and `h_out`, `h0` and `hn`, or `state` and `next_state`, is the same.
_DIRECTION = re.compile(
    r"(?<![a-z])(in|out|input|output|next|new|prev)(?![a-z])|(?<=^[hc])_?[0nx]$"
)


@dataclass(frozen=True)
class TensorMap:
    """Names of the graph's own tensors."""

    obs: str | None = None
    seat: str | None = None
    last_action: str | None = None
    states: Mapping[str, str] = field(default_factory=dict)
    """The output that each recurrent input is next given."""
    fills: Mapping[str, float] = field(default_factory=dict)
    """Inputs that always hold one value."""
    output: str | None = None
    std: str | None = None

    @property
    def inputs(self) -> list[str]:
        single = [name for name in (self.obs, self.seat, self.last_action) if name]
        return [*single, *self.states, *self.fills]

    @property
    def outputs(self) -> list[str]:
        return [name for name in (self.output, self.std, *self.states.values()) if name]

    def complete(self, inputs: Row, outputs: Row, spec: Spec, id_size: int) -> "TensorMap":
        """Account for every input, and find the output. `id_size` values follow the observation."""
        for names, known, kind in (
            (self.inputs, inputs, "input"),
            (self.outputs, outputs, "output"),
        ):
            for name in names:
                if name not in known:
                    raise ArenaError(f"it has no {kind} {name!r}. {suggest(name, known)}")
        if len(set(self.inputs)) < len(self.inputs):
            raise ArenaError("one of its inputs is named in two flags.")
        spare = (inputs.keys() - self.inputs) | (outputs.keys() - self.outputs)
        found = replace(
            self,
            seat=self.seat or _if_in("seat", spare & inputs.keys()),
            last_action=self.last_action or _if_in("last_action", spare & inputs.keys()),
            std=self.std or _if_in("action_std", spare & outputs.keys()),
        )
        found = replace(found, obs=found._find_obs(inputs, spec, id_size))
        found = replace(found, states=found._pair_states(inputs, outputs, spec))
        return replace(found, output=found._find_output(outputs, spec))

    def batch_size(self, inputs: Row, spec: Spec, id_size: int) -> int:
        """How many observations the graph takes at once. 1 if no input looks like any."""
        sizes = _obs_sizes(spec, id_size)
        rows = [inputs[name] for name in self._may_be_obs(inputs) if name in inputs]
        if any(row.size in sizes for row in rows):
            return 1
        return min((row.size // _width(row) for row in rows if _width(row) in sizes), default=1)

    def _may_be_obs(self, inputs: Row) -> list[str]:
        free = [self.obs] if self.obs else [name for name in inputs if name not in self.inputs]
        return ["obs"] if "obs" in free else free

    def _find_obs(self, inputs: Row, spec: Spec, id_size: int) -> str:
        sizes, free = _obs_sizes(spec, id_size), self._may_be_obs(inputs)
        fitting = [name for name in free if inputs[name].size in sizes]
        if len(fitting) > 1:
            raise ArenaError(f"any of {fitting} could be the observation. Choose with --obs NAME.")
        if not fitting:
            with_id = any(_width(inputs[name]) == spec.obs_size + len(spec.seats) for name in free)
            remedy = "If the agent's one-hot id follows them, add --agent-id."
            raise ArenaError(
                f"no input takes the {' or '.join(map(str, sizes))} observation values of one "
                f"seat. {remedy if with_id else 'Check --scenario.'}"
            )
        return fitting[0]

    def _pair_states(self, inputs: Row, outputs: Row, spec: Spec) -> dict[str, str]:
        states = dict(self.states)
        free = [name for name in inputs if name not in self.inputs]
        for name in free:
            row = inputs[name]
            alike = [
                other
                for other, given in outputs.items()
                if other not in self.outputs
                and (given.shape, given.dtype) == (row.shape, row.dtype)
            ]
            namesakes = [other for other in alike if _stem(other) == _stem(name)]
            # Shape alone is no proof where a mask, a flag or a second state could have it too.
            rivals = [other for other in free if inputs[other].shape == row.shape]
            common = {1, *(len(seat.actions) for seat in spec.seats)}
            partners = namesakes or (alike if rivals == [name] and row.size not in common else [])
            if len(partners) != 1 or partners[0] in states.values():
                example = f"{name}=OUTPUT" + (f" (one of {', '.join(alike)})" if alike else "")
                raise ArenaError(
                    f"nothing says what its input {name!r} is. If it is memory, add --state "
                    f"{example}. Otherwise use --seat, --last-action or --fill {name}=VALUE."
                )
            states[name] = partners[0]
        for name, output in states.items():
            if inputs[name].size != outputs[output].size:
                raise ArenaError(f"--state {name}={output}: they differ in size.")
        return states

    def _find_output(self, outputs: Row, spec: Spec) -> str:
        sizes = sorted({len(seat.actions) for seat in spec.seats})
        free = (
            [self.output] if self.output else [name for name in outputs if name not in self.outputs]
        )
        fitting = [
            name
            for name in free
            if ((row := outputs[name]).dtype.kind == "f" and row.size in sizes)
            or (row.dtype.kind in "iu" and row.size == 1 and not spec.continuous)
        ]
        if (usual := "action" if spec.continuous else "logits") in fitting:
            return usual
        if len(fitting) > 1:
            raise ArenaError(f"any of {fitting} could be the action. Choose with --output NAME.")
        if not fitting:
            index = "" if spec.continuous else ", or the index of one"
            raise ArenaError(
                f"no output gives a value for each of {' or '.join(map(str, sizes))} actions"
                f"{index}. Check --scenario."
            )
        return fitting[0]


def _obs_sizes(spec: Spec, id_size: int) -> list[int]:
    return sorted({seat.obs_size + id_size for seat in spec.seats})


def _width(row: np.ndarray) -> int:
    return row.shape[-1] if row.ndim else 1


def _if_in(name: str, names: set[str]) -> str | None:
    return name if name in names else None


def _stem(name: str) -> str:
    return re.sub(r"[\W_]", "", _DIRECTION.sub("", name.lower()))

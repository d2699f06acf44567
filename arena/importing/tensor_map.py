"""Which tensor of someone else's graph is which. What names and sizes do not settle is asked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

import numpy as np

from arena.envs.spec import Seat, Spec
from arena.errors import ArenaError, suggest
from arena.importing.batching import Arrays

# What is left of `h_in` and `h_out`, `h0` and `hn`, or `state` and `next_state`, is the same.
_DIRECTION = re.compile(
    r"(?<![a-z])(in|out|input|output|next|new|prev)(?![a-z])|(?<=^[hc])_?[0nx]$"
)
_USUAL_PREFIX = re.compile(r"^(observations?|obs|inputs?)[\W_]+")

Reading = Literal["joint", "parts", "gaussian"]
"""What the action outputs hold: an index, or a value for each of the scenario's actions; the same
for each part of a MultiDiscrete action in turn; or the means and then their log spreads."""


@dataclass(frozen=True)
class TensorMap:
    """Names of the graph's own tensors."""

    obs: tuple[str, ...] = ()
    """One input, or one for each key of a Dict observation, with "" for a key that is not read."""
    seat: str | None = None
    last_action: str | None = None
    states: Mapping[str, str] = field(default_factory=dict)
    """The output that each recurrent input is next given."""
    fills: Mapping[str, float] = field(default_factory=dict)
    """Inputs that always hold one value."""
    actions: tuple[str, ...] = ()
    """One output, or one for each part of a MultiDiscrete action."""
    std: str | None = None
    reading: Reading | None = None

    @property
    def inputs(self) -> list[str]:
        single = [name for name in (*self.obs, self.seat, self.last_action) if name]
        return [*single, *self.states, *self.fills]

    @property
    def outputs(self) -> list[str]:
        return [name for name in (*self.actions, self.std, *self.states.values()) if name]

    def may_be_obs(self, inputs: Sequence[str]) -> list[str]:
        """Those of `inputs` that could hold the whole observation."""
        if self.obs:
            return [name for name in inputs if (name,) == self.obs]
        free = [name for name in inputs if name not in self.inputs]
        return ["obs"] if "obs" in free else free

    def batch_size(self, inputs: Arrays, spec: Spec, id_size: int) -> int:
        """How many observations the graph takes at once. 1 if no input looks like any."""
        sizes = obs_sizes(spec, id_size)
        rows = [inputs[name] for name in self.may_be_obs(list(inputs))]
        if any(row.size in sizes for row in rows):
            return 1
        return min((row.size // _width(row) for row in rows if _width(row) in sizes), default=1)

    def complete(
        self, inputs: Arrays, outputs: Arrays, spec: Spec, seats: Sequence[Seat], id_size: int
    ) -> tuple["TensorMap", Seat]:
        """Account for every input and find the action. Also gives the first of `seats` that fits.

        `id_size` values follow the observation.
        """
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
        obs, seats = found._find_obs(inputs, spec, seats, id_size)
        found = replace(found, obs=obs)
        found = replace(found, states=found._pair_states(inputs, outputs, spec))
        return found.find_actions(outputs, spec, seats)

    def _find_obs(
        self, inputs: Arrays, spec: Spec, seats: Sequence[Seat], id_size: int
    ) -> tuple[tuple[str, ...], Sequence[Seat]]:
        sizes, free = obs_sizes(spec, id_size), self.may_be_obs(list(inputs))
        fitting = [name for name in free if inputs[name].size in sizes]
        for seat in () if id_size or len(self.obs) == 1 else seats:
            if len(seat.obs_parts) > 1 and (keys := self._find_keys(inputs, seat, not fitting)):
                return keys, [seat]
        if len(fitting) > 1:
            raise ArenaError(f"any of {fitting} could be the observation. Choose with --obs NAME.")
        if fitting:
            size = inputs[fitting[0]].size - id_size
            return (fitting[0],), [seat for seat in seats if seat.obs_size == size]
        cause = self._why_no_obs([inputs[name].size for name in free], inputs, spec, id_size)
        wanted = " or ".join(map(str, sizes))
        raise ArenaError(f"no input takes the {wanted} observation values of one seat. {cause}")

    def _find_keys(self, inputs: Arrays, seat: Seat, by_size: bool) -> tuple[str, ...] | None:
        """The input for each key of a Dict observation: by its name or, failing all, its size."""
        parts, free = seat.obs_parts, [name for name in inputs if name not in self.inputs]
        named = {_USUAL_PREFIX.sub("", name): name for name in free} | {name: name for name in free}
        keys = self.obs or tuple(named.get(part.key, "") for part in parts)
        if by_size and not any(keys):
            sized = [[name for name in free if inputs[name].size == part.size] for part in parts]
            keys = tuple(names[0] for names in sized if len(names) == 1)
        fits = len(keys) == len(parts) and all(
            inputs[name].size == part.size or (part.first is not None and inputs[name].size == 1)
            for name, part in zip(keys, parts, strict=True)
            if name
        )
        used = list(filter(None, keys))
        return keys if fits and used and len(set(used)) == len(used) else None

    def _why_no_obs(self, widths: list[int], inputs: Arrays, spec: Spec, id_size: int) -> str:
        size, agents, actions = spec.obs_size, len(spec.seats), spec.action_size
        parts = max((seat.obs_parts for seat in spec.seats), key=len)
        if len(parts) > 1 and len(inputs) > 1:
            keys = ", ".join(f"{part.key!r} of {part.size}" for part in parts)
            return f"If it has an input for each key ({keys}), list them in order: --obs A,B."
        if self.obs and any(row.size in obs_sizes(spec, id_size) for row in inputs.values()):
            return "Another input does, so check --obs."
        if len(self.obs) > 1:
            return "This scenario's observation has no keys, so --obs takes one name."
        if id_size and any(width in obs_sizes(spec, 0) for width in widths):
            return "It takes no agent id, so leave out --agent-id."
        if size + agents in widths:
            return "If the agent's one-hot id follows them, add --agent-id."
        if {size + actions, size + actions + agents} & {*widths}:
            return "It seems to take the last action with them. Export that as an input of its own."
        if any(width % size == 0 for width in widths) or (len(widths) > 1 and sum(widths) == size):
            return (
                "It seems to take several observations, or one in pieces. Export a network for "
                "one seat's whole observation, with any stack of frames kept as its state."
            )
        return "Check --scenario."

    def _pair_states(self, inputs: Arrays, outputs: Arrays, spec: Spec) -> dict[str, str]:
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

    def find_actions(
        self, outputs: Arrays, spec: Spec, seats: Sequence[Seat]
    ) -> tuple["TensorMap", Seat]:
        """The map with its action outputs and their reading, and the first of `seats` that fits."""
        free = [(name,) for name in outputs if name not in self.outputs]
        fitting: dict[tuple[str, ...], tuple[list[Reading], Seat]] = {}
        for names in [self.actions] if self.actions else free:
            for seat in seats:
                readings = _readings([outputs[name] for name in names], spec, seat)
                if readings := [each for each in readings if self.reading in (None, each)]:
                    fitting.setdefault(names, (readings, seat))
        if not fitting:
            raise ArenaError(self._why_no_actions(outputs, spec, seats))
        plain = [names for names, (readings, _) in fitting.items() if "gaussian" not in readings]
        usual = ("action" if spec.continuous else "logits",)
        names, *others = [usual] if usual in fitting else plain or fitting
        if others:
            listed = [name for (name,) in (names, *others)]
            raise ArenaError(f"any of {listed} could be the action. Choose with --output NAME.")
        readings, seat = fitting[names]
        if len(readings) > 1:
            raise ArenaError(
                f"{names[0]!r} can be read in two ways for the MultiDiscrete action "
                f"{list(seat.action_parts)}. Add --multidiscrete parts if it scores each part in "
                "turn, as Stable-Baselines3 and RLlib do, or --multidiscrete joint if it scores "
                "every combination."
            )
        return replace(self, actions=names, reading=readings[0]), seat

    def _why_no_actions(self, outputs: Arrays, spec: Spec, seats: Sequence[Seat]) -> str:
        counts = sorted({len(seat.actions) for seat in seats})
        sizes = [row.size for name, row in outputs.items() if name not in self.states.values()]
        fits = any(_readings([row], spec, seat) for row in outputs.values() for seat in seats)
        if fits:
            cause = f"Check {'--multidiscrete' if self.reading else '--output, --std and --state'}."
        elif parts := seats[0].action_parts:
            cause = (
                f"For the MultiDiscrete action {list(parts)} it may also give {sum(parts)} scores "
                f"or {len(parts)} indices. If each part has an output, list them: --output A,B."
            )
        elif max(sizes, default=1) == 1 and all(row.dtype.kind == "f" for row in outputs.values()):
            cause = "It gives one number, as a critic does. Export the actor."
        elif counts[-1] * len(spec.seats) in sizes:
            cause = "It seems to act for the whole team. Export one seat's network."
        else:
            cause = "It was made for other actions. Check --scenario."
        index = "" if spec.continuous else ", or the index of one"
        wanted = " or ".join(map(str, counts))
        return f"no output gives a value for each of {wanted} actions{index}. {cause}"


def _readings(rows: list[np.ndarray], spec: Spec, seat: Seat) -> list[Reading]:
    """The ways in which outputs could be `seat`'s action."""
    sizes, parts, count = [row.size for row in rows], list(seat.action_parts), len(seat.actions)
    if all(row.dtype.kind in "iu" for row in rows) and not spec.continuous:
        fits = {"joint": sizes == [1], "parts": sizes in ([len(parts)], [1] * len(parts))}
    elif all(row.dtype.kind == "f" for row in rows):
        fits = {"joint": sizes == [count], "parts": sizes in ([sum(parts)], parts)}
        fits["gaussian"] = spec.continuous and sizes == [2 * count]
    else:
        return []
    fits["parts"] &= len(parts) > 1
    return [reading for reading in get_args(Reading) if fits.get(reading)]


def obs_sizes(spec: Spec, id_size: int) -> list[int]:
    return sorted({seat.obs_size + id_size for seat in spec.seats})


def _width(row: np.ndarray) -> int:
    return row.shape[-1] if row.ndim else 1


def _if_in(name: str, names: set[str]) -> str | None:
    return name if name in names else None


def _stem(name: str) -> str:
    return re.sub(r"[\W_]", "", _DIRECTION.sub("", name.lower()))

"""The operations between the tensors of a policy file and those of someone else's graph."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
from onnx import ModelProto

from arena.envs.spec import Seat, Spec
from arena.errors import ArenaError
from arena.importing.batching import Example, random_rows
from arena.importing.tensor_map import TensorMap
from arena.policies.onnx.builder import Builder
from arena.policies.onnx.runtime import Session
from arena.policies.onnx.signature import TensorType
from arena.policies.roles import action_order
from arena.policies.validation import are_probabilities

_TINY = np.float32(1e-37)


class Wrapper:
    """Builds a policy's graph around a batched one, for seats that are like `seat`."""

    def __init__(
        self,
        spec: Spec,
        seat: Seat,
        names: TensorMap,
        example: Example,
        actions: Sequence[str | int] | None,
    ) -> None:
        self._spec, self._seat, self._names, self._example = spec, seat, names, example
        self._inputs, self._count = example.row(example.inputs), len(seat.actions)
        self._order = action_order(actions, seat)
        self._build, self._takes = Builder(), dict[str, TensorType]()
        self.notes: list[str] = []

    def around(self, core: ModelProto, id_size: int, log_std: bool, rescale: bool) -> ModelProto:
        build, names = self._build, self._names
        feeds = {
            f"in.{name}": build.cast(value, self._inputs[name].dtype.name)
            for name, value in self._feeds(id_size).items()
        }
        results = {
            name.removeprefix("out."): build.cast(value, "float32")
            for name, value in build.embed(core, feeds).items()
        }
        choice = build.op("Concat", *(results[name] for name in names.actions), axis=1)
        if not self._spec.continuous:
            gives = {"logits": self._logits(choice, core)}
        elif names.std:
            spread = build.op("Exp", results[names.std]) if log_std else results[names.std]
            gives = {"action": choice, "action_std": spread}
        else:
            gives = {"action": choice}
        if names.reading == "gaussian":
            self.notes.append("It gives the means, and then the logarithms of their spreads.")
            spread = build.op("Exp", build.columns(choice, self._count, 2 * self._count))
            gives = {"action": build.columns(choice, 0, self._count), "action_std": spread}
        if self._order != sorted(self._order):
            places = np.argsort(self._order)
            gives = {
                name: build.op("Gather", value, places, axis=1) for name, value in gives.items()
            }
        if rescale:
            low, high = np.array(self._spec.bounds, np.float32)[:, : self._count]
            middle, reach = (high + low) / 2, (high - low) / 2
            gives = {name: build.op("Mul", value, reach) for name, value in gives.items()}
            gives["action"] = build.op("Add", gives["action"], middle)

        outputs = {name: (value, _floats(self._count)) for name, value in gives.items()}
        if names.states:
            memory = build.op("Concat", *(results[name] for name in names.states.values()), axis=1)
            outputs["next_state"] = (memory, self._takes["state"])
        return build.finish(self._takes, outputs)

    def _logits(self, choice: str, core: ModelProto) -> str:
        build, names = self._build, self._names
        parts = self._seat.action_parts if names.reading == "parts" else (self._count,)
        starts = [0, *accumulate(parts[:-1])]
        if self._example.outputs[names.actions[0]].dtype.kind != "f":
            # Every other action is ruled out, so that none can stand in for an illegal choice.
            owners = np.repeat(np.arange(len(parts)), parts)
            indices = build.op("Gather", build.cast(choice, "int64"), owners, axis=1)
            chosen = build.op("Equal", indices, np.concatenate([np.arange(size) for size in parts]))
            choice = build.op("Log", build.cast(chosen, "float32"))
        else:
            given = Session(core, "The graph").run(random_rows(self._example))
            scores = np.hstack([given[f"out.{name}"] for name in names.actions])
            if all(map(are_probabilities, np.split(scores, starts[1:], axis=1))):
                self.notes.append(
                    "Its scores are probabilities, so their logarithms are the logits."
                )
                choice = build.op("Log", build.op("Max", choice, _TINY))
        if len(parts) == 1:
            return choice
        self.notes.append(
            f"It chooses each part of the MultiDiscrete action {list(parts)} in turn."
        )
        # The parts are drawn independently, so a combination's logit is the sum of its parts'.
        places = np.unravel_index(np.arange(self._count), parts)
        columns = (start + place for start, place in zip(starts, places, strict=True))
        return build.op("Sum", *(build.op("Gather", choice, each, axis=1) for each in columns))

    def _feeds(self, id_size: int) -> dict[str, str]:
        build, names, inputs = self._build, self._names, self._inputs
        self._takes["obs"] = _floats(self._seat.obs_size)
        feeds = self._keys() if len(names.obs) > 1 else {names.obs[0]: self._whole_obs(id_size)}
        if names.seat:
            size, seat = inputs[names.seat].size, self._column("seat")
            feeds[names.seat] = seat if size == 1 else self._one_hot(seat, size)
        if names.last_action:
            feeds[names.last_action] = self._last_action(inputs[names.last_action].size)
        start = 0
        for name in names.states:
            feeds[name] = build.columns("state", start, start + inputs[name].size)
            start += inputs[name].size
            self._takes["state"] = _floats(start)
        for name, value in names.fills.items():
            rows = build.op("Shape", build.columns("obs", 0, 1))
            feeds[name] = build.op("Expand", np.full(inputs[name].size, value, np.float32), rows)
        return feeds

    def _whole_obs(self, id_size: int) -> str:
        if id_size:
            identity = self._one_hot(self._column("seat"), id_size)
            return self._build.op("Concat", "obs", identity, axis=1)
        own, taken = self._seat.obs_shape or (), self._inputs[self._names.obs[0]].shape[-3:]
        if len(own) == 3 and own != taken == (own[2], *own[:2]):
            self.notes.append("It takes the observation with its channels first.")
            columns = np.arange(self._seat.obs_size).reshape(own).transpose(2, 0, 1).ravel()
            return self._build.op("Gather", "obs", columns, axis=1)
        return "obs"

    def _keys(self) -> dict[str, str]:
        build, feeds, start = self._build, {}, 0
        for name, part in zip(self._names.obs, self._seat.obs_parts, strict=True):
            if name:
                feeds[name] = build.columns("obs", start, start + part.size)
            if name and self._inputs[name].size != part.size:  # it takes a one-hot key's value
                feeds[name] = build.op("Add", build.op("ArgMax", feeds[name], axis=1), part.first)
            start += part.size
        return feeds

    def _last_action(self, size: int) -> str:
        """The last action in the graph's own order: a vector, one-hot, or an index."""
        if size != self._count and (size != 1 or self._spec.continuous):
            raise ArenaError(f"--last-action: it has {size} values, for {self._count} actions.")
        if self._spec.continuous:
            self._takes["last_action"] = _floats(size)
            return self._build.op("Gather", "last_action", self._order, axis=1)
        if self._names.reading == "parts":
            raise ArenaError("--last-action cannot be given part by part. Keep it in the state.")
        own_indices = [*np.argsort(self._order), -1]  # the first step's -1 picks the last entry
        index = self._build.op("Gather", own_indices, self._column("last_action"))
        return index if size == 1 else self._one_hot(index, size)

    def _column(self, name: str) -> str:
        self._takes[name] = TensorType("int64", (None,))
        return self._build.op("Reshape", name, [-1, 1])

    def _one_hot(self, column: str, size: int) -> str:
        return self._build.cast(self._build.op("Equal", column, np.arange(size)), "float32")


def _floats(width: int) -> TensorType:
    return TensorType("float32", (None, width))

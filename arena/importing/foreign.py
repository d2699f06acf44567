"""ONNX graphs of other conventions, wrapped so that they become policy files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from onnx import ModelProto, inliner, version_converter

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import exists
from arena.importing.batching import Row, batched, random_rows, single_row
from arena.importing.playtest import playtest
from arena.importing.tensor_map import TensorMap
from arena.policies.card import Card
from arena.policies.onnx import graph, runtime
from arena.policies.onnx.builder import Builder, element_type
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.onnx.signature import Tensor, describe
from arena.policies.onnx.writing import write_policy
from arena.policies.roles import seats_of
from arena.policies.validation import FirstStep, are_probabilities
from arena.scenario import Scenario, load_scenario

_OLDEST_OPSET = 13  # the wrapping is written in the operators of this one
_RELABELLING = ("Cast", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")
_TINY = np.float32(1e-37)


class Converted(NamedTuple):
    file: Path
    notes: list[str]
    """How the graph was understood."""


def import_onnx(
    path: Path | str,
    out: Path | str,
    scenario: Scenario | Path | str,
    *,
    greedy: bool | None = None,
    roles: Sequence[str] | None = None,
    obs: str | None = None,
    seat: str | None = None,
    last_action: str | None = None,
    states: Mapping[str, str] | None = None,
    fills: Mapping[str, float] | None = None,
    output: str | None = None,
    std: str | None = None,
    agent_id: bool = False,
    actions: Sequence[str | int] | None = None,
    rescale: bool = False,
    overwrite: bool = False,
) -> Converted:
    """Write the graph at `path` as a policy file. `arena import onnx --help` explains the rest."""
    path, out, game = Path(path), Path(out), load_scenario(scenario)
    spec, model = game.spec, graph.read_model(path)
    if exists(out) and out.samefile(path):
        raise ArenaError(f"--out {out}: that is the graph itself. Choose another name.")
    if rescale and not spec.continuous:
        raise ArenaError("--rescale is for continuous actions, and this scenario's are discrete.")
    seats = seats_of(spec, roles or spec.open_roles)
    id_size = max(seats) + 1 if agent_id else 0

    model = _modernised(model, path)
    inputs, outputs = _one_row(model, path)
    asked = TensorMap(obs, seat, last_action, states or {}, fills or {}, output, std)
    if (size := asked.batch_size(inputs, spec, id_size)) > 1:
        model = _unbatched(model, inputs, size, path)
        inputs, outputs = _one_row(model, path)
    try:
        names = asked.complete(inputs, outputs, spec, id_size)
    except ArenaError as error:
        raise ArenaError(
            f"{path}: {error}\nInputs: {_listing(inputs)}\nOutputs: {_listing(outputs)}"
        ) from None
    if rescale and names.last_action:
        raise ArenaError(
            f"--rescale: {names.last_action!r} would get its last action on another scale than "
            "the graph gave it. Rescale both inside the network, and export it again."
        )
    notes = [f"Observation: {names.obs!r}. Actions: {names.output!r}."]
    notes += [f"Memory: {name!r}, then {after!r}." for name, after in names.states.items()]

    assert names.output is not None
    if outputs[names.output].dtype.kind != "f":
        names = replace(names, output=_expose_scores(model, names.output, spec, path))
        outputs = _one_row(model, path)[1]
        greedy = greedy is not False
    can_sample = names.std if spec.continuous else outputs[str(names.output)].dtype.kind == "f"
    if greedy is False and not can_sample:
        raise ArenaError(f"{path}: it gives only its choice, so there is nothing to --sample.")
    if greedy is None and can_sample:
        raise ArenaError(
            f"{path}: nothing says how to choose from {names.output!r}. Add --sample for a "
            "stochastic policy, or --greedy for Q-values or to take its best action."
        )

    outputs = {name: outputs[name] for name in names.outputs}
    graph.prune(model.graph, outputs)
    with runtime.failing_as(f"{path}:"):
        core, together = batched(model, inputs, outputs)
    if not together:
        notes.append(
            "It runs one row at a time, which is slow. Export a free batch axis if you can."
        )
    wrapper = _Wrapper(spec, names, inputs, outputs, actions)
    wrapped = wrapper.around(core, id_size, rescale, notes)

    played = roles or OnnxPolicy(wrapped.SerializeToString(), out.stem, path).roles(spec)
    card = Card.for_scenario(game, list(played), greedy=greedy is not False)
    policy = OnnxPolicy(graph.with_card(wrapped, card), out.stem, path)
    FirstStep(game).check(policy)
    tested = playtest(policy, game)
    write_policy(policy.data, out, overwrite)
    mode = "takes the best action" if card.greedy else "samples its actions"
    return Converted(out, [*notes, f"It plays {', '.join(played)}, and {mode}.", *tested.notes])


def _modernised(model: ModelProto, path: Path) -> ModelProto:
    version = max((opset.version for opset in model.opset_import if not opset.domain), default=0)
    try:
        model = inliner.inline_local_functions(model)
        if 0 < version < _OLDEST_OPSET:
            model = version_converter.convert_version(model, _OLDEST_OPSET)
    except Exception as error:  # raised from C++, under several unrelated types
        raise ArenaError(f"{path}: {runtime.cause(error)}. Export it at a newer opset.") from None
    return model


def _unbatched(model: ModelProto, inputs: Row, size: int, path: Path) -> ModelProto:
    with runtime.failing_as(f"{path}:"):
        single = single_row(model, inputs, size)
    if single is None:
        raise ArenaError(
            f"{path}: it takes {size} observations at once, and does not give the same for one "
            "alone. Export one agent's network, in eval mode, with a batch size of 1 or a free "
            f"one.\nInputs: {_listing(inputs)}"
        )
    return single


def _one_row(model: ModelProto, path: Path) -> tuple[Row, Row]:
    """Inputs of zeros, with every free axis at 1, and the outputs that the graph gives for them."""
    tensors = describe(graph.graph_inputs(model.graph))
    with runtime.failing_as(f"{path}:"):
        inputs = {
            name: np.zeros([size or 1 for size in tensor.shape], tensor.dtype)
            for name, tensor in tensors.items()
        }
        given = runtime.open_session(model.SerializeToString()).run(None, inputs)
    named = zip(model.graph.output, given, strict=True)
    return inputs, {value.name: row for value, row in named if isinstance(row, np.ndarray)}


def _listing(row: Row) -> str:
    return ", ".join(f"{name!r} {value.dtype} {list(value.shape)}" for name, value in row.items())


def _expose_scores(model: ModelProto, choice: str, spec: Spec, path: Path) -> str:
    """Where an integer `choice` is the best of some scores, make those an output and name them.

    The arena can then pass over illegal actions, and sample.
    """
    makers = {name: node for node in model.graph.node for name in node.output}
    maker = makers.get(choice)
    while maker and maker.op_type in _RELABELLING:
        maker = makers.get(maker.input[0])
    if not maker or maker.op_type != "ArgMax":
        return choice
    scores = maker.input[0]
    if scores not in (value.name for value in model.graph.output):
        model.graph.output.add(name=scores)
    row = _one_row(model, path)[1][scores]
    exposed = next(value for value in model.graph.output if value.name == scores)
    exposed.type.tensor_type.elem_type = element_type(row.dtype.name)
    if row.dtype.kind != "f":
        return choice
    if all(row.size != len(seat.actions) for seat in spec.seats):
        raise ArenaError(
            f"{path}: it chooses among {row.size} actions, but this scenario has "
            f"{spec.action_size}. Check --scenario."
        )
    return scores


class _Wrapper:
    """The operations between the tensors of a policy file and a batched graph's flat rows."""

    def __init__(
        self,
        spec: Spec,
        names: TensorMap,
        inputs: Row,
        outputs: Row,
        actions: Sequence[str | int] | None,
    ) -> None:
        self._spec, self._names, self._inputs, self._outputs = spec, names, inputs, outputs
        self._graph, self._takes = Builder(), dict[str, Tensor]()
        self._choice = outputs[str(names.output)]
        self._count = self._choice.size if self._choice.dtype.kind == "f" else spec.action_size
        self._order = _action_order(actions, spec, self._count)

    def around(self, core: ModelProto, id_size: int, rescale: bool, notes: list[str]) -> ModelProto:
        build, names = self._graph, self._names
        feeds = {
            f"in.{name}": build.cast(value, self._inputs[name].dtype.name)
            for name, value in self._feeds(id_size).items()
        }
        results = {
            name.removeprefix("out."): build.cast(value, "float32")
            for name, value in build.embed(core, feeds).items()
        }
        choice = results[str(names.output)]
        if self._spec.continuous:
            gives = {"action": choice} | ({"action_std": results[names.std]} if names.std else {})
        elif self._choice.dtype.kind != "f":
            # Every other action is ruled out, so that none can stand in for an illegal choice.
            chosen = self._one_hot(build.cast(choice, "int64"), self._count)
            gives = {"logits": build.op("Log", chosen)}
        elif self._gives_probabilities(core):
            notes.append("Its scores are probabilities, so their logarithms are the logits.")
            gives = {"logits": build.op("Log", build.op("Max", choice, _TINY))}
        else:
            gives = {"logits": choice}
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

    def _feeds(self, id_size: int) -> dict[str, str]:
        build, names, inputs = self._graph, self._names, self._inputs
        assert names.obs is not None
        self._takes["obs"] = _floats(inputs[names.obs].size - id_size)
        feeds = {names.obs: "obs"}
        if id_size:
            identity = self._one_hot(self._column("seat"), id_size)
            feeds[names.obs] = build.op("Concat", "obs", identity, axis=1)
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

    def _last_action(self, size: int) -> str:
        """The last action in the graph's own order: a vector, one-hot, or an index."""
        if size != self._count and (size != 1 or self._spec.continuous):
            raise ArenaError(f"--last-action: it has {size} values, for {self._count} actions.")
        if self._spec.continuous:
            self._takes["last_action"] = _floats(size)
            return self._graph.op("Gather", "last_action", self._order, axis=1)
        own_indices = [*np.argsort(self._order), -1]  # the first step's -1 picks the last entry
        index = self._graph.op("Gather", own_indices, self._column("last_action"))
        return index if size == 1 else self._one_hot(index, size)

    def _column(self, name: str) -> str:
        self._takes[name] = Tensor("int64", (None,))
        return self._graph.op("Reshape", name, [-1, 1])

    def _one_hot(self, column: str, size: int) -> str:
        return self._graph.cast(self._graph.op("Equal", column, np.arange(size)), "float32")

    def _gives_probabilities(self, core: ModelProto) -> bool:
        session = runtime.open_session(core.SerializeToString())
        (scores,) = session.run([f"out.{self._names.output}"], random_rows(self._inputs))
        return are_probabilities(scores)


def _floats(width: int) -> Tensor:
    return Tensor("float32", (None, width))


def _action_order(actions: Sequence[str | int] | None, spec: Spec, count: int) -> list[int]:
    """The scenario's index for each of the graph's actions, which are given by name or index."""
    if actions is None:
        return list(range(count))
    seat = next(seat for seat in spec.seats if len(seat.actions) == count)
    names = [action.name for action in seat.actions]
    indices = {str(index): index for index in range(count)}
    indices |= {name: index for index, name in enumerate(names)}
    order = [indices.get(str(action).strip(), -1) for action in actions]
    if sorted(order) != list(range(count)):
        raise ArenaError(
            f"--actions must list each of these once, in the graph's order: {','.join(names)}"
        )
    return order

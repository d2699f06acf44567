"""ONNX graphs of other conventions, wrapped so that they become policy files."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from onnx import ModelProto

from arena.envs.spec import Seat, Spec
from arena.errors import ArenaError
from arena.files import at_home, exists
from arena.importing.batching import Arrays, Example, batched, with_fixed_batch
from arena.importing.playtest import playtest
from arena.importing.tensor_map import TensorMap
from arena.importing.wrapper import Wrapper
from arena.policies.card import Card
from arena.policies.onnx import graph
from arena.policies.onnx.builder import element_type
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.onnx.rewriting import plain_form
from arena.policies.onnx.runtime import RunFailure, Session
from arena.policies.onnx.signature import MAX_INPUT_VALUES, TensorType, describe
from arena.policies.onnx.writing import write_policy
from arena.policies.roles import seats_of
from arena.policies.validation import FirstStep
from arena.scenario import Scenario, load_scenario

_RELABELLING = ("Cast", "Concat", "Flatten", "Identity", "Reshape", "Squeeze", "Unsqueeze")


class Converted(NamedTuple):
    file: Path
    notes: list[str]
    """How the graph was understood, and how it played."""


def import_onnx(
    path: Path | str,
    out: Path | str,
    scenario: Scenario | Path | str,
    *,
    greedy: bool | None = None,
    roles: Sequence[str] | None = None,
    obs: str | Sequence[str] | None = None,
    seat: str | None = None,
    last_action: str | None = None,
    states: Mapping[str, str] | None = None,
    fills: Mapping[str, float] | None = None,
    output: str | Sequence[str] | None = None,
    std: str | None = None,
    log_std: str | None = None,
    multidiscrete: Literal["parts", "joint"] | None = None,
    agent_id: bool = False,
    actions: Sequence[str | int] | None = None,
    rescale: bool = False,
    overwrite: bool = False,
) -> Converted:
    """Wrap one agent's ONNX graph as a policy file, and play it.

    The keyword arguments are needed only for what the graph's names and sizes do not settle.

    Args:
        path: The graph.
        out: The `.onnx` file to write.
        scenario: The scenario that it plays: a name, a file or a `Scenario`.
        greedy: Whether to take the best action instead of sampling one.
        roles: The roles that it plays. By default, those whose shapes fit.
        obs: The input for the observation, or an input for each key of a Dict observation.
        seat: The input for the seat, as an index or one-hot.
        last_action: The input for the last action, as an index, one-hot or a vector.
        states: For each input that is memory, the output that it is given in the next step.
        fills: Inputs that are held constant, such as an action mask, with their values.
        output: The output that holds the logits, probabilities or action, or an output for each
            part of a MultiDiscrete action.
        std: The output that holds the spread of a continuous action.
        log_std: The output that holds the logarithm of that spread.
        multidiscrete: Whether the scores are those of each part of a MultiDiscrete action in turn,
            or those of every combination.
        agent_id: Whether the seat's one-hot id follows the observation.
        actions: The scenario's actions, by name or index, in the graph's order.
        rescale: Whether to stretch continuous actions from -1..1 to the scenario's bounds.
        overwrite: Whether to replace an unrelated policy at `out`.

    Returns:
        The file, and notes on how the graph was understood and how it played.

    Raises:
        ArenaError: If the graph does not fit the scenario, if an argument is needed to settle a
            doubt, or if `out` holds an unrelated policy. Nothing is written then.
    """
    path, out, game = at_home(path), at_home(out), load_scenario(scenario)
    spec, model = game.spec, plain_form(graph.read_model(path), path)
    if exists(out) and out.samefile(path):
        raise ArenaError(f"--out {out}: that is the graph itself. Choose another name.")
    if not spec.continuous and (rescale or std or log_std):
        flag = "--rescale" if rescale else "--std" if std else "--log-std"
        raise ArenaError(f"{flag} is for continuous actions, and this scenario's are discrete.")
    own = seats_of(spec, roles or spec.open_roles)
    id_size = max(own) + 1 if agent_id else 0
    seats = [*(spec.seats[index] for index in own), *spec.seats]

    names = TensorMap(
        obs=_names(obs),
        seat=seat,
        last_action=last_action,
        states=states or {},
        fills=fills or {},
        actions=_names(output),
        std=log_std or std,
        reading=multidiscrete,
    )
    example = _example(model, names, spec, seats, id_size, path)
    inputs, outputs = example.row(example.inputs), example.row(example.outputs)
    try:
        names, fitted = names.complete(inputs, outputs, spec, seats, id_size)
        notes = [f"Observation: {_quoted(names.obs)}. Actions: {_quoted(names.actions)}."]
        notes += [f"Memory: {name!r}, then {after!r}." for name, after in names.states.items()]
        if outputs[names.actions[0]].dtype.kind != "f":
            names, example = _with_scores(model, names, example, spec, fitted)
            greedy = greedy is not False
        _check_flags(names, example, spec, greedy, rescale)
    except ArenaError as error:
        raise ArenaError(
            f"{path}: {error}\nInputs: {_listing(inputs)}\nOutputs: {_listing(outputs)}"
        ) from None

    graph.prune(model.graph, names.outputs)
    core, obstacle = batched(model, example, f"{path}:")
    if obstacle:
        notes.append(f"It runs one row at a time, which is slow, because of {obstacle}.")
    wrapper = Wrapper(spec, fitted, names, example, actions)
    wrapped = wrapper.around(core, id_size, bool(log_std), rescale)

    played = roles or OnnxPolicy(wrapped.SerializeToString(), out.stem, path).roles(spec)
    card = Card.for_scenario(game, list(played), greedy=greedy is not False)
    policy = OnnxPolicy(graph.with_card(wrapped, card), out.stem, path)
    FirstStep(game).check(policy)
    mode = "takes the best action" if card.greedy else "samples its actions"
    notes += [*wrapper.notes, f"It plays {', '.join(played)}, and {mode}."]
    notes += playtest(policy, game).notes
    write_policy(policy.data, out, overwrite)
    return Converted(out, notes)


def _names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(given.split(",") if isinstance(given, str) else given or ())


def _quoted(names: Sequence[str]) -> str:
    return ", ".join(repr(name) for name in names if name)


def _listing(row: Arrays) -> str:
    return ", ".join(f"{name!r} {value.dtype} {list(value.shape)}" for name, value in row.items())


def _example(
    model: ModelProto, names: TensorMap, spec: Spec, seats: list[Seat], id_size: int, path: Path
) -> Example:
    """A run on zeros. The observation's free axes take its sizes, and all others are 1."""
    declared = describe(graph.graph_inputs(model.graph))
    session, failures = Session(model, f"{path}:"), []
    options = [_shapes(declared, names, seat, id_size) for seat in seats]
    for shapes in {str(shapes): shapes for shapes in options}.values():
        for name, shape in shapes.items():
            if prod(shape) > MAX_INPUT_VALUES * 64 or declared[name].dtype in ("text", "unknown"):
                raise ArenaError(
                    f"{path}: no policy can fill its input {name!r}, {declared[name]}."
                )
        inputs = {name: np.zeros(shape, declared[name].dtype) for name, shape in shapes.items()}
        try:
            example = Example(inputs, _tensors(session.run(inputs)))
            break
        except RunFailure as failure:
            failures.append(f"{failure}\nIt was given: {_listing(inputs)}")
    else:
        raise ArenaError(failures[0])

    if (size := names.batch_size(inputs, spec, id_size)) == 1:
        return example
    found = with_fixed_batch(session, example, size)
    if found is None or inputs.keys() - found.axes.keys() - names.fills.keys():
        raise ArenaError(
            f"{path}: it takes {size} observations at once, and does not give the same for one "
            "alone. Export one agent's network, in eval mode, with a batch size of 1 or a free "
            f"one.\nInputs: {_listing(inputs)}"
        )
    return found


def _shapes(
    declared: Mapping[str, TensorType], names: TensorMap, seat: Seat, id_size: int
) -> dict[str, list[int]]:
    """The shape of each input, if the graph plays `seat`."""
    whole = names.may_be_obs(list(declared))
    if len(whole) > 1:  # other inputs, such as indices, often have just a batch axis
        whole = [name for name in whole if None in declared[name].shape[1:]]
    sizes = dict.fromkeys(whole if len(whole) == 1 else (), seat.obs_size + id_size)
    sizes |= {part.key: part.size for part in seat.obs_parts if part.first is None}
    shapes = {}
    for name, tensor in declared.items():
        stated = list(tensor.shape or ((None, None) if name in sizes else ()))
        if name in sizes and seat.obs_shape and stated[1:] == [None] * len(seat.obs_shape):
            stated[1:] = seat.obs_shape
        elif name in sizes and stated[-1] is None:
            stated[-1] = sizes[name]
        shapes[name] = [size or 1 for size in stated]
    return shapes


def _tensors(outputs: Mapping[str, object]) -> Arrays:
    return {name: value for name, value in outputs.items() if isinstance(value, np.ndarray)}


def _with_scores(
    model: ModelProto, names: TensorMap, example: Example, spec: Spec, seat: Seat
) -> tuple[TensorMap, Example]:
    """Where an integer action is the best of some scores, make those the model's action outputs.

    The arena can then pass over illegal actions, and sample.
    """
    makers = {name: node for node in model.graph.node for name in node.output}
    waiting, scores = list(names.actions), []
    while waiting:
        maker = makers.get(waiting.pop(0))
        if maker is None or maker.op_type not in ("ArgMax", *_RELABELLING):
            return names, example
        if maker.op_type == "ArgMax":
            scores.append(maker.input[0])
        else:
            waiting[:0] = maker.input if maker.op_type == "Concat" else maker.input[:1]
    for name in set(scores) - {value.name for value in model.graph.output}:
        model.graph.output.add(name=name)
    session = Session(model, "it")
    scored = Example(example.inputs, _tensors(session.run(example.inputs)))
    for value in model.graph.output:
        if value.name in scores:
            value.type.tensor_type.elem_type = element_type(scored.outputs[value.name].dtype.name)
    if example.batch > 1:
        scored = with_fixed_batch(session, scored, example.batch) or scored
    rows = scored.row({name: scored.outputs[name] for name in scores})
    sizes = [rows[name].size for name in scores]
    if len(scores) != (len(seat.action_parts) if names.reading == "parts" else 1) or any(
        row.dtype.kind != "f" for row in rows.values()
    ):
        return names, example
    expected = list(seat.action_parts) if names.reading == "parts" else [len(seat.actions)]
    if sizes != expected:
        raise ArenaError(
            f"it chooses among {' x '.join(map(str, sizes))} actions, but this scenario has "
            f"{' x '.join(map(str, expected))}. Check --scenario."
        )
    return replace(names, actions=tuple(scores)), scored


def _check_flags(
    names: TensorMap, example: Example, spec: Spec, greedy: bool | None, rescale: bool
) -> None:
    if rescale and names.last_action:
        raise ArenaError(
            f"under --rescale, {names.last_action!r} would get its last action on another scale "
            "than the graph gave it. Rescale both inside the network, and export it again."
        )
    scored = example.outputs[names.actions[0]].dtype.kind == "f"
    can_sample = names.std or names.reading == "gaussian" if spec.continuous else scored
    if greedy is False and not can_sample:
        raise ArenaError("it gives only its choice, so there is nothing to --sample.")
    if greedy is None and can_sample:
        raise ArenaError(
            f"nothing says how to choose from {_quoted(names.actions)}. Add --sample for a "
            "stochastic policy, or --greedy for Q-values or to take its best action."
        )

"""What an importer finds in a checkpoint, fitted to a scenario's seats and written as one graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from onnx import ModelProto

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.importing.layers import NetworkGraph, chain_widths
from arena.importing.training_game import TrainingGame
from arena.importing.weights import Network
from arena.policies.onnx.builder import Builder
from arena.policies.onnx.routing import join
from arena.policies.onnx.signature import TensorType
from arena.policies.roles import seats_of
from arena.scenario import Scenario


@dataclass(frozen=True)
class Checkpoint:
    """All that is known about one saved policy."""

    source: Path
    networks: Sequence[Network]
    """One that all agents share, or one for each in order. Or the same for each role."""
    game: TrainingGame = None
    """What it trained on."""
    greedy: bool | None = None
    """Whether its framework takes the best action when it evaluates. None: ask."""
    roles: Sequence[str] | None = None
    """Those that it plays. None: all that no script plays."""
    padded: bool = True
    """Whether observations and actions are padded to the widest agent's."""
    last_action: bool | None = False
    """Whether its last action follows the observation, one-hot. None: as the widths tell."""
    agent_id: bool | None = False
    """The same for the agent's id, which comes last."""
    action_order: Sequence[int] = ()
    """The scenario's index for each of its actions, in the seats that have so many."""
    name: str | None = None
    """Of its file, where `--out` is a folder. By default that of `source`."""
    algorithm: str | None = None
    seed: int | None = None
    steps: int | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    config: Path | None = None
    """The file from which its settings were read."""
    notes: Sequence[str] = ()
    """For the user, such as why the framework's logs would differ from the arena's returns."""


class Placement(NamedTuple):
    """A network in its seats. A part that its input lacks has size 0."""

    network: Network
    seats: tuple[int, ...]
    obs: int
    last_action: int
    agent_id: int
    first_seat: int


def place(checkpoint: Checkpoint, scenario: Scenario, roles: Sequence[str]) -> list[Placement]:
    """Give each seat of `roles` its network, and account for every input and output.

    Raises:
        ArenaError: If nothing fits, or the inputs can be read in two ways.
    """
    spec, source = scenario.spec, checkpoint.source
    if (continuous := checkpoint.networks[0].continuous) != spec.continuous:
        kinds = ("discrete", "continuous")
        raise ArenaError(
            f"{source}: its actions are {kinds[continuous]}, and those of {scenario.name!r} are "
            f"{kinds[spec.continuous]}. Give a scenario with {kinds[continuous]} actions."
        )
    played, failures = seats_of(spec, roles), []
    # It may have trained in more seats than it is now asked to play.
    for team in (played, seats_of(spec, spec.open_roles)):
        try:
            return [
                _fit(checkpoint, network, seats, team, scenario)
                for network, own in _share_out(checkpoint, team, scenario)
                if (seats := tuple(seat for seat in own if seat in played))
            ]
        except ArenaError as error:
            failures.append(error)
            if not set(played) < set(seats_of(spec, spec.open_roles)):
                break
    raise failures[0]


def _share_out(
    checkpoint: Checkpoint, team: list[int], scenario: Scenario
) -> list[tuple[Network, list[int]]]:
    shares: list[tuple[Network, list[int]]] = []
    for role in dict.fromkeys(network.role for network in checkpoint.networks):
        networks = [network for network in checkpoint.networks if network.role == role]
        seats = team if role is None else seats_of(scenario.spec, [role])
        if len(networks) not in (1, len(seats)):
            raise ArenaError(
                f"{checkpoint.source}: holds {len(networks)} agents' networks, but "
                f"{scenario.name!r} has {len(seats)} seats to fill. Either a file was left out "
                "in copying, or it trained in another game or --role."
            )
        groups = [seats] if len(networks) == 1 else [[seat] for seat in seats]
        shares += zip(networks, groups, strict=True)
    if missing := set(team).difference(*(seats for _, seats in shares)):
        role = scenario.spec.seats[min(missing)].role
        raise ArenaError(f"{checkpoint.source}: has no network for {role!r}. Check --role.")
    return shares


def _fit(
    checkpoint: Checkpoint,
    network: Network,
    seats: tuple[int, ...],
    team: list[int],
    scenario: Scenario,
) -> Placement:
    alike = [scenario.spec.seats[seat] for seat in (team if checkpoint.padded else seats)]
    obs, actions = max(seat.obs_size for seat in alike), max(len(seat.actions) for seat in alike)
    takes, gives = chain_widths(network.layers)
    readings = {
        (last, identity): Placement(
            network, seats, obs, actions * last, len(team) * identity, team[0]
        )
        for last, identity in product((False, True), repeat=2)
        if (takes, gives) == (obs + actions * last + len(team) * identity, actions)
    }
    fitting = [
        placement
        for (last, identity), placement in readings.items()
        if checkpoint.last_action in (None, last) and checkpoint.agent_id in (None, identity)
    ]
    if len(fitting) > 1:
        raise ArenaError(
            f"{checkpoint.source}: its last {actions} inputs could be the agent's id or its last "
            "action. Add --agent-id or --last-action, or give its config with --config."
        )
    if fitting:
        return fitting[0]
    known = "".join(
        f", {'with' if on else 'without'} {part}"
        for part, on in {
            "last action": checkpoint.last_action,
            "agent id": checkpoint.agent_id,
        }.items()
        if on or (on is False and readings)
    )
    remedy = "Check --scenario and --role."
    if (False, True) in readings and not checkpoint.agent_id:
        remedy = "If a one-hot agent id followed its observation, add --agent-id."
    elif (False, False) in readings and checkpoint.agent_id:
        remedy = "It takes no agent id, so add --no-agent-id."
    elif readings:
        remedy = "The game fits, so its config or a flag is wrong about those two inputs."
    elif gives == actions and not (takes % obs and takes % (obs + len(team))):
        remedy = "It seems to take a stack of observations. For sb3, say how many with --frames."
    raise ArenaError(
        f"{checkpoint.source}: its network has {takes} inputs and {gives} actions, which do not "
        f"fit {scenario.name!r} ({obs} observation values, {actions} actions, {len(team)} agents"
        f"{known}). {remedy}"
    )


def build(placements: Sequence[Placement], spec: Spec, action_order: Sequence[int]) -> ModelProto:
    """The graph of a policy file, in the scenario's order of actions."""
    models = {}
    for placement in placements:
        by_order: dict[tuple[int, ...], list[int]] = {}
        for seat in placement.seats:
            applies = len(spec.seats[seat].actions) == len(action_order)
            by_order.setdefault(tuple(action_order) if applies else (), []).append(seat)
        for order, seats in by_order.items():
            models[tuple(seats)] = _write(placement, spec, order)
    return join(models) if len(models) > 1 else next(iter(models.values()))


def _write(placement: Placement, spec: Spec, order: tuple[int, ...]) -> ModelProto:
    network, builder = placement.network, Builder()
    count = chain_widths(network.layers)[1]
    order += tuple(range(len(order), count))
    places = np.argsort(order)

    inputs, parts = {"obs": TensorType("float32", (None, placement.obs))}, ["obs"]
    codes = {
        "last_action": np.array(order[: placement.last_action]),
        "seat": placement.first_seat + np.arange(placement.agent_id),
    }
    for name, values in codes.items():
        if len(values):
            inputs[name] = TensorType("int64", (None,))
            matches = builder.op("Equal", builder.op("Reshape", name, [-1, 1]), values)
            parts.append(builder.cast(matches, "float32"))
    rows = builder.op("Concat", *parts, axis=1) if len(parts) > 1 else "obs"

    # Bounds are in the network's own order until its output is put in the scenario's.
    bounds = None if spec.bounds is None else np.array(spec.bounds, np.float32)[:, order]
    graph = NetworkGraph(builder, bounds)
    choice = graph.apply(network.layers, rows)
    if list(order) != sorted(order):
        choice = builder.op("Gather", choice, places, axis=1)
    form = TensorType("float32", (None, count))
    outputs = {"action" if network.continuous else "logits": (choice, form)}
    if network.std is not None:
        std = np.float32(network.std[places])
        outputs["action_std"] = (builder.op("Expand", std, builder.op("Shape", choice)), form)
    if graph.memory_size:
        inputs["state"] = TensorType("float32", (None, graph.memory_size))
        outputs["next_state"] = (builder.op("Concat", *graph.next_state, axis=1), inputs["state"])
    return builder.finish(inputs, outputs)

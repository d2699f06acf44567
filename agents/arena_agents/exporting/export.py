"""Any torch module to a policy file, which is checked against the module before it is written."""

import json
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from onnx import ModelProto
from torch import nn

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import at_home, exists, read_bytes, validate
from arena.importing import playtest as playtesting
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.card import Card
from arena.policies.onnx import graph
from arena.policies.onnx.policy import OnnxPolicy, resize, seat_teams
from arena.policies.onnx.routing import join
from arena.policies.onnx.writing import write_policy
from arena.policies.random import RandomPolicy
from arena.policies.roles import seats_of
from arena.policies.validation import FirstStep
from arena.rollout import rollout
from arena.scenario import Scenario, load_scenario
from arena.terminal import printable
from arena_agents.exporting.trace import NamedModule, Tensors, trace

CHECKED_EPISODES = 4
CHECKED_STEPS = 200
TOLERANCE = 1e-4
"""Of the largest value in an output, or of 1 if that is more."""

EXAMPLE_ROWS = 13  # unlike any usual width, so that the tracer cannot confuse two axes
_MASKED = 1e6  # values this large stand for "never", and say nothing about an output's scale

Networks = nn.Module | Mapping[tuple[int, ...], nn.Module]

_exported = WeakKeyDictionary[nn.Module, set[int]]()
"""Hashes of the files made from each module, so that a training loop can renew its own."""


class _Part(NamedTuple):
    """One network, the seats that it plays, and inputs of the shapes that it takes."""

    seats: tuple[int, ...]
    named: NamedModule
    example: Tensors


def export(
    network: Networks,
    scenario: Scenario | Path | str,
    path: Path | str,
    *,
    memory_size: int = 0,
    roles: Sequence[str] | None = None,
    playtest: bool = True,
    overwrite: bool = False,
    **card_facts: Any,
) -> Path:
    """Write a torch module as a policy file, after checking the file against the module.

    Args:
        network: A module for all seats, or modules by tuple of seats. Its `forward` takes any of
            `obs`, `seat`, `last_action`, `state` and `held`. It returns logits or a continuous
            action, a pair of that and the next state, or a dict of named outputs.
        scenario: The scenario that it plays: a name, a file or a `Scenario`.
        path: The `.onnx` file to write.
        memory_size: The width of `state`.
        roles: The roles that it plays. By default, all that no script plays.
        playtest: Whether to end by playing the policy, and printing its return beside those of
            `random` and the script.
        overwrite: Whether to replace an unrelated policy at `path`. An earlier export of the same
            module, or of the same training run, is always replaced.
        **card_facts: What the file's card records: `greedy`, `algorithm`, `hyperparameters`,
            `seed` and `steps`.

    Returns:
        `path`.

    Raises:
        ArenaError: If the module does not fit the scenario or cannot be exported, if the file
            would not give the module's outputs, or if `path` holds an unrelated policy. Nothing
            is written then.
    """
    path, game = at_home(path), load_scenario(scenario)
    policy = convert(network, game, path.stem, memory_size, roles, card_facts)
    notes = playtesting.playtest(policy, game).notes if playtest else []

    module = network if isinstance(network, nn.Module) else next(iter(network.values()))
    earlier = _exported.setdefault(module, set())
    if earlier and not overwrite and exists(path):
        overwrite = hash(read_bytes(path, graph.MAX_FILE_BYTES)) in earlier
    write_policy(policy.data, path, overwrite)
    earlier.add(hash(policy.data))
    for note in notes:
        print(printable(note))
    return path


def convert(
    network: Networks,
    scenario: Scenario,
    name: str,
    memory_size: int,
    roles: Sequence[str] | None,
    card_facts: Mapping[str, Any],
) -> OnnxPolicy:
    """The checked policy that `export` writes."""
    spec = scenario.spec
    groups, played = _groups(network, spec, roles)
    card = Card.for_scenario(scenario, played, networks=len(groups))
    card = validate(Card, dict(card) | json.loads(json.dumps(card_facts, default=_plain)), "export")
    with _evaluating(list(groups.values())):
        parts = [_part(seats, module, spec, memory_size) for seats, module in groups.items()]
        policy = OnnxPolicy(graph.with_card(_model(parts), card), name)
        _check(policy, parts, scenario)
    FirstStep(scenario).check(policy)
    return policy


def _plain(value: Any) -> Any:
    """Training configs hold NumPy numbers, devices and classes, and a card holds JSON."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


def _groups(
    network: Networks, spec: Spec, roles: Sequence[str] | None
) -> tuple[dict[tuple[int, ...], nn.Module], list[str]]:
    """The modules by the `seat` inputs that they answer to, and the roles that they play."""
    if isinstance(network, nn.Module):
        played = list(roles or spec.open_roles)
        return {tuple(seats_of(spec, played)): network}, played
    if not isinstance(network, Mapping) or not all(
        isinstance(seats, tuple) and isinstance(module, nn.Module)
        for seats, module in network.items()
    ):
        raise ArenaError(
            "export takes an nn.Module, or modules by seat, as in {(0, 1): first, (2,): second}. "
            "Load a state dict into its module first."
        )
    given = [seat for seats in network for seat in seats]
    played = list(roles or (role for role in spec.roles if {*seats_of(spec, [role])} & {*given}))
    expected = seats_of(spec, played or spec.open_roles)
    if sorted(given) != expected:
        raise ArenaError(f"Networks are given for seats {given}; {expected} need one each.")
    return dict(network), played


@contextmanager
def _evaluating(networks: list[nn.Module]) -> Iterator[None]:
    """Switch off dropout and the like, and leave the modules as they were found."""
    modes = [(module, module.training) for network in networks for module in network.modules()]
    try:
        for network in networks:
            network.eval()
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            yield
    finally:
        for module, training in modes:
            module.training = training


def _part(seats: tuple[int, ...], network: nn.Module, spec: Spec, memory_size: int) -> _Part:
    """Find whether `network` takes its seats' own widths, or those padded to the widest seat's."""
    named = NamedModule(network, spec.continuous, memory_size).eval()
    rows = (EXAMPLE_ROWS, max(seats) + 1) if "held" in named.inputs else (EXAMPLE_ROWS,)
    own = [spec.seats[seat] for seat in seats]
    own_widths = (max(seat.obs_size for seat in own), max(len(seat.actions) for seat in own))
    failures = []
    for obs_size, action_size in sorted({own_widths, (spec.obs_size, spec.action_size)}):
        blank = {
            "obs": torch.zeros(*rows, obs_size),
            "seat": torch.full(rows, seats[0]),
            "last_action": (
                torch.zeros(*rows, action_size) if spec.continuous else torch.full(rows, -1)
            ),
            "state": torch.zeros(*rows, memory_size),
            "held": torch.ones(rows, dtype=torch.bool),
        }
        example = {name: blank[name] for name in named.inputs}
        try:
            outputs = named(*example.values())
        except (RuntimeError, IndexError, ValueError) as error:
            failures.append((example, error))
            continue
        shape = outputs[named.choice].shape
        if shape[:-1] != rows or not own_widths[1] <= shape[-1] <= spec.action_size:
            raise ArenaError(
                f"{named.title} gives {named.choice!r} of shape {list(shape)} for a batch of "
                f"{rows[0]}, but this scenario needs {[*rows, own_widths[1]]}."
            )
        return _Part(seats, named, example)
    example, failure = failures[0]
    shapes = ", ".join(f"{name} {list(tensor.shape)}" for name, tensor in example.items())
    remedy = " Pass memory_size." if "state" in named.keywords and not memory_size else ""
    raise ArenaError(f"{named.title} fails on {shapes}: {failure}.{remedy}") from failure


def _model(parts: list[_Part]) -> ModelProto:
    models = {part.seats: trace(part.named, part.example) for part in parts}
    if len(parts) == 1:
        return models[parts[0].seats]
    if any("held" in part.example for part in parts):
        raise ArenaError("A module that takes `held` plays a whole team. Export it by itself.")
    names = {tuple(value.name for value in model.graph.output) for model in models.values()}
    if len(names) > 1:
        raise ArenaError(f"The seats' networks must give the same outputs, not {sorted(names)}.")
    return join(models)


def _check(policy: OnnxPolicy, parts: list[_Part], scenario: Scenario) -> None:
    """Play real episodes, some beside a stranger, and compare every output of every step."""
    spec = scenario.spec
    seats = [seat for role in policy.roles(spec) for seat in spec.roles[role]]
    lineups = np.ones((CHECKED_EPISODES, len(spec.seats)), np.int64)
    lineups[:, seats] = 0
    lineups[0, seats[-1]] = 1
    players = [_Compared(policy, parts), RandomPolicy(spec)]
    steps = rollout(scenario.make_env(), players, lineups, np.arange(CHECKED_EPISODES))
    for _ in islice(steps, CHECKED_STEPS):
        pass


class _Compared(Policy):
    """Plays as the file does, and raises where torch would have given something else."""

    def __init__(self, policy: OnnxPolicy, parts: list[_Part]) -> None:
        self.name, self.card, self.memory_size = policy.name, policy.card, policy.memory_size
        self._policy, self._parts = policy, parts

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        explained, _ = self._policy.act(inputs, memory, self._policy.explanations)
        outputs, next_memory = self._policy.act(inputs, memory, frozenset())
        found = explained | outputs | {"next_state": next_memory}
        for part in self._parts:
            rows = np.flatnonzero(np.isin(inputs.seat, part.seats))
            own = Inputs._make(each[rows] for each in inputs)
            for name, expected in _run(part, own, memory[rows]).items() if len(rows) else ():
                if name in found:
                    actual = found[name][rows][tuple(map(slice, expected.shape))]
                    _compare(actual, expected, f"{part.named.title}'s {name!r}")
        return outputs, next_memory


def _run(part: _Part, inputs: Inputs, memory: np.ndarray) -> Outputs:
    feeds = {"obs": inputs.obs, "seat": inputs.seat, "last_action": inputs.last_action}
    feeds = {
        name: resize(rows, part.example[name].shape[-1]) if rows.ndim == 2 else rows
        for name, rows in (feeds | {"state": memory}).items()
        if name in part.example
    }
    places: Any = slice(None)
    if "held" in part.example:
        feeds, places = seat_teams(feeds, inputs, part.example["held"].shape[1])
    outputs = part.named(*(torch.tensor(feeds[name]) for name in part.example))
    return {name: value.numpy(force=True)[places] for name, value in outputs.items()}


def _compare(actual: np.ndarray, expected: np.ndarray, what: str) -> None:
    sizes = np.abs(expected)
    scale = sizes.max(initial=1, where=sizes < _MASKED)
    if not np.allclose(actual, expected, TOLERANCE, TOLERANCE * scale, equal_nan=True):
        raise ArenaError(
            f"{what} differs between torch and ONNX by {np.nanmax(np.abs(actual - expected)):.3g}, "
            "so nothing was written. A forward must depend on its arguments alone: pass memory "
            "through `state`, draw no random numbers, and treat each row by itself."
        )

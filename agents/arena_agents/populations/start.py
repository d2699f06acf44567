"""The weights that a run starts from: those of another run, or of one of our policy files."""

import re
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from onnx import ModelProto, numpy_helper
from torch import Tensor, nn

from arena.errors import ArenaError
from arena.files import at_home, exists, validate
from arena.policies.base import Policy
from arena.policies.entrants import load_policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena.scenario import Scenario
from arena_agents import runs
from arena_agents.cloning.waiting import Waiting, playing_networks
from arena_agents.config import Config, make_config
from arena_agents.exporting.export import convert
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import SeatWeights

_SHAPING_SETTINGS = ("actor", "encoder", "width", "share", "geometry")
_WEIGHT_NAME = re.compile(r"(v\d+\.)?v\d+")
_CHECKED_STEPS = 4


class WarmStart(NamedTuple):
    name: str
    digest: str | None
    config: Config
    """The settings that it was trained with."""
    weights: dict[str, Tensor]
    """Those of its `AgentNetwork`."""
    trained_with: dict[str, str | None]

    @property
    def settings(self) -> dict[str, Any]:
        """Those that a run takes over, unless it is given others."""
        return {name: getattr(self.config, name) for name in _SHAPING_SETTINGS}

    @torch.no_grad()
    def fill(self, agent: AgentNetwork) -> None:
        """Give `agent` these weights. Inputs that only `agent` has start with no effect."""
        own = agent.state_dict()
        for name, weight in self.weights.items():
            target = own.get(name)
            fits = target is not None and target.shape[:-1] == weight.shape[:-1]
            if target is not None and target.shape == weight.shape:
                target.copy_(weight)
            elif fits and self._may_widen(weight, own[name]):
                own[name].zero_()[..., : weight.shape[-1]] = weight
            else:
                raise ArenaError(
                    f"init: {self.name!r} has other networks than this run ({name} does not fit). "
                    "A run may add history and a model to its start, but must keep the rest. "
                    "`arena inspect` shows the settings of a policy file."
                )

    def _may_widen(self, weight: Tensor, target: Tensor) -> bool:
        """A history and z come last among an actor's inputs, unless it already takes z."""
        plain = not self.config.has_model and self.config.actor in ("mlp", "gru")
        return plain and weight.dim() == 3 and target.shape[-1] > weight.shape[-1]


def load_start(source: Policy | Path | str, scenario: Scenario) -> WarmStart:
    """The start in a run's folder, a policy file or a zoo name.

    Raises:
        ArenaError: If it does not fit `scenario`, or is a policy that we did not train.
    """
    if not isinstance(source, Policy) and exists(at_home(source) / runs.PLAN_FILE):
        return _from_run(at_home(source), scenario)
    policy = load_policy(source, scenario)
    facts, cloned = policy.card.hyperparameters, policy.card.algorithm == "clone"
    if not (isinstance(policy, OnnxPolicy) and ("network" if cloned else "learner") in facts):
        raise ArenaError(
            f"init: {policy.name!r} was not made by `arena train`, so its networks are unknown. "
            "`arena clone` can imitate it."
        )
    config = make_config(facts["network"] if cloned else facts, f"init: {policy.name}")
    agent = AgentNetwork(config.team(scenario.spec), config)
    _read_weights(policy, agent)
    waiting = validate(Waiting, facts["waiting"], policy.name) if facts.get("waiting") else None
    networks, memory_size = playing_networks(agent, waiting)
    copy = convert(networks, scenario, policy.name, memory_size, agent.team.roles, {})
    if not _play_alike(policy, copy, scenario):
        raise ArenaError(
            f"init: the weights of {policy.name!r} cannot be read back. Give its run's folder."
        )
    return WarmStart(
        policy.name, policy.digest, config, agent.state_dict(), policy.card.trained_with
    )


def _from_run(folder: Path, scenario: Scenario) -> WarmStart:
    plan = runs.read_plan(folder)
    agent = AgentNetwork(plan.config.team(scenario.spec), plan.config)
    theirs = runs.stored_scenario(folder, plan)
    try:
        state = runs.load_checkpoint(folder, agent, prefix="learner.agent.")
    except ArenaError as error:
        if theirs.fingerprint == scenario.fingerprint:
            raise
        raise ArenaError(
            f"init: {folder} was trained on {theirs.name}, and does not fit {scenario.name}."
        ) from error
    name = folder.resolve().name
    copy = convert(agent.split(), scenario, name, agent.file_memory, agent.team.roles, {})
    met = plan.pool | state["_extra_state"].get("trained_with", {})
    return WarmStart(name, copy.digest, plan.config, agent.state_dict(), met)


@torch.no_grad()
def _read_weights(policy: OnnxPolicy, agent: AgentNetwork) -> None:
    """A file holds each network's weights in the order of their names, less any that it ignores."""
    stored = [
        torch.tensor(numpy_helper.to_array(tensor))
        for tensor in ModelProto.FromString(policy.data).graph.initializer
        if _WEIGHT_NAME.fullmatch(tensor.name)
    ]
    stored = [tensor for tensor in stored if tensor.is_floating_point()]
    whole = agent.state_dict()
    for seats, network in agent.split().items():
        for name, tensor in _named_tensors(network.get_submodule("agent")):
            if stored and stored[0].shape == tensor.shape:
                found, part = stored.pop(0), agent.get_submodule(name.rpartition(".")[0])
                if name in whole and whole[name].shape == found.shape:
                    whole[name].copy_(found)
                elif isinstance(part, SeatWeights):
                    whole[name][part.owners[agent.team.seats.index(seats[0])]] = found[0]


def _named_tensors(module: nn.Module) -> list[tuple[str, Tensor]]:
    named = dict(module.named_parameters()) | dict(module.named_buffers())
    return [(name, named[name]) for name in sorted(named) if named[name].is_floating_point()]


def _play_alike(first: Policy, second: Policy, scenario: Scenario) -> bool:
    """Whether two policies give the same outputs in the first steps of an episode."""
    spec, wanted = scenario.spec, first.explanations
    lineup = np.where(spec.in_roles(first.roles(spec)), 0, 1)
    second.card = first.card
    plays = (
        islice(
            rollout(scenario.make_env(), [each, RandomPolicy(spec)], lineup, [0], wanted),
            _CHECKED_STEPS,
        )
        for each in (first, second)
    )
    return all(
        np.allclose(values, theirs.decisions[0].outputs[name], atol=1e-3, rtol=1e-3)
        for ours, theirs in zip(*plays, strict=False)
        for name, values in ours.decisions[0].outputs.items()
    )

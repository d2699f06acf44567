"""The actor of the MAPPO paper's code, which HARL inherited, and the folders that hold it."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from arena.errors import ArenaError
from arena.importing.finding import find_files, only_one
from arena.importing.layers import Activation, Gru, Layer
from arena.importing.weights import Network, Weights

_ACTOR = re.compile(r"actor(?:_agent(\d{1,6}))?\.pt")


def find_actors(path: Path) -> list[Path]:
    """The one shared actor, or each agent's in order. Naming one agent's file names them all."""
    named = _ACTOR.fullmatch(path.name)
    if path.is_file() and not (named and named[1]):
        return [path]
    files = path.parent.iterdir() if path.is_file() else find_files(path, "actor*.pt")
    agents = {file: match[1] for file in files if (match := _ACTOR.fullmatch(file.name))}
    folder = only_one(path, (file.parent for file in agents), "actor.pt or actor_agent0.pt")
    numbered = {int(agent): file for file, agent in agents.items() if agent}
    if numbered and len(numbered) < len(agents):
        raise ArenaError(f"{folder}: holds both actor.pt and actors by agent. Name one file.")
    if missing := set(range(len(numbered))) - numbered.keys():
        raise ArenaError(f"{folder}: actor_agent{min(missing)}.pt is missing. Copy it too.")
    if len(numbered) == 1:
        raise ArenaError(
            f"{folder}: holds only the first agent's actor. Copy the others too, or rename it "
            "actor.pt to have it play every seat."
        )
    return [numbered[agent] for agent in sorted(numbered)] or list(agents)


def read_actor(
    weights: Weights,
    hidden: list[tuple[str, str]],
    activation: Activation,
    std: Callable[[int], np.ndarray],
) -> Network:
    """An actor whose `hidden` layers are pairs of a linear layer's and a LayerNorm's names.

    `std` reads the spread of a Gaussian of so many dimensions, where the actor has one.
    """
    layers: list[Layer] = []
    if "base.feature_norm" in weights:
        layers.append(weights.layer_norm("base.feature_norm"))
    for linear, norm in hidden:
        layers += [weights.linear(linear), activation, weights.layer_norm(norm)]
    if "rnn" in weights:
        layers += [*weights.recurrent("rnn.rnn", Gru), weights.layer_norm("rnn.norm")]
    if "act.action_out.fc_mean" not in weights:
        return weights.network([*layers, weights.linear("act.action_out.linear")])
    mean = weights.linear("act.action_out.fc_mean")
    return weights.network([*layers, mean], continuous=True, std=std(mean.widths[1]))

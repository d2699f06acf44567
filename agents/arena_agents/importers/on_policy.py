"""The actors of on-policy, the code of the MAPPO paper."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from arena.files import exists, read_yaml
from arena.importing.checkpoint import Checkpoint
from arena.importing.layers import Activation
from arena.importing.network_importer import ActivationImporter
from arena.importing.training_game import (
    ORIGINAL_MPE_ACTIONS,
    OtherGame,
    TrainingGame,
    is_mpe,
    upstream_game,
    with_physics,
)
from arena.importing.weights import Network, Weights
from arena.policies.importer import Contents
from arena.scenario import Scenario
from arena_agents.importers.mappo_actor import find_actors, read_actor
from arena_agents.importers.torch_files import read_state_dict

_RESULTS = re.compile(r"/(?P<env>MPE|StarCraft2\w*)/(?P<game>\w+)/(?P<algorithm>\w*ppo)/")
_HINT = (
    "on-policy has relu, unless it was given --use_ReLU, which turns that off and means tanh. "
    "Its own script for spread gives it."
)


class OnPolicyImporter(ActivationImporter):
    """Import an actor of on-policy, the code of the MAPPO paper."""

    kind: ClassVar[str] = "an actor of on-policy (the MAPPO paper's code)"
    path_help: ClassVar[str] = "An actor.pt, or a folder with that or an actor for each agent."

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        return contents.holds("torch", "base.mlp.fc1.", "act.action_out")

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        files = find_actors(path)
        saved = [read_state_dict(file, "an on-policy actor") for file in files]
        settings, source = _logged_settings(files[0].parent), files[0]
        recorded = ("relu" if settings["use_ReLU"] else "tanh") if "use_ReLU" in settings else None
        activation = self.hidden_activation(recorded, source, _HINT)

        named = _RESULTS.search(source.resolve().as_posix())
        env = named["env"] if named else None
        if scenario and not (named or self.actions):  # it has only its own copies of these games
            is_battle = scenario.rules.family == "combat"
            env = "MPE" if is_mpe(scenario) else "StarCraft2" if is_battle else None
        game = _game(env, named["game"] if named else None, scenario)
        return [
            Checkpoint(
                source,
                [_network(weights, activation) for weights in saved],
                game,
                greedy=True,
                padded=False,
                action_order=ORIGINAL_MPE_ACTIONS if env == "MPE" else (),
                name=named["algorithm"] if named else "actor",
                algorithm=named["algorithm"] if named else None,
                settings=settings,
                notes=_caveats(game),
            )
        ]


def _logged_settings(folder: Path) -> dict[str, Any]:
    """With Weights & Biases, actors are saved beside its record of the command's flags."""
    logged = read_yaml(folder / "config.yaml") if exists(folder / "config.yaml") else {}
    return {
        key: entry["value"]
        for key, entry in logged.items()
        if isinstance(entry, dict) and isinstance(entry.get("value"), bool | int | float | str)
    }


def _network(weights: Weights, activation: Activation) -> Network:
    weights.drop("base.mlp.fc_h")  # older versions save the layer that the others were cloned from
    blocks = ["base.mlp.fc1", *weights.numbered("base.mlp.fc2.")]
    return read_actor(
        weights,
        [(f"{block}.0", f"{block}.2") for block in blocks],
        activation,
        lambda size: np.exp(weights.take("act.action_out.logstd._bias", size, 1)[:, 0]),
    )


def _game(env: str | None, name: str | None, asked: Scenario | None) -> TrainingGame:
    if env != "MPE":
        return OtherGame("StarCraft II, as on-policy observes it") if env else None
    game = upstream_game(name, {}) if name else asked
    # Its folders do not record the number of agents or steps, so those are the user's to say.
    if isinstance(game, Scenario) and asked and asked.rules.family == game.rules.family:
        game = asked
    return with_physics(game, "on-policy")


def _caveats(game: TrainingGame) -> list[str]:
    if not isinstance(game, Scenario) or getattr(game.rules, "local_ratio", None) != 0.5:
        return []
    # It weighs distances and collisions by 1 and not 0.5, and has each agent collide with itself.
    offset = len(game.spec.seats) * game.spec.horizon
    return [f"on-policy logs twice the arena's return, minus {offset}."]

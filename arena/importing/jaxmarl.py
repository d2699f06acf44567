"""JaxMARL's baselines, from the safetensors files that they save."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict

from arena.errors import ArenaError
from arena.files import exists, read_yaml, validate
from arena.importing.checkpoint import Checkpoint
from arena.importing.finding import find_files
from arena.importing.jaxmarl_overcooked import as_jaxmarl_sees, kitchen_game
from arena.importing.layers import Activation, Conv, Dense, Dueling, Gru, Layer, LayerNorm, between
from arena.importing.network_importer import ActivationImporter
from arena.importing.training_game import (
    OtherGame,
    TrainingGame,
    find_target,
    is_mpe,
    upstream_game,
)
from arena.importing.weights import Weights
from arena.policies.importer import Contents
from arena.policies.onnx.graph import read_checkpoint
from arena.scenario import Scenario

_RELU = Activation("relu")
_HINT = "For PPO, it is ACTIVATION in the config. Q-learners have relu."
_Q_LEARNING = re.compile(r"iql|vdn|qmix|pqn|shaq", re.I)
_FILE_NAME = re.compile(
    r"(?P<run>(?P<algorithm>.+?)_(?P<env>(MPE|HeuristicEnemySMAX|SMAX|overcooked|hanabi).*)"
    r"_seed(?P<seed>\d{1,18}))_vmap\d"
)
_MPE_ARGUMENTS = {
    "max_steps": "max_cycles",
    "num_agents": "N",
    "num_good_agents": "num_good",
    "num_obs": "num_obstacles",
}


class _Config(BaseModel):
    model_config = ConfigDict(extra="allow")

    ALG_NAME: str | None = None
    ACTIVATION: str | None = None
    ENV_NAME: str | None = None
    ENV_KWARGS: dict[str, Any] | None = None
    SEED: int | None = None


_Reading = tuple[list[Layer], bool | None]
"""A network's layers, and whether it plays greedily."""


class JaxMarlImporter(ActivationImporter):
    """Import a JaxMARL baseline: IQL, VDN, QMIX, PQN, IPPO or MAPPO."""

    kind: ClassVar[str] = "a JaxMARL checkpoint"
    path_help: ClassVar[str] = "A .safetensors file, or a folder of them."

    config: Path | None = None
    """Its ..._config.yaml, if that is not beside it."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        return contents.holds("safetensors", "params,") or contents.holds("safetensors", ",kernel")

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        if not (files := find_files(path, "*.safetensors")):
            raise ArenaError(f"{path}: holds no .safetensors file.")
        return [self._read(file, scenario) for file in files]

    def _read(self, file: Path, scenario: Scenario | None) -> Checkpoint:
        weights, named = _read_weights(file), _FILE_NAME.match(file.name)
        beside = named and file.with_name(f"{named['run']}_config.yaml")
        config_file = self.config or (beside if beside and exists(beside) else None)
        settings = read_yaml(config_file) if config_file else {}
        if isinstance(settings.get("alg"), dict):
            settings = settings.pop("alg") | settings
        config = validate(_Config, settings, config_file)
        algorithm = named["algorithm"] if named else config.ALG_NAME

        folder = file.resolve().parent.name
        env = config.ENV_NAME or (named["env"] if named else folder * folder.startswith("MPE_"))
        if not env and scenario and scenario.rules.family == "combat":
            env = "SMAX"
        game = _game(env, config.ENV_KWARGS or {})
        target = find_target(game, scenario, file).scenario
        notes = []
        seeing: list[Layer] = []
        if target.rules.family == "overcooked" and (shape := target.spec.seats[0].obs_shape):
            seeing = as_jaxmarl_sees(shape)
            notes.append("JaxMARL starts the cooks facing at random; the arena, facing north.")
        elif is_mpe(target):
            notes.append("JaxMARL's episodes, and so its logs, run one step past their limit.")
        if "CNN_0" in weights and seeing and shape:
            layers, greedy = self._convolutional(weights, config, (shape[1], shape[0]))
        else:
            layers, greedy = self._layers(weights, config, algorithm or file.stem)
        return Checkpoint(
            file,
            [weights.network([*seeing, *layers])],
            game,
            greedy,
            agent_id=None,  # its Q-learners add one, and its PPO does not
            algorithm=algorithm,
            seed=int(named["seed"]) if named else config.SEED,
            settings=settings,
            config=config_file,
            notes=notes,
        )

    def _layers(self, weights: Weights, config: _Config, algorithm: str) -> _Reading:
        dense = [_dense(weights, name) for name in weights.numbered("Dense_") or ["Dense_0"]]
        cell = [_gru(weights, name) for name in weights.numbered("ScannedRNN_0.GRUCell_")]
        if "BatchNorm_0" in weights:
            return _pqn(weights, dense, cell), True
        if cell:
            # These use ReLU, whatever their configs say. IPPO's last two layers are its critic.
            if not (len(dense) in (2, 3) or (len(dense) == 5 and dense[4].widths[1] == 1)):
                raise weights.refusal(f"it has {len(dense)} dense layers around its GRU")
            relu = Activation(self.activation or "relu")
            return [dense[0], relu, *cell, *between(dense[1:3], relu)], len(dense) == 2
        greedy: bool | None
        if len(dense) == 6 and dense[5].widths[1] == 1:
            dense, greedy = dense[:3], False
        elif _Q_LEARNING.search(algorithm):
            return between(dense, Activation(self.activation or "relu")), True
        else:
            greedy = False if "ppo" in algorithm.lower() else None
        activation = self.hidden_activation(config.ACTIVATION, weights.source, _HINT)
        return between(dense, activation), greedy

    def _convolutional(self, weights: Weights, config: _Config, grid: tuple[int, int]) -> _Reading:
        trunk: list[Layer] = []
        for name in weights.numbered("CNN_0.Conv_"):
            kernel = weights.take(f"{name}.kernel", None, None, None, None)
            trunk.append(Conv(kernel, weights.take(f"{name}.bias", kernel.shape[3]), grid))
        trunk.append(_dense(weights, "CNN_0.Dense_0"))
        dense = [_dense(weights, name) for name in weights.numbered("Dense_") or ["Dense_0"]]
        if not (len(dense) == 4 and dense[3].widths[1] == 1):
            return between([*trunk, *dense], Activation(self.activation or "relu")), True
        # IPPO's actor makes a hidden layer and then bypasses it, which leaves its bias at zero.
        actor = dense[:2] if dense[0].bias.any() else dense[1:2]
        activation = self.hidden_activation(config.ACTIVATION, weights.source, _HINT)
        return between([*trunk, *actor], activation), False


def _read_weights(file: Path) -> Weights:
    try:
        arrays = safetensors.numpy.load(read_checkpoint(file))
    except (safetensors.SafetensorError, KeyError) as error:  # or a type that NumPy lacks
        raise ArenaError(f"{file}: truncated, or not a safetensors file ({error}).") from None
    named = {
        re.sub(r"^(agent,)?(params,)?", "", key).replace(",", "."): array
        for key, array in arrays.items()
        if not key.startswith("mixer,")
    }
    return Weights(named, file, "the network of a JaxMARL baseline")


def _dense(weights: Weights, name: str) -> Dense:
    kernel = weights.take(f"{name}.kernel", None, None)
    return Dense(kernel, weights.take(f"{name}.bias", kernel.shape[1]))


def _gru(weights: Weights, name: str) -> Gru:
    """Flax keeps a matrix for each gate, and of the memory's biases only the last."""
    last = _dense(weights, f"{name}.hn")
    size = last.widths[1]
    kept = [weights.take(f"{name}.{gate}.kernel", size, size) for gate in ("hr", "hz")]
    given = [_dense(weights, f"{name}.{gate}") for gate in ("ir", "iz", "in")]
    if {last.widths, *(gate.widths for gate in given)} != {(size, size)}:
        raise weights.refusal("its GRU's gates differ in size")
    return Gru(
        Dense(np.hstack([gate.weight for gate in given]), np.hstack([gate.bias for gate in given])),
        Dense(np.hstack([*kept, last.weight]), np.pad(last.bias, (2 * size, 0))),
    )


def _pqn(weights: Weights, dense: list[Dense], cell: list[Gru]) -> list[Layer]:
    # It always makes a BatchNorm for its input. One that it never used has learnt nothing.
    scale, bias = (weights.take(f"BatchNorm_0.{part}", None) for part in ("scale", "bias"))
    if bias.any() or np.ptp(scale) or "BatchNorm_1" in weights:
        raise ArenaError(
            f"{weights.source}: it trained with batch normalisation, whose statistics JaxMARL "
            "does not save, so it cannot be played."
        )
    dueling = len(dense) > 2 and dense[-1].widths[1] == 1
    head = Dueling(dense[-2:-1], dense[-1:]) if dueling else dense[-1]
    layers: list[Layer] = []
    for index, layer in enumerate(dense[: -2 if dueling else -1]):
        layers.append(layer)
        if (norm := f"LayerNorm_{index}") in weights:
            scale, bias = (weights.take(f"{norm}.{x}", layer.widths[1]) for x in ("scale", "bias"))
            layers.append(LayerNorm(scale, bias, epsilon=1e-6))
        layers.append(_RELU)
    return [*layers, *cell, head]


def _game(env: str, arguments: dict[str, Any]) -> TrainingGame:
    if env.startswith("overcooked") and not env.startswith("overcooked_v2"):
        return kitchen_game(env, arguments)
    if not env.startswith("MPE_"):
        return OtherGame(f"JaxMARL's {env}") if env else None
    arguments = {_MPE_ARGUMENTS.get(key, key): value for key, value in arguments.items()}
    if arguments.get("num_landmarks") == arguments.get("N", 3):
        del arguments["num_landmarks"]
    if arguments.get("action_type") == "Discrete":
        del arguments["action_type"]
    return upstream_game(env, arguments)

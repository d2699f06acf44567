"""The MLP policies in BenchMARL's checkpoints."""

import ast
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel

from arena.errors import ArenaError
from arena.files import read_bytes, validate
from arena.importing.checkpoint import Checkpoint
from arena.importing.finding import find_files, only_one
from arena.importing.layers import Activation, Dense, Layer, NetworkGraph, ToBounds, between
from arena.importing.network_importer import ActivationImporter
from arena.importing.training_game import OtherGame, TrainingGame, find_target, upstream_game
from arena.importing.weights import Network, Weights
from arena.policies.importer import Contents, Flag
from arena.scenario import Scenario
from arena_agents.importers.torch_files import as_weights, load

_FILE_NAME = re.compile(r"checkpoint_(\d{1,18})\.pt")
_MLP = re.compile(r"(module\.0\.)+mlp\.params\.")
_MAX_SETTINGS_BYTES = 1 << 16


class _Settings(BaseModel):
    algorithm_name: str | None = None
    algorithm_config: dict[str, Any] = {}
    environment_name: str | None = None
    task_name: str | None = None
    task_config: dict[str, Any] = {}
    continuous_actions: bool | None = None
    experiment_config: dict[str, Any] = {}
    network: dict[str, Any] = {}
    """Its `model_config`, a name that pydantic keeps for itself."""
    seed: int | None = None


class _AddMiddle(Layer):
    """TorchRL's TanhDelta, which DDPG uses, adds the middle of the bounds before its tanh too."""

    def write(self, graph: NetworkGraph, value: str) -> str:
        assert graph.bounds is not None
        return graph.builder.op("Add", value, graph.bounds.mean(axis=0))


class BenchMarlImporter(ActivationImporter):
    """Import the policy in a BenchMARL checkpoint, for any of its algorithms with the MLP model."""

    kind: ClassVar[str] = "a BenchMARL checkpoint"
    path_help: ClassVar[str] = "A checkpoint_N.pt, or an experiment's folder for its latest."

    config: Annotated[Path | None, Flag(metavar="hparams0.txt")] = None
    """The settings that its CSV logger wrote, if they are not found."""
    squash: bool | None = None
    """Whether tanh kept its continuous actions within bounds, if its files do not say."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        return contents.holds("torch", "n_iters_performed", "loss_")

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        file = _latest(path) if path.is_dir() else path
        saved = load(file)
        groups = {
            key.removeprefix("loss_"): _actor(loss, file)
            for key, loss in (saved.items() if isinstance(saved, Mapping) else ())
            if str(key).startswith("loss_") and isinstance(loss, Mapping)
        }
        if not groups:
            raise ArenaError(f"{file}: not a BenchMARL checkpoint, as it has no 'loss_<group>'.")
        folder = file.resolve().parent
        logged = folder.parent.glob("*/texts/hparams0.txt") if folder.name == "checkpoints" else ()
        config_file = self.config or min(logged, default=None)
        settings = _read_settings(config_file) if config_file else _Settings()

        game = _game(settings)
        spec = find_target(game, scenario, file).scenario.spec
        continuous = spec.continuous
        if settings.continuous_actions is not None:
            continuous = settings.continuous_actions
        networks = []
        for group, weights in groups.items():
            role = group if group in spec.roles or len(groups) > 1 else None
            own = spec.seats[spec.roles[group][0] if group in spec.roles else 0]
            networks += self._networks(weights, settings, role, continuous * len(own.actions))
        named = _FILE_NAME.fullmatch(file.name)
        return [
            Checkpoint(
                file,
                networks,
                game,
                greedy=settings.experiment_config.get("evaluation_deterministic_actions", True),
                roles=list(groups) if networks[0].role else None,
                padded=False,
                name=f"{settings.algorithm_name}-seed{settings.seed}-{named[1]}"
                if named and config_file
                else None,
                algorithm=settings.algorithm_name,
                seed=settings.seed,
                steps=int(named[1]) if named else None,
                settings=settings.algorithm_config | settings.experiment_config,
                config=config_file,
                notes=["BenchMARL logs the mean over agents; the arena reports the team's return."],
            )
        ]

    def _networks(
        self, weights: Weights, settings: _Settings, role: str | None, dimensions: int
    ) -> list[Network]:
        """One group's. `dimensions` is that of its continuous action, or 0."""
        model, source = settings.network, weights.source
        if model.get("activation_kwargs") or model.get("norm_class"):
            raise weights.refusal("it has activation_kwargs or a norm_class")
        hint = "BenchMARL's default is tanh."
        activation = self.hidden_activation(model.get("activation_class"), source, hint)
        networks = []
        for own in weights.unstacked("0.weight", 2):
            *hidden, last = (own.linear(name) for name in own.numbered("") or ["0"])
            ending = self._ending(last, dimensions, settings, source) if dimensions else [last]
            layers = [*between([*hidden, ending[0]], activation), *ending[1:]]
            networks.append(own.network(layers, continuous=bool(dimensions), role=role))
        return networks

    def _ending(self, last: Dense, size: int, settings: _Settings, source: Path) -> list[Layer]:
        options = settings.algorithm_config
        recorded = options.get("use_tanh_normal", options.get("use_tanh_mapping"))
        if (squash := recorded if self.squash is None else self.squash) is None:
            raise ArenaError(
                f"{source}: nothing says whether tanh bounded its actions. Add --squash, "
                "BenchMARL's default, or --no-squash."
            )
        squashing = [Activation("tanh"), ToBounds()] if squash else []
        if last.widths[1] == 2 * size:  # a Gaussian's mean, and then its scale
            return [last.columns(slice(size)), *squashing]
        return [last, _AddMiddle(), *squashing] if squash else [last]


def _latest(folder: Path) -> Path:
    frames = {
        file: int(match[1])
        for file in find_files(folder, "checkpoint_*.pt")
        if (match := _FILE_NAME.fullmatch(file.name))
    }
    remedy = "BenchMARL saves them only with checkpoint_interval or checkpoint_at_end."
    only_one(folder, (file.parent for file in frames), "checkpoint_<frames>.pt", remedy)
    return max(frames, key=frames.__getitem__)


def _actor(loss: Mapping[str, Any], file: Path) -> Weights:
    """A group's actor or, where it has none, its Q-network."""
    for part in ("actor_network_params.", "local_value_network_params.", "value_network_params."):
        tensors = {
            _MLP.sub("", key.removeprefix(part), count=1): value
            for key, value in loss.items()
            if str(key).startswith(part) and ".__" not in key
        }
        if tensors:
            break
    return as_weights(tensors, file, "BenchMARL's MLP model")


def _read_settings(path: Path) -> _Settings:
    """Lines of `name: repr`. They are the only record of an experiment that is not a pickle."""
    settings: dict[str, Any] = {}
    for line in read_bytes(path, _MAX_SETTINGS_BYTES).decode("utf-8-sig", "replace").splitlines():
        key, _, text = line.partition(": ")
        try:
            value = ast.literal_eval(re.sub(r"<class ('[\w.]+')>", r"\1", text))
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = text
        settings["network" if key == "model_config" else key] = value
    if "algorithm_name" not in settings:
        raise ArenaError(f"{path}: not the hparams0.txt of BenchMARL's CSV logger.")
    return validate(_Settings, settings, path)


def _game(settings: _Settings) -> TrainingGame:
    env, arguments = settings.environment_name, dict(settings.task_config)
    if env != "pettingzoo":
        return OtherGame(f"{settings.task_name} in {env}") if env else None
    name = str(arguments.pop("task", settings.task_name))
    return upstream_game(name, arguments | {"continuous_actions": settings.continuous_actions})

"""The actors of HARL: HAPPO and its relatives, on-policy and off."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict
from scipy.special import expit

from arena.errors import ArenaError
from arena.files import exists, validate
from arena.importing.checkpoint import Checkpoint
from arena.importing.finding import read_json
from arena.importing.layers import Activation, Dueling, Layer, ToBounds, between
from arena.importing.network_importer import ActivationImporter
from arena.importing.training_game import (
    ORIGINAL_MPE_ACTIONS,
    OtherGame,
    TrainingGame,
    is_mpe,
    upstream_game,
    with_physics,
)
from arena.importing.weights import Network, Weights, activation_named
from arena.policies.importer import Contents
from arena.scenario import Scenario
from arena_agents.importers.mappo_actor import find_actors, read_actor
from arena_agents.importers.torch_files import read_state_dict

_OLD_MPE = {"simple_speaker_listener_v3"}
"""With all that end in _v2, these are PettingZoo 1.22's, the release that HARL asks for."""


class _Section(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Model(_Section):
    activation_func: str | None = None
    base_activation_func: str | None = None
    dueling_a_activation_func: str | None = None
    dueling_v_activation_func: str | None = None
    final_activation_func: str | None = None
    std_x_coef: float | None = None
    std_y_coef: float | None = None


class _Seed(_Section):
    seed: int | None = None


class _Algorithm(_Section):
    model: _Model = _Model()
    seed: _Seed = _Seed()


class _Command(_Section):
    algo: str | None = None
    env: str | None = None


class _Config(BaseModel):
    main_args: _Command
    algo_args: _Algorithm
    env_args: dict[str, Any]


class HarlImporter(ActivationImporter):
    """Import the actors of a HARL run, such as HAPPO, HATRPO, HADDPG or HASAC."""

    kind: ClassVar[str] = "a HARL actor"
    path_help: ClassVar[str] = "A run's folder, or its folder of models."

    config: Path | None = None
    """Its config.json, if that is not found."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        signs = [("base.mlp.fc.0", "act."), ("pi.mlp.0",), ("mu_layer", "net.mlp"), ("dueling_a",)]
        return any(contents.holds("torch", *names) for names in signs)

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        files = find_actors(path)
        saved = [read_state_dict(file, "a HARL actor") for file in files]
        near = (folder / "config.json" for folder in files[0].resolve().parents[:2])
        config_file = self.config or next(filter(exists, near), None)
        if config_file:
            config = validate(_Config, read_json(config_file), config_file)
        elif scenario and is_mpe(scenario) and scenario.spec.continuous and not self.actions:
            raise ArenaError(
                f"{files[0]}: without its config.json, the order of its actions is unknown. Give "
                "that with --config, or add --actions 0,2,1,4,3 if it trained on PettingZoo 1.22 "
                "as HARL asks, and --actions 0,1,2,3,4 if not."
            )
        else:
            config = _Config(main_args=_Command(), algo_args=_Algorithm(), env_args={})

        networks = [self._network(weights, config.algo_args.model) for weights in saved]
        game, old = _game(config), _is_old_mpe(config)
        algorithm, seed = config.main_args.algo, config.algo_args.seed.seed
        return [
            Checkpoint(
                files[0],
                networks,
                game,
                greedy=True,
                # PettingZoo 1.22 had put only its discrete actions in today's order.
                action_order=ORIGINAL_MPE_ACTIONS if old and networks[0].continuous else (),
                name=f"{algorithm}-seed{seed}" if algorithm else "actor",
                algorithm=algorithm,
                seed=seed,
                settings=config.algo_args.model_dump(exclude_unset=True),
                config=config_file,
                notes=_caveats(game, old),
            )
        ]

    def _network(self, weights: Weights, model: _Model) -> Network:
        recorded = model.activation_func or model.base_activation_func
        hidden = self.hidden_activation(recorded, weights.source, "HARL's default is relu.")

        def named(setting: str) -> Activation:
            return Activation(activation_named(_needed(model, setting, weights), weights.source))

        def perceptron(name: str, activation: Activation) -> list[Layer]:
            return between(weights.linears(f"{name}.mlp"), activation)

        if "pi" in weights:
            layers = [*perceptron("pi", hidden), named("final_activation_func"), ToBounds()]
            return weights.network(layers, continuous=True)
        if "mu_layer" in weights:
            weights.drop("log_std_layer")
            trunk = [*perceptron("net", hidden), named("final_activation_func")]
            head = [weights.linear("mu_layer"), Activation("tanh"), ToBounds(about_zero=True)]
            return weights.network([*trunk, *head], continuous=True)
        if "dueling_a" in weights:
            heads = (
                perceptron(f"dueling_{x}", named(f"dueling_{x}_activation_func")) for x in "av"
            )
            return weights.network([*perceptron("base", hidden), hidden, Dueling(*heads)])

        def std(size: int) -> Any:
            raw = weights.take("act.action_out.log_std", size)
            if not (model.std_x_coef and model.std_y_coef):
                return None
            return expit(raw / model.std_x_coef) * model.std_y_coef

        names = weights.numbered("base.mlp.fc.")
        return read_actor(weights, list(zip(names[::2], names[1::2], strict=False)), hidden, std)


def _needed(model: _Model, setting: str, weights: Weights) -> str:
    if (value := getattr(model, setting)) is None:
        raise ArenaError(f"{weights.source}: its {setting} is in its config.json. Add --config.")
    return value


def _is_old_mpe(config: _Config) -> bool:
    name = str(config.env_args.get("scenario"))
    return config.main_args.env == "pettingzoo_mpe" and (name.endswith("_v2") or name in _OLD_MPE)


def _game(config: _Config) -> TrainingGame:
    env, arguments = config.main_args.env, dict(config.env_args)
    name = str(arguments.pop("scenario", None) or arguments.get("map_name") or "")
    if env != "pettingzoo_mpe":
        return OtherGame(f"HARL's {env} {name}".strip()) if env else None
    if _is_old_mpe(config):
        return with_physics(upstream_game(name.rpartition("_v")[0], arguments), "original")
    return upstream_game(name, arguments)


def _caveats(game: TrainingGame, old: bool) -> list[str]:
    if not (
        old and isinstance(game, Scenario) and (ratio := getattr(game.rules, "local_ratio", 0))
    ):
        return []
    # In that release, each agent collides with itself in every step.
    offset = ratio * len(game.spec.seats) * game.spec.horizon
    return [f"HARL logs the arena's return minus {offset:g}."]

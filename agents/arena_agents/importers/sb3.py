"""The models of Stable-Baselines3 and sb3-contrib, from the zip files that `model.save` writes."""

import io
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    model_validator,
)

from arena.errors import ArenaError
from arena.files import exists, validate
from arena.importing.checkpoint import Checkpoint
from arena.importing.finding import find_files, parse_json, read_json
from arena.importing.layers import (
    Activation,
    FrameStack,
    Layer,
    Lstm,
    Standardise,
    ToBounds,
    between,
    chain_widths,
)
from arena.importing.network_importer import ActivationImporter
from arena.importing.weights import Network, Weights
from arena.policies.importer import Contents, Flag
from arena.policies.onnx.graph import MAX_FILE_BYTES, read_checkpoint
from arena.scenario import Scenario
from arena_agents.importers.sb3_normalising import may_be_normalised
from arena_agents.importers.torch_files import as_weights, load

_WEIGHTS, _DATA = "policy.pth", "data"
_CRITICS = (
    *("mlp_extractor.value_net", "value_net", "lstm_critic", "critic", "critic_target"),
    *("q_net_target", "actor_target", "actor.log_std"),
)
_SQUASH = (Activation("tanh"), ToBounds())
_OWN_PACKAGES = ("stable_baselines3.", "sb3_contrib.")


class _Data(BaseModel):
    """The readable part of `data`. Its `:serialized:` fields are pickles, and are left alone."""

    model_config = ConfigDict(extra="allow")

    policy_class: dict[str, Any] = {}
    policy_kwargs: dict[str, Any] = {}
    action_space: dict[str, Any] = {}
    observation_space: dict[str, Any] = {}
    num_timesteps: int | None = None
    seed: int | None = None
    last_obs: Any = Field(None, alias="_last_obs")
    original_obs: Any = Field(None, alias="_last_original_obs")


class _Statistics(BaseModel):
    """VecNormalize's, under its own names and with its defaults."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    mean: list[float]
    var: list[NonNegativeFloat]
    clip_obs: PositiveFloat = 10.0
    epsilon: PositiveFloat = 1e-8

    @model_validator(mode="after")
    def _agree(self) -> Self:
        if len(self.mean) != len(self.var):
            raise ValueError("mean and var differ in length.")
        return self


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value


class Sb3Importer(ActivationImporter):
    """Import a Stable-Baselines3 model: PPO, A2C, DQN, SAC, TD3, or sb3-contrib's RecurrentPPO."""

    kind: ClassVar[str] = "a Stable-Baselines3 model"
    path_help: ClassVar[str] = "The .zip that `model.save` wrote, or a folder of them."

    frames: Annotated[int, Field(ge=1, le=256)] = 1
    """How many observations VecFrameStack stacked."""
    statistics: Annotated[str | None, BeforeValidator(_as_text), Flag(metavar="FILE.json|none")] = (
        None
    )
    """VecNormalize's mean and var, or none if observations were not normalised."""

    @classmethod
    def recognises(cls, contents: Contents) -> bool:
        unpacked = (contents.holds("torch", name) for name in ("action_net.", "q_net.q_net"))
        return contents.holds("zip", _WEIGHTS) or any(unpacked)

    def read(self, path: Path, scenario: Scenario | None) -> Sequence[Checkpoint]:
        files = find_files(path, _WEIGHTS) or find_files(path, "*.zip")
        if not files:
            raise ArenaError(f"{path}: holds no Stable-Baselines3 model.")
        return sorted(map(self._read, files), key=lambda checkpoint: checkpoint.steps or 0)

    def _read(self, path: Path) -> Checkpoint:
        weights, data = _open(path)
        _check_standard(data, self.frames, path)
        on_policy = "action_net" in weights
        default = ("tanh" if on_policy else "relu") if data.policy_class else None
        recorded = data.policy_kwargs.get("activation_fn", default)
        hint = "PPO and A2C have tanh by default, and the others relu."
        network = _network(weights, self.hidden_activation(recorded, path, hint))

        inputs = chain_widths(network.layers)[0]
        dtype = data.observation_space.get("dtype")
        normalised = may_be_normalised(data.last_obs, data.original_obs, on_policy, dtype, inputs)
        layers = [*self._wrappers(inputs, path, normalised), *network.layers]
        settings = {
            key: value
            for key, value in (data.model_extra or {}).items()
            if isinstance(value, bool | int | float) and not key.startswith(("_", "start_time"))
        }
        return Checkpoint(
            path,
            [weights.network(layers, network.continuous, network.std)],
            greedy=True,
            name=path.resolve().parent.name if path.name == _WEIGHTS else None,
            seed=data.seed,
            steps=data.num_timesteps,
            settings=settings,
            notes=["Stable-Baselines3 logs one agent's return; the arena reports the team's."],
        )

    def _wrappers(self, inputs: int, path: Path, normalised: bool) -> list[Layer]:
        """What the user's wrappers did to observations, of which the model keeps no record."""
        if inputs % self.frames:
            raise ArenaError(f"{path}: its {inputs} inputs are not --frames {self.frames} alike.")
        stack: list[Layer] = [FrameStack(inputs // self.frames, self.frames)] * (self.frames > 1)
        if self.statistics is None:
            pickles = (file for file in path.parent.glob("*.pkl") if "norm" in file.name.lower())
            if normalised or any(pickles):
                raise ArenaError(
                    f"{path}: it may have trained behind VecNormalize, whose statistics are in a "
                    "pickle, which is never loaded. Save its obs_rms.mean and obs_rms.var as JSON, "
                    '{"mean": [...], "var": [...]}, and give that with --statistics. If it had no '
                    "VecNormalize, or one with norm_obs=False, add --statistics none."
                )
        if self.statistics in (None, "none"):
            return stack
        saved = validate(_Statistics, read_json(Path(self.statistics)), self.statistics)
        std = np.sqrt(np.array(saved.var) + saved.epsilon)
        standardise = Standardise(np.array(saved.mean), std, saved.clip_obs)
        if len(std) not in (inputs, inputs // self.frames):
            raise ArenaError(f"{self.statistics}: has {len(std)} values, for {inputs} inputs.")
        return [*stack, standardise] if len(std) == inputs else [standardise, *stack]


def _open(path: Path) -> tuple[Weights, _Data]:
    expected = "a Stable-Baselines3 MlpPolicy"
    if path.suffix == ".pth":
        data = read_json(beside) if exists(beside := path.with_name(_DATA)) else {}
        return as_weights(load(path), path, expected), validate(_Data, data, beside)
    content = io.BytesIO(read_checkpoint(path))
    try:
        with zipfile.ZipFile(content) as archive:
            # Someone who unpacks a model and packs it again puts its files in a folder.
            members = {Path(entry.filename).name: entry for entry in archive.infolist()}
            if members[_WEIGHTS].file_size + members[_DATA].file_size > MAX_FILE_BYTES:
                raise ArenaError(f"{path}: it unpacks past the limit of {MAX_FILE_BYTES >> 20} MB.")
            saved, text = archive.read(members[_WEIGHTS]), archive.read(members[_DATA])
    except ArenaError:
        raise
    except Exception:  # a damaged archive raises many unrelated types
        raise ArenaError(f"{path}: truncated, or not a zip with {_WEIGHTS} and {_DATA}.") from None
    data = parse_json(text, path)
    return as_weights(load(path, saved), path, expected), validate(_Data, data, path)


def _check_standard(data: _Data, frames: int, path: Path) -> None:
    """Refuse what would leave the usual weights, and yet compute something else with them."""
    options = data.policy_kwargs
    extractor = str(options.get("features_extractor_class", "FlattenExtractor"))
    module = str(data.policy_class.get("__module__", _OWN_PACKAGES[0]))
    axes = str(data.observation_space.get("_shape")).count(",") + 1
    problems = {
        f"a policy class from {module}": not module.startswith(_OWN_PACKAGES),
        "its own features extractor": "FlattenExtractor" not in extractor,
        "state-dependent exploration": (data.model_extra or {}).get("use_sde"),
        "a Dict observation": "Dict" in str(data.observation_space.get(":type:")),
        "pictures for observations": axes == 3 and data.observation_space.get("dtype") == "uint8",
        "frames that are not vectors": axes > 1 and frames > 1,
        "actions of several parts": "Multi" in str(data.action_space.get(":type:")),
    }
    for problem, present in problems.items():
        if present:
            raise ArenaError(
                f"{path}: it has {problem}. Export it to ONNX, and use `arena import onnx`."
            )


def _network(weights: Weights, activation: Activation) -> Network:
    weights.drop(*_CRITICS)
    if "q_net" in weights:
        return weights.network(between(weights.linears("q_net.q_net"), activation))
    if "actor" in weights:  # SAC keeps its last layer apart, and TD3 does not
        apart = "actor.mu.weight" in weights
        hidden = [weights.linear(name) for name in weights.numbered("actor.latent_pi.")]
        last = [weights.linear("actor.mu")] if apart else weights.linears("actor.mu")
        return weights.network([*between([*hidden, *last], activation), *_SQUASH], continuous=True)
    cells = weights.recurrent("lstm_actor", Lstm) if "lstm_actor" in weights else []
    # Before version 1.8, actor and critic could share their first layers.
    names = [
        *weights.numbered("mlp_extractor.shared_net."),
        *weights.numbered("mlp_extractor.policy_net."),
    ]
    dense = [weights.linear(name) for name in (*names, "action_net")]
    std = np.exp(weights.take("log_std", dense[-1].widths[1])) if "log_std" in weights else None
    return weights.network([*cells, *between(dense, activation)], std is not None, std)

"""The settings of a training run, and the parts that it is made of. This does not import torch."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from arena.envs.spec import Spec
from arena.errors import ArenaError, suggest
from arena.extensions import MissingExtension, Registry
from arena.files import Record, validate
from arena_agents.team import Team

SettingsT = TypeVar("SettingsT", bound=Record)


def split_commas(value: Any) -> Any:
    """YAML reads a name like `1` as a number, and nothing at all as None."""
    if value is None or isinstance(value, str | int | float):
        value = [] if value is None else str(value).split(",")
    if not isinstance(value, list | tuple):
        return value
    return [name for part in value if (name := str(part).strip())]


Fraction = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]
Names = Annotated[tuple[str, ...], BeforeValidator(split_commas)]


class Part:
    """What actors, encoders, agent models and learners say about themselves before they exist."""

    Settings: ClassVar[type[Record]] = Record
    """Its own settings, each with a default and a docstring. `Config.read` gives their values."""

    @classmethod
    def conflicts(cls, team: Team, config: "Config") -> Iterable[str]:
        """The reasons why it cannot train `team` with these settings, each with its remedy."""
        return ()

    @classmethod
    def unused(cls, team: Team, config: "Config") -> Iterable[str]:
        """Those of its settings that have no effect beside the rest."""
        return ()


# Each holds subclasses of the base class that it is named after, which need torch.
ACTORS = Registry[Any]("actor", "marl_arena.actors")
ENCODERS = Registry[Any]("encoder", "marl_arena.encoders")
MODELS = Registry[Any]("model", "marl_arena.models")
LEARNERS = Registry[Any]("learner", "marl_arena.learners")
REGISTRIES = (ACTORS, ENCODERS, MODELS, LEARNERS)

_LATENT_SETTINGS = ("latent_size", "latent_scale", "condition_actor", "condition_critic")


class Config(Record):
    """The settings that every run has, followed by those of its parts. See `make_config`."""

    model_config = ConfigDict(extra="allow")

    # The parts
    actor: str = "mlp"
    """What turns observations into actions."""
    encoder: str = "flat"
    """What each network does to an observation first."""
    model: str = "none"
    """The model of the other agents."""
    learner: str = "ppo"
    """What trains the actor."""

    # The run
    steps: PositiveInt = 5_000_000
    """Environment steps to train for."""
    episodes: Annotated[int, Field(ge=1, le=65_536)] = 256
    """Episodes played between updates."""
    roles: Names = ()
    """The roles to train. By default, all that the scenario does not script."""
    pool: Names = ()
    """Fixed co-players, named as entrants are. One is drawn for each episode."""
    pool_share: Fraction = 1.0
    """The share of episodes played with the pool. The rest are self-play."""
    shaping: Fraction = 0.6
    """The share of the run over which a game's shaping rewards fade out. 0 leaves them out."""
    jitter: NonNegativeFloat | None = None
    """How far to vary the starts in training, in place of the scenario's own `jitter`."""
    snapshots: Annotated[int, Field(ge=1, le=1000)] = 10
    """How many evenly spaced sets of weights to keep."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of hidden layers in training. `auto` takes bfloat16 where the hardware has it."""

    # Networks
    width: Width = 128
    """Hidden units per layer of the actor and the critic."""
    share: bool = True
    """Whether the seats of a role share one actor."""
    geometry: bool = True
    """Whether to add each observed entity's heading and closeness to the inputs."""

    # Learning
    learning_rate: PositiveFloat = 3e-3
    """Adam's step size."""
    anneal: bool = True
    """Whether the learning rates and the entropy bonus fall linearly to zero."""
    gamma: Annotated[float, Field(ge=0, lt=1)] = 0.95
    """The discount."""
    n_step: Annotated[int, Field(ge=1, le=1000)] | None = None
    """Steps of reward before bootstrapping. Unset, PPO uses GAE and the others one step."""
    target_rate: Annotated[float, Field(gt=0, le=1)] = 1.0
    """How far target networks move towards the trained ones after each gradient step."""
    max_grad_norm: PositiveFloat = 1.0
    """Longer gradients are scaled down to this."""

    # How an agent model is connected
    latent_size: Annotated[int, Field(ge=0, le=4096)] = 16
    """The size of z. 0 turns the model off."""
    latent_scale: PositiveFloat = 0.125
    """A factor on z as the actor and critic take it. At 1, it slows their learning."""
    condition_actor: bool = True
    """Whether the actor takes z."""
    condition_critic: bool = False
    """Whether the critic takes z."""

    def read(self, settings: type[SettingsT]) -> SettingsT:
        """The values of the `Settings` of one of this run's parts."""
        return settings.model_construct(
            **{name: getattr(self, name) for name in settings.model_fields}
        )

    @property
    def has_model(self) -> bool:
        return self.model != "none" and self.latent_size > 0

    def parts(self) -> list[type[Part]]:
        """Its actor, encoder and learner, and then its agent model if it names one."""
        named = [(ACTORS, self.actor), (ENCODERS, self.encoder), (LEARNERS, self.learner)]
        named += [(MODELS, self.model)] if self.model != "none" else []
        return [registry.require(name) for registry, name in named]

    def trained_roles(self, spec: Spec) -> list[str]:
        return [role for role in spec.roles if role in (self.roles or spec.open_roles)]

    def team(self, spec: Spec) -> Team:
        return Team(spec, self.trained_roles(spec))

    def unused(self, spec: Spec, names: Iterable[str]) -> list[str]:
        """Those of the settings `names` that have no effect beside the rest."""
        idle = {name for part in self.parts() for name in part.unused(self.team(spec), self)}
        idle.update(() if self.pool else ["pool_share"])
        idle.update(_LATENT_SETTINGS if self.model == "none" else ())
        used = dict(self).keys() - idle
        return [name for name in names if name not in used]

    def conflicts(self, spec: Spec) -> list[str]:
        """Why these settings make no sense for a game, if they do not."""
        if not set(self.roles) <= set(spec.roles):
            return [f"the roles are {', '.join(spec.roles)}, not {', '.join(self.roles)}"]
        return [why for part in self.parts() for why in part.conflicts(self.team(spec), self)]


def make_config(settings: Mapping[str, Any], source: object = "Settings") -> Config:
    """Check `settings`, and fill in the defaults of the run and of the parts that it names.

    Settings of other parts are left out, so that one scenario can hold those of several learners.

    Raises:
        ArenaError: With a line for each bad value and unknown key, which begins with `source`.
    """

    def checked(model: type[SettingsT]) -> SettingsT:
        own = {name: settings[name] for name in model.model_fields if name in settings}
        try:
            return validate(model, own, source)
        except ArenaError as error:
            problems.append(str(error))
            return model()

    problems: list[str] = []
    config = checked(Config)
    try:
        parts = config.parts()
    except MissingExtension as error:
        raise MissingExtension(f"{source}: {error}") from None
    for part in parts:
        config = config.model_copy(update=dict(checked(part.Settings)))
    if others := settings.keys() - dict(config).keys():
        known = {*Config.model_fields, *_settings_of_all_parts()}
        for key in sorted(map(str, others - known)):
            problems.append(f"{source}: unknown key {key!r}. {suggest(key, known)}")
    if problems:
        raise ArenaError("\n".join(problems))
    return config


def _settings_of_all_parts() -> Iterator[str]:
    for registry in REGISTRIES:
        for name in registry:
            with suppress(ArenaError):  # a broken package must not stop runs that do not use it
                yield from registry[name].Settings.model_fields

"""The settings of a training run, and the parts that it is made of. This does not import torch."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
)

from arena.envs.rules import Horizon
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
POOL_SETTINGS = (
    *("pool", "pool_share", "pool_seats", "pool_draws", "pool_priority", "habit_share"),
    *("lapse_share", "population", "population_size", "population_steps", "past_selves"),
    *("exploiters", "exploiter_steps"),
)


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
    shaping: Fraction = 0.6
    """The share of the run over which a game's shaping rewards fade out. 0 leaves them out."""
    jitter: NonNegativeFloat | None = None
    """How far to vary the starts in training, in place of the scenario's own `jitter`."""
    horizon: Horizon | None = None
    """The length of episodes in training, in place of the scenario's own `horizon`."""
    snapshots: Annotated[int, Field(ge=1, le=1000)] = 10
    """How many evenly spaced sets of weights to keep."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The type of hidden layers in training. `auto` takes bfloat16 where the hardware has it."""

    # Co-players
    pool: Names = ()
    """Co-players: entrants or globs, each with an optional `@WEIGHT`. An episode draws one."""
    pool_share: Fraction = 1.0
    """The share of episodes played with co-players. The rest are self-play."""
    pool_seats: Literal["rest", "either"] = "rest"
    """Whether a co-player holds all the seats that it can, or either those or just one."""
    pool_draws: PositiveInt = 6
    """The most co-players in one batch of episodes. Each costs a call at every step."""
    pool_priority: Annotated[float, Field(ge=0, le=16)] = 0.0
    """How strongly the draw favours members with which the learner scores little. 0: not at all."""
    habit_share: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of co-players that are generated habits. Without a pool, all of them are."""
    lapse_share: Fraction = 0.0
    """The share of a member's episodes in which it may pause, slip or fall into a habit."""
    population: bool = False
    """Whether to train self-play partners first, and add three snapshots of each to the pool."""
    population_size: Annotated[int, Field(ge=0, le=1000)] = 6
    """How many partners to train."""
    population_steps: PositiveInt = 2_000_000
    """Environment steps for each partner."""
    past_selves: NonNegativeFloat = 0.0
    """The weight with which each of the run's snapshots joins the pool. 0: they do not."""
    exploiters: Annotated[int, Field(ge=0, le=999)] = 0
    """How many best responses to the learner are trained along the way, and join the pool."""
    exploiter_steps: PositiveInt = 300_000
    """Environment steps for each exploiter."""
    oracle: bool = False
    """Whether the learner is told its co-player, for studies. Anywhere else it is told nothing."""
    preferences: NonNegativeFloat = 0.0
    """How much the seats dislike some of the game's events, which the seed draws."""

    # Networks
    width: Width = 128
    """Hidden units per layer of the actor and the critic."""
    share: bool = True
    """Whether the seats of a role share one actor."""
    geometry: bool = True
    """Whether to add each observed entity's heading and closeness to the inputs."""
    history: bool = False
    """Whether to add a running summary of what the others have done to the inputs."""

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
    model_enemy: bool = False
    """Whether the model predicts a duel's enemy too. It always does where a side is one seat."""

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
        enemy = spec.mirrored and (self.model_enemy or len(spec.seats) == 2)
        return Team(spec, self.trained_roles(spec), enemy and self.has_model)

    def unused(self, spec: Spec, names: Iterable[str]) -> list[str]:
        """Those of the settings `names` that have no effect beside the rest."""
        idle = {name for part in self.parts() for name in part.unused(self.team(spec), self)}
        members = self.pool or self.population or self.past_selves or self.exploiters
        needs = {
            "pool_share pool_seats": members or self.habit_share,
            "pool_draws pool_priority lapse_share": members,
            "population_size population_steps": self.population,
            "exploiter_steps": self.exploiters,
            "model_enemy": self.has_model and spec.mirrored,
        }
        idle.update(name for group, met in needs.items() if not met for name in group.split())
        idle.update(_LATENT_SETTINGS if self.model == "none" else ())
        used = dict(self).keys() - idle
        return [name for name in names if name not in used]

    def conflicts(self, spec: Spec) -> list[str]:
        """Why these settings make no sense for a game, if they do not."""
        if not set(self.roles) <= set(spec.roles):
            return [f"the roles are {', '.join(spec.roles)}, not {', '.join(self.roles)}"]
        reasons = {
            "exploiters need a game with sides; try fcp": self.exploiters and not spec.sides.any(),
            "each exploiter answers a snapshot, so there must be more snapshots than exploiters": (
                self.exploiters >= self.snapshots
            ),
            "preferences need a game that names its events": self.preferences and not spec.events,
            "a model predicts what others do in the same step, but they take turns here": (
                spec.turn_based and self.has_model
            ),
            "actors that talk keep no history, and have no oracle": (
                (self.history or self.oracle) and ACTORS[self.actor].talks
            ),
            "an oracle takes the place of history, and needs a game without turns": (
                self.oracle and (self.history or spec.turn_based)
            ),
        }
        own = [why for why, applies in reasons.items() if applies]
        return own + [why for part in self.parts() for why in part.conflicts(self.team(spec), self)]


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
        installed = (part for registry in REGISTRIES for part in registry.loadable().values())
        known = set(Config.model_fields).union(*(part.Settings.model_fields for part in installed))
        for key in sorted(map(str, others - known)):
            problems.append(f"{source}: unknown key {key!r}. {suggest(key, known)}")
    if problems:
        raise ArenaError("\n".join(problems))
    return config

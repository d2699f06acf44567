"""Every setting of a training run. Importing this does not import torch."""

from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from arena.envs.spec import Spec
from arena.files import Record


def _split_commas(value: Any) -> Any:
    """YAML reads a name like `1` as a number, and nothing at all as None."""
    if value is None or isinstance(value, str | int | float):
        value = [] if value is None else str(value).split(",")
    if not isinstance(value, list | tuple):
        return value
    return [name for part in value if (name := str(part).strip())]


Fraction = Annotated[float, Field(ge=0, le=1)]
Width = Annotated[int, Field(ge=1, le=4096)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split_commas)]
Target = Literal["actions", "obs", "rewards"]


class Config(Record):
    # The three parts
    actor: Literal["mlp", "gru", "atom", "acml", "atoc"] = "mlp"
    """What turns observations into actions."""
    model: Literal["none", "autoencoder", "vae", "liam"] = "none"
    """The model of the other agents."""
    learner: Literal["ppo", "iql", "maddpg", "pr2"] = "ppo"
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
    critic: Literal["pooled", "joint", "state", "local"] = "pooled"
    """Its input: all seats, pooled or side by side; the global state; or its own seat alone."""
    entity_size: Width = 32
    """ATOM: the size of an entity's embedding."""
    scorer_size: Width = 8
    """ATOM: hidden units of the network that scores pairs of entities."""
    message_size: Annotated[Width, Field(multiple_of=2)] = 16
    """ACML and ATOC: the size of a message."""

    # All learners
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

    # PPO
    epochs: PositiveInt = 2
    """Passes over each batch of episodes."""
    minibatches: PositiveInt = 4
    """Gradient steps per pass."""
    clip: Annotated[float, Field(gt=0, le=100)] = 0.2
    """How far a probability ratio may move from 1."""
    entropy: NonNegativeFloat = 0.01
    """The weight of the entropy bonus."""
    gae_lambda: Fraction = 0.8
    """From one-step returns (0) to whole episodes (1)."""
    standardise_rewards: bool = False
    """Whether to shift and scale rewards by their running moments."""

    # IQL, MADDPG and PR2
    replay_size: PositiveInt = 100_000
    """Environment steps kept for replay."""
    batch_size: PositiveInt = 256
    """Environment steps per gradient step."""
    updates: PositiveInt = 16
    """Gradient steps after each batch of episodes."""
    exploration: Fraction = 0.05
    """IQL's final epsilon, or MADDPG's noise as a share of half the action range."""

    # The agent model
    targets: Annotated[tuple[Target, ...], BeforeValidator(_split_commas)] = ("actions",)
    """What it predicts about the others: any of `actions`, `obs` and `rewards`."""
    action_loss: Literal["kl", "cross-entropy"] = "kl"
    """Against the others' distributions, or against the actions that they took."""
    action_weight: NonNegativeFloat = 1.0
    """The weight of the action loss."""
    obs_weight: NonNegativeFloat = 1.0
    """The weight of the observation loss."""
    reward_weight: NonNegativeFloat = 1.0
    """The weight of the reward loss."""
    prior_weight: NonNegativeFloat = 0.01
    """The weight of the variational encoder's KL from a standard normal."""
    latent_size: Annotated[int, Field(ge=0, le=4096)] = 16
    """The size of z. 0 turns the model off."""
    latent_scale: PositiveFloat = 0.125
    """A factor on z as the actor and critic take it. At 1, it slows their learning."""
    model_width: Width = 64
    """Hidden units per layer of the encoder and the decoder."""
    model_depth: Annotated[int, Field(ge=1, le=8)] = 1
    """Hidden layers of a feed-forward encoder."""
    share_model: bool = False
    """Whether the seats of a role share one model."""
    condition_actor: bool = True
    """Whether the actor takes z."""
    condition_critic: bool = False
    """Whether the critic takes z."""
    model_learning_rate: PositiveFloat = 5e-4
    """The step size of the model's own Adam."""
    model_steps: PositiveInt = 10
    """Its gradient steps before each update, on the newest episodes only."""
    model_batch_size: PositiveInt = 64
    """Environment steps per gradient step of the model."""

    @property
    def has_model(self) -> bool:
        return self.model != "none" and self.latent_size > 0

    @property
    def deterministic(self) -> bool:
        """Whether the actor learns from a critic's gradient, as in MADDPG."""
        return self.learner in ("maddpg", "pr2")

    @property
    def talks(self) -> bool:
        return self.actor in ("acml", "atoc")

    @property
    def uses_state(self) -> bool:
        return self.learner != "iql" and self.critic in ("pooled", "state")

    def trained_roles(self, spec: Spec) -> list[str]:
        return [role for role in spec.roles if role in (self.roles or spec.open_roles)]

    def unused(self, spec: Spec, names: Iterable[str]) -> list[str]:
        """Those of the settings `names` that have no effect beside the rest."""
        ppo, iql, modelling = self.learner == "ppo", self.learner == "iql", self.model != "none"
        used = {
            "pool_share": self.pool,
            "critic": not iql,
            "entity_size scorer_size": self.actor == "atom",
            "message_size": self.talks,
            "epochs minibatches clip entropy standardise_rewards": ppo,
            "gae_lambda": ppo and self.n_step is None,
            "replay_size batch_size updates": not ppo,
            "exploration": iql or (self.deterministic and spec.continuous),
            "targets latent_size latent_scale": modelling,
            "share_model condition_actor condition_critic": modelling,
            "model_width model_learning_rate model_steps model_batch_size": modelling,
            "action_loss action_weight": modelling and "actions" in self.targets,
            "obs_weight": modelling and "obs" in self.targets,
            "reward_weight": modelling and "rewards" in self.targets,
            "prior_weight": self.model == "vae",
            "model_depth": self.model in ("autoencoder", "vae"),
        }
        idle = {name for group, in_use in used.items() if not in_use for name in group.split()}
        return [name for name in names if name in idle]

    def conflicts(self, spec: Spec) -> list[str]:
        """Why these settings make no sense for a game, if they do not."""
        roles = self.trained_roles(spec)
        seats = [seat for seat in spec.seats if seat.role in roles]
        reasons = {
            f"the roles are {', '.join(spec.roles)}, not {', '.join(self.roles)}": (
                not set(self.roles) <= set(spec.roles)
            ),
            "IQL picks the best of a list of actions, but these are continuous; try ippo": (
                self.learner == "iql" and spec.continuous
            ),
            "ATOM attends to entities, but this environment gives no entity layout; try mappo": (
                self.actor == "atom" and any(seat.layout is None for seat in seats)
            ),
            "MADDPG replays single steps, so it cannot train the gru actor or the liam model": (
                self.deterministic and (self.actor == "gru" or self.model == "liam")
            ),
            "PR2 needs continuous actions, several seats and critic=local": (
                self.learner == "pr2"
                and not (spec.continuous and seats[1:] and self.critic == "local")
            ),
            "actors that talk are trained by the maddpg learner": (
                self.talks and self.learner != "maddpg"
            ),
            "actors that talk need a team of one role, in the first seats; choose it with roles": (
                self.talks
                and not (
                    len(seats) > 1
                    and roles == [spec.seats[0].role]
                    and tuple(seats) == spec.seats[: len(seats)]
                )
            ),
            "ATOC finds its neighbours by geometry, which needs an entity layout": (
                self.actor == "atoc" and not (self.geometry and all(seat.layout for seat in seats))
            ),
            "under a common reward the others' rewards are the agent's own; "
            "leave rewards out of targets": (
                self.has_model and "rewards" in self.targets and spec.common_reward
            ),
            "an agent model needs at least one of targets": self.has_model and not self.targets,
            "an agent model needs other agents to model": (
                self.has_model and len(set(spec.seat_inputs)) == 1
            ),
            "both sides of a duel get one global state, so it cannot tell who is winning; "
            "set critic=pooled": self.critic == "state" and self.uses_state and spec.mirrored,
            "IQL has no critic to condition": self.learner == "iql" and self.condition_critic,
            "there are more minibatches than episodes": (
                self.learner == "ppo" and self.minibatches > self.episodes
            ),
        }
        return [reason for reason, applies in reasons.items() if applies]

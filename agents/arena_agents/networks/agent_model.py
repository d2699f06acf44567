"""The agent model: an encoder of the agent's own view, and a decoder of everyone else's.

The autoencoder and its variational form follow Santosh (2024); LIAM (Papoudakis et al. 2021) has
a recurrent encoder that also takes the agent's last action.
"""

import math
from collections.abc import Iterator
from typing import Annotated, ClassVar, Literal, NamedTuple

import torch
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import Config, Part, Width, split_commas
from arena_agents.networks.encoders import make_encoder
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Feedforward, Head, Packing, hidden_layers
from arena_agents.networks.recurrent import Recurrent
from arena_agents.team import Team

Target = Literal["actions", "obs", "rewards"]


class ModelSettings(Record):
    targets: Annotated[tuple[Target, ...], BeforeValidator(split_commas)] = ("actions",)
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
    model_width: Width = 64
    """Hidden units per layer of the encoder and the decoder."""
    model_depth: Annotated[int, Field(ge=1, le=8)] = 1
    """Hidden layers of a feed-forward encoder."""
    share_model: bool = False
    """Whether the seats of a role share one model."""
    model_learning_rate: PositiveFloat = 5e-4
    """The step size of the model's own Adam."""
    model_steps: PositiveInt = 10
    """Its gradient steps before each update, on the newest episodes only."""
    model_batch_size: PositiveInt = 64
    """Environment steps per gradient step of the model."""


class Encoded(NamedTuple):
    latent: Tensor
    """z, [R, N, Z]. For the variational encoder, its mean."""
    log_std: Tensor
    """[R, N, Z] for the variational encoder, otherwise [R, N, 0]."""
    hidden: Tensor


class AgentModel(nn.Module, Part):
    """The base of all agent models. As it stands, it is the `autoencoder`."""

    Settings = ModelSettings
    remembers: ClassVar[bool] = False
    """Whether its encoder is a GRU, which also takes the agent's last action."""
    variational: ClassVar[bool] = False
    """Whether z is drawn from a Gaussian in training, which is kept near a standard one."""

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        if not config.has_model:
            return
        targets = config.read(ModelSettings).targets
        if "rewards" in targets and team.spec.common_reward:
            yield (
                "under a common reward the others' rewards are the agent's own; "
                "leave rewards out of targets"
            )
        if not targets:
            yield "an agent model needs at least one of targets"
        if len(team.spec.seats) == 1:
            yield "an agent model needs other agents to model"

    @classmethod
    def unused(cls, team: Team, config: Config) -> list[str]:
        targets = config.read(ModelSettings).targets
        used = {
            "action_loss": "actions" in targets,
            "action_weight": "actions" in targets,
            "obs_weight": "obs" in targets,
            "reward_weight": "rewards" in targets,
            "prior_weight": cls.variational,
            "model_depth": not cls.remembers,
        }
        return [name for name, in_use in used.items() if not in_use]

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__()
        self.settings = settings = config.read(ModelSettings)
        spec, owners, width = team.spec, team.owners(settings.share_model), settings.model_width
        self.latent_size, self.continuous = config.latent_size, spec.continuous
        self.action_ids = nn.Buffer(torch.arange(spec.action_size), persistent=False)
        self.obs_encoder, inputs = make_encoder(team, features, config, owners)
        self.encoder: Recurrent | Feedforward = (
            Recurrent(owners, inputs + spec.action_size, width)
            if self.remembers
            else Feedforward(owners, inputs, width, settings.model_depth)
        )
        self.to_latent = Head(owners, width, config.latent_size * (1 + self.variational))

        others = team.modelled_count
        shapes = {
            # A continuous action is predicted as a mean and a log standard deviation.
            "actions": (others, spec.action_size * (1 + spec.continuous)),
            "obs": (others, spec.obs_size),
            "rewards": (others,),
        }
        self.shapes = {name: shape for name, shape in shapes.items() if name in settings.targets}
        self.sizes = [math.prod(shape) for shape in self.shapes.values()]
        self.decoder = nn.Sequential(
            hidden_layers(owners, config.latent_size, width),
            Head(owners, width, sum(self.sizes), gain=0.1),
        )

    def forward(
        self,
        features: Tensor,
        last_action: Tensor | None,
        memory: Tensor | None = None,
        packing: Packing | None = None,
    ) -> Encoded:
        features = self.obs_encoder(features)
        if self.remembers:
            assert last_action is not None
            last = last_action if self.continuous else last_action[..., None] == self.action_ids
            features = torch.cat([features, last.to(features.dtype)], dim=-1)
        hidden = self.encoder(features, memory, packing)
        code = self.to_latent(hidden)
        return Encoded(code[..., : self.latent_size], code[..., self.latent_size :], hidden)

    def decode(self, latent: Tensor) -> dict[str, Tensor]:
        """Each target's raw prediction, [R, N, K, ...]."""
        parts = self.decoder(latent).split(self.sizes, dim=-1)
        return {
            name: part.unflatten(-1, shape)
            for (name, shape), part in zip(self.shapes.items(), parts, strict=True)
        }

    def predict(self, latent: Tensor) -> dict[str, Tensor]:
        """The predictions as a policy file gives them."""
        decoded = self.decode(latent)
        if (actions := decoded.get("actions")) is not None:
            decoded["actions"] = actions.chunk(2, -1)[0] if self.continuous else actions.softmax(-1)
        return {f"predicted_{name}": value for name, value in decoded.items()}


class VariationalModel(AgentModel):
    variational = True


class Liam(AgentModel):
    remembers = True

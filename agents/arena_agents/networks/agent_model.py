"""The agent model: an encoder of the agent's own view, and a decoder of everyone else's.

The autoencoder and its variational form follow Santosh (2024); LIAM (Papoudakis et al. 2021) has
a recurrent encoder that also takes the agent's last action.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from arena_agents.config import Config
from arena_agents.networks.layers import Feedforward, Head, Packing, hidden_layers
from arena_agents.networks.recurrent import Recurrent
from arena_agents.networks.team import Team


class Encoded(NamedTuple):
    latent: Tensor
    """z, [R, N, Z]. For the variational encoder, its mean."""
    log_std: Tensor
    """[R, N, Z] for the variational encoder, otherwise [R, N, 0]."""
    hidden: Tensor


class AgentModel(nn.Module):
    def __init__(self, team: Team, feature_size: int, config: Config) -> None:
        super().__init__()
        spec, owners, width = team.spec, team.owners(config.share_model), config.model_width
        self.latent_size, self.continuous = config.latent_size, spec.continuous
        self.action_ids = nn.Buffer(torch.arange(spec.action_size), persistent=False)
        self.encoder: Recurrent | Feedforward = (
            Recurrent(owners, feature_size + spec.action_size, width)
            if config.model == "liam"
            else Feedforward(owners, feature_size, width, config.model_depth)
        )
        self.to_latent = Head(owners, width, config.latent_size * (1 + (config.model == "vae")))

        others = team.modelled_count
        shapes = {
            # A continuous action is predicted as a mean and a log standard deviation.
            "actions": (others, spec.action_size * (1 + spec.continuous)),
            "obs": (others, spec.obs_size),
            "rewards": (others,),
        }
        self.shapes = {name: shape for name, shape in shapes.items() if name in config.targets}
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
        if self.encoder.memory_size:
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

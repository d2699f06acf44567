"""The actor: from one seat's features, and the agent model's z, to its action."""

import torch
from torch import Tensor, nn

from arena_agents.config import Config
from arena_agents.networks.atom import Atom
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Bank, Feedforward, Head, Packing
from arena_agents.networks.messages import Coordinator, Groups
from arena_agents.networks.recurrent import Recurrent
from arena_agents.networks.team import Team

INITIAL_LOG_STD = -0.5


class Actor(nn.Module):
    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__()
        spec, owners = team.spec, team.owners(config.share)
        self.takes_latent = config.has_model and config.condition_actor
        inputs = features.size + self.takes_latent * config.latent_size

        self.atom = Atom(team, features, config) if config.actor == "atom" else None
        inputs += config.entity_size if self.atom else 0
        self.messages: Coordinator | Groups | None = None
        if config.actor == "acml":
            self.messages = Coordinator(owners, features, config.message_size, config.width)
        elif config.actor == "atoc":
            self.messages = Groups(team, owners, features, config.message_size)
        inputs += config.message_size if config.talks else 0
        body = Recurrent if config.actor == "gru" else Feedforward
        self.body: Recurrent | Feedforward = body(owners, inputs, config.width)
        self.head = Head(owners, config.width, spec.action_size, gain=0.01)

        self.continuous = spec.continuous
        self.deterministic = config.deterministic
        if spec.bounds is not None:
            low, high = torch.tensor(spec.bounds)
            self.centre = nn.Buffer((high + low) / 2)
            self.half_range = nn.Buffer((high - low) / 2)
            log_std = torch.full((max(owners) + 1, spec.action_size), INITIAL_LOG_STD)
            self.log_std = Bank(log_std, owners, trained=not self.deterministic)

    def forward(
        self,
        features: Tensor,
        latent: Tensor,
        memory: Tensor | None = None,
        packing: Packing | None = None,
        held: Tensor | None = None,
        opened: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Outputs [R, N, ...] under a policy file's names, with `hidden` and the head's `raw`.

        `held` and `opened` matter only to the actors that exchange messages.
        """
        outputs: dict[str, Tensor] = {}
        inputs = [features, latent.to(features.dtype)] if self.takes_latent else [features]
        if self.atom is not None:
            attended = self.atom(features)
            inputs.append(attended.summary.to(features.dtype))
            outputs |= {"attention": attended.attention, "beliefs": attended.beliefs}
        if self.messages is not None:
            inputs.append(self.messages(features, held, opened).to(features.dtype))
        joined = torch.cat(inputs, dim=-1) if len(inputs) > 1 else features
        outputs["hidden"] = self.body(joined, memory, packing)
        outputs["raw"] = raw = self.head(outputs["hidden"])

        if not self.continuous:
            outputs["logits"] = raw
        elif self.deterministic:
            outputs["action"] = self.centre + self.half_range * torch.tanh(raw)
        else:
            outputs["action"] = self.centre + self.half_range * raw
            outputs["action_std"] = (self.half_range * self.log_std().exp()).expand_as(raw)
        return outputs

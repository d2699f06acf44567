"""The two of ATOM's baselines that add a step to MADDPG's update."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from arena_agents.config import Config
from arena_agents.episodes import Episodes
from arena_agents.learners.base import Metrics, masked_mean
from arena_agents.learners.maddpg import MADDPG
from arena_agents.networks.agent import Agent
from arena_agents.networks.layers import Head, hidden_layers
from arena_agents.networks.messages import Groups

RESPONSE_TEMPERATURE = 0.01  # in units of standardised value


class ATOC(MADDPG):
    """Also teaches each gate whether opening its group raises Q."""

    def __init__(self, agent: Agent, config: Config, device: torch.device) -> None:
        super().__init__(agent, config, device)
        assert isinstance(agent.actor.messages, Groups)
        self.gate = agent.actor.messages.gate
        self.gate_optimiser = self.make_optimiser(self.gate)

    def train_extras(
        self, batch: Episodes, features: Tensor, latent: Tensor, annealed: float
    ) -> Metrics:
        rows, seats = batch.own.shape
        tried = functional.one_hot(torch.randint(seats, (rows,)), seats).to(batch.own)
        with self.autocast():
            logits = self.gate(features).squeeze(-1)
        with self.autocast(), torch.no_grad():
            values = []
            for opened in ((logits > 0) | tried, (logits > 0) & ~tried):
                actions, _ = self.choose(self.agent.actor, batch, features, latent, opened)
                values.append(self.critic(features, latent, batch.state, actions).mean(dim=1))
        gain = (values[0] - values[1])[:, None].expand_as(logits)
        errors = functional.binary_cross_entropy_with_logits(
            logits, (gain > 0).float(), reduction="none"
        )
        loss = masked_mean(errors, tried & batch.own & (gain != 0))
        self.gate_optimiser.minimise(loss, annealed)
        return {"gate/loss": loss.detach(), "gate/open": masked_mean(logits > 0, batch.own)}


class PR2(MADDPG):
    """Each seat best-responds to a model of how the others respond to it (Wen et al. 2019).

    A seat's joint Q takes its own observation and everyone's actions. The response model aims at
    exp((joint Q - marginal Q) / temperature). The marginal Q only normalises that, so minimising
    the KL to it means maximising the joint Q plus the model's entropy.
    """

    def __init__(self, agent: Agent, config: Config, device: torch.device) -> None:
        seats, actions = len(agent.team.seats), agent.team.spec.action_size
        super().__init__(agent, config, device, critic_actions=seats * actions)
        owners = self.team.owners(config.share)
        self.response = nn.Sequential(
            hidden_layers(owners, agent.features.size + actions, config.width),
            Head(owners, config.width, 2 * (seats - 1) * actions, gain=0.01),
        ).to(device)
        self.response_optimiser = self.make_optimiser(self.response)
        # Each seat lists the joint action starting from its own, so that all can share a critic.
        order = (torch.arange(seats)[:, None] + torch.arange(seats)) % seats
        self.order = nn.Buffer(order, persistent=False)

    def as_played(self, actions: Tensor) -> Tensor:
        return actions[:, self.order].flatten(2)

    def as_foreseen(self, features: Tensor, actions: Tensor) -> Tensor:
        return self._respond(features, actions)[0]

    def _respond(self, features: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The joint action that each seat imagines, [R, N, N * A], and its entropy [R, N]."""
        outputs = self.response(torch.cat([features, actions.to(features.dtype)], dim=-1))
        mean, spread = outputs.unflatten(-1, (actions.shape[1] - 1, -1)).chunk(2, dim=-1)
        log_std = 2 * torch.tanh(spread) - 1
        squashed = torch.tanh(mean + log_std.exp() * torch.randn_like(mean))
        entropy = (log_std + torch.log(1.001 - squashed.square())).sum(dim=(2, 3))
        imagined = self.agent.actor.centre + self.agent.actor.half_range * squashed
        return torch.cat([actions, imagined.flatten(2)], dim=-1), entropy

    def train_extras(
        self, batch: Episodes, features: Tensor, latent: Tensor, annealed: float
    ) -> Metrics:
        with self.autocast():
            joint, entropy = self._respond(features, self.recorded(batch))
            values = self.critic(features, latent, batch.state, joint)
        loss = -masked_mean(values + RESPONSE_TEMPERATURE * entropy, batch.own)
        self.response_optimiser.minimise(loss, annealed)
        return {"response/loss": loss.detach()}

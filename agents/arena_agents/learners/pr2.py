"""PR2, a baseline of ATOM's that adds a step to MADDPG's update."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from arena_agents.config import Config
from arena_agents.episodes import Episodes
from arena_agents.learners.base import Metrics, masked_mean
from arena_agents.learners.maddpg import MADDPG, MADDPGSettings
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import Head, hidden_layers
from arena_agents.team import Team

RESPONSE_TEMPERATURE = 0.01  # in units of standardised value


class PR2(MADDPG):
    """Each seat best-responds to a model of how the others respond to it (Wen et al. 2019).

    A seat's joint Q takes its own observation and everyone's actions. The response model aims at
    exp((joint Q - marginal Q) / temperature). The marginal Q only normalises that, so minimising
    the KL to it means maximising the joint Q plus the model's entropy.
    """

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        yield from super().conflicts(team, config)
        local = config.read(MADDPGSettings).critic == "local"
        if not (team.spec.continuous and team.seats[1:] and local):
            yield "PR2 needs continuous actions, several seats and critic=local"

    def __init__(self, agent: AgentNetwork, config: Config, device: torch.device) -> None:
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

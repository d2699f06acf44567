"""An agent model that reads each other agent's movements with one and the same network."""

from torch import Tensor, nn
from torch.nn import functional

from arena_agents.config import Config
from arena_agents.networks.agent_model import AgentModel, Encoded
from arena_agents.networks.features import Features
from arena_agents.networks.history import PER_AGENT, tracks_agents
from arena_agents.networks.layers import Head, Packing, hidden_layers
from arena_agents.team import Team


class Reader(AgentModel):
    """The autoencoder, with a second path for a history of movements.

    A habit shows in its player's movements alone, and looks the same in any seat. So one network
    turns each agent's part of the history into scores for its actions. They are added to the start
    of z, for as many agents as z has room for, and from there to the predictions.
    """

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__(team, features, config)
        self.agents = 0
        if config.history and tracks_agents(team) and "actions" in self.shapes:
            others, self.scores = self.shapes["actions"]
            tracked = features.history_size // PER_AGENT
            self.agents = min(others, tracked, config.latent_size // self.scores)
        if self.agents:
            owners, width = team.owners(self.settings.share_model), self.settings.model_width
            self.first = features.size - features.history_size
            self.each = nn.Sequential(
                hidden_layers(owners, PER_AGENT, width, width),
                Head(owners, width, self.scores, gain=0.1),
            )

    def forward(
        self,
        features: Tensor,
        last_action: Tensor | None,
        memory: Tensor | None = None,
        packing: Packing | None = None,
    ) -> Encoded:
        encoded = super().forward(features, last_action, memory, packing)
        if not self.agents:
            return encoded
        tracks = features[..., self.first : self.first + self.agents * PER_AGENT]
        by_agent = tracks.unflatten(-1, (self.agents, PER_AGENT)).transpose(1, 2).flatten(0, 1)
        scores = self.each(by_agent).unflatten(0, (-1, self.agents)).transpose(1, 2).flatten(2)
        spare = self.latent_size - self.agents * self.scores
        return encoded._replace(latent=encoded.latent + functional.pad(scores, (0, spare)))

    def decode(self, latent: Tensor) -> dict[str, Tensor]:
        decoded = super().decode(latent)
        if self.agents:
            scores = latent[..., : self.agents * self.scores].unflatten(-1, (self.agents, -1))
            unread = self.shapes["actions"][0] - self.agents
            decoded["actions"] = decoded["actions"] + functional.pad(scores, (0, 0, 0, unread))
        return decoded

"""The critic: values of states or, given the actions too, of actions."""

from collections.abc import Iterator
from typing import Literal

import torch
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import Config
from arena_agents.episodes import Episodes
from arena_agents.networks.encoders import make_encoder
from arena_agents.networks.features import Features, shrinking_scale
from arena_agents.networks.layers import Head, Linear, hidden_layers
from arena_agents.team import Team


class CriticSettings(Record):
    critic: Literal["pooled", "joint", "state", "local"] = "pooled"
    """Its input: all seats, pooled or side by side; the global state; or its own seat alone."""

    def conflicts(self, team: Team) -> Iterator[str]:
        if self.critic == "state" and team.spec.mirrored:
            yield (
                "both sides of a duel get one global state, so it cannot tell who is winning; "
                "set critic=pooled"
            )


class Critic(nn.Module):
    """Embeds each seat, combines the seats, and reads values off the result.

    `joint` sums a linear map per seat, which is one MLP over all seats side by side. `pooled`
    averages one shared embedding, so that what it learns about a seat holds for all of them.
    `local` and `state` combine nothing: they see one seat, or the global state and a seat's index.
    """

    def __init__(self, team: Team, features: Features, action_size: int, config: Config) -> None:
        super().__init__()
        seats, width, state_size = len(team.seats), config.width, team.spec.state_size
        self.kind = config.read(CriticSettings).critic
        self.needs_state = self.kind in ("pooled", "state")
        self.takes_latent = config.has_model and config.condition_critic
        self.single = team.shares_reward and self.kind in ("joint", "pooled")
        self.state_scale = nn.Buffer(torch.ones(state_size * self.needs_state))
        self.seat_ids = nn.Buffer(torch.eye(seats), persistent=False)

        owners, inputs = team.owners(share=self.kind != "joint"), state_size + seats
        if self.kind != "state":
            self.obs_encoder, inputs = make_encoder(team, features, config, team.owners(share=True))
        inputs += action_size + self.takes_latent * config.latent_size
        self.embed: nn.Module
        if self.kind == "joint":
            self.embed = Linear(owners, inputs, width, gain=(2 / seats) ** 0.5)
        else:
            self.embed = hidden_layers(owners, inputs, width, width)
        if self.kind == "pooled":
            self.embed_state = Linear([0], state_size, width, gain=0.1)

        owners = [0] if self.single else owners
        # One hidden layer follows the combining. Where each seat's own embedding is added back
        # to the pool, it comes before that, and so runs once for all seats.
        adds_own = self.kind == "pooled" and not self.single
        self.mix = hidden_layers([0], width, width) if adds_own else None
        sizes = (width, width) if self.single or self.kind == "joint" else ()
        self.head = nn.Sequential(hidden_layers(owners, *sizes), Head(owners, width, 1))

    def calibrate(self, state: Tensor) -> None:
        self.state_scale.copy_(shrinking_scale(state))

    def columns(self, episodes: Episodes) -> tuple[Tensor, Tensor, Tensor]:
        """`rewards`, `has_future` and where to learn, with a column for each value that it gives.

        A seat's value is the learner's, so what a co-player earns there says nothing about it.
        """
        if not self.single:
            return episodes.rewards, episodes.has_future, episodes.own
        has_future, acted = (
            mask.any(1, keepdim=True) for mask in (episodes.has_future, episodes.acted)
        )
        return episodes.rewards[:, :1], has_future, acted

    def forward(
        self, features: Tensor, latent: Tensor, state: Tensor, actions: Tensor | None = None
    ) -> Tensor:
        """Standardised values, [R, N], or [R, 1] if the seats share one.

        Where each seat has a value, it passes gradients to that seat's action alone.
        """
        state = (state * self.state_scale)[:, None]
        if self.kind == "state":
            rows, seats = features.shape[:2]
            parts = [state.expand(-1, seats, -1), self.seat_ids.expand(rows, -1, -1)]
        else:
            parts = [self.obs_encoder(features)]
        parts += [latent] if self.takes_latent else []
        parts += [] if actions is None else [actions]
        parts = [part.to(features.dtype) for part in parts]
        own = self.embed(torch.cat(parts, dim=-1) if len(parts) > 1 else parts[0])
        if self.kind in ("local", "state"):
            return self.head(own).squeeze(-1)

        everyone = own.sum(dim=1, keepdim=True)
        if not self.single and actions is not None and actions.requires_grad:
            # The same sum once for each seat, with a gradient for that seat's term alone.
            everyone = everyone.detach() + (own - own.detach())
        if self.kind == "joint":
            combined = torch.relu(everyone if self.single else everyone.expand_as(own))
        else:
            combined = everyone / own.shape[1] + self.embed_state(state)
            if self.mix is not None:  # the head is linear here, and adding after it is cheaper
                return (self.head(own) + self.head(self.mix(combined))).squeeze(-1)
        return self.head(combined).squeeze(-1)

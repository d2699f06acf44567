"""The baselines whose seats talk while they act. They alone mix seats, and only those `held`."""

import torch
from torch import Tensor, nn

from arena_agents.networks.features import Features
from arena_agents.networks.layers import Head, Linear, Owners, hidden_layers
from arena_agents.networks.team import Team


class Coordinator(nn.Module):
    """ACML (Mao et al. 2020): each seat sends a message to one network, which answers each."""

    def __init__(self, owners: Owners, features: Features, size: int, width: int) -> None:
        super().__init__()
        everyone = len(owners) * size
        self.send = nn.Sequential(
            hidden_layers(owners, features.size, width), Linear(owners, width, size)
        )
        self.answer = nn.Sequential(
            hidden_layers([0], everyone, width), Linear([0], width, everyone)
        )

    def forward(self, features: Tensor, held: Tensor, opened: Tensor | None = None) -> Tensor:
        """[R, N, size] from `features` [R, N, F] and `held`, bool [R, N]."""
        messages = self.send(features) * held[..., None]
        return self.answer(messages.flatten(1)).unflatten(1, messages.shape[1:])


class Groups(nn.Module):
    """ATOC (Jiang and Lu 2018): a gate opens a group of neighbours, whose thoughts an LSTM mixes.

    A seat that is in several groups gets the mean of their answers.
    """

    def __init__(self, team: Team, owners: Owners, features: Features, size: int) -> None:
        super().__init__()
        (layout,) = team.layouts
        assert layout is not None
        allies = [index for index, slot in enumerate(layout.slots) if slot.kind == "ally"]
        self.headings = nn.Buffer(features.heading_columns(allies), persistent=False)
        self.itself = nn.Buffer(torch.eye(len(owners))[:, None], persistent=False)
        self.think = hidden_layers(owners, features.size, size)
        self.gate = nn.Sequential(hidden_layers(owners, features.size, size), Head(owners, size, 1))
        self.mix = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)

    def members(self, features: Tensor, held: Tensor) -> Tensor:
        """[R, N, 1 + K, N]: which seat, if any, has each place in each seat's group.

        Neighbours may be anonymous, but two seats that see each other have opposite headings.
        """
        x, y = features[..., self.headings[0]], features[..., self.headings[1]]
        mismatch = (x[..., None, None] + x[:, None, None]).abs() + (
            y[..., None, None] + y[:, None, None]
        ).abs()
        seen = (x.abs() + y.abs() > 0)[..., None] & (mismatch.amin(dim=-1) < 1e-5)
        itself = self.itself.expand(features.shape[0], -1, -1, -1)
        return torch.cat([itself, seen * (1 - itself)], dim=2) * held[:, None, None]

    def forward(self, features: Tensor, held: Tensor, opened: Tensor | None = None) -> Tensor:
        """[R, N, size]. `opened`, bool [R, N], overrules the gates."""
        if opened is None:
            opened = self.gate(features).squeeze(-1) > 0
        members = self.members(features, held) * (opened & held)[..., None, None]
        places = members.flatten(1, 2)
        groups = (places @ self.think(features)).unflatten(1, members.shape[1:3])
        mixed = self.mix(groups.flatten(0, 1))[0].reshape(groups.shape).flatten(1, 2)
        return places.mT @ mixed / places.sum(dim=1).clamp(min=1)[..., None]

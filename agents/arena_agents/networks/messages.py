"""The baselines whose seats talk while they act. They alone mix seats, and only those `held`."""

from collections.abc import Iterator
from typing import Annotated

import torch
from pydantic import Field
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import Config, Width
from arena_agents.networks.actor import ActorInputs, MlpActor
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Head, Linear, Owners, hidden_layers
from arena_agents.team import Team


class MessageSettings(Record):
    message_size: Annotated[Width, Field(multiple_of=2)] = 16
    """ACML and ATOC: the size of a message."""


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


def _shifts(seats: int, slots: int) -> Tensor:
    """int64 [N, K, N]: how many places after each slot each seat comes, among a seat's allies.

    Allies are listed in the order of their seats. A seat is not its own ally, and gets -1.
    """
    observer, other = torch.arange(seats)[:, None, None], torch.arange(seats)
    place = other - (other > observer).long()
    return torch.where(other == observer, -1, place - torch.arange(slots)[:, None])


class MessageGroups(nn.Module):
    """ATOC (Jiang and Lu 2018): a gate opens a group of neighbours, whose thoughts an LSTM mixes.

    A seat that is in several groups gets the mean of their answers.
    """

    def __init__(self, team: Team, owners: Owners, features: Features, size: int) -> None:
        super().__init__()
        (layout,) = team.layouts
        assert layout is not None
        allies = [index for index, slot in enumerate(layout.slots) if slot.kind == "ally"]
        self.anonymous, self.closes_up = layout.anonymous, layout.closes_up
        self.presence = nn.Buffer(features.presence_columns(allies), persistent=False)
        self.headings = nn.Buffer(features.heading_columns(allies), persistent=False)
        self.shifts = nn.Buffer(_shifts(len(owners), len(allies)), persistent=False)
        self.itself = nn.Buffer(torch.eye(len(owners))[:, None], persistent=False)
        self.think = hidden_layers(owners, features.size, size)
        self.gate = nn.Sequential(hidden_layers(owners, features.size, size), Head(owners, size, 1))
        self.mix = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)

    def members(self, features: Tensor, held: Tensor) -> Tensor:
        """[R, N, 1 + K, N]: which seat, if any, has each place in each seat's group."""
        if self.anonymous:
            seen = self._by_heading(features)
        elif self.closes_up:
            seen = self._by_order_and_heading(features, held)
        else:
            seen = self._by_slot(features)
        itself = self.itself.expand(features.shape[0], -1, -1, -1)
        return torch.cat([itself, seen * (1 - itself)], dim=2) * held[:, None, None]

    def _by_slot(self, features: Tensor) -> Tensor:
        """bool [R, N, K, N], where each slot is kept for one ally."""
        sees = (features[..., self.presence] > 0)[..., None] & (self.shifts == 0)
        return sees & sees.any(dim=2).mT[:, :, None]

    def _by_heading(self, features: Tensor) -> Tensor:
        """bool [R, N, K, N], where positions are continuous, so no two pairs have one offset."""
        placed = (features[..., self.headings] != 0).any(dim=2)
        return placed[..., None] & self._opposite(features).any(dim=-1)

    def _by_order_and_heading(self, features: Tensor, held: Tensor) -> Tensor:
        """bool [R, N, K, N], where the allies in sight are listed in order, with no gaps.

        An ally moves up by at most the number that are unseen, so a full list leaves no doubt.
        A slot that still fits several seats goes to none.
        """
        filled = features[..., self.presence] > 0
        unseen = (~filled).sum(dim=-1)[..., None, None]
        fits = filled[..., None] & (self.shifts >= 0) & (self.shifts <= unseen)
        answered = (self._opposite(features) & fits.permute(0, 3, 1, 2)[:, :, None]).any(dim=-1)
        seen = fits & answered & held[:, None, None]
        return seen & (seen.sum(dim=-1, keepdim=True) == 1)

    def _opposite(self, features: Tensor) -> Tensor:
        """bool [R, N, K, N, K]: which slots point opposite ways, as two that face each other do."""
        x, y = features[..., self.headings[0]], features[..., self.headings[1]]
        across, along = (part[..., None, None] + part[:, None, None] for part in (x, y))
        return across.abs() + along.abs() < 1e-5

    def forward(self, features: Tensor, held: Tensor, opened: Tensor | None = None) -> Tensor:
        """[R, N, size]. `opened`, bool [R, N], overrules the gates."""
        if opened is None:
            opened = self.gate(features).squeeze(-1) > 0
        members = self.members(features, held) * (opened & held)[..., None, None]
        places = members.flatten(1, 2)
        groups = (places @ self.think(features)).unflatten(1, members.shape[1:3])
        mixed = self.mix(groups.flatten(0, 1))[0].reshape(groups.shape).flatten(1, 2)
        return places.mT @ mixed / places.sum(dim=1).clamp(min=1)[..., None]


class _TalkingActor(MlpActor):
    """Two hidden layers over the features and the answer that `messages` gives."""

    Settings = MessageSettings
    talks = True
    messages: Coordinator | MessageGroups

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        if config.learner != "maddpg":
            yield "actors that talk are trained by the maddpg learner"
        seats = team.spec.roles[team.roles[0]]
        if team.roles[1:] or len(seats) < 2 or seats != list(range(len(seats))):
            yield "actors that talk need a team of one role, in the first seats; set roles"

    def build(self, team: Team, features: Features, config: Config) -> None:
        self.input_size += config.read(MessageSettings).message_size
        super().build(team, features, config)

    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        answer = self.messages(inputs.features, inputs.held, inputs.opened)
        return super().decide(inputs.joined(answer))


class AcmlActor(_TalkingActor):
    """Its seats talk through a `Coordinator`."""

    def build(self, team: Team, features: Features, config: Config) -> None:
        size = config.read(MessageSettings).message_size
        self.messages = Coordinator(self.owners, features, size, config.width)
        super().build(team, features, config)


class AtocActor(_TalkingActor):
    """Its seats talk in `MessageGroups`."""

    messages: MessageGroups

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        yield from super().conflicts(team, config)
        if not config.geometry or None in team.layouts:
            yield "ATOC finds its neighbours by geometry, which needs an entity layout"

    def build(self, team: Team, features: Features, config: Config) -> None:
        size = config.read(MessageSettings).message_size
        self.messages = MessageGroups(team, self.owners, features, size)
        super().build(team, features, config)

"""Encoders: what a network does to a seat's features first. Each network trains its own."""

from collections.abc import Iterator
from typing import Annotated, ClassVar

import torch
from pydantic import Field
from torch import Tensor, nn

from arena.files import Record
from arena_agents.config import ENCODERS, Config, Part, Width
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Owners, SeatModules
from arena_agents.team import Team

MOST_CELLS = 144
"""A picture is halved until it has no more."""


class Encoder(nn.Module, Part):
    """The base of all encoders. As it stands, it is `flat`, which passes its input on.

    A subclass builds its layers in `__init__`, sets `size` and overrides `forward`.

    Args:
        team: The seats in training, and the game's `spec`.
        features: Describes the input, which begins with the scaled observation.
        config: The run's settings.
    """

    whole_observation: ClassVar[bool] = False
    """Whether the features must also hold the values that never change, as an image does."""

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__()
        self.size = features.size
        """The number of outputs."""

    def forward(self, features: Tensor) -> Tensor:
        """[B, size] from `features` [B, F]."""
        return features


class ConvSettings(Record):
    channels: Width = 16
    """The convolutional encoder's channels in each layer."""
    conv_depth: Annotated[int, Field(ge=1, le=16)] = 2
    """Its 3 by 3 convolutions, after any that shrink a large picture."""


class ConvEncoder(Encoder):
    """Convolutions over an observation that is a grid or a picture. Other features pass it by."""

    Settings = ConvSettings
    whole_observation = True

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        shape, *others = {team.spec.seats[seat].obs_shape for seat in team.seats}
        if others or len(shape or ()) not in (2, 3):
            yield "the conv encoder needs observations in grids of one shape; set encoder=flat"

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__(team, features, config)
        settings = config.read(ConvSettings)
        rows, columns, planes, *_ = *(team.spec.seats[team.seats[0]].obs_shape or ()), 1
        self.shape, self.grid_size = (rows, columns, planes), rows * columns * planes
        self.obs_size, self.layers = features.obs_size, nn.Sequential()

        def add(inputs: int, stride: int) -> int:
            layer = nn.Conv2d(inputs, settings.channels, 3, stride, padding=1)
            nn.init.orthogonal_(layer.weight, 2**0.5)
            nn.init.zeros_(layer.get_parameter("bias"))
            self.layers.extend([layer, nn.ReLU()])
            return settings.channels

        while rows * columns > MOST_CELLS:
            rows, columns, planes = -(-rows // 2), -(-columns // 2), add(planes, stride=2)
        for _ in range(settings.conv_depth):
            planes = add(planes, stride=1)
        self.size = rows * columns * planes + features.size - self.obs_size

    def forward(self, features: Tensor) -> Tensor:
        grid = features[:, : self.grid_size].unflatten(1, self.shape).permute(0, 3, 1, 2)
        seen = self.layers(grid).permute(0, 2, 3, 1).flatten(1)
        return torch.cat([seen, features[:, self.obs_size :].to(seen.dtype)], dim=1)


def make_encoder(
    team: Team, features: Features, config: Config, owners: Owners
) -> tuple[nn.Module, int]:
    """The run's encoder over tensors [R, N, F], and its number of outputs."""
    kind = ENCODERS[config.encoder]
    if kind is Encoder:
        return nn.Identity(), features.size
    encoder = SeatModules(lambda: kind(team, features, config), owners)
    return encoder, encoder.copies[0].size

"""Encoders: what a network does to a seat's features first. Each network trains its own."""

from typing import ClassVar

from torch import Tensor, nn

from arena_agents.config import ENCODERS, Config, Part
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Owners, SeatModules
from arena_agents.team import Team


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


def make_encoder(
    team: Team, features: Features, config: Config, owners: Owners
) -> tuple[nn.Module, int]:
    """The run's encoder over tensors [R, N, F], and its number of outputs."""
    kind = ENCODERS[config.encoder]
    if kind is Encoder:
        return nn.Identity(), features.size
    encoder = SeatModules(lambda: kind(team, features, config), owners)
    return encoder, encoder.copies[0].size

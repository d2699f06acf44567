"""Actors: from one seat's features, and the agent model's z, to its action."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor, nn

from arena_agents.config import LEARNERS, Config, Part
from arena_agents.networks.encoders import make_encoder
from arena_agents.networks.features import Features
from arena_agents.networks.layers import Feedforward, Head, Packing, SeatWeights
from arena_agents.networks.recurrent import Recurrent
from arena_agents.team import Team

INITIAL_LOG_STD = -0.5


class ActorInputs(NamedTuple):
    """What an actor decides from, for R moments of N seats."""

    encoded: Tensor
    """[R, N, input_size]: the encoder's output, and then z if the actor takes it."""
    features: Tensor
    """[R, N, F], before the encoder."""
    memory: Tensor | None
    """[R, N, memory_size] in play. None in an update, where `packing` is given."""
    packing: Packing | None
    """How the rows hold whole episodes, which start from a memory of zeros."""
    held: Tensor | None
    """bool [R, N], for actors that talk: the seats that this policy plays."""
    opened: Tensor | None
    """bool [R, N], to overrule the gates of an actor that has them."""

    def joined(self, summary: Tensor) -> "ActorInputs":
        """These inputs, with `summary` [R, N, E] at the end of `encoded`."""
        return self._replace(encoded=torch.cat([self.encoded, summary.to(self.encoded.dtype)], -1))


class Actor(nn.Module, Part, ABC):
    """The base of all actors. A subclass writes `build` and `decide`.

    Args:
        team: The seats in training, and the game's `spec`.
        features: Describes the input.
        config: The run's settings.
    """

    remembers: ClassVar[bool] = False
    """Whether it has a memory, whose size `build` sets as `memory_size`."""
    talks: ClassVar[bool] = False
    """Whether its seats exchange messages within a step."""
    needs_slots: ClassVar[bool] = False
    """Whether the features must say which slots are filled, even without `geometry`."""
    whole_observation: ClassVar[bool] = False
    """Whether the features must also hold the values that never change."""

    def __init__(self, team: Team, features: Features, config: Config) -> None:
        super().__init__()
        spec, self.owners = team.spec, team.owners(config.share)
        self.takes_latent = config.has_model and config.condition_actor
        self.obs_encoder, encoded = make_encoder(team, features, config, self.owners)
        self.input_size = encoded + self.takes_latent * config.latent_size
        self.memory_size = 0
        self.build(team, features, config)

        self.continuous = spec.continuous
        self.deterministic = LEARNERS[config.learner].deterministic
        if spec.bounds is not None:
            low, high = torch.tensor(spec.bounds)
            self.centre = nn.Buffer((high + low) / 2)
            self.half_range = nn.Buffer((high - low) / 2)
            log_std = torch.full((max(self.owners) + 1, spec.action_size), INITIAL_LOG_STD)
            self.log_std = SeatWeights(log_std, self.owners, trained=not self.deterministic)

    @abstractmethod
    def build(self, team: Team, features: Features, config: Config) -> None:
        """Make the layers, for `self.input_size` inputs and a copy for each of `self.owners`."""

    @abstractmethod
    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        """`raw`, float32 [R, N, A], which becomes the logits or the action.

        An actor that remembers gives `next_state` too. Explanations under a policy file's names,
        such as `attention`, are exported and drawn.
        """

    def forward(
        self,
        features: Tensor,
        latent: Tensor,
        memory: Tensor | None = None,
        packing: Packing | None = None,
        held: Tensor | None = None,
        opened: Tensor | None = None,
    ) -> dict[str, Tensor]:
        """Outputs [R, N, ...] under a policy file's names, with `raw`."""
        inputs = ActorInputs(self.obs_encoder(features), features, memory, packing, held, opened)
        outputs = self.decide(inputs.joined(latent) if self.takes_latent else inputs)
        raw = outputs["raw"]
        if not self.continuous:
            outputs["logits"] = raw
        elif self.deterministic:
            outputs["action"] = self.centre + self.half_range * torch.tanh(raw)
        else:
            outputs["action"] = self.centre + self.half_range * raw
            outputs["action_std"] = (self.half_range * self.log_std().exp()).expand_as(raw)
        return outputs


class MlpActor(Actor):
    """Two hidden layers."""

    def build(self, team: Team, features: Features, config: Config) -> None:
        body = Recurrent if self.remembers else Feedforward
        self.body: Recurrent | Feedforward = body(self.owners, self.input_size, config.width)
        self.head = Head(self.owners, config.width, team.spec.action_size, gain=0.01)
        self.memory_size = self.body.memory_size

    def decide(self, inputs: ActorInputs) -> dict[str, Tensor]:
        hidden = self.body(inputs.encoded, inputs.memory, inputs.packing)
        return {"raw": self.head(hidden)} | ({"next_state": hidden} if self.remembers else {})


class GruActor(MlpActor):
    """A hidden layer, then a GRU."""

    remembers = True

"""What all learners share. A learner is a module, so its `state_dict` is all there is to resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from copy import deepcopy
from typing import Any, ClassVar, TypeVar

import torch
from torch import Tensor, nn

from arena.envs.spec import Spec
from arena_agents.config import Config, Part
from arena_agents.episodes import Episodes
from arena_agents.learners.returns import bequeath
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.products import has_bfloat16

Metrics = dict[str, Tensor]
ModuleT = TypeVar("ModuleT", bound=nn.Module)


class Optimiser(nn.Module):
    """Adam, with gradients clipped to `max_norm`."""

    def __init__(
        self, parameters: Iterable[nn.Parameter], rate: float, max_norm: float | None
    ) -> None:
        super().__init__()
        self.trained, self.rate, self.max_norm = list(parameters), rate, max_norm
        self.adam = torch.optim.Adam(self.trained, lr=rate, eps=1e-5, fused=True)

    def minimise(self, loss: Tensor, rate_factor: float = 1.0) -> None:
        self.adam.param_groups[0]["lr"] = self.rate * rate_factor
        self.adam.zero_grad()
        loss.backward(inputs=self.trained)
        if self.max_norm is not None:
            nn.utils.clip_grad_norm_(self.trained, self.max_norm, foreach=True)
        self.adam.step()

    def get_extra_state(self) -> dict[str, Any]:
        return self.adam.state_dict()

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.adam.load_state_dict(state)


class Learner(nn.Module, Part, ABC):
    """The base of all learners. A subclass builds what it needs in `__init__`, and writes `update`.

    Whatever is a module, parameter or buffer of it is saved, and restored when a run resumes.
    `progress` runs from 0 to 1 over a run.

    Args:
        agent: The network that plays. The learner trains `agent.actor`.
        config: The run's settings.
        device: Where its networks and the episodes are.
    """

    deterministic: ClassVar[bool] = False
    """Whether a continuous action is squashed into its bounds, and has no spread to learn."""
    needs_state: bool = False
    """Whether `Episodes.state` must be recorded."""

    @classmethod
    def greedy(cls, spec: Spec) -> bool:
        """Whether the exported policy takes its best action instead of sampling."""
        return cls.deterministic and spec.continuous

    def __init__(self, agent: AgentNetwork, config: Config, device: torch.device) -> None:
        super().__init__()
        self.agent, self.config, self.device = agent, config, device
        self.team, self.spec = agent.team, agent.team.spec
        low_precision = config.precision == "bfloat16" or (
            config.precision == "auto" and has_bfloat16(device)
        )
        self.dtype = torch.bfloat16 if low_precision else torch.float32

    def calibrate(self, episodes: Episodes) -> None:
        """Fix scales from the episodes of the untrained agent."""
        self.agent.features.calibrate(episodes.obs)

    def explore(self, outputs: dict[str, Tensor], legal: Tensor, progress: float) -> None:
        """Turn the agent's outputs, in place, into what it does while it learns."""

    @abstractmethod
    def update(self, episodes: Episodes, progress: float) -> Metrics:
        """Learn from the newest episodes, which hold the team's seats alone.

        Returns:
            Tensors of one number each, to be logged under their names. If one whose name ends in
            "loss" is not finite, the run stops.
        """

    def autocast(self) -> torch.autocast:
        """A context in which hidden layers run at the run's `precision`."""
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def perceive(self, obs: Tensor) -> Tensor:
        """The features [R, N, F] of `obs` [R, N, O], at the run's `precision`."""
        return self.agent.perceive(obs).to(self.dtype)

    def latents(self, episodes: Episodes, features: Tensor) -> Tensor:
        """z for every row of whole episodes."""
        if not self.agent.model_memory:
            return self.agent.latent(features, episodes.last_actions)
        rows, packing = episodes.pack(episodes.starts(), final=True)
        packed = self.agent.latent(features[rows], episodes.last_actions[rows], packing)
        return packed[rows.argsort()]

    def credit_the_dead(self, episodes: Episodes) -> Episodes:
        """A value that ends with its seat would teach survival, and not the team's return."""
        if not self.spec.common_reward:
            return episodes
        credited = bequeath(
            episodes.rewards, episodes.acted, episodes.steps_left, self.config.gamma
        )
        return episodes._replace(rewards=credited)

    def make_optimiser(self, module: nn.Module) -> Optimiser:
        """Adam for `module`, at the run's rate. Keep it as an attribute, so that it is saved."""
        return Optimiser(module.parameters(), self.config.learning_rate, self.config.max_grad_norm)

    def annealed(self, progress: float) -> float:
        """The factor on learning rates at this point of the run."""
        return 1 - progress if self.config.anneal else 1.0


def frozen_copy(module: ModuleT) -> ModuleT:
    return deepcopy(module).requires_grad_(False)


@torch.no_grad()
def track(target: nn.Module, source: nn.Module, rate: float) -> None:
    """Move a target network part of the way to its source."""
    for follower, leader in zip(target.parameters(), source.parameters(), strict=True):
        follower.lerp_(leader, rate)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return (values * mask).sum() / mask.sum().clamp(min=1)

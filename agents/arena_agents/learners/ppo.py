"""PPO: MAPPO with a central critic, IPPO with a local one."""

from collections.abc import Iterable, Iterator
from typing import Annotated, NamedTuple

import torch
from pydantic import Field, NonNegativeFloat, PositiveInt
from torch import Tensor

from arena_agents.config import Config, Fraction
from arena_agents.episodes import Episodes
from arena_agents.learners import losses
from arena_agents.learners.base import Learner, Metrics, frozen_copy, masked_mean, track
from arena_agents.learners.critic import Critic, CriticSettings
from arena_agents.learners.returns import lambda_returns, look_ahead
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import Packing, RunningStatistics, round_size
from arena_agents.process import side_by_side
from arena_agents.team import Team

SPARSE = 0.8
"""Where the learner chose less than this share of the actions, its actor runs on those alone."""

_INDEXING = ("time", "steps_left", "has_future", "own")


class PPOSettings(CriticSettings):
    epochs: PositiveInt = 2
    """Passes over each batch of episodes."""
    minibatches: PositiveInt = 4
    """Gradient steps per pass."""
    clip: Annotated[float, Field(gt=0, le=100)] = 0.2
    """How far a probability ratio may move from 1."""
    entropy: NonNegativeFloat = 0.01
    """The weight of the entropy bonus."""
    gae_lambda: Fraction = 0.8
    """From one-step returns (0) to whole episodes (1)."""
    standardise_rewards: bool = False
    """Whether to shift and scale rewards by their running moments."""


class Choices(NamedTuple):
    """What the actor learns from, each [R, N, ...]."""

    features: Tensor
    latent: Tensor
    legal: Tensor
    own: Tensor
    actions: Tensor
    old_log_prob: Tensor
    advantages: Tensor


class Valuations(NamedTuple):
    """What the critic learns from."""

    features: Tensor
    latent: Tensor
    state: Tensor
    targets: Tensor
    valued: Tensor


class Minibatch(NamedTuple):
    rows: Tensor
    packing: Packing
    cells: Tensor | None
    """The learner's own among the rows' seats, if the actor is to run on those alone."""


class PPO(Learner):
    """Proximal policy optimisation, on whole episodes."""

    Settings = PPOSettings

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        settings = config.read(PPOSettings)
        yield from settings.conflicts(team)
        if settings.minibatches > config.episodes:
            yield "there are more minibatches than episodes"

    @classmethod
    def unused(cls, team: Team, config: Config) -> list[str]:
        return [] if config.n_step is None else ["gae_lambda"]

    def __init__(self, agent: AgentNetwork, config: Config, device: torch.device) -> None:
        super().__init__(agent, config, device)
        self.settings = config.read(PPOSettings)
        self.critic = Critic(self.team, agent.features, 0, config).to(device)
        self.needs_state = self.critic.needs_state
        self.target_critic = frozen_copy(self.critic) if config.target_rate < 1 else None
        self.value_moments, self.reward_moments = RunningStatistics(), RunningStatistics()
        self.actor_optimiser = self.make_optimiser(agent.actor)
        self.critic_optimiser = self.make_optimiser(self.critic)

    def calibrate(self, episodes: Episodes) -> None:
        super().calibrate(episodes)
        for critic in filter(None, (self.critic, self.target_critic)):
            critic.calibrate(episodes.state)

    def update(self, episodes: Episodes, progress: float) -> Metrics:
        (choices, valuations), annealed = self._prepare(episodes), self.annealed(progress)
        minibatches = list(self._minibatches(episodes))
        by_cell = (
            [part.flatten(0, 1)[:, None] for part in choices]
            if minibatches[0].cells is not None
            else []
        )

        def train_actor() -> Metrics:
            for rows, packing, cells in minibatches:
                batch = _take(choices, rows) if cells is None else _take(by_cell, cells)
                metrics = self._train_actor(Choices(*batch), packing, annealed)
            return metrics

        def train_critic() -> Metrics:
            for rows, *_ in minibatches:
                metrics = self._train_critic(Valuations(*_take(valuations, rows)), annealed)
            return metrics

        # A user's encoder may draw random numbers, whose order two threads would leave to chance.
        if self.device.type != "cpu" or self.config.encoder != "flat":
            return train_actor() | train_critic()
        of_actor, of_critic = side_by_side(train_actor, train_critic)
        return of_actor | of_critic

    def _minibatches(self, episodes: Episodes) -> Iterator[Minibatch]:
        """Those of all epochs. They are picked on the CPU, so that no step waits for a device."""
        index = episodes._replace(**{name: getattr(episodes, name).cpu() for name in _INDEXING})
        starts, actor = index.starts(), self.agent.actor
        alike = not (actor.remembers or actor.talks or any(actor.owners))
        sparse = alike and index.own[index.steps_left > 0].float().mean() < SPARSE
        for _ in range(self.settings.epochs):
            shuffled = starts[torch.randperm(len(starts))]
            for chosen in shuffled.tensor_split(self.settings.minibatches):
                rows, packing = index.pack(chosen, final=False)
                if packing.present is not None:
                    packing = packing._replace(present=packing.present.to(self.device))
                cells = _own_cells(index.own, rows).to(self.device) if sparse else None
                yield Minibatch(index.padded(rows).to(self.device), packing, cells)

    @torch.no_grad()
    def _prepare(self, episodes: Episodes) -> tuple[Choices, Valuations]:
        features = self.perceive(episodes.obs)
        with self.autocast():
            # Per-seat models give z seat by seat, and picking rows from that is slow.
            latent = self.latents(episodes, features).to(self.dtype).contiguous()
            rows = episodes.padded(torch.arange(len(features), device=self.device))
            inputs = _take((features, latent, episodes.state), rows)
            values = (self.target_critic or self.critic)(*inputs)[: len(features)]
        paid = episodes if self.critic.single else self.credit_the_dead(episodes)
        rewards, has_future, valued = self.critic.columns(paid)
        if self.settings.standardise_rewards:
            self.reward_moments.update(rewards[valued])
            rewards = self.reward_moments.standardise(rewards) * valued
        values = self.value_moments.restore(values) * has_future
        returns = self._returns(rewards, values, episodes.steps_left)
        self.value_moments.update(returns[valued])

        advantages = (returns - values).expand_as(episodes.own)
        spread, mean = torch.std_mean(advantages[episodes.own], correction=0)
        old_log_prob, _ = losses.likelihood(episodes.behaviour, episodes.actions, episodes.legal)
        advantages = (advantages - mean) / (spread + 1e-8)
        played = episodes.legal, episodes.own, episodes.actions
        return (
            Choices(features, latent, *played, old_log_prob, advantages),
            Valuations(
                features, latent, episodes.state, self.value_moments.standardise(returns), valued
            ),
        )

    def _returns(self, rewards: Tensor, values: Tensor, steps_left: Tensor) -> Tensor:
        gamma = self.config.gamma
        if self.config.n_step is None:
            return lambda_returns(rewards, values, steps_left, gamma, self.settings.gae_lambda)
        rows = torch.arange(len(rewards), device=self.device)
        sums, later, discount = look_ahead(rewards, steps_left, rows, self.config.n_step, gamma)
        return sums + discount * values[later]

    def _train_actor(self, batch: Choices, packing: Packing, annealed: float) -> Metrics:
        with self.autocast():
            outputs = self.agent.actor(batch.features, batch.latent, packing=packing)
        choice = losses.distribution(outputs, batch.legal)
        log_prob, entropies = losses.likelihood(choice, batch.actions, batch.legal)
        # Others' actions may be impossible for the learner, and their ratios infinite.
        log_ratio = torch.where(batch.own, log_prob - batch.old_log_prob, 0)
        surrogate = losses.clipped_surrogate(log_ratio, batch.advantages, self.settings.clip)
        loss, entropy = masked_mean(surrogate, batch.own), masked_mean(entropies, batch.own)
        self.actor_optimiser.minimise(loss - self.settings.entropy * annealed * entropy, annealed)
        kl = masked_mean(log_ratio.detach().square() / 2, batch.own)
        return {"policy/loss": loss.detach(), "policy/entropy": entropy.detach(), "policy/kl": kl}

    def _train_critic(self, batch: Valuations, annealed: float) -> Metrics:
        with self.autocast():
            values = self.critic(batch.features, batch.latent, batch.state)
        loss = masked_mean((values - batch.targets).square(), batch.valued)
        self.critic_optimiser.minimise(loss, annealed)
        if self.target_critic is not None:
            track(self.target_critic, self.critic, self.config.target_rate)
        return {"critic/loss": loss.detach()}


def _take(parts: Iterable[Tensor], rows: Tensor) -> list[Tensor]:
    return [part.index_select(0, rows) for part in parts]


def _own_cells(own: Tensor, rows: Tensor) -> Tensor:
    """Where `own` [S, N] is true in `rows`, as row * N + seat. Padded as `Episodes.padded` is."""
    cells = (rows[:, None] * own.shape[1] + torch.arange(own.shape[1]))[own[rows]]
    return torch.cat(
        [cells, cells.new_full((round_size(len(cells)) - len(cells),), own.numel() - 1)]
    )

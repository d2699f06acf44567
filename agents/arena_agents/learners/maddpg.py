"""MADDPG: actors climb the gradient of a central critic of all observations and actions."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from arena_agents.config import ACTORS, MODELS, Config
from arena_agents.episodes import Episodes, masked_log_softmax
from arena_agents.learners.base import Learner, Metrics, frozen_copy, masked_mean, track
from arena_agents.learners.critic import Critic, CriticSettings
from arena_agents.learners.replay import ReplayBuffer, ReplaySettings, draw
from arena_agents.learners.returns import look_ahead
from arena_agents.networks.actor import Actor
from arena_agents.networks.agent import AgentNetwork
from arena_agents.networks.layers import RunningStatistics
from arena_agents.networks.messages import AtocActor
from arena_agents.team import Team

# Keeps the actor's outputs from saturating tanh or softmax, where no gradient is left.
OUTPUT_PENALTY = 1e-3


class MADDPGSettings(ReplaySettings, CriticSettings):
    pass


class MADDPG(Learner):
    Settings = MADDPGSettings
    deterministic = True

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        yield from config.read(MADDPGSettings).conflicts(team)
        if ACTORS[config.actor].remembers or (config.has_model and MODELS[config.model].remembers):
            yield "MADDPG replays single steps, so it cannot train an actor or a model with memory"

    @classmethod
    def unused(cls, team: Team, config: Config) -> list[str]:
        return [] if team.spec.continuous else ["exploration"]

    def __init__(
        self,
        agent: AgentNetwork,
        config: Config,
        device: torch.device,
        critic_actions: int | None = None,
    ) -> None:
        super().__init__(agent, config, device)
        self.settings = config.read(MADDPGSettings)
        actions = critic_actions or self.spec.action_size
        self.critic = Critic(self.team, agent.features, actions, config).to(device)
        self.needs_state = self.critic.needs_state
        self.target_actor, self.target_critic = frozen_copy(agent.actor), frozen_copy(self.critic)
        self.value_moments = RunningStatistics()
        self.actor_optimiser = self.make_optimiser(agent.actor)
        self.critic_optimiser = self.make_optimiser(self.critic)
        self.replay = ReplayBuffer(self.settings.replay_size, device)
        self.gate = agent.actor.messages.gate if isinstance(agent.actor, AtocActor) else None
        if self.gate is not None:
            self.gate_optimiser = self.make_optimiser(self.gate)

    def calibrate(self, episodes: Episodes) -> None:
        super().calibrate(episodes)
        self.critic.calibrate(episodes.state)
        self.target_critic.calibrate(episodes.state)
        self.value_moments.update(episodes.rewards[episodes.acted] / (1 - self.config.gamma))

    def explore(self, outputs: dict[str, Tensor], legal: Tensor, progress: float) -> None:
        if self.spec.continuous:
            noise = self.settings.exploration * self.agent.actor.half_range
            outputs["action_std"] = noise.expand_as(outputs["action"])

    def update(self, episodes: Episodes, progress: float) -> Metrics:
        self.replay.add(episodes if self.critic.single else self.credit_the_dead(episodes))
        stored, annealed = self.replay.episodes, self.annealed(progress)
        rewards, has_future, valued = self.critic.columns(stored)
        transitions = stored.steps_left.nonzero().squeeze(1)
        for _ in range(self.settings.updates):
            rows = draw(transitions, self.settings.batch_size)
            sums, later, discount = look_ahead(
                rewards, stored.steps_left, rows, self.config.n_step or 1, self.config.gamma
            )
            targets = sums + discount * has_future[later] * self._target_values(stored.take(later))

            batch = stored.take(rows)
            features, latent = self._inputs(batch)
            with self.autocast():
                q = self.critic(features, latent, batch.state, self.as_played(self.recorded(batch)))
            errors = q - self.value_moments.standardise(targets)
            critic_loss = masked_mean(errors.square(), valued[rows])
            self.critic_optimiser.minimise(critic_loss, annealed)

            with self.autocast():
                actions, raw = self.choose(self.agent.actor, batch, features, latent)
                q = self.critic(features, latent, batch.state, self.as_foreseen(features, actions))
            penalty = OUTPUT_PENALTY * masked_mean(raw.square().mean(dim=-1), batch.own)
            actor_loss = -masked_mean(q, valued[rows])
            self.actor_optimiser.minimise(actor_loss + penalty, annealed)

            extras = self.train_extras(batch, features, latent, annealed)
            track(self.target_actor, self.agent.actor, self.config.target_rate)
            track(self.target_critic, self.critic, self.config.target_rate)
        return extras | {
            "policy/loss": actor_loss.detach(),
            "critic/loss": critic_loss.detach(),
            "critic/q": masked_mean(targets, valued[rows]),
        }

    def as_played(self, actions: Tensor) -> Tensor:
        """The critic's input for a joint action [R, N, A] that was really played."""
        return actions

    def as_foreseen(self, features: Tensor, actions: Tensor) -> Tensor:
        """The critic's input for the actions that the seats would choose."""
        return actions

    def train_extras(
        self, batch: Episodes, features: Tensor, latent: Tensor, annealed: float
    ) -> Metrics:
        """One gradient step of whatever else learns. ATOC's gates learn if opening raises Q."""
        if self.gate is None:
            return {}
        rows, seats = batch.own.shape
        tried = functional.one_hot(torch.randint(seats, (rows,)), seats).to(batch.own)
        with self.autocast():
            logits = self.gate(features).squeeze(-1)
        with self.autocast(), torch.no_grad():
            values = []
            for opened in ((logits > 0) | tried, (logits > 0) & ~tried):
                actions, _ = self.choose(self.agent.actor, batch, features, latent, opened)
                values.append(self.critic(features, latent, batch.state, actions).mean(dim=1))
        gain = (values[0] - values[1])[:, None].expand_as(logits)
        errors = functional.binary_cross_entropy_with_logits(
            logits, (gain > 0).float(), reduction="none"
        )
        loss = masked_mean(errors, tried & batch.own & (gain != 0))
        self.gate_optimiser.minimise(loss, annealed)
        return {"gate/loss": loss.detach(), "gate/open": masked_mean(logits > 0, batch.own)}

    def _inputs(self, batch: Episodes) -> tuple[Tensor, Tensor]:
        features = self.perceive(batch.obs)
        with self.autocast():
            return features, self.agent.latent(features, batch.last_actions)

    @torch.no_grad()
    def _target_values(self, batch: Episodes) -> Tensor:
        features, latent = self._inputs(batch)
        with self.autocast():
            actions, _ = self.choose(self.target_actor, batch, features, latent)
            values = self.target_critic(
                features, latent, batch.state, self.as_foreseen(features, actions)
            )
        return self.value_moments.restore(values)

    def recorded(self, batch: Episodes) -> Tensor:
        """The actions as they were applied, [R, N, A]."""
        if not self.spec.continuous:
            return functional.one_hot(batch.actions, self.spec.action_size).float()
        actor = self.agent.actor
        return batch.actions.clamp(actor.centre - actor.half_range, actor.centre + actor.half_range)

    def choose(
        self,
        actor: Actor,
        batch: Episodes,
        features: Tensor,
        latent: Tensor,
        opened: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Differentiable actions [R, N, A] and the head's raw output. Co-players keep theirs."""
        held = batch.own | (batch.has_future & (batch.steps_left == 0)[:, None])
        outputs = actor(features, latent, held=held, opened=opened)
        if self.spec.continuous:
            actions = outputs["action"]
        else:
            logits = masked_log_softmax(outputs["logits"], batch.legal)
            actions = functional.gumbel_softmax(logits, hard=True)
        return torch.where(held[..., None], actions, self.recorded(batch)), outputs["raw"]

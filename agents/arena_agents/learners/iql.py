"""Independent Q-learning, with double targets and n-step returns. The actor's logits are Q."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

from arena.envs.spec import Spec
from arena_agents.config import Config
from arena_agents.episodes import Episodes
from arena_agents.learners.base import Learner, Metrics, frozen_copy, masked_mean, track
from arena_agents.learners.replay import ReplayBuffer, ReplaySettings, draw_episodes
from arena_agents.learners.returns import look_ahead
from arena_agents.networks.agent import AgentNetwork
from arena_agents.team import Team

EXPLORING_SHARE = 0.2  # of the run, over which epsilon falls from 1


class IQL(Learner):
    Settings = ReplaySettings

    @classmethod
    def conflicts(cls, team: Team, config: Config) -> Iterator[str]:
        if team.spec.continuous:
            yield "IQL picks the best of a list of actions, but these are continuous; try ippo"
        if config.condition_critic:
            yield "IQL has no critic to condition"

    @classmethod
    def greedy(cls, spec: Spec) -> bool:
        return True

    def __init__(self, agent: AgentNetwork, config: Config, device: torch.device) -> None:
        super().__init__(agent, config, device)
        self.settings = config.read(ReplaySettings)
        self.target_actor = frozen_copy(agent.actor)
        self.optimiser = self.make_optimiser(agent.actor)
        self.replay = ReplayBuffer(self.settings.replay_size, device)

    def explore(self, outputs: dict[str, Tensor], legal: Tensor, progress: float) -> None:
        """Epsilon-greedy, as log-probabilities for the arena to sample from."""
        epsilon = max(self.settings.exploration, 1 - progress / EXPLORING_SHARE)
        best = functional.one_hot(_best(outputs["logits"], legal), legal.shape[-1])
        uniform = 1 / legal.sum(dim=-1, keepdim=True).clamp(min=1)
        outputs["logits"] = ((1 - epsilon) * best + epsilon * uniform).clamp(min=1e-30).log()

    def update(self, episodes: Episodes, progress: float) -> Metrics:
        self.replay.add(self.credit_the_dead(episodes))
        stored = self.replay.episodes
        starts = stored.starts()
        for _ in range(self.settings.updates):
            batch = stored.whole(draw_episodes(stored, starts, self.settings.batch_size))
            metrics = self._train(batch, self.annealed(progress))
        return metrics

    def _train(self, batch: Episodes, annealed: float) -> Metrics:
        packed, packing = batch.pack(batch.starts(), final=True)
        unpacked = packed.argsort()
        features = self.perceive(batch.obs[packed])
        with self.autocast():
            latent = self.agent.latent(features, batch.last_actions[packed], packing)
            q = self.agent.actor(features, latent, packing=packing)["logits"][unpacked]
            target_q = self.target_actor(features, latent, packing=packing)["logits"][unpacked]
        values = _of(target_q, _best(q, batch.legal)) * batch.has_future
        rows = torch.arange(len(q), device=self.device)
        sums, later, discount = look_ahead(
            batch.rewards, batch.steps_left, rows, self.config.n_step or 1, self.config.gamma
        )
        taken = _of(q, batch.actions)
        loss = masked_mean((taken - sums - discount * values[later]).square(), batch.own)
        self.optimiser.minimise(loss, annealed)
        track(self.target_actor, self.agent.actor, self.config.target_rate)
        return {"critic/loss": loss.detach(), "critic/q": masked_mean(taken.detach(), batch.own)}


def _best(q: Tensor, legal: Tensor) -> Tensor:
    return q.detach().masked_fill(~legal, -torch.inf).argmax(dim=-1)


def _of(q: Tensor, actions: Tensor) -> Tensor:
    return q.gather(-1, actions[..., None]).squeeze(-1)

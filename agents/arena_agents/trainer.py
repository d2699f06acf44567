"""One iteration of training: play a batch of episodes on the arena's loop, then learn from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import isfinite
from typing import Any

import numpy as np
import torch
from torch import nn

from arena.errors import ArenaError
from arena.execution.stepping import MultiprocessEnv
from arena.files import validate
from arena.rollout import Totals, rollout, tally
from arena.scenario import Scenario
from arena_agents.acting import learning_policy
from arena_agents.config import LEARNERS, Config
from arena_agents.episodes import Episodes, cut_down, gather_episodes
from arena_agents.learners.base import Learner
from arena_agents.learners.modelling import Modelling
from arena_agents.networks.agent import AgentNetwork
from arena_agents.populations.lineups import LEARNER, Lineups, own_scores
from arena_agents.populations.pool import Member, load_pool
from arena_agents.populations.preferences import Preferences
from arena_agents.turns import by_turns, has_waiting

# Far from the small seeds that people evaluate on, so that those are always fresh.
TRAINING_SEEDS = (2**40, 2**62)
WARM_UP_ITERATIONS = 4


def training_scenario(scenario: Scenario, config: Config) -> Scenario:
    """The game that is played in training: `scenario`, with the run's `jitter` and `horizon`."""
    changes = config.model_dump(include={"jitter", "horizon"}, exclude_none=True)
    if not changes:
        return scenario
    rules = type(scenario.rules)
    for name in sorted(changes.keys() - rules.model_fields.keys()):
        raise ArenaError(f"Settings: {name}: {scenario.name} has no such parameter.")
    return replace(scenario, rules=validate(rules, dict(scenario.rules) | changes, "Settings"))


class Trainer(nn.Module):
    """All randomness is keyed by the seed and the iteration, so resuming changes nothing."""

    def __init__(
        self,
        scenario: Scenario,
        config: Config,
        seed: int,
        device: torch.device,
        pool: Sequence[Member] | None = None,
        workers: int = 1,
    ) -> None:
        """`pool` is that of `config`, already loaded, with any members that come from Python."""
        super().__init__()
        self.config, self.seed, self.device = config, seed, device
        played = training_scenario(scenario, config)
        self.env = played.make_env()
        self.team = team = config.team(scenario.spec)
        pool = load_pool(scenario, config.pool) if pool is None else pool
        self.lineups = Lineups(played, config, pool)
        self.preferences = Preferences(self.env, config.preferences, seed)
        self.inherited: dict[str, str | None] = {}
        """The co-players of the run that this one started from."""
        self.iteration = self.steps = 0

        torch.manual_seed(seed)
        agent = AgentNetwork(team, config).to(device)
        self.learner: Learner = LEARNERS[config.learner](agent, config, device)
        self.modelling = Modelling(agent) if config.has_model else None
        self.to(device)

        anonymous = any(layout and layout.anonymous for layout in team.layouts)
        needs = {"state": self.learner.needs_state, "slots": config.has_model and anonymous}
        self.wanted = {name for name, needed in needs.items() if needed}
        predicts_obs = agent.model is not None and "obs" in agent.model.shapes
        every_column = np.arange(scenario.spec.obs_size)
        self.stored = every_column if predicts_obs else agent.features.kept.numpy(force=True)
        if self.env.is_adapter and workers > 1 and not (needs["slots"] or config.preferences):
            self.env = MultiprocessEnv(self.env, played.make_env, workers, needs["state"])

    def start_from(self, fill: Callable[[AgentNetwork], None]) -> None:
        """Begin with the weights that `fill` gives. Call it before the first iteration.

        A new critic's advice would undo them, so it first learns from some batches alone. These
        do not count as steps of the run.
        """
        fill(self.learner.agent)
        self._calibrate(np.random.default_rng(self.seed))
        self.iteration = 1
        for _ in range(WARM_UP_ITERATIONS):
            fill(self.learner.agent)
            self.iterate()
            self.steps = 0
        fill(self.learner.agent)

    def _calibrate(self, random: np.random.Generator) -> None:
        self.learner.calibrate(self.play(random, 0.0)[0].of_seats(self.team.seats))

    def iterate(self) -> dict[str, float]:
        """Play, learn, and return the metrics of both."""
        random = np.random.default_rng([self.seed, self.iteration])
        torch.manual_seed(int(random.integers(2**62)))
        progress = min(1.0, self.steps / self.config.steps)
        if self.iteration == 0:
            self._calibrate(random)

        episodes, totals, own = self.play(random, progress)
        self.train()
        annealed = self.learner.annealed(progress)
        learnt = self.modelling.update(episodes, annealed) if self.modelling else {}
        learnt |= self.learner.update(episodes.of_seats(self.team.seats), progress)
        numbers = [torch.as_tensor(value, device=self.device).float() for value in learnt.values()]
        values = torch.stack(numbers).tolist() if numbers else []  # in one transfer
        metrics = dict(zip(learnt, values, strict=True))
        if not all(isfinite(value) for name, value in metrics.items() if name.endswith("loss")):
            raise ArenaError("Training diverged: a loss is not finite. Try a lower learning_rate.")
        self.iteration += 1
        self.steps += int(totals.lengths.sum())
        return self._describe(totals, own) | metrics

    def play(
        self, random: np.random.Generator, progress: float
    ) -> tuple[Episodes, Totals, np.ndarray]:
        """A batch of episodes, how they went, and the learner's seats as bool [B, N]."""
        self.eval()  # a user's module may have dropout, or statistics of batches
        learner = learning_policy(self.learner, progress)
        policies, lineups, met = self.lineups.draw(random, self.config.episodes, learner)
        seeds = random.integers(*TRAINING_SEEDS, len(lineups))
        played, steps = self.preferences.charge(
            cut_down(rollout(self.env, policies, lineups, seeds, self.wanted), self.stored)
        )
        totals, own = tally(played), lineups == LEARNER
        scores = own_scores(self.team.spec, totals, own)
        for member, theirs in met.items():
            self.lineups.sampler.record(member, scores[theirs])
        greedy = np.array([policy.card.greedy for policy in policies])[lineups]
        models, fade = self.config.has_model, self.config.shaping
        shaping = 1 - progress / fade if progress < fade else 0.0
        episodes = gather_episodes(steps, totals, self.team, own, greedy, models, shaping)
        if has_waiting(episodes, self.team.spec):
            episodes = by_turns(episodes)
        return Episodes._make(part.to(self.device) for part in episodes), totals, own

    def _describe(self, totals: Totals, own: np.ndarray) -> dict[str, float]:
        spec, (returns, lengths, outcomes) = self.team.spec, totals
        metrics = (
            {"own_return": returns[own]} if self.lineups.pool or self.config.habit_share else {}
        )
        if spec.duel:  # it is told from the learner's side
            half = len(spec.seats) // 2
            second = own[:, :half].sum(axis=1) == 0
            returns = np.where(second[:, None], np.roll(returns, half, axis=1), returns)
            outcomes = np.where(second, 1 - outcomes, outcomes)
        earned = returns[:, 0] if spec.duel and not spec.mirrored else spec.team_return(returns)
        metrics |= {"return": earned, "length": lengths}
        if len(spec.roles) > 1:
            metrics |= {f"return_{role}": returns[:, seats] for role, seats in spec.roles.items()}
        if spec.has_outcome:
            metrics["win_rate"] = outcomes == 1
        return {f"episode/{name}": float(values.mean()) for name, values in metrics.items()}

    @property
    def trained_with(self) -> dict[str, str | None]:
        """The digest of each co-player so far, by name."""
        own = self.lineups.co_players
        earlier = {
            f"{name} (before)" if own.get(name, digest) != digest else name: digest
            for name, digest in self.inherited.items()
        }
        return earlier | own

    def get_extra_state(self) -> dict[str, Any]:
        met = {"inherited": self.inherited, "trained_with": self.trained_with}
        scores = self.lineups.sampler.scores
        return {"iteration": self.iteration, "steps": self.steps, "scores": scores, **met}

    def set_extra_state(self, state: dict[str, Any]) -> None:
        self.iteration, self.steps = state["iteration"], state["steps"]
        self.lineups.sampler.scores = state.get("scores", {})
        self.inherited = state.get("inherited", {})

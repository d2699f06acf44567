"""Dislikes that make a self-play team find another way to share its work."""

from collections.abc import Iterable

import numpy as np

from arena.envs.base import BatchEnv
from arena.rollout import Step

DISLIKED = 0.3
"""The chance that some seat dislikes an event."""


class Preferences:
    """Each seat pays for some of the game's `events`, which the run's seed draws.

    There are only costs, as a bonus could be farmed by putting a thing down and picking it up.
    A cost is `strength` times the return that the batch earns for each such event. So it does not
    depend on how common the event is, and is nothing until the team has learnt to score.
    """

    def __init__(self, env: BatchEnv, strength: float, seed: int) -> None:
        random, spec = np.random.default_rng(seed), env.spec
        events, self._env = len(spec.events), env
        disliked = random.random(events) < DISLIKED
        whose = random.integers(len(spec.seats), size=events)
        self.dislikes = strength * disliked * (whose == np.arange(len(spec.seats))[:, None])
        """float64 [N, events]."""

    def charge(self, rollout: Iterable[Step]) -> tuple[list[Step], list[Step]]:
        """Play a rollout out. Returns its steps, and the same with the costs in their rewards."""
        if not self.dislikes.any():
            return (plain := list(rollout)), plain
        steps, events = zip(*((step, self._env.events()) for step in rollout), strict=True)
        earned = sum(step.feedback.rewards.mean(axis=1).sum() for step in steps)
        counts = sum(part.sum(axis=(0, 1)) for part in events) + len(events[0])
        prices = self.dislikes * max(earned, 0) / counts / max(1, self.dislikes.any(axis=0).sum())
        charged = []
        for step, happened in zip(steps, events, strict=True):
            costs = (happened * prices).sum(axis=2)
            if self._env.spec.common_reward:
                costs = costs.sum(axis=1, keepdims=True)
            feedback = step.feedback._replace(rewards=step.feedback.rewards - costs)
            charged.append(step._replace(feedback=feedback))
        return list(steps), charged

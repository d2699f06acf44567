"""Who sits where while training: the learner, a pool of fixed co-players, and scripts."""

import numpy as np

from arena.policies.base import Policy
from arena.policies.entrants import load_entrants
from arena.policies.scripted import scripted_policy
from arena.scenario import Scenario
from arena_agents.config import Config

LEARNER = 0
"""The learner's index among the policies. The co-players follow it."""


class Lineups:
    """With the pool, the learner holds one seat, or one side of an adversarial game."""

    def __init__(self, scenario: Scenario, roles: list[str], config: Config) -> None:
        spec = scenario.spec
        self.pool_share = config.pool_share
        self.co_players: list[Policy] = load_entrants(scenario, config.pool) if config.pool else []
        self.trained = np.array([seat.role in roles for seat in spec.seats])
        adversarial = len({seat.side for seat in spec.seats if not seat.scripted}) > 1
        self.units = spec.sides if adversarial else np.arange(len(spec.seats))
        self.fits = np.array(
            [
                [seat.role in policy.roles(spec) and not seat.scripted for seat in spec.seats]
                for policy in self.co_players
            ]
        )
        self.self_play = np.full(len(spec.seats), LEARNER)
        if not self.trained.all():
            self.co_players.append(scripted_policy(scenario))
            self.self_play[~self.trained] = len(self.co_players)

    def draw(self, random: np.random.Generator, episodes: int) -> np.ndarray:
        """int64 [episodes, N]: the index of the policy in each seat."""
        lineups = np.tile(self.self_play, (episodes, 1))
        if len(self.fits):
            member = random.integers(len(self.fits), size=episodes)
            focal = random.choice(self.units[self.trained], size=episodes)
            pooled = random.random(episodes) < self.pool_share
            taken = pooled[:, None] & self.fits[member] & (self.units != focal[:, None])
            lineups = np.where(taken, member[:, None] + 1, lineups)
        return lineups

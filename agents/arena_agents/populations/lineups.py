"""Who sits where while training: the learner, a pool of fixed co-players, and scripts."""

import numpy as np

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.policies.entrants import load_entrants
from arena.policies.scripted import scripted_policy
from arena.scenario import Scenario
from arena_agents.config import Config

LEARNER = 0
"""The learner's index among the policies. The pool follows it, and then the script."""


class Lineups:
    """With the pool, the learner holds one seat, or one side of an adversarial game."""

    def __init__(self, scenario: Scenario, config: Config) -> None:
        spec, roles = scenario.spec, config.trained_roles(scenario.spec)
        self.pool: list[Policy] = load_entrants(scenario, config.pool) if config.pool else []
        self._pool_share, script = config.pool_share, len(self.pool) + 1
        self._self_play = np.array([LEARNER if s.role in roles else script for s in spec.seats])
        self._seatings = [
            self._seat(member, index, spec) for index, member in enumerate(self.pool, 1)
        ]

        self.co_players = list(self.pool)
        always_pooled = self.pool and config.pool_share == 1
        if script in (np.concatenate(self._seatings) if always_pooled else self._self_play):
            try:
                self.co_players.append(scripted_policy(scenario))
            except ArenaError:
                others = ", ".join(role for role in spec.roles if role not in roles)
                raise ArenaError(
                    f"{scenario.name} has no script to play {others}. Train every role, or give "
                    "a pool whose members all play the rest, with pool_share=1."
                ) from None

    def _seat(self, member: Policy, index: int, spec: Spec) -> np.ndarray:
        """int64 [ways, N]: every line-up in which the learner meets one member of the pool."""
        roles = set(member.roles(spec))
        # A scripted seat is given up only to a member that can play no other.
        roles = (roles & spec.open_roles.keys()) or roles
        fits = np.array([seat.role in roles for seat in spec.seats])
        adversarial = len({seat.side for seat in spec.seats if not seat.scripted}) > 1
        units = spec.sides if adversarial else np.arange(len(spec.seats))
        taken = fits & (units != units[self._self_play == LEARNER][:, None])
        if not taken.any():
            raise ArenaError(
                f"pool: {member.name!r} would never play, as it fits no seat but the learner's. "
                "Remove it, or change roles."
            )
        return np.where(np.unique(taken[taken.any(axis=1)], axis=0), index, self._self_play)

    def draw(self, random: np.random.Generator, episodes: int) -> np.ndarray:
        """int64 [episodes, N]: the index of the policy in each seat."""
        lineups = np.tile(self._self_play, (episodes, 1))
        if self.pool:
            pooled = random.random(episodes) < self._pool_share
            members = random.integers(len(self.pool), size=episodes)
            for member, ways in enumerate(self._seatings):
                met = pooled & (members == member)
                lineups[met] = random.choice(ways, size=met.sum())
        return lineups

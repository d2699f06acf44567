"""Who sits where while training: the learner, a pool of co-players, and scripts."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from arena.envs.spec import Spec, side_outcome
from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.policies.habits.policy import Habits
from arena.policies.scripted import scripted_policy
from arena.rollout import Totals, rollout, tally
from arena.scenario import Scenario
from arena_agents.config import Config
from arena_agents.networks.history import OracleInput
from arena_agents.populations.oracle import Oracle
from arena_agents.populations.pool import Member
from arena_agents.populations.sampler import Sampler

LEARNER, SCRIPT = 0, 1
"""Their indices among a batch's policies. The co-players from the pool follow."""
_CO_PLAYER = 2
BATCH = 256


class CoPlayer(NamedTuple):
    """A member of the pool, one with lapses, or generated habits."""

    policy: Policy
    member: str | None
    seatings: np.ndarray
    """int64 [ways, N]: every line-up in which the learner meets it."""


class LineupBatch(NamedTuple):
    policies: list[Policy]
    lineups: np.ndarray
    """int64 [B, N]: the index of the policy in each seat."""
    met: dict[str, np.ndarray]
    """The episodes in which each member of the pool plays as itself."""


def own_scores(spec: Spec, totals: Totals, own: np.ndarray) -> np.ndarray:
    """[B]: the score of the seats `own` [B, N]: a duel's outcome, or else their return."""
    if spec.duel and spec.has_outcome:
        return side_outcome(spec.sides[own.argmax(axis=1)], totals.outcomes)
    return spec.held_return(totals.returns, own)


class Lineups:
    """With the pool, the learner holds one seat, or one side of an adversarial game."""

    def __init__(self, scenario: Scenario, config: Config, members: Iterable[Member] = ()) -> None:
        self._spec, self._config = scenario.spec, config
        roles = config.trained_roles(self._spec)
        self._self_play = np.where(self._spec.in_roles(roles), LEARNER, SCRIPT)
        self.pool: dict[str, Policy] = {}
        self.sampler = Sampler(config.pool_priority)
        self._plain: list[CoPlayer] = []
        self._lapsing: list[CoPlayer] = []
        self._habits = [self._seat(Habits(self._spec), None)] if config.habit_share else []
        for member in members:
            self.join(member)

        always_pooled = self.pool and config.pool_share == 1 and not config.exploiters
        seatings = [each.seatings for each in self._plain + self._habits]
        self._script: Policy | None = None
        if SCRIPT in (np.concatenate(seatings) if always_pooled else self._self_play):
            try:
                self._script = scripted_policy(scenario)
            except ArenaError:
                others = ", ".join(role for role in self._spec.roles if role not in roles)
                raise ArenaError(
                    f"{scenario.name} has no script to play {others}. Train every role, or give "
                    "a pool whose members all play the rest, with pool_share=1."
                ) from None

    def join(self, member: Member) -> None:
        """Add a member, before or during the run."""
        policy = member.policy
        if policy.name in self.pool:
            raise ArenaError(
                f"pool: the run names one of its own members {policy.name!r}. "
                "Enter yours as NAME=PATH."
            )
        if self._config.oracle and len(self.pool) == OracleInput.size - 2:
            raise ArenaError(
                f"pool: an oracle can tell at most {OracleInput.size - 2} members apart."
            )
        self._plain.append(self._seat(policy, policy.name))
        if self._config.lapse_share:
            self._lapsing.append(self._seat(Habits(self._spec, policy), None))
        self.pool[policy.name] = policy
        self.sampler.add(policy.name, member.weight)

    @property
    def co_players(self) -> dict[str, str | None]:
        """The digest of everyone but the learner, by name."""
        others = [self._script, *(each.policy for each in self._habits), *self.pool.values()]
        return {policy.name: policy.digest for policy in others if policy}

    def _seat(self, policy: Policy, member: str | None) -> CoPlayer:
        spec, learning = self._spec, self._self_play == LEARNER
        fits, adversarial = spec.seats_taken(policy.roles(spec)), spec.adversarial(spec.open_seats)
        own = spec.station_masks(spec.stations(np.flatnonzero(learning).tolist(), adversarial))
        taken = fits & (spec.sides != spec.sides[own.argmax(axis=1), None] if adversarial else ~own)
        ways = np.unique(taken, axis=0)
        if self._config.pool_seats == "either" and learning.sum() > 1:
            ways = np.unique(np.vstack([ways, np.diag(fits & learning)]), axis=0)
        if not ways.any():
            raise ArenaError(
                f"pool: {policy.name!r} would never play, as it fits no seat but the learner's. "
                "Remove it, or change roles."
            )
        return CoPlayer(
            policy, member, np.where(ways[ways.any(axis=1)], _CO_PLAYER, self._self_play)
        )

    def _shares(self) -> np.ndarray:
        """The share of pooled episodes for each of the plain members, lapsing ones and habits."""
        habits, lapses = self._config.habit_share, self._config.lapse_share
        members = self.sampler.shares() * (1 - habits)
        parts = (members * (1 - lapses), members[: len(self._lapsing)] * lapses)
        shares = np.concatenate([*parts, [habits] * len(self._habits)])
        return shares / shares.sum()

    def draw(self, random: np.random.Generator, episodes: int, learner: Policy) -> LineupBatch:
        """Line-ups for one batch. Its cost does not grow with the pool: see `pool_draws`."""
        lineups = np.tile(self._self_play, (episodes, 1))
        batch = LineupBatch([learner, self._script or learner], lineups, {})
        if not (co_players := self._plain + self._lapsing + self._habits):
            return batch
        shares, draws = self._shares(), self._config.pool_draws
        if len(co_players) > draws:  # systematic sampling: on average, each still has its share
            order = random.permutation(len(shares))
            marks = (random.random() + np.arange(draws)) / draws
            drawn = order[np.searchsorted(shares[order].cumsum()[:-1], marks, side="right")]
            shares = np.bincount(drawn, minlength=len(shares)) / draws
        pooled = random.random(episodes) < self._config.pool_share
        chosen = np.where(pooled, random.choice(len(shares), episodes, p=shares), -1)
        for index in np.unique(chosen[pooled]):
            (policy, member, ways), met = co_players[index], np.flatnonzero(chosen == index)
            seated = random.choice(ways, size=len(met))
            lineups[met] = np.where(seated == _CO_PLAYER, len(batch.policies), seated)
            batch.policies.append(policy)
            if member is not None:
                batch.met[member] = met
        if self._config.oracle:
            members = np.arange(len(self._plain))
            numbers = np.r_[members, members[: len(self._lapsing)], OracleInput.size - 2, -1]
            batch.policies[LEARNER] = Oracle(learner, numbers[chosen], lineups.shape[1])
        return batch


def play_with(
    scenario: Scenario, player: Policy, config: Config, members: Iterable[Member], seeds: range
) -> np.ndarray:
    """[seeds]: the scores of `player` in the learner's place, with co-players as `config` has them.

    Every episode has a co-player. Who that is, and the seats, are the same for every player.
    """
    config = config.model_copy(update={"pool_share": 1.0, "pool_draws": BATCH})
    lineups, env, scores = Lineups(scenario, config, members), scenario.make_env(), []
    for start in range(0, len(seeds), BATCH):
        part = seeds[start : start + BATCH]
        policies, seated, _ = lineups.draw(np.random.default_rng(part.start), len(part), player)
        totals = tally(rollout(env, policies, seated, part))
        scores.append(own_scores(scenario.spec, totals, seated == LEARNER))
    return np.concatenate(scores)

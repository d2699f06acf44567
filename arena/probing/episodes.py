"""The episodes on which every test of a probe is played."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set

import numpy as np

from arena.accuracy import WANTED
from arena.policies.base import Policy
from arena.policies.scripted import script_or_random
from arena.rollout import Step, rollout
from arena.scenario import Scenario
from arena.tournament.batches import NamedOnFailure, batch_size, checked_tally

ENTRANT, SCRIPT = 0, 1
"""Places among the policies. The partners follow."""

Watcher = Callable[[Iterable[Step], np.ndarray], Iterator[Step]]
"""Passes on the steps of one batch, given the indices of its episodes."""


class ProbeEpisodes:
    """The entrant holds one seat, or one side, and a partner the rest.

    Neighbours in a batch have different partners, so that a shuffle moves a latent between them.
    """

    def __init__(
        self, game: Scenario, policy: Policy, partners: Sequence[Policy], episodes: int, seed: int
    ) -> None:
        self.env, spec = game.make_env(), game.spec
        self.fits = spec.seats_taken(policy.roles(spec))
        seats, adversarial = np.flatnonzero(self.fits).tolist(), spec.adversarial(spec.open_seats)
        held = spec.station_masks(spec.stations(seats, adversarial))
        turn, self.partner = np.divmod(np.arange(episodes * len(partners)), len(partners))
        self.held = held[turn % len(held)]
        self.seeds = seed + np.arange(len(turn))
        self.names = [partner.name for partner in partners]
        self.others = [script_or_random(game), *partners]
        takes = np.array([spec.in_roles(partner.roles(spec)) for partner in partners])
        takes &= spec.in_roles(spec.open_roles)
        seated = np.where(takes[self.partner], SCRIPT + 1 + self.partner[:, None], SCRIPT)
        self.lineups = np.where(self.held, ENTRANT, seated)

    def batches(self) -> Iterator[np.ndarray]:
        count = -(-len(self.seeds) // batch_size(self.env, self.others))
        yield from np.array_split(np.arange(len(self.seeds)), count)

    def play(
        self, policy: Policy, lineups: np.ndarray, rows: np.ndarray, wanted: Set[str]
    ) -> Iterator[Step]:
        players = [NamedOnFailure(each) for each in (policy, *self.others)]
        return rollout(self.env, players, lineups, self.seeds[rows], wanted)

    def returns(self, policy: Policy, watch: Watcher | None = None) -> np.ndarray:
        """[episodes]: what the entrant's seats earn with `policy` in them."""
        earned = []
        for rows in self.batches():
            wanted = WANTED | {"latent"} if watch else frozenset()
            steps = self.play(policy, self.lineups[rows], rows, wanted)
            steps = watch(steps, rows) if watch else steps
            earned.append(checked_tally(steps, self.seeds[rows]).returns)
        return self.env.spec.held_return(np.concatenate(earned), self.held)

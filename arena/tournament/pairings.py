"""Who sits where, and what an episode is worth to whom."""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from arena.envs.spec import joint_return, side_outcome
from arena.files import Record
from arena.rollout import Totals

DRAWN = "*"
"""In a match, stands for a partner who differs from one episode to the next."""

Stations = tuple[tuple[int, ...], ...]


class Match(NamedTuple):
    """Line-ups that take turns with the seed. With a game and a seed, it is one episode."""

    players: tuple[str, ...]
    """Their keys, in order of first appearance."""
    seating: str
    """For each line-up, the index of the player in each seat, as in `011/101/110`."""

    @classmethod
    def of(cls, lineups: Sequence[Sequence[str]]) -> "Match":
        """The same line-ups always give the same match, whoever it is played for."""
        players = tuple(dict.fromkeys(key for lineup in lineups for key in lineup))
        rows = ["".join(str(players.index(key)) for key in lineup) for lineup in lineups]
        return cls(players, "/".join(rows) if len(set(rows)) > 1 else rows[0])

    def lineups(self, seeds: np.ndarray) -> np.ndarray:
        """int64 [B, N]: the index in `players` of who holds each seat on each of `seeds`."""
        table = _seating_table(self.seating)
        return table[seeds % len(table)]


@cache
def _seating_table(seating: str) -> np.ndarray:
    return np.array([list(map(int, row)) for row in seating.split("/")])


@lru_cache(maxsize=1 << 18)
def number_of(text: str) -> int:
    """63 bits made from content, so that processes agree on it without asking each other."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


class MatchEpisodes(NamedTuple):
    """B episodes of one match, played or yet to be."""

    match: Match
    seeds: np.ndarray
    """int64 [B], ascending unless partners are `drawn`."""
    drawn: np.ndarray | None = None
    """int64 [B]: the `number_of` the key that stands for `DRAWN` in each."""

    def take(self, rows: np.ndarray | slice) -> "MatchEpisodes":
        return MatchEpisodes(
            self.match, self.seeds[rows], None if self.drawn is None else self.drawn[rows]
        )


class Scored(NamedTuple):
    """B episodes as one player saw them. All arrays are [B]."""

    seats: np.ndarray
    """The first seat that it held."""
    scores: np.ndarray
    returns: np.ndarray
    outcomes: np.ndarray
    """1 if its side won, 0.5 for a draw, otherwise 0."""


class Seating(Record):
    """Who plays for one leaderboard, and where. Players go by key, in an order fixed by content."""

    role: str
    stations: Stations
    """The seats that an entrant holds. They rotate with the seed; a duel plays both."""
    sides: tuple[int, ...]
    """The side of every seat."""
    scripted: dict[int, str]
    """The player in each seat that nobody contests."""
    duel: bool
    adversarial: bool
    common_reward: bool
    has_outcome: bool
    entrants: dict[str, str]
    """The key of each name. Copies share one."""
    panel: tuple[str, ...]
    """The players that take the other seats."""
    soloists: tuple[str, ...]
    """The players that fit every contested seat, and so have a self-play score."""

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys(self.entrants.values()))

    @property
    def scores_outcomes(self) -> bool:
        """Whether a score is 1, 0.5 or 0, and not a return."""
        return self.duel and self.has_outcome

    def pairings(self, player: str, partner: str) -> list[tuple[Match, Stations]]:
        """The matches that two players meet in, each with the stations that `player` takes."""
        others = tuple(self.scripted.get(seat, partner) for seat in range(len(self.sides)))
        turns = [(station,) for station in self.stations] if self.duel else [self.stations]
        return [(_match(player, stations, others), stations) for stations in turns]

    def score(self, totals: Totals, seeds: np.ndarray, stations: Stations) -> Scored:
        """What the episodes on `seeds` were worth to whoever held `stations` in turn."""
        turns, rows = seeds % len(stations), np.arange(len(seeds))
        each = [joint_return(totals.returns, station, self.common_reward) for station in stations]
        returns = np.stack(each)[turns, rows]
        seats = np.array([station[0] for station in stations])[turns]
        outcomes = side_outcome(np.array(self.sides)[seats], totals.outcomes)
        return Scored(seats, outcomes if self.scores_outcomes else returns, returns, outcomes)


@lru_cache(maxsize=1 << 16)
def _match(player: str, stations: Stations, others: tuple[str, ...]) -> Match:
    return Match.of(
        [
            [player if seat in station else other for seat, other in enumerate(others)]
            for station in stations
        ]
    )

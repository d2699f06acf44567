"""Who sits where, and what an episode is worth to whom."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from arena.files import Record
from arena.rollout import Totals
from arena.tournament.batches import joint_return

CHUNK_SEEDS = 50_000


def chunked(seeds: range) -> Iterator[range]:
    """`seeds` in parts whose episodes take little memory."""
    return (seeds[start : start + CHUNK_SEEDS] for start in range(0, len(seeds), CHUNK_SEEDS))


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


Stations = tuple[tuple[int, ...], ...]
Fetch = Callable[[Match, range], Totals]


class Boards(NamedTuple):
    """A match over B seeds, as the focal entrant saw it. All arrays are [B]."""

    match: Match
    totals: Totals
    seats: np.ndarray
    """The first seat that it held."""
    scores: np.ndarray
    returns: np.ndarray
    outcomes: np.ndarray
    """1 if its side won, 0.5 for a draw, otherwise 0."""


class Seating(Record):
    """The contest for one leaderboard. Players go by key, in an order that their content fixes."""

    role: str
    stations: Stations
    """The seats that a focal entrant holds. They rotate with the seed; a duel plays both."""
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
    soloists: tuple[str, ...]
    """The players that fit every contested seat, and so have a self-play score."""

    @property
    def players(self) -> list[str]:
        return list(dict.fromkeys(self.entrants.values()))

    def partners(self, player: str) -> tuple[str, ...]:
        """The panel, and then `player` itself if only that would give its self-play score."""
        alone = player in self.soloists and player not in self.panel
        return (*self.panel, player) if alone else self.panel

    def pairings(self, player: str, partner: str) -> list[tuple[Match, Stations]]:
        """The matches that two players meet in, each with the stations that `player` takes."""
        others = tuple(self.scripted.get(seat, partner) for seat in range(len(self.sides)))
        turns = [(station,) for station in self.stations] if self.duel else [self.stations]
        return [(_match(player, stations, others), stations) for stations in turns]

    def matches(self, player: str) -> list[Match]:
        """Everything that `player` must play on a seed."""
        return [
            match for other in self.partners(player) for match, _ in self.pairings(player, other)
        ]

    def boards(self, fetch: Fetch, player: str, partner: str, seeds: range) -> list[Boards]:
        """How two players fared: one entry, or in a duel one for each side."""
        found = []
        for match, stations in self.pairings(player, partner):
            totals = fetch(match, seeds)
            returns, seats = np.empty(len(seeds)), np.empty(len(seeds), np.int16)
            outcomes = totals.outcomes.copy()
            for turn, station in enumerate(stations):
                rows = slice((turn - seeds.start) % len(stations), None, len(stations))
                returns[rows] = joint_return(totals.returns[rows], station, self.common_reward)
                seats[rows] = station[0]
                if self.sides[station[0]] != 0:
                    outcomes[rows] = 1 - outcomes[rows]
            scores = outcomes if self.duel and self.has_outcome else returns
            found.append(Boards(match, totals, seats, scores, returns, outcomes))
        return found

    def cell(
        self,
        fetch: Fetch,
        player: str,
        partner: str,
        seeds: range,
        measure: Callable[[Boards], np.ndarray] = attrgetter("scores"),
    ) -> np.ndarray:
        """[B]: the score of `player` with one partner on each seed, in a duel over both sides."""
        values = np.empty(len(seeds))
        for part in chunked(seeds):
            sides = [measure(boards) for boards in self.boards(fetch, player, partner, part)]
            values[part.start - seeds.start : part.stop - seeds.start] = sum(sides) / len(sides)
        return values

    def scores(self, fetch: Fetch, player: str, seeds: range) -> np.ndarray:
        """[B]: the score of `player` on each seed, averaged over the panel."""
        return np.concatenate(
            [
                sum(self.cell(fetch, player, partner, part) for partner in self.panel)
                / len(self.panel)
                for part in chunked(seeds)
            ]
        )


@lru_cache(maxsize=1 << 16)
def _match(player: str, stations: Stations, others: tuple[str, ...]) -> Match:
    return Match.of(
        [
            [player if seat in station else other for seat, other in enumerate(others)]
            for station in stations
        ]
    )

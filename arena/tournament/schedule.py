"""Which episodes a leaderboard rests on.

A round is one board with each partner of that round, and a board is a seed and a partner. The
boards are the same for every entrant. Everything here follows from the `Sampling` and from how many
rounds each entrant played, so stored results need no list of their episodes.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from arena import noise
from arena.files import Record
from arena.tournament.pairings import DRAWN, MatchEpisodes, Seating, Stations, number_of
from arena.tournament.stats.strangers import Panel, coefficients, draw

FULL_PANEL = 16
"""Up to this many players, each is a partner in every round. Past it, partners are drawn."""
DRAWN_PANEL = 8
LANES = 4
SHORTEST_RUN = 16
CHUNK_ROUNDS = 50_000
CHUNK_BOARDS = 1_000_000
"""Rounds are worked through in parts no larger than these, which take little memory."""

Basis = Literal["strangers", "everyone", "panel"]


class SampledPlayer(Record):
    """One player's part in the sampling."""

    behaviour: int
    """Near-copies share one. They count from 0."""
    group: str | None = None
    """That of its behaviour."""
    ticket: int
    """Made from its content. It decides its lane, and the rounds that it is drawn for."""
    partner_weight: float
    entrant_weight: float
    """Its weight among the entrants, as a stand-in."""


class Sampling(Record):
    basis: Basis
    """Whom an entrant is scored with: `strangers`; `everyone`, itself included, in a field with too
    few strangers; or a fixed `panel`."""
    members: dict[str, SampledPlayer]
    """By key: the entrants, and then the other partners."""
    lanes: int = 1
    """Each round has this many seeds, and a partner plays on that of its own lane. The same
    episodes then cover more seeds."""
    first_look: int | None = None
    """The rounds in which everyone meets everyone, and itself. None: all."""

    @classmethod
    def of_panel(cls, seating: Seating) -> "Sampling":
        """Every member of the panel weighs the same."""
        entrants, panel = seating.players, seating.panel
        members = {
            key: SampledPlayer(
                behaviour=index,
                ticket=0,
                partner_weight=(key in panel) / len(panel),
                entrant_weight=(index < len(entrants)) / len(entrants),
            )
            for index, key in enumerate(dict.fromkeys([*entrants, *panel]))
        }
        return cls(basis="panel", members=members)


class Stretch(NamedTuple):
    """R consecutive rounds, and what M entrants play in them."""

    rounds: range
    active: np.ndarray
    """The entrants that are scored in these rounds. Others may play as their stand-ins."""
    partners: Panel
    stand_ins: Panel
    needed: np.ndarray
    """bool [M, R or 1, S]: which boards each entrant plays."""
    self_play: bool


class Boards(NamedTuple):
    """B boards of one entrant, and their episodes: one each, or in a duel one from each side."""

    partners: np.ndarray
    """int64 [B]: indices of `Schedule.keys`."""
    rows: np.ndarray
    slots: np.ndarray
    """Where each lies in its stretch. Self-play that is no board of the round has the slot -1."""
    episodes: list[tuple[MatchEpisodes, Stations]]


class Schedule:
    def __init__(self, seating: Seating, sampling: Sampling, first_seed: int) -> None:
        self.seating, self.sampling, self._first_seed = seating, sampling, first_seed
        self.keys, self.size = list(sampling.members), len(seating.players)
        members, soloists = sampling.members.values(), set(seating.soloists)
        self.behaviours = np.array([member.behaviour for member in members])
        self.partner_weights = np.array([member.partner_weight for member in members])
        self.entrant_weights = np.array([member.entrant_weight for member in members])
        labels = {each.behaviour: repr(each.group or each.behaviour) for each in members}
        self.groups = np.unique([*map(labels.get, sorted(labels))], return_inverse=True)[1]
        self.soloists = np.array([key in soloists for key in self.keys[: self.size]])
        self._tickets = np.array([member.ticket for member in members], np.uint64)
        self._numbers = np.array([number_of(key) for key in self.keys])
        self.drawn = sampling.basis != "panel" and len(seating.panel) > FULL_PANEL

    @cached_property
    def strangers(self) -> np.ndarray:
        """bool [M, P]: whether an entrant and a player are different behaviours."""
        return self.behaviours[: self.size, None] != self.behaviours

    def seeds(self, rounds: np.ndarray, partners: np.ndarray) -> np.ndarray:
        """Lanes take turns with runs of seeds, which double in length so that blocks are few."""
        lanes = self.sampling.lanes
        start = np.where(rounds < SHORTEST_RUN, 0, 2 ** np.log2(rounds.clip(1)).astype(np.int64))
        lane = (self._tickets[partners] % np.uint64(lanes)).astype(np.int64)
        return self._first_seed + rounds + (lanes - 1) * start + lane * start.clip(SHORTEST_RUN)

    def _panel(self, weights: np.ndarray, rounds: range) -> Panel:
        players = np.flatnonzero(weights)
        pool = Panel(players[None], self.behaviours[players][None], weights[players][None])
        if self.sampling.basis == "panel" or len(players) <= FULL_PANEL:
            return pool
        keys = noise.seat_keys(np.array(rounds) + self._first_seed, 1, -1)  # a step that none has
        lots = noise.uniforms((keys[:, None] ^ self._tickets[players]).ravel(), 2)
        return draw(pool, DRAWN_PANEL, lots.reshape(len(rounds), -1, 2))

    def stretches(self, active: np.ndarray, start: int, stop: int) -> Iterator[Stretch]:
        """The rounds from `start` up to `stop`, in parts, for the entrants that are `active`."""
        width = DRAWN_PANEL if self.drawn else len(self.seating.panel)
        step = max(min(CHUNK_ROUNDS, CHUNK_BOARDS // (len(self.keys) * width)), 1)
        first_look = self.sampling.first_look or stop
        for first in range(start, stop, step):
            rounds = range(first, min(first + step, stop))
            partners = self._panel(self.partner_weights, rounds)
            stand_ins = self._panel(self.entrant_weights, rounds)
            needed = np.zeros((self.size, *partners.players.shape), bool)
            needed[active] = True
            if not (whole := start < first_look):
                needed = self._needed(needed, active, partners, stand_ins)
            yield Stretch(rounds, active, partners, stand_ins, needed, whole)

    def history(self, rounds: Sequence[int]) -> list[Stretch]:
        """All that was played, given each entrant's `rounds`."""
        edges = sorted({0, *rounds, self.sampling.first_look or 0})
        return [
            stretch
            for start, stop in pairwise(edges)
            for stretch in self.stretches(np.flatnonzero(np.array(rounds) >= stop), start, stop)
        ]

    def _needed(
        self, needed: np.ndarray, active: np.ndarray, partners: Panel, stand_ins: Panel
    ) -> np.ndarray:
        """From all the `active` entrants' boards to those that their differences depend on."""
        if self.sampling.basis == "strangers":
            needed &= self.strangers[:, partners.players]
            weights = (
                coefficients(behaviour, self.groups, partners, stand_ins)[1]
                for behaviour in np.unique(self.behaviours[active])
            )
            usual = next(weights)
            varies = self.drawn or self.size > FULL_PANEL
            # A board that weighs the same for all cancels, and its mean so far can take its place.
            matters = np.abs(usual) * varies > 1e-12
            for own in weights:
                matters |= np.abs(own - usual) > 1e-12
            needed = np.broadcast_to(needed, (self.size, *matters[:, 0].shape)).copy()
            rows, stand_in, slots = matters.nonzero()
            standing_in = np.broadcast_to(stand_ins.players, matters.shape[:2])
            needed[standing_in[rows, stand_in], rows, slots] = True
        if self.seating.duel and not self.drawn:  # a battle counts for both, so cells add up
            (slots,) = np.nonzero(partners.players[0] < self.size)
            both = np.ix_(partners.players[0, slots], np.arange(1), slots)
            needed[both] |= needed[both].transpose()
        return needed

    def boards(self, stretch: Stretch, entrant: int) -> Iterator[Boards]:
        """What `entrant` plays: one part for each partner, or one for all that are drawn."""
        shape = len(stretch.rounds), stretch.needed.shape[2]
        players = np.broadcast_to(stretch.partners.players, shape)
        needed, itself = np.broadcast_to(stretch.needed[entrant], shape), players == entrant
        if self.drawn:
            rows, slots = (needed & ~itself).nonzero()
            parts = [(DRAWN, rows, slots)]
        else:
            parts = [
                (
                    self.keys[player],
                    rows := np.flatnonzero(needed[:, slot]),
                    np.full_like(rows, slot),
                )
                for slot, player in enumerate(players[0])
                if player != entrant
            ]
        slots = np.where((needed & itself).any(axis=1), itself.argmax(axis=1), -1)
        alone = stretch.self_play and self.soloists[entrant] and entrant in stretch.active
        rows = np.flatnonzero((slots >= 0) | alone)
        parts.insert(
            max(slots[0], 0) if itself.any() else len(parts),
            (self.keys[entrant], rows, slots[rows]),
        )
        for key, own, places in parts:
            if len(own):
                partners = np.where(places < 0, entrant, players[own, places])
                seeds = self.seeds(own + stretch.rounds.start, partners)
                drawn = self._numbers[partners] if key == DRAWN else None
                pairings = self.seating.pairings(self.keys[entrant], key)
                episodes = [
                    (MatchEpisodes(match, seeds, drawn), seats) for match, seats in pairings
                ]
                yield Boards(partners, own, places, episodes)

    def episodes(self, stretch: Stretch) -> list[MatchEpisodes]:
        """All that a stretch takes. Those of a duel count for two entrants, and are listed once."""
        by_match = {
            episodes.match: episodes
            for entrant in self.playing(stretch)
            for boards in self.boards(stretch, entrant)
            for episodes, _ in boards.episodes
        }
        return list(by_match.values())

    def cost(self, active: np.ndarray, start: int, stop: int) -> int:
        """How many episodes the rounds from `start` up to `stop` take."""
        stretches = self.stretches(active, start, stop)
        return sum(len(each.seeds) for stretch in stretches for each in self.episodes(stretch))

    @staticmethod
    def playing(stretch: Stretch) -> list[int]:
        return np.flatnonzero(stretch.needed.any(axis=(1, 2))).tolist()

    def distinct_seeds(self, stretch: Stretch) -> np.ndarray:
        """[active]: on how many seeds each entrant meets the partners that it is scored with."""
        players = stretch.partners.players
        counted = np.ones((len(stretch.active), *players.shape), bool)
        if self.sampling.basis == "strangers":
            counted = self.strangers[stretch.active][:, players]
        lanes = self._tickets[players] % np.uint64(self.sampling.lanes)
        met = sum((counted & (lanes == lane)).any(axis=2) for lane in range(self.sampling.lanes))
        return np.sum(met, axis=1) * (len(stretch.rounds) // len(players))

"""Units of work. They are the same in this process, in another, and on a cluster."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import numpy as np
from llvmlite.binding import get_host_cpu_name

from arena.accuracy import WANTED, Accuracy, AccuracyMeter
from arena.envs.base import BatchEnv
from arena.policies.base import Policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.rollout import Totals, rollout
from arena.scenario import Scenario
from arena.tournament.batches import NamedOnFailure, checked_tally
from arena.tournament.pairings import DRAWN, MatchEpisodes, Seating, number_of
from arena.tournament.store import Block

OPEN_FILES = 48
DRAWN_AT_ONCE = 32
"""Partners in one job. With the entrants that they meet there, all their files stay open."""
SMALLEST_SHARE = 128
"""Episodes. Splitting work finer than this for the sake of idle workers gains nothing."""

_GLOBAL_GENERATORS = threading.Lock()
"""Outside environments may draw from `np.random`, so only one can run at a time in a process."""


class Participants(NamedTuple):
    scenario: Scenario
    policies: dict[str, Policy]


class JobContext:
    """What a worker is sent once: each game's scenario and policies."""

    def __init__(self, games: dict[str, Participants]) -> None:
        self.games = games
        self._envs: dict[tuple[int, str], BatchEnv] = {}
        self._open: list[OnnxPolicy] = []

    def __reduce__(self) -> tuple[type, tuple[dict[str, Participants]]]:
        return JobContext, (self.games,)  # a worker makes environments of its own

    @contextmanager
    def env(self, game: str) -> Iterator[BatchEnv]:
        """An environment for this thread alone. A cluster's worker may have several."""
        key = threading.get_ident(), game
        if key not in self._envs:
            with _GLOBAL_GENERATORS:
                self._envs[key] = self.games[game].scenario.make_env()
        with _GLOBAL_GENERATORS if self._envs[key].is_adapter else nullcontext():
            yield self._envs[key]

    def policies(self, game: str, keys: Sequence[str]) -> list[Policy]:
        """The policies for a job. Files that have long been idle free their memory."""
        policies = [self.games[game].policies[key] for key in keys]
        alone = all(thread == threading.get_ident() for thread, _ in list(self._envs))
        if alone:  # or another thread might be running one
            files = [policy for policy in policies if isinstance(policy, OnnxPolicy)]
            self._open = [policy for policy in self._open if policy not in files] + files
            while len(self._open) > max(OPEN_FILES, len(files)):
                self._open.pop(0).close()
        return [NamedOnFailure(policy) for policy in policies]


@cache
def platform() -> str:
    """Episodes repeat bit for bit wherever this is the same."""
    return f"{get_host_cpu_name()}, onnxruntime {version('onnxruntime')}"


@dataclass(frozen=True)
class PlayJob:
    """Several matches in one batch, so that each network is called once a step for them all."""

    game: str
    pieces: list[MatchEpisodes]

    def __call__(self, context: JobContext) -> list[Block]:
        batch = np.concatenate([piece.seeds for piece in self.pieces])
        numbers, lineups = np.unique(
            np.concatenate([*map(_lineups, self.pieces)]), return_inverse=True
        )
        keys = {number_of(key): key for key in context.games[self.game].policies}
        policies = context.policies(self.game, [keys[number] for number in numbers.tolist()])
        with context.env(self.game) as env:
            steps = rollout(env, policies, lineups.reshape(len(batch), -1), batch)
            totals = checked_tally(steps, batch)

        blocks, first = [], 0
        for piece in self.pieces:
            own = Totals._make(part[first : first + len(piece.seeds)] for part in totals)
            blocks.append(Block(self.game, piece, own, platform()))
            first += len(piece.seeds)
        return blocks


def _lineups(episodes: MatchEpisodes) -> np.ndarray:
    """int64 [B, N]: the `number_of` the key in each seat."""
    match, seeds, drawn = episodes
    numbers = np.array([number_of(key) for key in match.players])[match.lineups(seeds)]
    return (
        numbers if drawn is None else np.where(numbers == number_of(DRAWN), drawn[:, None], numbers)
    )


def in_playing_order(pieces: Sequence[MatchEpisodes]) -> list[MatchEpisodes]:
    """Sort episodes with drawn partners into bands, so that a job calls few networks."""
    ordered = [piece for piece in pieces if piece.drawn is None and len(piece.seeds)]
    drawn = [(piece, piece.drawn) for piece in pieces if piece.drawn is not None]
    if drawn:
        edges = np.unique(np.concatenate([partners for _, partners in drawn]))[::DRAWN_AT_ONCE]
        bands = [(piece, edges.searchsorted(partners, "right")) for piece, partners in drawn]
        parts = (piece.take(own == band + 1) for band in range(len(edges)) for piece, own in bands)
        ordered += [part for part in parts if len(part.seeds)]
    return ordered


def pack(game: str, pieces: Sequence[MatchEpisodes], batch: int, workers: int) -> Iterator[PlayJob]:
    """Cut `pieces` into equal jobs of at most `batch` episodes, as many for each worker.

    Neighbouring pieces should share a player, which then gets all their rows in one call.
    """
    if not (total := sum(len(piece.seeds) for piece in pieces)):
        return
    jobs = -(-total // (batch * workers)) * workers
    size = min(batch, max(-(-total // jobs), SMALLEST_SHARE))
    held: list[MatchEpisodes] = []
    room = size
    for piece in pieces:
        while len(piece.seeds):
            held.append(piece.take(slice(room)))
            piece, room = piece.take(slice(room, None)), room - len(held[-1].seeds)
            if not room:
                yield PlayJob(game, held)
                held, room = [], size
    if held:
        yield PlayJob(game, held)


@dataclass(frozen=True)
class PredictionJob:
    """Test what `player` predicts of `partner`, in the first seats that it takes beside it."""

    game: str
    seating: Seating
    player: str
    partner: str
    seeds: range
    batch: int

    def __call__(self, context: JobContext) -> tuple[str, str, Accuracy | None]:
        scenario, everyone = context.games[self.game]
        (match, stations), *_ = self.seating.pairings(self.player, self.partner)
        policies = context.policies(self.game, match.players)
        player = everyone[self.player]
        meter = AccuracyMeter(scenario.spec, player.name, player.card.predictions)
        held = scenario.spec.station_masks(stations)
        contested = ~np.isin(range(held.shape[1]), list(self.seating.scripted))
        for first in range(0, len(self.seeds), self.batch):
            seeds = np.array(self.seeds[first : first + self.batch])
            lineups, observers = match.lineups(seeds), held[seeds % len(held)]
            # In a duel a policy predicts its own side, and perhaps the enemy too.
            targets = np.ones_like(observers) if self.seating.duel else contested & ~observers
            with context.env(self.game) as env:
                steps = rollout(env, policies, lineups, seeds, WANTED)
                checked_tally(meter.watch(steps, observers, targets), seeds)
        return self.player, self.partner, meter.result()

"""Playing one scenario's seatings to the end, and summing them up."""

import time
from collections.abc import Iterable
from functools import partial
from itertools import product

import numpy as np
from rich.progress import Progress

from arena.accuracy import Accuracy, predicts
from arena.errors import ArenaError
from arena.execution.scheduler import Scheduler
from arena.terminal import printable
from arena.tournament import notes
from arena.tournament.jobs import Predict, pack
from arena.tournament.pairings import Match, Seating, chunked
from arena.tournament.roster import PANEL_SIZE, Roster
from arena.tournament.settings import Settings
from arena.tournament.stats.intervals import (
    DEFAULT_BUDGET_SEEDS,
    FIRST_LOOK,
    RISK,
    default_tolerance,
    race,
)
from arena.tournament.stats.leaderboard import analyse, names_by_key
from arena.tournament.store import Block, Store
from arena.tournament.summary import Leaderboard, Prediction, ScenarioSummary

ACCURACY_SEEDS = 128


def _needs(matches: Iterable[list[Match]], seeds: Iterable[int]) -> dict[Match, int]:
    """How many seeds of each match are needed if each player plays its `matches` on `seeds`."""
    needs: dict[Match, int] = {}
    for own, count in zip(matches, seeds, strict=True):
        needs |= {match: max(needs.get(match, 0), int(count)) for match in own}
    return needs


def check_budget(roster: Roster, settings: Settings) -> None:
    if settings.budget is None:
        return
    counts = [
        len({match for player in seating.players for match in seating.matches(player)})
        for seating in roster.seatings
    ]
    if settings.budget < (least := FIRST_LOOK * max(counts) * len(counts)):
        raise ArenaError(
            f"A budget of {settings.budget:,} episodes is too small for {roster.scenario.name!r}: "
            f"the first {FIRST_LOOK} seeds need {least:,}. Raise it, or fix the number of seeds."
        )


class ScenarioRunner:
    """Sees to it that each episode that a seating needs is in the store."""

    def __init__(
        self,
        roster: Roster,
        settings: Settings,
        store: Store,
        scheduler: Scheduler,
        bar: Progress,
        batch: int,
    ) -> None:
        self._roster, self._settings, self._store, self._scheduler = (
            roster,
            settings,
            store,
            scheduler,
        )
        self._bar, self._batch = bar, batch
        self._task = bar.add_task(printable(roster.scenario.name), total=None)
        self._game = roster.game
        self._fetch = partial(store.read, self._game)
        self._used: dict[Match, int] = {}
        self._planned = 0
        self.new_episodes = self.new_env_steps = 0
        self.play_seconds = self.rating_seconds = 0.0

    def run(self) -> ScenarioSummary:
        boards = [self._leaderboard(seating) for seating in self._roster.seatings]
        scenario, steps, platforms = self._roster.scenario, 0, set[str]()
        for match, count in self._used.items():
            seeds = self._seeds(0, count)
            steps += sum(int(self._fetch(match, part).lengths.sum()) for part in chunked(seeds))
            platforms |= self._store.platforms(self._game, match, seeds)
        self._show(f"{self.new_episodes:,} episodes played")
        self._bar.update(self._task, total=1, completed=1)
        seats = scenario.spec.seats
        return ScenarioSummary(
            name=scenario.name,
            scenario=scenario.to_dict(),
            engine=scenario.engine,
            fingerprint=scenario.fingerprint,
            game=self._game,
            team_seats=tuple(np.flatnonzero([not seat.scripted for seat in seats]).tolist()),
            players=sorted(self._roster.players.values(), key=lambda player: player.name),
            leaderboards=boards,
            episodes=sum(self._used.values()),
            env_steps=steps,
            platforms=sorted(platforms),
            notes=self._notes(boards, platforms),
        )

    def _seeds(self, start: int, stop: int) -> range:
        return range(self._settings.seed + start, self._settings.seed + stop)

    def _show(self, text: str) -> None:
        self._bar.update(self._task, description=printable(f"{self._roster.scenario.name}: {text}"))

    def _leaderboard(self, seating: Seating) -> Leaderboard:
        keys, settings = seating.players, self._settings
        matches = [seating.matches(key) for key in keys]
        if settings.budget is None:
            budget = DEFAULT_BUDGET_SEEDS * len({match for own in matches for match in own})
        else:
            budget = settings.budget // len(self._roster.seatings)

        def ensure(players: np.ndarray, start: int, stop: int) -> None:
            waiting = "" if self._scheduler.capacity() else ", waiting for workers"
            self._show(f"{len(players)} of {len(keys)} entrants play to {stop:,} seeds{waiting}")
            needed = dict.fromkeys(match for player in players for match in matches[player])
            self._play(needed, self._seeds(start, stop))

        def play(players: np.ndarray, start: int, stop: int) -> list[np.ndarray]:
            ensure(players, start, stop)
            return [
                seating.scores(self._fetch, keys[player], self._seeds(start, stop))
                for player in players
            ]

        started, played_before = time.perf_counter(), self.play_seconds
        if (tolerance := settings.tolerance) is None:
            ensure(np.arange(len(keys)), 0, settings.seeds or FIRST_LOOK)
            first = self._seeds(0, min(settings.seeds or FIRST_LOOK, FIRST_LOOK))
            tolerance = default_tolerance(
                boards.scores
                for key, partner in product(keys[:PANEL_SIZE], seating.panel)
                for boards in seating.boards(self._fetch, key, partner, first)
            )
        evidence = race(
            len(keys),
            play,
            tolerance,
            seeds=settings.seeds,
            affordable=lambda seeds: sum(_needs(matches, seeds).values()) <= budget,
            risk=RISK / len(self._roster.seatings),
        )
        for match, count in _needs(matches, map(len, evidence.scores)).items():
            self._used[match] = max(self._used.get(match, 0), count)
        board = analyse(seating, evidence, self._fetch, settings.seed, self._roster.players)
        self.rating_seconds += time.perf_counter() - started - (self.play_seconds - played_before)
        if settings.accuracy:
            return board.model_copy(update={"predictions": self._predictions(seating)})
        return board

    def _play(self, matches: Iterable[Match], seeds: range) -> None:
        started = time.perf_counter()
        pieces = [
            (match, gap)
            for match in matches
            for gap in self._store.missing(self._game, match, seeds)
        ]
        self._planned += sum(len(gap) for _, gap in pieces)
        self._bar.update(self._task, total=self._planned)
        try:
            jobs = pack(self._game, pieces, self._batch, max(self._scheduler.capacity(), 1))
            self._scheduler.run(jobs, self._keep)
        finally:
            self._store.commit()
        self.play_seconds += time.perf_counter() - started

    def _keep(self, blocks: list[Block]) -> None:
        self._store.add(blocks)
        self.new_episodes += sum(len(block.seeds) for block in blocks)
        self.new_env_steps += sum(int(block.totals.lengths.sum()) for block in blocks)
        self._bar.update(self._task, completed=self.new_episodes)

    def _predictions(self, seating: Seating) -> list[Prediction]:
        """Replay the first seeds with the explanatory outputs that ranking does not pay for."""
        self._show("testing predictions")
        seeds = self._seeds(0, min(self._settings.seeds or ACCURACY_SEEDS, ACCURACY_SEEDS))
        jobs = [
            Predict(self._game, seating, key, partner, seeds, self._batch)
            for key in seating.players
            if predicts(self._roster.policies[key])
            for partner in seating.partners(key)
        ]
        measured: list[tuple[str, str, Accuracy | None]] = []
        self._scheduler.run(jobs, measured.append)
        called = names_by_key(self._roster.players)
        predictions = [
            Prediction(entrant=called[key], partner=called[partner], **dict(accuracy))
            for key, partner, accuracy in measured
            if accuracy
        ]
        return sorted(predictions, key=lambda each: (each.entrant, each.partner))

    def _notes(self, boards: list[Leaderboard], platforms: set[str]) -> list[str]:
        players, repeating = self._roster.players, set()
        for board in boards:
            for row in board.standings:
                if (key := players[row.name].key) in board.seating.soloists:
                    ((match, _), *_) = board.seating.pairings(key, key)
                    alone = self._fetch(match, self._seeds(0, min(row.seeds, FIRST_LOOK)))
                    if notes.repeats_one_battle(
                        self._roster.scenario, players[row.name].greedy, alone
                    ):
                        repeating.add(row.name)
        concerned = {
            notes.OTHER_RULES: {name for name, player in players.items() if player.other_rules},
            notes.MUTE: {row.name for board in boards for row in board.standings if row.mute},
            notes.REPEATED_BATTLE: repeating,
            notes.MIXED_PLATFORMS: platforms if len(platforms) > 1 else set(),
        }
        return [
            note.format(names=", ".join(sorted(names)))
            for note, names in concerned.items()
            if names
        ]

"""Playing one scenario's leaderboards to the end, and summing them up."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import islice

import numpy as np
from rich.progress import Progress

from arena.accuracy import Accuracy, predicts
from arena.errors import ArenaError
from arena.execution.scheduler import Scheduler
from arena.rollout import Totals
from arena.terminal import printable
from arena.tournament import notes
from arena.tournament.jobs import PredictionJob, in_playing_order, pack
from arena.tournament.leaderboard import make_leaderboard
from arena.tournament.pairings import Match, MatchEpisodes, Seating
from arena.tournament.roster import Roster
from arena.tournament.schedule import FULL_PANEL, LANES, Sampling, Schedule, Stretch
from arena.tournament.scoring import Scoresheet
from arena.tournament.settings import Settings
from arena.tournament.stats.intervals import (
    DEFAULT_BUDGET_ROUNDS,
    FIRST_LOOK,
    RISK,
    look_rounds,
    race,
)
from arena.tournament.store import Block, Store
from arena.tournament.summary import Leaderboard, Prediction, ScenarioSummary, names_by_key

ACCURACY_SEEDS = 128
FEWEST_SEEDS = 256
"""No return is judged on fewer. An event of 2% is missed by this many once in 176 tournaments."""


def _fewest_seeds(schedule: Schedule) -> int:
    """Outcomes lie between 0 and 1, so no rare one can outweigh the rest."""
    return FIRST_LOOK if schedule.seating.scores_outcomes or schedule.size == 1 else FEWEST_SEEDS


def make_schedules(roster: Roster, settings: Settings) -> list[Schedule]:
    """One for each leaderboard. Raises `ArenaError` if the budget cannot pay for a first look."""
    return [_schedule(roster, *each, settings) for each in roster.leaderboards]


def _schedule(roster: Roster, seating: Seating, sampling: Sampling, settings: Settings) -> Schedule:
    if settings.seeds:
        return Schedule(seating, sampling, settings.seed)
    # With sides, an episode counts for both players only if they share their seeds.
    few = sampling.basis == "panel" and len(seating.panel) < LANES
    sampling = sampling.model_copy(update={"lanes": 1 if seating.adversarial or few else LANES})
    schedule, count = Schedule(seating, sampling, settings.seed), len(roster.leaderboards)
    everyone, first_look = np.arange(schedule.size), 0
    for rounds in look_rounds().tolist():
        if (
            settings.budget
            and (least := schedule.cost(everyone, 0, rounds) * count) > settings.budget
        ):
            if first_look:
                break
            raise ArenaError(
                f"A budget of {settings.budget:,} episodes is too small for "
                f"{roster.scenario.name!r}: the first {FIRST_LOOK} rounds need {least:,}. "
                "Raise it, or fix the number of seeds."
            )
        first_look = rounds
        seeds = sum(map(schedule.distinct_seeds, schedule.stretches(everyone, 0, rounds)))
        if np.min(seeds) >= _fewest_seeds(schedule):
            break
    return Schedule(seating, sampling.model_copy(update={"first_look": first_look}), settings.seed)


class ScenarioRunner:
    """Plays those of a scenario's episodes that the store lacks, and scores them all."""

    def __init__(
        self,
        roster: Roster,
        settings: Settings,
        store: Store,
        scheduler: Scheduler,
        bar: Progress,
        batch: int,
    ) -> None:
        self._roster, self._settings, self._store = roster, settings, store
        self._scheduler, self._bar, self._batch = scheduler, bar, batch
        self._task = bar.add_task(printable(roster.scenario.name), total=None)
        self._counted: dict[Match, np.ndarray] = {}
        self._platforms: set[str] = set()
        self._planned = self._episodes = self._env_steps = 0
        self.new_episodes = self.new_env_steps = 0
        self.play_seconds = self.rating_seconds = 0.0

    def run(self, schedules: list[Schedule]) -> ScenarioSummary:
        boards = [self._leaderboard(schedule) for schedule in schedules]
        self._show(f"{self.new_episodes:,} episodes played")
        self._bar.update(self._task, total=1, completed=1)
        roster, scenario = self._roster, self._roster.scenario
        repeating = {name for schedule in schedules for name in self._repeating(schedule)}
        return ScenarioSummary(
            name=scenario.name,
            scenario=scenario.to_dict(),
            engine=scenario.engine,
            fingerprint=scenario.fingerprint,
            game=roster.game,
            team_seats=scenario.spec.open_seats,
            players=sorted(roster.players.values(), key=lambda player: player.name),
            leaderboards=boards,
            episodes=self._episodes,
            env_steps=self._env_steps,
            platforms=sorted(self._platforms),
            notes=notes.scenario_notes(roster.players, boards, repeating, self._platforms),
        )

    def _show(self, text: str) -> None:
        name = self._roster.scenario.name
        self._bar.update(self._task, description=printable(f"{name}: {text}"))

    def _leaderboard(self, schedule: Schedule) -> Leaderboard:
        started, played_before = time.perf_counter(), self.play_seconds
        settings, roster, count = self._settings, self._roster, len(self._roster.leaderboards)
        sheet, spent = Scoresheet(schedule, self._fetch), list[int]()
        first_look = schedule.sampling.first_look or FIRST_LOOK

        def play(active: np.ndarray, start: int, stop: int) -> list[np.ndarray]:
            waiting = "" if self._scheduler.capacity() else ", waiting for workers"
            self._show(f"{len(active)} of {schedule.size} entrants play to round {stop:,}{waiting}")
            scores = []
            spent.append(0)
            for stretch in schedule.stretches(active, start, stop):
                spent[-1] += self._play(schedule, stretch)
                scores.append(sheet.add(stretch))
            return list(np.concatenate(scores, axis=1))

        def affordable(active: np.ndarray, start: int, stop: int) -> bool:
            usual = spent[0] * DEFAULT_BUDGET_ROUNDS // first_look
            budget = settings.budget // count if settings.budget else usual
            return sum(spent) + schedule.cost(active, start, stop) <= budget

        evidence = race(
            schedule.size,
            play,
            sheet.tolerance if settings.tolerance is None else settings.tolerance,
            seeds=settings.seeds,
            first_look=first_look,
            affordable=affordable,
            risk=RISK / count,
        )
        if evidence.stop == "settled" and sheet.seeds.min() < _fewest_seeds(schedule):
            evidence.stop = "budget"  # which cut the first look short
        board = make_leaderboard(
            roster.scenario.name, sheet, evidence, roster.players, roster.best_responses
        )
        self.rating_seconds += time.perf_counter() - started - (self.play_seconds - played_before)
        if settings.accuracy:
            return board.model_copy(update={"predictions": self._predictions(schedule)})
        return board

    def _play(self, schedule: Schedule, stretch: Stretch) -> int:
        """See that the episodes of `stretch` are stored, and return how many they are."""
        started, game = time.perf_counter(), self._roster.game
        wanted = schedule.episodes(stretch)
        missing = in_playing_order([self._store.missing(game, each) for each in wanted])
        self._planned += sum(len(each.seeds) for each in missing)
        self._bar.update(self._task, total=self._planned)
        try:
            jobs = pack(game, missing, self._batch, max(self._scheduler.capacity(), 1))
            self._scheduler.run(jobs, self._keep)
        finally:
            self._store.commit()
        self.play_seconds += time.perf_counter() - started
        return sum(len(each.seeds) for each in wanted)

    def _keep(self, blocks: list[Block]) -> None:
        self._store.add(blocks)
        self.new_episodes += sum(len(block.episodes.seeds) for block in blocks)
        self.new_env_steps += sum(int(block.totals.lengths.sum()) for block in blocks)
        self._bar.update(self._task, completed=self.new_episodes)

    def _fetch(self, episodes: MatchEpisodes) -> Totals:
        """Read episodes, and count those that no entrant has been scored on yet."""
        totals = self._store.read(self._roster.game, episodes, self._platforms)
        lengths = totals.lengths
        if episodes.drawn is None:
            places = episodes.seeds - self._settings.seed
            counted = self._counted.get(episodes.match, np.zeros(0, bool))
            counted = np.append(counted, np.zeros(max(places[-1] + 1 - len(counted), 0), bool))
            lengths = lengths[~counted[places]]
            counted[places], self._counted[episodes.match] = True, counted
        self._episodes += len(lengths)
        self._env_steps += int(lengths.sum())
        return totals

    def _predictions(self, schedule: Schedule) -> list[Prediction]:
        """Replay the first seeds with the explanatory outputs that ranking does not pay for."""
        self._show("testing predictions")
        roster, seating, first = self._roster, schedule.seating, self._settings.seed
        seeds = range(first, first + min(self._settings.seeds or ACCURACY_SEEDS, ACCURACY_SEEDS))
        partners = list(islice(seating.panel, FULL_PANEL if schedule.drawn else None))
        jobs = [
            PredictionJob(roster.game, seating, key, partner, seeds, self._batch)
            for key in seating.players
            if predicts(roster.policies[key])
            for partner in dict.fromkeys(partners + [key] * (key in seating.soloists))
        ]
        measured: list[tuple[str, str, Accuracy | None]] = []
        self._scheduler.run(jobs, measured.append)
        called = names_by_key(roster.players.values())
        predictions = [
            Prediction(entrant=called[key], partner=called[partner], **dict(accuracy))
            for key, partner, accuracy in measured
            if accuracy
        ]
        return sorted(predictions, key=lambda each: (each.entrant, each.partner))

    def _repeating(self, schedule: Schedule) -> Iterator[str]:
        """The entrants that fight nearly the same battle on every seed."""
        roster, seating = self._roster, schedule.seating
        rounds = np.arange(min(self._settings.seeds or FIRST_LOOK, FIRST_LOOK))
        read = partial(self._store.read, roster.game)
        for name, key in seating.entrants.items() if roster.scenario.rules.fixed_start else ():
            if key in seating.soloists:
                seeds = schedule.seeds(rounds, np.full_like(rounds, schedule.keys.index(key)))
                alone = read(MatchEpisodes(seating.pairings(key, key)[0][0], seeds))
                if notes.repeats_one_battle(roster.scenario, roster.players[name].greedy, alone):
                    yield name

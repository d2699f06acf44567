"""From a stretch's episodes to each entrant's score in each round, and to the cross-play cells."""

from collections.abc import Callable

import numpy as np

from arena.rollout import Totals
from arena.tournament.pairings import MatchEpisodes, Scored
from arena.tournament.schedule import Boards, Schedule, Stretch
from arena.tournament.stats.cells import SCORE, Cells
from arena.tournament.stats.intervals import default_tolerance
from arena.tournament.stats.strangers import coefficients

SAMPLE_ROUNDS = 512
"""Histograms and board-by-board comparisons use at most this many of the first rounds."""

Fetch = Callable[[MatchEpisodes], Totals]


def _measures(sides: list[Scored]) -> np.ndarray:
    """[MEASURES, B], in a duel averaged over both sides."""
    each = [(own.scores, own.returns, own.outcomes == 1, own.outcomes == 0.5) for own in sides]
    return np.mean(each, axis=0)


class Scoresheet:
    """Takes in one leaderboard's episodes, each once, and keeps what its figures need."""

    def __init__(self, schedule: Schedule, fetch: Fetch) -> None:
        self.schedule, self._fetch = schedule, fetch
        self.cells = Cells(schedule.size, len(schedule.keys))
        self.seeds = np.zeros(schedule.size, np.int64)
        """On how many different seeds each entrant was scored."""
        self.sample = np.empty((schedule.size, 0, 0), np.float32)
        """[M, boards, sides]: single episodes' scores, NaN where they do not count."""
        self._variance = 0.0
        self._tolerance = 0.0

    def add(self, stretch: Stretch) -> np.ndarray:
        """[active, R]: the scores in the rounds of `stretch`, whose episodes must be stored."""
        schedule, players = self.schedule, stretch.partners.players
        sides = len(schedule.seating.stations) if schedule.seating.duel else 1
        shape = (schedule.size, len(stretch.rounds), players.shape[1], sides)
        episodes = np.empty(shape)
        episodes[:] = np.nan_to_num(self.cells.mean()[:, players, None])
        for entrant in schedule.playing(stretch):
            for boards in schedule.boards(stretch, entrant):
                scores, real = self._read(entrant, boards), boards.slots >= 0
                episodes[entrant, boards.rows[real], boards.slots[real]] = scores[real]

        weights = stretch.partners.weights * (len(stretch.rounds) // len(players))
        weighed = np.bincount(players.ravel(), weights.ravel(), len(schedule.keys))
        self.cells.weights[stretch.active] += weighed
        self.seeds[stretch.active] += schedule.distinct_seeds(stretch)
        if not stretch.rounds.start:
            self._keep_sample(episodes[:, :SAMPLE_ROUNDS], players[:SAMPLE_ROUNDS])
        if not self._variance:
            self._variance = float(episodes[stretch.active].var(axis=1).mean())
        return self._round_scores(stretch, episodes.mean(axis=-1))

    def _read(self, entrant: int, boards: Boards) -> np.ndarray:
        """[B, sides]: the scores on `boards`, which are added to the cells."""
        seating = self.schedule.seating
        played = [(self._fetch(each), each.seeds, seats) for each, seats in boards.episodes]
        sides = [seating.score(*each) for each in played]
        self.cells.add(entrant, boards.partners, _measures(sides))
        if seating.duel and boards.episodes[0][0].drawn is not None:
            # The opponent was not drawn to play these for itself, but opposite cells must agree.
            opposite = zip(played, played[::-1], strict=True)
            rival = [seating.score(*own[:2], other[2]) for own, other in opposite]
            self.cells.add(boards.partners, entrant, _measures(rival))
        return np.stack([own.scores for own in sides], axis=1)

    def _keep_sample(self, episodes: np.ndarray, players: np.ndarray) -> None:
        sample = episodes.astype(np.float32)
        if self.schedule.sampling.basis == "strangers":
            sample = np.where(self.schedule.strangers[:, players, None], sample, np.nan)
        self.sample = sample.reshape(len(sample), -1, sample.shape[-1])

    def _round_scores(self, stretch: Stretch, boards: np.ndarray) -> np.ndarray:
        """[active, R] from everyone's scores on the `boards` [M, R, S]."""
        if self.schedule.sampling.basis != "strangers":
            return (boards[stretch.active] * stretch.partners.weights).sum(axis=-1)
        stand_ins = boards[stretch.stand_ins.players, np.arange(boards.shape[1])[:, None]]
        behaviours = self.schedule.behaviours[stretch.active]
        scores = np.empty((len(behaviours), boards.shape[1]))
        for behaviour in np.unique(behaviours):
            own, others = coefficients(
                behaviour, self.schedule.groups, stretch.partners, stretch.stand_ins
            )
            rows = behaviours == behaviour
            scores[rows] = (boards[stretch.active[rows]] * own).sum(axis=-1)
            scores[rows] += (stand_ins * others).sum(axis=(1, 2))
        return scores

    def tolerance(self) -> float:
        """The default. It is 0 while all episodes score alike, as nothing then shows the scale."""
        if not self._tolerance and self.cells.variance():
            size = np.nanmax(np.abs(self.cells.mean(SCORE)))
            self._tolerance = default_tolerance(self._variance, size)
        return self._tolerance

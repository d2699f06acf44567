"""How a study's conditions play with strangers, from the tournament of all its runs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import hypot

import numpy as np

from arena.report.leaderboard import LeaderboardText
from arena.tournament.stats.intervals import margin
from arena_agents.studies.findings import CrossPlay, Estimate, estimate
from arena_agents.studies.grid import StudyRun

ALONE, OWN_KIND, STRANGERS = range(3)

Part = tuple[str, int]
"""A condition, and whom it plays with."""


def jackknife(statistic: Callable[[np.ndarray], float], seeds: np.ndarray) -> Estimate | None:
    """A statistic of the runs that a mask keeps, with an interval from leaving out each seed.

    A run is both an entrant and the others' partner, so their scores are not independent.
    """
    if np.isnan(whole := statistic(np.ones(len(seeds), bool))):
        return None
    parts = np.array([statistic(seeds != seed) for seed in np.unique(seeds)])
    if len(parts) < 2 or np.isnan(parts).any():
        return Estimate(mean=whole, margin=None)
    variance = (len(parts) - 1) ** 2 * parts.var(ddof=1)
    return Estimate(mean=whole, margin=float(margin(variance, len(parts))))


class _Scores:
    """Mean scores by pair of runs, and by episode."""

    def __init__(
        self, text: LeaderboardText, chunks: Iterable[np.ndarray], runs: Sequence[StudyRun]
    ) -> None:
        self._seeds = np.array([run.plan.seed for run in runs])
        self._conditions = names = np.array([run.condition for run in runs])
        # Runs of one seed start alike and train on the same episodes, so they are no strangers.
        strangers = self._seeds[:, None] != self._seeds
        own_kind = strangers & (names[:, None] == names)
        self._company = np.stack([np.eye(len(runs), dtype=bool), own_kind, strangers])

        keys = {player.name: player.key for player in text.contest.players}
        copies = defaultdict(list)
        for index, run in enumerate(runs):
            copies[keys[run.name]].append(index)
        episodes = text.board.standings[0].seeds
        self._by_pair = np.zeros((2, len(runs), len(runs)))
        self._by_episode: dict[Part, np.ndarray] = defaultdict(lambda: np.zeros((2, episodes)))
        for chunk in chunks:
            totals = np.stack([chunk["score"], np.ones(len(chunk))])
            for own in copies[keys[chunk["entrant"][0]]]:
                for other in copies[keys[chunk["partner"][0]]]:
                    self._by_pair[:, own, other] += totals.sum(axis=1)
                    for company in np.flatnonzero(self._company[:, own, other]).tolist():
                        self._by_episode[runs[own].condition, company][:, chunk["seed"]] += totals

    def _mean(self, part: Part, kept: np.ndarray) -> float:
        condition, company = part
        pairs = self._company[company] & kept & (kept & (self._conditions == condition))[:, None]
        total, count = self._by_pair[:, pairs].sum(axis=1)
        return total / count if count else np.nan

    def of(self, part: Part, less: Part | None = None) -> Estimate | None:
        """The interval allows for the luck of both the training seeds and the episodes.

        All runs play the same episodes, so leaving out a training seed cannot show the second.
        """
        signs = {part: 1} | ({less: -1} if less else {})
        over_seeds = jackknife(
            lambda kept: sum(sign * self._mean(each, kept) for each, sign in signs.items()),
            self._seeds,
        )
        if over_seeds is None or over_seeds.margin is None:
            return over_seeds
        means = [sign * np.divide(*self._by_episode[each]) for each, sign in signs.items()]
        over_episodes = estimate(np.sum(means, axis=0).tolist())
        if over_episodes is None or over_episodes.margin is None:
            return Estimate(mean=over_seeds.mean, margin=None)
        return Estimate(mean=over_seeds.mean, margin=hypot(over_seeds.margin, over_episodes.margin))


def cross_play(
    text: LeaderboardText,
    chunks: Iterable[np.ndarray],
    runs: Sequence[StudyRun],
    baselines: Mapping[str, str],
) -> list[CrossPlay]:
    """`chunks` are the episodes of one leaderboard, whose seeds start from 0."""
    scores = _Scores(text, chunks, runs)
    muted = {row.name for row in text.board.standings if row.mute}
    rows = []
    for name, run in {run.condition: run for run in runs}.items():
        alone, own_kind, strangers = ((name, each) for each in (ALONE, OWN_KIND, STRANGERS))
        baseline = baselines[name]
        row = CrossPlay(
            scenario=text.contest.name,
            role=text.board.seating.role,
            condition=name,
            baseline=baseline,
            mute=run.name in muted,
            self_play=scores.of(alone),
            own_kind=scores.of(own_kind),
            gap=scores.of(alone, less=own_kind),
            strangers=scores.of(strangers),
            difference=None if baseline == name else scores.of(strangers, (baseline, STRANGERS)),
        )
        rows.append(row)
    return rows

"""Which entrants are separated, and when to stop playing.

The seed is the sampling unit. Each pair of entrants gets a t interval on its paired difference at
each look, and the risk is shared out over all pairs and all looks in advance. All the intervals
then hold together, whatever rule picks who plays on.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, owens_t, stdtrit

from arena.tournament.settings import MAX_SEEDS
from arena.tournament.summary import Stop

RISK = 0.05
FIRST_LOOK = 64
DEFAULT_BUDGET_SEEDS = 2048
"""The default budget is what this many seeds for every entrant would cost."""
TOLERANCE_IN_DEVIATIONS = 0.1
UNSEEN_SEEDS = 2
"""Two entrants may differ only in rare episodes, and a few wins in a row may be chance. Each
variance is raised as if this many seeds had not been shared and had shown no lead."""


def margin(variance: np.ndarray, seeds: int, risk: float = RISK) -> np.ndarray:
    """Half the width of the two-sided t interval on a mean of `seeds` values."""
    if seeds < 2:
        return np.full_like(variance, np.inf)
    return -stdtrit(seeds - 1, risk / 2) * np.sqrt(variance / seeds)


def looks(risk: float) -> list[tuple[int, float]]:
    """The seeds at each look (64, 80, 96, 112, 128, 160, ...), and the risk of its interval.

    The chance that any of them misses is at most `risk`. An interval that misses has mostly missed
    at the look before, so each look is charged only for fresh misses (Hunter's bound): of two
    standard normals with correlation r, just the second passes z with probability
    2 T(z, sqrt((1 - r) / (1 + r))), where T is Owen's function. The looks within the default budget
    have equal risks and later ones ever less, so no budget changes any.
    """
    grid = np.outer(2 ** np.arange(MAX_SEEDS.bit_length()), [4, 5, 6, 7]) * FIRST_LOOK // 4
    seeds = np.extract(grid <= MAX_SEEDS, grid)
    correlations = np.sqrt(seeds[:-1] / seeds[1:])
    slopes = np.sqrt((1 - correlations) / (1 + correlations))
    risks = risk * np.minimum(1, DEFAULT_BUDGET_SEEDS / seeds)
    for _ in range(12):  # the charge is nearly proportional, so this converges fast
        risks *= risk / (risks[0] + 4 * owens_t(ndtri(risks[1:] / 2), slopes).sum())
    return list(zip(seeds.tolist(), risks.tolist(), strict=True))


@dataclass
class Evidence:
    """What is known about M players."""

    scores: list[np.ndarray]
    """Each player's score on each seed that it played. All start from the same seed."""
    lead_low: np.ndarray
    """[M, M]: lower bounds on a row's true score less a column's."""
    tolerance: float
    stop: Stop = "seeds"

    @property
    def better(self) -> np.ndarray:
        """bool [M, M]: whether a row is shown to be better than a column."""
        return self.lead_low > 0

    @property
    def open(self) -> np.ndarray:
        """bool [M, M]: the pairs that are neither separated nor shown to be close."""
        close = np.minimum(self.lead_low, self.lead_low.T) >= -self.tolerance
        return ~(self.better | self.better.T | close)

    def look(self, players: np.ndarray, risk: float) -> None:
        """Tighten the bounds among `players`, who have played the same seeds, at `risk` a pair."""
        scores = np.stack([self.scores[player] for player in players])
        seeds, means = scores.shape[1], scores.mean(axis=1)
        scores -= means[:, None]
        covariance = scores @ scores.T / max(seeds - 1, 1)
        unpaired = np.add.outer(covariance.diagonal(), covariance.diagonal())
        leads = np.subtract.outer(means, means)
        unseen = UNSEEN_SEEDS * (unpaired + leads**2) / seeds
        variance = (unpaired - 2 * covariance).clip(0) + unseen
        rounding = 1e-12 * np.abs(means).max()
        latest = leads - margin(variance, seeds, risk) - rounding
        np.fill_diagonal(latest, 0)

        among = np.ix_(players, players)
        best = np.maximum(self.lead_low[among], latest)
        # Two looks can disagree only if one is wrong. The later knows more.
        self.lead_low[among] = np.where(best + best.T > 0, latest, best)


Play = Callable[[np.ndarray, int, int], list[np.ndarray]]
"""Given players, and a first and a last seed counted from 0 as in a range, their scores."""


def race(
    size: int,
    play: Play,
    tolerance: float,
    *,
    seeds: int | None = None,
    affordable: Callable[[np.ndarray], bool] = lambda _: True,
    risk: float = RISK,
) -> Evidence:
    """Compare `size` players on `seeds`, or else until no pair is open.

    After the first look, a player goes on only while one of its pairs is open, and only if the
    seeds [M] that everyone would then have played are `affordable`.
    """
    evidence = Evidence([np.empty(0)] * size, np.full((size, size), -np.inf), tolerance)
    evidence.stop = "seeds" if seeds else "budget"
    pair_risk = risk / max(size * (size - 1) // 2, 1)
    players, played = np.arange(size), np.zeros(size, np.int64)
    for target, look_risk in [(seeds, pair_risk)] if seeds else looks(pair_risk):
        start = int(played.max())
        played[players] = target
        if start and not affordable(played):
            break
        for player, scores in zip(players, play(players, start, target), strict=True):
            evidence.scores[player] = np.concatenate([evidence.scores[player], scores])
        evidence.look(players, look_risk)
        players = np.flatnonzero(evidence.open.any(axis=1))
        if not seeds and not len(players):
            evidence.stop = "settled"
            break
    return evidence


def default_tolerance(cells: Iterable[np.ndarray]) -> float:
    """A tenth of how much a score varies from one episode of a pairing to the next, in two digits.

    It is at least the rounding error, or scores that never vary could not be called equal.
    """
    variances, sizes = np.array([(cell.var(), np.abs(cell).max()) for cell in cells]).T
    tolerance = max(TOLERANCE_IN_DEVIATIONS * np.sqrt(variances.mean()), 1e-9 * sizes.max())
    return float(f"{tolerance:.2g}")

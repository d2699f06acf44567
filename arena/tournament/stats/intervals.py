"""Which entrants are separated, and when to stop playing.

The round is the sampling unit. Each pair of entrants gets a t interval on its paired difference at
each look, and the risk is shared out over all pairs and all looks in advance. All the intervals
then hold together, whatever rule picks who plays on.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri, owens_t, stdtrit

RISK = 0.05
FIRST_LOOK = 64
MAX_ROUNDS = 10_000_000
DEFAULT_BUDGET_ROUNDS = 2048
"""The default budget is what this many rounds for every entrant would cost."""
TOLERANCE_IN_DEVIATIONS = 0.1
ROUNDING = 1e-6
"""Scores that differ by less than this share are equal. Rewards are often summed in float32."""
UNSEEN_ROUNDS = 2
"""Two entrants may differ only in rare episodes, and a few wins in a row may be chance. Each
variance is raised as if this many rounds had not been shared and had shown no lead."""

Stop = Literal["settled", "budget", "seeds"]


def margin(variance: np.ndarray, count: np.ndarray | int, risk: float = RISK) -> np.ndarray:
    """Half the width of the two-sided t interval on a mean of `count` values. For one, infinite."""
    counts, index = np.unique(np.maximum(count, 2), return_inverse=True)
    factors = (-stdtrit(counts - 1, risk / 2) / np.sqrt(counts))[index].reshape(np.shape(count))
    return np.where(np.less(count, 2), np.inf, factors * np.sqrt(variance))


def margin_of(values: np.ndarray) -> float:
    """The 95% `margin` on the mean of `values`."""
    return float(margin(values.var(ddof=1), len(values))) if len(values) > 1 else np.inf


def rarest_seen(seeds: int) -> float:
    """An event with this chance or more shows on one of `seeds` seeds 95% of the time."""
    return 1 - RISK ** (1 / seeds)


def look_rounds() -> np.ndarray:
    """The rounds after which results may be looked at: 64, 80, 96, 112, 128, 160, ..."""
    grid = np.outer(2 ** np.arange(MAX_ROUNDS.bit_length()), [4, 5, 6, 7]) * FIRST_LOOK // 4
    return np.extract(grid <= MAX_ROUNDS, grid)


def looks(risk: float, first: int = FIRST_LOOK) -> list[tuple[int, float]]:
    """The rounds at each look from the `first` on, and the risk of its interval.

    The chance that any of them misses is at most `risk`. An interval that misses has mostly missed
    at the look before, so each look is charged only for fresh misses (Hunter's bound): of two
    standard normals with correlation r, just the second passes z with probability
    2 T(z, sqrt((1 - r) / (1 + r))), where T is Owen's function. The looks within the default budget
    have equal risks and later ones ever less, so raising the budget changes none.
    """
    rounds = np.extract(look_rounds() >= first, look_rounds())
    correlations = np.sqrt(rounds[:-1] / rounds[1:])
    slopes = np.sqrt((1 - correlations) / (1 + correlations))
    risks = risk * np.minimum(1, DEFAULT_BUDGET_ROUNDS / rounds)
    for _ in range(12):  # the charge is nearly proportional, so this converges fast
        risks *= risk / (risks[0] + 4 * owens_t(ndtri(risks[1:] / 2), slopes).sum())
    return list(zip(rounds.tolist(), risks.tolist(), strict=True))


def lower_bounds(scores: np.ndarray, risk: float) -> np.ndarray:
    """[M, M]: bounds on a row's true mean minus a column's, from paired `scores` [M, R]."""
    rounds, means = scores.shape[1], scores.mean(axis=1)
    if rounds < 2:
        return np.where(np.eye(len(scores)), 0, -np.inf)
    leads, scores = np.subtract.outer(means, means), scores - means[:, None]
    covariance = scores @ scores.T / (rounds - 1)
    unpaired = np.add.outer(covariance.diagonal(), covariance.diagonal())
    variance = (unpaired - 2 * covariance).clip(0) + UNSEEN_ROUNDS * (unpaired + leads**2) / rounds

    # A lead with rare, large losses looks surest just when too few of them were seen. So the bound
    # is lowered by the Cornish-Fisher term for skewness, and never raised by it.
    mixed = np.square(scores) @ scores.T / rounds
    third = np.subtract.outer(mixed.diagonal(), mixed.diagonal()) - 3 * (mixed - mixed.T)
    skew = (-third).clip(0) / variance.clip(np.finfo(float).tiny)
    widths = margin(variance, rounds, risk) + skew * (2 * ndtri(risk / 2) ** 2 + 1) / (6 * rounds)

    bounds = leads - widths - ROUNDING * np.abs(means).max()
    np.fill_diagonal(bounds, 0)
    return bounds


@dataclass
class Evidence:
    """What is known about M players."""

    scores: list[np.ndarray]
    """Each player's score in each round that it played. All start from the same round."""
    lead_low: np.ndarray
    """[M, M]: lower bounds on a row's true score minus a column's."""
    tolerance: float
    stop: Stop = "seeds"

    @property
    def better(self) -> np.ndarray:
        """bool [M, M]: whether a row is shown to be better than a column."""
        return self.lead_low > 0

    @property
    def open(self) -> np.ndarray:
        """bool [M, M]: the pairs that are neither separated nor shown to be close."""
        close = np.minimum(self.lead_low, self.lead_low.T) > -self.tolerance
        return ~(self.better | self.better.T | close | np.eye(len(close), dtype=bool))

    def look(self, players: np.ndarray, risk: float) -> None:
        """Tighten the bounds among `players`, who have played the same rounds, at `risk` a pair."""
        latest = lower_bounds(np.stack([self.scores[player] for player in players]), risk)
        among = np.ix_(players, players)
        best = np.maximum(self.lead_low[among], latest)
        # Two looks can disagree only if one is wrong. The later knows more.
        self.lead_low[among] = np.where(best + best.T > 0, latest, best)


def race(
    size: int,
    play: Callable[[np.ndarray, int, int], Sequence[np.ndarray]],
    tolerance: float | Callable[[], float],
    *,
    seeds: int | None = None,
    first_look: int = FIRST_LOOK,
    affordable: Callable[[np.ndarray, int, int], bool] = lambda *_: True,
    risk: float = RISK,
) -> Evidence:
    """Compare players until no pair is open. One goes on only while one of its pairs is.

    Args:
        size: How many players there are.
        play: Given players, and rounds from a start up to a stop, each one's scores in them.
        tolerance: A difference too small to matter, or what gives it after each look.
        seeds: Play exactly this many rounds, and look once.
        first_look: The rounds that everyone plays.
        affordable: Given the same as `play`, whether those rounds may be played.
        risk: The chance that any bound is wrong.
    """
    evidence = Evidence([np.empty(0)] * size, np.full((size, size), -np.inf), 0)
    evidence.stop = "seeds" if seeds else "budget"
    pair_risk = risk / max(size * (size - 1) // 2, 1)
    players, start = np.arange(size), 0
    for stop, look_risk in [(seeds, pair_risk)] if seeds else looks(pair_risk, first_look):
        if start and not affordable(players, start, stop):
            break
        for player, scores in zip(players, play(players, start, stop), strict=True):
            evidence.scores[player] = np.concatenate([evidence.scores[player], scores])
        evidence.tolerance = tolerance() if callable(tolerance) else tolerance
        evidence.look(players, look_risk)
        players, start = np.flatnonzero(evidence.open.any(axis=1)), stop
        if not seeds and not len(players):
            evidence.stop = "settled"
            break
    return evidence


def default_tolerance(variance: float, size: float) -> float:
    """A tenth of the deviation of one episode's score, in two digits.

    It is well above the rounding of scores of this `size`, or else scores that never vary could
    not be called equal.
    """
    return float(f"{max(TOLERANCE_IN_DEVIATIONS * np.sqrt(variance), 10 * ROUNDING * size):.2g}")

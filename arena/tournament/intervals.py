"""Which entrants are separated, and when to stop playing.

The seed is the sampling unit. Each pair of entrants gets a t interval on its paired difference at
each look, and the risk is shared out over all pairs and all looks in advance. By the union bound
all the intervals then hold together, whatever rule picks who plays on.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count

import numpy as np
from scipy.special import stdtrit

from arena.tournament.summary import Stop

RISK = 0.05
FIRST_LOOK = 64
TOLERANCE_IN_DEVIATIONS = 0.1
UNPAIRED_SEEDS = 2
"""Two entrants may differ only in rare episodes, none of which has come up yet. Each variance is
raised as if this many seeds had not been shared, so that no interval shrinks to a point."""


def margin(variance: np.ndarray, seeds: int, risk: float = RISK) -> np.ndarray:
    """Half the width of the two-sided t interval on a mean of `seeds` values."""
    if seeds < 2:
        return np.full_like(variance, np.inf)
    return -stdtrit(seeds - 1, risk / 2) * np.sqrt(variance / seeds)


def looks() -> Iterator[tuple[int, float]]:
    """The seeds at each look (64, 96, 128, 192, ...), and its share of the risk.

    The shares 6 / ((k + 6) (k + 7)) sum to 1 over all k, so a larger budget changes none.
    """
    for look in count():
        seeds = FIRST_LOOK * 2 ** (look // 2) * (3 if look % 2 else 2) // 2
        yield seeds, 6 / ((look + 6) * (look + 7))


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
        """Tighten the bounds among `players`, who have played the same seeds."""
        scores = np.stack([self.scores[player] for player in players])
        seeds, means = scores.shape[1], scores.mean(axis=1)
        scores -= means[:, None]
        covariance = scores @ scores.T / max(seeds - 1, 1)
        unpaired = np.add.outer(covariance.diagonal(), covariance.diagonal())
        variance = (unpaired - 2 * covariance).clip(0) + UNPAIRED_SEEDS * unpaired / seeds
        pairs = max(len(self.scores) * (len(self.scores) - 1) // 2, 1)
        rounding = 1e-12 * np.abs(means).max()
        latest = np.subtract.outer(means, means) - margin(variance, seeds, risk / pairs) - rounding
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
    players, played = np.arange(size), np.zeros(size, np.int64)
    for target, share in [(seeds, 1.0)] if seeds else looks():
        start = int(played.max())
        played[players] = target
        if start and not affordable(played):
            evidence.stop = "budget"
            break
        for player, scores in zip(players, play(players, start, target), strict=True):
            evidence.scores[player] = np.concatenate([evidence.scores[player], scores])
        evidence.look(players, risk * share)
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

"""From scores on shared seeds to ratings and ranks."""

from typing import NamedTuple

import numpy as np
from openskill.models import BradleyTerryFull

ROUNDS = 32
FEWEST_ROUNDS = 4
PLACES = 2048
"""A match costs the square of its players, so a large field gets fewer and longer rounds."""
ROUNDING = 1e-6
"""As a share of the largest score. Rewards are often summed in float32."""
LEAST_SPREAD = 0.1
"""As a share of the variance over all seeds. If the seeds that a player saw were far more alike
than the later ones, a slope fitted to them says nothing about those, and is shrunk."""


class Luck(NamedTuple):
    """Corrects the means of a player that stopped early for the luck of the seeds that it saw.

    The players that went on show how much easier or harder the later seeds were. This is the
    regression estimator for a two-phase sample.
    """

    weights: np.ndarray | None = None
    """[B], summing to zero. None for a player that saw every seed."""

    def mean(self, values: np.ndarray) -> float:
        plain = values.mean()
        if self.weights is None:
            return float(plain)
        return float(plain + (self.weights * (values - plain)).sum())


def level(scores: list[np.ndarray]) -> tuple[list[Luck], np.ndarray]:
    """Each player's luck, and its mean score in each round, [M, R].

    In the rounds that it sat out, a player has the score expected of it on those seeds.
    """
    longest = max(map(len, scores))
    count = min(ROUNDS, max(PLACES // len(scores), FEWEST_ROUNDS), longest)
    edges = np.arange(count + 1) * longest // count
    lucks, rounds = [Luck()] * len(scores), np.empty((len(scores), count))
    everyone = np.zeros(longest)
    for seen in sorted(set(map(len, scores)), reverse=True):
        if seen < longest:
            ease = everyone - everyone[:seen].mean()  # by the scores of all who played longer
            spread = max(np.square(ease[:seen]).sum(), LEAST_SPREAD * seen * ease.var())
            varies = spread > 1e-18 * np.square(everyone).sum()
            slope_weights = ease[:seen] / spread if varies else np.zeros(seen)
        for player, own in enumerate(scores):
            if len(own) != seen:
                continue
            if seen < longest:
                lucks[player] = Luck(ease.mean() * slope_weights)
                slope = (slope_weights * (own - own.mean())).sum()
                own = np.concatenate([own, own.mean() + slope * ease[seen:]])
            rounds[player] = np.add.reduceat(own, edges[:-1]) / np.diff(edges)
            everyone += own
    return lucks, rounds


def places(scores: np.ndarray) -> np.ndarray:
    """int [M]: 0 for the best of `scores` [M]. Those equal but for rounding share a place."""
    order = np.argsort(-scores, kind="stable")
    steps = -np.diff(scores[order]) > ROUNDING * np.abs(scores).max()
    found = np.zeros(len(scores), np.int64)
    found[order[1:]] = steps.cumsum()
    return found


def rate(rounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """OpenSkill's mu and sigma [M], with each column of `rounds` [M, R] as one match.

    Scores that are equal but for rounding tie, and a player whose score is NaN sits a match out.

    OpenSkill's defaults suit people, whose skill drifts: they weigh the last matches most, and let
    one match among many players decide everything. So there is no drift (tau), sigma shrinks by all
    that a match tells (gamma), and a larger match is taken as noisier (beta). What little then
    depends on the order cancels between playing the rounds forwards and backwards.
    """
    beta = BradleyTerryFull().beta * max(len(rounds) - 1, 1) ** 0.5
    model = BradleyTerryFull(tau=0, gamma=lambda *_: 1.0, beta=beta)
    passes = []
    for order in (rounds.T, rounds.T[::-1]):
        ratings = [model.rating() for _ in rounds]
        for scores in order:
            if len(present := np.flatnonzero(~np.isnan(scores))) > 1:
                teams = [[ratings[player]] for player in present]
                rated = model.rate(teams, ranks=places(scores[present]).tolist())
                for player, (rating,) in zip(present, rated, strict=True):
                    ratings[player] = rating
        passes.append([(rating.mu, rating.sigma) for rating in ratings])
    mu, sigma = np.mean(passes, axis=0).round(9).T
    return mu, sigma


def order(mu: np.ndarray, means: np.ndarray, better: np.ndarray) -> list[int]:
    """The players by mu, best first, except that none comes before one shown to be `better`."""
    waiting = np.lexsort((-means, -mu)).tolist()
    superiors, placed = better.sum(axis=0), []
    while waiting:
        placed.append(waiting.pop(int(superiors[waiting].argmin())))
        superiors -= better[placed[-1]]
    return placed

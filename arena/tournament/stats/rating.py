"""From scores in shared rounds to ratings and ranks."""

import numpy as np
from openskill.models import BradleyTerryFull

from arena.tournament.stats.intervals import ROUNDING

MATCHES = 32
FEWEST_MATCHES = 4
PLACES = 2048
"""A rated match costs the square of its players, so a large field gets fewer and longer ones."""
LEAST_SPREAD = 0.1
"""As a share of the variance over all rounds. If the rounds that a player saw were far more alike
than the later ones, a slope fitted to them says nothing about those, and is shrunk."""


def level(scores: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Each player's mean score [M], and that in each run of rounds that is rated as a match [M, R].

    A player that stopped early saw rounds that were a little easy or hard, as those who went on
    show. In the rounds that it sat out, it has the score expected of it there. This is the
    regression estimator for a two-phase sample.
    """
    longest = max(map(len, scores))
    count = min(MATCHES, max(PLACES // len(scores), FEWEST_MATCHES), longest)
    edges = np.arange(count + 1) * longest // count
    means, matches = np.empty(len(scores)), np.empty((len(scores), count))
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
                slope = (slope_weights * (own - own.mean())).sum()
                own = np.concatenate([own, own.mean() + slope * ease[seen:]])
            means[player] = own.mean()
            matches[player] = np.add.reduceat(own, edges[:-1]) / np.diff(edges)
            everyone += own
    return means, matches


def paired_errors(scores: list[np.ndarray], behaviours: np.ndarray) -> np.ndarray:
    """[M]: the standard error of each player's mean, without the luck that all share.

    They are scaled so that, for two behaviours, the squares add up to the difference's variance.
    """
    errors, rounds = np.zeros(len(scores)), np.array([len(own) for own in scores])
    for seen in np.unique(rounds[rounds > 1]):
        present = np.flatnonzero(rounds >= seen)
        _, firsts = np.unique(behaviours[present], return_index=True)
        sample = present[firsts] if len(firsts) > 1 else present
        if (count := len(sample)) > 1:
            usual = sum(scores[player][:seen] for player in sample) / count
            for player in np.flatnonzero(rounds == seen):
                variance = (scores[player] - usual).var(ddof=1)
                errors[player] = np.sqrt(variance / seen * count / (count - 1))
    return errors


def beats(boards: np.ndarray) -> np.ndarray:
    """[M, M]: how often a row outscores a column, from scores [M, B] with NaN for the uncounted."""
    shares, counted = np.full((len(boards), len(boards)), 0.5), ~np.isnan(boards)
    for player, own in enumerate(boards):
        later = slice(player + 1, None)
        lead = (own > boards[later]).sum(axis=1) - (own < boards[later]).sum(axis=1)
        shared = (counted[player] & counted[later]).sum(axis=1)
        shares[player, later] += lead / shared.clip(1) / 2
        shares[later, player] = 1 - shares[player, later]
    return shares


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


def ranks(scores: np.ndarray, mu: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ratings and ranks [M] that never contradict the mean `scores` [M].

    Players share their mean mu, and a rank, where their `mu` are in the opposite order to their
    scores or the same, and where their scores are equal but for rounding.
    """
    place = places(scores)
    sizes = np.bincount(place)
    pooled = np.bincount(place, mu) / sizes
    if (np.diff(pooled) > 0).any():
        from scipy.optimize import isotonic_regression  # slow to import, and seldom needed

        pooled = isotonic_regression(pooled, weights=sizes, increasing=False).x
    mu = pooled.round(9)[place]
    return mu, 1 + (mu > mu[:, None]).sum(axis=1)

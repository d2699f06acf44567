"""The cross-play matrix: plain means of episodes, gathered as they come in."""

from typing import NamedTuple

import numpy as np

from arena.tournament.stats.intervals import UNSEEN_ROUNDS, margin

SCORE, RETURN, WIN, DRAW = MEASURES = range(4)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where `bottom` is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def by_label(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """[..., L]: sums over the last axis of `values`, by its `labels`, which count from 0."""
    sums = np.zeros((labels.max() + 1, *values.shape[:-1]))
    np.add.at(sums, labels, np.moveaxis(values, -1, 0))
    return np.moveaxis(sums, 0, -1)


class Means(NamedTuple):
    """Mean scores [rows, columns], NaN for a pair that never met."""

    values: np.ndarray
    variances: np.ndarray
    counts: np.ndarray

    def margins(self, risk: float, unseen_variance: float = 0) -> np.ndarray:
        """Half the width of each mean's interval.

        A few equal scores do not prove that there are no others, so a claim about a cell should
        allow for a couple of boards with an `unseen_variance`.
        """
        unseen = UNSEEN_ROUNDS * ratio(np.array(unseen_variance), self.counts)
        return margin(self.variances + unseen, self.counts, risk)


class Cells:
    """Sums over the boards of each of M entrants with each of P players. Entrants come first."""

    def __init__(self, entrants: int, players: int) -> None:
        self.counts = np.zeros((entrants, players))
        self.weights = np.zeros((entrants, players))
        """What each cell has weighed in its entrant's rounds."""
        self._sums = np.zeros((len(MEASURES), entrants, players))
        self._squares = np.zeros((entrants, players))
        self._origin: float | None = None  # squares about zero would lose a small variance

    def add(
        self, entrants: np.ndarray | int, partners: np.ndarray | int, values: np.ndarray
    ) -> None:
        """Count B boards, with their `values` [MEASURES, B]."""
        if self._origin is None:
            self._origin = float(values[SCORE, 0])
        cells = np.ravel_multi_index((entrants, partners), self.counts.shape)
        np.add.at(self.counts.reshape(-1), cells, 1.0)
        np.add.at(self._squares.reshape(-1), cells, np.square(values[SCORE] - self._origin))
        for sums, own in zip(self._sums, values, strict=True):
            np.add.at(sums.reshape(-1), cells, own)

    def mean(self, measure: int = SCORE) -> np.ndarray:
        """[M, P]."""
        return ratio(self._sums[measure], self.counts)

    def scores(self, labels: np.ndarray | None = None) -> Means:
        """Each cell's scores or, given `labels` [P], those of all the cells with the same two."""
        parts = np.stack([self.counts, self._sums[SCORE], self._squares])
        if labels is not None:
            by_column = by_label(parts, labels).swapaxes(1, 2)
            parts = by_label(by_column, labels[: len(self.counts)]).swapaxes(1, 2)
        counts, sums, squares = parts
        means = ratio(sums, counts)
        spread = (squares - counts * np.square(means - (self._origin or 0))).clip(0)
        spread[spread < 1e-12 * squares] = 0
        return Means(means, spread / (counts - 1).clip(1), counts)

    def variance(self) -> float:
        """That of all the scores together."""
        return float(self.scores(np.zeros(self.counts.shape[1], np.int64)).variances[0, 0])


def weighted_rows(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """[rows]: each row's weighted mean over the values that it has, or NaN."""
    weights = weights * ~np.isnan(values)
    return ratio((np.nan_to_num(values) * weights).sum(axis=1), weights.sum(axis=1))


def partner_effects(means: np.ndarray, weights: np.ndarray, behaviours: np.ndarray) -> np.ndarray:
    """[M, P]: how much more an entrant scores with a partner than with other behaviours.

    Cells without `weights` [M, P] are left out, and are NaN in the result.
    """
    sums, totals = (
        by_label(each, behaviours) for each in (np.nan_to_num(means) * weights, weights)
    )
    rest = ratio(sums.sum(axis=1)[:, None] - sums, totals.sum(axis=1)[:, None] - totals)
    return np.where(weights > 0, means - rest[:, behaviours], np.nan)


def filled(means: np.ndarray) -> np.ndarray:
    """`means`, with a pair that never met scoring its row's mean plus its column's effect."""
    ones = np.ones_like(means)
    columns = weighted_rows(means.T, ones.T)
    rows = weighted_rows(means - columns, ones)
    return np.where(np.isnan(means), rows[:, None] + columns, means)

"""Analyses for games with sides, where skill need not be a single scale."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import entr

_SLACK = 1e-7
MOST_CANDIDATES = 200
"""The search for the most even equilibrium costs the cube of the columns that it may use."""


def hardest_mixture(payoffs: np.ndarray) -> np.ndarray:
    """[P]: the mixture of columns that holds the best row of `payoffs` [M, P] lowest.

    Of all such equilibria it is the one of greatest entropy, which shares a column's weight
    evenly among its copies (Nash averaging; Balduzzi et al. 2018).
    """
    rows, columns = payoffs.shape
    scaled = (payoffs - payoffs.min()) / (np.ptp(payoffs) or 1)
    game = linprog(  # over the weights and the value v: the least v that no row exceeds
        c=[0] * columns + [1],
        A_ub=np.column_stack([scaled, -np.ones(rows)]),
        b_ub=np.zeros(rows),
        A_eq=[[1] * columns + [0]],
        b_eq=[1],
    )
    weights, ceiling = game.x[:-1], game.x[-1] + _SLACK
    candidates = game.lower.marginals[:-1] < _SLACK  # no equilibrium uses any other column
    if 1 < candidates.sum() <= MOST_CANDIDATES:
        weights[candidates] = _most_even(scaled[:, candidates], weights[candidates], ceiling)
    weights = np.where(weights > 1e-4, weights, 0)
    return weights / weights.sum()


def _most_even(payoffs: np.ndarray, vertex: np.ndarray, ceiling: float) -> np.ndarray:
    centre = minimize(
        lambda weights: -entr(weights).sum(),
        vertex,
        jac=lambda weights: np.log(weights + 1e-9) + 1,
        method="SLSQP",
        bounds=[(0, 1)] * len(vertex),
        constraints=[
            LinearConstraint(np.ones(len(vertex)), 1, 1),
            LinearConstraint(payoffs, ub=ceiling),
        ],
        options={"ftol": 1e-10},
    )
    # The vertex is an equilibrium too, should the search for the centre stray outside them.
    return centre.x if (payoffs @ centre.x).max() <= ceiling + 10 * _SLACK else vertex


def nash_ranks(scores: np.ndarray, spread: float) -> np.ndarray:
    """[M]. Players in the equilibrium all score its value, up to rounding, and share a rank."""
    return 1 + (scores[None] > scores[:, None] + 1e-3 * spread).sum(axis=1)


def cycles(wins: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Every triple in which each `wins` (bool [M, M]) against the next, and the last the first."""
    for first in range(len(wins)):
        later = np.arange(len(wins)) > first
        beaten, beating = (
            np.flatnonzero(wins[first] & later),
            np.flatnonzero(wins[:, first] & later),
        )
        for second, third in np.argwhere(wins[np.ix_(beaten, beating)]):
            yield first, int(beaten[second]), int(beating[third])

"""Analyses for games with sides, where skill need not be a single scale."""

from itertools import combinations

import numpy as np
from scipy.optimize import linprog, minimize
from scipy.special import entr

_SLACK = 1e-7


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
    vertex, ceiling = game.x[:-1], game.x[-1] + _SLACK
    centre = minimize(
        lambda weights: -entr(weights).sum(),
        vertex,
        jac=lambda weights: np.log(weights + 1e-9) + 1,
        method="SLSQP",
        bounds=[(0, 1)] * columns,
        constraints=[
            {"type": "eq", "fun": lambda weights: weights.sum() - 1},
            {"type": "ineq", "fun": lambda weights: ceiling - scaled @ weights},
        ],
        options={"ftol": 1e-10},
    )
    # The vertex is an equilibrium too, should the search for the centre stray outside them.
    weights = centre.x if (scaled @ centre.x).max() <= ceiling + 10 * _SLACK else vertex
    weights = np.where(weights > 1e-4, weights, 0)
    return weights / weights.sum()


def nash_ranks(scores: np.ndarray, spread: float) -> np.ndarray:
    """[M]. Players in the equilibrium all score its value, up to rounding, and share a rank."""
    return 1 + (scores[None] > scores[:, None] + 1e-3 * spread).sum(axis=1)


def cycles(wins: np.ndarray) -> list[tuple[int, int, int]]:
    """Every triple in which each `wins` (bool [M, M]) against the next, and the last the first."""
    return [
        (first, second, third)
        for first, *others in combinations(range(len(wins)), 3)
        for second, third in (others, others[::-1])
        if wins[first, second] and wins[second, third] and wins[third, first]
    ]

"""What a single order hides: who counters whom, who clashes with whom, and Nash averaging.

All of it is worked out between behaviours, with the episodes of near-copies pooled. A behaviour
goes by the name of its best-placed player.
"""

from itertools import islice
from typing import Any

import numpy as np

from arena.tournament.scoring import Scoresheet
from arena.tournament.stats.cells import filled
from arena.tournament.stats.intervals import RISK
from arena.tournament.summary import Matchup

MOST_LISTED = 100


def _among_entrants(
    sheet: Scoresheet, order: list[int], called: list[str]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The entrants' behaviours, best first, with their means and simultaneous margins [K, K]."""
    behaviours, names = sheet.schedule.behaviours, dict[int, str]()
    for index in order[: sheet.schedule.size]:
        names.setdefault(behaviours[index], called[index])
    pooled, among = sheet.cells.scores(behaviours), np.ix_(list(names), list(names))
    margins = pooled.margins(RISK / len(names) ** 2, sheet.cells.variance())
    return list(names.values()), pooled.values[among], margins[among]


def _largest(names: list[str], sizes: np.ndarray, margins: np.ndarray) -> list[Matchup]:
    """The pairs whose `sizes` [K, K] are shown to be positive, the surest first."""
    pairs = np.argwhere(sizes > margins)
    pairs = pairs[np.argsort((margins - sizes)[*pairs.T], kind="stable")[:MOST_LISTED]]
    return [
        Matchup(first=names[a], second=names[b], size=sizes[a, b], margin=margins[a, b])
        for a, b in pairs
    ]


def clashes(sheet: Scoresheet, order: list[int], called: list[str]) -> dict[str, Any]:
    """The pairs that score less together than either does with itself."""
    names, means, margins = _among_entrants(sheet, order, called)
    alone = means.diagonal()
    weaker = np.where(alone[:, None] < alone, *np.indices(means.shape))
    shortfalls = np.minimum.outer(alone, alone) - means
    margins = margins + margins.diagonal()[weaker]
    surest = np.nan_to_num(shortfalls - margins, nan=-np.inf)
    once = (surest > surest.T) | np.triu(surest == surest.T)  # either may have been the entrant
    return {"clashes": _largest(names, np.where(once, shortfalls, np.nan), margins)}


def counters(sheet: Scoresheet, order: list[int], called: list[str]) -> dict[str, Any]:
    """Wins over a better-placed entrant, and cycles. A beats B if it scores more than B does."""
    from arena.tournament.stats.nash import cycles  # loads scipy.optimize

    names, means, margins = _among_entrants(sheet, order, called)
    leads, margins = means - means.T, margins + margins.T
    loops = islice(cycles(leads > margins), MOST_LISTED)
    return {
        "counters": _largest(names, np.tril(leads), margins),
        "cycles": [[names[each] for each in loop] for loop in loops],
    }


def nash(sheet: Scoresheet, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each player's weight [P] in the hardest mixture; each entrant's score and rank [M] there."""
    from arena.tournament.stats.nash import hardest_mixture, nash_ranks

    schedule = sheet.schedule
    pooled, partners = sheet.cells.scores(schedule.behaviours).values, schedule.partner_weights > 0
    rows, row_of = np.unique(schedule.behaviours[: schedule.size], return_inverse=True)
    columns, column_of = np.unique(schedule.behaviours[partners], return_inverse=True)
    met = ~np.isnan(pooled[np.ix_(rows, columns)]).all(axis=0)  # a few seeds do not draw everyone
    payoffs, mixture = filled(pooled[np.ix_(rows, columns[met])]), np.zeros(len(columns))
    mixture[met] = hardest_mixture(payoffs)
    weights = np.zeros(len(partners))
    weights[partners] = (mixture / np.bincount(column_of))[column_of]
    scores = (payoffs @ mixture[met])[row_of]
    return weights, scores, nash_ranks(scores.repeat(copies), np.ptp(payoffs))[copies.cumsum() - 1]

"""Scores from play with strangers alone.

Leaving out an entrant's games with itself would punish the best partner of the field, which is the
one partner that it never gets. So its score with its own behaviour is filled in, not dropped:

    score(i, own) = score(k, own) + score(i, j) - score(k, j)

That is what a stand-in k scores beside it, plus its lead over k with a partner j who is a stranger
to both, averaged over all such k and j. Where weights are equal, the scores that result are the
least-squares fit to each pair's difference on the partners that are strangers to both.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np


class Panel(NamedTuple):
    """S players in each of R rounds. Arrays are [R, S], or [1, S] if every round has the same."""

    players: np.ndarray
    behaviours: np.ndarray
    weights: np.ndarray
    """Each round's add up to 1."""


def fair_weights(behaviours: np.ndarray, grouped: Iterable[tuple[str, int]]) -> np.ndarray:
    """[P], adding up to 1, from each player's behaviour and the (group, player) of some.

    Each group weighs the same, and so does each behaviour outside the groups. A group's weight is
    shared equally by its behaviours, and a behaviour's by its near-copies.
    """
    groups = defaultdict(set)
    for group, player in grouped:
        groups[group].add(int(behaviours[player]))
    shares: dict[int, float] = defaultdict(float)
    for _, members in sorted(groups.items()):
        for behaviour in members:
            shares[behaviour] += 1 / len(members)
    sizes = Counter(behaviours.tolist())
    weights = np.array([shares.get(each, 1) / sizes[each] for each in behaviours.tolist()])
    return weights / weights.sum()


def have_strangers(entrants: np.ndarray, partners: np.ndarray) -> bool:
    """Given their behaviours, whether each entrant that would meet its own has a stand-in."""
    own, others = set(entrants.tolist()), set(partners.tolist())
    if min(len(own), len(others)) > 2:
        return True
    return all(any(others - {each, k} for k in own - {each}) for each in own & others)


def draw(pool: Panel, size: int, lots: np.ndarray) -> Panel:
    """For each round, `size` different behaviours of the `pool` [1, P], and one player of each.

    `lots` [R, P, 2] are uniform, and each is a player's own. A newcomer to the pool therefore
    changes only the rounds that it is drawn for. This is Pareto sampling (Rosén 1997), and a
    player's weight in a round averages to its weight in the pool.
    """
    (players,), (behaviours,), (weights,) = pool
    names, firsts, index = np.unique(behaviours, return_index=True, return_inverse=True)
    shares, size = np.bincount(index, weights), min(size, len(names))
    chances = _chances(shares, size)
    lot = lots[:, firsts, 0]
    priorities = lot / (1 - lot) * (1 - chances) / chances
    chosen = np.sort(priorities.argsort(axis=1, kind="stable")[:, :size], axis=1)
    members = np.where(index == chosen[..., None], lots[:, None, :, 1], 2).argmin(axis=-1)
    return Panel(players[members], names[chosen], (shares / chances)[chosen])


def _chances(shares: np.ndarray, size: int) -> np.ndarray:
    """Chances that add up to `size`, in proportion to `shares` but for those capped at 1."""
    chances = np.zeros(len(shares))
    while (free := chances < 1).any():
        chances[free] = (size - np.count_nonzero(~free)) * shares[free] / shares[free].sum()
        if (chances[free] < 1).all():
            break
        chances = chances.clip(max=1)
    return chances


def coefficients(
    behaviour: int, groups: np.ndarray, partners: Panel, stand_ins: Panel
) -> tuple[np.ndarray, np.ndarray]:
    """An entrant's score in a round, as weights on its own scores and on the stand-ins'.

    Where its group has other behaviours, only they serve as j. Its own weight then stays within
    its group, so that a small group counts for as much as a large one.

    Args:
        behaviour: The entrant's.
        groups: A number for each behaviour, equal within a group.
        partners: Whom it plays with.
        stand_ins: The entrants that may serve as k.

    Returns:
        [R, S] for its score with each partner, and [R, K, S] for each stand-in's.
    """
    kin = partners.weights * (partners.behaviours == behaviour)
    strangers, missing = partners.weights - kin, kin.sum(axis=1)[:, None]
    substitutes = stand_ins.weights * (stand_ins.behaviours != behaviour)
    pairs = substitutes[:, :, None] * strangers[:, None]
    pairs *= stand_ins.behaviours[:, :, None] != partners.behaviours[:, None]
    within = pairs * (groups[partners.behaviours] == groups[behaviour])[:, None]
    pairs = np.where(within.any(axis=(1, 2), keepdims=True), within, pairs)
    pairs /= pairs.sum(axis=(1, 2), keepdims=True).clip(min=np.finfo(float).tiny)
    beside_kin = pairs.sum(axis=2, keepdims=True) * kin[:, None]
    return strangers + missing * pairs.sum(axis=1), beside_kin - missing[..., None] * pairs

"""Whether a seat's beliefs about what the others attend to are true."""

from typing import NamedTuple

import numpy as np


class BeliefChecks(NamedTuple):
    """For each of T moments and M slots, a seat's belief about the agent there against the truth.

    Only the entities that both of them observe count. With fewer than two there is no check.
    """

    truth: np.ndarray
    """int64 [T, M]: the entity that the agent really attends to most, or -1 if unchecked."""
    right: np.ndarray
    """bool [T, M]: whether that is also the one that it is believed to attend to most."""
    odds: np.ndarray
    """float64 [T, M]: the chance of naming it at random."""


def check_beliefs(
    slots: np.ndarray, attention: np.ndarray, beliefs: np.ndarray, seat: int
) -> BeliefChecks:
    """From `slots` and `attention` [T, N, M], and `seat`'s `beliefs` [T, M, M], padded by NaN."""
    width = min(slots.shape[2], attention.shape[2], beliefs.shape[1])
    moments, seats = np.arange(len(slots))[:, None, None], slots.shape[1]
    # Weights by source seat and target entity. The last places take other sources and empty slots.
    weights = np.full((len(slots), seats + 1, slots.max(initial=0) + 2), np.nan, np.float32)
    seen = slots[..., : attention.shape[2]]
    weights[moments, np.arange(seats)[:, None], seen] = attention[..., : seen.shape[2]]
    weights[:, seat] = weights[..., -1] = np.nan
    own, beliefs = slots[:, seat, :width], beliefs[:, :width, :width]
    true = weights[moments, np.where(own < seats, own, -1)[:, :, None], own[:, None, :]]
    common = ~(np.isnan(true) | np.isnan(beliefs))
    top, believed = (np.where(common, w, -np.inf).argmax(axis=2) for w in (true, beliefs))
    checked = common.sum(axis=2) > 1
    truth = np.where(checked, np.take_along_axis(own, top, axis=1), -1)
    return BeliefChecks(truth, checked & (top == believed), 1 / common.sum(axis=2).clip(1))

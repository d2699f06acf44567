"""What agents predicted that others would do, set against what those then did."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from arena.beliefs import BeliefChecks, check_beliefs
from arena.view.drawing.widgets import directions
from arena.view.recording.episode import Episode

STILL = 0.15
"""A continuous action shorter than this has no direction to speak of."""


class Predictions(NamedTuple):
    """G predictions of an action, in the order of their steps."""

    step: np.ndarray
    observer: np.ndarray
    subject: np.ndarray
    """int64 [G]: when it was made, by which seat, and about which."""
    predicted: np.ndarray
    """float32 [G, A]: probabilities, or a mean action."""
    right: np.ndarray
    """bool [G]: the likeliest action was taken or, if continuous, one within 45° of it."""
    odds: np.ndarray
    """float64 [G]: the chance of being right with a legal action, or a direction, at random."""

    def where(self, mask: np.ndarray) -> "Predictions":
        return Predictions._make(part[mask] for part in self)

    def accuracy(self, step: int) -> float | None:
        """The share that were right, up to and including `step`."""
        right = self.right[self.step <= step]
        return float(right.mean()) if len(right) else None

    def chance(self, step: int) -> float:
        """The `accuracy` to expect from guessing."""
        return float(self.odds[self.step <= step].mean())


@lru_cache(maxsize=64)
def modelled(episode: Episode, seat: int) -> np.ndarray:
    """int64 [T, K]: whom `seat` predicts in each step. -1 unless both of them act in it."""
    seats, active = episode.modelled_seats(seat)[:-1], episode.active[:-1]
    seats = np.where(seats < active.shape[1], seats, -1)
    return np.where(np.take_along_axis(active, seats, axis=1) & active[:, [seat]], seats, -1)


def _same_way(episode: Episode, seat: int, predicted: np.ndarray, taken: np.ndarray) -> np.ndarray:
    ways = directions(episode.spec.seats[seat].actions)
    if ways.any():
        predicted, taken = predicted[:, : len(ways)] @ ways, taken[:, : len(ways)] @ ways
    expected, actual = np.linalg.norm(predicted, axis=1), np.linalg.norm(taken, axis=1)
    aligned = (predicted * taken).sum(axis=1) > np.sqrt(0.5) * expected * actual
    return np.where(actual < STILL, expected < STILL, aligned & (expected >= STILL))


@lru_cache(maxsize=64)
def predictions_by(episode: Episode, seat: int) -> Predictions:
    """All that one seat predicted. None, if its policy does not predict."""
    seats, outputs = modelled(episode, seat), episode.output("predicted_actions", seat)
    if outputs is None:
        outputs = np.full((*seats.shape, episode.spec.action_size), np.nan, np.float32)
    steps, places = np.nonzero((seats >= 0) & ~np.isnan(outputs[..., 0]))
    subjects, predicted = seats[steps, places], np.nan_to_num(outputs[steps, places])
    taken = episode.actions[steps, subjects]
    if episode.spec.bounds is None:
        right, predicted = predicted.argmax(axis=1) == taken, predicted.clip(0, 1)
        odds = 1 / episode.legal[steps, subjects].sum(axis=1).clip(1)
    else:
        predicted, right = predicted.clip(*episode.spec.bounds), np.zeros(len(steps), bool)
        odds = np.full(len(steps), 0.25)
        for subject in np.unique(subjects).tolist():
            about = subjects == subject
            right[about] = _same_way(episode, subject, predicted[about], taken[about])
    return Predictions(steps, np.full(len(steps), seat), subjects, predicted, right, odds)


@lru_cache(maxsize=4)
def predictions_about(episode: Episode, seat: int) -> Predictions:
    """All that the others predicted of one seat."""
    everyone = (predictions_by(episode, observer) for observer in range(len(episode.names)))
    about = [predictions.where(predictions.subject == seat) for predictions in everyone]
    joined = Predictions._make(map(np.concatenate, zip(*about, strict=True)))
    return joined.where(np.argsort(joined.step, kind="stable"))


@lru_cache(maxsize=8)
def belief_checks(episode: Episode, seat: int) -> BeliefChecks:
    """`seat` must give beliefs. Other seats are checked if they give their attention."""
    beliefs, slots = episode.output("beliefs", seat), episode.slots[:-1]
    assert beliefs is not None
    attention = np.full(slots.shape, np.nan, np.float32)
    for other in range(len(episode.names)):
        if (weights := episode.output("attention", other)) is not None:
            attention[:, other, : weights.shape[1]] = weights
    return check_beliefs(slots, attention, beliefs, seat)

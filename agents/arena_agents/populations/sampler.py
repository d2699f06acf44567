"""How often each member of a pool is drawn."""

import numpy as np

KEPT = 0.97
"""What each new episode with a member leaves of its earlier scores."""
FLOOR = 0.2
"""The hardness of the easiest member, where the hardest has 1. None is ever forgotten."""


class Sampler:
    """Draws members in proportion to weight * hardness ** priority.

    Hardness falls in a line from the member with which the learner lately scored least to the one
    with which it scored most. A member that it has not met counts as the hardest.
    """

    def __init__(self, priority: float) -> None:
        self._priority = priority
        self._weights: dict[str, float] = {}
        self.scores: dict[str, float] = {}
        """The learner's recent mean with each member. This is all that a checkpoint must hold."""

    def add(self, name: str, weight: float) -> None:
        self._weights[name] = weight

    def record(self, name: str, scores: np.ndarray) -> None:
        """Take in the learner's `scores` [B] in episodes with one member."""
        mean, kept = float(scores.mean()), KEPT ** len(scores)
        self.scores[name] = kept * self.scores.get(name, mean) + (1 - kept) * mean

    def shares(self) -> np.ndarray:
        """float64 [members], in the order in which they were added. They sum to 1."""
        weights = np.array(list(self._weights.values()), np.float64)
        known = [self.scores[name] for name in self._weights if name in self.scores]
        if known and (low := min(known)) < (high := max(known)):
            scores = np.array([self.scores.get(name, low) for name in self._weights])
            weights *= np.interp(scores, [low, high], [1, FLOOR]) ** self._priority
        return weights / weights.sum() if len(weights) else weights

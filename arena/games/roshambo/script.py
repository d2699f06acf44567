"""The scripted player: it counts what the other throws after each pair of throws."""

from collections.abc import Set

import numpy as np

from arena.games.roshambo.env import OTHER, OWN, PAYOFFS
from arena.policies.base import Inputs, Outputs, Policy
from arena.scenario import Scenario

PAIRS = 9
FADING = 0.9
"""What is left of a pair's counts each time that the pair comes up again."""


class RoshamboScript(Policy):
    """Throws what would have earned most after the latest pair. Ties are drawn at random.

    Its memory is the pair before, one-hot, and then the counts [pair, the other's next throw].
    """

    digest = "scripted"
    memory_size = PAIRS * 4

    def __init__(self, scenario: Scenario) -> None:
        pass

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        own, other = inputs.obs[:, OWN], inputs.obs[:, OTHER]
        before, counts = memory[:, :PAIRS, None], memory[:, PAIRS:].reshape(-1, PAIRS, 3)
        counts = counts + before * (other[:, None] - (1 - FADING) * counts)
        pair = (own[:, :, None] * other[:, None]).reshape(-1, PAIRS)
        gains = ((pair[..., None] * counts).sum(axis=1)[:, None] * PAYOFFS).sum(axis=2)
        logits = np.where(gains == gains.max(axis=1, keepdims=True), 0, -1e9).astype(np.float32)
        return {"logits": logits}, np.hstack([pair, counts.reshape(len(pair), -1)])


class Copier(Policy):
    """Throws what the other threw last, after a first throw at random."""

    digest = "scripted-copy"
    whose, turn = OTHER, 0

    def __init__(self, scenario: Scenario) -> None:
        pass

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        last = inputs.obs[:, self.whose]
        return {"logits": 1e9 * (np.roll(last, self.turn, axis=1) - last.max(1)[:, None])}, memory


class Beater(Copier):
    """Throws what would have beaten the other's last throw."""

    digest, turn = "scripted-beat", 1


class Cycler(Copier):
    """Throws rock, paper and scissors in turn."""

    digest, whose, turn = "scripted-cycle", OWN, 1

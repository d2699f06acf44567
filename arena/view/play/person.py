"""The person at the keyboard, as a policy."""

from collections import deque
from collections.abc import Set

import numpy as np
from pygame import Vector2

from arena.envs.spec import Spec
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.card import Card
from arena.view.drawing.widgets import directions

Intent = Vector2 | int
"""A way to go in the scene, or the index of an action. If actions are continuous, the index of a
dimension to set to its highest value, or its complement (`~index`) for the lowest."""

WAYS = {"left": (-1, 0), "right": (1, 0), "up": (0, 1), "down": (0, -1)}
WAYS |= {"a": WAYS["left"], "d": WAYS["right"], "w": WAYS["up"], "s": WAYS["down"]}
WAITING_TAPS = 3
"""More would make the agent lag behind the fingers."""


class Person(Policy):
    """Each step takes the oldest tap, or else what is held down, or else the standing order."""

    card = Card(greedy=True)

    def __init__(self, name: str, spec: Spec, seat: int) -> None:
        self.name, self.spec, self.actions = name, spec, spec.seats[seat].actions
        self.ways = directions(self.actions)
        self.steers = bool(self.ways.any())
        """False for an outside environment, which does not say what its actions mean."""
        if spec.continuous and not self.steers:
            self.ways = np.eye(len(self.actions), 2)
        self.taps: deque[Intent] = deque(maxlen=WAITING_TAPS)
        self.held: dict[str, Intent] = {}
        """By key, in the order in which they went down."""
        self.delays: dict[str, float] = {}
        """By key: the seconds before holding it down counts for more than its tap."""
        self.order: int | None = None
        """An attack or heal that goes on until something else is asked for, or it cannot."""

    def plain(self, legal: np.ndarray) -> list[int]:
        """The legal actions that neither move nor aim, such as staying and loading."""
        return [
            index
            for index, action in enumerate(self.actions)
            if legal[index] and action.direction is None and action.target is None
        ]

    def resolve(self, intent: Intent) -> int | None:
        """The discrete action that comes closest to an intent."""
        if isinstance(intent, int):
            return intent
        likeness = self.ways @ tuple(intent)
        return int(likeness.argmax()) if likeness.max() > 0 else None

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        if self.spec.continuous:
            return {"action": self._push()[None]}, memory
        choice = np.array([self._choose(inputs.legal[0])])
        return {"logits": certain(choice, self.spec.action_size)}, memory

    def _choose(self, legal: np.ndarray) -> int:
        tap = [self.taps.popleft()] if self.taps else []
        order = [] if self.order is None else [self.order]
        self.order = None
        held = [intent for key, intent in self.held.items() if self.delays.get(key, 0) <= 0]
        for intent in (*tap, *reversed(held), *order):
            if (action := self.resolve(intent)) is not None and legal[action]:
                self.order = None if self.actions[action].target is None else action
                return action
        return next(iter(self.plain(legal)), int(legal.argmax()))

    def _push(self) -> np.ndarray:
        """Keys that are down together add up, but none cancels the tap whose turn it is."""
        intents = [self.taps.popleft()] if self.taps else []
        for source, intent in reversed(self.held.items()):
            ways = [way for way in intents if isinstance(way, Vector2)]
            if isinstance(intent, int) or not any(
                source == "mouse" or way.dot(intent) for way in ways
            ):
                intents.append(intent)
                if intent in self.taps:
                    self.taps.remove(intent)
        levels = np.zeros(self.spec.action_size)
        for intent in intents:
            if isinstance(intent, int):
                levels[max(intent, ~intent)] = 1 if intent >= 0 else -1
            else:
                levels[: len(self.ways)] += self.ways @ tuple(intent)
        low, high = np.array(self.spec.bounds)
        rest = np.clip(0, low, high)
        forces = rest + np.abs(levels).clip(0, 1) * (np.where(levels > 0, high, low) - rest)
        return forces.astype(np.float32)

"""What the scripts of the particle games share.

A particle observation is a list of (x, y) pairs, so here it is read as complex numbers, `points`
[R, O / 2]. A script turns each row into a thrust, a complex number too.
"""

import math
from abc import abstractmethod
from collections.abc import Set
from typing import NamedTuple

import numpy as np

from arena.compiling import kernel
from arena.envs.layout import SlotKind
from arena.games.particles.physics import DAMPING, TIME_STEP
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.card import Card
from arena.scenario import Scenario

VELOCITY, POSITION = 0, 1
"""The points that describe the observer."""

KICK = 5.0 * TIME_STEP
"""The speed that one step of full thrust adds."""
STRONGEST_PULL = 3.0
"""A goal pulls no harder, so that a far one does not drown out an ally in the way."""
LOOKAHEAD = 2 * TIME_STEP
"""The soonest that a thrust can change a position."""


class Manner(NamedTuple):
    """How an agent makes for its goal."""

    haste: float
    """Its speed, as a multiple of the distance left."""
    elbow_room: float
    """The distance within which it veers from allies."""
    shyness: float
    """How hard it veers."""


class Steering(Policy):
    """A script that thinks in thrusts, and gives whichever kind of action the game takes."""

    name = digest = "scripted"
    card = Card(greedy=True)

    def __init__(self, scenario: Scenario) -> None:
        self.spec = scenario.spec
        ways = [complex(*action.direction or (0, 0)) for action in self.spec.seats[0].actions]
        self._ways = np.array(ways, np.complex64)
        self.allies, self.landmarks = self.where("ally"), self.where("landmark")

    def where(self, kind: SlotKind, seat: int = 0) -> np.ndarray:
        """int64 [K]: the points that give the offset of each entity of `kind` that `seat` sees."""
        layout = self.spec.seats[seat].layout
        assert layout is not None
        found = [slot.position[0] for slot in layout.slots if slot.kind == kind and slot.position]
        return np.array(found, np.int64) // 2

    @abstractmethod
    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
        """complex64 [R]: the thrust wanted, which may be more than there is."""

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        points = np.ascontiguousarray(inputs.obs, np.float32).view(np.complex64)
        thrust = self.steer(points, inputs)
        if self.spec.bounds is None:
            return {"logits": _nearest_way(thrust, self._ways)}, memory
        return {"action": _components(thrust, self._ways, self.spec.bounds[0][0])}, memory


@kernel
def length(vector: complex) -> float:
    """`abs`, without its slow guard against overflow."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@kernel
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@kernel
def _nearest_way(thrust: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """Logits [R, A] under which the discrete action closest to each thrust is all but certain."""
    logits = np.full((len(thrust), len(ways)), -1e9, np.float32)
    for row, wanted in enumerate(thrust):
        best, least = 0, np.inf
        for action, way in enumerate(ways):
            miss = dot(way, way) - 2 * dot(wanted, way)
            best = action if miss < least else best
            least = min(miss, least)
        logits[row, best] = 0
    return logits


@kernel
def _components(thrust: np.ndarray, ways: np.ndarray, low: float) -> np.ndarray:
    """Continuous actions [R, A]: how far each thrust goes along each way, from `low` to 1."""
    actions = np.empty((len(thrust), len(ways)), np.float32)
    for row, wanted in enumerate(thrust):
        for action, way in enumerate(ways):
            actions[row, action] = min(max(dot(wanted, way), low), 1)
    return actions


@kernel
def approach(offset: complex, velocity: complex, haste: float) -> complex:
    """The thrust that closes `offset` at `haste` times itself per second, and so brakes in time.

    The next step's motion is already fixed by `velocity`.
    """
    wanted = haste * (offset - velocity * TIME_STEP)
    return (wanted - velocity * (1 - DAMPING)) * (1 / KICK)


@kernel
def shun(points: np.ndarray, others: np.ndarray, ahead: complex, reach: float) -> complex:
    """A push away from the `others` of one row that are near the offset `ahead`.

    Each pushes with 1 when it is right there, fading to 0 at `reach`.
    """
    push = 0j
    for other in others:
        away = ahead - points[other]
        if 0 < dot(away, away) < reach * reach:
            push += away * (1 / length(away) - 1 / reach)
    return push


@kernel
def head_for(
    points: np.ndarray,
    goals: np.ndarray,
    allies: np.ndarray,
    haste: float,
    elbow_room: float,
    shyness: float,
) -> np.ndarray:
    """Thrusts [R] to the offsets `goals` [R], in the `Manner` that the last three give."""
    thrust = np.empty(len(points), np.complex64)
    for row, goal in enumerate(goals):
        velocity = points[row, VELOCITY]
        pull = approach(goal, velocity, haste)
        pull *= 1 / max(1.0, length(pull) / STRONGEST_PULL)
        thrust[row] = pull + shyness * shun(points[row], allies, velocity * LOOKAHEAD, elbow_room)
    return thrust

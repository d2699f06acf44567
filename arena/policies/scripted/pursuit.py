"""Scripts for both sides of the chasing games: tag and predator-prey."""

import numpy as np

from arena.noise import kernel
from arena.policies.scripted.assignment import claim
from arena.policies.scripted.steering import POSITION, VELOCITY, Steering, head_for, length, shun
from arena.scenario import Scenario

PREY_FENCE = 0.8
"""Beyond this coordinate, prey are pushed inward."""
PREY_CAUGHT = 0.09
"""Within this distance of a predator, prey stop thrusting."""


class PredatorPreyScript(Steering):
    """Predators share out the prey. Prey flee by the rule that defines the game."""

    haste = 8.0
    elbow_room = 0.2
    shyness = 8.0

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._first_prey = self.spec.roles["prey"][0]
        self._allies, self._prey = self.where("ally"), self.where("enemy")
        self._nearest_predator = self.where("enemy", self._first_prey)[0]

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        thrust = _flee(points, self._nearest_predator, self.spec.continuous)
        if (hunts := seats < self._first_prey).any():
            points = points[hunts]
            goals = claim(points, self._allies, self._prey)
            thrust[hunts] = head_for(
                points, goals, self.haste, self._allies, self.elbow_room, self.shyness
            )
        return thrust


@kernel
def _flee(points: np.ndarray, predator: int, continuous: bool) -> np.ndarray:
    """Full thrust from the nearest predator along the dominant axis, and inward past the fence."""
    thrust = np.zeros(len(points), np.complex64)
    for row in range(len(points)):
        threat, place = points[row, predator], points[row, POSITION]
        if length(threat) <= PREY_CAUGHT:
            continue
        sideways = abs(threat.real) >= abs(threat.imag)
        across, along = -np.sign(threat.real) * sideways, -np.sign(threat.imag) * (not sideways)
        # A discrete action moves along one axis, and takes the one that is pushed harder.
        if abs(place.real) > PREY_FENCE:
            across = -np.sign(place.real) if continuous else -place.real / PREY_FENCE
        if abs(place.imag) > PREY_FENCE:
            along = -np.sign(place.imag) if continuous else -place.imag / PREY_FENCE
        thrust[row] = complex(across, along)
    return thrust


class TagScript(Steering):
    """Chasers aim ahead of the nearest runner. Runners keep from chasers, obstacles and edges."""

    knobs = np.array([1.0, 0.6, 0.4, 2.0, 0.35, 0.8, 30.0, 0.4, 3.0, 0.5])

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._first_runner = self.spec.roles["agent"][0]
        self._obstacles = self.where("landmark")
        self._runners, self._chasers = self.where("enemy"), self.where("enemy", self._first_runner)

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        chases = seats < self._first_runner
        return _tag(points, chases, self._chasers, self._runners, self._obstacles, self.knobs)


@kernel
def _chase(points: np.ndarray, runners: np.ndarray, obstacles: np.ndarray, k) -> complex:
    nearest = runners[0]
    for runner in runners:
        nearest = runner if length(points[runner]) < length(points[nearest]) else nearest
    # The runners' velocities follow their positions.
    offset, fleeing = points[nearest], points[nearest + len(runners)]
    lead = min(k[0] * length(offset) + 0.1, k[1])
    aim = offset + (fleeing - k[9] * points[VELOCITY]) * lead
    aim *= 1 / max(length(aim), 1e-6)
    return 3 * (aim + k[3] * shun(points, obstacles, points[VELOCITY] * 0.1, k[2]))


@kernel
def _run(points: np.ndarray, chasers: np.ndarray, obstacles: np.ndarray, k) -> complex:
    ahead = points[VELOCITY] * k[4]
    push = k[8] * shun(points, obstacles, ahead, k[7])
    for chaser in chasers:
        away = points[VELOCITY] * 0.1 - points[chaser]
        push += away * (1 / max(length(away), 0.05) ** 3)
    place = points[POSITION] + ahead
    inside = complex(min(max(place.real, -k[5]), k[5]), min(max(place.imag, -k[5]), k[5]))
    return push + k[6] * (inside - place)


@kernel
def _tag(
    points: np.ndarray,
    chases: np.ndarray,
    chasers: np.ndarray,
    runners: np.ndarray,
    obstacles: np.ndarray,
    k,
) -> np.ndarray:
    thrust = np.empty(len(points), np.complex64)
    for row in range(len(points)):
        if chases[row]:
            thrust[row] = _chase(points[row], runners, obstacles, k)
        else:
            thrust[row] = _run(points[row], chasers, obstacles, k)
    return thrust

"""Scripts for both sides of the chasing games: tag and predator-prey."""

import numpy as np

from arena.compiling import kernel
from arena.games.particles.physics import TIME_STEP
from arena.games.particles.scripts.assignment import claim
from arena.games.particles.scripts.steering import (
    POSITION,
    VELOCITY,
    Manner,
    Steering,
    head_for,
    length,
    shun,
)
from arena.policies.base import Inputs
from arena.scenario import Scenario

PREY_FENCE = 0.8
"""Beyond this coordinate, prey are pushed inward."""
PREY_CAUGHT = 0.09
"""Within this distance of a predator, prey stop thrusting."""


class PredatorPreyScript(Steering):
    """Predators share out the prey. Prey flee by the rule that defines the game."""

    # Prey outrun a pack, but not predators who are spread over the field.
    manner = Manner(haste=4.0, elbow_room=0.7, shyness=12.0)

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._first_prey = self.spec.roles["prey"][0]
        self._prey = self.where("enemy")
        self._nearest_predator = self.where("enemy", self._first_prey)[0]

    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
        thrust = _flee(points, self._nearest_predator, self.spec.continuous)
        if (hunts := inputs.seat < self._first_prey).any():
            points = points[hunts]
            goals = claim(points, self.allies, self._prey)
            thrust[hunts] = head_for(points, goals, self.allies, *self.manner)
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
    """Chasers aim ahead of the nearest runner. Runners dodge, and stay near the middle.

    The weights came from a search, each role playing against the other and against chance.
    """

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._first_runner = self.spec.roles["agent"][0]
        self._runners, self._chasers = self.where("enemy"), self.where("enemy", self._first_runner)

    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
        chases = inputs.seat < self._first_runner
        return _tag(points, chases, self._chasers, self._runners, self.landmarks)


@kernel
def _chase(points: np.ndarray, runners: np.ndarray, obstacles: np.ndarray) -> complex:
    nearest = runners[0]
    for runner in runners:
        nearest = runner if length(points[runner]) < length(points[nearest]) else nearest
    # The runners' velocities follow their positions.
    offset, fleeing = points[nearest], points[nearest + len(runners)]
    lead_time, full_thrust = 0.25, 3.0
    aim = offset + (fleeing - 0.75 * points[VELOCITY]) * lead_time
    aim *= 1 / max(length(aim), 1e-6)
    detour = 1.7 * shun(points, obstacles, points[VELOCITY] * TIME_STEP, reach=0.4)
    return full_thrust * (aim + detour)


@kernel
def _run(points: np.ndarray, chasers: np.ndarray, obstacles: np.ndarray) -> complex:
    ahead, fear = points[VELOCITY] * TIME_STEP, 0j
    for chaser in chasers:
        away = ahead - points[chaser]
        fear += away * (1 / max(length(away), 0.05) ** 3)
    homesickness = -15 * (points[POSITION] + ahead)
    return fear + homesickness + 8 * shun(points, obstacles, ahead, reach=0.65)


@kernel
def _tag(
    points: np.ndarray,
    chases: np.ndarray,
    chasers: np.ndarray,
    runners: np.ndarray,
    obstacles: np.ndarray,
) -> np.ndarray:
    thrust = np.empty(len(points), np.complex64)
    for row in range(len(points)):
        if chases[row]:
            thrust[row] = _chase(points[row], runners, obstacles)
        else:
            thrust[row] = _run(points[row], chasers, obstacles)
    return thrust

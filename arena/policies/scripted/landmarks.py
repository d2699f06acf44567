"""Scripts for the games that are about reaching landmarks: spread, navigation and meetup."""

import numpy as np

from arena.noise import kernel
from arena.policies.scripted.assignment import claim
from arena.policies.scripted.steering import Steering, head_for, length
from arena.scenario import Scenario


class LandmarkScript(Steering):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.allies, self.landmarks = self.where("ally"), self.where("landmark")
        # Without fine control, a fast approach overshoots.
        self.haste = 6.0 if self.spec.continuous else 4.0


class SpreadScript(LandmarkScript):
    """Each agent takes its landmark in the best assignment of the agents that it sees."""

    elbow_room = 0.36
    """How close it lets others come."""
    shyness = 8.0

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        goals = claim(points, self.allies, self.landmarks)
        return head_for(points, goals, self.haste, self.allies, self.elbow_room, self.shyness)


class NavigationScript(SpreadScript):
    elbow_room = 0.2


class MeetupScript(LandmarkScript):
    """Each agent takes the landmark that is most central among all that it sees."""

    weight = 1.0

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        goals = _most_central(points, self.allies, self.landmarks, self.weight)
        return head_for(points, goals, self.haste, self.allies, 0.0, 0.0)


@kernel
def _most_central(
    points: np.ndarray, allies: np.ndarray, landmarks: np.ndarray, weight: float
) -> np.ndarray:
    """complex64 [R]. Counting landmarks too draws groups that cannot see each other together."""
    goals = np.zeros(len(points), np.complex64)
    for row in range(len(points)):
        least = np.inf
        for landmark in landmarks:
            place = points[row, landmark]
            total = length(place)
            for ally in allies:
                total += length(place - points[row, ally])
            for other in landmarks:
                total += weight * length(place - points[row, other])
            if total < least:
                goals[row], least = place, total
    return goals

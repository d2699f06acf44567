"""Scripts for the games that are about reaching landmarks: spread, navigation and meetup."""

import numpy as np

from arena.noise import kernel
from arena.policies.scripted.assignment import claim
from arena.policies.scripted.steering import Manner, Steering, head_for, length

LANDMARK_PULL = 0.5
"""How much a landmark counts, against an ally, in finding the middle of what is in sight."""


class SpreadScript(Steering):
    """Each agent takes its landmark in the best assignment of the agents that it sees."""

    manner = Manner(haste=6.0, elbow_room=0.45, shyness=6.0)

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        goals = claim(points, self.allies, self.landmarks)
        return head_for(points, goals, self.allies, *self.manner)


class NavigationScript(SpreadScript):
    manner = Manner(haste=7.0, elbow_room=0.2, shyness=10.0)


class MeetupScript(Steering):
    """Each agent takes the landmark that is most central among all that it sees."""

    manner = Manner(haste=7.0, elbow_room=0.0, shyness=0.0)

    def steer(self, points: np.ndarray, seats: np.ndarray) -> np.ndarray:
        goals = _most_central(points, self.allies, self.landmarks)
        return head_for(points, goals, self.allies, *self.manner)


@kernel
def _most_central(points: np.ndarray, allies: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """complex64 [R]. Counting the landmarks, and not the observer, keeps groups from splitting."""
    goals = np.zeros(len(points), np.complex64)
    for row in range(len(points)):
        least = np.inf
        for landmark in landmarks:
            place, total = points[row, landmark], 0.0
            for ally in allies:
                total += length(place - points[row, ally])
            for other in landmarks:
                total += LANDMARK_PULL * length(place - points[row, other])
            if total < least:
                goals[row], least = place, total
    return goals

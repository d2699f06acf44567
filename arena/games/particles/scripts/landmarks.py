"""Scripts for the games that are about reaching landmarks: spread, navigation and meetup."""

import numpy as np

from arena.compiling import kernel
from arena.games.particles.scripts.assignment import claim, share_out
from arena.games.particles.scripts.steering import Manner, Steering, head_for, length
from arena.policies.base import Inputs
from arena.scenario import Scenario

CROWD = 20
"""With so many agents in spread, keeping apart costs more than the collisions that it saves."""
LANDMARK_PULL = 0.5
"""How much a landmark counts, against an ally, in finding the middle of what is in sight."""


class SpreadScript(Steering):
    """Each agent takes its landmark in the best assignment."""

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        shyness = 6.0 if len(self.landmarks) < CROWD else 0.0
        self.manner = Manner(haste=6.0, elbow_room=0.45, shyness=shyness)

    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
        # All agents of an episode see the same problem, so it is solved for the first alone.
        first = np.r_[True, inputs.team[1:] != inputs.team[:-1]]
        shares, episode = share_out(points[first], self.allies, self.landmarks), first.cumsum() - 1
        workers = np.where(first, 0, inputs.seat + (inputs.seat < inputs.seat[first][episode]))
        goals = points[np.arange(len(points)), shares[episode, workers]]
        return head_for(points, goals, self.allies, *self.manner)


class NavigationScript(Steering):
    """Each agent takes its landmark in the best assignment among those that it sees."""

    manner = Manner(haste=7.0, elbow_room=0.2, shyness=10.0)

    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
        goals = claim(points, self.allies, self.landmarks)
        return head_for(points, goals, self.allies, *self.manner)


class MeetupScript(Steering):
    """Each agent takes the landmark that is most central among all that it sees."""

    manner = Manner(haste=7.0, elbow_room=0.0, shyness=0.0)

    def steer(self, points: np.ndarray, inputs: Inputs) -> np.ndarray:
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

"""The rewards of each game, float64 [B, N], from positions [B, E, 2] and radii [E]."""

import math

import numpy as np

from arena.compiling import kernel
from arena.games.particles.physics import distance_squared

TAG_REWARD = 10.0


@kernel
def _touching(position: np.ndarray, radius: np.ndarray, row: int, first: int, second: int) -> bool:
    return distance_squared(position, row, first, second) < (radius[first] + radius[second]) ** 2


@kernel
def _nearest(position: np.ndarray, row: int, target: int, agents: int) -> float:
    """The distance from `target` to the nearest of the first `agents` entities."""
    least = np.inf
    for agent in range(agents):
        least = min(least, distance_squared(position, row, agent, target))
    return math.sqrt(least)


@kernel
def spread(position: np.ndarray, radius: np.ndarray, agents: int, local_ratio: float) -> np.ndarray:
    """The team's distance from the landmarks, mixed with each agent's own collisions."""
    rewards = np.empty((len(position), agents))
    for row in range(len(position)):
        uncovered = 0.0
        for landmark in range(agents, len(radius)):
            uncovered += _nearest(position, row, landmark, agents)
        for agent in range(agents):
            rewards[row, agent] = -(1 - local_ratio) * uncovered
            for other in range(agent):
                penalty = local_ratio * _touching(position, radius, row, agent, other)
                rewards[row, agent] -= penalty
                rewards[row, other] -= penalty
    return rewards


@kernel
def _boundary_penalty(coordinate: float) -> float:
    out = abs(coordinate)
    return max(0.0, 10 * (out - 0.9)) if out < 1 else min(math.exp(2 * out - 2), 10.0)


@kernel
def tag(position: np.ndarray, radius: np.ndarray, chasers: int, agents: int) -> np.ndarray:
    """Every chaser gains from each touch; the runner pays for it, and for leaving the field."""
    rewards = np.zeros((len(position), agents))
    for row in range(len(position)):
        for runner in range(chasers, agents):
            touches = 0
            for chaser in range(chasers):
                touches += _touching(position, radius, row, runner, chaser)
            for chaser in range(chasers):
                rewards[row, chaser] += TAG_REWARD * touches
            rewards[row, runner] = -TAG_REWARD * touches
            for axis in range(2):
                rewards[row, runner] -= _boundary_penalty(position[row, runner, axis])
    return rewards


@kernel
def cover(position: np.ndarray, radius: np.ndarray, team: int, agents: int) -> np.ndarray:
    """Minus each target's distance to the team, and 1 per pair of the team that collides.

    The targets are all entities after the team. Those that are agents, the prey, earn what the
    distances cost the team.
    """
    rewards = np.empty((len(position), agents))
    for row in range(len(position)):
        uncovered, collisions = 0.0, 0
        for target in range(team, len(radius)):
            uncovered += _nearest(position, row, target, team)
        for agent in range(team):
            for other in range(agent):
                collisions += _touching(position, radius, row, agent, other)
        for agent in range(agents):
            rewards[row, agent] = -uncovered - collisions if agent < team else uncovered
    return rewards


@kernel
def meetup(position: np.ndarray, agents: int) -> np.ndarray:
    """Minus the agents' mean distance to the landmark for which that mean is least."""
    rewards = np.empty((len(position), agents))
    for row in range(len(position)):
        least = np.inf
        for landmark in range(agents, position.shape[1]):
            total = 0.0
            for agent in range(agents):
                total += math.sqrt(distance_squared(position, row, agent, landmark))
            least = min(least, total)
        rewards[row] = -least / agents
    return rewards

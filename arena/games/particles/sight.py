"""Observations: who fills each slot, and the numbers that describe them."""

from typing import NamedTuple

import numpy as np

from arena.compiling import kernel
from arena.games.particles.physics import World, distance_squared


class Sight(NamedTuple):
    """The seats' layouts as tables [N, M]. A column of -1 is not observed."""

    position_column: np.ndarray
    velocity_column: np.ndarray
    first_candidate: np.ndarray
    last_candidate: np.ndarray
    """The slot holds the nearest entity in this range that no slot before it holds."""


@kernel
def fill_slots(world: World, sight: Sight) -> np.ndarray:
    """int64 [B, N, M]: the entity in each slot, or -1."""
    position = world.position
    first_candidate, last_candidate = sight.first_candidate, sight.last_candidate
    agents, width = first_candidate.shape
    slots = np.empty((len(position), agents, width), np.int64)
    distances = np.empty(position.shape[1])
    for row in range(len(position)):
        for agent in range(agents):
            for entity in range(len(distances)):
                distances[entity] = distance_squared(position, row, agent, entity)
            for slot in range(width):
                nearest, least = -1, np.inf
                for entity in range(first_candidate[agent, slot], last_candidate[agent, slot] + 1):
                    nearest = entity if distances[entity] < least else nearest
                    least = min(least, distances[entity])
                slots[row, agent, slot] = nearest
                if nearest >= 0:
                    distances[nearest] = np.inf
    return slots


@kernel
def describe(world: World, sight: Sight, slots: np.ndarray, size: int) -> np.ndarray:
    """float32 [B, N, size]. The observer's own position is absolute, all others relative to it."""
    position, velocity = world
    position_column, velocity_column = sight.position_column, sight.velocity_column
    agents, width = position_column.shape
    obs = np.zeros((len(position), agents, size), np.float32)
    for row in range(len(position)):
        for agent in range(agents):
            x = y = 0.0
            for slot in range(width):
                place, motion = position_column[agent, slot], velocity_column[agent, slot]
                entity = slots[row, agent, slot]
                if place >= 0:
                    obs[row, agent, place] = position[row, entity, 0] - x
                    obs[row, agent, place + 1] = position[row, entity, 1] - y
                if motion >= 0:
                    obs[row, agent, motion] = velocity[row, entity, 0]
                    obs[row, agent, motion + 1] = velocity[row, entity, 1]
                x, y = position[row, agent, 0], position[row, agent, 1]
    return obs

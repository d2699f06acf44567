"""Motion and contact. Entities are numbered with the N agents first."""

import math
from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel

TIME_STEP = 0.1
DAMPING = 0.25
CONTACT_FORCE = 100.0
CONTACT_MARGIN = 1e-3
# Contact is soft, but across a wider gap than this its force is below 1e-14.
CONTACT_REACH = 30 * CONTACT_MARGIN


class Bodies(NamedTuple):
    """What is the same in every episode. Each array is [E]."""

    radius: np.ndarray
    solid: np.ndarray
    spawn_range: np.ndarray
    acceleration: np.ndarray
    max_speed: np.ndarray


class World(NamedTuple):
    position: np.ndarray
    """float64 [B, E, 2]."""
    velocity: np.ndarray
    """float64 [B, N, 2]."""


@kernel
def distance_squared(position: np.ndarray, row: int, first: int, second: int) -> float:
    across = position[row, first, 0] - position[row, second, 0]
    along = position[row, first, 1] - position[row, second, 1]
    return across * across + along * along


@kernel
def spawn(world: World, bodies: Bodies, seeds: np.ndarray) -> None:
    for row, seed in enumerate(seeds):
        key = noise.make_key(seed, noise.WORLD, 0)
        for entity, extent in enumerate(bodies.spawn_range):
            for axis in range(2):
                draw = noise.uniform(key, 2 * entity + axis)
                world.position[row, entity, axis] = (2 * draw - 1) * extent


@kernel
def advance(world: World, bodies: Bodies, thrust: np.ndarray, velocity_first: bool) -> None:
    """One step under `thrust` [B, N, 2].

    Positions move by the old velocity, as in mpe2, or with `velocity_first` by the new one.
    """
    position, velocity = world
    radius, solid, _, acceleration, max_speed = bodies
    agents = velocity.shape[1]
    solids = np.flatnonzero(solid)
    force = np.empty((len(radius), 2))
    for row in range(len(position)):
        for agent in range(agents):
            for axis in range(2):
                force[agent, axis] = thrust[row, agent, axis] * acceleration[agent]

        for rank in range(len(solids)):
            first = solids[rank]
            if first >= agents:
                break
            for later in range(rank + 1, len(solids)):
                second = solids[later]
                touching = radius[first] + radius[second]
                squared = distance_squared(position, row, first, second)
                if 0 < squared < (touching + CONTACT_REACH) ** 2:
                    distance = math.sqrt(squared)
                    depth = np.logaddexp(0, (touching - distance) / CONTACT_MARGIN) * CONTACT_MARGIN
                    for axis in range(2):
                        apart = position[row, first, axis] - position[row, second, axis]
                        push = CONTACT_FORCE * depth * apart / distance
                        force[first, axis] += push
                        force[second, axis] -= push

        for agent in range(agents):
            for axis in range(2):
                old = velocity[row, agent, axis]
                if not velocity_first:
                    position[row, agent, axis] += old * TIME_STEP
                velocity[row, agent, axis] = old * (1 - DAMPING) + force[agent, axis] * TIME_STEP
            squared = velocity[row, agent, 0] ** 2 + velocity[row, agent, 1] ** 2
            if squared > max_speed[agent] ** 2:
                for axis in range(2):
                    velocity[row, agent, axis] *= max_speed[agent] / math.sqrt(squared)
            if velocity_first:
                for axis in range(2):
                    position[row, agent, axis] += velocity[row, agent, axis] * TIME_STEP

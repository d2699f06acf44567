"""Collision avoidance: from the velocity that a unit wishes for to one that is safe."""

import math
from typing import NamedTuple

import numpy as np

from arena.games.combat.battle import GROUND, TICK, Battlefield, Unit
from arena.games.combat.compiled import (
    cross,
    dot,
    inlined,
    scaled,
    single,
    squared,
    tangent,
    turned,
)
from arena.games.combat.movement import own_view
from arena.games.combat.solver import LINE, append, solve
from arena.games.combat.walls import add_walls


class Scratch(NamedTuple):
    """Working space, so that a tick allocates nothing."""

    lines: np.ndarray
    """`LINE` [L]: one unit's constraints, and as many again for the solver."""
    living: np.ndarray
    """int64 [2, U]: the living units, in the order in which each side avoids them."""
    places: np.ndarray
    """complex128 [2, U]: their positions."""
    neighbours: np.ndarray
    """int64 [U]."""


def make_scratch(field: Battlefield) -> Scratch:
    living = np.zeros_like(field.everyone)
    most_lines = 2 * len(field.walls) + living.shape[1]  # two edges of a wall can face a unit
    places = np.zeros(living.shape, np.complex128)
    return Scratch(np.zeros(2 * most_lines, LINE), living, places, living[0].copy())


@inlined
def avoid_collisions(units: np.ndarray, field: Battlefield, scratch: Scratch) -> None:
    """Give each unit its safe velocity. One that wishes to stand is never pushed."""
    lines, living, places, neighbours = scratch
    alive = 0
    for view in range(2 if field.duel else 1):
        alive = 0
        for number in field.everyone[view]:
            living[view, alive], places[view, alive] = number, units[number].position
            alive += units[number].alive

    for number in living[0, :alive]:
        unit = units[number]
        unit.safe_velocity = 0j
        if unit.wish == 0:
            continue
        # Gathered without a branch, which in a crowd would be mispredicted again and again.
        view, found = int(unit.facing < 0), 0
        position, noticed = unit.position, (unit.radius + field.largest_radius) ** 2
        for rank in range(alive):
            neighbours[found] = living[view, rank]
            found += squared(places[view, rank] - position) <= noticed

        walls = count = _add_own_walls(lines, unit, field) if unit.plane == GROUND else 0
        for neighbour in neighbours[:found]:
            if neighbour != number and units[neighbour].plane == unit.plane:
                count = _add_neighbour(lines, count, unit, units[neighbour])
        unit.safe_velocity = solve(lines, walls, count, unit.speed, unit.wish)


@inlined
def _add_own_walls(lines: np.ndarray, unit: Unit, field: Battlefield) -> int:
    """The order of walls and edges matters, so each side of a duel meets them in its own view."""
    position, velocity = own_view(unit, field), scaled(unit.velocity, unit.facing)
    count = add_walls(lines, field.walls, position, velocity, unit.radius, unit.speed)
    if unit.facing < 0:
        for line in lines[:count]:
            line.point, line.direction = -line.point, -line.direction
    return count


@inlined
def _add_neighbour(lines: np.ndarray, count: int, unit: Unit, other: Unit) -> int:
    """Keep clear of `other` for a second or, if they touch, get clear within a tick."""
    offset, closing = single(other.position - unit.position), unit.velocity - other.velocity
    contact = unit.radius + other.radius
    touching = squared(offset) <= contact * contact
    urgency = 1 / TICK if touching else 1.0
    excess = closing - scaled(offset, urgency)
    if excess == 0:
        return count
    ahead = dot(excess, offset)
    if touching or (ahead < 0 and ahead * ahead > contact * contact * squared(excess)):
        length = math.sqrt(squared(excess))
        normal = complex(excess.real / length, excess.imag / length)
        direction, correction = -turned(normal), scaled(normal, contact * urgency - length)
    else:
        hand = 1.0 if cross(offset, excess) > 0 else -1.0
        direction = scaled(tangent(offset, hand * contact), hand)
        correction = scaled(direction, dot(closing, direction)) - closing
    share = 1.0 if other.wish == 0 else 0.5
    return append(lines, count, unit.velocity + scaled(correction, share), direction)

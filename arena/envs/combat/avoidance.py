"""Collision avoidance: from the velocity that a unit wishes for to one that is safe."""

import math

import numpy as np

from arena.envs.combat.battle import GROUND, TICK, Field, Unit
from arena.envs.combat.compiled import cross, dot, inlined, scaled, single, squared, tangent, turned
from arena.envs.combat.movement import own_view
from arena.envs.combat.solver import LINE, append, solve
from arena.envs.combat.walls import add_walls


def make_lines(field: Field) -> np.ndarray:
    """Room for one unit's constraints, of which a wall gives up to two, and as much for scratch."""
    return np.empty(2 * (2 * len(field.walls) + len(field.strength)), LINE)


@inlined
def avoid_collisions(units: np.ndarray, field: Field, lines: np.ndarray) -> None:
    """Give each unit its safe velocity. One that wishes to stand is never pushed."""
    for number in range(len(units)):
        unit = units[number]
        unit.safe_velocity = 0j
        if not unit.alive or unit.wish == 0:
            continue
        walls = count = _add_own_walls(lines, unit, field) if unit.plane == GROUND else 0
        noticed = (unit.radius + field.largest_radius) ** 2
        for neighbour in field.everyone[unit.side]:
            other = units[neighbour]
            near = squared(other.position - unit.position) <= noticed
            if near and neighbour != number and other.alive and other.plane == unit.plane:
                count = _add_neighbour(lines, count, unit, other)
        unit.safe_velocity = solve(lines, walls, count, unit.speed, unit.wish)


@inlined
def _add_own_walls(lines: np.ndarray, unit: Unit, field: Field) -> int:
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

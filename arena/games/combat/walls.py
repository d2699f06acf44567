"""The constraints that walls put on a ground unit's velocity.

This is ORCA with SMAClite's departures from it, which let units sink part of the way into a wall.
Corners are relative to the unit.
"""

import numpy as np

from arena.games.combat.compiled import (
    cross,
    dot,
    inlined,
    normalised,
    routine,
    scaled,
    squared,
    tangent,
    turned,
)
from arena.games.combat.solver import EPSILON, append


@inlined
def add_walls(
    lines: np.ndarray,
    walls: np.ndarray,
    position: complex,
    velocity: complex,
    radius: float,
    speed: float,
) -> int:
    """Start the list of constraints with those of the walls within a second's walk."""
    count = 0
    for wall in range(len(walls)):
        low, high = walls[wall, 0] - position, walls[wall, 1] - position
        gap = complex(max(low.real, -high.real, 0.0), max(low.imag, -high.imag, 0.0))
        if squared(gap) > (radius + speed) ** 2:
            continue
        south_east, north_west = complex(high.real, low.imag), complex(low.real, high.imag)
        # Only the edges that face the unit, anticlockwise from the southern one.
        if low.imag > 0:
            count = _add_edge(lines, count, low, south_east, 1 + 0j, velocity, radius)
        if high.real < 0:
            count = _add_edge(lines, count, south_east, high, 1j, velocity, radius)
        if high.imag < 0:
            count = _add_edge(lines, count, high, north_west, -1 + 0j, velocity, radius)
        if low.real > 0:
            count = _add_edge(lines, count, north_west, low, -1j, velocity, radius)
    return count


@routine
def _add_edge(
    lines: np.ndarray,
    count: int,
    start: complex,
    end: complex,
    direction: complex,
    velocity: complex,
    radius: float,
) -> int:
    for line in lines[:count]:
        depths = cross(start - line.point, line.direction), cross(end - line.point, line.direction)
        if min(depths) - radius >= -EPSILON:
            return count  # an earlier constraint already keeps the unit from this edge

    foot = -dot(start, end - start) / squared(end - start)
    in_line = abs(cross(start, direction)) <= radius
    if foot < 0 and squared(start) < radius * radius:
        return append(lines, count, 0j, normalised(turned(start)))
    if foot > 1 and squared(end) <= radius * radius:
        return count  # this corner is left to the next edge
    if (0 < foot < 1 and in_line) or (0 <= foot <= 1 and squared(end) < radius * radius):
        return append(lines, count, 0j, -direction)

    left, right, beyond = start, end, turned(direction)
    if in_line and foot < 0:
        right, beyond = start, direction
    elif in_line and foot > 1:
        left = end
    return _add_outline(lines, count, left, right, direction, beyond, velocity, radius)


@inlined
def _add_outline(
    lines: np.ndarray,
    count: int,
    left: complex,
    right: complex,
    direction: complex,
    beyond: complex,
    velocity: complex,
    radius: float,
) -> int:
    """Add the piece nearest to `velocity` of the outline of the velocities that hit an edge.

    The outline is a front between the corners `left` and `right`, which are one if the edge is
    seen end-on, and a leg from each. `beyond` is the way the wall goes on after the right corner.
    """
    left_leg, right_leg = tangent(left, radius), tangent(right, -radius)
    left_borrowed = cross(left_leg, turned(direction)) >= 0
    right_borrowed = cross(right_leg, beyond) <= 0
    left_leg = turned(direction) if left_borrowed else left_leg
    right_leg = beyond if right_borrowed else right_leg

    end_on, front = left == right, right - left
    on_front = 0.5 if end_on else dot(velocity - left, front) / squared(front)
    on_left, on_right = dot(velocity - left, left_leg), dot(velocity - right, right_leg)
    rounds_left = on_left < 0 and (on_front < 0 or (end_on and on_right < 0))
    if rounds_left or (on_front > 1 and on_right < 0):
        corner = left if rounds_left else right
        normal = normalised(velocity - corner)
        return append(lines, count, corner + scaled(normal, radius), -turned(normal))

    # A unit that touches the left corner exactly abeam has no left leg. The NaN then fails both
    # comparisons below and the right leg wins, as in SMAClite.
    off_front = end_on or on_front < 0 or on_front > 1
    to_front = np.inf if off_front else squared(velocity - (left + scaled(front, on_front)))
    to_left = np.inf if on_left < 0 else squared(velocity - (left + scaled(left_leg, on_left)))
    to_right = np.inf if on_right < 0 else squared(velocity - (right + scaled(right_leg, on_right)))
    if to_front <= to_left and to_front <= to_right:
        anchor, along, borrowed = left, -direction, False
    elif to_left <= to_right:
        anchor, along, borrowed = left, left_leg, left_borrowed
    else:
        anchor, along, borrowed = right, -right_leg, right_borrowed
    if borrowed:
        return count
    # ORCA would offset by the radius along the normal. SMAClite takes y for both components.
    return append(lines, count, anchor - scaled(complex(along.imag, along.imag), radius), along)

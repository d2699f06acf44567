"""The linear programs of ORCA (van den Berg et al., 2011), which pick a velocity among constraints.

A constraint is a `LINE` in velocity space. It allows the velocities to the left of its direction.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from arena.games.combat.compiled import (
    cross,
    dot,
    inlined,
    normalised,
    routine,
    scaled,
    squared,
    turned,
)

EPSILON = 1e-5

LINE = np.dtype([("point", "c16"), ("direction", "c16")], align=True)
Line: TypeAlias = Any
"""One record of `LINE`."""


@inlined
def append(lines: np.ndarray, count: int, point: complex, direction: complex) -> int:
    """Add a constraint after the first `count`, and return the new count."""
    lines[count].point, lines[count].direction = point, direction
    return count + 1


@inlined
def _violation(line: Line, velocity: complex) -> float:
    return cross(line.direction, line.point - velocity)


@inlined
def _usable_stretch(lines: np.ndarray, index: int, speed: float) -> tuple[float, float]:
    """The part of a line that the speed limit and the earlier lines allow. Empty if reversed."""
    point, direction = lines[index].point, lines[index].direction
    along = dot(point, direction)
    radicand = along * along + speed * speed - squared(point)
    if radicand < 0:
        return np.inf, -np.inf
    low, high = -along - math.sqrt(radicand), -along + math.sqrt(radicand)
    for earlier in lines[:index]:
        slant = cross(direction, earlier.direction)
        margin = cross(earlier.direction, point - earlier.point)
        if abs(slant) < EPSILON:
            if margin < 0:
                return np.inf, -np.inf
        elif slant > 0:
            high = min(high, margin / slant)
        else:
            low = max(low, margin / slant)
    return low, high


@routine
def _optimise(
    lines: np.ndarray, speed: float, goal: complex, farthest: bool
) -> tuple[complex, int]:
    """The allowed velocity nearest to `goal`, or `farthest` along it, and how many lines it meets.

    It stops at the first line that cannot be met together with those before it.
    """
    velocity = goal
    if farthest or squared(goal) > speed * speed:
        velocity = scaled(goal if farthest else normalised(goal), speed)
    for index, line in enumerate(lines):
        if _violation(line, velocity) > 0:
            low, high = _usable_stretch(lines, index, speed)
            if low > high:
                return velocity, index
            if farthest:
                along = high if dot(goal, line.direction) > 0 else low
            else:
                along = min(max(dot(line.direction, goal - line.point), low), high)
            velocity = line.point + scaled(line.direction, along)
    return velocity, len(lines)


@inlined
def _add_bisector(bisectors: np.ndarray, count: int, line: Line, other: Line) -> int:
    """Add the line along which two constraints are violated equally."""
    slant = cross(line.direction, other.direction)
    if abs(slant) > EPSILON:
        along = cross(other.direction, line.point - other.point) / slant
        point = line.point + scaled(line.direction, along)
    elif dot(line.direction, other.direction) > 0:
        return count
    else:
        point = scaled(line.point + other.point, 0.5)
    return append(bisectors, count, point, normalised(other.direction - line.direction))


@routine
def solve(lines: np.ndarray, walls: int, total: int, speed: float, wish: complex) -> complex:
    """The velocity nearest to `wish` that meets the first `total` lines; the rest are scratch.

    Failing that, it meets the first `walls` of them and violates the others as little as it can.
    """
    velocity, met = _optimise(lines[:total], speed, wish, farthest=False)
    tolerated, spare = 0.0, lines[total:]
    for index in range(met, total):
        line = lines[index]
        if _violation(line, velocity) > tolerated:
            count = 0
            for wall in lines[:walls]:
                count = append(spare, count, wall.point, wall.direction)
            for other in lines[walls:index]:
                count = _add_bisector(spare, count, line, other)
            inwards = turned(line.direction)
            best, solved = _optimise(spare[:count], speed, inwards, farthest=True)
            if solved == count:
                velocity = best
            tolerated = _violation(line, velocity)
    return velocity

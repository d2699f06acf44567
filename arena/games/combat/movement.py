"""Orders, the velocity that each unit wishes for, and the moves themselves."""

import math

import numpy as np

from arena import noise
from arena.games.combat.battle import (
    FIRST_ENGAGE,
    FIRST_MOVE,
    GROUND,
    MOVES,
    NOBODY,
    TICK,
    Battlefield,
    Unit,
)
from arena.games.combat.compiled import inlined, kernel, scaled, single, squared
from arena.games.combat.targeting import can_engage, in_reach

MOVE_LENGTH = 2.0
JITTER_ATTEMPTS = 16
DUEL_GRID = 2.0**-19
"""The spacing of float32 between 16 and 32."""


@inlined
def own_view(unit: Unit, field: Battlefield) -> complex:
    """The unit's position as its side sees the map."""
    return unit.position if unit.facing > 0 else field.extent - unit.position


@inlined
def is_open(field: Battlefield, point: complex) -> bool:
    rows, columns = field.open_cells.shape
    if not (0 <= point.real < columns and 0 <= point.imag < rows):
        return False
    return field.open_cells[int(point.imag), int(point.real)]


@inlined
def _displaced(position: complex, shift: complex, duel: bool) -> complex:
    """Positions are float32, which is finer near the origin. Duels use an even grid instead."""
    if not duel:
        return single(position + shift)
    grid_steps = complex(np.rint(shift.real / DUEL_GRID), np.rint(shift.imag / DUEL_GRID))
    return position + scaled(grid_steps, DUEL_GRID)


@inlined
def _draw_shift(
    units: np.ndarray, field: Battlefield, side: int, key: np.uint64, jitter: float
) -> complex:
    """A random shift of a whole army that takes none of its units into a wall or off the map."""
    for attempt in range(JITTER_ATTEMPTS if jitter else 0):
        draw = 2 * (2 * attempt + side)
        across, along = noise.uniform(key, draw), noise.uniform(key, draw + 1)
        shift, clear = scaled(complex(2 * across - 1, 2 * along - 1), jitter), True
        for unit in units:
            if unit.side == side and unit.plane == GROUND:
                place, seen_shift = own_view(unit, field), scaled(shift, unit.facing)
                clear &= is_open(field, place + seen_shift) or not is_open(field, place)
        if clear:
            return shift
    return 0j


@kernel
def take_positions(
    battles: np.ndarray, field: Battlefield, seeds: np.ndarray, jitter: float
) -> None:
    """Round the starting positions of `battles` [B, U], and shift each army by its jitter."""
    for row in range(len(battles)):
        units, key = battles[row], noise.make_key(seeds[row], noise.WORLD, 0)
        for side in range(2):
            shift = _draw_shift(units, field, side, key, jitter)
            for unit in units:
                if unit.side == side:
                    unit.position = _displaced(0j, unit.position + shift, field.duel)


@kernel
def give_orders(
    battles: np.ndarray, rows: np.ndarray, field: Battlefield, actions: np.ndarray
) -> None:
    """Start a step of the `rows` [B] of `battles` with `actions` [B, N]."""
    for index, row in enumerate(rows):
        units = battles[row]
        for unit in units:
            unit.fired_at = NOBODY
        for seat, number in enumerate(field.seats):
            unit, action = units[number], actions[index, seat]
            unit.action, unit.engaged = action, field.aims[seat, action]
            way = MOVES[action - FIRST_MOVE] if FIRST_MOVE <= action < FIRST_ENGAGE else 0j
            unit.destination = unit.position + scaled(way, MOVE_LENGTH * unit.facing)


@inlined
def _heading(offset: complex, speed: float) -> complex:
    """Full speed along `offset`, however short it is: units overshoot and swing back."""
    length = math.sqrt(squared(offset))
    return complex(offset.real * speed / length, offset.imag * speed / length) if length else 0j


@inlined
def _pursuit(offset: complex, speed: float) -> complex:
    """`_heading` in float32, which SMAClite uses between two units."""
    x, y, pace = np.float32(offset.real), np.float32(offset.imag), np.float32(speed)
    length = np.sqrt(x * x + y * y)
    return complex(np.float64(x * pace / length), np.float64(y * pace / length)) if length else 0j


@inlined
def make_wishes(units: np.ndarray, attack_point: complex) -> None:
    """Give each unit the velocity that it would have if nothing were in its way."""
    for unit in units:
        if not unit.alive:
            continue
        unit.start = unit.position
        if unit.engaged == NOBODY:
            goal = unit.destination if unit.commanded else attack_point
            unit.wish = _heading(goal - unit.position, unit.pace)
        elif can_engage(unit, units[unit.engaged]) and in_reach(unit, units[unit.engaged]):
            unit.wish, unit.primed = 0j, True
        else:
            unit.wish = _pursuit(units[unit.engaged].position - unit.position, unit.pace)
        if unit.speed == 0:
            unit.wish = 0j


@inlined
def move(unit: Unit, duel: bool) -> None:
    unit.velocity = unit.safe_velocity
    unit.position = _displaced(unit.position, scaled(unit.velocity, TICK), duel)

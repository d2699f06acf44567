"""What each seat sees and may do, and the global state. All outputs arrive filled with zeros."""

import math
from typing import NamedTuple

import numpy as np

from arena.games.combat.battle import (
    FIRST_ENGAGE,
    FIRST_MOVE,
    MOVES,
    NO_OP,
    NOBODY,
    ORDER_RANGE,
    SIGHT,
    STOP,
    Battlefield,
    Unit,
)
from arena.games.combat.compiled import inlined, kernel, scaled, squared, within
from arena.games.combat.movement import is_open, own_view

FLAG, DISTANCE, ACROSS, ALONG, HP = range(5)
"""The columns of another unit's block. Its shield and kind follow, where the map has them."""


class Entries(NamedTuple):
    """The widths of the optional entries that follow a unit's hit points."""

    friend_shield: int
    foe_shield: int
    code: int


@inlined
def _fraction(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


@inlined
def _add_traits(out: np.ndarray, column: int, unit: Unit, shield: int, code: int) -> None:
    if shield:
        out[column] = _fraction(unit.shield, unit.max_shield)
    if code:
        out[column + shield + unit.code] = 1


@inlined
def _sight(block: np.ndarray, unit: Unit, other: Unit, shield: int, code: int) -> bool:
    """Fill the block of `other`, but for its flag, if `unit` sees it."""
    offset = scaled(other.position - unit.position, unit.facing)
    if not other.alive or squared(offset) >= SIGHT * SIGHT:
        return False
    block[DISTANCE] = math.sqrt(squared(offset)) * (1 / SIGHT)
    block[ACROSS], block[ALONG] = offset.real * (1 / SIGHT), offset.imag * (1 / SIGHT)
    block[HP] = other.hp / other.max_hp
    _add_traits(block, HP + 1, other, shield, code)
    return True


@inlined
def _describe(
    obs: np.ndarray, units: np.ndarray, number: int, field: Battlefield, entries: Entries
) -> None:
    """One observation after its move flags: the enemies, the other allies, then the unit itself."""
    unit = units[number]
    friends, foes = field.friends[unit.side], field.foes[unit.side]
    column = len(MOVES)
    for slot, foe in enumerate(foes):
        if _sight(obs[column:], unit, units[foe], entries.foe_shield, entries.code):
            # A healer's flag on an enemy is about the ally in the same slot, as in SMAClite.
            flagged = foe if not unit.healer else friends[slot] if slot < len(friends) else number
            near = squared(units[flagged].position - unit.position) <= ORDER_RANGE**2
            obs[column + FLAG] = near & units[flagged].alive & (flagged != number)
        column += HP + 1 + entries.foe_shield + entries.code
    for friend in friends:
        if friend != number:
            seen = _sight(obs[column:], unit, units[friend], entries.friend_shield, entries.code)
            obs[column + FLAG] = seen
            column += HP + 1 + entries.friend_shield + entries.code
    obs[column] = unit.hp / unit.max_hp
    _add_traits(obs, column + 1, unit, entries.friend_shield, entries.code)


@kernel
def observe(
    battles: np.ndarray,
    rows: np.ndarray,
    field: Battlefield,
    entries: Entries,
    obs: np.ndarray,
    legal: np.ndarray,
) -> None:
    """Fill `obs` [B, N, O] and `legal` [B, N, K] for the `rows` [B] of `battles`."""
    for index, row in enumerate(rows):
        units = battles[row]
        for seat, number in enumerate(field.seats):
            unit, seen, allowed = units[number], obs[index, seat], legal[index, seat]
            allowed[STOP if unit.alive else NO_OP] = True
            if not unit.alive:
                continue
            for way in range(len(MOVES)):
                clear = is_open(field, own_view(unit, field) + MOVES[way])
                seen[way] = allowed[FIRST_MOVE + way] = clear
            for action in range(FIRST_ENGAGE, len(allowed)):
                if field.aims[seat, action] != NOBODY:
                    other = units[field.aims[seat, action]]
                    near = within(other.position - unit.position, ORDER_RANGE)
                    allowed[action] = other.alive & near
            _describe(seen, units, number, field, entries)


@kernel
def global_state(
    battles: np.ndarray,
    rows: np.ndarray,
    field: Battlefield,
    entries: Entries,
    cast: np.ndarray,
    state: np.ndarray,
) -> None:
    """Fill `state` [B, S]: a block for each unit of `cast` [U], then each seat's last action."""
    for index, row in enumerate(rows):
        units, out, column = battles[row], state[index], 0
        for number in cast:
            unit = units[number]
            shield = entries.foe_shield if unit.side else entries.friend_shield
            place = column + 1 + unit.commanded
            if unit.alive:
                out[column] = unit.hp / unit.max_hp
                if unit.commanded and unit.healer:
                    out[column + 1] = _fraction(unit.energy, unit.max_energy)
                elif unit.commanded:
                    out[column + 1] = _fraction(unit.cooldown, unit.max_cooldown)
                out[place] = unit.position.real / field.extent.real - 0.5
                out[place + 1] = unit.position.imag / field.extent.imag - 0.5
                _add_traits(out, place + 2, unit, shield, entries.code)
            column = place + 2 + shield + entries.code
        for number in field.seats:
            if units[number].action != NOBODY:
                out[column + units[number].action] = 1
            column += field.aims.shape[1]

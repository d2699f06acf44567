"""Whom each unit engages: by order, or as the enemies' script chooses."""

import numpy as np

from arena.games.combat.battle import NOBODY, Battlefield, Unit
from arena.games.combat.compiled import inlined, routine, squared, within

FAR = 1e30
"""The squared distance at which all assailants outside a unit's surroundings count as being."""


@inlined
def in_reach(unit: Unit, other: Unit) -> bool:
    return within(other.position - unit.position, unit.range + unit.radius + other.radius)


@inlined
def can_engage(unit: Unit, other: Unit) -> bool:
    return unit.target_planes & other.plane != 0


@inlined
def review_targets(units: np.ndarray) -> None:
    """Drop the targets that are lost. Later units see what earlier ones decided."""
    for number in range(len(units)):
        unit = units[number]
        if not unit.alive:
            continue
        unit.former_target = unit.target
        if unit.commanded:
            standing = unit.engaged != NOBODY and units[unit.engaged].hp > 0
            unit.target = unit.engaged if standing else NOBODY
        elif unit.target != NOBODY:
            target = units[unit.target]
            if not (target.hp > 0 and (target.target == number or in_reach(unit, target))):
                unit.target = NOBODY


@inlined
def choose_targets(units: np.ndarray, field: Battlefield) -> None:
    """Settle each scripted unit's target, and the pace at which it walks in this tick."""
    allies, enemies = field.friends[0], field.foes[0]
    healer_lives = fighter_idles = False
    for number in allies:
        healer_lives |= units[number].alive and units[number].healer
    for number in enemies:
        unit = units[number]
        fighter_idles |= unit.alive and not unit.healer and unit.target == NOBODY

    for number in enemies:
        unit = units[number]
        if not unit.alive:
            continue
        if unit.healer:
            if unit.target == NOBODY:
                _choose_patient(units, unit, enemies, field.largest_radius)
            else:
                unit.pace = _slowest_assailant(units, number) if fighter_idles else unit.speed
        elif unit.target == NOBODY or (healer_lives and not units[unit.target].healer):
            _choose_victim(units, number, allies, field.largest_radius)
        unit.engaged = unit.target


@inlined
def _choose_victim(
    units: np.ndarray, number: int, allies: np.ndarray, largest_radius: float
) -> None:
    """Healers first, then the nearest, of those that are close or are attacking this unit."""
    unit = units[number]
    idle, surroundings = unit.target == NOBODY, (unit.scan + largest_radius) ** 2
    least, found_healer = np.inf, False
    for candidate in allies:
        other = units[candidate]
        if not (other.alive and can_engage(unit, other)):
            continue
        distance = squared(other.position - unit.position)
        assails = other.target == number
        if distance > surroundings:
            if not (assails and idle):
                continue
            distance = FAR
        elif not (assails or distance < (unit.scan + other.radius) ** 2):
            continue
        if other.healer > found_healer or (other.healer == found_healer and distance < least):
            unit.target, least, found_healer = candidate, distance, other.healer


@routine
def _choose_patient(
    units: np.ndarray, unit: Unit, enemies: np.ndarray, largest_radius: float
) -> None:
    """The weakest close unit that is hurt or fighting. A healer keeps pace with the slowest."""
    chosen, least, slowest = NOBODY, np.inf, np.inf
    for candidate in enemies:
        other = units[candidate]
        distance = squared(other.position - unit.position)
        if other.alive and can_engage(unit, other):
            if distance <= (unit.scan + largest_radius) ** 2:
                slowest = min(slowest, other.speed)
            needy = other.hp < other.max_hp or other.target != NOBODY
            if needy and distance < (unit.scan + other.radius) ** 2 and other.hp < least:
                chosen, least = candidate, other.hp
    unit.target = chosen
    unit.pace = slowest if slowest < np.inf else unit.speed


@routine
def _slowest_assailant(units: np.ndarray, number: int) -> float:
    """The lowest speed among the allies that target a unit, or its own if none does."""
    unit, slowest = units[number], np.inf
    for other in units:
        if other.alive and other.commanded and other.target == number and can_engage(unit, other):
            slowest = min(slowest, other.speed)
    return slowest if slowest < np.inf else unit.speed

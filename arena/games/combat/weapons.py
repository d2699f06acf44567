"""Strikes, explosions, beams and healing. All act at once and never miss.

`earned` is float64 [2]: each side's raw reward, which is the harm that the other side comes to.
"""

import numpy as np

from arena.games.combat.battle import BEAM, EXPLOSION, HEAL, NOBODY, TICK, Unit
from arena.games.combat.compiled import cross, dot, inlined, normalised, routine, squared, within

KILL_REWARD = 10.0
SHIELD_DELAY = 10.0
SHIELD_REGEN = 2.0
ENERGY_REGEN = 0.5625
HEAL_RATE = 9.0
HP_PER_ENERGY = 3.0
ENERGY_TO_START_HEALING = 5.0


@inlined
def recover(unit: Unit) -> None:
    """One tick of timers and regeneration."""
    unit.cooldown = max(unit.cooldown - TICK, 0.0)
    unit.shield_delay = max(unit.shield_delay - TICK, 0.0)
    if unit.shield_delay == 0:
        unit.shield = min(unit.shield + SHIELD_REGEN * TICK, unit.max_shield)
    if unit.energy < unit.max_energy:
        unit.energy = min(unit.energy + ENERGY_REGEN * TICK, unit.max_energy)
    unit.hp = min(unit.hp + unit.hp_regen * TICK, unit.max_hp)


@routine
def fire(
    units: np.ndarray, unit: Unit, strength: np.ndarray, largest_radius: float, earned: np.ndarray
) -> None:
    """Use a unit's weapon on the one it engages, dead or alive. `strength` is its row, [U]."""
    target = units[unit.engaged]
    if unit.weapon == HEAL:
        _heal(unit, target)
        return
    unit.fired_at = unit.engaged
    if unit.weapon == EXPLOSION:
        earned[1 - unit.side] += unit.hp
        unit.hp = 0.0
    elif unit.weapon != BEAM:
        _strike(target, unit.hits, strength[unit.engaged], earned)
        return
    for number, victim in enumerate(units):
        if victim.side == target.side and (
            _in_beam(unit, target, victim)
            if unit.weapon == BEAM
            else _in_blast(unit, victim, largest_radius)
        ):
            _strike(victim, unit.hits, strength[number], earned)


@inlined
def _strike(victim: Unit, hits: int, strength: float, earned: np.ndarray) -> None:
    for _ in range(hits):
        if victim.hp == 0 or not victim.alive:
            return
        if victim.max_shield > 0:
            victim.shield_delay = SHIELD_DELAY
        absorbed = min(strength, victim.shield)
        wound = max(0.0, min(strength - absorbed - victim.armor, victim.hp))
        victim.shield -= absorbed
        victim.hp -= wound
        earned[1 - victim.side] += absorbed + wound + (KILL_REWARD if victim.hp == 0 else 0.0)


@inlined
def _in_blast(unit: Unit, victim: Unit, largest_radius: float) -> bool:
    """SMAClite picks splash victims first by where they stood at the start of the tick."""
    if squared(victim.start - unit.position) > (unit.splash_width + largest_radius) ** 2:
        return False
    return within(victim.position - unit.position, unit.splash_width + victim.radius)


@inlined
def _in_beam(unit: Unit, target: Unit, victim: Unit) -> bool:
    """The beam is a rectangle across the line of fire, less what lies past its corners' circle."""
    corner = unit.splash_width**2 + unit.splash_depth**2
    if target.position == unit.position or squared(victim.start - target.position) > corner:
        return False
    forwards = normalised(target.position - unit.position)
    offset = victim.position - target.position
    aside = max(0.0, abs(cross(forwards, offset)) - unit.splash_width)
    behind = max(0.0, abs(dot(forwards, offset)) - unit.splash_depth)
    return aside * aside + behind * behind <= victim.radius**2


@inlined
def _heal(unit: Unit, patient: Unit) -> None:
    """Nothing asks whether the patient lives, so one that fell in this tick is revived."""
    starting = unit.target != unit.former_target
    if patient.hp == patient.max_hp or (starting and unit.energy < ENERGY_TO_START_HEALING):
        unit.target = NOBODY
        return
    wanted = min(patient.max_hp - patient.hp, HEAL_RATE * TICK)
    if unit.heal_reserve < wanted:
        paid = min(1.0, unit.energy)
        unit.energy -= paid
        unit.heal_reserve += HP_PER_ENERGY * paid
    given = min(wanted, unit.heal_reserve)
    unit.heal_reserve -= given
    patient.hp += given
    unit.fired_at = unit.engaged

"""A battle as arrays: a record for each unit, and the field that all episodes share.

There are U units, which go by their number, and N seats. Distances are in cells, times in seconds.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, get_args

import numpy as np

from arena.games.combat.formation import Recruit, find_twins
from arena.games.combat.parameters import CombatParameters
from arena.games.combat.terrain import OPEN, find_walls
from arena.games.combat.units import Plane, Weapon

TICK = 1 / 16
TICKS_PER_STEP = 8
SIGHT = 9.0
ORDER_RANGE = 6.0
"""A unit can be ordered to engage only this far, whatever its weapon."""

NOBODY = -1
NO_OP, STOP, FIRST_MOVE, FIRST_ENGAGE = 0, 1, 2, 6
MOVES = (1j, -1j, 1 + 0j, -1 + 0j)
"""North, south, east and west."""

PLANES = {name: 1 << index for index, name in enumerate(get_args(Plane))}
GROUND = PLANES["GROUND"]
SINGLE_TARGET, EXPLOSION, BEAM, HEAL = range(len(get_args(Weapon)))

UNIT = np.dtype(
    [
        # What changes.
        ("position", "c16"),
        ("velocity", "c16"),
        ("hp", "f8"),
        ("shield", "f8"),
        ("energy", "f8"),
        ("cooldown", "f8"),
        ("shield_delay", "f8"),
        ("heal_reserve", "f8"),  # hit points that a healer has paid for and not yet given
        ("target", "i2"),
        ("alive", "?"),  # a unit at 0 hp lives to the end of the tick, and can be revived
        ("primed", "?"),  # it found its target in reach, and has not tried to fire since
        # This step.
        ("action", "i2"),
        ("engaged", "i2"),  # whom it pursues and fires at; under orders this can be a corpse
        ("fired_at", "i2"),
        ("former_target", "i2"),
        ("destination", "c16"),
        # This tick.
        ("start", "c16"),
        ("pace", "f8"),  # its speed, unless it is a scripted healer
        ("wish", "c16"),
        ("safe_velocity", "c16"),
        # What never changes.
        ("side", "i1"),
        ("commanded", "?"),  # by a seat, and not by the enemies' script
        ("facing", "i1"),  # -1 on a duel's second side, which sees everything half turned
        ("healer", "?"),
        ("plane", "i1"),
        ("target_planes", "i1"),
        ("weapon", "i1"),
        ("hits", "i1"),
        ("code", "i1"),  # its place in the one-hot code for kinds
        ("radius", "f8"),
        ("speed", "f8"),
        ("range", "f8"),
        ("scan", "f8"),
        ("armor", "f8"),
        ("max_hp", "f8"),
        ("max_shield", "f8"),
        ("max_energy", "f8"),
        ("max_cooldown", "f8"),
        ("hp_regen", "f8"),
        ("splash_width", "f8"),  # an explosion's radius, or half a beam's width
        ("splash_depth", "f8"),  # half a beam's depth
    ],
    align=True,
)
Unit: TypeAlias = Any
"""One record of `UNIT`."""


class Battlefield(NamedTuple):
    """What is the same in every episode.

    Tables with a first axis of 2 give each side's view. In a duel the second side meets the twin
    of each unit where the first meets that unit, so neither gains from the order of creation.
    """

    friends: np.ndarray
    """int64 [2, A]: the unit in each allied slot."""
    foes: np.ndarray
    """int64 [2, E]: the unit in each enemy slot."""
    everyone: np.ndarray
    """int64 [2, U]: all units, in the order in which they are avoided."""
    seats: np.ndarray
    """int64 [N]: the unit of each seat."""
    aims: np.ndarray
    """int64 [N, K]: the unit that each action engages, or `NOBODY`."""
    strength: np.ndarray
    """float64 [U, U]: the damage of one hit, by striker and victim."""
    open_cells: np.ndarray
    """bool [rows, columns]: the cells that a unit may be ordered towards."""
    walls: np.ndarray
    """complex128 [W, 2]: south-west and north-east corners."""
    extent: complex
    attack_point: complex
    largest_radius: float
    duel: bool


def _record(recruit: Recruit, rules: CombatParameters) -> dict[str, Any]:
    kind, splash = recruit.kind, recruit.kind.targeter_kwargs
    return dict.fromkeys(("target", "action", "engaged", "fired_at", "former_target"), NOBODY) | {
        "position": complex(recruit.x, recruit.y),
        "hp": kind.hp,
        "shield": kind.shield,
        "energy": kind.starting_energy,
        "alive": True,
        "side": recruit.side,
        "commanded": rules.duel or recruit.side == 0,
        "facing": -1 if rules.duel and recruit.side == 1 else 1,
        "healer": kind.healer,
        "plane": PLANES[kind.plane],
        "target_planes": sum(PLANES[plane] for plane in set(kind.valid_targets)),
        "weapon": get_args(Weapon).index(kind.targeter),
        "hits": kind.attacks,
        "code": rules.unit_type_ids.get(recruit.name, 0),
        "radius": kind.radius,
        "speed": kind.speed,
        "pace": kind.speed,
        "range": kind.attack_range,
        "scan": kind.minimum_scan_range,
        "armor": kind.armor,
        "max_hp": kind.hp,
        "max_shield": kind.shield,
        "max_energy": kind.energy,
        "max_cooldown": kind.cooldown,
        "hp_regen": kind.hp_regen,
        "splash_width": splash.get("radius", splash.get("width", 0) / 2),
        "splash_depth": splash.get("height", 0) / 2,
    }


def make_units(rules: CombatParameters) -> np.ndarray:
    """`UNIT` [U], as every episode starts, but for jitter and the rounding of positions."""
    recruits = rules.recruits
    units = np.zeros(len(recruits), UNIT)
    for unit, recruit in zip(units, recruits, strict=True):
        for name, value in _record(recruit, rules).items():
            unit[name] = value
    return units


def _aims(recruits: Sequence[Recruit], friends: np.ndarray, foes: np.ndarray) -> np.ndarray:
    """One side's rows of `Battlefield.aims`. The actions are widened to reach every patient."""
    heals = np.array([recruits[number].kind.healer for number in friends])
    patients = np.flatnonzero(~heals & heals.any())
    aims = np.full((len(friends), FIRST_ENGAGE + max([len(foes), *patients + 1])), NOBODY)
    aims[~heals, FIRST_ENGAGE : FIRST_ENGAGE + len(foes)] = foes
    aims[np.ix_(heals, FIRST_ENGAGE + patients)] = friends[patients]
    return aims


def make_field(rules: CombatParameters) -> Battlefield:
    recruits, numbers = rules.recruits, np.arange(len(rules.recruits))
    sides = np.array([recruit.side for recruit in recruits])
    twins = find_twins(recruits, rules.width, rules.height) if rules.duel else numbers
    views = np.array([numbers, twins])
    friends, foes = views[:, sides == 0].copy(), views[:, sides == 1].copy()
    commanded = range(2 if rules.duel else 1)
    cells = np.array([[cell == OPEN for cell in row] for row in rules.rows])
    return Battlefield(
        friends=friends,
        foes=foes,
        everyone=views,
        seats=np.concatenate([friends[side] for side in commanded]),
        aims=np.concatenate([_aims(recruits, friends[side], foes[side]) for side in commanded]),
        strength=np.array(
            [[one.kind.strength_against(other.kind) for other in recruits] for one in recruits],
            np.float64,
        ),
        open_cells=cells[: rules.width, : rules.height].copy(),  # SMAClite swaps the two limits
        walls=np.array(find_walls(rules.rows), np.float64).reshape(-1, 4).view(np.complex128),
        extent=complex(rules.width, rules.height),
        attack_point=complex(*rules.attack_point),
        largest_radius=max(recruit.kind.radius for recruit in recruits),
        duel=rules.duel,
    )

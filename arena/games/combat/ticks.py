"""The course of a tick, and the order of turns within it, which is the rules' only randomness."""

import numpy as np

from arena import noise
from arena.games.combat.avoidance import Scratch, avoid_collisions
from arena.games.combat.battle import NOBODY, Battlefield
from arena.games.combat.compiled import inlined, kernel
from arena.games.combat.movement import make_wishes, move
from arena.games.combat.targeting import choose_targets, review_targets
from arena.games.combat.weapons import fire, recover


@kernel
def shuffle_turns(turns: np.ndarray, seeds: np.ndarray, step: int) -> None:
    """Fill `turns` [B, ticks, U] with a uniformly random order of the units for each tick."""
    _, ticks, count = turns.shape
    for row, seed in enumerate(seeds):
        key = noise.make_key(seed, noise.WORLD, step)
        for tick in range(ticks):
            order = turns[row, tick]
            for number in range(count):
                place = noise.integer(key, tick * count + number, 0, number + 1)
                order[number] = order[place]
                order[place] = number


@inlined
def _take_turns(
    units: np.ndarray, field: Battlefield, order: np.ndarray, earned: np.ndarray
) -> None:
    """Effects are immediate, so a unit that falls before its turn loses it."""
    for number in order:
        unit = units[number]
        if not unit.alive or unit.hp == 0:
            continue
        move(unit, field.duel)
        recover(unit)
        if unit.primed and unit.engaged != NOBODY:
            unit.primed = False
            if unit.cooldown == 0:
                unit.cooldown = unit.max_cooldown
                fire(units, unit, field.strength[number], field.largest_radius, earned)


@kernel
def run_ticks(
    battles: np.ndarray,
    rows: np.ndarray,
    field: Battlefield,
    turns: np.ndarray,
    scratch: Scratch,
    earned: np.ndarray,
    standing: np.ndarray,
) -> None:
    """Advance the `rows` [B] of `battles` by a tick for each order in `turns` [B, ticks, U].

    Each side's raw reward is added to `earned` [B, 2], and `standing` [B, 2] is set for the
    sides that have a unit left.
    """
    for index, row in enumerate(rows):
        units = battles[row]
        for tick in range(turns.shape[1]):
            review_targets(units)
            if not field.duel:
                choose_targets(units, field)
            make_wishes(units, field.attack_point)
            avoid_collisions(units, field, scratch)
            _take_turns(units, field, turns[index, tick], earned[index])
            for unit in units:
                unit.alive &= unit.hp != 0
        for unit in units:
            standing[index, unit.side] |= unit.alive

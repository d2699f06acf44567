"""Scripted cooks. Each picks an errand, guesses the other's, and gives way to the sooner one."""

from collections.abc import Set
from functools import partial
from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.games.overcooked.errands import (
    ANY_JOB,
    DISHES_ONLY,
    ONIONS_ONLY,
    PASSING,
    UNRELIABLE,
    Furniture,
    Situation,
    choose_errand,
)
from arena.games.overcooked.kernels import INTERACT, NOTHING, STAY
from arena.games.overcooked.kitchen import Kitchen, build_kitchen, shared_counters
from arena.games.overcooked.observation import read_cook, read_furniture
from arena.games.overcooked.parameters import DISHES, HATCH, ONIONS, OvercookedParameters
from arena.games.overcooked.routes import (
    FAR,
    FORESIGHT,
    NOWHERE,
    Errand,
    Routes,
    find_routes,
    foresee,
    give_way,
    go_round,
    head_for,
)
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.card import Card
from arena.scenario import Scenario

BOUND_FOR, YIELDING = range(2)
"""Memory: the cell that it tried to step onto, if any, and for how many steps it will give way."""
THEIR_CELL, THEIR_LOAD, STANDING, IDLE = range(2, 6)
"""The other's last cell and load, and for how many steps each has stayed the same."""
LOAD, STUCK, RETREAT = range(6, 9)
"""Its own last load, the steps that it has lost with it, and the counter that it retreats to."""
PATIENCE = 3
"""A cook that has stood for this many steps is walked round."""
TRUST = 30
"""A cook whose load has not changed for this many steps is no longer counted on."""
DETOUR = 20
"""What it counts as costing to wait for a standing cook to move."""
JAM = 10
"""After losing this many steps, a cook retreats for as long."""
SIDESTEP = 0.3
"""How often a cook tries a move at random after a bump. Only chance parts two that act alike."""


class CookSettings(NamedTuple):
    job: int
    pace: float
    """The share of steps in which it does anything."""
    routes: Routes
    their_routes: Routes


class OvercookedScript(Policy):
    name = "scripted"
    card = Card(greedy=True)
    memory_size = RETREAT + 1

    def __init__(
        self, scenario: Scenario, job: int = ANY_JOB, pace: float = 1.0, clockwise: bool = False
    ) -> None:
        assert isinstance(scenario.rules, OvercookedParameters)
        self.digest = f"scripted-{job}-{pace:g}-{clockwise:d}"
        self._kitchen = kitchen = build_kitchen(scenario.rules.kitchen)
        stacks = (np.flatnonzero(kitchen.tiles == tile) for tile in (ONIONS, DISHES, HATCH))
        self._room = Furniture._make(
            [kitchen.pots, *stacks, kitchen.counters, shared_counters(kitchen)]
        )
        self._habits = CookSettings(
            job, pace, find_routes(kitchen, clockwise), find_routes(kitchen)
        )

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        memory = memory.copy()
        actions = _cook(
            inputs.obs, inputs.seat, inputs.key, memory, self._kitchen, self._room, self._habits
        )
        return {"logits": certain(actions, INTERACT + 1)}, memory


onions = partial(OvercookedScript, job=ONIONS_ONLY)
dishes = partial(OvercookedScript, job=DISHES_ONLY)
passer = partial(OvercookedScript, job=PASSING)
clockwise = partial(OvercookedScript, clockwise=True)
slow = partial(OvercookedScript, pace=0.5)


@kernel
def _remember(memory: np.ndarray, cell: int, other: int, their_load: int, key: np.uint64) -> bool:
    """Bring one cook's `memory` up to date. Returns whether it has just bumped into the other."""
    bumped = memory[BOUND_FOR] != 0 and memory[BOUND_FOR] != cell
    memory[STANDING] = (memory[STANDING] + 1) * (memory[THEIR_CELL] == other)
    memory[IDLE] = (memory[IDLE] + 1) * (memory[THEIR_LOAD] == their_load)
    memory[THEIR_CELL], memory[THEIR_LOAD] = other, their_load
    memory[YIELDING] = noise.integer(key, 0, 2, 7) if bumped else max(memory[YIELDING] - 1, 0)
    return bumped


@kernel
def _unjam(
    memory: np.ndarray, errand: Errand, room: Furniture, now: Situation, key: np.uint64
) -> Errand:
    """A cook that gets nowhere takes its load to any free counter, where the other may find it.

    That is how things get along a corridor with no room to pass.
    """
    progress = memory[LOAD] != now.load and memory[STUCK] < JAM
    if progress or memory[STUCK] >= 2 * JAM or not len(room.counters):
        memory[STUCK], memory[RETREAT] = 0, 0
    memory[LOAD] = now.load
    if memory[STUCK] < JAM:
        return errand
    counter = int(memory[RETREAT])
    if counter == 0 or now.mine[counter] >= FAR or now.content[counter] != NOTHING:
        counter = room.counters[noise.integer(key, 4, 0, len(room.counters))]
    memory[STUCK], memory[RETREAT] = memory[STUCK] + 1, counter
    free = now.mine[counter] < FAR and now.content[counter] == NOTHING
    return Errand(counter if free else NOWHERE, 0)


@kernel
def _due(errand: Errand, steps: np.ndarray) -> int:
    """In how many steps an errand could be done."""
    return FAR + 1 if errand.target == NOWHERE else max(steps[errand.target], errand.wait)


@kernel
def _use(errand: Errand, cell: int, facing: int, ahead: np.ndarray) -> int:
    """For a cook that stays on its cell: turn to a target beside it, then use it when it can."""
    for way in range(4):
        if cell + ahead[way] == errand.target:
            return way if way != facing else STAY if errand.wait else INTERACT
    return STAY


@kernel
def _cook(
    obs: np.ndarray,
    seats: np.ndarray,
    keys: np.ndarray,
    memory: np.ndarray,
    kitchen: Kitchen,
    room: Furniture,
    habits: CookSettings,
) -> np.ndarray:
    """Actions [R] for observations [R, O]. Updates `memory` in place."""
    job, pace, routes, their_routes = habits
    ahead, cells = kitchen.ahead, len(kitchen.tiles)
    content, time_left = np.zeros(cells, np.int64), np.zeros(cells, np.int64)
    detours, first, blend = np.empty((3, cells), np.int64)
    path, cost = np.empty(FORESIGHT + 1, np.int64), np.empty((FORESIGHT + 1, cells), np.int64)
    actions = np.empty(len(obs), np.int64)
    for row in range(len(obs)):
        seen, mind, key, ahead_on_ties = obs[row], memory[row], keys[row], seats[row] == 0
        cell, facing, load = read_cook(seen, kitchen.floor, 0)
        other, _, their_load = read_cook(seen, kitchen.floor, 1)
        read_furniture(seen, kitchen, content, time_left)
        bumped = _remember(mind, cell, other, their_load, key)

        mine, theirs = routes.reach[cell], their_routes.reach[other]
        now = Situation(theirs, mine, their_load, load, not ahead_on_ties, content, time_left)
        their_errand = choose_errand(room, now, ANY_JOB)
        standing = mind[STANDING] >= PATIENCE
        if standing:
            go_round(routes, ahead, cell, other, detours, first)
            for index in range(cells):
                blend[index] = min(detours[index], mine[index] + DETOUR)
            mine = blend
        counted = UNRELIABLE if mind[IDLE] >= TRUST else their_load
        now = Situation(mine, theirs, load, counted, ahead_on_ties, content, time_left)
        errand = _unjam(mind, choose_errand(room, now, job), room, now, key)
        target, due = errand.target, _due(errand, routes.reach[cell])
        could_act = target != NOWHERE and errand.wait == 0
        leads = due < min(_due(their_errand, theirs) + ahead_on_ties, FAR)
        leads = (leads or (could_act and standing)) and mind[YIELDING] == 0

        move = head_for(routes, ahead, cell, target)
        if standing and target != NOWHERE and errand.wait <= detours[target] < FAR:
            move = first[target]
        elif not leads:
            foresee(their_routes, ahead, other, their_errand, path)
            aside = give_way(routes, kitchen, cell, errand, path, cost)
            move = move if aside == NOWHERE else aside
        if bumped and noise.uniform(key, 1) < SIDESTEP:
            way = noise.integer(key, 2, 0, 4)
            move = way if routes.effort[cell, way] == 1 else STAY
        mind[STUCK] += mind[STUCK] < JAM and could_act and (bumped or move == STAY)
        if noise.uniform(key, 3) >= pace:
            actions[row], mind[BOUND_FOR] = STAY, 0
        elif move == STAY:
            actions[row], mind[BOUND_FOR] = _use(errand, cell, facing, ahead), 0
        else:
            actions[row], mind[BOUND_FOR] = move, cell + ahead[move]
    return actions

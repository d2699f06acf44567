"""A forager that takes what it can lift alone, then joins the others for the rest.

With limited sight, all walk one patrol by the clock, which keeps them together without a word.
"""

from collections.abc import Set
from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.games.foraging.kernels import COLUMN, FEATURES, LEVEL, LOAD, ROW, STAY
from arena.games.foraging.parameters import ForagingParameters
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.card import Card
from arena.scenario import Scenario

CLOCK = 2
"""Memory holds a guess at the player's row and column in the field, then the steps taken."""
MOVES = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1), (0, 0)])
"""What each action adds to the row and the column."""
PATROL_PACE = 0.5
"""In cells per step: slow enough for those who stop to load to catch up."""
GATHERING = 0.4
"""The patrol waits at its start for this many steps per row and column of the field."""
POLITENESS = 0.3
"""How often a player waits instead of taking a cell that another could step onto."""


class ForagerSettings(NamedTuple):
    foods: int
    rows: int
    columns: int
    sight: int
    cautious: bool
    """Whether a failed load costs something."""
    patrol: np.ndarray
    """int64 [T, 2]: the cell to make for at each step when there is nothing to lift."""


def _lanes(length: int, sight: int) -> np.ndarray:
    """The fewest lines from which every cell off the edge is seen.

    The first is within sight of the edge, the one place where a player can tell where it is.
    """
    first = min(max(sight - 1, 0), length - 1)
    last = max(length - 2 - sight, first)
    return np.linspace(first, last, -(-(last - first) // (2 * sight + 1)) + 1).round().astype(int)


def _patrol(rules: ForagingParameters) -> np.ndarray:
    """Gather in the north-west, then sweep the field to and fro, again and again."""
    west, east = _lanes(rules.columns, rules.reach)[[0, -1]]
    corners = [
        (lane, column)
        for number, lane in enumerate(_lanes(rules.rows, rules.reach))
        for column in ((east, west) if number % 2 else (west, east))
    ]
    route = np.array([*corners, corners[0]])
    marks = np.r_[0, np.abs(np.diff(route, axis=0)).sum(axis=1).cumsum()]
    walking = np.arange(rules.horizon) - GATHERING * (rules.rows + rules.columns)
    covered = PATROL_PACE * walking.clip(min=0) % max(marks[-1], 1)
    return np.stack([np.interp(covered, marks, axis) for axis in route.T], 1).round().astype(int)


class ForagingScript(Policy):
    name = digest = "scripted"
    card = Card(greedy=True)
    memory_size = CLOCK + 1

    def __init__(self, scenario: Scenario) -> None:
        rules = scenario.rules
        assert isinstance(rules, ForagingParameters)
        self._habits = ForagerSettings(
            rules.foods, rules.rows, rules.columns, rules.reach, rules.penalty > 0, _patrol(rules)
        )

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        seen = inputs.obs.astype(np.int32).reshape(len(memory), -1, FEATURES)
        memory = memory.copy()
        actions = _forage(seen, inputs.last_action, inputs.key, memory, self._habits)
        return {"logits": certain(actions, len(MOVES))}, memory


@kernel
def _apart(seen: np.ndarray, first: int, second: int) -> int:
    down, right = seen[first, ROW] - seen[second, ROW], seen[first, COLUMN] - seen[second, COLUMN]
    return abs(down) + abs(right)


@kernel
def _choose_food(seen: np.ndarray, foods: int) -> int:
    """The food to go for, or -1. In `seen` [E, FEATURES] the observer follows the `foods`."""
    me = foods
    chosen, best = -1, (3, 0)
    for food in range(foods):
        weight = seen[food, LEVEL]
        if weight == 0:
            break
        mine, power, travel, beaten = _apart(seen, me, food), 0, 0, False
        for player in range(me, len(seen)):
            level, steps = seen[player, LEVEL], _apart(seen, player, food)
            power, travel = power + level, travel + steps * (level > 0)
            beaten |= (level >= weight) & (steps < mine)
        # All who see the same agree on which heavy food is next.
        rank = (int(beaten), mine) if seen[me, LEVEL] >= weight else (2, travel)
        if power >= weight and rank < best:
            chosen, best = food, rank
    return chosen


@kernel
def _power_beside(seen: np.ndarray, foods: int, food: int) -> int:
    power = 0
    for player in range(foods, len(seen)):
        power += seen[player, LEVEL] * (_apart(seen, player, food) == 1)
    return power


@kernel
def _is_taken(seen: np.ndarray, row: int, column: int) -> bool:
    taken = min(row, column) < 0
    for entity in range(len(seen)):
        here = (seen[entity, ROW] == row) & (seen[entity, COLUMN] == column)
        taken |= here & (seen[entity, LEVEL] > 0)
    return taken


@kernel
def _free_side(seen: np.ndarray, me: int, food: int) -> tuple[int, int]:
    """The nearest empty cell beside `food`."""
    cell, least = (0, 0), np.inf
    for side in range(STAY + 1, LOAD):
        row, column = seen[food, ROW] + MOVES[side, ROW], seen[food, COLUMN] + MOVES[side, COLUMN]
        steps = abs(row - seen[me, ROW]) + abs(column - seen[me, COLUMN])
        if steps < least and not _is_taken(seen, row, column):
            cell, least = (row, column), steps
    return cell


@kernel
def _is_contested(seen: np.ndarray, me: int, row: int, column: int) -> bool:
    contested = False
    for player in range(me + 1, len(seen)):
        beside = abs(seen[player, ROW] - row) + abs(seen[player, COLUMN] - column) == 1
        contested |= beside & (seen[player, LEVEL] > 0)
    return contested


@kernel
def _step_to(seen: np.ndarray, me: int, goal: tuple[int, int], last: int, key: np.uint64) -> int:
    """The free move that ends nearest `goal`. Not undoing the `last` one leads round obstacles."""
    row, column = seen[me, ROW], seen[me, COLUMN]
    if goal == (row, column):
        return STAY
    chosen, least = STAY, np.inf
    for action in range(STAY + 1, LOAD):
        down, right = MOVES[action, ROW], MOVES[action, COLUMN]
        cost = abs(goal[ROW] - row - down) + abs(goal[COLUMN] - column - right)
        cost += 3 * ((MOVES[last, ROW], MOVES[last, COLUMN]) == (-down, -right))
        cost += noise.uniform(key, action)
        if cost < least and not _is_taken(seen, row + down, column + right):
            chosen, least = action, cost
    # Two players that step onto one cell both fail, and only chance can part them.
    contested = _is_contested(seen, me, row + MOVES[chosen, ROW], column + MOVES[chosen, COLUMN])
    return STAY if contested and noise.uniform(key, STAY) < POLITENESS else chosen


@kernel
def _locate(guess: float, shown: int, length: int, sight: int, first: bool) -> float:
    """A better guess at one coordinate, which is `shown` truly only within sight of the edge."""
    if shown < sight:
        return shown
    return (sight + length - 1) // 2 if first else min(max(guess, sight), length - 1)


@kernel
def _forage(
    seen: np.ndarray,
    last_actions: np.ndarray,
    keys: np.ndarray,
    memory: np.ndarray,
    habits: ForagerSettings,
) -> np.ndarray:
    """Actions [R] for observations `seen` [R, E, FEATURES]. Updates `memory` in place."""
    me, rows, columns, sight, cautious, patrol = habits
    actions = np.empty(len(seen), np.int64)
    for index in range(len(seen)):
        view, time = seen[index], int(memory[index, CLOCK])
        last, key = max(last_actions[index], STAY), keys[index]
        row = _locate(memory[index, ROW], view[me, ROW], rows, sight, time == 0)
        column = _locate(memory[index, COLUMN], view[me, COLUMN], columns, sight, time == 0)

        food = _choose_food(view, me)
        if food < 0:
            stop = min(time, len(patrol) - 1)
            down, right = int(patrol[stop, ROW] - row), int(patrol[stop, COLUMN] - column)
            goal = (view[me, ROW] + down, view[me, COLUMN] + right)
            action = _step_to(view, me, goal, last, key)
        elif _apart(view, me, food) > 1:
            action = _step_to(view, me, _free_side(view, me, food), last, key)
        elif cautious and _power_beside(view, me, food) < view[food, LEVEL]:
            action = STAY
        else:
            action = LOAD

        actions[index] = action
        memory[index, ROW] = row + MOVES[action, ROW]
        memory[index, COLUMN] = column + MOVES[action, COLUMN]
        memory[index, CLOCK] = time + 1
    return actions

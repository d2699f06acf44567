"""How a scripted cook gets to the thing that it wants to use, past the other cook."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import label
from scipy.sparse.csgraph import shortest_path

from arena.compiling import kernel
from arena.games.overcooked.kernels import EAST, NORTH, SOUTH, STAY, WEST
from arena.games.overcooked.kitchen import Kitchen
from arena.games.overcooked.parameters import FLOOR

FAR = 100_000
"""The cost of what cannot be reached."""
WRONG_WAY = 100
"""What a step against a one-way rule costs, so that it is taken only if there is no other way."""
NOWHERE = -1
FORESIGHT = 6
"""For how many steps a cook that gives way looks ahead."""
LINGERING = 2
"""The steps that a cook spends at its target: one to turn, and one to interact."""
_LEFT_OF = {NORTH: WEST, SOUTH: EAST, EAST: NORTH, WEST: SOUTH}


class Routes(NamedTuple):
    effort: np.ndarray
    """int64 [C, 4]: the cost of each move from each cell."""
    reach: np.ndarray
    """int64 [C, C]: the cost of getting from one cell to a cell beside another."""


class Errand(NamedTuple):
    target: int
    """The cell to use, or NOWHERE."""
    wait: int
    """In how many steps it can be used. FAR if that is up to the other cook."""


def find_routes(kitchen: Kitchen, clockwise: bool = False) -> Routes:
    """All shortest ways. A cook that goes `clockwise` never has an island on its left."""
    floor, ahead, count = kitchen.floor, kitchen.ahead, len(kitchen.tiles)
    blocks, _ = label((kitchen.tiles != FLOOR).reshape(kitchen.width, -1), np.ones((3, 3)))
    island = blocks.ravel() > 1  # the first block is the outer wall
    effort, edges = np.full((count, 4), FAR), np.zeros((count, count))
    for move, left in _LEFT_OF.items():
        starts = floor[kitchen.tiles[floor + ahead[move]] == FLOOR]
        ends = starts + ahead[move]
        wrong = clockwise & (island[starts + ahead[left]] | island[ends + ahead[left]])
        effort[starts, move] = edges[starts, ends] = np.where(wrong, WRONG_WAY, 1)
    walks = np.minimum(shortest_path(edges), FAR).astype(np.int64)
    reach = np.full((count, count), FAR)
    for offset in ahead:
        reach[:, floor + offset] = np.minimum(reach[:, floor + offset], walks[:, floor])
    return Routes(effort, reach)


@kernel
def head_for(routes: Routes, ahead: np.ndarray, cell: int, target: int) -> int:
    """The first move of a shortest way to `target`, or STAY beside it."""
    effort, reach = routes
    if target != NOWHERE:
        for move in range(4):
            if effort[cell, move] + reach[cell + ahead[move], target] == reach[cell, target]:
                return move
    return STAY


@kernel
def go_round(
    routes: Routes, ahead: np.ndarray, cell: int, other: int, steps: np.ndarray, first: np.ndarray
) -> None:
    """Search breadth first from `cell`, with the cook on `other` as a wall.

    Fills `steps` [C] and `first` [C] with the length and the first move of the way to a cell
    beside each piece of furniture. Where there is none, the length is FAR.
    """
    effort = routes.effort
    queue, length = np.empty(len(steps), np.int64), 1
    steps[:] = FAR
    queue[0], steps[cell], first[cell] = cell, 0, STAY
    for index in range(len(queue)):
        if index == length:
            break
        here = queue[index]
        for move in range(4):
            there = here + ahead[move]
            if steps[there] < FAR or there == other:
                continue
            if effort[here, move] == FAR:
                steps[there], first[there] = steps[here], first[here]
            elif effort[here, move] == 1:
                steps[there], first[there] = steps[here] + 1, first[here] if index else move
                queue[length], length = there, length + 1


@kernel
def foresee(routes: Routes, ahead: np.ndarray, cell: int, errand: Errand, path: np.ndarray) -> None:
    """Fill `path` with a cook's cell now and after each step, and NOWHERE once it is done."""
    path[0], lingered = cell, 0
    for time in range(1, len(path)):
        move = head_for(routes, ahead, cell, errand.target)
        if move != STAY:
            cell += ahead[move]
        elif errand.target != NOWHERE and time >= errand.wait:
            lingered += 1
        path[time] = cell if lingered <= LINGERING else NOWHERE


@kernel
def give_way(
    routes: Routes, kitchen: Kitchen, cell: int, errand: Errand, path: np.ndarray, cost: np.ndarray
) -> int:
    """The first move of the quickest way that keeps off the other cook's `path`, else NOWHERE.

    `cost` [FORESIGHT + 1, C] is scratch space for the time still needed from each cell at each
    step, which is worked out backwards. Time counts double, so that of two equally quick ways
    the one that stays nearer the target wins.
    """
    effort, reach = routes
    ahead, floor = kitchen.ahead, kitchen.floor
    target, wait = errand
    berth = 2 if wait == FAR else 0  # the other cook needs the cells beside the target first
    chosen = NOWHERE
    for time in range(FORESIGHT, -1, -1):
        for here in floor:
            if time == 0 and here != cell:
                continue
            away = 0 if target == NOWHERE else abs(reach[here, target] - berth)
            if here == path[time]:
                best = FAR
            elif time == FORESIGHT:
                best = 2 * away
            elif target != NOWHERE and away == 0 and time >= wait and here != path[time + 1]:
                best, chosen = 0, STAY
            else:
                best, chosen = cost[time + 1, here] + 2 + (away > 0), STAY
                for move in range(4):
                    there = here + ahead[move]
                    swap = there == path[time] and here == path[time + 1]
                    # It goes the wrong way only if its errand cannot be done without.
                    if effort[here, move] <= max(away, 1) and not swap:
                        total = cost[time + 1, there] + 2 * effort[here, move] + 1
                        if total < best:
                            best, chosen = total, move
            cost[time, here] = best
    return chosen if cost[0, cell] < FAR else NOWHERE

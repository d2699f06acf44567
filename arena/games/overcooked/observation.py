"""The reference's lossless observation, [width, height, PLANES], and a compact state."""

import numpy as np

from arena.compiling import kernel
from arena.envs.layout import Layout, Slot, SlotKind
from arena.games.overcooked.kernels import COOKING_TIME, COOKS, DISH, FULL, ONION, SOUP, World
from arena.games.overcooked.kitchen import LABELS, Kitchen, fixtures
from arena.games.overcooked.parameters import COUNTER, DISHES, HATCH, ONIONS, POT

PLANES = 26
PLACE, FACING = 0, 2
"""The observer's plane of each. The other cook's come next: one for a place, four for a facing."""
TILE_PLANES = {POT: 10, COUNTER: 11, ONIONS: 12, DISHES: 14, HATCH: 15}
RAW_ONIONS, SOUP_ONIONS, TIME_LEFT, READY, DISH_PLANE, ONION_PLANE, HURRY = (
    16,
    18,
    20,
    21,
    22,
    23,
    25,
)
HURRY_STEPS = 40

_POT_PLANES = (RAW_ONIONS, SOUP_ONIONS, TIME_LEFT, READY)
_THING_PLANES = (READY, DISH_PLANE, ONION_PLANE)
"""Away from a pot, SOUP_ONIONS only repeats READY."""


def backdrop(kitchen: Kitchen, hurry: bool) -> np.ndarray:
    """float32 [O]: the observation of a kitchen with no cooks and no food."""
    planes = np.zeros((len(kitchen.tiles), PLANES), np.float32)
    for tile, plane in TILE_PLANES.items():
        planes[kitchen.tiles == tile, plane] = 1
    planes[:, HURRY] = hurry
    return planes.ravel()


def _columns(cells: np.ndarray, planes: tuple[int, ...]) -> list[int]:
    return [cell * PLANES + plane for cell in cells.tolist() for plane in planes]


def varying(kitchen: Kitchen) -> tuple[int, ...]:
    """The columns from which, with the kitchen, all others follow."""
    cooks = _columns(kitchen.floor, (*range(FACING + 4 * COOKS), *_THING_PLANES))
    things = _columns(kitchen.pots, _POT_PLANES) + _columns(kitchen.counters, _THING_PLANES)
    return tuple(sorted([HURRY, *cooks, *things]))


def layout(kitchen: Kitchen) -> Layout:
    """The two cooks, then the kitchen's `fixtures`."""

    def cook(kind: SlotKind, plane: int) -> Slot:
        floor = kitchen.floor.tolist()
        cells = ((cell * PLANES + plane, *divmod(cell, kitchen.height)) for cell in floor)
        return Slot(kind, (), cells=tuple(cells))

    def fixture(cell: int) -> Slot:
        tile = kitchen.tiles[cell]
        planes = {POT: _POT_PLANES, COUNTER: _THING_PLANES}.get(tile, ())
        columns = tuple(cell * PLANES + plane for plane in planes)
        return Slot("landmark", columns, label=LABELS[tile], place=divmod(cell, kitchen.height))

    slots = (
        cook("self", PLACE),
        cook("ally", PLACE + 1),
        *map(fixture, fixtures(kitchen).tolist()),
    )
    return Layout(slots, relative=False, axes=((1, 0), (0, -1)))


@kernel
def _mark(obs: np.ndarray, row: int, column: int, value: int) -> None:
    for seat in range(COOKS):
        obs[row, seat, column] = value


@kernel
def _mark_thing(obs: np.ndarray, row: int, cell: int, thing: int) -> None:
    if thing == ONION:
        _mark(obs, row, cell * PLANES + ONION_PLANE, 1)
    elif thing == DISH:
        _mark(obs, row, cell * PLANES + DISH_PLANE, 1)
    elif thing == SOUP:
        _mark(obs, row, cell * PLANES + SOUP_ONIONS, FULL)
        _mark(obs, row, cell * PLANES + READY, 1)


@kernel
def look(world: World, kitchen: Kitchen, empty: np.ndarray, obs: np.ndarray) -> None:
    """Fill `obs` [B, COOKS, O]: copy the `empty` kitchen, then mark the few values that differ."""
    cell, facing, held, _, content, cooked = world
    pots, counters = kitchen.pots, kitchen.counters
    for row in range(len(obs)):
        for seat in range(COOKS):
            for column in range(len(empty)):
                obs[row, seat, column] = empty[column]
            for cook in range(COOKS):
                first, other = cell[row, cook] * PLANES, cook != seat
                obs[row, seat, first + PLACE + other] = 1
                obs[row, seat, first + FACING + 4 * other + facing[row, cook]] = 1
        for cook in range(COOKS):
            _mark_thing(obs, row, cell[row, cook], held[row, cook])
        for counter in counters:
            _mark_thing(obs, row, counter, content[row, counter])
        for pot in pots:
            if content[row, pot] < FULL:
                _mark(obs, row, pot * PLANES + RAW_ONIONS, content[row, pot])
            else:
                _mark(obs, row, pot * PLANES + SOUP_ONIONS, FULL)
                _mark(obs, row, pot * PLANES + TIME_LEFT, COOKING_TIME - cooked[row, pot])
                _mark(obs, row, pot * PLANES + READY, cooked[row, pot] == COOKING_TIME)


@kernel
def _read_thing(obs: np.ndarray, cell: int) -> int:
    at = cell * PLANES
    return int(ONION * obs[at + ONION_PLANE] + DISH * obs[at + DISH_PLANE] + SOUP * obs[at + READY])


@kernel
def read_cook(obs: np.ndarray, floor: np.ndarray, other: int) -> tuple[int, int, int]:
    """From one `obs` [O]: the cell, facing and load of its observer (0) or of the `other` (1)."""
    cell, facing = floor[0], 0
    for each in floor:
        if obs[each * PLANES + PLACE + other]:
            cell = each
    for way in range(4):
        if obs[cell * PLANES + FACING + 4 * other + way]:
            facing = way
    return cell, facing, _read_thing(obs, cell)


@kernel
def read_furniture(
    obs: np.ndarray, kitchen: Kitchen, content: np.ndarray, time_left: np.ndarray
) -> None:
    """From one `obs` [O], fill `content` [C] as in a `World`, and each pot's `time_left` [C]."""
    for counter in kitchen.counters:
        content[counter] = _read_thing(obs, counter)
    for pot in kitchen.pots:
        content[pot] = obs[pot * PLANES + RAW_ONIONS] + obs[pot * PLANES + SOUP_ONIONS]
        time_left[pot] = obs[pot * PLANES + TIME_LEFT]


def state_size(kitchen: Kitchen) -> int:
    cooks = COOKS * (len(kitchen.floor) + 4 + SOUP)
    return cooks + len(kitchen.pots) * (FULL + 2) + len(kitchen.counters) * SOUP + 1


@kernel
def summarise(world: World, kitchen: Kitchen, hurry: bool, state: np.ndarray) -> None:
    """Fill a `state` [B, S] of zeros. All of it is one-hot but the pots' progress.

    For each cook its cell, facing and load; for each pot its onions, progress and readiness; for
    each counter its load; and whether the end is near.
    """
    cell, facing, held, _, content, cooked = world
    floor, pots, counters = kitchen.floor, kitchen.pots, kitchen.counters
    rank = np.zeros(len(kitchen.tiles), np.int64)
    for index in range(len(floor)):
        rank[floor[index]] = index
    for row in range(len(cell)):
        at = 0
        for cook in range(COOKS):
            state[row, at + rank[cell[row, cook]]] = 1
            state[row, at + len(floor) + facing[row, cook]] = 1
            at += len(floor) + 4
            if held[row, cook]:
                state[row, at + held[row, cook] - 1] = 1
            at += SOUP
        for pot in pots:
            if content[row, pot]:
                state[row, at + content[row, pot] - 1] = 1
            state[row, at + FULL] = cooked[row, pot] / COOKING_TIME
            state[row, at + FULL + 1] = cooked[row, pot] == COOKING_TIME
            at += FULL + 2
        for counter in counters:
            if content[row, counter]:
                state[row, at + content[row, counter] - 1] = 1
            at += SOUP
        state[row, at] = hurry

"""The classic rules of Carroll et al. (2019), on arrays."""

from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.games.overcooked.kitchen import Kitchen
from arena.games.overcooked.parameters import COUNTER, DISHES, FLOOR, HATCH, ONIONS, POT

COOKS = 2
NORTH, SOUTH, EAST, WEST, STAY, INTERACT = range(6)
NOTHING, ONION, DISH, SOUP = range(4)
"""What a cook or a counter can hold."""

FULL = 3
"""The onions in a soup."""
COOKING_TIME = 20
SOUP_REWARD = 20
ONION_SHAPING, DISH_SHAPING, SOUP_SHAPING = 3, 3, 5

EVENTS = (
    *("stay", "move", "take_onion", "take_dish", "fill_pot", "lift_soup", "serve"),
    *("put_onion", "put_dish", "put_soup", "pick_onion", "pick_dish", "pick_soup"),
)
"""A cook takes from a stack, and puts on and picks from a counter."""
STAYED, MOVED, TOOK_ONION, TOOK_DISH, FILLED, LIFTED, SERVED, PUT_ONION = range(8)
PICKED_ONION = EVENTS.index("pick_onion")
NO_EVENT = -1
WALK = 8
"""The steps to a random start, for each cell of floor."""


class World(NamedTuple):
    cell: np.ndarray
    """int32 [B, COOKS]."""
    facing: np.ndarray
    held: np.ndarray
    event: np.ndarray
    """int8 [B, COOKS], like the two before: what each cook did in the last step."""
    content: np.ndarray
    """int8 [B, C]: the thing on a counter, or the number of onions in a pot."""
    cooked: np.ndarray
    """int8 [B, C]: for how many steps a pot has cooked."""


def start(kitchen: Kitchen, count: int) -> World:
    cooks, cells = (count, COOKS), (count, len(kitchen.tiles))
    return World(
        cell=np.tile(kitchen.starts.astype(np.int32), (count, 1)),
        facing=np.full(cooks, NORTH, np.int8),
        held=np.full(cooks, NOTHING, np.int8),
        event=np.full(cooks, NO_EVENT, np.int8),
        content=np.zeros(cells, np.int8),
        cooked=np.zeros(cells, np.int8),
    )


@kernel
def scatter(world: World, kitchen: Kitchen, seeds: np.ndarray, chance: float) -> None:
    """With some `chance` each, fill the pots, and give the cooks a place and a load, at random.

    A cook gets to its place by a random walk, so it stays in its own part of the kitchen.
    """
    cell, facing, held, _, content, cooked = world
    for row, seed in enumerate(seeds):
        for cook in range(COOKS):
            key = noise.make_key(seed, noise.WORLD, cook)
            if noise.uniform(key, 0) < chance:
                held[row, cook] = noise.integer(key, 1, NOTHING, SOUP + 1)
                for draw in range(2, 2 + WALK * len(kitchen.floor)):
                    facing[row, cook] = noise.integer(key, draw, NORTH, WEST + 1)
                    goal = cell[row, cook] + kitchen.ahead[facing[row, cook]]
                    if kitchen.tiles[goal] == FLOOR and goal != cell[row, 1 - cook]:
                        cell[row, cook] = goal
        for pot in kitchen.pots:
            key = noise.make_key(seed, noise.WORLD, COOKS + pot)
            if noise.uniform(key, 0) < chance:
                content[row, pot] = noise.integer(key, 1, 1, FULL + 1)
                if content[row, pot] == FULL:
                    cooked[row, pot] = noise.integer(key, 2, 1, COOKING_TIME + 1)


@kernel
def _outcome(tile: int, held: int, content: int, ready: bool) -> tuple[int, int, int]:
    """The event when a cook uses a tile, and what it and the tile hold afterwards."""
    if tile == COUNTER and held != NOTHING and content == NOTHING:
        return PUT_ONION + held - ONION, NOTHING, held
    if tile == COUNTER and held == NOTHING and content != NOTHING:
        return PICKED_ONION + content - ONION, content, NOTHING
    if tile == ONIONS and held == NOTHING:
        return TOOK_ONION, ONION, content
    if tile == DISHES and held == NOTHING:
        return TOOK_DISH, DISH, content
    if tile == POT and held == ONION and content < FULL:
        return FILLED, NOTHING, content + 1
    if tile == POT and held == DISH and ready:
        return LIFTED, SOUP, 0
    if tile == HATCH and held == SOUP:
        return SERVED, NOTHING, content
    return NO_EVENT, held, content


@kernel
def _dish_is_useful(held: np.ndarray, content: np.ndarray, counters: np.ndarray, pots: int) -> bool:
    """Whether one more dish would have a soup to itself, with `pots` in use."""
    for counter in counters:
        if content[counter] == DISH:
            return False
    return (held[0] == DISH) + (held[1] == DISH) < pots


@kernel
def step(world: World, kitchen: Kitchen, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Interact, move, then cook. Returns the rewards and the shaping, each [B, COOKS]."""
    cell, facing, held, event, content, cooked = world
    tiles, ahead, pots, counters = kitchen.tiles, kitchen.ahead, kitchen.pots, kitchen.counters
    rewards, shaping = np.zeros(actions.shape), np.zeros(actions.shape)
    goal = np.empty(COOKS, np.int64)
    for row in range(len(actions)):
        pots_in_use = 0
        for pot in pots:
            pots_in_use += content[row, pot] > 0

        for cook in range(COOKS):
            action, goal[cook] = actions[row, cook], cell[row, cook]
            deed = STAYED if action == STAY else NO_EVENT
            if action == INTERACT:
                faced = cell[row, cook] + ahead[facing[row, cook]]
                ready = cooked[row, faced] == COOKING_TIME
                deed, hands, left = _outcome(
                    tiles[faced], held[row, cook], content[row, faced], ready
                )
                if deed == FILLED:
                    shaping[row, cook] = ONION_SHAPING
                elif deed == LIFTED:
                    shaping[row, cook], cooked[row, faced] = SOUP_SHAPING, 0
                elif deed == TOOK_DISH:
                    useful = _dish_is_useful(held[row], content[row], counters, pots_in_use)
                    shaping[row, cook] = DISH_SHAPING * useful
                elif deed == SERVED:
                    rewards[row, 0] = rewards[row, 1] = rewards[row, 0] + SOUP_REWARD
                held[row, cook], content[row, faced] = hands, left
            elif NORTH <= action <= WEST:
                facing[row, cook] = action
                goal[cook] += ahead[action] * (tiles[goal[cook] + ahead[action]] == FLOOR)
            event[row, cook] = deed

        swap = goal[0] == cell[row, 1] and goal[1] == cell[row, 0]
        if goal[0] != goal[1] and not swap:
            for cook in range(COOKS):
                if goal[cook] != cell[row, cook]:
                    cell[row, cook], event[row, cook] = goal[cook], MOVED

        for pot in pots:
            cooked[row, pot] += content[row, pot] == FULL and cooked[row, pot] < COOKING_TIME
    return rewards, shaping

"""The rules of lbforaging 2.0.0 on arrays. Entities are numbered with the N players first.

Row 0 is the northern edge. No cell touches two foods, so the order of loading never matters.
"""

from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.games.foraging.parameters import LIFTERS

STAY, NORTH, SOUTH, WEST, EAST, LOAD = range(6)
ROW, COLUMN, LEVEL = range(3)
FEATURES = 3
"""An entity is a row, a column and a level, in the world as in an observation."""
FOOD_ATTEMPTS = 1000


class World(NamedTuple):
    entities: np.ndarray
    """int32 [B, E, FEATURES]. Foods are in reading order, with level 0 once they are gone."""
    food_total: np.ndarray
    """int32 [B]: the sum of the foods' levels at the start."""


class StartRules(NamedTuple):
    """The rules that shape a starting state. A `max_food_level` of 0 follows the players."""

    rows: int
    columns: int
    players: int
    min_player_level: int
    max_player_level: int
    min_food_level: int
    max_food_level: int
    coop: bool


@kernel
def _has_room(entities: np.ndarray, players: int, placed: int, row: int, column: int) -> bool:
    """Whether a cell holds no player and is over two moves from each food among the `placed`."""
    room = True
    for other in range(placed):
        moves = abs(entities[other, ROW] - row) + abs(entities[other, COLUMN] - column)
        room &= moves > (0 if other < players else 2)
    return room


@kernel
def _place_players(entities: np.ndarray, start: StartRules, key: np.uint64) -> None:
    placed = draw = 0
    while placed < start.players:
        row = noise.integer(key, draw, 0, start.rows)
        column = noise.integer(key, draw + 1, 0, start.columns)
        level = noise.integer(key, draw + 2, start.min_player_level, start.max_player_level + 1)
        draw += FEATURES
        if _has_room(entities, start.players, placed, row, column):
            entities[placed, ROW], entities[placed, COLUMN] = row, column
            entities[placed, LEVEL] = level
            placed += 1


@kernel
def _lifting_power(entities: np.ndarray, start: StartRules) -> int:
    """The sum of the levels of the `LIFTERS` weakest players."""
    power = counted = 0
    for level in range(start.min_player_level, start.max_player_level + 1):
        for player in range(start.players):
            counts = (entities[player, LEVEL] == level) & (counted < LIFTERS)
            power += level * counts
            counted += counts
    return power


@kernel
def _place_foods(entities: np.ndarray, start: StartRules, key: np.uint64) -> int:
    """Scatter foods off the edge and apart from each other. Returns the sum of their levels."""
    heaviest = start.max_food_level or _lifting_power(entities, start)
    lightest = heaviest if start.coop else start.min_food_level
    placed, total = start.players, 0
    for draw in range(0, FEATURES * FOOD_ATTEMPTS, FEATURES):
        row = noise.integer(key, draw, 1, start.rows - 1)
        column = noise.integer(key, draw + 1, 1, start.columns - 1)
        if not _has_room(entities, start.players, placed, row, column):
            continue
        food = placed
        while food > start.players and (
            (entities[food - 1, ROW], entities[food - 1, COLUMN]) > (row, column)
        ):
            for feature in range(FEATURES):
                entities[food, feature] = entities[food - 1, feature]
            food -= 1
        entities[food, ROW], entities[food, COLUMN] = row, column
        entities[food, LEVEL] = noise.integer(key, draw + 2, lightest, heaviest + 1)
        total += entities[food, LEVEL]
        placed += 1
        if placed == len(entities):
            break
    return total


@kernel
def spawn(world: World, start: StartRules, seeds: np.ndarray) -> None:
    """Fill a `world` of zeros."""
    for episode, seed in enumerate(seeds):
        entities = world.entities[episode]
        _place_players(entities, start, noise.make_key(seed, noise.WORLD, 0))
        world.food_total[episode] = _place_foods(
            entities, start, noise.make_key(seed, noise.WORLD, 1)
        )


@kernel
def move(entities: np.ndarray, actions: np.ndarray, rows: int, columns: int) -> None:
    """A player moves unless the edge or a food is in its way, or another claims the same cell.

    One that fails to move has not claimed the cell that it stays on, so two can share a cell.
    """
    players = actions.shape[1]
    claims = np.empty((players, 2), np.int32)
    for episode in range(len(entities)):
        for player in range(players):
            action = actions[episode, player]
            down, right = (action == SOUTH) - (action == NORTH), (action == EAST) - (action == WEST)
            row = entities[episode, player, ROW] + down
            column = entities[episode, player, COLUMN] + right
            blocked = (row < 0) | (row >= rows) | (column < 0) | (column >= columns)
            for food in range(players, entities.shape[1]):
                blocked |= (
                    (entities[episode, food, ROW] == row)
                    & (entities[episode, food, COLUMN] == column)
                    & (entities[episode, food, LEVEL] > 0)
                )
            claims[player, ROW] = row - down * blocked
            claims[player, COLUMN] = column - right * blocked
        for player in range(players):
            row, column, claimants = claims[player, ROW], claims[player, COLUMN], 0
            for other in range(players):
                claimants += (claims[other, ROW] == row) & (claims[other, COLUMN] == column)
            if claimants == 1:
                entities[episode, player, ROW], entities[episode, player, COLUMN] = row, column


@kernel
def _lifts(entities: np.ndarray, actions: np.ndarray, episode: int, player: int, food: int) -> bool:
    down = entities[episode, food, ROW] - entities[episode, player, ROW]
    right = entities[episode, food, COLUMN] - entities[episode, player, COLUMN]
    return (actions[episode, player] == LOAD) & (abs(down) + abs(right) == 1)


@kernel
def load(
    world: World, actions: np.ndarray, penalty: float, common_reward: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Remove the foods that are lifted. Returns rewards [B, N], and whether none is left [B].

    A food is worth its share of the starting total, split among its lifters by level.
    """
    entities, food_total = world
    players = actions.shape[1]
    rewards = np.zeros(actions.shape)
    cleared = np.empty(len(actions), np.bool_)
    for episode in range(len(entities)):
        left, earned = 0, False
        for food in range(players, entities.shape[1]):
            weight, power = entities[episode, food, LEVEL], 0
            for player in range(players):
                lifts = _lifts(entities, actions, episode, player, food)
                power += entities[episode, player, LEVEL] * lifts
            if power * weight > 0:
                earned = True
                for player in range(players):
                    if _lifts(entities, actions, episode, player, food):
                        share = entities[episode, player, LEVEL] * weight
                        share /= power * food_total[episode]
                        rewards[episode, player] += share if power >= weight else -penalty
                if power >= weight:
                    entities[episode, food, LEVEL] = 0
            left += entities[episode, food, LEVEL]
        cleared[episode] = left == 0
        if earned and common_reward:
            rewards[episode] = rewards[episode].sum()
    return rewards, cleared


@kernel
def look(entities: np.ndarray, players: int, sight: int, slots: np.ndarray | None) -> np.ndarray:
    """float32 [B, N, E, FEATURES]: the foods in sight, the observer, then the players in sight.

    Each list closes up, and is padded with (-1, -1, 0). Places count from the corner of the
    observer's window, which the field's edge cuts off. `slots` [B, N, E], if given, receives the
    entity at each place in the list.
    """
    count = entities.shape[1]
    foods = count - players
    obs = np.empty((len(entities), players, count, FEATURES), np.float32)
    listed = np.empty(count + 1, np.int64)
    for episode in range(len(entities)):
        for observer in range(players):
            row, column = entities[episode, observer, ROW], entities[episode, observer, COLUMN]
            top, left = max(row - sight, 0), max(column - sight, 0)

            foods_seen = 0
            for food in range(players, count):
                listed[foods_seen] = food
                foods_seen += (
                    (abs(entities[episode, food, ROW] - row) <= sight)
                    & (abs(entities[episode, food, COLUMN] - column) <= sight)
                    & (entities[episode, food, LEVEL] > 0)
                )
            # For players a window that is cut off keeps its size, and reaches further in.
            listed[foods], end = observer, foods + 1
            for other in range(players):
                down = entities[episode, other, ROW] - top
                right = entities[episode, other, COLUMN] - left
                listed[end] = other
                end += (
                    (other != observer) & (min(down, right) >= 0) & (max(down, right) <= 2 * sight)
                )

            for place in range(count):
                filled = place < (foods_seen if place < foods else end)
                entity = np.uint64(listed[place] if filled else 0)
                down = entities[episode, entity, ROW] - top
                right = entities[episode, entity, COLUMN] - left
                obs[episode, observer, place, ROW] = down if filled else -1
                obs[episode, observer, place, COLUMN] = right if filled else -1
                obs[episode, observer, place, LEVEL] = entities[episode, entity, LEVEL] * filled
                if slots is not None:
                    slots[episode, observer, place] = listed[place] if filled else -1
    return obs


@kernel
def summarise(world: World, rows: int, columns: int, top_level: int) -> np.ndarray:
    """float32 [B, E * FEATURES + 1]: places in [-1, 1], levels, and the starting food's weight.

    Levels are in units of `top_level`. A food that is gone is all zeros.
    """
    entities, food_total = world
    count = entities.shape[1]
    state = np.empty((len(entities), count * FEATURES + 1), np.float32)
    per_row, per_column, per_level = 2 / (rows - 1), 2 / (columns - 1), 1 / top_level
    for episode in range(len(entities)):
        for entity in range(count):
            level, first = entities[episode, entity, LEVEL], entity * FEATURES
            row, column = entities[episode, entity, ROW], entities[episode, entity, COLUMN]
            state[episode, first + ROW] = (row * per_row - 1) * (level > 0)
            state[episode, first + COLUMN] = (column * per_column - 1) * (level > 0)
            state[episode, first + LEVEL] = level * per_level
        state[episode, count * FEATURES] = food_total[episode] * per_level / count
    return state

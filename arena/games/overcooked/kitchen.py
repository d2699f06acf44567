"""A kitchen's fixed furniture as arrays. Cell `x * height + y` is in column x and row y."""

from typing import NamedTuple

import numpy as np

from arena.games.overcooked.parameters import (
    COUNTER,
    DISHES,
    FLOOR,
    HATCH,
    ONIONS,
    POT,
    STARTS,
    TILES,
)

LABELS = {POT: "pot", COUNTER: "counter", ONIONS: "onions", DISHES: "dishes", HATCH: "hatch"}


class Kitchen(NamedTuple):
    width: int
    height: int
    tiles: np.ndarray
    """int8 [C]."""
    ahead: np.ndarray
    """int64 [4]: what a step north, south, east or west adds to a cell's number."""
    starts: np.ndarray
    """int64 [2]."""
    floor: np.ndarray
    pots: np.ndarray
    counters: np.ndarray
    """The last three list cells, as int64. Counters that no cook can face are left out."""


def build_kitchen(rows: tuple[str, ...]) -> Kitchen:
    """From rows of letters that `OvercookedParameters` has checked."""
    letters = [letter for column in zip(*rows, strict=True) for letter in column]
    tiles = np.array([TILES[letter] for letter in letters], np.int8)
    height = len(rows)
    ahead = np.array([-1, 1, height, -height])
    floor = np.flatnonzero(tiles == FLOOR)
    faced = np.unique(floor[:, None] + ahead)
    return Kitchen(
        width=len(rows[0]),
        height=height,
        tiles=tiles,
        ahead=ahead,
        starts=np.array([letters.index(start) for start in STARTS]),
        floor=floor,
        pots=np.flatnonzero(tiles == POT),
        counters=faced[tiles[faced] == COUNTER],
    )


def shared_counters(kitchen: Kitchen) -> np.ndarray:
    """The counters with floor on opposite sides, over which things can be passed."""
    beside = np.isin(kitchen.counters[:, None] + kitchen.ahead, kitchen.floor)
    return kitchen.counters[(beside[:, 0::2] & beside[:, 1::2]).any(axis=1)]


def fixtures(kitchen: Kitchen) -> np.ndarray:
    """The cells worth attending to: pots, stacks and hatches by tile, then shared counters."""
    stations = np.flatnonzero(~np.isin(kitchen.tiles, (FLOOR, COUNTER)))
    order = np.lexsort((kitchen.tiles[stations], kitchen.tiles[stations] != POT))
    return np.concatenate([stations[order], shared_counters(kitchen)])

"""What a scripted cook should do next. It asks the same about the other cook, to foresee it."""

from typing import NamedTuple

import numpy as np

from arena.compiling import kernel
from arena.games.overcooked.kernels import DISH, FULL, NOTHING, ONION, SOUP
from arena.games.overcooked.routes import FAR, NOWHERE, Errand

ANY_JOB, ONIONS_ONLY, DISHES_ONLY, PASSING = range(4)
UNRELIABLE = -1
"""In place of the load of a cook that has done nothing for too long to be counted on."""
DISH_LEAD = 8
"""A dish is worth fetching when a soup is due within this many steps of reaching the stack."""
FULLER_POT = 4
"""How many steps further a cook walks to a pot for each onion more in it."""


class Furniture(NamedTuple):
    """Lists of cells."""

    pots: np.ndarray
    onions: np.ndarray
    dishes: np.ndarray
    hatches: np.ndarray
    counters: np.ndarray
    shared: np.ndarray


class Situation(NamedTuple):
    """The kitchen as one cook finds it."""

    mine: np.ndarray
    """int64 [C]: its steps to each piece of furniture."""
    theirs: np.ndarray
    """The other cook's."""
    load: int
    their_load: int
    first: bool
    """Whether it takes a job that both are equally near to."""
    content: np.ndarray
    """int64 [C]: the thing on a counter, or the number of onions in a pot."""
    time_left: np.ndarray
    """int64 [C]: for how long a full pot has yet to cook."""


@kernel
def _nearest(cells: np.ndarray, steps: np.ndarray) -> int:
    found, least = NOWHERE, FAR
    for cell in cells:
        if steps[cell] < least:
            found, least = cell, steps[cell]
    return found


@kernel
def _steps_to(cell: int, steps: np.ndarray) -> int:
    return FAR if cell == NOWHERE else steps[cell]


@kernel
def _counter_with(thing: int, counters: np.ndarray, now: Situation, for_both: bool) -> int:
    """The nearest of `counters` that holds `thing`, if need be within both cooks' reach."""
    found, least = NOWHERE, FAR
    for cell in counters:
        fits = now.content[cell] == thing and (now.theirs[cell] < FAR or not for_both)
        if fits and now.mine[cell] < least:
            found, least = cell, now.mine[cell]
    return found


@kernel
def _source(thing: int, stacks: np.ndarray, counters: np.ndarray, now: Situation) -> int:
    stack, counter = _nearest(stacks, now.mine), _counter_with(thing, counters, now, False)
    return stack if _steps_to(stack, now.mine) < _steps_to(counter, now.mine) else counter


@kernel
def _is_nearer(mine: int, theirs: int, first: bool) -> bool:
    return mine < theirs + first


@kernel
def _is_far_side(room: Furniture, now: Situation) -> bool:
    """Whether the cook is nearer to the onions than to a pot."""
    onions, pot = _nearest(room.onions, now.mine), _nearest(room.pots, now.mine)
    return _steps_to(onions, now.mine) < _steps_to(pot, now.mine)


@kernel
def _put_aside(room: Furniture, now: Situation) -> Errand:
    """Free the hands, if possible not onto a counter that is needed for passing things."""
    found, least = NOWHERE, FAR
    for cell in room.counters:
        cost = now.mine[cell] + FULLER_POT * (now.theirs[cell] < FAR and cell in room.shared)
        if now.content[cell] == NOTHING and cost < least:
            found, least = cell, cost
    return Errand(found, 0)


@kernel
def _with_onion(room: Furniture, now: Situation, habit: int) -> Errand:
    if habit == PASSING and _is_far_side(room, now):
        counter = _counter_with(NOTHING, room.shared, now, True)
        if counter != NOWHERE and now.mine[counter] <= 1:
            return Errand(counter, 0)
    found, least, open_pots = NOWHERE, FAR, 0
    claimed = now.their_load != ONION
    for pot in room.pots:
        onions = now.content[pot]
        if onions < FULL and now.mine[pot] < FAR:
            open_pots += 1
            beaten = not _is_nearer(now.mine[pot], now.theirs[pot], now.first)
            cost = now.mine[pot] - FULLER_POT * onions
            if onions == FULL - 1 and beaten and not claimed:
                claimed = True
            elif cost < least:
                found, least = pot, cost
    if found != NOWHERE:
        return Errand(found, 0)
    if habit != ONIONS_ONLY and not open_pots and now.their_load in (ONION, UNRELIABLE):
        return _put_aside(room, now)  # somebody has to fetch a dish
    return Errand(_nearest(room.pots, now.mine), FAR)


@kernel
def _with_dish(room: Furniture, now: Situation, habit: int) -> Errand:
    found, least, soups, nearly = NOWHERE, FAR, 0, False
    for pot in room.pots:
        nearly |= now.content[pot] == FULL - 1 and now.their_load == ONION
        if now.content[pot] == FULL and now.mine[pot] < FAR:
            soups += 1
            due = max(now.mine[pot], now.time_left[pot])
            if due < least:
                found, least = pot, due
    if soups > (now.their_load == DISH):
        return Errand(found, now.time_left[found])
    if soups and _is_nearer(now.mine[found], now.theirs[found], now.first):
        return Errand(found, now.time_left[found])
    if habit == DISHES_ONLY or nearly:
        return Errand(_nearest(room.pots, now.mine), FAR)
    return _put_aside(room, now)


@kernel
def _demand(room: Furniture, now: Situation) -> tuple[int, int, int]:
    """The onions and the dishes that nobody is bringing, and when the first dish is needed."""
    onions, dishes = -(now.their_load == ONION), -(now.their_load == DISH)
    soonest, latest = FAR, 0
    for pot in room.pots:
        if min(now.mine[pot], now.theirs[pot]) < FAR:
            onions += FULL - now.content[pot]
            if now.content[pot] == FULL:
                dishes += 1
                soonest, latest = min(soonest, now.time_left[pot]), max(latest, now.time_left[pot])
    return onions, dishes, latest if now.their_load == DISH else soonest


@kernel
def _supply(room: Furniture, now: Situation, habit: int) -> Errand:
    """For a cook that can reach no pot: fetch what the other lacks, and keep a counter free."""
    onions, dishes, due = _demand(room, now)
    free = 0
    for cell in room.counters:
        if max(now.mine[cell], now.theirs[cell]) < FAR:
            onions -= now.content[cell] == ONION
            dishes -= now.content[cell] == DISH
            free += now.content[cell] == NOTHING
    dish = NOWHERE if habit == ONIONS_ONLY else _nearest(room.dishes, now.mine)
    onion = NOWHERE if habit == DISHES_ONLY else _nearest(room.onions, now.mine)
    if dish != NOWHERE and dishes > 0 and (onions <= 0 or due <= 2 * DISH_LEAD or onion == NOWHERE):
        return Errand(dish, 0)
    return Errand(onion if onions > 0 and free > 0 else NOWHERE, 0)


@kernel
def _with_empty_hands(room: Furniture, now: Situation, habit: int) -> Errand:
    if habit != ONIONS_ONLY and _nearest(room.hatches, now.mine) != NOWHERE:
        soup = _counter_with(SOUP, room.counters, now, False)
        if soup != NOWHERE:
            return Errand(soup, 0)
    if _nearest(room.pots, now.mine) == NOWHERE:
        return _supply(room, now, habit)
    onion = _source(ONION, room.onions, room.counters, now)
    if habit == PASSING and _is_far_side(room, now):
        onion = _nearest(room.onions, now.mine)
    dish = _source(DISH, room.dishes, room.counters, now)
    if habit in (ONIONS_ONLY, DISHES_ONLY):
        return Errand(onion if habit == ONIONS_ONLY else dish, 0)

    onions, dishes, due = _demand(room, now)
    if dish != NOWHERE and (dishes > 0 or (onions <= 0 and now.their_load == ONION)):
        stack = _nearest(room.dishes, now.theirs)
        rival = now.their_load == NOTHING and _nearest(room.pots, now.theirs) != NOWHERE
        if rival and not _is_nearer(now.mine[dish], _steps_to(stack, now.theirs), now.first):
            return Errand(onion, 0)
        if onions <= 0 or onion == NOWHERE or due <= now.mine[dish] + DISH_LEAD:
            return Errand(dish, 0)
    if onions > 0 or now.their_load == DISH:
        return Errand(onion, 0)
    # A dish that only the other cook can reach needs a free counter to arrive on.
    return Errand(_counter_with(ONION, room.shared, now, True) if dish == NOWHERE else NOWHERE, 0)


@kernel
def choose_errand(room: Furniture, now: Situation, habit: int) -> Errand:
    """What a cook cannot deliver itself, it puts on a counter that the other can reach."""
    if now.load == NOTHING:
        return _with_empty_hands(room, now, habit)
    goal = _nearest(room.hatches if now.load == SOUP else room.pots, now.mine)
    if goal == NOWHERE:
        return Errand(_counter_with(NOTHING, room.counters, now, True), 0)
    if now.load == SOUP:
        return Errand(goal, 0)
    return _with_onion(room, now, habit) if now.load == ONION else _with_dish(room, now, habit)

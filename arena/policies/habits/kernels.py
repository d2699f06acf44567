"""What a habit does next. All its traits are draws from its number, so only that is kept.

A habit chooses among keys: a discrete game's actions, or rest and full thrust along each axis.
"""

from typing import NamedTuple

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.policies.habits.counting import CONTEXTS, COUNTERS, DEPTH, count_and_answer, draw_context

IDLE, LOOP, DITHER, REPEAT, REACT, COUNT, FOLLOW = range(7)
"""The kinds. FOLLOW plays as another policy does."""
NUMBER, AGE, OWN, OTHER, TABLES = range(5)
"""The columns of the memory: the habit, its steps so far, two histories, and the counts."""

LONGEST_HELD_OUT = 4
BROKEN_WITHIN = 8
"""A held-out loop has a wrong key in each stretch of this many steps."""
_NUMBERS = 2**24  # float32 holds whole numbers up to here
_KIND, _SLIPS, _SLIP_RATE, _PAUSES, _PAUSE_RATE, _CHANGES, _STAY, _SHAPE, _SIZE = range(20, 29)


class HabitDistribution(NamedTuple):
    """What all the habits of one policy are drawn from."""

    kinds: np.ndarray
    """float64 [2, 7]: the cumulative shares of the kinds, for a first habit and for later ones."""
    horizon: int
    shown_action: int
    """The seats' `shown_action`, or -1."""


@kernel
def is_held_out(loop: np.ndarray) -> bool:
    """Whether no habit plays this loop cleanly: a short one whose sum is 1 modulo 3."""
    for period in range(1, LONGEST_HELD_OUT + 1):
        repeats = len(loop) % period == 0
        for place in range(period, len(loop)):
            repeats = repeats and loop[place] == loop[place - period]
        if repeats:
            return loop[:period].sum() % 3 == 1
    return False


@kernel
def _loop_key(habit: np.uint64, age: int, keys: int) -> int:
    longest = 5 if noise.uniform(habit, _SHAPE) < 0.9 else 12
    loop = np.empty(1 + int(longest * noise.uniform(habit, _SIZE) ** 1.5), np.int64)
    for place in range(len(loop)):
        loop[place] = noise.integer(habit, 100 + place, 0, keys)
    key = loop[age % len(loop)]
    # Leaving these loops out altogether would teach a model that nobody ever holds some keys down.
    block = noise.make_key(habit, age // BROKEN_WITHIN, 2)
    if is_held_out(loop) and age % BROKEN_WITHIN == noise.integer(block, 0, 0, BROKEN_WITHIN):
        return (key + noise.integer(block, 1, 1, keys)) % keys
    return key


@kernel
def _lean(habit: np.uint64, context: int, sharpness: float, shift: int, out: np.ndarray) -> None:
    """Fill `out` with a distribution that `habit` and `context` fix, turned by `shift` keys."""
    taste = noise.make_key(habit, context, 1)
    for key in range(len(out)):
        out[(key + shift) % len(out)] = np.exp(sharpness * noise.uniform(taste, key))
    out /= out.sum()


@kernel
def _react_to_actions(habit: np.uint64, age: int, own: int, other: int, out: np.ndarray) -> None:
    """A table over the last actions, or a fixed leaning that is turned by them."""
    keys, sharpness = len(out), 0.7 * 80 ** noise.uniform(habit, _SIZE)
    beat = age % noise.integer(habit, 30, 2, 5) if noise.uniform(habit, 31) < 0.15 else 0
    if noise.uniform(habit, _SHAPE) < 0.45:
        _lean(habit, 4 * draw_context(habit, own, other, keys) + beat, sharpness, 0, out)
        return
    shift = 0
    for lag in range(3):
        for whose, history in enumerate((own, other)):
            if noise.uniform(habit, 40 + 2 * lag + whose) < (0.1 if lag else 0.55):
                sign = 1 if noise.uniform(habit, 50 + 2 * lag + whose) < 0.8 else -1
                shift += sign * (history // keys**lag % keys)
    _lean(habit, beat, sharpness, shift, out)


@kernel
def _react_to_sight(habit: np.uint64, obs: np.ndarray, out: np.ndarray) -> None:
    """A table over which of some pairs of observed numbers is the larger."""
    context = 0
    for pair in range(3):
        first = noise.integer(habit, 40 + pair, 0, len(obs))
        context = 2 * context + (obs[first] > obs[noise.integer(habit, 50 + pair, 0, len(obs))])
    _lean(habit, context, 10 * noise.uniform(habit, _SIZE), 0, out)


@kernel
def _renew(
    state: np.ndarray, step: np.uint64, distribution: HabitDistribution
) -> tuple[np.uint64, int]:
    """The habit in force and its kind, after any change. Odd numbers are first habits."""
    habit = noise.make_key(int(state[NUMBER]), 0, 0)
    first = state[NUMBER] % 2 == 1
    stay = distribution.horizon * 0.1 ** noise.uniform(habit, _STAY)
    fickle = not first or noise.uniform(habit, _CHANGES) < 0.3
    if state[NUMBER] == 0 or (fickle and noise.uniform(step, 0) * stay < 1):
        first = state[NUMBER] == 0
        state[:OWN], state[TABLES:] = 0, 0
        state[NUMBER] = 2 * noise.integer(step, 99, 1, _NUMBERS // 2) + first
        habit = noise.make_key(int(state[NUMBER]), 0, 0)
    return habit, np.searchsorted(distribution.kinds[1 - first], noise.uniform(habit, _KIND))


@kernel
def next_keys(
    distribution: HabitDistribution,
    memory: np.ndarray,
    obs: np.ndarray,
    last_keys: np.ndarray,
    idle_keys: np.ndarray,
    noise_keys: np.ndarray,
    keys: int,
) -> np.ndarray:
    """float32 [R, keys + 1]: the chance of each key, and last that of following the other policy.

    `memory` is brought up to date in place. `last_keys` and `idle_keys` are int64 [R].
    """
    chances, shown = np.zeros((len(memory), keys + 1), np.float32), distribution.shown_action
    leaning = np.empty(keys)
    for row in range(len(memory)):
        state, step = memory[row], noise.make_key(noise_keys[row], 0, 0)
        habit, kind = _renew(state, step, distribution)
        age, last = int(state[AGE]), last_keys[row]
        state[AGE] += 1
        if shown >= 0 and last >= 0:
            seen = obs[row, shown : shown + keys].argmax()
            state[OWN] = (int(state[OWN]) * keys + last) % keys ** (DEPTH + 1)
            state[OTHER] = (int(state[OTHER]) * keys + seen) % keys ** (DEPTH + 1)
        own, other = int(state[OWN]), int(state[OTHER])

        leaning[:] = 0
        if kind == IDLE:
            leaning[idle_keys[row]] = 1
        elif kind == LOOP:
            leaning[_loop_key(habit, age, keys)] = 1
        elif kind == COUNT:
            tables = state[TABLES:].reshape(COUNTERS, CONTEXTS + 1, keys)
            leaning[count_and_answer(habit, tables, own, other, step)] = 1
        elif kind == REACT and shown >= 0:
            _react_to_actions(habit, age, own, other, leaning)
        elif kind == REACT:
            _react_to_sight(habit, obs[row], leaning)
        elif kind != FOLLOW:
            _lean(habit, 0, 5 * noise.uniform(habit, _SIZE) ** 2, 0, leaning)
            if kind == REPEAT and age:
                held = 1 - 0.5 * 0.1 ** noise.uniform(habit, _SHAPE)
                leaning *= 1 - held
                leaning[last] += held

        slip, pause = _lapses(habit, kind, last == idle_keys[row])
        steady = (1 - pause) * (1 - slip)
        for key in range(keys):
            chances[row, key] = steady * leaning[key] + (1 - pause) * slip / keys
        chances[row, idle_keys[row]] += pause
        chances[row, keys] = steady * (kind == FOLLOW)
    return chances


@kernel
def _lapses(habit: np.uint64, kind: int, resting: bool) -> tuple[float, float]:
    """The chances of a random key and of a pause. Pauses come in runs, as people's do."""
    slips = noise.uniform(habit, _SLIPS) < (0.15 if kind == IDLE else 0.4)
    slip = slips * (0.3 if kind == FOLLOW else 0.7) * noise.uniform(habit, _SLIP_RATE) ** 2
    pauses = noise.uniform(habit, _PAUSES) < (0.75 if kind == FOLLOW else 0.05)
    pause = pauses * 0.7 * noise.uniform(habit, _PAUSE_RATE)
    runs = 0.6 * noise.uniform(habit, 32) * pauses * resting
    return slip, pause + (1 - pause) * runs

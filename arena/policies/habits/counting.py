"""Habits that watch the other's actions, in games whose observations show them.

A history is a whole number with a digit for each past action, the latest lowest.
"""

import numpy as np

from arena import noise
from arena.compiling import kernel

DEPTH = 4
"""How many past actions a history holds."""
COUNTERS = 4
CONTEXTS = 81
"""The rows of each counter's table. Contexts past these share rows."""


def table_shape(keys: int) -> tuple[int, int, int]:
    """Each counter's counts by context, and then a row of scores, one for each offset."""
    return COUNTERS, CONTEXTS + 1, keys


@kernel
def draw_context(habit: np.uint64, own: int, other: int, keys: int) -> int:
    """The part of the two histories that `habit` looks at, as one number."""
    whose, depth = noise.integer(habit, 0, 0, 3), int((DEPTH + 1) * noise.uniform(habit, 1) ** 1.5)
    if whose == 2:
        span = keys ** ((depth + 1) // 2)
        return own % span * span + other % span
    return (own if whose else other) % keys**depth


@kernel
def _guess(counter: np.uint64, counts: np.ndarray, step: np.uint64) -> int:
    """The action that stands out in one row of counts, by the counter's own measure."""
    measure, keys = noise.integer(counter, 4, 0, 5), len(counts)
    random_ties = noise.uniform(counter, 5) < 0.7
    best, chosen = -np.inf, 0
    for key in range(keys):
        luck = noise.uniform(step, 1 + key)
        if measure == 0:  # a draw in proportion to the counts
            score = np.log(luck) / (counts[key] + 1e-3)
        elif measure == 1:  # the commonest, net of the one before it
            score = counts[key] - counts[key - 1]
        else:
            score = (
                -counts[key] if measure == 2 and noise.uniform(counter, 6) < 0.5 else counts[key]
            )
        score += 1e-4 * luck * random_ties
        if score > best:
            best, chosen = score, key
    return chosen


@kernel
def count_and_answer(
    habit: np.uint64, tables: np.ndarray, own: int, other: int, step: np.uint64
) -> int:
    """Count the latest actions in `tables`, and return the key that the habit plays next.

    Each counter expects the other's next action, or its own as the other might expect it. A plain
    habit has one counter, and plays a fixed offset from what that expects. A wary one has several,
    and follows whichever counter and offset have lately foretold the other best.
    """
    keys, wary = tables.shape[2], noise.uniform(habit, 10) < 0.4
    score_fading = 1 - 0.3 * noise.uniform(habit, 11) ** 4
    best, expected = -np.inf, 0
    for index in range(noise.integer(habit, 12, 1, COUNTERS + 1) if wary else 1):
        counter, table = noise.make_key(habit, index, 0), tables[index]
        about_itself = noise.uniform(counter, 2) < 0.25
        fading = min(1.0, 1.3 - 0.8 * noise.uniform(counter, 3) ** 2)
        row, scores = (
            table[draw_context(counter, own // keys, other // keys, keys) % CONTEXTS],
            table[-1],
        )
        offset = (other - _guess(counter, row, step)) % keys
        for key in range(keys):
            scores[key] = score_fading * scores[key] + (key == offset)
            row[key] = fading * row[key] + (key == (own if about_itself else other) % keys)

        guess = _guess(counter, table[draw_context(counter, own, other, keys) % CONTEXTS], step)
        if not wary:
            usual = not about_itself and noise.uniform(habit, 13) < 0.8
            return (guess + (1 if usual else noise.integer(habit, 14, 0, keys))) % keys
        for key in range(keys):
            if scores[key] > best:
                best, expected = scores[key], guess + key
    return (expected + 1) % keys

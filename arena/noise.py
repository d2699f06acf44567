"""Counter-based randomness.

A draw is a hash of (seed, stream, step, index) and of nothing that was drawn before, so an
episode is the same in any batch and on any worker. A seat's stream is its index.
"""

import numpy as np

from arena.compiling import kernel

WORLD = -1
"""The stream that belongs to the environment itself."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _absorb(key: np.uint64, counter: int) -> np.uint64:
    """SplitMix64's output number `counter`, for the generator that starts at `key`."""
    bits = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def make_key(seed: int, stream: int, step: int) -> np.uint64:
    """The key to one stream's draws at one step of one episode."""
    return _absorb(_absorb(_absorb(np.uint64(0), seed), stream), step)


@kernel
def uniform(key: np.uint64, index: int) -> float:
    """Draw number `index` of `key`, in [0, 1)."""
    return (_absorb(key, index) >> np.uint64(11)) * 2.0**-53


@kernel
def integer(key: np.uint64, index: int, low: int, high: int) -> int:
    """Draw number `index` of `key`, a whole number from `low` up to but excluding `high`."""
    return low + int(uniform(key, index) * (high - low))


@kernel
def seat_keys(seeds: np.ndarray, seats: int, step: int) -> np.ndarray:
    """Keys [B * seats] for every seat of the episodes with `seeds` [B]."""
    keys = np.empty(len(seeds) * seats, np.uint64)
    for row, seed in enumerate(seeds):
        for seat in range(seats):
            keys[row * seats + seat] = make_key(seed, seat, step)
    return keys


@kernel
def _uniform_columns(keys: np.ndarray, count: int) -> np.ndarray:
    """float32 [count, R]. Laid out so, many rows are drawn at once."""
    draws = np.empty((count, len(keys)), np.float32)
    for index in range(count):
        for row in range(len(keys)):
            top_bits = np.int32(_absorb(keys[row], index) >> np.uint64(41))
            draws[index, row] = (np.float32(top_bits) + np.float32(0.5)) * np.float32(2.0**-23)
    return draws


def uniforms(keys: np.ndarray, count: int) -> np.ndarray:
    """float32 [R, count], strictly between 0 and 1, from `keys` [R]."""
    return np.ascontiguousarray(_uniform_columns(keys, count).T)


def gumbels(keys: np.ndarray, count: int) -> np.ndarray:
    """Standard Gumbel noise, float32 [count, R]. NumPy's vectorised log beats a kernel's."""
    draws = _uniform_columns(keys, count)
    for _ in range(2):
        np.negative(np.log(draws, out=draws), out=draws)
    return draws


def normals(keys: np.ndarray, count: int) -> np.ndarray:
    """Standard normal noise, float32 [R, count], by the Box-Muller transform."""
    draws = uniforms(keys, 2 * count)
    return np.sqrt(-2 * np.log(draws[:, 0::2])) * np.cos(2 * np.pi * draws[:, 1::2])

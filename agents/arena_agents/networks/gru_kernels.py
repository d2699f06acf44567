"""A GRU over whole episodes, and its gradient, each as one compiled call.

    reset, keep = sigmoid(drive + W h + b), each from its third of both
    new         = tanh(drive + reset * recalled), where `recalled` is the last third of W h + b
    h'          = new + keep * (h - new)

Through autograd, every step of every episode costs some forty small torch calls. Arrays here are
float32 [M, ...]. Step t has the rows from `starts[t]` up to `starts[t + 1]`, and an episode keeps
its place among them. A kernel runs the steps from `first` up to `last`. Given a `weight` of None,
it leaves the product with W to its caller, who then calls it step by step.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from arena.compiling import kernel

_vectorised = partial(kernel, fastmath={"contract", "nnan", "nsz", "arcp"})
_ONE, _TWO = np.float32(1), np.float32(2)
_SATURATED = np.float32(17)
"""The sigmoid of this rounds to 1."""


@partial(_vectorised, inline="always")
def _sigmoid(x: np.float32) -> np.float32:
    """Within 1e-6. exp(-x) is a short series for exp(-x / 32), squared five times."""
    y = min(max(x, -_SATURATED), _SATURATED) * np.float32(-1 / 32)
    power = np.float32(1 / 6) + y * (np.float32(1 / 24) + y * np.float32(1 / 120))
    power = _ONE + y * (_ONE + y * (np.float32(1 / 2) + y * power))
    for _ in range(5):
        power *= power
    return _ONE / (_ONE + power)


class SavedActivations(NamedTuple):
    """What the forward pass leaves for the backward one."""

    starts: np.ndarray
    memories: np.ndarray
    """[M, W]: h."""
    gates: np.ndarray
    """[M, 3 W]: W h at first, and then reset, keep and recalled."""
    news: np.ndarray
    """[M, W]."""


@_vectorised
def forward(
    steps: SavedActivations,
    drives: np.ndarray,
    weight: np.ndarray | None,
    bias: np.ndarray,
    outputs: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill `steps` and `outputs` [M, W], from `drives` [M, 3 W] and `weight` [W, 3 W]."""
    (starts, memories, gates, news), width = steps, outputs.shape[1]
    for time in range(first, last):
        start, end = starts[time], starts[time + 1]
        if weight is not None:
            np.dot(memories[start:end], weight, gates[start:end])
        for row in range(start, end):
            gate, drive, new = gates[row], drives[row], news[row]
            for unit in range(2 * width):
                gate[unit] = _sigmoid(drive[unit] + gate[unit] + bias[unit])
            recalled, new_drive, new_bias = gate[2 * width :], drive[2 * width :], bias[2 * width :]
            for unit in range(width):
                recalled[unit] += new_bias[unit]
            for unit in range(width):
                total = new_drive[unit] + gate[unit] * recalled[unit]
                new[unit] = _TWO * _sigmoid(_TWO * total) - _ONE
            output, memory, keep = outputs[row], memories[row], gate[width:]
            for unit in range(width):
                output[unit] = new[unit] + keep[unit] * (memory[unit] - new[unit])
            next_row = row + end - start
            if time + 2 < len(starts) and next_row < starts[time + 2]:
                next_memory = memories[next_row]
                for unit in range(width):
                    next_memory[unit] = output[unit]


class Gradients(NamedTuple):
    gates: np.ndarray
    """[M, 3 W]: of W h + b."""
    news: np.ndarray
    """[M, W]: of what `new` is the tanh of."""
    kept: np.ndarray
    """[rows of step 0, W], zeros at first: of the latest step's h, through its keep gate."""
    through_gates: np.ndarray
    """The same, through W h."""


@_vectorised
def backward(
    steps: SavedActivations,
    d_outputs: np.ndarray,
    weight: np.ndarray | None,
    gradients: Gradients,
    first: int,
    last: int,
) -> None:
    """Fill `gradients`, latest step first, from `d_outputs` [M, W] and `weight` [3 W, W]."""
    (starts, memories, gates, news), width = steps, d_outputs.shape[1]
    d_gates, d_news, kept, through_gates = gradients
    for time in range(last - 1, first - 1, -1):
        start, end = starts[time], starts[time + 1]
        for row in range(start, end):
            reset, keep, recalled = gates[row], gates[row, width:], gates[row, 2 * width :]
            d_reset, d_keep = d_gates[row], d_gates[row, width:]
            d_recalled, d_output, d_new = d_gates[row, 2 * width :], d_outputs[row], d_news[row]
            d_memory, d_later = kept[row - start], through_gates[row - start]
            new, memory = news[row], memories[row]
            for unit in range(width):
                d_memory[unit] += d_output[unit] + d_later[unit]
            for unit in range(width):
                d_let_in = d_memory[unit] * (_ONE - keep[unit])
                d_new[unit] = d_let_in * (_ONE - new[unit] * new[unit])
                d_keep[unit] = d_let_in * keep[unit] * (memory[unit] - new[unit])
            for unit in range(width):
                d_recalled[unit] = d_new[unit] * reset[unit]
                d_reset[unit] = d_recalled[unit] * recalled[unit] * (_ONE - reset[unit])
            for unit in range(width):
                d_memory[unit] *= keep[unit]
        if weight is not None:
            np.dot(d_gates[start:end], weight, through_gates[: end - start])

"""Bootstrapped returns over the rows of `Episodes`."""

import numpy as np
import torch
from torch import Tensor

from arena.compiling import kernel


@kernel
def lambda_returns(
    rewards: np.ndarray, values: np.ndarray, steps_left: np.ndarray, gamma: float, decay: float
) -> np.ndarray:
    """G_t = r_t + gamma * ((1 - decay) * V_t+1 + decay * G_t+1), and G = V in the last row.

    `rewards` and `values` are [S, N]. Values must be 0 where there is no future.
    """
    returns = values.copy()
    for row in range(len(rewards) - 1, -1, -1):
        if steps_left[row] > 0:
            for seat in range(rewards.shape[1]):
                ahead = (1 - decay) * values[row + 1, seat] + decay * returns[row + 1, seat]
                returns[row, seat] = rewards[row, seat] + gamma * ahead
    return returns


@kernel
def bequeath(
    rewards: np.ndarray, acted: np.ndarray, steps_left: np.ndarray, gamma: float
) -> np.ndarray:
    """`rewards` [S, N], with all that follows a seat's death discounted to its last step."""
    credited = rewards.copy()
    for row in range(len(rewards) - 2, -1, -1):
        for seat in range(rewards.shape[1]):
            if steps_left[row] > 0 and not acted[row + 1, seat]:
                credited[row, seat] += gamma * credited[row + 1, seat]
                credited[row + 1, seat] = 0
    return credited


def look_ahead(
    rewards: Tensor, steps_left: Tensor, rows: Tensor, steps: int, gamma: float
) -> tuple[Tensor, Tensor, Tensor]:
    """The parts of G_t = sum over k < n of gamma^k r_t+k + gamma^n V_t+n, for t in `rows` [R].

    n is `steps`, or fewer near the end of an episode. Returns the sums [R, N], the rows t + n [R]
    and the discounts gamma^n [R, 1].
    """
    span = steps_left[rows].clamp(max=steps)[:, None]
    ahead = torch.arange(steps, device=rows.device)
    weights = gamma**ahead * (ahead < span)
    sums = (weights[..., None] * rewards[rows[:, None] + torch.minimum(ahead, span)]).sum(dim=1)
    return sums, rows + span.squeeze(1), gamma**span

"""Bootstrapped returns over the rows of `Episodes`."""

import torch
from torch import Tensor


def sum_backwards(terms: Tensor, carries: Tensor) -> Tensor:
    """x_t = terms_t + carries_t * x_t+1 along the first axis. The last row's carry is 0.

    Each pass doubles how far a row has looked, so that a device needs only a few large operations.
    """
    sums, carries = terms.clone(), carries.clone()
    for reach in (2**power for power in range(len(sums).bit_length())):
        sums[:-reach] += carries[:-reach] * sums[reach:]
        carries[:-reach] = carries[:-reach] * carries[reach:]
    return sums


def lambda_returns(
    rewards: Tensor, values: Tensor, steps_left: Tensor, gamma: float, decay: float
) -> Tensor:
    """G_t = r_t + gamma * ((1 - decay) * V_t+1 + decay * G_t+1), and G = V in the last row.

    `rewards` and `values` are [S, N]. Values must be 0 where there is no future.
    """
    goes_on = (steps_left > 0)[:, None]
    terms = torch.where(goes_on, rewards + gamma * (1 - decay) * values.roll(-1, dims=0), values)
    return sum_backwards(terms, gamma * decay * goes_on)


def bequeath(rewards: Tensor, acted: Tensor, steps_left: Tensor, gamma: float) -> Tensor:
    """`rewards` [S, N], with all that follows a seat's death discounted to its last step."""
    takes_next = (steps_left > 0)[:, None] & ~acted.roll(-1, dims=0)
    return sum_backwards(rewards, gamma * takes_next) * ~takes_next.roll(1, dims=0)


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

"""Losses as pure functions. None reduces over rows or seats: the caller masks and averages."""

import math

import torch
from torch import Tensor

from arena_agents.episodes import masked_log_softmax

HALF_LOG_TAU = 0.5 * math.log(2 * math.pi)


def distribution(outputs: dict[str, Tensor], legal: Tensor) -> Tensor:
    """An actor's outputs in the form of `Episodes.behaviour`."""
    if "logits" in outputs:
        return masked_log_softmax(outputs["logits"], legal)
    return torch.cat([outputs["action"], outputs["action_std"]], dim=-1)


def likelihood(choice: Tensor, actions: Tensor, legal: Tensor) -> tuple[Tensor, Tensor]:
    """The log-probability of `actions` under a `distribution`, and that distribution's entropy."""
    if not actions.is_floating_point():
        return choice.gather(-1, actions[..., None]).squeeze(-1), entropy(choice)
    mean, std = choice.chunk(2, dim=-1)
    log_std = std.clamp(min=1e-6).log()
    surprise = gaussian_cross_entropy(actions, 0.0, mean, log_std)
    return -(surprise * legal).sum(-1), (gaussian_entropy(log_std) * legal).sum(-1)


def clipped_surrogate(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's loss: -min(ratio * A, clip(ratio, 1 - clip, 1 + clip) * A)."""
    ratio = log_ratio.exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def cross_entropy(probabilities: Tensor, log_predicted: Tensor) -> Tensor:
    """-sum p log q over the last axis. Less the entropy of p, this is KL(p, q)."""
    return -(probabilities * log_predicted).sum(dim=-1)


def entropy(log_probabilities: Tensor) -> Tensor:
    return cross_entropy(log_probabilities.exp(), log_probabilities)


def gaussian_cross_entropy(
    mean: Tensor, std: Tensor | float, guess: Tensor, log_std: Tensor
) -> Tensor:
    """-E log N(x; guess, exp(log_std)) for x from N(mean, std), per dimension.

    With a `std` of 0 it is the negative log-likelihood of `mean`.
    """
    return ((mean - guess) ** 2 + std**2) / 2 * torch.exp(-2 * log_std) + log_std + HALF_LOG_TAU


def gaussian_entropy(log_std: Tensor) -> Tensor:
    """Per dimension."""
    return log_std + 0.5 + HALF_LOG_TAU


def kl_from_standard_normal(mean: Tensor, log_std: Tensor) -> Tensor:
    """KL(N(mean, exp(log_std)), N(0, 1)), summed over the last axis."""
    return ((mean**2 + torch.exp(2 * log_std) - 1) / 2 - log_std).sum(dim=-1)

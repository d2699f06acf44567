"""Numbers worked by hand."""

from math import exp, log, pi

import numpy as np
import torch
from pytest import approx
from torch import tensor

from arena_agents.learners import losses
from arena_agents.learners.returns import bequeath, lambda_returns, look_ahead


def test_the_surrogate_stops_rewarding_a_ratio_past_the_clip_but_never_stops_punishing():
    ratios, advantages = tensor([1.5, 1.5, 0.5, 0.5, 1.1]), tensor([2.0, -2.0, 2.0, -2.0, 1.0])
    loss = losses.clipped_surrogate(ratios.log(), advantages, clip=0.2)
    assert loss.tolist() == approx([-2.4, 3.0, -1.0, 1.6, -1.1])


def test_cross_entropy_less_entropy_is_kl():
    truth, guess = tensor([0.5, 0.25, 0.25]), tensor([0.25, 0.25, 0.5])
    assert losses.entropy(truth.log()) == approx(1.5 * log(2))
    assert losses.cross_entropy(truth, guess.log()) == approx(1.75 * log(2))
    assert losses.cross_entropy(tensor([0.0, 0.0, 1.0]), guess.log()) == approx(log(2))


def test_gaussian_losses():
    log_two = tensor(log(2))
    constant = log(2) + log(2 * pi) / 2
    point = losses.gaussian_cross_entropy(tensor(3.0), 0.0, tensor(1.0), log_two)
    assert point == approx(4 / 8 + constant)
    spread = losses.gaussian_cross_entropy(tensor(3.0), 4.0, tensor(1.0), log_two)
    assert spread == approx((4 + 16) / 8 + constant)
    assert losses.gaussian_entropy(log_two) == approx(0.5 + constant)
    prior = losses.kl_from_standard_normal(tensor([2.0, 0.0]), tensor([0.0, 1.0]))
    assert prior == approx(2 + (exp(2) - 1) / 2 - 1)


# Two episodes: one of two steps that is cut short, and one of a single step that ends the game.
REWARDS = tensor([[1.0], [2.0], [0.0], [5.0], [0.0]])
VALUES = tensor([[7.0], [4.0], [8.0], [3.0], [0.0]])
STEPS_LEFT = tensor([2, 1, 0, 1, 0])


def test_lambda_returns_bootstrap_at_a_time_limit_and_stay_within_an_episode():
    returns = lambda_returns(REWARDS, VALUES, STEPS_LEFT, 0.5, 0.25)
    second = 2 + 0.5 * 8
    first = 1 + 0.5 * (0.75 * 4 + 0.25 * second)
    np.testing.assert_allclose(returns[[0, 1, 3], 0], [first, second, 5])


def test_n_step_returns_are_shorter_near_the_end():
    sums, later, discount = look_ahead(REWARDS, STEPS_LEFT, tensor([0, 1, 3]), 2, 0.5)
    assert later.tolist() == [2, 2, 4]
    torch.testing.assert_close(sums + discount * VALUES[later], tensor([[4.0], [6.0], [5.0]]))


def test_a_dead_seat_is_credited_with_what_the_team_earns_later():
    rewards = tensor([[1.0, 1.0], [2.0, 2.0], [4.0, 4.0], [0.0, 0.0], [8.0, 8.0], [0.0, 0.0]])
    acted = tensor([[1, 1], [1, 0], [1, 0], [0, 0], [1, 1], [0, 0]]).bool()
    credited = bequeath(rewards, acted, tensor([3, 2, 1, 0, 1, 0]), 0.5)
    assert credited.T.tolist() == [[1, 2, 4, 0, 8, 0], [1 + 1 + 1, 0, 0, 0, 8, 0]]

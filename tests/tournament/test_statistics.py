"""Intervals, ratings, Nash averaging and aggregates, without playing anything."""

import numpy as np
import pytest
from scipy import stats

from arena.tournament.stats import groups, nash, rating
from arena.tournament.stats.intervals import default_tolerance, looks, margin, race
from benchmarks import calibration


def test_margins_are_t_intervals():
    values = np.array([1.0, 4, 2, 8, 5])
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert margin(values.var(ddof=1), 5) == pytest.approx((high - low) / 2)


def test_a_random_walk_crosses_the_looks_nearly_as_often_as_the_risk_allows():
    seeds, risks = np.array(looks(0.05)).T
    assert seeds[:6].tolist() == [64, 80, 96, 112, 128, 160]
    steps = np.random.default_rng(0).normal(size=(20_000, len(seeds)))
    walks = (steps * np.sqrt(np.diff(seeds, prepend=0))).cumsum(axis=1) / np.sqrt(seeds)
    assert 0.03 < (np.abs(walks) > stats.norm.isf(risks / 2)).any(axis=1).mean() <= 0.05


@pytest.mark.parametrize("seeds", [2, 3, 4])
def test_a_few_wins_in_a_row_separate_nobody(seeds):
    evidence = race(2, lambda *_: [np.ones(seeds), np.zeros(seeds)], 0, seeds=seeds)
    assert not evidence.better.any()


@pytest.mark.parametrize("draw", [calibration.normal, calibration.skewed, calibration.wins])
def test_repeated_looks_do_not_inflate_the_error_rate(draw):
    assert calibration.error_rate(draw, calibration.exact_ties(8), 150, tolerance=0) <= 0.06


def test_a_gap_of_five_standard_errors_is_found():
    assert calibration.power(100) >= 0.9


def test_no_difference_so_far_is_not_proof_of_none():
    luck = np.random.default_rng(0).normal(size=128)
    evidence = race(2, lambda players, start, stop: [luck, luck], 0, seeds=128)
    assert -0.1 < evidence.lead_low[0, 1] < -0.01


def test_constant_scores_settle_at_once():
    scores = [np.full(64, value) for value in (0.3, 0.1 + 0.2, 1)]
    evidence = race(3, lambda *_: scores, default_tolerance(scores))
    assert (evidence.stop, evidence.better.sum()) == ("settled", 2)


def test_an_early_finisher_is_corrected_for_its_luck():
    luck = np.concatenate([np.arange(8.0), np.arange(8.0) + 10])
    scores = [luck, 2 * luck[:8] - 1, np.zeros(8)]
    lucks, rounds = rating.level(scores)
    expected = [luck.mean(), 2 * luck.mean() - 1, 0]
    assert [own.mean(row) for own, row in zip(lucks, scores, strict=True)] == pytest.approx(
        expected
    )
    assert rounds.mean(axis=1) == pytest.approx(expected)


def test_luck_is_not_extrapolated_from_rounding_errors():
    random = np.random.default_rng(0)
    strong, weak = 1 + random.normal(0, 6e-8, 512), random.normal(0.4, 0.3, 64)
    strong[100::20] = 0
    lucks, _ = rating.level([strong, strong, weak])
    assert lucks[2].mean(weak) == pytest.approx(weak.mean(), abs=1e-3)


def test_ratings_order_close_entrants_about_as_well_as_their_means():
    random, skills = np.random.default_rng(0), np.arange(8)
    trials = [0.35 * skills[:, None] + random.normal(size=(8, 32)) for _ in range(30)]
    by_mu = np.mean([stats.kendalltau(rating.rate(each)[0], skills)[0] for each in trials])
    by_mean = np.mean([stats.kendalltau(each.mean(axis=1), skills)[0] for each in trials])
    assert by_mu > by_mean - 0.02 > 0.9


def test_rank_follows_mu_but_never_contradicts_a_separated_pair():
    better = np.zeros((3, 3), bool)
    assert rating.order(np.array([1.0, 3, 2]), np.zeros(3), better) == [1, 2, 0]
    better[0, 1] = True
    assert rating.order(np.array([1.0, 3, 2]), np.zeros(3), better) == [2, 0, 1]


def test_nash_solves_a_lopsided_game_and_ignores_copies():
    payoffs = np.array([[3.0, -1], [-2, 1]])
    assert nash.hardest_mixture(payoffs) == pytest.approx([2 / 7, 5 / 7], abs=1e-4)
    copied = nash.hardest_mixture(payoffs[[0, 1, 1]][:, [0, 1, 1]])
    assert copied == pytest.approx([2 / 7, 5 / 14, 5 / 14], abs=1e-3)
    assert nash.hardest_mixture(np.array([[0.5, 1], [0, 0.5]])).tolist() == [1, 0]


def test_the_interquartile_mean_is_the_trimmed_mean_and_weighs_tasks_equally():
    scores = np.random.default_rng(0).normal(size=(4, 5))
    assert groups.interquartile_mean(list(scores)) == pytest.approx(
        stats.trim_mean(scores.ravel(), 0.25)
    )
    assert groups.interquartile_mean([np.zeros(9), np.ones(1)]) == pytest.approx(0.5)


def test_improvement_is_the_mann_whitney_share():
    own, other = np.array([1.0, 3, 5]), np.array([2.0, 3])
    assert groups.improvement([own], [other]) == pytest.approx(
        stats.mannwhitneyu(own, other)[0] / 6
    )


def test_intervals_widen_with_the_spread_between_training_seeds():
    exact = np.full(6, 1e-3)
    steady, erratic = groups.compare(
        {"steady": [(np.full(6, 0.6), exact)], "erratic": [(np.linspace(0, 1, 6), exact)]}
    )
    assert steady.iqm.high - steady.iqm.low < 0.01
    assert erratic.iqm.low < 0.3 < 0.7 < erratic.iqm.high


def test_scores_equal_but_for_rounding_get_equal_ratings():
    wins = 20 + np.array([[0, 0], [2e-15, 4e-15], [-4e-15, 2e-6], [1e-6, 0]])
    mu, sigma = rating.rate(np.vstack([wins, [3, 5]]))
    assert len(set(mu[:4])) == len(set(sigma[:4])) == 1
    assert mu[0] > mu[4]


def test_a_player_without_a_score_sits_the_match_out():
    mu, sigma = rating.rate(np.array([[2, 2], [1, np.nan], [np.nan, np.nan]]))
    assert mu[0] > mu[2] == 25 > mu[1]
    assert sigma[0] == sigma[1] < sigma[2]

"""Intervals, ratings, Nash averaging and aggregates, without playing anything."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arena.tournament.stats import groups, nash, rating, strangers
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


def test_repeated_looks_do_not_inflate_the_error_rate():
    random = np.random.default_rng(0)

    def play(players, start, stop):
        skewed = random.exponential(size=(8, stop - start)) - 1
        return (random.normal(size=stop - start) + skewed * np.resize([1, -1], (8, 1)))[players]

    races = (race(8, play, 0, affordable=lambda _, __, stop: stop <= 1024) for _ in range(100))
    assert np.mean([evidence.better.any() for evidence in races]) <= 0.05


def test_a_gap_of_five_standard_errors_is_found():
    random, skills = np.random.default_rng(0), np.arange(8)[:, None] * 5 * np.sqrt(2 / 256)
    races = (
        race(8, lambda *_: random.normal(skills, size=(8, 256)), 0, seeds=256) for _ in range(50)
    )
    assert np.mean([evidence.better.diagonal(-1) for evidence in races]) >= 0.9


def test_one_large_loss_among_small_gains_is_no_proof_of_a_lead():
    risky = np.append(np.full(255, 2.0), -98)
    assert stats.ttest_1samp(risky, 0).pvalue < 1e-4
    assert not race(2, lambda *_: [risky, np.zeros(256)], 0, seeds=256, risk=0.005).better.any()


def test_no_difference_so_far_is_not_proof_of_none():
    luck = np.random.default_rng(0).normal(size=128)
    evidence = race(2, lambda players, start, stop: [luck, luck], 0, seeds=128)
    assert -0.1 < evidence.lead_low[0, 1] < -0.01


def test_constant_scores_settle_at_once():
    scores = [np.full(64, value) for value in (0.3, 0.1 + 0.2, 1)]
    evidence = race(3, lambda *_: scores, default_tolerance(0, 1))
    assert (evidence.stop, evidence.better.sum()) == ("settled", 2)


def test_an_early_finisher_is_corrected_for_its_luck():
    luck = np.concatenate([np.arange(8.0), np.arange(8.0) + 10])
    scores = [luck, 2 * luck[:8] - 1, np.zeros(8)]
    means, rounds = rating.level(scores)
    expected = [luck.mean(), 2 * luck.mean() - 1, 0]
    assert means == pytest.approx(expected)
    assert rounds.mean(axis=1) == pytest.approx(expected)


def test_luck_is_not_extrapolated_from_rounding_errors():
    random = np.random.default_rng(0)
    strong, weak = 1 + random.normal(0, 6e-8, 512), random.normal(0.4, 0.3, 64)
    strong[100::20] = 0
    assert rating.level([strong, strong, weak])[0][2] == pytest.approx(weak.mean(), abs=1e-3)


def test_ratings_order_close_entrants_about_as_well_as_their_means():
    random, skills = np.random.default_rng(0), np.arange(8)
    trials = [0.35 * skills[:, None] + random.normal(size=(8, 32)) for _ in range(30)]
    by_mu = np.mean([stats.kendalltau(rating.rate(each)[0], skills)[0] for each in trials])
    by_mean = np.mean([stats.kendalltau(each.mean(axis=1), skills)[0] for each in trials])
    assert by_mu > by_mean - 0.02 > 0.9


def test_entrants_share_a_rank_where_mu_and_the_score_disagree():
    mu, ranks = rating.ranks(np.array([4, 3, 2, 2 + 1e-9, 1]), np.array([30.0, 32, 26, 22, 20]))
    assert (mu.tolist(), ranks.tolist()) == ([31, 31, 24, 24, 20], [1, 1, 3, 3, 5])


def strangers_scores(table, weights):
    players = np.arange(len(table))
    panel = strangers.Panel(players[None], players[None], weights[None])
    parts = (strangers.coefficients(each, players, panel, panel) for each in players)
    return np.array(
        [
            own[0] @ row + (others[0] * table).sum()
            for (own, others), row in zip(parts, table, strict=True)
        ]
    )


@given(st.integers(3, 9), st.integers(0, 99))
def test_scores_are_the_least_squares_fit_to_differences_on_common_strangers(size, seed):
    table, rows, leads = np.random.default_rng(seed).normal(size=(size, size)), [], []
    for one, other in zip(*np.triu_indices(size, 1), strict=True):
        rows.append(np.eye(size)[one] - np.eye(size)[other])
        leads.append(np.delete(table[one] - table[other], [one, other]).mean())
    scores = strangers_scores(table, np.full(size, 1 / size))
    assert scores - scores.mean() == pytest.approx(np.linalg.lstsq(rows, leads)[0])


@given(st.integers(3, 9), st.integers(0, 99))
def test_under_any_weights_neither_self_play_nor_helpfulness_moves_a_score(size, seed):
    random = np.random.default_rng(seed)
    skill, help_given, with_itself = random.normal(size=(3, size))
    weights = random.dirichlet(np.ones(size))
    scores = strangers_scores(skill[:, None] + help_given + np.diag(with_itself), weights)
    assert scores == pytest.approx(skill + weights @ help_given)


def test_groups_and_behaviours_weigh_the_same_whatever_their_size():
    weights = strangers.fair_weights(np.array([0, 0, 1, 2, 3, 3]), [("a", 0), ("a", 2), ("b", 3)])
    assert weights * 12 == pytest.approx([1, 1, 2, 4, 2, 2])


def test_a_draw_gives_each_player_its_weight_on_average():
    behaviours = np.array([0, 0, *range(1, 29)])
    weights = strangers.fair_weights(
        behaviours, [("few", 2), ("few", 3)] + [("many", n) for n in range(4, 30)]
    )
    pool = strangers.Panel(np.arange(30)[None], behaviours[None], weights[None])
    drawn = strangers.draw(pool, 8, np.random.default_rng(0).random((8000, 30, 2)))
    assert drawn.weights.sum(axis=1) == pytest.approx(1)
    assert (np.diff(drawn.behaviours) > 0).all()
    assert np.bincount(drawn.players.ravel(), drawn.weights.ravel()) / 8000 == pytest.approx(
        weights, rel=0.1
    )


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
    assert groups.improvement(own, other) == pytest.approx(stats.mannwhitneyu(own, other)[0] / 6)


def test_intervals_widen_with_the_spread_between_training_seeds():
    exact = np.full(6, 1e-3)
    steady, erratic = groups.compare(
        {
            "steady": [groups.Runs(np.full(6, 0.6), exact)],
            "erratic": [groups.Runs(np.linspace(0, 1, 6), exact)],
        }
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


@pytest.mark.parametrize("tasks", [1, 4])
def test_overall_intervals_cover_the_truth_with_five_training_seeds(tasks):
    assert calibration.group_coverage(300, 5, tasks) >= 0.93


def test_overall_intervals_stay_on_their_scale_and_five_wins_are_not_certainty():
    best, worst = groups.compare(
        {
            "best": [groups.Runs(np.linspace(0.6, 1, 5), np.ones(5) / 99)],
            "worst": [groups.Runs(np.zeros(1), np.ones(1) / 9)],
        }
    )
    assert (worst.iqm.low, worst.mean.low, best.iqm.high) == (0, 0, 1)
    assert best.improvement["worst"] == pytest.approx((1, 0.5655, 1), abs=1e-3)


def test_two_groups_of_five_hundred_take_little_memory():
    tracemalloc.start()
    groups.compare({name: [groups.Runs(np.linspace(0, 1, 500), np.zeros(500))] for name in "ab"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 150 << 20

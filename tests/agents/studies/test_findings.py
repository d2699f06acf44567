from itertools import product
from types import SimpleNamespace as Plain

import numpy as np
import pytest
from scipy import stats

from arena_agents.studies.cross_play import cross_play, jackknife
from arena_agents.studies.findings import RunResult, estimate, final_results
from arena_agents.studies.jobs import CURVE_POINTS, curve


def result(condition, seed, mean_return, cpu, side=0):
    absent = dict.fromkeys(["win_rate", "prediction_metric", "prediction", "prediction_baseline"])
    return RunResult(
        scenario="spread",
        condition=condition,
        seed=seed,
        steps=1,
        side=side,
        mean_return=mean_return,
        reward_per_step=0,
        cpu_seconds_per_step=cpu,
        policy="policy.onnx",
        **absent,
    )


def test_differences_are_paired_on_the_seeds_that_both_finished():
    runs = [result("old", seed, value, 2) for seed, value in enumerate([1, 50, 20, 30])]
    runs += [result("new", seed, value, 3) for seed, value in {0: 2, 2: 24, 3: 37}.items()]
    old, new = final_results(runs, {"old": "old", "new": "old"})
    low, high = stats.ttest_rel([2, 24, 37], [1, 20, 30]).confidence_interval()
    assert (new.difference.mean, new.difference.margin) == pytest.approx((4, (high - low) / 2))
    assert (new.runs, new.mean_return.mean, new.overhead.mean) == (3, 21, 1.5)
    assert (old.difference, old.overhead, old.win_rate) == (None, None, None)


@pytest.mark.parametrize("sides", [(None, None), (0, None), (0, 1)])
def test_only_returns_of_one_and_the_same_side_are_compared(sides):
    runs = [result(name, 0, 1, 1, side) for name, side in zip("ab", sides, strict=True)]
    assert final_results(runs, dict.fromkeys("ab", "a"))[1].difference is None


def test_one_seed_gives_no_interval():
    assert estimate([3.0]).margin is None


def test_the_jackknife_of_a_mean_is_its_t_interval():
    values = np.array([1.0, 4, 2, 8])
    found = jackknife(lambda kept: values[kept].mean(), np.arange(4))
    assert dict(found) == pytest.approx(dict(estimate(values)))


def played(conditions, seeds, score, episodes=2):
    runs = [
        Plain(name=f"{name}{seed}", condition=name, plan=Plain(seed=seed))
        for name in conditions
        for seed in range(seeds)
    ]
    columns = [("entrant", object), ("partner", object), ("seed", int), ("score", float)]
    chunks = []
    for own, other in product(runs[::-1], runs):
        scores = np.broadcast_to(score(own, other), episodes)
        chunks.append(np.array([(own.name, other.name, *e) for e in enumerate(scores)], columns))
    standings = [Plain(name=run.name, seeds=episodes, mute=False) for run in runs]
    board = Plain(standings=standings, seating=Plain(role="agent"))
    contest = Plain(name="game", players=[Plain(name=run.name, key=run.name) for run in runs])
    text = Plain(board=board, contest=contest)
    return cross_play(text, chunks, runs, dict.fromkeys(conditions, "a"))


def test_cross_play_tells_self_own_kind_and_strangers_apart():
    def score(own, other):
        twins = own.plan.seed == other.plan.seed
        return (own.condition == "b") + 10 * (own.condition == other.condition) + 100 * twins

    a, b = played("ab", 3, score)
    means = [each.mean for each in (b.self_play, b.own_kind, b.gap, b.strangers, b.difference)]
    assert means == [111, 11, 100, 6, 1]
    assert a.difference is None


def test_cross_play_intervals_allow_for_the_luck_of_partners():
    random, covered = np.random.default_rng(0), []
    for _ in range(300):
        skill = random.normal(size=5)
        (row,) = played("a", 5, lambda own, other, s=skill: s[own.plan.seed] + s[other.plan.seed])
        covered.append(abs(row.own_kind.mean) < row.own_kind.margin)
    assert 0.91 < np.mean(covered) < 0.99


def test_cross_play_intervals_allow_for_episodes_that_suit_one_condition():
    luck = np.array([1.0, 4, 2, 8])
    _, b = played("ab", 3, lambda own, _: luck * (own.condition == "b"), episodes=4)
    assert dict(b.difference) == pytest.approx(dict(estimate(luck)))


def test_luck_that_all_share_cancels_from_a_difference():
    luck = np.array([1.0, 4, 2, 8])
    _, b = played("ab", 3, lambda own, _: luck + (own.condition == "b"), episodes=4)
    assert dict(b.difference) == pytest.approx({"mean": 1, "margin": 0})


def test_a_curve_averages_dense_logs_and_fills_sparse_ones():
    dense = {step: step for step in range(1, 2 * CURVE_POINTS + 1)}
    assert curve(dense, 2 * CURVE_POINTS)[:2] == [1.5, 3.5]
    sparse = curve({1: 0, CURVE_POINTS + 7: CURVE_POINTS - 1}, CURVE_POINTS)
    assert sparse == pytest.approx(list(range(CURVE_POINTS)))

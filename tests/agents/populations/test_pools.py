import numpy as np
import pytest

from arena.errors import ArenaError
from arena.policies.function import FunctionPolicy
from arena.policies.random import RandomPolicy
from arena.policies.zoo import zoo
from arena.rollout import rollout
from arena.scenario import load_scenario
from arena_agents.config import Config
from arena_agents.populations.lineups import Lineups
from arena_agents.populations.pool import Member, load_pool
from arena_agents.populations.preferences import Preferences
from arena_agents.populations.sampler import Sampler

SPREAD = load_scenario("spread")


def members(*weights):
    return [Member(FunctionPolicy(lambda obs: 0, f"m{n}"), w) for n, w in enumerate(weights)]


def shares(lineups, batches):
    """The share of episodes by the co-player's name, and the most co-players in a batch."""
    random, counts, most = np.random.default_rng(0), {}, 0
    for _ in range(batches):
        policies, seated, _ = lineups.draw(random, 100, RandomPolicy(SPREAD.spec))
        most = max(most, len(policies) - 2)
        for index, count in zip(*np.unique(seated.max(axis=1), return_counts=True), strict=True):
            name = policies[index].name
            counts[name] = counts.get(name, 0) + count / 100 / batches
    return counts, most


def test_a_pool_takes_globs_weights_and_python_policies(tmp_path):
    for name in ("a.onnx", "B.ONNX", "odd@2"):
        (tmp_path / name).write_bytes(zoo(SPREAD)["mappo"].read_bytes())
    named = [f"{tmp_path}/*@0.5", "scripted@3", "random", f"{tmp_path}/odd@2"]
    pool = load_pool(SPREAD, named, {FunctionPolicy(lambda obs: 0, "own"): 7})
    weights = {policy.name: weight for policy, weight in pool}
    assert weights == {"B": 0.5, "a": 0.5, "scripted": 3, "random": 1, "odd@2": 1, "own": 7}
    assert [policy.name for policy, _ in load_pool(SPREAD, [f"{tmp_path}/*.onnx"])] == ["B", "a"]


@pytest.mark.parametrize(
    ("pool", "reason"),
    [
        (["random@0"], "weight 0.0"),
        (["random@-1"], "weight -1.0"),
        ({"random": float("nan")}, "weight nan"),
        (["nowhere/*.onnx"], "no .onnx file matches"),
        (["random", "random@2"], "two members are named 'random'"),
    ],
)
def test_a_bad_pool_is_refused(pool, reason):
    with pytest.raises(ArenaError, match=reason):
        load_pool(SPREAD, pool)


def test_a_batch_meets_few_members_yet_each_has_its_share():
    counts, most = shares(Lineups(SPREAD, Config(pool_draws=3), members(9, *[1] * 11)), 600)
    assert most == 3
    assert [counts[f"m{n}"] for n in range(12)] == pytest.approx([0.45] + [0.05] * 11, abs=0.02)


def test_habits_lapses_and_self_play_have_their_shares():
    config = Config(pool_share=0.8, habit_share=0.25, lapse_share=0.5)
    counts, _ = shares(Lineups(SPREAD, config, members(1)), 60)
    expected = {"random": 0.2, "habits": 0.2, "m0": 0.3, "m0 with habits": 0.3}
    assert counts == pytest.approx(expected, abs=0.02)


def test_a_co_player_may_hold_one_seat_as_a_person_does():
    lineups = Lineups(SPREAD, Config(pool_seats="either"), members(1))
    seated = lineups.draw(np.random.default_rng(0), 200, RandomPolicy(SPREAD.spec)).lineups
    assert len(np.unique(seated, axis=0)) == 6 and set((seated == 0).sum(axis=1)) == {1, 2}


def test_hard_and_new_members_are_drawn_most():
    sampler = Sampler(priority=2)
    for name in ("easy", "middling", "hard", "new"):
        sampler.add(name, 1)
    for name, score in (("easy", 1), ("middling", 0.6), ("hard", 0.2)):
        sampler.record(name, np.full(8, score))
    assert sampler.shares() == pytest.approx(np.array([0.04, 0.36, 1, 1]) / 2.4)


def test_preferences_cost_a_share_of_what_the_team_earns():
    scenario = load_scenario("overcooked-cramped")
    env, (script, _) = scenario.make_env(), *load_pool(scenario, ["scripted"])
    preferences = Preferences(env, 0.5, seed=0)
    preferences.dislikes[:] = 0
    preferences.dislikes[:, scenario.spec.events.index("serve")] = 0.5
    played, charged = (
        sum(step.feedback.rewards for step in steps)[0, 0]
        for steps in preferences.charge(rollout(env, [script], 0, [0]))
    )
    soups = played / 20
    assert soups > 5 and charged == pytest.approx(played - 0.5 * played * soups / (soups + 1))

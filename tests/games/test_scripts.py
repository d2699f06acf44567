import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from arena.errors import ArenaError
from arena.games.particles.physics import World
from arena.games.particles.scripts.assignment import assign
from arena.policies.base import Inputs
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.rollout import rollout
from arena.scenario import load_scenario
from tests.envs.games import game, returns


@given(st.integers(1, 12), st.integers(0, 4), st.integers(0, 2**31), st.sampled_from([3, 1000]))
def test_assignments_are_as_cheap_as_scipys(workers, spare, seed, values):
    costs = np.random.default_rng(seed).integers(values, size=(5, workers, workers + spare))
    for table, jobs in zip(costs, assign(costs.astype(np.float32)), strict=True):
        assert len(set(jobs)) == workers
        assert table[np.arange(workers), jobs].sum() == table[linear_sum_assignment(table)].sum()


def test_spread_agents_do_together_what_each_would_work_out_alone():
    scenario = game("spread", agents=5, continuous=True)
    seeds, env = np.arange(20), scenario.make_env()
    together = next(rollout(env, [scripted_policy(scenario)], 0, seeds))
    apart = next(rollout(env, [scripted_policy(scenario)] * 5, range(5), seeds))
    assert np.array_equal(together.actions, apart.actions)


@pytest.mark.parametrize(
    ("prey", "predator", "thrust", "move"),
    [
        ((0, 0), (0.3, 0.2), (-1, 0), "left"),
        ((0, 0), (0.2, -0.3), (0, 1), "up"),
        ((0.85, 0), (0.5, 0), (-1, 0), "left"),
        ((0, -0.85), (-0.5, -0.8), (1, 1), "up"),
        ((0.9, 0.95), (0, 0), (-1, -1), "down"),
        ((0.85, 0), (0.77, 0), (0, 0), "stay"),
    ],
)
def test_prey_flee_by_the_rule(prey, predator, thrust, move):
    for continuous in (True, False):
        scenario = game("predator-prey", agents=2, prey=1, continuous=continuous)
        env, far = scenario.make_env(), (-3, 3)
        env.start_from(World(np.array([[far, predator, prey]], float), np.zeros((1, 3, 2))))
        inputs = Inputs(env.observe().obs[0, 2:], np.array([2]), None, None, None, None)
        outputs, _ = scripted_policy(scenario).act(inputs, np.zeros((1, 0)), set())
        if continuous:
            assert tuple(outputs["action"][0]) == thrust
        else:
            assert env.spec.seats[2].actions[outputs["logits"].argmax()].name == move


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("spread", -23),
        ("navigation", -0.8 * 25),
        ("meetup", -0.36 * 25),
        ("predator-prey", -1.1 * 25),
        ("foraging", 0.99),
        ("foraging-rivals", 0.99),
        ("foraging-partial", 0.75),
        ("Foraging-8x8-2p-2f-coop-pen-v3", 0.98),
    ],
)
def test_scripts_reach_a_competent_team_return(name, least):
    scenario = load_scenario(name)
    assert scenario.spec.team_return(returns(scenario, [scripted_policy(scenario)])).mean() > least


@pytest.mark.parametrize(
    ("family", "rules"),
    [
        *(
            (family, rules | {"continuous": continuous})
            for continuous in (False, True)
            for family, rules in [
                ("spread", {"agents": 1}),
                ("spread", {"agents": 8}),
                ("tag", {}),
                ("tag", {"chasers": 2, "runners": 3, "obstacles": 0}),
                ("navigation", {"agents": 5, "landmarks": 2}),
                ("navigation", {"agents": 2, "landmarks": 9, "landmarks_seen": 9}),
                ("meetup", {"agents": 1}),
                ("meetup", {"agents": 12, "landmarks": 3}),
                ("predator-prey", {"agents": 4, "prey": 6, "agents_seen": 1}),
            ]
        ),
        ("foraging", {"rows": 3, "columns": 3, "players": 1, "foods": 1, "horizon": 5}),
        ("foraging", {"rows": 19, "columns": 8, "players": 9, "foods": 4, "sight": 1}),
        ("foraging", {"rows": 4, "columns": 20, "players": 2, "sight": 6}),
    ],
)
def test_scripts_beat_chance_in_every_open_role_at_any_size(family, rules):
    scenario = game(family, **rules)
    policies, spec = [RandomPolicy(scenario.spec), scripted_policy(scenario)], scenario.spec
    by_chance = np.array([int(seat.scripted) for seat in spec.seats])
    baseline = returns(scenario, policies, by_chance, episodes=200)
    for seats in spec.open_roles.values():
        lineup = by_chance | np.isin(np.arange(len(by_chance)), seats)
        gains = (returns(scenario, policies, lineup, episodes=200) - baseline)[:, seats].sum(axis=1)
        assert gains.mean() > 3 * gains.std() / np.sqrt(len(gains))


def test_an_outside_environment_has_no_script():
    with pytest.raises(ArenaError, match="no scripted player"):
        scripted_policy(load_scenario("simple_adversary_v3"))

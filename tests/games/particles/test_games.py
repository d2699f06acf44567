"""The three games that no package defines, on numbers worked by hand."""

import numpy as np
import pytest

from arena.games.particles.physics import World
from arena.policies.scripted import scripted_policy
from arena.scenario import load_scenario
from tests.envs.games import Still, game, returns


def placed(family, positions, **rules):
    env = game(family, **rules).make_env()
    env.start_from(World(np.array([positions], float), np.zeros((1, len(env.spec.seats), 2))))
    return env


def rest(env):
    """Bodies at rest are still in place when the first step's rewards are counted."""
    return env.step(np.zeros((1, len(env.spec.seats), 2), np.float32)).rewards[0]


def test_navigation_costs_each_landmarks_distance_and_one_per_colliding_pair():
    agents = [(0, 0), (0.09, 0), (0, -0.09), (1, 1)]  # the first touches the next two
    landmarks = [(-0.3, 0.4), (1, 0.8)]
    env = placed("navigation", agents + landmarks, agents=4, landmarks=2)
    assert rest(env) == pytest.approx([-(0.5 + 0.2) - 2] * 4)


def test_meetup_costs_the_mean_distance_to_the_best_landmark_and_agents_overlap_freely():
    agents = [(0, 0), (0, 0.01), (0, 1)]
    landmarks = [(0, 1), (0, 0.2)]
    env = placed("meetup", agents + landmarks, agents=3, landmarks=2)
    assert rest(env) == pytest.approx([-(0.2 + 0.19 + 0.8) / 3] * 3)
    assert not env.world.velocity.any()


def test_predators_pay_for_distance_and_for_collisions_among_themselves():
    predators = [(0, 0), (0.07, 0), (1, 1), (1, 0.91)]  # the last two are 0.01 from touching
    prey = [(-0.6, 0.8), (1.05, 1)]
    env = placed("predator-prey", predators + prey, agents=4, prey=2)
    assert rest(env) == pytest.approx([-1.05 - 1] * 4 + [1.05] * 2)


def test_an_agent_sees_itself_then_the_nearest_landmarks_and_agents():
    positions = [(0.5, 0), (0.5, 0.9), (0.2, 0), (-1, -1), (0.5, -0.4), (0.6, 0)]
    rules = {"agents": 3, "agents_seen": 1, "landmarks": 3, "landmarks_seen": 2}
    others = [0.1, 0, 0, -0.4, -0.3, 0]
    navigation, meetup = (placed(name, positions, **rules) for name in ("navigation", "meetup"))
    assert navigation.observe().obs[0, 0] == pytest.approx([0, 0, 0.5, 0, *others])
    assert meetup.observe().obs[0, 0] == pytest.approx([0, 0, *others])


def test_prey_accelerate_faster():
    env = placed("predator-prey", [(0, 0), (0, 1)], agents=1, prey=1)
    env.step(np.array([[(1, 0), (1, 0)]], np.float32))
    assert env.world.velocity[0, :, 0] == pytest.approx([0.5, 0.7])


@pytest.mark.parametrize(
    ("name", "expected"), [("navigation", -2.94), ("meetup", -0.77), ("predator-prey", -1.75)]
)
def test_standing_still_earns_the_documented_reward_per_step(name, expected):
    scenario = load_scenario(name)
    lineup = [int(seat.scripted) for seat in scenario.spec.seats]
    earned = returns(scenario, [Still(), scripted_policy(scenario)], lineup, episodes=3000)
    assert earned[:, 0].mean() / 25 == pytest.approx(expected, rel=0.02)

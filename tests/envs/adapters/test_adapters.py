import random

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.rollout import tally
from arena.scenario import load_scenario
from tests.envs.games import TOYS, game, race, random_steps

BACK, WAIT, AHEAD = range(3)


def started(scenario, *seeds):
    env = scenario.make_env()
    env.reset(np.array(seeds or [0]))
    return env


def step(env, *actions):
    return env.step(np.array([actions]))


def toy(name, **rules):
    return game("gymnasium", env=f"{TOYS}:{name}", **rules)


def cast(scenario):
    return [(s.role, s.side, s.obs_size, len(s.actions)) for s in scenario.spec.seats]


def test_unequal_seats_are_flattened_padded_and_masked():
    scenario = race()
    assert cast(scenario) == [("runner", 0, 5, 3), ("runner", 0, 5, 3), ("coach", 0, 2, 2)]
    assert scenario.spec.horizon == 12
    env = started(scenario, 2)
    step(env, BACK, WAIT, 1)
    obs, legal, _ = env.observe()
    assert obs[0].tolist() == [[0, 1, 0, 0, 0], [1, 0, 0, 0, 0], [1, 0, 0, 0, 0]]
    assert legal[0].tolist() == [[1, 1, 1], [0, 1, 1], [1, 0, 0]]
    assert env.state()[0].tolist() == [0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0]


def test_an_agent_that_leaves_gets_its_last_reward_and_acts_no_more():
    env = started(race(), 2)
    seen = [(step(env, AHEAD, AHEAD, 0), env.observe().active[0].tolist()) for _ in range(4)]
    assert [feedback.rewards[0].tolist() for feedback, _ in seen] == [
        [-0.1, -0.1, -0.1],
        [1, -0.1, -0.1],
        [0, -0.1, -0.1],
        [0, 1, 1],
    ]
    assert [active for _, active in seen] == [[1, 1, 1], [0, 1, 1], [0, 1, 1], [0, 0, 0]]
    assert [feedback.terminated[0] for feedback, _ in seen] == [0, 0, 0, 1]


@pytest.mark.parametrize("limit", [{"kwargs": {"max_cycles": 2}}, {"horizon": 2}])
def test_those_still_playing_at_a_time_limit_stay_active_for_bootstrapping(limit):
    env = started(game("pettingzoo", env=str(TOYS), **limit), 2)
    assert step(env, AHEAD, WAIT, 0)[1:3] == (False, False)
    assert step(env, AHEAD, WAIT, 0)[1:3] == (False, True)
    assert env.observe().active[0].tolist() == [0, 1, 1]


def test_a_common_reward_is_the_sum_over_a_side():
    scenario = game("pettingzoo", env=str(TOYS), common_reward=True, sides={"runner_1": 5})
    assert [seat[:2] for seat in cast(scenario)] == [("runner_0", 0), ("runner_1", 1), ("coach", 0)]
    assert step(started(scenario), WAIT, WAIT, 0).rewards[0].tolist() == [-0.2, -0.1, -0.2]


def test_adversaries_are_a_side_of_their_own():
    assert cast(load_scenario("simple_adversary_v3")) == [
        ("adversary", 0, 8, 5),
        ("agent", 1, 10, 5),
        ("agent", 1, 10, 5),
    ]


def test_box_actions_are_reshaped_and_clipped_to_each_seats_own_bounds():
    env = started(toy("Echo", kwargs={"kind": "boxes"}, horizon=1))
    assert env.spec.bounds == ((-1, -1, -1, -1), (3, 1, 1, 1))
    assert env.spec.common_reward
    feedback = env.step(np.array([[(3, 0.5, 0, -1), (-1, 1, 1, 1)]], np.float32))
    assert env.observe().obs[0].tolist() == [[1, 0.5, 0, -1], [0, 0, 0, 0]]
    assert feedback.rewards.tolist() == [[2, 2]] and feedback.truncated


def test_a_multi_discrete_action_is_one_index():
    env = started(toy("Echo", kwargs={"kind": "choices"}, horizon=1))
    step(env, 5, 1)
    assert env.observe().obs[0].tolist() == [[11, 22], [1, 0]]


def test_a_registered_tuple_environment_with_smacs_methods():
    env = started(toy("Relay-v0"))
    assert env.spec.horizon == 5 and not env.spec.common_reward
    assert not step(env, 0, 0).terminated
    _, legal, active = env.observe()
    assert (legal[0, 1].tolist(), active[0].tolist()) == ([1, 0, 1], [0, 1])
    assert env.state().tolist() == [[1, 7]]
    assert [entity.present for entity in env.scene(0).entities] == [False, True]
    assert step(env, 0, 2).terminated


def test_what_an_environment_prints_stays_off_stdout(capsys):
    step(started(toy("Relay-v0")), 0, 0)
    shown, remarks = capsys.readouterr()
    assert shown == "" and "baton passed" in remarks


def test_a_scene_is_the_environments_own_picture():
    env = started(race(), 0, 2)
    assert env.scene(1).image.shape == (32, 80, 3)
    assert [np.flatnonzero(env.scene(row).image[0, ::16, 2] < 255) for row in (0, 1)] == [0, 2]


def test_instances_of_mpe2_draw_their_own_episode_on_the_shared_canvas():
    scenario = load_scenario("simple_adversary_v3")
    both = started(scenario, 3, 4)
    pictures = [both.scene(row).image for row in (0, 1)]
    assert np.array_equal(pictures[1], started(scenario, 4).scene(0).image)
    assert not np.array_equal(*pictures)


@pytest.mark.parametrize(
    "scenario",
    [
        game("foraging", "reference", rows=5, columns=5, players=4, foods=1),
        game("gymnasium", env="lbforaging:Foraging-5x5-4p-1f-v3"),
    ],
)
def test_reused_instances_of_lbforaging_forget_the_last_episode(scenario):
    env = started(scenario, *range(20))
    first, instances = env.observe().obs, list(env.instances)
    env.reset(np.arange(20))
    assert np.array_equal(env.observe().obs, first)
    assert env.instances == instances


def test_the_callers_generators_are_left_alone():
    def draws(between):
        random.seed(1)
        np.random.seed(1)
        between()
        return random.random(), np.random.random()

    assert draws(lambda: tally(random_steps(race(wind=0.5).make_env(), [0]))) == draws(lambda: 0)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (race(fault="crash"), r"toys\.py': RuntimeError: the track is flooded"),
        (race(fault="nan_reward"), "NaN or infinite reward"),
        (race(fault="nan_obs"), "NaN or infinite observation"),
        (race(fault="no_action"), "'coach' got no observation or no legal action"),
        (race(max_cycles=10**9), "past the limit of 100,000 steps"),
        (race(wnd=1), "unexpected keyword argument 'wnd'"),
        (toy("Echo", kwargs={"kind": "boxes"}), "Give one as 'horizon'"),
        (toy("Echo", kwargs={"kind": "mixed"}), "some continuous"),
        (toy("Echo", kwargs={"kind": "unbounded"}), "bounded Box"),
        (toy("Echo", kwargs={"kind": "crowd"}), "300 agents"),
        (toy("Nothing"), "has no 'Nothing'"),
        (toy("Race"), "Tuple"),
        (game("gymnasium", env="gymnasium:CartPole-v1"), "expected Tuple"),
        (game("gymnasium", env="CartPole-v1"), "module:Id-v0"),
        (game("pettingzoo", env=f"{TOYS}:Relay"), "expected a PettingZoo environment"),
        (race(fault="exit"), r"toys\.py': it called sys.exit\(0\)"),
        (game("pettingzoo", env="sys:exit"), r"it called sys.exit\(None\)"),
        (game("pettingzoo", env=str(TOYS), winner=True), "needs two sides"),
        (game("pettingzoo", env=str(TOYS), reward="shared", horizon=99), "reward: individual"),
        (game("pettingzoo", env="absent.py"), "there is no file"),
        (game("pettingzoo", env="absent_package"), "Install it"),
        (game("pettingzoo", env=str(TOYS), sides={"coch": 1}), "Did you mean 'coach'"),
    ],
)
def test_a_fault_is_reported_and_never_scored(scenario, message):
    with pytest.raises(ArenaError, match=message):
        tally(random_steps(scenario.make_env(), [0]))

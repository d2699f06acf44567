import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import arena
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.rollout import rollout
from arena.scenario import builtin_files
from tests.envs.games import game, race

CATALOGUE = {name: name for name in builtin_files()} | {
    "spread, continuous": game("spread", continuous=True),
    "spread, reference": game("spread", "reference"),
    "foraging, reference": game("foraging", "reference"),
    "speaker and listener": "simple_speaker_listener_v4",
    "race": race(wind=0.1, max_cycles=60),
}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("scenario", CATALOGUE.values(), ids=CATALOGUE)
def test_pettingzoos_own_tests_pass(scenario):
    scenario = arena.load_scenario(scenario)
    parallel_api_test(arena.make_env(scenario), num_cycles=60)
    parallel_seed_test(lambda: arena.make_env(scenario), num_cycles=2)


@pytest.mark.parametrize(
    "scenario",
    ["tag", "foraging-rivals", "predator-prey", "2s3z-duel", race(wind=0.1, max_cycles=60)],
)
def test_a_seed_gives_the_episode_that_it_gives_in_a_tournament(scenario):
    scenario = arena.load_scenario(scenario)
    env, spec = arena.make_env(scenario), scenario.spec
    lineup = [int(seat.scripted) for seat in spec.seats]
    policies = [RandomPolicy(spec), *([scripted_policy(scenario)] if any(lineup) else [])]
    seats = {seat.name: index for index, seat in enumerate(spec.seats)}
    env.reset(seed=7)
    for step in rollout(scenario.make_env(), policies, lineup, [7], {"state"}):
        actions = {name: step.actions[0, seats[name]] for name in env.agents}
        obs, rewards, terminations, truncations, infos = env.step(actions)
        assert np.array_equal(env.state(), step.after.state[0]) and env.state() in env.state_space
        for name in actions:
            seat = seats[name]
            assert obs[name] in env.observation_space(name)
            assert np.array_equal(obs[name], step.after.obs[0, seat, : len(obs[name])])
            assert rewards[name] == step.feedback.rewards[0, seat]
            if not spec.continuous:
                mask = infos[name]["action_mask"]
                assert np.array_equal(mask, step.after.legal[0, seat, : len(mask)])
    assert not env.agents
    assert all((terminations if step.feedback.terminated[0] else truncations).values())
    if spec.has_outcome:
        outcomes = [infos[name]["outcome"] for name in env.possible_agents]
        assert (outcomes[0], outcomes[-1]) == (step.feedback.outcome, 1 - step.feedback.outcome)


def test_prey_are_agents_only_on_request():
    assert len(arena.make_env("predator-prey").possible_agents) == 7
    assert arena.make_env("predator-prey", all_seats=True).possible_agents[7:] == [
        "prey_0",
        "prey_1",
        "prey_2",
    ]


def test_unseeded_resets_are_new_episodes_that_follow_from_the_last_seed():
    def starts(seed):
        env = arena.make_env("spread")
        return [env.reset(seed=given)[0]["agent_0"].tobytes() for given in (seed, None, None)]

    assert starts(0) == starts(0)
    assert len({*starts(0), *starts(1)}) == 6


def test_continuous_actions_are_clipped():
    def velocity(thrust):
        env = arena.make_env(game("navigation", agents=1))
        env.reset(seed=0)
        return env.step({"agent_0": thrust})[0]["agent_0"][:2].tolist()

    assert velocity([9, -9]) == velocity([1, -1]) == [0.5, -0.5]


@pytest.mark.parametrize(
    ("scenario", "change", "message"),
    [
        ("spread", {"agent_0": 5}, r"5 of 'agent_0' is not legal now.*\[0, 1, 2, 3, 4\]"),
        ("spread", {"agent_0": -1}, "not legal"),
        ("spread", {"agent_0": 1.5}, "not legal"),
        ("spread", {"agent_0": "left"}, "not legal"),
        ("spread", {"agent_0": [0, 1]}, "not legal"),
        ("spread", {"agent0": 1}, "Did you mean 'agent_0'"),
        ("navigation", {"agent_0": [0, np.nan]}, "2 finite numbers"),
        ("navigation", {"agent_0": 1}, "2 finite numbers"),
        (race(), {"runner_1": 0}, r"Choose one of \[1, 2\]"),
    ],
)
def test_a_bad_action_is_named_and_changes_nothing(scenario, change, message):
    env = arena.make_env(scenario)
    env.reset(seed=0)
    before, actions = env.state(), {name: env.action_space(name).sample() for name in env.agents}
    with pytest.raises(arena.ArenaError, match=message):
        env.step(actions | change)
    assert np.array_equal(env.state(), before)


def test_calls_out_of_order_or_incomplete_are_explained():
    env = arena.make_env("spread")
    for call in (env.state, env.render, lambda: env.step({})):
        with pytest.raises(arena.ArenaError, match=r"reset\(\)"):
            call()
    with pytest.raises(arena.ArenaError, match="whole number"):
        env.reset(seed=-1)
    env.reset()
    with pytest.raises(arena.ArenaError, match="No action was given for 'agent_1'"):
        env.step({"agent_0": 0})
    with pytest.raises(arena.ArenaError, match="human, rgb_array"):
        arena.make_env("spread", render_mode="rgb")


def test_rendering_gives_a_picture_or_fills_a_window():
    import pygame

    env, window = (arena.make_env("foraging", render_mode=mode) for mode in ("rgb_array", "human"))
    env.reset(seed=0)
    window.reset(seed=0)
    picture = env.render()
    assert (picture.shape, picture.dtype) == ((600, 600, 3), np.uint8)
    shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
    window.close()
    assert np.array_equal(shown, picture)
    env.reset(seed=1)
    assert not np.array_equal(env.render(), picture)

"""What `BatchEnv` promises, over the whole catalogue and every kind of adapter."""

import pickle
from itertools import islice

import numpy as np
import pytest

from arena.scenario import builtin_files, load_scenario
from tests.envs.games import game, race, random_steps

SEEDS = np.array([5, 0, 2**40 + 1, 17])
EVERYTHING = {"state", "slots", "scenes"}

BUILT_IN = {name: load_scenario(name) for name in builtin_files()}
LAID_OUT = {name: each for name, each in BUILT_IN.items() if each.spec.seats[0].layout} | {
    "spread, continuous": game("spread", agents=4, continuous=True),
    "tag, two runners": game("tag", chasers=2, runners=2, obstacles=0),
    "navigation, discrete": game("navigation", agents=2, landmarks=3, continuous=False),
    "foraging, soon cleared": game("foraging", rows=3, columns=4, foods=1, max_food_level=1),
    "foraging, oblong": game("foraging", rows=6, columns=12, players=5, foods=6, sight=1),
    "spread, reference": game("spread", "reference", horizon=6),
    "tag, reference": game("tag", "reference", horizon=6),
    "foraging, reference": game("foraging", "reference", rows=5, columns=6, sight=2),
}
SCENARIOS = LAID_OUT | {
    "roshambo": BUILT_IN["roshambo"],
    "speaker and listener": game(
        "pettingzoo", env="mpe2.simple_speaker_listener_v4", kwargs={"max_cycles": 3}
    ),
    "noughts and crosses": game("pettingzoo", env="pettingzoo.classic.tictactoe_v3"),
    "race": race(wind=0.2, max_cycles=40),
}


def over(scenarios):
    return pytest.mark.parametrize("scenario", scenarios.values(), ids=scenarios)


@over(SCENARIOS)
def test_arrays_match_the_spec_and_every_episode_ends_once(scenario):
    env = scenario.make_env()
    spec, endings = env.spec, []
    for step in random_steps(env, SEEDS[:2], {"state"}):
        shape = len(step.episodes), len(spec.seats)
        (obs, legal, active, *_), state = step.after, step.after.state
        rewards, terminated, truncated, outcome, *_ = step.feedback
        assert (obs.shape, obs.dtype) == ((*shape, spec.obs_size), np.float32)
        assert (legal.shape, legal.dtype) == ((*shape, spec.action_size), bool)
        assert (active.shape, active.dtype) == (shape, bool)
        assert (state.shape, state.dtype) == ((shape[0], spec.state_size), np.float32)
        assert (rewards.shape, rewards.dtype) == (shape, np.float64)
        assert all(np.isfinite(array).all() for array in (obs, state, rewards))
        assert legal.any(axis=-1).all()
        assert not (terminated & truncated).any()
        assert (outcome is not None) == spec.has_outcome
        for index, seat in enumerate(spec.seats):
            assert not obs[:, index, seat.obs_size :].any()
            assert not legal[:, index, len(seat.actions) :].any()
            if spec.common_reward:
                assert (rewards[:, index] == rewards[:, list(spec.sides).index(seat.side)]).all()
        endings += step.episodes[terminated | truncated].tolist()
    assert sorted(endings) == [0, 1]


def history(steps, episode):
    """Read only after the rollout, so that an environment that reuses its arrays is caught."""
    return [
        [
            array[row].tolist()
            for array in (*step.before, *step.after, *step.feedback[:3])
            if array is not None
        ]
        for step in list(steps)
        for row in np.flatnonzero(step.episodes == episode)
    ]


@over(SCENARIOS)
def test_an_episode_depends_on_its_seed_alone(scenario):
    env, length = scenario.make_env(), 12 if scenario.rules.family == "combat" else None
    together = list(islice(random_steps(env, SEEDS, {"state"}), length))
    elsewhere = pickle.loads(pickle.dumps(scenario)).make_env()
    for episode, player in ((2, env), (3, elsewhere)):
        alone = islice(random_steps(player, SEEDS[[episode]], {"state"}), length)
        assert history(alone, 0) == history(together, episode)
    assert history(together, 2) != history(together, 3)


@over(SCENARIOS)
def test_keep_drops_episodes_without_touching_the_rest(scenario):
    whole, part = scenario.make_env(), scenario.make_env()
    first, second = islice(random_steps(whole, SEEDS, {"state", "slots"}), 2)
    rows = slice(1, None, 2)
    kept = second.episodes[rows]
    part.reset(SEEDS)
    part.step(first.actions)
    part.keep(kept)
    assert np.array_equal(part.observe().obs, first.after.obs[kept])
    assert np.array_equal(part.slots(), first.after.slots[kept])
    assert np.array_equal(part.step(second.actions[rows]).rewards, second.feedback.rewards[rows])
    assert np.array_equal(part.state(), second.after.state[rows])


def places(scene):
    return np.array([(entity.x, entity.y) for entity in scene.entities])


@over(LAID_OUT)
def test_layouts_agree_with_slots_and_scenes(scenario):
    env, compared = scenario.make_env(), 0
    for step in islice(random_steps(env, SEEDS[:1], EVERYTHING), 0, 30, 5):
        obs, _, (active,), *_, (slots,), (scene,) = step.after
        where = places(scene)
        for index in np.flatnonzero(active):
            seat = env.spec.seats[index]
            layout = seat.layout
            held, offsets = slots[index, : len(layout.slots)], layout.offsets(obs[0, index])
            filled = held >= 0
            assert held[0] == index and scene.entities[index].side == seat.side
            assert np.array_equal(layout.filled(obs[0, index]), filled)
            assert len(set(held[filled])) == filled.sum()
            np.testing.assert_allclose(
                offsets[filled], where[held[filled]] - where[index], atol=1e-4
            )
            for slot, entity in zip(layout.slots[1:], held[1:], strict=True):
                if entity >= 0:
                    other, compared = scene.entities[entity], compared + 1
                    relation = "ally" if other.side == seat.side else "enemy"
                    assert other.present
                    assert slot.kind == (relation if other.kind == "agent" else "landmark")
    assert compared


# In the built-in kitchens a counter or the other cook is nearly always in the way.
ROOMY = {name: each for name, each in LAID_OUT.items() if each.rules.family != "overcooked"} | {
    "overcooked": game("overcooked", kitchen=["XPODSX", "X    X", "X 12 X", "X    X", "XXXXXX"])
}


@over(ROOMY)
def test_actions_move_the_way_their_direction_says(scenario):
    """One side acts while the other rests, against an episode in which all rest."""
    env = scenario.make_env()
    spec, seeds = env.spec, np.arange(6)

    def after(seats=(), action=None):
        env.reset(seeds)
        for _ in range(2):  # thrust shows in a position only a step later
            legal = env.observe().legal
            if spec.continuous:
                actions = np.zeros((len(seeds), len(spec.seats), spec.action_size), np.float32)
            elif legal is None:
                still = [action.direction for action in spec.seats[0].actions].index(None)
                actions = np.full((len(seeds), len(spec.seats)), still)
            else:
                actions = legal.argmax(axis=-1)
            for seat in seats:
                if spec.continuous:
                    actions[:, seat, action] = 1
                else:
                    actions[slice(None) if legal is None else legal[:, seat, action], seat] = action
            env.step(actions)
        return np.mean([places(env.scene(row)) for row in range(len(seeds))], axis=0)

    resting = after()
    for side in set(spec.sides):
        seats = np.flatnonzero(spec.sides == side)
        ways = [action.direction for action in spec.seats[seats[0]].actions]
        assert sum(map(bool, ways)) >= 2
        for action, way in enumerate(ways):
            if way:
                moved = (after(seats, action) - resting)[seats].mean(axis=0)
                assert moved @ way > 0.8 * np.linalg.norm(moved), (side, action)

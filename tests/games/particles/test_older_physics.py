"""The physics of older particle code. data/on_policy.npz was recorded from on-policy de66d7a."""

from pathlib import Path

import numpy as np
import pytest

from arena import ArenaError, load_scenario
from arena.games.particles.physics import World
from tests.envs.games import game

RECORDED = Path(__file__).parent / "data/on_policy.npz"
THEIR_ACTIONS = np.array([0, 2, 1, 4, 3])


@pytest.mark.parametrize("family", ["spread", "tag"])
def test_on_policys_episode_is_repeated(family):
    recorded, env = np.load(RECORDED), game(family, physics="on-policy").make_env()
    start, *positions = recorded[f"{family}_positions"]
    env.start_from(World(start[None].copy(), np.zeros((1, len(env.spec.seats), 2))))
    for actions, expected in zip(recorded[f"{family}_actions"], positions, strict=True):
        env.step(THEIR_ACTIONS[actions][None])
        np.testing.assert_allclose(env.world.position[0], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("physics", "moved", "reach"),
    [("mpe2", 0, 0.9), ("original", 0.03, 0.9), ("on-policy", 0.09, 0.8)],
)
def test_a_chasers_first_step_and_where_obstacles_start(physics, moved, reach):
    env = game("tag", physics=physics).make_env()
    env.reset(np.arange(500))
    before = env.world.position.copy()
    assert np.abs(before[:, 4:]).max() == pytest.approx(reach, abs=0.01)
    env.step(np.full((500, 4), 2))
    assert np.median(env.world.position[:, 0, 0] - before[:, 0, 0]) == pytest.approx(moved)


def test_it_is_another_game_and_mpe2_cannot_play_it():
    assert game("spread", physics="original").fingerprint != load_scenario("spread").fingerprint
    with pytest.raises(ArenaError, match="mpe2 does not have the physics 'original'"):
        game("spread", "reference", physics="original").make_env()

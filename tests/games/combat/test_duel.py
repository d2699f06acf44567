"""Duels: two commanded armies, neither of which gains from its side."""

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games.combat.formation import find_twins
from arena.scenario import load_scenario
from tests.games.combat.helpers import DUMMY, EAST, ENGAGE, OPEN_FIELD, STOP, battle, scenario, step

MIRRORED = ["2s3z", "3s5z", "mmm", "bane_vs_bane"]


def swap(by_seat):
    return np.roll(by_seat, by_seat.shape[1] // 2, axis=1)


def test_the_built_in_duel():
    duel, plain = load_scenario("2s3z-duel"), load_scenario("2s3z").spec
    assert duel.rules.jitter == 1 and duel.spec.mirrored
    assert duel.spec.sides.tolist() == [0] * 5 + [1] * 5
    assert list(duel.spec.roles) == list(plain.roles)
    assert (duel.spec.obs_size, duel.spec.action_size) == (plain.obs_size, plain.action_size)


@pytest.mark.parametrize("name", MIRRORED)
def test_each_side_sees_what_the_allies_would(name):
    plain, duel = load_scenario(name).make_env(), scenario(map=name, duel=True).make_env()
    generator, seeds = np.random.default_rng(0), np.arange(20)
    duel.reset(seeds)
    plain.reset(seeds)
    units = duel.battles
    units["position"] = generator.uniform(5, 27, (*units.shape, 2)) @ [1, 1j]
    units["hp"] *= generator.random(units.shape)
    units["alive"] = generator.random(units.shape) < 0.8
    twins = find_twins(duel.rules.recruits, 32, 32)
    for side, numbers in enumerate((slice(None), twins)):
        for field in ("position", "hp", "alive"):
            plain.battles[field] = units[field][:, numbers]
        if side:
            plain.battles["position"] = 32 + 32j - plain.battles["position"]
        for expected, seen in zip(plain.observe(), duel.observe(), strict=True):
            np.testing.assert_allclose(seen[:, duel.spec.sides == side], expected, atol=1e-6)


@pytest.mark.parametrize("name", MIRRORED)
def test_swapping_sides_mirrors_a_whole_battle_exactly(name):
    game, generator = scenario(map=name, duel=True, jitter=0), np.random.default_rng(1)
    one, other = game.make_env(), game.make_env()
    twins = np.array(find_twins(game.rules.recruits, 32, 32), np.int16)
    for env in (one, other):
        env.reset(np.arange(4))
    # A leaning towards the foe, and sideways, brings them to blows and to the walls.
    leaning = np.array([1, 0.5, 1.5, 1, 1.3, 1] + [2] * (game.spec.action_size - ENGAGE))
    harm = 0
    for _ in range(60):
        legal = one.observe().legal
        actions = (legal * leaning * generator.random(legal.shape)).argmax(axis=-1)
        turns = generator.random((4, 8, len(twins))).argsort(axis=-1).astype(np.int16)
        first, second = one.step(actions, turns), other.step(swap(actions), twins[turns])
        assert (one.battles["position"] == 32 + 32j - other.battles["position"][:, twins]).all()
        assert (one.observe().obs == swap(other.observe().obs)).all()
        np.testing.assert_allclose(first.rewards, swap(second.rewards))
        assert (first.outcome == 1 - second.outcome).all()
        harm += first.rewards.mean()
    assert harm > 1


def test_the_second_sides_moves_are_turned():
    env = battle([("MARINE", 10, 16)], [("MARINE", 22, 16)], duel=True, jitter=0)
    step(env, EAST, EAST)
    assert env.battles["position"][0] == pytest.approx([11.575 + 16j, 20.425 + 16j])
    assert [seat.actions[EAST].direction for seat in env.spec.seats] == [(1, 0), (-1, 0)]


@pytest.mark.parametrize("winner", [0, 1])
def test_the_winner_is_paid_as_the_allies_would_be(winner):
    env = battle([("MARINE", 14, 16)], [("MARINE", 18, 16)], duel=True, jitter=0)
    env.battles["hp"] = 6
    feedback = step(env, ENGAGE, ENGAGE, order=[winner, 1 - winner])
    assert feedback.terminated[0] and feedback.outcome[0] == 1 - winner
    assert feedback.rewards[0, [winner, 1 - winner]] == pytest.approx([216 * 20 / 255, 0])


def test_a_mutual_kill_is_a_draw():
    env = battle([("BANELING", 15.5, 16)], [("BANELING", 16.5, 16)], duel=True, jitter=0)
    feedback = step(env, ENGAGE, STOP)
    assert feedback.terminated[0] and feedback.outcome[0] == 0.5


def test_a_time_out_is_a_draw_whoever_is_ahead():
    env = battle([("MARINE", 14, 16)], [("MARINE", 18, 16)], duel=True, jitter=0, horizon=1)
    feedback = step(env, ENGAGE, STOP)
    assert feedback.truncated[0] and feedback.outcome[0] == 0.5
    assert env.battles["hp"][0].tolist() == [45, 39]  # no script answers for the second side


def test_maps_that_are_not_mirrored_are_refused_with_the_reason():
    with pytest.raises(ArenaError, match=r"duel: .* 10 allies face 12 enemies"):
        scenario(map="mmm2", duel=True)
    with pytest.raises(ArenaError, match=r"no opposing MARINE mirrors the one at \(10, 16\)"):
        battle([("MARINE", 10, 16)], [("MARINE", 23, 16)], duel=True)
    with pytest.raises(ArenaError, match="no opposing MARINE"):
        battle([("MARINE", 10, 16)], [("x", 22, 16)], duel=True, custom_units={"x": DUMMY})
    with pytest.raises(ArenaError, match="the terrain differs"):
        scenario(map="2s3z", duel=True, terrain=["X" * 32, *OPEN_FIELD[1:]])

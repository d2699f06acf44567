"""Damage, healing and reward, against numbers worked by hand."""

import numpy as np
import pytest

from tests.games.combat.helpers import DUMMY, ENGAGE, STOP, battle, step


def test_a_marine_fires_at_once_and_then_every_tenth_tick():
    env = battle([("MARINE", 10, 16)], [("dummy", 14, 16)])
    remaining = []
    for _ in range(21):
        step(env, ENGAGE, ticks=1)
        remaining.append(env.battles["hp"][0, 1])
    assert remaining == [94] * 10 + [88] * 10 + [82]


def test_armour_counts_for_each_hit_and_does_not_protect_shields():
    plated = DUMMY | {"shield": 10, "armor": 2}
    env = battle([("ZEALOT", 10, 16)], [("plated", 11, 16)], custom_units={"plated": plated})
    feedback = step(env, ENGAGE)
    # Two hits of 8: the shield takes 8, then 2, and the armour 2 of the other 6.
    assert env.battles[["hp", "shield"]][0, 1].tolist() == (96, 0)
    assert feedback.rewards[0, 0] == pytest.approx(14 * 20 / (200 + 10 + 110))


def test_bonuses_add_and_shields_recharge_after_ten_seconds():
    plated = DUMMY | {"shield": 50, "attributes": ["ARMORED"]}
    env = battle([("STALKER", 10, 16)], [("plated", 15, 16)], custom_units={"plated": plated})
    step(env, ENGAGE, order=[1, 0], ticks=1)
    step(env, STOP, ticks=159)
    assert env.battles["shield"][0, 1] == 50 - 13 - 5
    step(env, STOP, ticks=16)
    assert env.battles["shield"][0, 1] == 32 + 2


def test_a_clean_win_returns_twenty():
    env, total = battle([("MARINE", 10, 16)], [("dummy", 14, 16)]), 0
    for _ in range(21):  # the 17th shot falls in tick 160
        feedback = step(env, ENGAGE)
        total += feedback.rewards[0, 0]
    assert (feedback.terminated[0], feedback.truncated[0], feedback.outcome[0]) == (True, False, 1)
    assert total == pytest.approx(20)


@pytest.mark.parametrize(("order", "alive"), [([0, 1], [True, False]), ([1, 0], [False, True])])
def test_whoever_falls_before_its_turn_does_not_fire(order, alive):
    env = battle([("MARINE", 10, 16)], [("MARINE", 14, 16)])
    env.battles["hp"] = 5
    feedback = step(env, ENGAGE, order=order)
    assert env.battles["alive"][0].tolist() == alive
    assert feedback.terminated[0] and feedback.outcome[0] == alive[0]


def test_an_exploding_enemy_pays_its_hit_points_and_a_mutual_kill_is_a_win():
    env = battle([("MARINE", 10, 16), ("MARINE", 10, 18)], [("BANELING", 11, 16)])
    feedback = step(env, STOP, STOP)
    assert not env.battles["alive"].any()
    assert feedback.outcome[0] == 1
    assert feedback.rewards[0] == pytest.approx((30 + 200) * 20 / 240)


def test_a_blast_reaches_its_radius_plus_the_victims_and_spares_friends():
    dummies = [("dummy", 11, 16), ("dummy", 10, 18.65), ("dummy", 10, 13.25)]
    env = battle([("BANELING", 10, 16), ("MARINE", 9, 16)], dummies)
    step(env, ENGAGE, STOP)
    assert env.battles["hp"][0].tolist() == [0, 45, 20, 20, 100]


def test_a_beam_lies_across_the_line_of_fire_and_loses_its_ends():
    places = [(15, 16), (15, 17.4), (15, 14.5), (15.6, 16.2), (15.7, 15.8)]
    env = battle([("COLOSSUS", 10, 16)], [("dummy", *place) for place in places])
    step(env, ENGAGE)
    assert env.battles["hp"][0, 1:].tolist() == [80, 80, 100, 80, 100]


def test_a_beam_at_a_lone_corpse_strikes_nobody_but_is_spent():
    env = battle([("MARINE", 11, 14), ("COLOSSUS", 10, 16)], [("dummy", 15, 16), ("dummy", 15, 22)])
    env.battles["hp"][0, 2], env.battles["cooldown"][0, 1] = 1, 0.25
    step(env, ENGAGE, ENGAGE)
    assert env.battles["hp"][0, 2:].tolist() == [0, 100]
    assert env.battles["cooldown"][0, 1] == pytest.approx(1.07 - 4 / 16)


def test_a_marauder_follows_a_medivac_and_never_fires():
    env = battle([("MARAUDER", 10, 16)], [("MEDIVAC", 14, 16)])
    step(env, ENGAGE)
    assert env.battles["position"][0, 0] == pytest.approx(11.575 + 16j)
    assert env.battles["hp"][0, 1] == 150


def test_a_medivac_gives_nine_a_second_for_a_third_as_much_energy():
    env = battle([("MARINE", 10, 16), ("MEDIVAC", 8, 16)], [("dummy", 28, 16)])
    env.battles["hp"][0, 0] = 20
    step(env, STOP, ENGAGE)
    assert env.battles["hp"][0, 0] == 24.5
    assert env.battles[["energy", "heal_reserve"]][0, 1].tolist() == (50 + 0.5625 / 2 - 2, 1.5)
    assert [(e.kind, e.source, e.target) for e in env.scene(0).effects] == [("heal", 1, 0)]


def test_a_medivac_needs_five_energy_to_start():
    env = battle([("MARINE", 10, 16), ("MEDIVAC", 8, 16)], [("dummy", 28, 16)])
    env.battles["hp"][0, 0], env.battles["energy"][0, 1] = 20, 4
    step(env, STOP, ENGAGE)
    assert env.battles["hp"][0, 0] == 20


@pytest.mark.parametrize(("order", "hp"), [([2, 0, 1], 9 / 16), ([1, 2, 0], 0)])
def test_a_unit_healed_in_the_tick_it_fell_is_revived(order, hp):
    env = battle([("MARINE", 10, 16), ("MEDIVAC", 7, 16)], [("MARINE", 14, 16)])
    env.battles["hp"][0, 0] = 3
    step(env, STOP, ENGAGE, order=order, ticks=1)
    assert env.battles[["hp", "alive"]][0, 0].tolist() == (hp, hp > 0)


def test_a_unit_that_lost_its_turn_stays_primed_and_fires_from_out_of_reach():
    env = battle([("ZEALOT", 10, 16)], [("dummy", 15, 16)])
    env.battles["primed"][0, 0] = True
    step(env, ENGAGE, ticks=1)
    assert np.array_equal(env.battles["hp"][0], [100, 84])

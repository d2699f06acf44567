"""Walking, avoidance and the enemies' choice of target, against numbers worked by hand."""

import numpy as np
import pytest

from arena.games.combat.terrain import find_walls, presets
from tests.games.combat.helpers import EAST, ENGAGE, NORTH, SOUTH, STOP, WEST, battle, step

SIMPLE = {"terrain": None, "terrain_preset": "SIMPLE"}


def test_a_move_lasts_half_a_second():
    env = battle([("STALKER", 10, 16), ("MARINE", 20, 16)], [("dummy", 30, 30)])
    step(env, NORTH, WEST)
    assert env.battles["position"][0, :2] == pytest.approx([10 + 18.065j, 18.425 + 16j])


def test_a_standing_unit_is_not_pushed():
    env = battle([("MARINE", 10, 16), ("MARINE", 11, 16)], [("dummy", 30, 30)])
    step(env, EAST, STOP)
    mover, stander = env.battles["position"][0, :2]
    assert stander == 11 + 16j
    assert abs(stander - mover) == pytest.approx(0.75, abs=0.2)


def test_planes_do_not_collide():
    env = battle([("MEDIVAC", 10, 16), ("MARINE", 11, 16)], [("dummy", 30, 30)])
    step(env, EAST, STOP)
    assert env.battles["position"][0, 0] == 11.75 + 16j


def test_two_units_at_one_point_walk_apart():
    env = battle([("MARINE", 10, 16), ("MARINE", 10, 16)], [("dummy", 30, 30)])
    step(env, EAST, WEST)
    east, west = env.battles["position"][0, :2]
    assert east.real > 11 and west.real < 9


def test_a_wall_slows_a_ground_unit_to_reach_it_in_a_second_and_a_flier_not_at_all():
    env = battle([("MARINE", 10, 10), ("MEDIVAC", 20, 9.5)], [("dummy", 30, 20)], **SIMPLE)
    step(env, SOUTH, SOUTH)
    # Each tick closes a sixteenth of the gap, which against a north face ignores the radius.
    assert env.battles["position"][0, :2].imag == pytest.approx([8 + 2 * (15 / 16) ** 8, 7.75])


@pytest.mark.parametrize("x", [4, 6])
def test_touching_a_wall_exactly_at_its_corner_keeps_positions_finite(x):
    rows = ["_" * 32] * 4 + ["____XX" + "_" * 26] * 2 + ["_" * 32] * 26
    env = battle([("STALKER", x, 3.75)], [("dummy", 30, 30)], terrain=rows)
    step(env, EAST)
    assert env.battles["position"][0, 0] == pytest.approx(x + 2 + 3.75j, abs=2.1)


def test_a_unit_can_leave_the_map_and_is_then_stuck():
    env = battle([("STALKER", 1.01, 16)], [("dummy", 30, 16)], **SIMPLE)
    assert env.observe().legal[0, 0, WEST]
    step(env, WEST)
    assert np.flatnonzero(env.observe().legal[0, 0]).tolist() == [STOP]


def test_walls_are_smaclites_overlapping_cover():
    assert find_walls(presets()["SIMPLE"]) == [(0, 0, 32, 8), (0, 24, 32, 32)]
    assert find_walls(presets()["ALL_GREEN"]) == [
        (1, 1, 31, 3),
        (1, 3, 3, 31),
        (29, 3, 31, 31),
        (3, 29, 31, 31),
    ]
    assert len(find_walls(presets()["CHECKERBOARD"])) == 512


@pytest.mark.parametrize(
    ("x", "action", "target"), [(15.3, STOP, 0), (15.5, STOP, -1), (15.5, ENGAGE, 0)]
)
def test_an_enemy_notices_within_its_scan_or_when_targeted(x, action, target):
    env = battle([("MARINE", 10, 16)], [("MARINE", x, 16)])
    step(env, action, ticks=1)
    assert env.battles["target"][0, 1] == target


def test_an_enemy_prefers_a_healer_to_a_nearer_fighter():
    env = battle([("MARINE", 12, 16), ("MEDIVAC", 10, 16)], [("MARINE", 15, 16)])
    step(env, STOP, STOP)
    assert env.battles["hp"][0, :2].tolist() == [45, 145]


def test_an_enemy_is_shaken_off_and_walks_on():
    env = battle([("STALKER", 15, 16)], [("ZEALOT", 20, 16)], attack_point=[30, 16])
    step(env, WEST)
    assert env.battles["target"][0, 1] == 0
    step(env, WEST)
    assert env.battles["target"][0, 1] == -1
    assert env.battles["velocity"][0, 1] == pytest.approx(3.15)


def test_an_enemy_healer_keeps_pace_with_the_slowest_near_it():
    enemies = [("MEDIVAC", 25, 16), ("MARINE", 25, 18)]
    env = battle([("dummy", 2, 2)], enemies, attack_point=[10, 16])
    step(env, STOP)
    assert env.battles["velocity"][0, 1] == pytest.approx(-3.15)

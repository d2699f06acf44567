"""The maps behind the batched interface: shapes, observations, scenes and randomness."""

from collections import Counter

import numpy as np
import pytest

from arena.games.combat.ticks import shuffle_turns
from arena.policies.random import RandomPolicy
from arena.rollout import rollout, tally
from arena.scenario import load_scenario
from tests.games.combat.helpers import DUMMY, ENGAGE, NO_OP, STOP, battle, scenario, step

# SMAClite's numbers of agents and actions, and its lengths of observation and state.
SHAPES = {
    "2s3z": (5, 11, 80, 120),
    "3s5z": (8, 14, 128, 216),
    "3s5z_vs_3s6z": (8, 15, 136, 230),
    "mmm": (10, 16, 160, 290),
    "mmm2": (10, 18, 176, 322),
    "10m_vs_11m": (10, 17, 105, 243),
    "27m_vs_30m": (27, 36, 285, 1170),
    "3s_vs_5z": (3, 11, 48, 68),
    "2c_vs_64zg": (2, 70, 332, 342),
    "2s_vs_1sc": (2, 7, 17, 27),
    "corridor": (6, 30, 156, 282),
    "bane_vs_bane": (24, 30, 336, 984),
}


@pytest.mark.parametrize("name", SHAPES)
def test_shapes_are_smaclites(name):
    spec = load_scenario(name).spec
    assert (len(spec.seats), spec.action_size, spec.obs_size, spec.state_size) == SHAPES[name]
    assert len(spec.roles) == 1 and spec.horizon == 150
    columns = [column for slot in spec.seats[0].layout.slots for column in slot.columns]
    assert sorted(columns) == list(range(spec.obs_size))


def test_the_starting_formation():
    env = load_scenario("2s3z").make_env()
    env.reset(np.array([0]))
    allies = np.array(
        [7.875 + 15.45j, 9.175 + 15.45j, 10.35 + 15.45j, 7.75 + 16.625j, 8.8 + 16.625j]
    )
    assert env.battles["position"][0] == pytest.approx([*allies, *(32 + 32j - allies)])


def test_an_observation_and_a_state_worked_by_hand():
    enemies = [("ZEALOT", 16, 16), ("ZEALOT", 10, 8), ("ZEALOT", 19, 16)]
    codes = {"num_unit_types": 2, "unit_type_ids": {"STALKER": 0, "ZEALOT": 1}}
    env = battle([("STALKER", 10, 16)], enemies, ally_has_shields=True, **codes)
    env.battles["hp"][0, 1], env.battles["shield"][0, 0] = 25, 40
    obs, legal, _ = env.observe()
    at_six, at_eight = [1, 6 / 9, 6 / 9, 0, 0.25, 0, 1], [0, 8 / 9, 0, -8 / 9, 1, 0, 1]
    at_nine = [0] * 7
    assert obs[0, 0] == pytest.approx([1, 1, 1, 1, *at_six, *at_eight, *at_nine, 1, 0.5, 1, 0])
    assert legal[0, 0].tolist() == [False] + [True] * 6 + [False] * 2
    assert env.state()[0, :12] == pytest.approx([1, 0, -6 / 32, 0, 0.5, 1, 0, 0.25, 0, 0, 0, 1])


def test_entries_for_what_a_unit_lacks_are_zero():
    quick = DUMMY | {"cooldown": 0}
    shields = {"ally_has_shields": True, "enemy_has_shields": True}
    env = battle([("quick", 16, 16)], [("dummy", 16, 24)], custom_units={"quick": quick}, **shields)
    assert env.state()[0, :9].tolist() == [1, 0, 0, 0, 0, 1, 0, 0.25, 0]


def test_a_healers_flags_and_actions_are_about_allies():
    allies = [("MEDIVAC", 10, 16), ("MARINE", 2, 16), ("MARINE", 9, 16), ("MARINE", 9, 17)]
    env = battle(allies, [("dummy", 12, 16), ("dummy", 13, 16), ("dummy", 18, 16)])
    obs, legal, _ = env.observe()
    assert obs[0, 0, 4:19:5].tolist() == [0, 0, 1]
    # SMAClite would have nine actions, and crash for want of one to heal the last marine.
    assert legal[0, 0, ENGAGE:].tolist() == [False, False, True, True]
    healer, marine = (seat.actions[ENGAGE:] for seat in env.spec.seats[:2])
    assert [action.target for action in healer] == [None, 1, 2, 3]
    assert [action.target for action in marine] == [4, 5, 6, None]


def test_the_dead_see_nothing_and_can_only_pass():
    env = battle([("MARINE", 10, 16), ("MARINE", 2, 2)], [("BANELING", 11, 16), ("dummy", 30, 30)])
    step(env, STOP, STOP)
    obs, legal, active = env.observe()
    assert active[0].tolist() == [False, True]
    assert not obs[0, 0].any()
    assert np.flatnonzero(legal[0, 0]).tolist() == [NO_OP]
    assert [entity.present for entity in env.scene(0).entities] == [False, True, False, True]


def test_a_time_out_is_a_truncation_and_no_win():
    env = battle([("MARINE", 2, 2)], [("dummy", 30, 30)], horizon=2)
    assert not step(env, STOP).truncated[0]
    feedback = step(env, STOP)
    assert (feedback.terminated[0], feedback.truncated[0], feedback.outcome[0]) == (False, True, 0)


@pytest.mark.parametrize("actions", [[[7]], [[-1]], [[1, 1]]])
def test_actions_that_do_not_exist_are_refused(actions):
    with pytest.raises(ValueError, match="from 0 to 6"):
        battle([("MARINE", 2, 2)], [("dummy", 30, 30)]).step(np.array(actions))


@pytest.mark.parametrize("name", ["mmm2", "corridor", "2s3z-duel"])
def test_layouts_slots_and_actions_agree_with_the_scene(name):
    env, effects = load_scenario(name).make_env(), 0
    for played in rollout(env, [RandomPolicy(env.spec)], 0, [1], {"slots", "scenes"}):
        moment, scene = played.before, played.before.scenes[0]
        places = np.array([(entity.x, entity.y) for entity in scene.entities])
        for index in np.flatnonzero(moment.active[0]):
            seat, slots = env.spec.seats[index], moment.slots[0, index]
            offsets = seat.layout.offsets(moment.obs[0, index])[slots >= 0]
            np.testing.assert_allclose(
                offsets, places[slots[slots >= 0]] - places[index], atol=1e-5
            )
            for slot, entity in zip(seat.layout.slots, slots, strict=True):
                if entity >= 0:
                    assert (scene.entities[entity].side != seat.side) == (slot.kind == "enemy")
        for effect in played.after.scenes[0].effects:
            if effect.source < len(env.spec.seats):
                action = played.actions[0, effect.source]
                assert env.spec.seats[effect.source].actions[action].target == effect.target
                effects += 1
    assert effects


def test_an_episode_depends_on_its_seed_alone():
    env = scenario(map="mmm", jitter=1).make_env()
    policies = [RandomPolicy(env.spec)]
    together = tally(rollout(env, policies, 0, range(6)))
    assert len(set(together.lengths)) > 1
    for seed in (5, 2):
        steps = list(rollout(env, policies, 0, [seed], {"state"}))
        assert (tally(steps).returns == together.returns[seed]).all()
        assert not steps[0].before.state[0, -10 * 16 :].any()


def test_turn_orders_are_uniform():
    turns = np.empty((750, 8, 3), np.int16)
    shuffle_turns(turns, np.arange(750), 1)
    counts = Counter(map(tuple, turns.reshape(-1, 3).tolist()))
    assert len(counts) == 6
    assert all(abs(count - 1000) < 110 for count in counts.values())


@pytest.mark.parametrize(("name", "jitter"), [("2s3z", 1), ("corridor", 8)])
def test_jitter_shifts_each_army_whole_and_never_into_a_wall(name, jitter):
    plain, env = load_scenario(name).make_env(), scenario(map=name, jitter=jitter).make_env()
    plain.reset(np.array([0]))
    env.reset(np.arange(200))
    places = env.battles["position"]
    assert env.field.open_cells[places.imag.astype(int), places.real.astype(int)].all()
    for army in (env.field.friends[0], env.field.foes[0]):
        shifts = (places - plain.battles["position"])[:, army]
        assert abs(shifts - shifts[:, :1]).max() < 1e-5
        assert 0.9 * jitter < max(abs(shifts.real).max(), abs(shifts.imag).max()) <= jitter

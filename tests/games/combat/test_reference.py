"""`--engine reference`, and the kernel against the real package where that is installed."""

import sys
from importlib.util import find_spec

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games.combat.script import CombatScript
from arena.rollout import rollout, tally
from arena.scenario import load_scenario
from tests.games.combat.helpers import DUMMY, EAST, scenario

needs_smaclite = pytest.mark.skipif(
    find_spec("smaclite") is None, reason="smaclite is not on PyPI, and is not installed here"
)

# SMAClite settles a tie between targets on two planes by Python's hash seed, so none may arise.
# A healer takes the lowest hp: the flyer's fraction is one that no hit or healing gives the others.
# Attackers beyond the scan range count as equally far: this one covers all that can attack.
FLYER = {"plane": "AIR", "hp": 90.3}
FIGHTER = DUMMY | {
    "damage": 7,
    "attack_range": 3,
    "speed": 2.5,
    "valid_targets": ["GROUND", "AIR"],
    "minimum_scan_range": 9,
}
CUSTOM_UNITS = {
    "wasp": FIGHTER | FLYER | {"speed": 4.5, "attacks": 3, "bonuses": {"LIGHT": 2}},
    "lancer": FIGHTER | {"targeter": "LASER_BEAM", "targeter_kwargs": {"width": 4, "height": 2}},
    "mine": FIGHTER | {"targeter": "KAMIKAZE", "targeter_kwargs": {"radius": 3}, "hp_regen": 1},
    "medic": FIGHTER | {"combat_type": "HEALING", "targeter": "HEAL", "energy": 20, "speed": 3},
}


def own_map():
    """Custom units of every weapon, on an oblong field with a pillar. Healers come last."""
    army = {"wasp": 1, "lancer": 1, "mine": 1, "ZEALOT": 1, "medic": 1}
    return scenario(
        groups=[
            {"faction": "ENEMY", "x": 17.3, "y": 9.1, "units": army},
            {"faction": "ALLY", "x": 6.2, "y": 11.4, "units": army},
        ],
        attack_point=[6, 11],
        terrain=["_" * 24] * 12 + ["_" * 11 + "XC" + "_" * 11] * 3 + ["_" * 24] * 9,
        width=24,
        height=22,
        num_unit_types=5,
        unit_type_ids={name: index for index, name in enumerate(army)},
        custom_units=CUSTOM_UNITS,
    )


def test_a_missing_package_is_explained(monkeypatch):
    monkeypatch.setitem(sys.modules, "smaclite", None)
    with pytest.raises(ArenaError, match=r"not on PyPI.*github\.com/uoe-agents/smaclite"):
        load_scenario("2s3z", "reference").make_env()


@pytest.mark.parametrize("change", [{"duel": True}, {"jitter": 1}])
def test_what_smaclite_lacks_is_refused(change):
    with pytest.raises(ArenaError, match="no duels and no jitter"):
        load_scenario(scenario(map="2s3z", **change), "reference").make_env()


def smaclite_turns(generator, alive):
    """SMAClite's order for one tick, with the dead, whose turns do nothing, put last."""
    order = [*generator.permutation(np.flatnonzero(alive)), *np.flatnonzero(~alive)]
    return np.array([[order]], np.int16)


@needs_smaclite
@pytest.mark.parametrize("name", ["2s3z", "mmm2", "own"])
def test_the_kernel_follows_the_real_package_through_a_battle(name, capsys):
    game, seed = own_map() if name == "own" else load_scenario(name), 3
    kernel, real = game.make_env(), load_scenario(game, "reference").make_env()
    kernel.reset(np.array([seed]))
    generator, harm = np.random.default_rng(seed), 0.0
    for step in rollout(real, [CombatScript(game)], 0, [seed], {"state", "slots", "scenes"}):
        kernel.give_orders(step.actions)
        for _ in range(8):
            kernel.run_ticks(smaclite_turns(generator, kernel.battles["alive"][0]))
        obs, legal, active = kernel.observe()
        np.testing.assert_allclose(obs, step.after.obs, atol=2e-3)
        np.testing.assert_allclose(kernel.state(), step.after.state, atol=2e-3)
        assert (legal == step.after.legal).all() and (active == step.after.active).all()
        assert (kernel.slots() == step.after.slots).all()
        for ours, its in zip(kernel.scene(0).entities, step.after.scenes[0].entities, strict=True):
            assert ours.present == its.present
            if ours.present:
                assert (its.x, its.y, its.health) == pytest.approx(
                    (ours.x, ours.y, ours.health), abs=0.02
                )
        harm += step.feedback.rewards[0, 0]
        if step.time == 15:  # rounding parts the two in the end
            break
    assert harm > 2
    assert capsys.readouterr().out == ""


@needs_smaclite
def test_episodes_on_the_real_package_depend_only_on_their_seed():
    game = scenario(map="2s_vs_1sc", horizon=12)
    env, script = load_scenario(game, "reference").make_env(), CombatScript(game)
    first, again = (list(rollout(env, [script], 0, [5], {"state"})) for _ in range(2))
    assert len(first) == 12 and first[-1].feedback.truncated.all()
    for one, other in zip(first, again, strict=True):
        assert (one.before.state == other.before.state).all()


@needs_smaclite
def test_a_win_on_the_real_package_is_reported():
    groups = [
        {"faction": "ALLY", "x": 12, "y": 16, "units": {"MARINE": 3}},
        {"faction": "ENEMY", "x": 17, "y": 16, "units": {"MARINE": 1}},
    ]
    game = scenario(groups=groups, attack_point=[12, 16], terrain_preset="SIMPLE")
    totals = tally(
        rollout(load_scenario(game, "reference").make_env(), [CombatScript(game)], 0, [0])
    )
    assert totals.outcomes[0] == 1
    assert totals.returns[0] == pytest.approx(20)


@needs_smaclite
def test_two_maps_may_give_one_name_to_different_units():
    groups = [
        {"faction": "ALLY", "x": 8, "y": 16, "units": {"scout": 1}},
        {"faction": "ENEMY", "x": 28, "y": 16, "units": {"SPINE_CRAWLER": 1}},
    ]
    for speed in (1, 2):
        units = {"scout": FIGHTER | {"speed": speed}}
        game = scenario(
            groups=groups, attack_point=[8, 16], terrain_preset="SIMPLE", custom_units=units
        )
        env = load_scenario(game, "reference").make_env()
        env.reset(np.array([0]))
        env.step(np.array([[EAST]]))
        assert env.scene(0).entities[0].x == pytest.approx(8 + speed / 2)

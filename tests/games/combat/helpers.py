"""Small battles, set up by hand."""

import numpy as np

from arena.scenario import scenario_from_dict

OPEN_FIELD = ["_" * 32] * 32
NO_OP, STOP, NORTH, SOUTH, EAST, WEST, ENGAGE = range(7)

DUMMY = {
    "hp": 100,
    "armor": 0,
    "damage": 0,
    "cooldown": 1,
    "attack_range": 0,
    "speed": 0,
    "size": 1,
    "attributes": [],
    "valid_targets": [],
}
"""A unit that stands still and does nothing."""


def scenario(**fields):
    return scenario_from_dict({"family": "combat", **fields}, "test")


def battle(allies, enemies, **fields):
    """One running episode. Units are (kind, x, y), and are numbered allies first."""
    groups = [
        {"faction": faction, "x": x, "y": y, "units": {kind: 1}}
        for faction, army in (("ALLY", allies), ("ENEMY", enemies))
        for kind, x, y in army
    ]
    custom = {"dummy": DUMMY} | fields.pop("custom_units", {})
    fields = {"terrain": OPEN_FIELD, "attack_point": enemies[0][1:]} | fields
    env = scenario(groups=groups, custom_units=custom, **fields).make_env()
    env.reset(np.array([0]))
    return env


def step(env, *actions, order=None, ticks=8):
    """Step with the same order of turns in every tick, by default that of the units' numbers."""
    order = range(env.battles.shape[1]) if order is None else order
    return env.step(np.array([actions]), np.tile(np.array(order, np.int16), (1, ticks, 1)))

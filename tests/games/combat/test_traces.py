"""The kernel against episodes recorded from SMAClite, restarted from every step and every tick.

Crowds amplify rounding, so whole episodes cannot be compared. Run with -s to see the figures.
"""

from functools import cache

import numpy as np
import pytest

from arena.scenario import load_scenario

SCALARS = ("hp", "shield", "energy", "cooldown", "shield_delay", "heal_reserve", "target", "primed")
QUANTITIES = ("alive", "pos", "vel", *SCALARS)


@pytest.fixture(scope="module")
def traces(shared):
    episodes = [dict(np.load(path)) for path in sorted((shared / "smaclite/traces").glob("*.npz"))]
    assert len({str(trace["scenario"]) for trace in episodes}) == 12
    return episodes


@cache
def make_env(name):
    return load_scenario(name).make_env()


def as_complex(pairs):
    return pairs[..., 0] + 1j * pairs[..., 1].astype(np.float64)


def load(env, recorded):
    env.battles["position"] = as_complex(recorded["pos"])
    env.battles["velocity"] = as_complex(recorded["vel"])
    for name in ("alive", *SCALARS):
        env.battles[name] = recorded[name]


def restart(trace, moments):
    """An environment with an episode for each of the trace's `moments`."""
    env = make_env(str(trace["scenario"]))
    env.reset(np.zeros(len(trace["pos"][moments]), np.int64))
    load(env, {name: trace[name][moments] for name in QUANTITIES})
    return env


def full_turns(order):
    """The recorded orders leave out the dead. A corpse's turn does nothing, so pad with one."""
    numbers = np.arange(order.shape[-1])
    absent = ~(order[..., None] == numbers).any(axis=-2)
    return np.where(order < 0, absent.argmax(axis=-1)[..., None], order).astype(np.int16)


def compare(env, recorded, reward_error):
    """For each episode, the largest error in position, and whether everything agrees."""
    units, alive = env.battles, recorded["alive"]

    def worst(ours, theirs):
        return np.where(alive, abs(ours - theirs), 0).max(axis=1)

    misplaced = worst(units["position"], as_complex(recorded["pos"]))
    agrees = (misplaced <= 1e-4) & (worst(units["velocity"], as_complex(recorded["vel"])) <= 16e-4)
    for name in SCALARS:
        agrees &= worst(units[name].astype(float), recorded[name]) <= 1e-6
    return misplaced, agrees & (units["alive"] == alive).all(axis=1) & (abs(reward_error) <= 1e-6)


def share_agreeing(results, what):
    misplaced, agrees = map(np.concatenate, zip(*results, strict=True))
    print(
        f"\n{agrees.sum()} of {len(agrees)} {what} agree ({agrees.mean():.2%}); positions are "
        f"identical in {(misplaced == 0).mean():.1%}, and at worst {misplaced.max():.2g} apart"
    )
    return agrees.mean()


def test_starts_are_identical(traces):
    for trace in traces:
        env = make_env(str(trace["scenario"]))
        env.reset(np.array([0]))
        assert (env.battles["position"][0] == as_complex(trace["pos"][0])).all()
        assert (env.battles["side"][0] == trace["unit_side"]).all()
        assert [unit.name for unit in env.rules.recruits] == trace["unit_kind"].tolist()
        assert compare(env, {name: trace[name][:1] for name in QUANTITIES}, np.zeros(1))[1].all()


def test_observations_masks_and_states_agree_at_every_moment(traces):
    for trace in traces:
        env = restart(trace, slice(None))
        env.battles["action"][1:, env.field.seats] = trace["actions"]
        obs, legal, active = env.observe()
        np.testing.assert_allclose(obs, trace["obs"], atol=2e-7, rtol=0)
        np.testing.assert_allclose(env.state(), trace["state"], atol=2e-7, rtol=0)
        assert (legal == trace["avail"]).all()
        assert (active == trace["alive"][:, trace["unit_side"] == 0]).all()


def test_steps_agree(traces):
    results = []
    for trace in traces:
        env = restart(trace, slice(-1))
        feedback = env.step(trace["actions"], full_turns(trace["order"]))
        after = {name: trace[name][1:] for name in QUANTITIES}
        results.append(compare(env, after, feedback.rewards[:, 0] - trace["reward"]))
        assert (feedback.terminated == trace["done"]).all()
        assert (feedback.outcome == trace["won"]).all()
    assert share_agreeing(results, "steps") >= 0.99


def test_ticks_agree(traces):
    results = []
    for trace in traces:
        env = restart(trace, slice(-1))
        env.give_orders(trace["actions"])
        for tick in range(8):
            earned, _ = env.run_ticks(full_turns(trace["order"][:, tick : tick + 1]))
            after = {name: trace[f"tick_{name}"][:, tick] for name in QUANTITIES}
            results.append(compare(env, after, earned[:, 0] - trace["tick_reward"][:, tick]))
            load(env, after)
    assert share_agreeing(results, "ticks") >= 0.999

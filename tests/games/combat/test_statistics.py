"""Whole episodes against SMAClite's statistics. Run with -s to see the figures."""

import json

import numpy as np
import pytest

from arena.games.combat.battle import FIRST_ENGAGE, FIRST_MOVE, MOVES, NO_OP, STOP
from arena.scenario import load_scenario

EPISODES = 1000


def focus(own, others, legal):
    """The focus-fire policy that the statistics were taken with: [B] actions for one unit."""
    heals = own["healer"][0]
    if heals:
        pool = others["alive"] & ~others["healer"]
    else:
        pool = others["alive"] & (others["plane"] & own["target_planes"][:, None] > 0)
    offsets = others["position"] - own["position"][:, None]
    distances = np.where(pool, abs(offsets), np.inf)
    available = pool & legal[:, FIRST_ENGAGE : FIRST_ENGAGE + pool.shape[1]]
    if heals:
        cost = others["hp"] / others["max_hp"]
    else:
        reach = (own["range"] + own["radius"])[:, None] + others["radius"]
        cost = np.where(distances <= reach, others["hp"] + others["shield"], 1e6 + distances)
    engage = FIRST_ENGAGE + np.where(available, cost, np.inf).argmin(axis=1)

    way = np.take_along_axis(offsets, distances.argmin(axis=1)[:, None], axis=1)
    progress = (way * np.conj(MOVES)).real * legal[:, FIRST_MOVE:FIRST_ENGAGE]
    move = FIRST_ENGAGE - 1 - progress[:, ::-1].argmax(axis=1)  # x wins a tie
    move = np.where(pool.any(axis=1) & (progress.max(axis=1) > 0), move, STOP)
    return np.where(own["alive"], np.where(available.any(axis=1), engage, move), NO_OP)


def play(name, chance_of_random):
    env, generator = load_scenario(name).make_env(), np.random.default_rng(0)
    env.reset(np.arange(EPISODES))
    results = {key: np.zeros(EPISODES) for key in ("return", "win_rate", "length")}
    running, allies, enemies = np.arange(EPISODES), env.field.friends[0], env.field.foes[0]
    columns = ["position", "hp", "shield", "alive", "healer", "plane", "target_planes"]
    columns += ["max_hp", "range", "radius"]
    while len(running):
        legal = env.observe().legal
        actions = (legal * generator.random(legal.shape)).argmax(axis=-1)
        if chance_of_random < 1:
            units = {column: env.battles[column][running] for column in columns}
            for seat, number in enumerate(allies):
                own = {column: values[:, number] for column, values in units.items()}
                foes = allies if own["healer"][0] else enemies
                others = {column: values[:, foes] for column, values in units.items()}
                focused = generator.random(len(running)) >= chance_of_random
                actions[focused, seat] = focus(own, others, legal[:, seat])[focused]
        feedback = env.step(actions)
        results["return"][running] += feedback.rewards[:, 0]
        results["length"][running] += 1
        results["win_rate"][running] = feedback.outcome
        rows = np.flatnonzero(~(feedback.terminated | feedback.truncated))
        env.keep(rows)
        running = running[rows]
    return results


@pytest.mark.parametrize("name", ["2s3z", "3s5z", "MMM2"])
@pytest.mark.parametrize(("policy", "chance_of_random"), [("random", 1), ("mixed", 0.2)])
def test_statistics_match_within_sampling_error(shared, name, policy, chance_of_random):
    theirs = json.loads((shared / "smaclite/stats.json").read_text())["results"][name][policy]
    for measure, ours in play(name, chance_of_random).items():
        # From our larger sample: theirs has no spread at all where it never saw a win.
        error = ours.std() * np.sqrt(1 / EPISODES + 1 / theirs["episodes"])
        expected = theirs[measure]["mean"]
        print(f"\n{name} {policy} {measure}: {ours.mean():.3f}, SMAClite {expected:.3f}", end="")
        print(f" (standard error of the difference {error:.3f})", end="")
        assert abs(ours.mean() - expected) <= 3 * error

"""The kernels and the reference packages, as distributions."""

import numpy as np
import pytest
from scipy.stats import ks_2samp

from arena.errors import ArenaError
from arena.policies.entrants import load_policy
from arena.policies.zoo import zoo
from arena.scenario import load_scenario
from tests.envs.games import game, returns

WITH_REFERENCE = ("spread", "tag", "foraging", "foraging-rivals", "foraging-partial")


def starts(env, count):
    """The state and the first seat's observation, for `count` seeds."""
    found = []
    for seeds in np.arange(count).reshape(-1, 50):
        env.reset(seeds)
        found.append(np.hstack([env.state(), env.observe().obs[:, 0]]))
    return np.concatenate(found)


@pytest.mark.parametrize(
    ("family", "rules"),
    [
        ("spread", {}),
        ("tag", {}),
        ("foraging", {}),
        ("foraging", {"rows": 6, "columns": 9, "players": 5, "max_player_level": 4, "coop": True}),
        ("foraging", {"rows": 7, "columns": 7, "min_food_level": 2, "max_food_level": 3}),
    ],
)
def test_starting_states_have_one_distribution(family, rules):
    ours = starts(game(family, **rules).make_env(), 10_000)
    theirs = starts(game(family, "reference", **rules).make_env(), 1000)
    assert ks_2samp(ours, theirs, method="asymp").pvalue.min() > 0.01 / ours.shape[1]


@pytest.mark.parametrize("name", WITH_REFERENCE)
@pytest.mark.parametrize("entrant", ["scripted", "mappo"])
def test_policies_score_the_same_on_both_engines(name, entrant):
    if entrant != "scripted" and entrant not in zoo(name):
        pytest.skip(f"the zoo has no {entrant} for {name}")
    means, variances = [], []
    for engine, episodes in (("kernel", 1000), ("reference", 80)):
        scenario = load_scenario(name, engine)
        scores = returns(scenario, [load_policy(entrant, scenario)], episodes=episodes)
        means.append(scores.mean(axis=0))
        variances.append(scores.var(axis=0))
    stderr = np.sqrt(np.max(variances, axis=0) * (1 / 1000 + 1 / 80))
    assert (abs(means[0] - means[1]) <= 4 * stderr).all()


def test_a_game_that_no_package_defines_has_no_reference_engine():
    with pytest.raises(ArenaError, match="--engine kernel"):
        load_scenario("navigation", "reference").make_env()

"""The shipped checkpoints are what their cards say, and as good as the manual says."""

import pytest

import arena
from arena.policies.entrants import other_rules
from arena.policies.zoo import zoo
from arena.scenario import builtin_files

FILES = sorted({path for name in builtin_files() for path in zoo(name).values()})


def test_the_zoo_stays_small():
    assert 0 < sum(path.stat().st_size for path in FILES) < 30e6


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_each_file_was_trained_on_its_scenario(path):
    scenario = arena.load_scenario(path.parent.name)
    policy = arena.load_policy(path, scenario)
    if path.stem == "people":
        assert policy.card.algorithm == "clone"
        assert "Carroll et al." in policy.card.hyperparameters["credit"]
    else:
        assert policy.card.steps > 0 and path.stem.startswith(policy.card.algorithm)
    assert not other_rules(policy, scenario)


@pytest.mark.parametrize(
    ("scenario", "name", "figure", "least"),
    [
        ("spread", "mappo", "mean_return", -29),
        ("foraging", "mappo", "mean_return", 0.9),
        ("navigation", "atom", "mean_reward_per_step", -1.24),
        ("predator-prey", "atom", "mean_reward_per_step", -1.10),
        ("meetup", "atom", "mean_reward_per_step", -0.35),
        ("overcooked-ring", "mappo", "mean_return", 320),
        ("overcooked-ring", "people", "mean_return", 60),
        ("overcooked-circuit", "mappo", "mean_return", 200),
        ("overcooked-circuit", "people", "mean_return", 45),
        ("2s3z", "mappo", "win_rate", 0.95),
        ("2s3z", "mappo-am", "win_rate", 0.95),
        ("2s3z", "atom-ppo", "win_rate", 0.95),
        ("mmm2", "mappo", "win_rate", 0.8),
        ("mmm2", "mappo-am", "win_rate", 0.8),
    ],
)
def test_the_zoo_plays_well(scenario, name, figure, least):
    assert getattr(arena.evaluate(scenario, name, 200, accuracy=False), figure) >= least

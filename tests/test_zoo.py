"""The shipped checkpoints are what their cards say, and as good as the manual says."""

import re

import pytest

import arena
from arena.policies.entrants import other_rules
from arena.policies.zoo import zoo
from arena.scenario import builtin_files
from benchmarks.zoo import jittered
from tests.manual import DOCS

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
        ("spread", "mappo", "mean_return", -27.5),
        ("foraging", "mappo", "mean_return", 0.99),
        ("navigation", "atom", "mean_reward_per_step", -1.24),
        ("predator-prey", "atom", "mean_reward_per_step", -1.0),
        ("meetup", "atom", "mean_reward_per_step", -0.26),
        ("overcooked-ring", "mappo", "mean_return", 320),
        ("overcooked-ring", "people", "mean_return", 60),
        ("overcooked-circuit", "mappo", "mean_return", 200),
        ("overcooked-circuit", "people", "mean_return", 45),
    ],
)
def test_the_zoo_plays_well(scenario, name, figure, least):
    assert getattr(arena.evaluate(scenario, name, 200, accuracy=False), figure) >= least


WIN_RATES = re.findall(
    r"^\| `(\w+)` \| `([\w-]+)` \| [\d.]+M \|.*?\| ([\d.]+)% \| ([\d.]+)% \|",
    (DOCS / "zoo.md").read_text("utf-8"),
    re.MULTILINE,
)


def test_the_manual_gives_every_battle_policys_win_rates():
    battles = {
        (path.parent.name, path.stem) for path in FILES if path.parent.name in ("2s3z", "mmm2")
    }
    assert {row[:2] for row in WIN_RATES} == battles


@pytest.mark.parametrize(("battle", "name", "fixed", "varied"), WIN_RATES)
def test_battles_are_won_as_often_as_the_manual_says(battle, name, fixed, varied):
    scenario, episodes = arena.load_scenario(battle), 150
    for game, stated in ((scenario, float(fixed) / 100), (jittered(scenario), float(varied) / 100)):
        slack = 3 * (stated * (1 - stated) / episodes) ** 0.5 + 1 / episodes
        won = arena.evaluate(game, name, episodes, accuracy=False).win_rate
        assert won == pytest.approx(stated, abs=slack)

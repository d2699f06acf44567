"""Where a run's settings come from."""

import pytest

import arena
from arena.errors import ArenaError
from arena.scenario import load_scenario, scenario_from_dict
from arena_agents import train
from arena_agents.training import make_plan
from tests.agents.toys import make_trainer


def battle(**training):
    return scenario_from_dict({"family": "combat", "map": "2s3z", "training": training}, "mine")


def config(scenario, algo="mappo", tuned=True, **settings):
    return make_plan(scenario, algo, 0, settings, tuned).config


def test_the_user_beats_the_preset_which_beats_the_file_which_beats_the_game():
    scenario = battle(episodes=50, width=24, learning_rate=0.5)
    assert (config(scenario).gamma, config(scenario).episodes) == (0.99, 50)
    assert (config(scenario, "iql").width, config(scenario, "iql").learning_rate) == (24, 1e-3)
    assert config(scenario, "iql", learning_rate=0.25).learning_rate == 0.25


def test_papers_and_studies_take_nothing_from_the_scenario():
    scenario, plain = battle(width=24), load_scenario("spread")
    for algo in ("mappo-thesis", "maddpg", "atom"):
        assert config(scenario, algo) == config(plain, algo)
    assert config(scenario, tuned=False) == config(plain)


def test_a_files_settings_are_checked_and_kept_but_are_no_part_of_the_game():
    scenario = battle(widht=24)
    assert scenario.fingerprint == load_scenario("2s3z").fingerprint
    assert scenario_from_dict(scenario.to_dict(), "copy").training == {"widht": 24}
    with pytest.raises(ArenaError, match=r"mine: training: .*Did you mean 'width'"):
        config(scenario)


def test_battles_train_from_varied_starts_under_their_own_name(tmp_path):
    assert make_trainer("2s3z").env.rules.jitter == 2
    assert make_trainer("2s3z", jitter=0).env.rules.jitter == 0
    assert load_scenario("2s3z").rules.training_settings("reference")["jitter"] is None
    with pytest.raises(ArenaError, match="spread has no such parameter"):
        config(load_scenario("spread"), jitter=1)
    path = train("2s3z", steps=1, out=tmp_path, settings={"episodes": 4, "width": 8})
    card = arena.load_policy(path).card
    assert (card.scenario, card.fingerprint) == ("2s3z", load_scenario("2s3z").fingerprint)
    assert card.hyperparameters["jitter"] == 2

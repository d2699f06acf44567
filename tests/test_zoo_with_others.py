"""The policies that trained with co-players do what the manual says, and never met a stranger."""

import json
from pathlib import Path

import pytest

import arena
from arena.policies.entrants import load_entrants
from arena.policies.habits.policy import Loops
from benchmarks.habits import accuracy, beside_idler
from tests.envs.games import game, returns

STRANGERS = sorted((Path(__file__).parents[1] / "checkpoints").glob("*/strangers"))


@pytest.mark.parametrize("folder", STRANGERS, ids=lambda folder: folder.parent.name)
def test_no_zoo_policy_met_a_stranger_and_each_has_a_best_response(folder):
    scenario = arena.load_scenario(folder.parent.name)
    digests = {each.name: each.digest for each in load_entrants(scenario, folder)}
    best = json.loads((folder / "best.json").read_text())["partners"]
    assert len(digests) >= 4 and digests == {name: each["digest"] for name, each in best.items()}
    for entry in load_entrants(scenario):
        met = {*entry.card.trained_with.values(), *entry.card.started_from.values(), entry.digest}
        assert met.isdisjoint(digests.values())


@pytest.mark.parametrize(("name", "least"), [("foraging", 0.6), ("spread", 0.9)])
def test_adaptive_reads_held_out_loops(name, least):
    scenario = arena.load_scenario(name)
    policy = arena.load_policy("adaptive", scenario)
    for length in (1, 2, 3):
        assert accuracy(scenario, policy, Loops(scenario.spec, length), 300) > least


def test_adaptive_gathers_most_of_what_it_can_beside_an_idle_player():
    scenario = arena.load_scenario("foraging")
    gathered, possible = beside_idler(scenario, arena.load_policy("adaptive", scenario), 300)
    assert gathered > 0.82 * possible


def test_adaptive_beats_the_script_in_a_match_longer_than_any_it_trained_on():
    scenario = game("roshambo", horizon=1500)
    players = [arena.load_policy(name, scenario) for name in ("adaptive", "scripted")]
    assert returns(scenario, players, [0, 1], episodes=2)[:, 0].min() > 500

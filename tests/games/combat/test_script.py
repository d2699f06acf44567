import numpy as np
import pytest

from arena.games.combat.files import builtin_maps
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.rollout import rollout, tally
from arena.scenario import load_scenario
from tests.games.combat.helpers import ENGAGE, OPEN_FIELD, WEST, scenario


def play(game, lineup=0, episodes=32):
    policies = [scripted_policy(game), RandomPolicy(game.spec)]
    return rollout(game.make_env(), policies, lineup, range(episodes))


def skirmish(allies, enemies):
    groups = [
        {"faction": "ALLY", "x": 12, "y": 16, "units": allies},
        {"faction": "ENEMY", "x": 16.5, "y": 16, "units": enemies},
    ]
    return scenario(groups=groups, attack_point=[12, 16], terrain=OPEN_FIELD)


@pytest.mark.parametrize("name", ["2s3z", "3s5z", "mmm"])
def test_it_mostly_beats_an_equal_army(name):
    assert tally(play(scenario(map=name, jitter=1), episodes=64)).outcomes.mean() > 0.5


@pytest.mark.parametrize("name", sorted(builtin_maps()))
def test_it_wants_only_legal_actions_and_beats_chance_on_every_map(name):
    game = load_scenario(name)
    steps = list(play(game, episodes=8))
    for step in steps:
        wanted, active = step.output("logits").argmax(axis=-1), step.before.active
        assert (wanted[active] == step.actions[active]).all()
    script, chance = tally(steps), tally(play(game, 1, 8))
    # A slow win pays more than a quick one, since enemies regenerate.
    assert script.outcomes.all() or script.returns.mean() > chance.returns.mean()


@pytest.mark.parametrize("side", [0, 1])
def test_it_hunts_down_a_random_army_from_either_side_of_a_duel(side):
    game = load_scenario("2s3z-duel")
    outcomes = tally(play(game, game.spec.sides != side)).outcomes
    scores = 1 - outcomes if side else outcomes
    assert scores.min() >= 0.5 and scores.mean() > 0.75


def test_it_focuses_fire():
    first = next(play(skirmish({"MARINE": 4}, {"MARAUDER": 1, "MARINE": 1})))
    assert (first.actions == ENGAGE + 1).all()


def test_a_lone_stalker_kites_a_zealot():
    steps = list(play(skirmish({"STALKER": 1}, {"ZEALOT": 1}), episodes=1))
    assert [step.actions[0, 0] for step in steps[:2]] == [ENGAGE, WEST]
    assert tally(steps).outcomes[0] == 1


def test_a_medivac_heals_the_wounded():
    game = skirmish({"MEDIVAC": 1, "MARINE": 2}, {"ZEALOT": 1})
    steps = rollout(game.make_env(), [scripted_policy(game)], 0, [0], {"scenes"})
    assert "heal" in {effect.kind for step in steps for effect in step.after.scenes[0].effects}


def test_it_finds_an_enemy_that_never_comes():
    game = scenario(map="3s_vs_5z", attack_point=[26, 16])
    assert np.all(tally(play(game, episodes=2)).returns > 0)

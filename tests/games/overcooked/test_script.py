"""The scripted cooks are competent, keep their habits, and get out of the way."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, label

from arena.games.overcooked.kernels import EVENTS, FULL, ONION, STAY
from arena.policies.base import Policy, certain
from arena.policies.entrants import load_policy
from arena.rollout import rollout
from arena.scenario import load_scenario
from tests.envs.games import game, returns


class Statue(Policy):
    def act(self, inputs, memory, wanted):
        return {"logits": certain(np.full(len(memory), STAY), 6)}, memory


def score(scenario, *cooks):
    policies = [load_policy(cook, scenario) if isinstance(cook, str) else cook for cook in cooks]
    return returns(scenario, policies, range(len(cooks)), episodes=4)[:, 0].min()


def watch(kitchen, habit):
    """Where a cook with a habit goes beside `scripted`, and the counts of its deeds."""
    scenario = load_scenario(f"overcooked-{kitchen}")
    env, cells, counts = scenario.make_env(), [], 0
    policies = [load_policy(name, scenario) for name in (f"scripted-{habit}", "scripted")]
    for _ in rollout(env, policies, [0, 1], [0]):
        cells.append(divmod(env.world.cell[0, 0], env.kitchen.height))
        counts += env.events()[0, 0]
    return np.array(cells), dict(zip(EVENTS, counts, strict=True))


@pytest.mark.parametrize(
    ("kitchen", "least"),
    [("cramped", 220), ("asymmetric", 360), ("ring", 280), ("forced", 260), ("circuit", 180)],
)
def test_two_scripted_cooks_beat_the_published_self_play(kitchen, least):
    assert score(load_scenario(f"overcooked-{kitchen}"), "scripted") >= least


@pytest.mark.parametrize("kitchen", ["cramped", "asymmetric", "ring", "circuit"])
@pytest.mark.parametrize("habit", ["onions", "dishes", "clockwise", "passer", "slow"])
def test_scripted_cooks_well_with_every_habit(kitchen, habit):
    assert score(load_scenario(f"overcooked-{kitchen}"), "scripted", f"scripted-{habit}") >= 100


def test_it_walks_round_a_cook_that_never_moves():
    assert score(load_scenario("overcooked-circuit"), "scripted", Statue()) >= 80


def test_a_cook_with_nothing_to_do_leaves_the_only_cell_beside_the_pots():
    assert score(load_scenario("overcooked-ring"), "scripted-dishes", "scripted-onions") >= 160


def test_it_clears_a_counter_that_is_blocking_the_way_for_a_dish():
    scenario = load_scenario("overcooked-forced")
    env, picked = scenario.make_env(), 0
    for step in rollout(env, [load_policy("scripted", scenario), Statue()], [0, 1], [0]):
        if step.time == 0:
            env.world.content[0, env.kitchen.pots], env.world.content[0, 11:14] = FULL, ONION
        picked += env.events()[0, 0, EVENTS.index("pick_onion")]
    assert picked >= 3 and not env.world.content[0, 11:14].any()


def test_each_cook_keeps_its_habit():
    _, deeds = watch("ring", "onions")
    assert deeds["fill_pot"] > 20 and deeds["take_dish"] == deeds["serve"] == 0
    _, deeds = watch("ring", "dishes")
    assert deeds["serve"] > 5 and deeds["take_onion"] == deeds["fill_pot"] == 0
    _, deeds = watch("circuit", "passer")
    assert deeds["put_onion"] > 10
    assert 160 < watch("ring", "slow")[1]["stay"] < 280
    x, y = (watch("ring", "clockwise")[0] - 2).T  # from the middle, with y downwards
    turns = x[:-1] * y[1:] - y[:-1] * x[1:]
    assert (turns >= 0).all() and turns.sum() > 100


def random_kitchen(random):
    """One room with a few islands, or None if they cut it in two."""
    letters = np.full(random.integers(6, 9, 2), "X")
    letters[1:-1, 1:-1] = random.choice([" ", "X"], letters[1:-1, 1:-1].shape, p=[0.8, 0.2])
    floor = letters == " "
    for cells, things in ((binary_dilation(floor) & ~floor, "OPDSP"), (floor, "12")):
        for cell, thing in zip(random.permutation(np.argwhere(cells)), things, strict=False):
            letters[tuple(cell)] = thing
    return ["".join(row) for row in letters] if label(floor)[1] == 1 else None


def test_it_cooks_in_kitchens_that_it_has_never_seen():
    random = np.random.default_rng(0)
    for kitchen in filter(None, (random_kitchen(random) for _ in range(15))):
        assert score(game("overcooked", kitchen=kitchen), "scripted") >= 80, kitchen


def test_things_are_passed_either_way_in_a_kitchen_that_is_cut_in_two():
    kitchen = ["XXXXXXX", "O 1X2 P", "S  X  D", "XXXXXXX"]
    assert score(game("overcooked", kitchen=kitchen), "scripted") >= 120

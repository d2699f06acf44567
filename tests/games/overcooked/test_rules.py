"""The rules, worked by hand and against recordings of the reference and of people."""

import numpy as np
import pytest

from arena.errors import ArenaError
from arena.games.overcooked.kernels import DISH, EVENTS, NOTHING, ONION, SOUP
from arena.scenario import load_scenario
from tests.envs.games import game

NAMES = {
    "cramped_room": "cramped",
    "asymmetric_advantages": "asymmetric",
    "coordination_ring": "ring",
    "forced_coordination": "forced",
    "counter_circuit": "circuit",
}
GALLEY = ["XPXX", "O12X", "XDSX"]


def started(kitchen, **rules):
    env = game("overcooked", kitchen=kitchen, **rules).make_env()
    env.reset(np.zeros(1, np.int64))
    return env


def play(env, first, second=""):
    """Each cook's actions as letters: the four ways, a dot to stay and a bang to interact."""
    pairs = zip(first, second.ljust(len(first), "."), strict=True)
    return [env.step(np.array([["nsew.!".index(key) for key in pair]])) for pair in pairs]


def recordings(path):
    """Each game in a file, with an environment that starts where the game did."""
    with np.load(path) as data:
        for key in {name.rpartition("/")[0] for name in data}:
            arrays = {name.split("/")[2]: data[name] for name in data if name.startswith(f"{key}/")}
            env = started(load_scenario(f"overcooked-{NAMES[key.split('/')[0]]}").rules.kitchen)
            env.world.cell[0] = arrays["start"] @ [env.kitchen.height, 1]
            yield env, arrays["actions"].astype(np.int64)[:, None], arrays


def test_the_kernel_equals_every_trace_of_the_reference(shared):
    traces = list(recordings(shared / "overcooked/traces.npz"))
    for env, actions, trace in traces:
        seen, feedback = [env.observe().obs[0]], []
        for action in actions:
            feedback.append(env.step(action))
            seen.append(env.observe().obs[0])
        assert trace["obs"].shape[2:] == env.spec.seats[0].obs_shape
        assert np.array_equal(seen, trace["obs"].reshape(401, 2, -1))
        assert np.array_equal([step.rewards[0, 1] for step in feedback], trace["reward"])
        assert np.array_equal([step.shaping[0] for step in feedback], trace["shaped"])
    assert len(traces) == 10


def test_every_game_between_people_replays_to_its_score(shared):
    games = list(recordings(shared / "overcooked/people.npz"))
    for env, actions, recorded in games:
        assert np.array_equal([env.step(a).rewards[0, 0] for a in actions], recorded["reward"])
    assert len(games) == 39


def test_a_soup_from_onion_to_hatch():
    env = started(GALLEY)
    steps = play(env, "w!n!" * 3 + "s!n" + "." * 15 + "!")
    assert env.world.held[0, 0] == DISH  # one step too early
    steps += play(env, "!")
    assert env.world.held[0, 0] == SOUP
    assert [step.shaping[0, 0] for step in steps if step.shaping.any()] == [3, 3, 3, 3, 5]
    assert not any(step.rewards.any() or step.shaping[0, 1] for step in steps)
    env.world.cell[0] = env.world.cell[0, ::-1].copy()
    served = play(env, "s!")[-1]
    assert served.rewards.tolist() == [[20, 20]] and not served.shaping.any()
    assert [EVENTS[index] for index in env.events()[0].argmax(axis=1)] == ["serve", "stay"]


def test_a_full_pot_takes_no_fourth_onion_and_the_hatch_only_soup():
    env = started(GALLEY)
    assert not play(env, "w!n!" * 4)[-1].shaping.any()
    env.world.held[0, 1] = DISH
    assert not play(env, "..", "s!")[-1].rewards.any()
    assert env.world.held.tolist() == [[ONION, DISH]]


def test_a_dish_earns_shaping_only_if_a_soup_needs_it():
    env = started(GALLEY)
    assert not play(env, "s!")[-1].shaping.any()  # no pot is in use
    env = started(GALLEY)
    env.world.held[0, 1] = DISH
    assert not play(env, "w!n!s!")[-1].shaping.any()  # the other cook has one
    env = started(GALLEY)
    env.world.held[0, 1] = DISH
    assert not play(env, "w!n!s!", "!")[-1].shaping.any()  # a counter has one


@pytest.mark.parametrize(
    ("row", "first", "second", "columns"),
    [
        ("O1 2X", "e", "w", [1, 3]),
        ("O12 X", "e", "w", [1, 2]),
        ("O12 X", "e", ".", [1, 2]),
        ("O12 X", "e", "e", [2, 3]),
    ],
)
def test_cooks_neither_share_nor_swap_cells_but_may_follow(row, first, second, columns):
    env = started(["XPXXX", row, "XDSXX"])
    play(env, first, second)
    assert (env.world.cell[0] // 3).tolist() == columns
    assert env.world.facing[0, 0] == 2


def test_seat_0_uses_a_counter_first():
    for giver, arrives in ((0, ONION), (1, NOTHING)):
        env = started(["XPXSX", "O1X2D", "XXXXX"])
        env.world.held[0, giver] = ONION
        play(env, "e!", "w!")
        assert env.world.held[0, 1 - giver] == arrives


@pytest.mark.parametrize("name", NAMES.values())
def test_the_varying_columns_and_the_state_each_tell_the_whole_observation(name):
    env = load_scenario(f"overcooked-{name}").make_env()
    random, obs, states = np.random.default_rng(0), [], []
    env.reset(np.arange(12))
    env.world.held[:] = random.integers(4, size=(12, 2))
    env.world.content[:, env.kitchen.pots] = 2
    for _ in range(400):
        env.step(random.integers(6, size=(12, 2)))
        obs += [*env.observe().obs[:, 0]]
        states += [*env.state()]
    varying = np.array(env.spec.seats[0].varying)
    wholes, parts = [row.tobytes() for row in obs], [row[varying].tobytes() for row in obs]
    states = [row.tobytes() for row in states]
    assert len({*zip(wholes, parts, states, strict=True)}) == len({*parts}) == len({*states}) > 500
    assert len(varying) < len(obs[0]) / 4


def test_jitter_varies_the_start_by_seed_and_keeps_each_cook_on_its_side():
    classic = load_scenario("overcooked-forced")
    scenario = game("overcooked", kitchen=classic.rules.kitchen, jitter=0.5)
    assert scenario.rules.base_game == classic.rules
    env = scenario.make_env()
    env.reset(np.arange(400))
    world, obs = env.world, env.observe().obs
    assert [set(cells) for cells in world.cell.T.tolist()] == [{16, 17, 18}, {6, 7, 8}]
    assert (world.content[:, env.kitchen.pots] > 0).mean() == pytest.approx(0.5, abs=0.06)
    assert ((world.cooked > 0) <= (world.content == 3)).all()
    env.reset(np.array([7]))
    assert np.array_equal(env.observe().obs[0], obs[7])


def test_the_layouts_readout_gives_its_offsets():
    env = started(load_scenario("overcooked-circuit").rules.kitchen)
    layout, obs = env.spec.seats[0].layout, env.observe().obs[0, 0]
    weight, bias = layout.readout(len(obs))
    assert (weight @ obs + bias)[:3].tolist() == [[0, 0], [0, -2], [0, -3]]
    assert layout.offsets(obs)[:3].tolist() == [[0, 0], [0, 2], [0, 3]]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("cramped_room", "cramped"),
        ("overcooked:simple", "cramped"),
        ("unident_s", "asymmetric"),
        ("Coordination_Ring", "ring"),
        ("overcooked_ai/random0", "forced"),
        ("counter_circuit_o_1order", "circuit"),
    ],
)
def test_the_references_names_are_ids(source, name):
    assert load_scenario(source) == load_scenario(f"overcooked-{name}")


def test_names_that_mean_something_else_are_not_taken_for_a_kitchen():
    assert load_scenario("simple").rules.family == "pettingzoo"
    with pytest.raises(ArenaError, match="tomatoes"):
        load_scenario("counter_circuit")


@pytest.mark.parametrize(
    "kitchen",
    [
        "|\n\n  XXXPX  \n  X 1 P\t\n  D2X X\n  O   X\n  XOSXX\n\n",
        "\n- XXXPX\n- X 1 P\n- D2X X\n- O   X\n- XOSXX",
    ],
)
def test_a_kitchen_is_the_same_however_it_is_saved(tmp_path, kitchen):
    path = tmp_path / "mine.yaml"
    path.write_text(f"family: overcooked\nkitchen: {kitchen}", "utf-8-sig", newline="\r\n")
    assert load_scenario(path).fingerprint == load_scenario("overcooked-ring").fingerprint


@pytest.mark.parametrize(
    ("kitchen", "message"),
    [
        (["XPXXX", "O12X", "XDSX"], "row 1, 'XPXXX', has 5 cells, but other rows have 4"),
        (["XPXX", "O12T", "XDSX"], "row 2, 'O12T', has the unknown letter 'T' in column 4"),
        (["XPXX", "O1 X", "XDSX"], "none of rows 1 to 3 has '2', the start"),
        (["XPXX", "O11X", "XDSX"], "row 2, 'O11X', has a second '1'"),
        (["XPXX", "O12 ", "XDSX"], "row 2, 'O12 ', is open at the edge in column 4"),
        (["XPXX", "O12X", "XD S"], "row 3, 'XD S', is open at the edge in column 3"),
        (["XXXX", "O12X", "XDSX"], "has 'P', the pot"),
        (["PXXX", "O12X", "XDSX"], "row 1, 'PXXX', has 'P', the pot, where neither cook can"),
        (["XPXXXX", "O12X S", "XDXXXX"], "row 2, 'O12X S', has 'S', the serving hatch, where"),
        (["X" * 1000] * 1000, "3 to 24 rows"),
        ("", "3 to 24 rows"),
        ("XPXX O12X XDSX", "row 1"),
    ],
)
def test_a_bad_kitchen_is_refused_by_its_row(kitchen, message):
    with pytest.raises(ArenaError, match=message):
        game("overcooked", kitchen=kitchen)

"""Policies that head for their own landmark in `spread`, each misread in one way."""

import numpy as np
import pytest

import arena
from arena.importing.playtest import EPISODES, playtest
from arena.importing.variants import reordered
from arena.policies.card import Card
from tests import graphs
from tests.graphs import node, tensor
from tests.policies.rows import act, noise, rows

SPREAD = arena.load_scenario("spread")


def seeker(path, order=range(5), *, gain=9.0, shift=0.0, activation="Identity", greedy=True):
    """Its scores are the offset to its seat's landmark, less a share of its velocity."""
    pushes = np.array([[0, -1, 1, 0, 0], [0, 0, 0, -1, 1]], float)[:, list(order)]
    weights = np.zeros((3, 18, 5))
    for seat in range(3):
        weights[seat, :2], weights[seat, 4 + 2 * seat : 6 + 2 * seat] = -0.4 * pushes, pushes
    model = graphs.build(
        [
            node("Gemm", ["obs", "weights", "shift"], ["linear"]),
            node(activation, ["linear"], ["hidden"]),
            node("Reshape", ["hidden", "by_seat"], ["all"]),
            node("Unsqueeze", ["seat", "last"], ["index"]),
            node("GatherND", ["all", "index"], ["logits"], batch_dims=1),
        ],
        [tensor("obs", "B", 18), tensor("seat", "B", dtype=int)],
        [tensor("logits", "B", 5)],
        {
            "weights": gain * np.hstack(weights),
            "shift": np.full(15, shift),
            "by_seat": [-1, 3, 5],
            "last": [1],
        },
        Card(greedy=greedy),
    )
    return arena.load_policy(graphs.save(path / "seeker.onnx", model))


def test_a_sound_policy_is_shown_beside_the_baselines(tmp_path):
    policy = seeker(tmp_path)
    tested = playtest(policy, SPREAD)
    assert tested.beats_random and len(tested.notes) == 1
    for name, entrant in {"policy": policy, "random": "random", "scripted": "scripted"}.items():
        expected = arena.evaluate(SPREAD, entrant, EPISODES).mean_return
        assert tested.returns[name] == pytest.approx(expected)
        assert f"{expected:.2f}" in tested.notes[0]


@pytest.mark.parametrize(
    ("fault", "explanation"),
    [
        ({"order": [0, 2, 1, 4, 3]}, "if its actions were in the order stay,right,left,up,down"),
        ({"order": [1, 2, 3, 4, 0]}, "if its actions were in the order left,right,down,up,stay"),
        ({"gain": 1e-3, "greedy": False}, "if it took its best action"),
        (
            {"shift": 50.0, "activation": "Tanh", "greedy": False},
            "if its activation were relu and not tanh",
        ),
        ({"gain": 0, "greedy": False}, None),
    ],
)
def test_the_cause_is_named(tmp_path, fault, explanation):
    tested = playtest(seeker(tmp_path, **fault), SPREAD)
    assert (tested.beats_random, tested.explanation) == (False, explanation)
    assert (explanation or "It may be untrained") in tested.notes[1]


def test_an_importers_own_suspects_are_tried(tmp_path):
    suspects = {"with --mend": seeker(tmp_path)}
    idle = seeker(tmp_path, gain=0, greedy=False)
    assert playtest(idle, SPREAD, suspects).explanation == "with --mend"


def test_a_duellist_is_tested_against_random_and_not_against_itself(tmp_path):
    duel = arena.load_scenario("2s3z-duel")
    assert playtest(arena.load_policy("mappo", duel), duel).beats_random


def test_reordering_also_reorders_the_last_action(tmp_path):
    nodes = [node("Gather", ["table", "last_action"], ["logits"])]
    inputs = [tensor("obs", "B", 18), tensor("last_action", "B", dtype=int)]
    model = graphs.build(nodes, inputs, [tensor("logits", "B", 5)], {"table": np.eye(6, 5)})
    repeater = reordered(
        arena.load_policy(graphs.save(tmp_path / "r.onnx", model)), [1, 2, 3, 4, 0]
    )
    logits = act(repeater, rows(noise(6, 18), last_action=[0, 1, 2, 3, 4, -1]))["logits"]
    np.testing.assert_array_equal(logits, np.eye(6, 5))

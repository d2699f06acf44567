import json

import numpy as np
import onnx.parser
import pytest
from typer.testing import CliRunner

import arena
from arena.cli import app
from arena.policies.base import Inputs, certain
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.onnx.routing import join
from arena.probing.attention import HiddenEntity
from arena.probing.latent import ChangedLatent
from arena.probing.recorder import _nearest_mean_is_own


def model(gain=1, logits="z"):
    """Its latent is the first five numbers that it sees, times `gain`."""
    return onnx.parser.parse_model(f"""
        <ir_version: 10, opset_import: ["" : 18]>
        policy (float[B, 18] obs) => (float[B, 5] logits, float[B, 5] latent)
        <int64[1] start = {{0}}, int64[1] end = {{5}}, int64[1] one = {{1}},
         float gain = {{{gain}}}>
        {{
            seen = Slice(obs, start, end, one)
            z = Mul(seen, gain)
            latent = Identity(z)
            logits = Neg({logits})
        }}
    """)


def rows(seats, first=0):
    """Row r sees the number `first` + r everywhere."""
    count = len(seats)
    obs = np.arange(first, first + count, dtype=np.float32)[:, None].repeat(18, axis=1)
    keys, legal = np.arange(count, dtype=np.uint64), np.ones((count, 5), bool)
    return Inputs(obs, np.array(seats), np.full(count, -1), legal, keys, np.arange(count))


@pytest.mark.parametrize(
    ("change", "first_step", "second_step"),
    [
        ("zeroed", [0, 0, 0, 0, 0], [0, 0, 0, 0, 0]),
        ("shuffled", [3, 40, 5, 20, 1], [13, 140, 15, 120, 11]),
        ("frozen", [1, 20, 3, 40, 5], [1, 20, 3, 40, 5]),
    ],
)
def test_each_seats_network_acts_on_the_changed_latent(change, first_step, second_step):
    routed = OnnxPolicy(join({(0,): model(1), (1, 2): model(10)}).SerializeToString(), "routed")
    seats = [0, 1, 0, 1, 0]
    changed = ChangedLatent(routed, change, rows([0, 1, 2]))
    memory = np.zeros((5, changed.memory_size), np.float32)
    for first, expected in ((1, first_step), (11, second_step)):
        outputs, memory = changed.act(rows(seats, first), memory, frozenset())
        assert (-outputs["logits"][:, 0]).tolist() == expected


def test_a_latent_that_the_actions_do_not_come_from_is_not_passed_off_as_tested():
    policy = OnnxPolicy(model(logits="seen").SerializeToString(), "unused")
    findings = arena.probe("spread", policy, ["random"], episodes=4)
    assert not findings.latent
    assert "not computed from it" in findings.notes[0]


class Fixed(arena.Policy):
    """On `spread`, whose slots are itself, three landmarks and two allies."""

    name = "fixed"
    explanations = frozenset({"attention", "beliefs"})

    def __init__(self, believed=2):
        self.believed = believed

    def act(self, inputs, memory, wanted):
        count = len(memory)
        return {
            "logits": certain(np.zeros(count, int), 5),
            "seen": inputs.obs,
            "attention": np.tile([0.3, 0.1, 0.25, 0.15, 0.05, 0.15], (count, 1)),
            "beliefs": np.tile(np.eye(6)[self.believed], (count, 6, 1)),
        }, memory


@pytest.mark.parametrize(("target", "slot"), [("most attended", 2), ("least attended", 4)])
def test_only_the_chosen_entity_is_hidden_and_never_the_observer(target, slot):
    spec = arena.load_scenario("spread").spec
    hidden = HiddenEntity(Fixed(), spec, target)
    outputs, _ = hidden.act(rows([0, 0]), np.zeros((2, 0), np.float32), frozenset())
    assert tuple(np.flatnonzero(outputs["seen"][0])) == spec.seats[0].layout.slots[slot].columns


@pytest.mark.parametrize(("believed", "share"), [(0, 0), (2, 0), (4, 0.5)])
def test_a_belief_is_compared_by_entity_and_not_by_slot(believed, share):
    # Each attends most to itself, which is slot 4 or 5 for the others, and never their slot 0.
    beliefs = arena.probe("spread", Fixed(believed), ["random"], episodes=2).beliefs
    assert (beliefs.value, beliefs.chance) == (share, pytest.approx(1 / 6))


def test_a_point_does_not_count_towards_its_own_partners_mean():
    points, labels = np.array([[0.0], [4], [6.5], [7.5]]), np.array([0, 0, 1, 1])
    assert _nearest_mean_is_own(points, labels).tolist() == [1, 0, 1, 1]


def test_accuracy_is_counted_for_each_partner_and_step():
    class ExpectsStillness(arena.Policy):
        explanations = frozenset({"predicted_actions"})

        def act(self, inputs, memory, wanted):
            stay = np.tile(np.eye(5)[0], (len(memory), 2, 1))
            return {"logits": stay[:, 0], "predicted_actions": stay}, memory

    class StartsLate(arena.Policy):
        name, memory_size = "late", 1

        def act(self, inputs, memory, wanted):
            return {"logits": certain((memory[:, 0] >= 10) * 3, 5)}, memory + 1

    findings = arena.probe("spread", ExpectsStillness(), [Fixed(), StartsLate()], episodes=3)
    still, late = findings.accuracy
    assert (still.overall.value, late.overall.value, late.overall.baseline) == (1, 0.4, 0.6)
    assert [part.value for part in late.by_time] == [1] * 10 + [0] * 15


def test_the_command_prints_and_writes_the_same_findings(tmp_path):
    arguments = ["probe", "spread", "atom-ppo", "--with", "scripted", "--episodes", "40"]
    printed = CliRunner().invoke(app, [*arguments, "--out", str(tmp_path)]).stdout
    stored = json.loads((tmp_path / "probe.json").read_text())
    most, least, _ = stored["attention"]
    assert most["change"] + most["margin"] < least["change"] - least["margin"]
    assert stored["beliefs"]["value"] > 4 * stored["beliefs"]["chance"]
    assert f"{stored['beliefs']['value']:.1%}" in printed
    assert "random play" in (tmp_path / "probe.svg").read_text()


def test_a_policy_with_nothing_to_explain_is_refused():
    with pytest.raises(arena.ArenaError, match="nothing to probe"):
        arena.probe("spread", "mappo")

import numpy as np
import pytest

from arena import ArenaError, Policy, evaluate, load_scenario, run_tournament
from arena.accuracy import WANTED, AccuracyMeter
from arena.policies.base import certain
from arena.policies.card import Card
from arena.policies.random import RandomPolicy
from arena.rollout import rollout, tally


class SeatNumber(Policy):
    """In spread, seat k takes action k, and predicts `guesses[k]` of the two others."""

    def __init__(self, guesses):
        self.predicted = np.eye(5, dtype=np.float32)[guesses]

    def act(self, inputs, memory, wanted):
        outputs = {"logits": certain(inputs.seat, 5)}
        if "predicted_actions" in wanted:
            outputs["predicted_actions"] = self.predicted[inputs.seat]
        return outputs, memory


def test_accuracy_and_baseline_worked_by_hand():
    result = evaluate("spread", SeatNumber([[1, 2], [0, 4], [4, 4]]), episodes=4).prediction
    assert (result.metric, result.predictions) == ("accuracy", 4 * 25 * 6)
    assert result.value == pytest.approx(3 / 6)
    assert result.baseline == pytest.approx(1 / 3)


def test_a_tournament_measures_a_python_policy_that_only_returns_predictions():
    entrants = [SeatNumber([[1, 2], [0, 2], [0, 1]]), "random"]
    results = run_tournament("spread", entrants, seeds=8, workers=1, accuracy=True)
    assert '"metric":"accuracy"' in results.summary.model_dump_json()


def test_only_active_targets_and_observers_count():
    scenario = load_scenario("spread")
    steps = list(
        rollout(scenario.make_env(), [SeatNumber([[1, 4], [0, 4], [4, 4]])], 0, [0], WANTED)
    )
    for step in steps:
        step.before.active[:, 2] = False
    meter, everyone = AccuracyMeter(scenario.spec, "a"), np.ones((1, 3), bool)
    tally(meter.watch(steps, everyone, everyone))
    assert (meter.result().value, meter.result().predictions) == (1, 25 * 2)


class Constant(RandomPolicy):
    explanations = frozenset({"predicted_actions"})
    guess, rows = 0.5, 3

    def act(self, inputs, memory, wanted):
        outputs, memory = super().act(inputs, memory, wanted)
        guesses = np.full((len(inputs.obs), self.rows, 2), self.guess, np.float32)
        return outputs | {"predicted_actions": guesses}, memory


def test_r2_of_a_constant_guess_about_anonymous_neighbours():
    result = evaluate("navigation", Constant(load_scenario("navigation").spec), 64).prediction
    # Uniform actions on [-1, 1] have variance 1/3, and a guess of 0.5 adds 1/4 to the error.
    assert (result.metric, result.baseline) == ("r2", 0)
    assert result.value == pytest.approx(-0.75, abs=0.03)


def test_nan_predictions_are_refused_by_name():
    policy = Constant(load_scenario("navigation").spec)
    policy.name, policy.guess = "diverged", np.nan
    with pytest.raises(ArenaError, match=r"'diverged' returned NaN"):
        evaluate("navigation", policy, 2)


def test_a_row_for_each_other_seat_is_not_scored_against_nearest_neighbours():
    policy = Constant(load_scenario("navigation").spec)
    policy.rows = 6
    with pytest.raises(ArenaError, match=r"shape \[6, 2\] a seat, but \[3, 2\] was expected"):
        evaluate("navigation", policy, 2)


@pytest.mark.parametrize(
    ("name", "right", "wrong"), [("spread", "seats", "slots"), ("navigation", "slots", "seats")]
)
def test_predictions_are_scored_only_in_the_order_that_the_card_names(name, right, wrong):
    scenario = load_scenario(name)
    policy = SeatNumber([[1, 2]] * 3) if name == "spread" else Constant(scenario.spec)
    steps = list(rollout(scenario.make_env(), [policy], 0, [0], WANTED))
    everyone = np.ones((1, len(scenario.spec.seats)), bool)

    def measured(order):
        meter = AccuracyMeter(scenario.spec, "a", order)
        tally(meter.watch(steps, everyone, everyone))
        return meter.result()

    assert Card.for_scenario(scenario).predictions == right
    assert measured(right) == measured(Card().predictions) is not None
    with pytest.raises(ArenaError, match=f"'a' says that it predicts by {wrong}, .* by {right}"):
        measured(wrong)

import numpy as np
import pytest

from arena import ArenaError, FunctionPolicy
from arena.policies.base import Inputs
from arena.policies.card import Card
from arena.policies.sampling import choose
from tests.policies.rows import noise, rows


def answers(inputs):
    """One that samples, one that is greedy, and one that has only three of the five actions."""
    inputs.legal[40:, 3:] = False
    for name, part, width in (
        ("a", slice(20), 5),
        ("b", slice(20, 40), 5),
        ("c", slice(40, 60), 3),
    ):
        policy = FunctionPolicy(lambda obs: 0, name)
        policy.card = Card(greedy=name == "b")
        yield policy, {"logits": noise(20, width)}, Inputs._make(each[part] for each in inputs)


def test_policies_draw_together_what_each_draws_alone():
    given = list(answers(inputs := rows(noise(60, 2))))
    actions = choose(given, inputs, continuous=False)
    assert actions.tolist() == [action for one in given for action in choose([one], one[2], False)]
    best = noise(20, 5).argmax(axis=1).tolist()
    assert actions[:20].tolist() != best == actions[20:40].tolist() and actions[40:].max() == 2


@pytest.mark.parametrize("row", [0, -1])
@pytest.mark.parametrize("culprit", range(3))
def test_the_one_that_diverged_is_named(culprit, row):
    given = list(answers(inputs := rows(noise(60, 2))))
    given[culprit][1]["logits"][row, 1] = np.nan
    with pytest.raises(ArenaError, match=f"'{'abc'[culprit]}' returned NaN"):
        choose(given, inputs, continuous=False)

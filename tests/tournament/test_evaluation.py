import numpy as np
import pytest

from arena import ArenaError, evaluate, load_policy, load_scenario
from arena.rollout import rollout, tally
from tests.tournament.players import HANDS, always


@pytest.mark.parametrize("name", ["spread", "foraging"])
def test_the_mean_is_the_teams_return(name):
    scenario = load_scenario(name)
    totals = tally(rollout(scenario.make_env(), [load_policy("scripted", name)], 0, range(7, 17)))
    returns = scenario.spec.team_return(totals.returns)
    result = evaluate(name, "scripted", episodes=10, seed=7)
    assert result.mean_return == pytest.approx(returns.mean())
    assert result.stderr == pytest.approx(returns.std(ddof=1) / np.sqrt(10))
    assert result.mean_reward_per_step == pytest.approx(returns.sum() / totals.lengths.sum())
    assert (result.env_steps, result.win_rate, result.roles) == (totals.lengths.sum(), None, None)


def test_the_script_fills_the_roles_that_the_entrant_does_not():
    result = evaluate("tag", always(0, "still", roles=["agent"]), 8)
    assert {role: row.player for role, row in result.roles.items()} == {
        "adversary": "scripted",
        "agent": "still",
    }
    assert result.mean_return == result.roles["agent"].mean_return < 0
    assert evaluate("predator-prey", "random", 1).roles["prey"].player == "scripted"


def test_a_duel_against_itself_is_even():
    result = evaluate(HANDS, "random", 50)
    assert result.win_rate + result.draw_rate / 2 == pytest.approx(0.5)
    assert 0 < result.draw_rate < 1


def test_an_exception_names_the_entrant():
    def broken(obs):
        raise KeyError("weights")

    with pytest.raises(ArenaError, match="'broken' failed with KeyError"):
        evaluate("spread", broken, 1)


def test_a_count_may_be_written_as_a_float():
    assert evaluate("spread", "random", 1e1).episodes == 10

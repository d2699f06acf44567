import numpy as np
import pytest
from scipy import stats

from arena import load_scenario, noise
from arena.errors import ArenaError
from arena.policies.base import Policy
from arena.policies.card import Card
from arena.policies.random import RandomPolicy
from arena.policies.scripted import scripted_policy
from arena.rollout import rollout, tally


class Fixed(Policy):
    name = "fixed"

    def __init__(self, greedy=False, **outputs):
        self.outputs, self.card = outputs, Card(greedy=greedy)

    def act(self, inputs, memory, wanted):
        rows = len(memory)
        return {name: np.tile(row, (rows, 1)) for name, row in self.outputs.items()}, memory


class Diarist(Policy):
    """Plays at random, and remembers the last observation so as to report it."""

    def __init__(self, spec):
        self.memory_size = spec.obs_size

    def act(self, inputs, memory, wanted):
        return {"logits": np.zeros(inputs.legal.shape), "latent": memory}, inputs.obs


def first_step(scenario, policy, episodes=4000):
    return next(rollout(load_scenario(scenario).make_env(), [policy], 0, range(episodes)))


@pytest.mark.parametrize("name", ["foraging", "navigation", "2s3z"])
def test_an_episode_does_not_depend_on_its_batch(name):
    scenario = load_scenario(name)
    env, policies = scenario.make_env(), [RandomPolicy(scenario.spec), scripted_policy(scenario)]
    lineups = np.random.default_rng(0).integers(2, size=(12, len(scenario.spec.seats)))
    together = tally(rollout(env, policies, lineups, range(12)))
    for seed in range(12):
        alone = tally(rollout(env, policies, lineups[seed], [seed]))
        np.testing.assert_array_equal(alone.returns[0], together.returns[seed])
        assert alone.lengths[0] == together.lengths[seed]


def test_memory_follows_its_seat_and_the_dead_and_finished_cost_nothing():
    scenario = load_scenario("2s3z")
    last = np.zeros((16, 5, scenario.spec.obs_size))
    policies = [Diarist(scenario.spec), Diarist(scenario.spec)]
    steps = list(rollout(scenario.make_env(), policies, [0, 1, 0, 1, 1], range(16)))
    for step in steps:
        active = step.before.active
        assert sum(len(made.rows) for made in step.decisions) == active.sum()
        np.testing.assert_array_equal(step.output("latent")[active], last[step.episodes][active])
        last[step.episodes] = step.before.obs
    assert len(steps[-1].episodes) < 16 and not steps[-1].before.active.all()


def test_actions_follow_the_logits_or_their_best():
    chances = np.array([0.1, 0.2, 0.3, 0.35, 0.05])
    actions = first_step("spread", Fixed(logits=np.log(chances))).actions
    assert stats.chisquare(np.bincount(actions.ravel()), chances * actions.size).pvalue > 0.01
    assert abs(np.corrcoef(actions.T)[0, 1]) < 0.05
    assert (first_step("spread", Fixed(greedy=True, logits=np.log(chances))).actions == 3).all()


def test_continuous_actions_are_sampled_then_clipped():
    step = first_step("navigation", Fixed(action=[0.5, 0], action_std=[1, 0.1]), 500)
    assert stats.kstest(step.draws[..., 0].ravel(), stats.norm(0.5, 1).cdf).pvalue > 0.01
    assert stats.kstest(step.draws[..., 1].ravel(), stats.norm(0, 0.1).cdf).pvalue > 0.01
    np.testing.assert_array_equal(step.actions, step.draws.clip(-1, 1))


@pytest.mark.parametrize(
    ("scenario", "outputs", "cause"),
    [
        ("spread", {"logits": [0, np.nan, 0, 0, 0]}, "NaN"),
        ("spread", {"logits": [-np.inf] * 5}, "infinite"),
        ("spread", {"logits": [0] * 6}, "shape"),
        ("spread", {"logits": [0] * 4}, "shape"),
        ("navigation", {"action": [0]}, "shape"),
        ("spread", {"action": [0] * 5}, "no 'logits'"),
        ("navigation", {"action": [0, np.inf]}, "infinite"),
    ],
)
def test_a_broken_output_names_its_entrant(scenario, outputs, cause):
    with pytest.raises(ArenaError, match=f"'fixed'.*{cause}"):
        first_step(scenario, Fixed(**outputs), 2)


def test_keys_differ_by_seed_seat_and_step():
    keys = np.concatenate([noise.seat_keys(np.arange(100), 10, step) for step in range(10)])
    assert len(set(keys)) == 10_000
    assert stats.kstest(noise.uniforms(keys, 3).ravel(), "uniform").pvalue > 0.01

import numpy as np
import pytest
import torch

from arena.policies.function import FunctionPolicy
from arena.policies.habits.policy import Loops
from arena.policies.random import RandomPolicy
from arena.rollout import rollout
from arena.scenario import load_scenario
from arena_agents.acting import learning_policy
from arena_agents.config import Config, make_config
from arena_agents.networks.history import FADING, LAGS, PER_AGENT, make_history
from arena_agents.populations.pool import Member
from arena_agents.trainer import Trainer
from tests.agents.toys import finish, make_trainer, play
from tests.envs.games import game


def summaries(scenario, policies, lineup):
    """The first seat's summary before each step of one episode, with the step."""
    history = make_history(Config().team(scenario.spec), Config(history=True))
    memory = torch.zeros(1, history.memory_size)
    for step in rollout(scenario.make_env(), policies, lineup, [3], {"scenes"}):
        given = (step.before.obs[:, 0], np.zeros(1, np.int64), step.before.last_actions[:, 0])
        summary, memory = history(*map(torch.from_numpy, given), memory)
        yield step, summary[0].numpy()


@pytest.mark.parametrize("name", ["spread", "foraging", "overcooked-ring"])
def test_movements_are_the_others_own_whatever_the_observer_does(name):
    scenario = load_scenario(name)
    axes, others = scenario.spec.seats[0].layout.axes, len(scenario.spec.seats) - 1
    places = []
    for step, summary in summaries(scenario, [RandomPolicy(scenario.spec)], 0):
        places.append([(each.x, each.y) for each in step.before.scenes[0].entities[1 : 1 + others]])
        moves = np.diff(places, axis=0)[::-1]
        traces = summary.reshape(others, 2, -1).transpose(2, 0, 1) @ np.array(axes)
        np.testing.assert_allclose(traces[: min(LAGS, len(moves))], moves[:LAGS], atol=1e-5)
    moved_since = np.cumsum(moves != 0, axis=0) - (moves != 0)
    odd_steps_ago = 0.3 * (FADING**moved_since * moves)[1::2].sum(axis=0)
    assert moves.any() and traces[LAGS + 2] == pytest.approx(odd_steps_ago, abs=2e-3)


def test_tallies_find_an_opponent_who_answers_the_commonest_throw():
    scenario, counts = game("roshambo", horizon=60), np.zeros(3)

    def counter(obs):
        counts[:] += obs[3:]
        return int(counts.argmax() + 1) % 3

    played = list(
        summaries(scenario, [RandomPolicy(scenario.spec), FunctionPolicy(counter)], [0, 1])
    )
    overall_vote = slice(7 * 12 + 3, 7 * 12 + 6)
    hits = [summary[overall_vote].argmax() == step.actions[0, 1] for step, summary in played[20:]]
    assert np.mean(hits) > 0.85


def test_adaptive_learns_to_beat_loops_that_it_never_met():
    settings = {"steps": 18_000, "episodes": 48, "horizon": 25, "minibatches": 8}
    settings |= {"model_width": 32, "model_batch_size": 128, "learning_rate": 5e-3}
    trainer = make_trainer("roshambo", "adaptive", **settings)
    assert finish(trainer)["model/action_accuracy"] > 0.42
    spec = trainer.team.spec
    steps = rollout(
        trainer.env, [learning_policy(trainer.learner, 1.0), Loops(spec, 2)], [0, 1], range(8)
    )
    assert np.mean([step.feedback.rewards[:, 0] for step in steps][12:]) > 0.6


def test_in_a_duel_the_model_is_given_the_enemys_actions_from_either_side():
    settings = {"pool": "scripted", "episodes": 6, "population": False, "habit_share": 0}
    trainer = make_trainer("2s3z-duel", "adaptive", pool_share=1, pool_seats="rest", **settings)
    episodes = play(trainer)
    assert episodes.modelled[0, 1].tolist() == [0, 2, 3, 4, 5, 6, 7, 8, 9]
    assert episodes.own[:, :5].equal(episodes.acted[:, :5]) and not episodes.own[:, 5:].any()
    assert episodes.acted[:, 5:].any()


def test_an_oracle_tells_apart_opponents_who_look_alike_on_the_first_throw():
    scenario = game("roshambo", horizon=1)
    throws = [
        FunctionPolicy(lambda obs, n=n: np.full(len(obs), n), str(n), batched=True)
        for n in range(3)
    ]
    settings = {"oracle": True, "steps": 1500, "episodes": 64, "width": 16, "learning_rate": 0.005}
    config = make_config(settings)
    trainer = Trainer(scenario, config, 0, torch.device("cpu"), [*map(Member, throws)])
    assert finish(trainer)["episode/own_return"] > 0.8


def test_the_reader_scores_each_agent_by_its_own_movements_with_one_network():
    model = make_trainer("spread", "adaptive", population=False).learner.agent.model
    torch.nn.init.zeros_(model.decoder[-1].weight.copies)
    torch.nn.init.zeros_(model.to_latent.weight.copies)
    features = torch.randn(5, 3, model.first + 2 * PER_AGENT)
    rest, first, second = features.split([model.first, PER_AGENT, PER_AGENT], dim=-1)
    straight, swapped = (
        model.decode(model(each, None).latent)["actions"]
        for each in (features, torch.cat([rest, second, first], dim=-1))
    )
    assert not straight.allclose(swapped)
    torch.testing.assert_close(straight, swapped.flip(2))

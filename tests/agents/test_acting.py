"""Every way of playing the policy in training gives the same episodes."""

import pytest
import torch

from arena.rollout import rollout
from arena_agents import acting
from arena_agents.exporting import trace
from tests.agents.toys import cue, make_trainer, play


@pytest.mark.parametrize(
    ("algo", "settings"),
    [("iql", {"share": False}), ("mappo-liam", {"history": True, "share_model": True})],
)
def test_the_traced_graph_plays_as_torch_does_with_the_latest_weights(algo, settings, monkeypatch):
    trainer = make_trainer(cue(late=True), algo, learning_rate=0.1, **settings)
    traced = []
    for _ in range(2):
        expected = play(trainer)
        with monkeypatch.context() as patch:
            patch.setattr(acting, "TRACED_FROM_HORIZON", 0)
            assert isinstance(acting.learning_policy(trainer.learner, 0), acting.TracedPolicy)
            torch.testing.assert_close(play(trainer), expected)
        trainer.iterate()
        traced.append(len(trace._templates))
    assert traced[0] == traced[1]  # tracing takes seconds, so it must not be repeated


@pytest.mark.parametrize("continuous", [False, True])
def test_packing_a_steps_transfers_changes_nothing(continuous):
    trainer = make_trainer(cue(late=True, continuous=continuous), "mappo-liam")
    plain, packed = (acting.LearningPolicy(trainer.learner, 0) for _ in range(2))
    packed._packs = True
    torch.testing.assert_close(
        *(
            [step.decisions[0].outputs for step in rollout(trainer.env, [policy], 0, range(5))]
            for policy in (plain, packed)
        )
    )

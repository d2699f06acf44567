"""One update of the seven ATOM actors of `navigation`, against the paper's equations as written."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from arena_agents.learners.base import Learner
from benchmarks.setting import Setting
from benchmarks.table import Row, Target
from benchmarks.timing import clocked, one_core
from benchmarks.training import make_trainer
from tests.agents.literal_atom import literal_twins


def _together(learner: Learner, features: Tensor) -> Iterator[int]:
    optimiser = learner.make_optimiser(learner.agent.actor)
    while True:
        with learner.autocast():
            actions = learner.agent.actor(features, features[..., :0])["action"]
        optimiser.minimise(actions.square().mean())
        yield 1


def _agent_by_agent(learner: Learner, features: Tensor) -> Iterator[int]:
    twins = literal_twins(learner.agent, learner.config)
    optimisers = [learner.make_optimiser(twin) for twin in twins]
    while True:
        for twin, optimiser, own in zip(twins, optimisers, features.unbind(1), strict=True):
            with learner.autocast():
                actions, _, _ = twin(own)
            optimiser.minimise(actions.square().mean())
        yield 1


@one_core()
def measure(setting: Setting) -> list[Row]:
    rows = []
    for precision in ("bfloat16", "float32"):
        trainer = make_trainer("navigation", "atom", precision=precision)
        trainer.env.reset(np.arange(trainer.config.batch_size))
        features = trainer.learner.perceive(torch.from_numpy(trainer.env.observe().obs))
        ours, literal = setting.pace.rates(
            clocked(_together(trainer.learner, features)),
            clocked(_agent_by_agent(trainer.learner, features)),
        )
        work = f"ATOM's update on `navigation`, {precision}"
        rows.append(Row(work, ours, "updates/s", "literal", literal, Target("at least", 2)))
    return rows

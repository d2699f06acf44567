"""The policy in training, as the rollout loop sees it: through torch, or through onnxruntime."""

from collections.abc import Sequence, Set
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from arena.policies.base import EXPLANATIONS, Inputs, Outputs, Policy
from arena.policies.onnx import graph, runtime
from arena.policies.onnx.routing import join
from arena_agents.exporting.export import EXAMPLE_ROWS
from arena_agents.exporting.trace import NamedModule, Tensors, trace
from arena_agents.learners.base import Learner
from arena_agents.networks.history import WithHistory
from arena_agents.networks.layers import round_size
from arena_agents.networks.modules import ModuleActor

NAME = "the policy in training"
TRACED_FROM_STEPS = 200_000
"""A shorter run could end before tracing has paid."""
TRACED_FROM_HORIZON = 50
"""The graph is given its weights once for each batch, which takes as long as some 40 calls."""
TRACED_UP_TO_NETWORKS = 2
"""A graph runs its networks one by one, and torch all at once."""
TRACED_UP_TO_ROWS = 1024
"""In a larger call the arithmetic outweighs torch's overhead, and bfloat16 or a GPU is faster."""


def learning_policy(learner: Learner, progress: float) -> Policy:
    """The learner's network, exploring, by the faster way. The choice rests on settings alone."""
    config, agent = learner.config, learner.agent
    if (
        config.steps >= TRACED_FROM_STEPS
        and (config.horizon or learner.spec.horizon) >= TRACED_FROM_HORIZON
        and config.episodes * len(learner.team.seats) <= TRACED_UP_TO_ROWS
        and len(agent.groups()) <= TRACED_UP_TO_NETWORKS
        and not agent.actor.talks
        and all(map(_is_built_in, config.parts()))
    ):
        return TracedPolicy(learner, progress)
    policy = LearningPolicy(learner, progress)
    return WithHistory(policy, agent.history, learner.device) if agent.history else policy


def _is_built_in(part: type) -> bool:
    """Someone else's module may change in more than its weights, and be traced at every batch."""
    return part.__module__.startswith("arena_agents.") and not issubclass(part, ModuleActor)


class LearningPolicy(Policy):
    """Plays by torch, on the learner's device."""

    name = NAME

    def __init__(self, learner: Learner, progress: float) -> None:
        self.learner, self.progress = learner, progress
        self.memory_size = learner.agent.memory_size
        self._seats = np.array(learner.team.seats)
        self._packs = learner.device.type != "cpu"

    @torch.inference_mode()
    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        learner, seats = self.learner, len(self._seats)
        # Rows go into a grid [R, N], with a new line wherever the seat index starts again.
        # Seats that talk must also not share a line with those of another episode.
        breaks = inputs.seat[1:] <= inputs.seat[:-1]
        if learner.agent.actor.talks:
            breaks |= inputs.team[1:] != inputs.team[:-1]
        line = np.concatenate([[0], breaks.cumsum()])
        cells = line * seats + np.searchsorted(self._seats, inputs.seat)
        size = round_size(int(line[-1]) + 1) * seats
        full = len(cells) == size

        def to_grid(rows: np.ndarray) -> Tensor:
            grid = rows if full else np.zeros((size, *rows.shape[1:]), rows.dtype)
            if not full:
                grid[cells] = rows
            return torch.from_numpy(grid.reshape(size // seats, seats, *rows.shape[1:]))

        given = inputs.obs, inputs.last_action, memory, inputs.legal, np.ones(len(cells), bool)
        obs, last_action, state, legal, held = self._send([*map(to_grid, given)], learner.device)
        features = learner.perceive(obs)
        with learner.autocast():
            grids = learner.agent(features, last_action, state, wanted, held)
        learner.explore(grids, legal, self.progress)
        outputs = {}
        for name, grid in zip(grids, self._send([*grids.values()], "cpu"), strict=True):
            rows = grid.flatten(0, 1).float().numpy()
            outputs[name] = rows if full else rows[cells]
        return outputs, outputs.pop("next_state", memory)

    def _send(self, grids: Sequence[Tensor], device: torch.device | str) -> Sequence[Tensor]:
        """`grids` [R, N, ...] on `device`. Each transfer waits for a GPU, so they go as one."""
        if not self._packs:
            return grids
        flat = [grid.reshape(*grid.shape[:2], grid.shape[2:].numel()).float() for grid in grids]
        ends = [*accumulate(part.shape[2] for part in flat[:-1])]
        parts = torch.cat(flat, dim=2).to(device).tensor_split(ends, dim=2)
        return [
            part.reshape(grid.shape).to(grid.dtype) for part, grid in zip(parts, grids, strict=True)
        ]


class _WithSummary(NamedModule):
    """Also gives the summary of history, which training records and a policy file keeps in."""

    def forward(self, *tensors: Tensor) -> Tensors:
        outputs = self.network(*tensors)
        return {name: value for name, value in outputs.items() if name not in EXPLANATIONS}


class TracedPolicy(Policy):
    """Plays the present weights as the graph that would be exported.

    On a few dozen rows torch spends most of its time between operations, and onnxruntime does not.
    """

    name = NAME

    @torch.no_grad()
    def __init__(self, learner: Learner, progress: float) -> None:
        self.learner, self.progress = learner, progress
        agent, spec = learner.agent, learner.spec
        self.memory_size = agent.file_memory
        kind, models = _WithSummary if agent.history else NamedModule, {}
        blank = {
            "obs": torch.zeros(EXAMPLE_ROWS, spec.obs_size),
            "seat": torch.full((EXAMPLE_ROWS,), agent.team.seats[0]),
            "last_action": torch.from_numpy(spec.blank_actions(EXAMPLE_ROWS, -1)),
            "state": torch.zeros(EXAMPLE_ROWS, self.memory_size),
        }
        for seats, network in agent.split().items():
            named = kind(network, spec.continuous, self.memory_size).eval()
            models[seats] = trace(named, {name: blank[name] for name in named.inputs})
        model = join(models) if len(models) > 1 else models[seats]
        graph.prune(model.graph, {out.name for out in model.graph.output} - EXPLANATIONS)
        self._session = runtime.Session(model, "The policy in training")
        self._inputs = [each.name for each in graph.graph_inputs(model.graph)]
        self._explores = type(learner).explore is not Learner.explore

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        feeds = {
            name: memory if name == "state" else getattr(inputs, name) for name in self._inputs
        }
        outputs = self._session.run(feeds)
        next_memory = outputs.pop("next_state", memory)
        if self._explores:
            grids = {name: torch.from_numpy(rows[:, None]) for name, rows in outputs.items()}
            self.learner.explore(grids, torch.from_numpy(inputs.legal[:, None]), self.progress)
            outputs = {name: grid[:, 0].numpy(force=True) for name, grid in grids.items()}
        return outputs, next_memory

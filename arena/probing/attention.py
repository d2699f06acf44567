"""Whether what a policy attends to matters to it."""

from collections.abc import Set
from typing import Literal

import numpy as np

from arena import noise
from arena.envs.spec import Spec
from arena.policies.base import Inputs, Outputs, Policy
from arena.probing.latent import next_episode

Target = Literal["most attended", "least attended", "random"]


class HiddenEntity(Policy):
    """`policy`, with one entity's part of each observation taken from another episode.

    Zeros would not hide an entity: in many games they say that it is right here.
    """

    def __init__(self, policy: Policy, spec: Spec, target: Target) -> None:
        self.name, self.card, self.memory_size = policy.name, policy.card, policy.memory_size
        self._policy, self._spec, self._target = policy, spec, target

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        weights = self._policy.act(inputs, memory, {"attention"})[0]["attention"]
        if self._target == "random":  # not the first draws, with which the action is sampled
            actions = inputs.legal.shape[1]
            weights = noise.uniforms(inputs.key, 2 * actions + weights.shape[1])[:, 2 * actions :]
        elif self._target == "least attended":
            weights = -weights
        hidden = np.zeros(inputs.obs.shape, bool)
        for seat in np.unique(inputs.seat).tolist():
            layout, rows = self._spec.seats[seat].layout, np.flatnonzero(inputs.seat == seat)
            assert layout is not None
            columns = np.zeros((len(layout.slots), inputs.obs.shape[1]), bool)
            for index, slot in enumerate(layout.slots[1:], 1):  # never the observer itself
                columns[index, list(slot.columns)] = True
            candidates = layout.filled(inputs.obs[rows]) & columns.any(axis=1)
            ranked = np.where(candidates, weights[rows, : len(columns)], -np.inf)
            hidden[rows] = columns[ranked.argmax(axis=1)]
        obs = np.where(hidden, inputs.obs[next_episode(inputs)], inputs.obs)
        return self._policy.act(inputs._replace(obs=obs), memory, wanted)

"""A policy in the user's own PettingZoo loop."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from arena import noise
from arena.envs.adapters.spaces import MASK, Agent, action_bounds, make_seats
from arena.envs.spec import Spec
from arena.policies.base import Inputs, Policy
from arena.policies.sampling import choose_continuous, choose_discrete
from arena.scenario import Scenario


class Controller:
    """Plays one episode of a parallel environment, and keeps the policy's memory meanwhile.

    Call it once a step, with the observations and infos, for the actions of those agents that the
    policy can play. Given the episode's seed, it samples with a tournament's noise.
    """

    def __init__(self, policy: Policy, env: Any, seed: int | None = None) -> None:
        self._policy, self._env, self._names = policy, env, list(env.possible_agents)
        self._agents = [
            Agent(name, env.observation_space(name), env.action_space(name)) for name in self._names
        ]
        scenario = getattr(env.unwrapped, "scenario", None)
        self._spec = spec = (
            scenario.spec
            if isinstance(scenario, Scenario)
            else Spec(make_seats(self._agents, None), 0, 0, action_bounds(self._agents))
        )
        roles = policy.roles(spec)
        self._seats = [seat for seat in range(len(self._names)) if spec.seats[seat].role in roles]
        self._seed = np.array([np.random.default_rng().integers(2**31) if seed is None else seed])
        self._time, count = 0, len(self._names)
        self._memory = np.zeros((count, policy.memory_size), np.float32)
        self._last = (
            np.zeros((count, spec.action_size), np.float32)
            if spec.continuous
            else np.full(count, -1, np.int64)
        )

    def __call__(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any]) -> dict[Any, Any]:
        """Leave agents out of `observations` to give them to another policy."""
        present = observations.keys() & set(self._env.agents)
        seats = [seat for seat in self._seats if self._names[seat] in present]
        if not seats:
            self._time += 1
            return {}
        inputs = self._inputs(seats, observations, infos)
        outputs, self._memory[seats] = self._policy.act(inputs, self._memory[seats], frozenset())
        if self._spec.bounds:
            low, high = np.array(self._spec.bounds, np.float32)
            actions = choose_continuous(self._policy, outputs, inputs).clip(low, high)
        else:
            actions = choose_discrete(self._policy, outputs, inputs)
        self._last[seats] = actions
        self._time += 1
        return {
            self._names[seat]: self._agents[seat].native(action)
            for seat, action in zip(seats, actions, strict=True)
        }

    def _inputs(
        self, seats: list[int], observations: Mapping[Any, Any], infos: Mapping[Any, Any]
    ) -> Inputs:
        spec = self._spec
        obs = np.zeros((len(seats), spec.obs_size), np.float32)
        legal = np.zeros((len(seats), spec.action_size), bool)
        for row, seat in enumerate(seats):
            name, agent = self._names[seat], self._agents[seat]
            mask = (infos.get(name) or {}).get(MASK)
            obs[row, : agent.obs_size] = agent.flatten(observations[name])
            legal[row, : agent.action_size] = agent.legal(observations[name], mask)
        keys = noise.seat_keys(self._seed, len(self._names), self._time)[seats]
        return Inputs(
            obs, spec.seat_inputs[seats], self._last[seats], legal, keys, spec.sides[seats]
        )

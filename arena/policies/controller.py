"""A policy outside the arena's rollout: in one episode, whose steps someone else takes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arena.envs.adapters.spaces import MASK, AgentSpaces, action_bounds, make_seats
from arena.envs.spec import Spec
from arena.policies.inputs import InputBuilder, Inputs, Playable, no_actions
from arena.policies.sampling import choose
from arena.scenario import Scenario

TO_MOVE = "to_move"
"""The key of an agent's info that is false while its actions are ignored."""


class Stepper:
    """Keeps a policy's memory through one episode, and samples as a tournament does on `seed`."""

    def __init__(self, policy: Playable, spec: Spec, seed: int) -> None:
        self._policy, self._spec, self._seeds, self._time = policy, spec, np.array([seed]), 0
        self._memory = np.zeros((len(spec.seats), policy.memory_size), np.float32)
        self._last, self._build_inputs = no_actions(spec)[0], InputBuilder(spec)

    def act(self, seats: Sequence[int], obs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        """The actions of `seats`, given everyone's `obs` [N, O] and `legal` [N, A]."""
        policy, spec, rows = self._policy, self._spec, list(seats)
        last = self._last[None]
        everyone = self._build_inputs(obs[None], legal[None], last, self._seeds, self._time)
        self._time += 1
        if rows:
            inputs = Inputs._make(part[rows] for part in everyone)
            outputs, self._memory[rows] = policy.act(inputs, self._memory[rows], frozenset())
            drawn = choose([(policy, outputs, inputs)], inputs, spec.continuous)
            self._last[rows] = drawn if spec.bounds is None else drawn.clip(*spec.bounds)
        return self._last[rows]


class Controller:
    """Plays one episode of a PettingZoo environment.

    Call it once a step, with the observations and infos by agent, for the actions of those agents
    that the policy can play and that are to move.
    """

    def __init__(self, policy: Playable, env: Any, seed: int | None = None) -> None:
        self._env, self._names = env, list(env.possible_agents)
        self._agents = [
            AgentSpaces(name, env.observation_space(name), env.action_space(name))
            for name in self._names
        ]
        scenario = getattr(env.unwrapped, "scenario", None)
        self._spec = spec = (
            scenario.spec
            if isinstance(scenario, Scenario)
            else Spec(make_seats(self._agents, None), 0, 0, action_bounds(self._agents))
        )
        roles = policy.roles(spec)
        self._seats = [seat for seat in range(len(self._names)) if spec.seats[seat].role in roles]
        seed = int(np.random.default_rng().integers(2**31)) if seed is None else seed
        self._stepper = Stepper(policy, spec, seed)

    def __call__(self, observations: Mapping[Any, Any], infos: Mapping[Any, Any]) -> dict[Any, Any]:
        """Leave agents out of `observations` to give them to another policy."""
        present = observations.keys() & set(self._env.agents)
        if hasattr(self._env, "agent_selection"):
            present &= {self._env.agent_selection}
        moving = {name for name in present if (infos.get(name) or {}).get(TO_MOVE, True)}
        seats = [seat for seat in self._seats if self._names[seat] in moving]
        obs = np.zeros((len(self._spec.seats), self._spec.obs_size), np.float32)
        legal = np.zeros_like(self._spec.own_actions)
        for seat in seats:
            name, agent = self._names[seat], self._agents[seat]
            mask = (infos.get(name) or {}).get(MASK)
            obs[seat, : agent.obs_size] = agent.flatten(observations[name])
            legal[seat, : agent.action_size] = agent.legal(observations[name], mask)
        return {
            self._names[seat]: self._agents[seat].native(action)
            for seat, action in zip(seats, self._stepper.act(seats, obs, legal), strict=True)
        }

"""What all adapters share: a pool of instances, seeding, padding and the time limit."""

import random
import sys
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from numbers import Integral
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arena import noise
from arena.envs.adapters.closing import close_all
from arena.envs.adapters.spaces import AgentSpaces, action_bounds, make_seats
from arena.envs.base import BatchEnv, Feedback, Observation, take_rows
from arena.envs.rules import MAX_HORIZON
from arena.envs.scene import Entity, Scene
from arena.envs.spec import Spec
from arena.errors import ArenaError

_HORIZON_NAMES = ("max_cycles", "max_steps", "_max_episode_steps")


class Transition(NamedTuple):
    """What one instance gave after a reset or a step. Each sequence has an item per seat."""

    obs: Sequence[Any]
    """None for a seat that got no observation."""
    masks: Sequence[Any]
    """None for a seat that got no mask."""
    active: Sequence[bool]
    """Whether the seat acts next, or would have but for the time limit."""
    rewards: Sequence[float] | float = 0.0
    """One number stands for a common reward."""
    terminated: bool = False
    truncated: bool = False
    info: Any = None


class AdaptedEnv(BatchEnv):
    """Steps one instance per episode. Instances are built when first needed, and then reused.

    They are closed with the adapter, when it is dropped, or at the latest when Python exits.
    A subclass speaks one API, through `_agents`, `_restart` and `_advance`.
    """

    is_adapter = True
    reseeds_globals: ClassVar[bool] = True
    """Whether instances may draw from `random` or `np.random`, which they would then share."""

    def __init__(
        self,
        name: str,
        build: Callable[[], Any],
        spec: Spec | None = None,
        *,
        horizon: int | None = None,
        sides: Mapping[str, int] | None = None,
        common_reward: bool = False,
    ) -> None:
        """`build` makes an instance. Without a `spec`, one is worked out from the keywords."""
        self.name, self._build = name, build
        self.instances: list[Any] = []
        """Those of the running episodes."""
        self._pool: list[Any] = []
        weakref.finalize(self, close_all, name, self._pool)
        self._has_state = True
        with self._outside():
            self._pool.append(self._new_instance())
            self.agents = self._agents(self._pool[0])
            self.spec = spec or self._probe(self._pool[0], horizon, sides, common_reward)

    @abstractmethod
    def _agents(self, instance: Any) -> list[AgentSpaces]: ...

    @abstractmethod
    def _restart(self, instance: Any, seed: int) -> Transition: ...

    @abstractmethod
    def _advance(self, instance: Any, actions: list[Any], active: list[bool]) -> Transition: ...

    def _new_instance(self) -> Any:
        return self._build()

    def _state(self, instance: Any) -> np.ndarray:
        """The instance's own global state. If it has none, the observations are joined."""
        return instance.state()

    def _outcome(self, instance: Any, transition: Transition) -> float:
        """Who won an episode that ends with `transition`. Asked only if the spec has outcomes."""
        raise NotImplementedError

    def _probe(
        self, instance: Any, horizon: int | None, sides: Mapping[str, int] | None, common: bool
    ) -> Spec:
        """Play one step, to learn what the spaces do not tell."""
        seats, bounds = make_seats(self.agents, sides), action_bounds(self.agents)
        start = self._restart(instance, 0)
        try:
            state_size = _flat(self._state(instance)).size
        except Exception:  # environments have many ways of not offering one
            state_size, self._has_state = sum(seat.obs_size for seat in seats), False
        actions = [
            None if obs is None else agent.native(_any_action(agent, obs, mask))
            for agent, obs, mask in zip(self.agents, start.obs, start.masks, strict=True)
        ]
        common |= np.ndim(self._advance(instance, actions, list(start.active)).rewards) == 0
        return Spec(seats, horizon or _own_horizon(instance), state_size, bounds, common)

    @contextmanager
    def _outside(self) -> Iterator[None]:
        """Name the environment in its failures, and keep it off our stdout and generators."""
        saved = (random.getstate(), np.random.get_state()) if self.reseeds_globals else None
        try:
            with redirect_stdout(sys.stderr):
                yield
        except Exception as error:
            cause = error if isinstance(error, ArenaError) else f"{type(error).__name__}: {error}"
            remedy = ". Install it, or correct the name." if isinstance(error, ImportError) else ""
            raise ArenaError(f"Environment {self.name!r}: {cause}{remedy}") from error
        finally:
            if saved:
                random.setstate(saved[0])
                np.random.set_state(saved[1])

    def _reseed(self, seed: int) -> int:
        """32 bits for this step of an episode, which also restart the global generators."""
        bits = int(noise.make_key(seed, noise.WORLD, self._time)) % 2**32
        if self.reseeds_globals:
            random.seed(bits)
            np.random.seed(bits)
        return bits

    def reset(self, seeds: np.ndarray) -> None:
        self._seeds, self._time, transitions = seeds, 0, []
        with self._outside():
            while len(self._pool) < len(seeds):
                self._pool.append(self._new_instance())
            self.instances = self._pool[: len(seeds)]
            for instance, seed in zip(self.instances, seeds.tolist(), strict=True):
                bits = self._reseed(seed)
                transitions.append(self._restart(instance, seed if 0 <= seed < 2**32 else bits))
            self._record(transitions)

    def step(self, actions: np.ndarray) -> Feedback:
        self._time += 1
        assert self._now.active is not None
        transitions, rewards = [], np.zeros(actions.shape[:2])
        with self._outside():
            for row, active in enumerate(self._now.active.tolist()):
                self._reseed(self._seeds[row])
                natives = list(map(AgentSpaces.native, self.agents, actions[row]))
                transitions.append(self._advance(self.instances[row], natives, active))
                rewards[row] = self._shared(np.asarray(transitions[-1].rewards, np.float64))
            if not np.isfinite(rewards).all():
                raise ArenaError("it gave a NaN or infinite reward.")
            self._record(transitions)
            outcomes = None
            if self.spec.has_outcome:
                outcomes = np.array(
                    list(map(self._outcome, self.instances, transitions)), np.float64
                )
        terminated = np.array([transition.terminated for transition in transitions], bool)
        cut = np.array([transition.truncated for transition in transitions], bool)
        truncated = ~terminated & (cut | (self._time >= self.spec.horizon))
        return Feedback(rewards, terminated, truncated, outcomes)

    def _shared(self, rewards: np.ndarray) -> np.ndarray:
        """Under a common reward, each seat gets the sum over its side."""
        if rewards.ndim == 0 or not self.spec.common_reward:
            return rewards
        return np.bincount(self.spec.sides, rewards)[self.spec.sides]

    def _record(self, transitions: list[Transition]) -> None:
        shape = len(transitions), len(self.agents)
        obs = np.zeros((*shape, self.spec.obs_size), np.float32)
        legal = np.zeros((*shape, self.spec.action_size), bool)
        for row, transition in enumerate(transitions):
            acting = not (transition.terminated or transition.truncated)
            for seat, agent in enumerate(self.agents):
                seen, allowed = transition.obs[seat], legal[row, seat, : agent.action_size]
                if seen is not None:
                    obs[row, seat, : agent.obs_size] = agent.flatten(seen)
                    allowed[:] = agent.legal(seen, transition.masks[seat])
                if not allowed.any():
                    if acting and transition.active[seat]:
                        raise ArenaError(f"{agent.name!r} got no observation or no legal action.")
                    allowed[0] = True
        if not np.isfinite(obs).all():
            raise ArenaError("it gave a NaN or infinite observation.")
        self._now = Observation(
            obs, legal, np.array([transition.active for transition in transitions], bool)
        )

    def keep(self, rows: np.ndarray) -> None:
        self.instances = [self.instances[row] for row in rows]
        self._seeds, self._now = self._seeds[rows], take_rows(self._now, rows)

    def close(self) -> None:
        self.instances = []
        close_all(self.name, self._pool)

    def observe(self) -> Observation:
        return self._now

    def state(self) -> np.ndarray:
        if not self._has_state:
            real = np.arange(self.spec.obs_size) < [[agent.obs_size] for agent in self.agents]
            return np.ascontiguousarray(self._now.obs[:, real])
        with self._outside():
            states = np.stack([_flat(self._state(instance)) for instance in self.instances])
            return states.reshape(len(states), self.spec.state_size)

    def slots(self) -> np.ndarray:
        return np.empty((len(self.instances), len(self.agents), 0), np.int64)

    def scene(self, row: int) -> Scene:
        """The instance's own picture or, if it has none, the agents in a row."""
        instance, count = self.instances[row], len(self.agents)
        if getattr(instance, "render_mode", None) == "rgb_array":
            with self._outside():
                image = np.array(instance.render(), np.uint8)[:, :, :3]
            return Scene((0, 0, image.shape[1], image.shape[0]), image=image)
        assert self._now.active is not None
        entities = (
            Entity("agent", index + 0.5, 0, 0.3, seat.side, bool(self._now.active[row, index]))
            for index, seat in enumerate(self.spec.seats)
        )
        return Scene((0, -count / 2, count, count / 2), tuple(entities))


def _flat(state: Any) -> np.ndarray:
    if state is None:
        raise ValueError("its state is None")
    return np.asarray(state, np.float32).ravel()


def _any_action(agent: AgentSpaces, obs: Any, mask: Any) -> np.ndarray:
    if agent.continuous:
        return np.zeros(agent.action_size)
    return np.asarray(np.argmax(agent.legal(obs, mask)))


def _own_horizon(instance: Any) -> int:
    inner = getattr(instance, "unwrapped", instance)
    registered = getattr(getattr(instance, "spec", None), "max_episode_steps", None)
    limits = [registered, *(getattr(inner, name, None) for name in _HORIZON_NAMES)]
    limit = next((int(each) for each in limits if isinstance(each, Integral) and each), 0)
    if not 0 < limit <= MAX_HORIZON:
        problem = f"past the limit of {MAX_HORIZON:,} steps" if limit > 0 else "unknown"
        raise ArenaError(f"its time limit is {problem}. Give one as 'horizon' in a scenario file.")
    return limit


class ReferenceEnv(AdaptedEnv):
    """The package that defines a built-in game. Its kernel lends the state, slots and scenes."""

    reseeds_globals = False

    @abstractmethod
    def mirror(self, instances: Sequence[Any]) -> BatchEnv:
        """The kernel, set to where `instances` stand now."""

    def state(self) -> np.ndarray:
        return self.mirror(self.instances).state()

    def slots(self) -> np.ndarray:
        return self.mirror(self.instances).slots()

    def scene(self, row: int) -> Scene:
        return self.mirror([self.instances[row]]).scene(0)

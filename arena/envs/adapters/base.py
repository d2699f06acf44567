"""What all adapters share: a pool of instances, seeding, padding and the time limit."""

import random
import warnings
import weakref
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from arena import noise
from arena.envs.adapters.guards import close_all, outside_code
from arena.envs.adapters.limits import own_limit, raise_limits
from arena.envs.adapters.spaces import AgentSpaces, action_bounds, make_seats
from arena.envs.base import BatchEnv, Feedback, Observation, take_rows
from arena.envs.scene import Entity, Scene, Secret
from arena.envs.spec import Spec
from arena.errors import ArenaError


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
    waiting: Sequence[bool] | None = None
    """Whether the seat is in the game, but not to move."""


class AdaptedEnv(BatchEnv):
    """Steps one instance per episode. Instances are built when first needed, and then reused.

    They are closed with the adapter, when it is dropped, or at the latest when Python exits.
    A subclass speaks one API, through `_agents`, `_restart` and `_advance`.
    """

    is_adapter = True
    reseeds_globals = True
    """Whether instances may draw from `random` or `np.random`, which they would then share."""
    turn_based: ClassVar[bool] = False

    def __init__(
        self,
        name: str,
        build: Callable[..., Any],
        spec: Spec | None = None,
        horizon: int | None = None,
    ) -> None:
        """`build` makes an instance. Without a `spec`, one is drafted, with a single side."""
        self.name, self._build = name, build
        self.instances: list[Any] = []
        """Those of the running episodes."""
        self.pays_alike = False
        """Whether a common reward is one that each seat is paid, and not the sum of their own."""
        self.find_secrets: Callable[[Any, np.ndarray], list[Secret]] | None = None
        self._pool: list[Any] = []
        weakref.finalize(self, close_all, name, self._pool)
        self._has_state = True
        self._draws: bool | None = None
        """Whether instances give pictures. None: nobody has asked for one yet."""
        self._horizon = horizon
        with self._outside():
            self._pool.append(first := self._new_instance())
            if spec is None:  # some environments make their spaces only then
                first.reset(seed=0)
            self.agents = self._agents(first)
            self.spec = spec or self._draft(first)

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

    def _outcomes(self, transitions: list[Transition]) -> np.ndarray:
        """float64 [B]: who has won, if `transitions` end their episodes."""
        first, second = (self._returns[:, self.spec.sides == side].mean(axis=1) for side in (0, 1))
        return (1 + np.sign(first - second)) / 2

    def _draft(self, instance: Any) -> Spec:
        """Play one step, to learn what the spaces do not tell."""
        seats, bounds = make_seats(self.agents, {}), action_bounds(self.agents)
        start = self._restart(instance, 0)
        try:
            state_size = _flat(self._state(instance)).size
        except Exception:  # environments have many ways of not offering one
            state_size, self._has_state = sum(seat.obs_size for seat in seats), False
        actions = [
            None if obs is None else agent.native(_any_action(agent, obs, mask))
            for agent, obs, mask in zip(self.agents, start.obs, start.masks, strict=True)
        ]
        common = np.ndim(self._advance(instance, actions, list(start.active)).rewards) == 0
        horizon = self._horizon or own_limit(instance, len(seats) if self.turn_based else None)
        return Spec(seats, horizon, state_size, bounds, common, self.turn_based)

    @contextmanager
    def _outside(self) -> Iterator[None]:
        """Keep the environment off our generators too."""
        saved = (random.getstate(), np.random.get_state()) if self.reseeds_globals else None
        try:
            with outside_code(self.name):
                yield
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
        self._episodes = np.arange(len(seeds))
        self._returns = np.zeros((len(seeds), len(self.agents)))
        self._history: list[tuple[np.ndarray, np.ndarray]] = []
        """The episodes and the actions of each step, until the first picture is asked for."""
        with self._outside():
            while len(self._pool) < len(seeds):
                self._pool.append(self._new_instance())
            self.instances = self._pool[: len(seeds)]
            for instance, seed in zip(self.instances, seeds.tolist(), strict=True):
                bits = self._reseed(seed)
                transitions.append(self._restart(instance, seed if 0 <= seed < 2**32 else bits))
                if self._horizon:
                    raise_limits(instance, self._horizon)
            self._record(transitions)

    def step(self, actions: np.ndarray) -> Feedback:
        self._time += 1
        assert self._now.active is not None
        transitions, rewards = [], np.zeros(actions.shape[:2])
        with self._outside():
            for row, active in enumerate(self._now.active.tolist()):
                if self.reseeds_globals:
                    self._reseed(self._seeds[row])
                natives = list(map(AgentSpaces.native, self.agents, actions[row]))
                transitions.append(self._advance(self.instances[row], natives, active))
                rewards[row] = transitions[-1].rewards
            if not np.isfinite(rewards).all():
                raise ArenaError("it gave a NaN or infinite reward.")
            if self.spec.common_reward and np.ndim(transitions[0].rewards):
                rewards = self._common(rewards)
            self._returns = self._returns + rewards
            self._record(transitions)
            outcomes = self._outcomes(transitions) if self.spec.has_outcome else None
        if self._draws is None:
            self._history.append((self._episodes, actions))
        terminated = np.array([transition.terminated for transition in transitions], bool)
        cut = np.array([transition.truncated for transition in transitions], bool)
        truncated = ~terminated & (cut | (self._time >= self.spec.horizon))
        return Feedback(rewards, terminated, truncated, outcomes)

    def _common(self, rewards: np.ndarray) -> np.ndarray:
        """Each seat gets the sum over its side or, if the side is paid alike, that one reward."""
        sides = self.spec.sides
        if not self.pays_alike:
            return np.array([np.bincount(sides, row)[sides] for row in rewards])
        # A seat that has left may be paid nothing.
        counted = (rewards != 0) | self._now.active | self._waiting
        paid = np.where(counted[:, None] & (sides[:, None] == sides), rewards[:, None], -np.inf)
        common = np.nan_to_num(paid.max(axis=-1), neginf=0)
        if not np.allclose(common[counted], rewards[counted]):
            raise ArenaError(
                "it paid the agents of one side differently, though its reward was taken to be "
                "shared. Write 'reward: individual' in the scenario file."
            )
        return common

    def _record(self, transitions: list[Transition]) -> None:
        shape = len(transitions), len(self.agents)
        obs = np.zeros((*shape, self.spec.obs_size), np.float32)
        legal = np.zeros((*shape, self.spec.action_size), bool)
        self._waiting = np.zeros(shape, bool)
        for row, transition in enumerate(transitions):
            for seat, agent in enumerate(self.agents):
                if (seen := transition.obs[seat]) is not None:
                    obs[row, seat, : agent.obs_size] = agent.flatten(seen)
                    legal[row, seat, : agent.action_size] = agent.legal(
                        seen, transition.masks[seat]
                    )
            if transition.waiting:
                self._waiting[row] = transition.waiting
        active = np.array([transition.active for transition in transitions], bool)
        running = np.array([not (each.terminated or each.truncated) for each in transitions])
        stuck = ~legal.any(axis=-1)
        for _, seat in np.argwhere(stuck & active & running[:, None]):
            raise ArenaError(f"{self.agents[seat].name!r} got no observation or no legal action.")
        legal[stuck, 0] = True
        if not np.isfinite(obs).all():
            raise ArenaError("it gave a NaN or infinite observation.")
        self._now = Observation(obs, legal, active)

    def keep(self, rows: np.ndarray) -> None:
        self.instances = [self.instances[row] for row in rows]
        self._seeds, self._now = self._seeds[rows], take_rows(self._now, rows)
        self._returns, self._waiting = self._returns[rows], self._waiting[rows]
        self._episodes = self._episodes[rows]

    def close(self) -> None:
        self.instances = []
        close_all(self.name, self._pool)

    def observe(self) -> Observation:
        return self._now

    def waiting(self) -> np.ndarray | None:
        return self._waiting if self.turn_based else None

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
        if self._draws is None:
            self._start_drawing()
        if self._draws:
            instance, find = self.instances[row], self.find_secrets
            with self._outside():
                image = _picture(instance)
                secrets = tuple(find(instance.unwrapped, image)) if find else ()
            return Scene((0, 0, image.shape[1], image.shape[0]), image=image, secrets=secrets)
        count, present = len(self.agents), (self._now.active | self._waiting)[row].tolist()
        entities = (
            Entity("agent", index + 0.5, 0, 0.3, seat.side, present[index])
            for index, seat in enumerate(self.spec.seats)
        )
        return Scene((0, -count / 2, count, count / 2), tuple(entities))

    def _start_drawing(self) -> None:
        """Play the episodes again on instances that render.

        Many paint at every step once they have a render mode, so none is given until it is needed.
        """
        self._draws, first, build = False, self._pool[0], self._build
        if getattr(first, "render_mode", None) != "rgb_array":
            if "rgb_array" not in getattr(first, "metadata", {}).get("render_modes", ()):
                return
            build = partial(build, render_mode="rgb_array")
        trial = []
        try:
            with self._outside():
                trial.append(build())
                trial[0].reset(seed=0)
                _picture(trial[0])
        except ArenaError as error:  # pyglet, for one, cannot draw without a display
            close_all(self.name, trial)
            warnings.warn(f"{error}. Its agents are drawn in a row instead.", stacklevel=1)
            return
        history, episodes = self._history, self._episodes
        self.close()
        self._build, self._draws, self._pool[:] = build, True, trial
        self.reset(self._seeds)
        for rows, actions in history:
            self.step(actions[np.isin(rows, episodes)])


def _picture(instance: Any) -> np.ndarray:
    return np.array(instance.render(), np.uint8)[:, :, :3]


def _flat(state: Any) -> np.ndarray:
    if state is None:
        raise ValueError("its state is None")
    return np.asarray(state, np.float32).ravel()


def _any_action(agent: AgentSpaces, obs: Any, mask: Any) -> np.ndarray:
    if agent.continuous:
        return np.zeros(agent.action_size)
    return np.asarray(np.argmax(agent.legal(obs, mask)))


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

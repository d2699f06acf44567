"""What all particle games share: bodies, observations and actions behind the batched interface."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, count
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation, take_rows
from arena.envs.layout import Layout, Slot, SlotKind
from arena.envs.scene import Effect, Entity, Rectangle, Scene
from arena.envs.spec import Action, Seat, Spec
from arena.games.particles.parameters import ParticleParameters
from arena.games.particles.physics import Bodies, World, advance, spawn
from arena.games.particles.sight import Sight, describe, fill_slots

CAMERA = (-1.3, -1.3, 1.3, 1.3)
DIRECTIONS = (
    Action("stay"),
    Action("left", (-1, 0)),
    Action("right", (1, 0)),
    Action("down", (0, -1)),
    Action("up", (0, 1)),
)
AXES = (Action("x", (1, 0)), Action("y", (0, 1)))


@dataclass(frozen=True)
class Body:
    kind: Literal["agent", "landmark", "obstacle"]
    radius: float
    solid: bool = True
    spawn_range: float = 1.0
    acceleration: float = 5.0
    max_speed: float = np.inf
    role: str = "agent"
    side: int = 0
    scripted: bool = False


class SlotRule(NamedTuple):
    """One slot of an observation: the nearest of `candidates` that is not yet in another."""

    kind: SlotKind
    candidates: range
    position: bool = True
    velocity: bool = False


def _lay_out(view: Sequence[SlotRule]) -> tuple[list[Slot], list[tuple[int, int, int, int]]]:
    """The slots of `view` and its rows of `Sight`.

    Columns go as in mpe2: own velocity, then all positions, then the others' velocities.
    """
    pairs = count(2, step=2)
    positions = [next(pairs) if sees.position else -1 for sees in view]
    velocities = [0] + [next(pairs) if sees.velocity else -1 for sees in view[1:]]
    slots, table = [], []
    for sees, place, motion in zip(view, positions, velocities, strict=True):
        columns = tuple(start + axis for start in (place, motion) if start >= 0 for axis in (0, 1))
        slots.append(Slot(sees.kind, columns, (place, place + 1) if sees.position else None))
        table.append((place, motion, sees.candidates[0], sees.candidates[-1]))
    return slots, table


class ParticleEnv(BatchEnv):
    """A game gives its bodies, agents first, what each agent sees, and its rewards."""

    anonymous: ClassVar[bool] = False
    common_reward: ClassVar[bool] = False
    boundary: ClassVar[Rectangle | None] = None
    velocity_first = False

    def __init__(self, rules: ParticleParameters, bodies: Sequence[Body], padding: int = 0) -> None:
        """`padding` is the number of zeros that end each observation."""
        self._cast = bodies
        self.bodies = Bodies._make(
            np.array([getattr(body, field) for body in bodies]) for field in Bodies._fields
        )
        agents = [body for body in bodies if body.kind == "agent"]
        actions, bounds = self._action_space(rules.continuous)
        self._thrusts = np.array([action.direction or (0, 0) for action in actions], np.float64)

        views = [_lay_out(self._view(agent)) for agent in range(len(agents))]
        width = max(len(slots) for slots, _ in views)
        tables = np.array([table + [(-1, -1, 0, -1)] * (width - len(table)) for _, table in views])
        self._sight = Sight._make(np.moveaxis(tables, -1, 0).copy())

        seats: list[Seat] = []
        for body, (slots, _) in zip(agents, views, strict=True):
            number = sum(seat.role == body.role for seat in seats)
            size = sum(len(slot.columns) for slot in slots) + padding
            layout = Layout(tuple(slots), anonymous=self.anonymous)
            name = f"{body.role}_{number}"
            seats.append(Seat(name, body.role, size, actions, layout, body.side, body.scripted))
        state_size = 2 * (len(bodies) + len(agents))
        self.spec = Spec(tuple(seats), rules.horizon, state_size, bounds, self.common_reward)

    @abstractmethod
    def _view(self, agent: int) -> list[SlotRule]:
        """The slots of one agent's observation, its own first."""

    @abstractmethod
    def _rewards(self) -> np.ndarray: ...

    def _touch(self, one: Body, other: Body) -> str:
        """What to call it when two agents touch, if the rewards count it."""
        return "bump" if one.solid and one.side == other.side == 0 else ""

    def _action_space(
        self, continuous: bool
    ) -> tuple[tuple[Action, ...], tuple[tuple[float, ...], tuple[float, ...]] | None]:
        """As in mpe2, a continuous action says how hard to take each of the discrete ones."""
        return DIRECTIONS, ((0.0,) * 5, (1.0,) * 5) if continuous else None

    def reset(self, seeds: np.ndarray) -> None:
        world = World(
            position=np.empty((len(seeds), len(self._cast), 2)),
            velocity=np.zeros((len(seeds), len(self.spec.seats), 2)),
        )
        spawn(world, self.bodies, seeds)
        self.start_from(world)

    def start_from(self, world: World) -> None:
        """Start episodes from given positions and velocities."""
        self.world, self._time = world, 0
        self._slots = fill_slots(world, self._sight)

    def step(self, actions: np.ndarray) -> Feedback:
        if self.spec.continuous:
            # Not a matrix product, whose rounding could vary with the size of the batch.
            parts = [actions[..., index, None] * way for index, way in enumerate(self._thrusts)]
            thrust = sum(parts[1:], parts[0])
        else:
            thrust = self._thrusts.take(actions, axis=0)
        advance(self.world, self.bodies, thrust, self.velocity_first)
        self._time += 1
        if self.anonymous:
            self._slots = fill_slots(self.world, self._sight)
        out_of_time = np.full(len(actions), self._time >= self.spec.horizon)
        return Feedback(self._rewards(), np.zeros(len(actions), bool), out_of_time)

    def keep(self, rows: np.ndarray) -> None:
        self.world, self._slots = take_rows(self.world, rows), self._slots[rows]

    def observe(self) -> Observation:
        return Observation(describe(self.world, self._sight, self._slots, self.spec.obs_size))

    def state(self) -> np.ndarray:
        joined = np.concatenate(self.world, axis=1, dtype=np.float32)
        return joined.reshape(len(joined), -1)

    def slots(self) -> np.ndarray:
        return self._slots

    def scene(self, row: int) -> Scene:
        bodies, places = self._cast, self.world.position[row].tolist()
        entities = (
            Entity(body.kind, x, y, body.radius, body.side)
            for body, (x, y) in zip(bodies, places, strict=True)
        )
        events = (
            Effect("event", one, other, label)
            for one, other in combinations(range(len(self.spec.seats)), 2)
            if math.dist(places[one], places[other]) < bodies[one].radius + bodies[other].radius
            and (label := self._touch(bodies[one], bodies[other]))
        )
        return Scene(CAMERA, tuple(entities), boundary=self.boundary, effects=tuple(events))

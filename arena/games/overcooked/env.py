"""Overcooked behind the batched interface."""

from functools import cached_property

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation, take_rows
from arena.envs.scene import Scene
from arena.envs.spec import Action, Seat, Spec
from arena.games.overcooked import kernels, observation
from arena.games.overcooked.kernels import COOKS, EVENTS
from arena.games.overcooked.kitchen import build_kitchen, fixtures
from arena.games.overcooked.observation import HURRY_STEPS, PLANES
from arena.games.overcooked.parameters import OvercookedParameters
from arena.games.overcooked.scenes import Painter

ACTIONS = (
    Action("north", (0, 1)),
    Action("south", (0, -1)),
    Action("east", (1, 0)),
    Action("west", (-1, 0)),
    Action("stay"),
    Action("interact"),
)


class OvercookedEnv(BatchEnv):
    def __init__(self, rules: OvercookedParameters) -> None:
        self.kitchen = kitchen = build_kitchen(rules.kitchen)
        self._jitter = rules.jitter
        self._backdrops = [observation.backdrop(kitchen, hurry) for hurry in (False, True)]
        layout, varying = observation.layout(kitchen), observation.varying(kitchen)
        seats = (
            Seat(
                f"agent_{cook}",
                "cook",
                len(kitchen.tiles) * PLANES,
                ACTIONS,
                layout,
                obs_shape=(kitchen.width, kitchen.height, PLANES),
                varying=varying,
            )
            for cook in range(COOKS)
        )
        self.spec = Spec(
            tuple(seats),
            rules.horizon,
            observation.state_size(kitchen),
            common_reward=True,
            events=EVENTS,
        )

    def reset(self, seeds: np.ndarray) -> None:
        self.world, self._time = kernels.start(self.kitchen, len(seeds)), 0
        if self._jitter:
            kernels.scatter(self.world, self.kitchen, seeds, self._jitter)

    def step(self, actions: np.ndarray) -> Feedback:
        rewards, shaping = kernels.step(self.world, self.kitchen, actions)
        self._time += 1
        over = np.full(len(actions), self._time >= self.spec.horizon)
        return Feedback(rewards, np.zeros(len(actions), bool), over, shaping=shaping)

    def keep(self, rows: np.ndarray) -> None:
        self.world = take_rows(self.world, rows)

    @property
    def _hurry(self) -> bool:
        return self.spec.horizon - self._time < HURRY_STEPS

    def observe(self) -> Observation:
        obs = np.empty((len(self.world.cell), COOKS, self.spec.obs_size), np.float32)
        observation.look(self.world, self.kitchen, self._backdrops[self._hurry], obs)
        return Observation(obs)

    def state(self) -> np.ndarray:
        state = np.zeros((len(self.world.cell), self.spec.state_size), np.float32)
        observation.summarise(self.world, self.kitchen, self._hurry, state)
        return state

    def slots(self) -> np.ndarray:
        rest = range(COOKS, COOKS + len(fixtures(self.kitchen)))
        return np.tile([[0, 1, *rest], [1, 0, *rest]], (len(self.world.cell), 1, 1))

    def events(self) -> np.ndarray:
        return (self.world.event[..., None] == np.arange(len(EVENTS))).astype(np.float32)

    @cached_property
    def _painter(self) -> Painter:
        return Painter(self.kitchen)

    def scene(self, row: int) -> Scene:
        return self._painter.scene(self.world, row)

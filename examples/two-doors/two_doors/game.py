"""Two agents in a corridor score while they stand at the same one of its two doors."""

from collections.abc import Set
from typing import ClassVar

import numpy as np
from pydantic import Field

import arena
from arena import noise
from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.rules import Engine, Horizon, Scripts
from arena.envs.scene import Entity, Scene
from arena.envs.spec import Action, Seat, Spec
from arena.policies.base import Inputs, Outputs, certain
from arena.scenario import Scenario

ACTIONS = (Action("stay"), Action("west", (-1, 0)), Action("east", (1, 0)))
WEST, EAST = 1, 2
STEPS = np.array([0, -1, 1])


class Corridor(BatchEnv):
    """A batch of episodes. The cells run from `-reach` to `reach`, with a door at each end."""

    def __init__(self, reach: int, horizon: int) -> None:
        self.reach = reach
        seats = tuple(Seat(f"walker_{n}", "walker", 2, ACTIONS) for n in range(2))
        self.spec = Spec(seats, horizon, state_size=2, common_reward=True)

    def reset(self, seeds: np.ndarray) -> None:
        # Drawn from the seed alone, so that an episode is the same in any batch.
        draws = noise.uniforms(noise.seat_keys(seeds, 1, -1), 2)
        self.cells, self.time = (draws * (2 * self.reach + 1)).astype(int) - self.reach, 0

    def step(self, actions: np.ndarray) -> Feedback:
        self.cells = (self.cells + STEPS[actions]).clip(-self.reach, self.reach)
        self.time += 1
        met = abs(self.cells.sum(axis=1)) == 2 * self.reach
        return Feedback(
            rewards=np.column_stack([met, met]).astype(float),
            terminated=np.zeros(len(met), bool),
            truncated=np.full(len(met), self.time == self.spec.horizon),
        )

    def keep(self, rows: np.ndarray) -> None:
        self.cells = self.cells[rows]

    def observe(self) -> Observation:
        """Each seat sees its own place, and then the other's."""
        return Observation(self.state()[:, [[0, 1], [1, 0]]])

    def state(self) -> np.ndarray:
        return (self.cells / self.reach).astype(np.float32)

    def slots(self) -> np.ndarray:
        return np.empty((len(self.cells), 2, 0), np.int64)  # the seats declare no `Layout`

    def scene(self, row: int) -> Scene:
        walkers = [Entity("agent", x, 0.5 - n, 0.4) for n, x in enumerate(self.cells[row].tolist())]
        doors = [Entity("landmark", x, 0, 0.5) for x in (-self.reach, self.reach)]
        return Scene((-self.reach - 1, -2, self.reach + 1, 2), (*walkers, *doors))


class NearerDoor(arena.Policy):
    """Walks to the door that is nearer to the pair."""

    def __init__(self, scenario: Scenario) -> None: ...

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        actions = np.where(inputs.obs.sum(axis=1) < 0, WEST, EAST)
        return {"logits": certain(actions, len(ACTIONS))}, memory


class TwoDoors(arena.Rules):
    scripts: ClassVar[Scripts] = {"scripted": NearerDoor}

    family: str = "two-doors"
    reach: int = Field(3, ge=1, le=100)
    """How many cells lie between the middle of the corridor and each door."""
    horizon: Horizon = 12

    def make_env(self, engine: Engine) -> BatchEnv:
        return Corridor(self.reach, self.horizon)

"""What an overlay is, and what it is given to draw with."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pygame import Vector2

from arena.envs.scene import Scene
from arena.view.drawing.camera import Camera
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import PanelCard
from arena.view.drawing.world import Appearance
from arena.view.recording.episode import Episode
from arena.view.recording.predictions import modelled

MOST_ENTITIES = 12
"""How many entities one overlay points at or lists. More cannot be told apart."""
SHORTEST_ARROW = 16


@dataclass(frozen=True)
class Lens:
    """One seat of an episode, at one time."""

    episode: Episode
    time: float
    seat: int
    focus: int | None
    """The entity whose row was picked in a panel."""
    scene: Scene
    """The scene at `time`, which may lie between two moments."""
    appearances: list[Appearance]
    camera: Camera
    fog: bool

    @property
    def moment(self) -> int:
        return min(int(self.time), self.episode.length)

    @property
    def step(self) -> int:
        """The step under way, or at the end the last one."""
        return min(int(self.time), self.episode.length - 1)

    @property
    def acting(self) -> bool:
        return self.step >= 0 and bool(self.episode.active[self.step, self.seat])

    @cached_property
    def hidden(self) -> set[int]:
        """The entities that the fog hides. It lifts when the seat is out of play."""
        return self.episode.unseen(self.seat, math.ceil(self.time)) if self.fog else set()

    def now(self, name: str) -> np.ndarray:
        """The seat's output in this step."""
        values = self.episode.output(name, self.seat)
        assert values is not None, "an overlay is drawn only if the seat gives what it needs"
        return values[self.step]

    @cached_property
    def slots(self) -> dict[int, int]:
        """The slot in which the seat observes each entity in this step: itself, then in order."""
        entities = self.episode.slots[self.step, self.seat].tolist()
        filled = sorted((entity != self.seat, entity, slot) for slot, entity in enumerate(entities))
        return {entity: slot for _, entity, slot in filled if entity >= 0}

    @cached_property
    def modelled(self) -> np.ndarray:
        """int64 [T, K]: the seat that each prediction is about, or -1 for none that acts."""
        return modelled(self.episode, self.seat)

    @property
    def subject(self) -> int | None:
        """The seat whose predictions to show in detail: the one picked, or else the first."""
        seats = [seat for seat in self.modelled[self.step].tolist() if seat >= 0]
        return self.focus if self.focus in seats else min(seats, default=None)

    @cached_property
    def _discs(self) -> list[tuple[Vector2, float]]:
        return [(self.camera.place(e), self.camera.radius(e)) for e in self.scene.entities]

    @cached_property
    def discs(self) -> tuple[np.ndarray, np.ndarray]:
        """Every entity's `place` [E, 2] and `radius` [E]."""
        rows = np.array([(at.x, at.y, radius) for at, radius in self._discs])
        return rows[:, :2], rows[:, 2]

    def place(self, entity: int) -> Vector2:
        return self._discs[entity][0].copy()

    def radius(self, entity: int) -> float:
        return self._discs[entity][1]

    def span(self, source: int, target: int) -> tuple[Vector2, Vector2]:
        """An arrow's ends: from edge to edge or, between two that touch, across the contact."""
        (start, own), (end, radius) = self._discs[source], self._discs[target]
        margin = min(2, (start.distance_to(end) - own - radius - SHORTEST_ARROW) / 2)
        tail = start.move_towards(end, max(own + margin, 0))
        return tail, end.move_towards(start, max(radius + margin, 0))


@dataclass(frozen=True)
class Overlay:
    name: str
    key: str
    """The letter that toggles it."""
    purpose: str
    """Its line in the help."""
    colour: Colour
    needs: str | None = None
    """The policy's output that it draws. Where that is missing, the panel says so instead."""
    below: Callable[[Canvas, Lens], None] | None = None
    above: Callable[[Canvas, Lens], None] | None = None
    """These two draw in the scene, under and over the entities."""
    dims: Callable[[Lens], set[int]] | None = None
    """The entities to draw faintly."""
    card: Callable[[Lens], PanelCard | None] | None = None
    default: bool = True

    def available(self, lens: Lens) -> bool:
        if self.needs == "predicted_actions" and lens.seat == lens.episode.person:
            return True  # the others' predictions of a person stand in for the person's own
        return self.needs is None or lens.episode.output(self.needs, lens.seat) is not None

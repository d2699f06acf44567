"""From places in a scene to places on the canvas, and from whole steps to the time between."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from pygame import FRect, Vector2

from arena.envs.scene import Entity, Rectangle, Scene

MIN_RADIUS = 4.0
"""In points. Nothing is drawn smaller."""
POINTER = 12.0
"""The length of the pointer that stands for an agent outside the picture."""


def open_bounds(scene: Scene) -> Rectangle:
    """The scene's bounds, less all but a margin of any solid wall round its open ground."""
    return _open_bounds(scene.bounds, scene.walls) if scene.walls else scene.bounds


@lru_cache(maxsize=8)
def _open_bounds(bounds: Rectangle, walls: tuple[Rectangle, ...]) -> Rectangle:
    west, south, east, north = bounds
    across, up = np.linspace(west, east, 257), np.linspace(south, north, 257)
    free = np.ones((len(across), len(up)), bool)
    for left, bottom, right, top in walls:
        free[np.ix_((left <= across) & (across <= right), (bottom <= up) & (up <= top))] = False
    if not free.any():
        return bounds
    xs, ys = across[free.any(axis=1)].tolist(), up[free.any(axis=0)].tolist()
    return (
        max(xs[0] - 1, west),
        max(ys[0] - 1, south),
        min(xs[-1] + 1, east),
        min(ys[-1] + 1, north),
    )


@dataclass(frozen=True)
class Camera:
    area: FRect
    origin: Vector2
    """Where the scene's (0, 0) falls."""
    unit: float
    """Points per unit of the scene."""

    @classmethod
    def fit(
        cls, bounds: Rectangle, area: FRect, zoom: float = 1, follow: Entity | None = None
    ) -> "Camera":
        """Show all of `bounds`, or with a `zoom` the part around the entity to `follow`."""
        west, south, east, north = bounds
        unit = zoom * min(area.width / (east - west), area.height / (north - south))
        x, y = (west + east) / 2, (south + north) / 2
        if follow:
            slack_x = max(east - west - area.width / unit, 0) / 2
            slack_y = max(north - south - area.height / unit, 0) / 2
            x = min(max(follow.x, x - slack_x), x + slack_x)
            y = min(max(follow.y, y - slack_y), y + slack_y)
        return cls(area, Vector2(area.centerx - x * unit, area.centery + y * unit), unit)

    def point(self, x: float, y: float) -> Vector2:
        return Vector2(self.origin.x + x * self.unit, self.origin.y - y * self.unit)

    def points(self, places: np.ndarray) -> np.ndarray:
        """`point` for an array [..., 2]."""
        return places * (self.unit, -self.unit) + tuple(self.origin)

    def rectangle(self, box: Rectangle) -> FRect:
        west, south, east, north = box
        size = ((east - west) * self.unit, (north - south) * self.unit)
        return FRect(self.point(west, north), size)

    def radius(self, entity: Entity) -> float:
        """The room that an entity takes: outside the picture, no more than its pointer."""
        radius = max(entity.radius * self.unit, MIN_RADIUS)
        return POINTER if radius > POINTER and self.beyond(entity) else radius

    def beyond(self, entity: Entity) -> Vector2:
        """From where an entity is drawn to where it is. Zero, and so false, within the picture."""
        return self.point(entity.x, entity.y) - self.place(entity)

    def place(self, entity: Entity) -> Vector2:
        """Where to draw an entity. One that has left the picture stays on its edge."""
        x, y = self.point(entity.x, entity.y)
        area = self.area
        return Vector2(
            min(max(x, area.left + MIN_RADIUS), area.right - MIN_RADIUS),
            min(max(y, area.top + MIN_RADIUS), area.bottom - MIN_RADIUS),
        )


def _between(old: Entity, new: Entity, share: float) -> Entity:
    if old == new or not old.present:
        return old

    def blend(start: float | None, end: float | None) -> float | None:
        return start if start is None or end is None else start + (end - start) * share

    goal = new if new.present else old  # what is gone may have no meaningful place
    return replace(
        old,
        x=old.x + (goal.x - old.x) * share,
        y=old.y + (goal.y - old.y) * share,
        radius=old.radius * (1 if new.present else 1 - share**3),
        health=blend(old.health, new.health),
        shield=blend(old.shield, new.shield),
        sprite=goal.sprite if share else old.sprite,  # it turns before it walks
    )


def between(old: Scene, new: Scene, share: float) -> Scene:
    """The scene `share` of the way through the step from `old` to `new`."""
    if old.grid:  # pieces on a board settle in their cells
        share = share * share * (3 - 2 * share)
    pairs = zip(old.entities, new.entities, strict=True)
    entities = tuple(_between(*pair, share) for pair in pairs)
    scenery = new.scenery if share else old.scenery
    return replace(old, entities=entities, effects=new.effects, scenery=scenery)

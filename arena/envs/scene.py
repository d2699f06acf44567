"""What there is to draw at one moment. Plain data: x grows to the right and y upwards."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Rectangle = tuple[float, float, float, float]
"""West, south, east, north."""
Colour = tuple[int, int, int]
"""Red, green and blue, from 0 to 255."""


@dataclass(frozen=True)
class Shape:
    """A line with round ends, which through one point is a disc. With no `width`, a polygon."""

    points: tuple[tuple[float, float], ...]
    colour: Colour | None = None
    """None: the colour by which the renderer tells the entity's player from the others."""
    width: float = 0
    alpha: float = 1
    text: str = ""
    """If given, it is written round the first point instead, with `width` as its height."""


Sprite = tuple[Shape, ...]
"""A game's own drawing of something, from back to front, in the scene's units."""


@dataclass(frozen=True)
class Entity:
    kind: Literal["agent", "landmark", "obstacle", "food"]
    x: float
    y: float
    radius: float
    side: int = 0
    present: bool = True
    """False once eaten or dead: an entity keeps its index for the whole episode."""
    label: str = ""
    """A level, or the name of a kind of unit."""
    health: float | None = None
    shield: float | None = None
    """Health and shield are fractions of their maximum."""
    sight: float | None = None
    """How far it sees: a radius, or on a grid a number of cells each way."""
    sprite: Sprite = ()
    """Drawn round its place, instead of the renderer's token for its kind."""


@dataclass(frozen=True)
class Effect:
    """Something that one entity did to another during the last step."""

    kind: Literal["shot", "heal", "event"]
    """An event, such as a catch, is marked at its target for a moment afterwards."""
    source: int
    target: int
    label: str = ""
    """A word or two for an event."""


@dataclass(frozen=True)
class Secret:
    """A part of a scene's image that is covered while a person plays `seat`."""

    seat: int
    area: tuple[float, float, float, float]
    """Left, top, right and bottom, as fractions of the image."""
    label: str = ""
    """What the seat does know of it."""


@dataclass(frozen=True)
class Scene:
    bounds: Rectangle
    """The region for a fixed camera to show."""
    entities: tuple[Entity, ...] = ()
    """The seats' agents, in seat order, then everything else."""
    grid: bool = False
    """Whether the world is made of unit cells, with entities at their centres."""
    walls: tuple[Rectangle, ...] = ()
    boundary: Rectangle | None = None
    """A line that can be crossed, at a price."""
    effects: tuple[Effect, ...] = ()
    scenery: tuple[Sprite, ...] = ()
    """Drawn on the ground, under all else. A replay stores each distinct sprite only once."""
    image: np.ndarray | None = None
    """uint8 [H, W, 3]: an outside environment's own picture, in place of entities."""
    secrets: tuple[Secret, ...] = ()

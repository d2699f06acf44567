"""The one renderer: a scene's ground, its entities and what they do to each other."""

import math
from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase

import numpy as np
from matplotlib.path import Path
from pygame import FRect, Vector2

from arena.envs.scene import Entity, Scene
from arena.view.drawing import theme
from arena.view.drawing.camera import POINTER, Camera, open_bounds
from arena.view.drawing.canvas import Canvas, Point, arc, regular_polygon, rounded
from arena.view.drawing.pixels import PixelCanvas
from arena.view.drawing.sprites import draw_sprite
from arena.view.drawing.theme import Colour

MAX_GRID_LINES = 200
SMALLEST_LEVEL = 7
"""The least radius, in points, with room for both a level and a tag."""
_UNIT_SHAPES = (None, *map(regular_polygon, (4, 6, 4, 5, 3, 6, 8), (0, 0, 0.5, 0, 0, 0.5, 0.5)))


@dataclass(frozen=True)
class Appearance:
    """How an entity is told from the others, in the scene and in the panels."""

    tag: str
    colour: Colour
    agent: bool = True
    outline: Path | None = None


def unit_kind(entity: Entity) -> str:
    """The entity's label, unless that is a level."""
    return "" if entity.label.isdigit() else entity.label


def appearances_of(scene: Scene, person: int | None = None) -> list[Appearance]:
    """Agents are numbered, and shaped by their kind. Other things are lettered."""
    # A disc has most room for a number, so it goes to the smallest kind, or the most numerous.
    counts = Counter((e.radius, unit_kind(e)) for e in scene.entities if e.kind == "agent")
    ranked = sorted(counts, key=lambda kind: (kind[0], -counts[kind], kind[1]))
    kinds = list(dict.fromkeys(name for _, name in ranked))
    colours = {"landmark": theme.LANDMARK, "obstacle": theme.LANDMARK, "food": theme.FOOD}
    appearances, things = [], 0
    for index, entity in enumerate(scene.entities):
        if entity.kind == "agent":
            colour = theme.PERSON if index == person else theme.side_colour(entity.side)
            outline = _UNIT_SHAPES[kinds.index(unit_kind(entity)) % len(_UNIT_SHAPES)]
            appearances.append(Appearance(str(index), colour, outline=outline))
        else:
            lap, letter = divmod(things, len(ascii_uppercase))
            appearances.append(
                Appearance(f"{ascii_uppercase[letter]}{lap or ''}", colours[entity.kind], False)
            )
            things += 1
    return appearances


def draw_token(canvas: Canvas, appearance: Appearance, at: Point, radius: float = 9) -> None:
    """An entity in small, with its tag."""
    if appearance.agent:
        canvas.shape(at, radius, appearance.colour, outline=appearance.outline)
    if radius >= 5.5:
        size = min(radius * (1.25 if len(appearance.tag) == 1 else 1.0), 11 + radius / 4)
        canvas.text(
            appearance.tag,
            at,
            size,
            theme.BACKDROP if appearance.agent else appearance.colour,
            "centre",
            True,
        )


def draw_ground(
    canvas: Canvas, camera: Camera, scene: Scene, colour: Colour = theme.GROUND
) -> None:
    """The floor, its lines, its walls and scenery. A world with no edge fills the whole area."""
    bounded = scene.grid or scene.walls
    floor = camera.rectangle(scene.bounds).clip(camera.area) if bounded else camera.area
    canvas.fill(floor, colour)
    west, south, east, north = scene.bounds
    spacing = 1 if scene.grid else 2.0 ** round(np.log2(max(east - west, north - south) / 12))
    gap, hair = spacing * camera.unit, max(round(canvas.scale), 1) / canvas.scale
    corner = camera.point(west, south) if scene.grid else camera.origin
    ink = theme.mix(colour, theme.STONE, 0.4 if scene.grid else 0.14)
    if max(floor.size) < gap * MAX_GRID_LINES:
        for x in np.arange(
            floor.left + (corner.x - floor.left) % gap, floor.right - 1, gap
        ).tolist():
            canvas.fill(FRect(x, floor.top, hair, floor.height), ink)
        for y in np.arange(
            floor.top + (corner.y - floor.top) % gap, floor.bottom - 1, gap
        ).tolist():
            canvas.fill(FRect(floor.left, y, floor.width, hair), ink)
    if scene.grid:
        canvas.border(floor, ink, 0)
    if scene.boundary:
        canvas.line(rounded(camera.rectangle(scene.boundary), 0), theme.MUTED, 1.5, 0.8, True)
    walls = [camera.rectangle(wall) for wall in scene.walls]
    for wall in walls:  # all rims first, so that none shows where two walls meet
        canvas.fill(wall.inflate(3, 3).clip(floor), theme.mix(colour, theme.STONE, 0.8))
    for wall in walls:
        canvas.fill(wall.clip(floor), theme.WALL)
    for sprite in scene.scenery:
        draw_sprite(canvas, sprite, camera.origin, camera.unit)


def draw_picture(canvas: Canvas, area: FRect, image: np.ndarray) -> None:
    """An outside environment's own picture, as large as fits."""
    canvas.image(FRect((0, 0), image.shape[1::-1]).fit(area), image, smooth=True)


def draw_body(
    canvas: Canvas, entity: Entity, appearance: Appearance, at: Vector2, radius: float
) -> None:
    """An entity without its tag."""
    if entity.sprite:
        draw_sprite(canvas, entity.sprite, at, radius / (entity.radius or 1), appearance.colour)
    elif entity.kind == "landmark":
        canvas.shape(at, radius * 1.45, appearance.colour, 0.12)
        canvas.shape(at, radius * 1.45, appearance.colour, 0.75, width=1.3)
        canvas.shape(at, radius * 0.35, appearance.colour)
    elif entity.kind == "obstacle":
        canvas.shape(at, radius, theme.mix(theme.GROUND, theme.STONE, 0.6))
        canvas.shape(at, radius, theme.STONE, width=1.5)
    elif entity.kind == "food":
        leaf = [(0, -0.8), (0.1, -1.2), (0.55, -1.3), (0.42, -0.92)]
        canvas.polygon([at + Vector2(corner) * radius for corner in leaf], appearance.colour, 0.7)
        for lobe in (-0.22, 0.22):
            canvas.shape(at + Vector2(lobe, 0.03) * radius, radius * 0.82, appearance.colour)
    else:
        canvas.shape(at, radius, appearance.colour, outline=appearance.outline)


def _draw_gauges(canvas: Canvas, entity: Entity, at: Vector2, radius: float) -> float:
    """Shield, then health, as rings inside the unit's edge: bars would cover its neighbours.

    Gives the radius that is left for its body.
    """
    gauges = ((entity.shield, theme.SHIELD, 0.09), (entity.health, theme.HEALTH, 0.14))
    for level, colour, share in gauges:
        if level is not None:
            width = min(max(radius * share, 1.2), 4)
            if level < 1:
                canvas.shape(at, radius - width / 2, colour, 0.16, width)
            if level > 0:
                filled = arc(math.ceil(360 * min(level, 1)))
                canvas.shape(at, radius - width / 2, colour, 1, width, outline=filled)
            radius -= width + min(radius / 25, 1)
    return radius


def _draw_level(
    canvas: Canvas, level: str, appearance: Appearance, at: Vector2, radius: float
) -> None:
    """A bare number on an agent is always its tag, so with no room for "Lv" the level gives way."""
    if radius >= SMALLEST_LEVEL:
        text, size = f"Lv{level}", max(radius * 0.62, min(radius * 0.85, 8))
    else:
        text, size = appearance.tag if appearance.agent else level, radius * 1.2
    canvas.text(text, at, size, theme.BACKDROP, "centre", True)


def _draw_entity(
    canvas: Canvas, entity: Entity, appearance: Appearance, at: Vector2, radius: float
) -> None:
    if appearance.agent:
        canvas.shape(at, radius + 1.2, theme.BACKDROP, 0.85)
        radius = _draw_gauges(canvas, entity, at, radius)
    if entity.label.isdigit():
        draw_body(canvas, entity, appearance, at, radius)
        _draw_level(canvas, entity.label, appearance, at, radius)
    elif appearance.agent:
        draw_token(canvas, appearance, at, radius)
    else:
        draw_body(canvas, entity, appearance, at, radius)
        if entity.kind != "landmark":
            canvas.text(appearance.tag, at, 11, appearance.colour, "centre", True)


@cache
def _shot_colour(side: int) -> Colour:
    return theme.mix(theme.side_colour(side), theme.TEXT, 0.35)


def draw_effects(
    canvas: Canvas, camera: Camera, scene: Scene, phase: float, hidden: Container[int] = ()
) -> None:
    """Shots and healing, `phase` of the way from their source to their target."""
    shots = defaultdict[int, list[tuple[Vector2, Vector2, Vector2, Vector2]]](list)
    for effect in scene.effects:
        if effect.kind == "event" or effect.source in hidden or effect.target in hidden:
            continue
        source, target = scene.entities[effect.source], scene.entities[effect.target]
        start, end = camera.place(source), camera.place(target)
        bolt = start.lerp(end, phase)
        if effect.kind == "heal":
            canvas.line([start, end], theme.HEALTH, 2, 0.8, dashed=True)
            for arm in (Vector2(4, 0), Vector2(0, 4)):
                canvas.line([bolt - arm, bolt + arm], theme.HEALTH, 3)
        else:
            shots[source.side].append((start, end, bolt.move_towards(start, 11), bolt))
            flash = camera.radius(target) + 5 * phase
            canvas.shape(end, flash, _shot_colour(source.side), 0.3 * phase)
    for side, volley in shots.items():
        canvas.lines([shot[:2] for shot in volley], _shot_colour(side), 1, 0.35)
        canvas.lines([shot[2:] for shot in volley], _shot_colour(side), 2.6)


def draw_entities(
    canvas: Canvas,
    camera: Camera,
    scene: Scene,
    appearances: list[Appearance],
    hidden: Container[int] = (),
) -> None:
    """The dead, things, then agents, the largest first. One out of the picture is a pointer."""
    shown = [
        (entity, appearances[index], camera.place(entity), camera.radius(entity))
        for index, entity in enumerate(scene.entities)
        if index not in hidden
    ]
    shown.sort(key=lambda row: (row[0].present, row[1].agent, -row[3]))
    for entity, appearance, at, radius in shown:
        away = camera.beyond(entity)
        if away.length() > 0.01:
            if entity.present and appearance.agent:
                away.scale_to_length(POINTER)
                canvas.arrow(at - away, at, appearance.colour, 4)
                canvas.text(appearance.tag, at - away * 1.8, 11, appearance.colour, "centre", True)
        elif entity.present and entity.sprite:
            draw_body(canvas, entity, appearance, at, radius)
        elif entity.present:
            _draw_entity(canvas, entity, appearance, at, radius)
        elif appearance.agent:
            for arm in (Vector2(radius, radius) / 2, Vector2(radius, -radius) / 2):
                canvas.line([at - arm, at + arm], appearance.colour, 2, 0.3)
    agents = [
        (at, radius)
        for entity, appearance, at, radius in shown
        if appearance.agent and entity.present
    ]
    landmarks = [
        row[1:]
        for row in shown
        if row[0].kind == "landmark" and not (row[0].sprite or camera.beyond(row[0]))
    ]
    for appearance, at, radius in landmarks:  # they show through the agents that cover them
        if any(size > 2 * radius and at.distance_to(centre) < size for centre, size in agents):
            canvas.shape(at, radius * 1.45, theme.BACKDROP, 0.45, width=1.5)
        others = [other for _, other, _ in landmarks] + [centre for centre, _ in agents]
        _draw_badge(canvas, appearance, _free_corner(at, radius + 5, others), 7)


def _free_corner(at: Vector2, offset: float, others: list[Vector2]) -> Vector2:
    """The corner of `at` that is furthest from any of the `others` nearby."""
    near = [other for other in others if 0 < at.distance_to(other) < 4 * offset]
    corners = [at + Vector2(x, y) * offset for y in (1, -1) for x in (1, -1)]
    return max(corners, key=lambda corner: min(map(corner.distance_to, near), default=0))


def _draw_badge(canvas: Canvas, appearance: Appearance, at: Vector2, radius: float) -> None:
    canvas.shape(at, radius, theme.BACKDROP)
    canvas.text(appearance.tag, at, min(radius * 1.5, 10), appearance.colour, "centre", True)


def draw_badges(
    canvas: Canvas,
    camera: Camera,
    scene: Scene,
    appearances: list[Appearance],
    hidden: Container[int] = (),
) -> None:
    """The tags of things with a sprite, and of all with a level. Rings must not cover them."""
    for index, (entity, appearance) in enumerate(zip(scene.entities, appearances, strict=True)):
        tagged = not appearance.agent if entity.sprite else entity.label.isdigit()
        if not (tagged and entity.present) or index in hidden:
            continue
        if (radius := camera.radius(entity)) >= SMALLEST_LEVEL and not camera.beyond(entity):
            corner = camera.place(entity) + Vector2(1, 1) * max(0.92 * radius, 9.5)
            size, (right, bottom) = min(radius * 0.66, 7.5), camera.area.bottomright
            inside = Vector2(min(corner.x, right - size), min(corner.y, bottom - size))
            _draw_badge(canvas, appearance, inside, size)


def draw_scene(scene: Scene, size: int | tuple[int, int] = 600) -> np.ndarray:
    """Draw one scene, with no overlays.

    Args:
        scene: What an environment's or an episode's `scene` gives.
        size: The width and the height in pixels, or only the longer side.

    Returns:
        The picture, uint8 [H, W, 3].
    """
    if isinstance(size, int):
        west, south, east, north = open_bounds(scene)
        shape = (east - west, north - south) if scene.image is None else scene.image.shape[1::-1]
        size = (
            max(round(size * shape[0] / max(shape)), 1),
            max(round(size * shape[1] / max(shape)), 1),
        )
    canvas = PixelCanvas(size, scale=max(max(size) / 600, 0.75))
    canvas.clear(theme.WALL)
    if scene.image is not None:
        draw_picture(canvas, canvas.area, scene.image)
    else:
        camera = Camera.fit(open_bounds(scene), canvas.area)
        draw_ground(canvas, camera, scene)
        draw_effects(canvas, camera, scene, 0.6)
        draw_entities(canvas, camera, scene, appearances := appearances_of(scene))
        draw_badges(canvas, camera, scene, appearances)
    return canvas.pixels()

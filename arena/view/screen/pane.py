"""One episode's box on the screen: scores above, the scene with its overlays, a legend below."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from pygame import FRect, Vector2

from arena.envs.scene import Rectangle
from arena.view.drawing import theme
from arena.view.drawing.camera import Camera, open_bounds
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import CORNER, PADDING
from arena.view.drawing.world import (
    draw_badges,
    draw_effects,
    draw_entities,
    draw_ground,
    draw_picture,
)
from arena.view.overlays import OVERLAYS, choose_overlays
from arena.view.overlays.base import Lens, Overlay
from arena.view.overlays.senses import draw_sight
from arena.view.recording.episode import Episode
from arena.view.screen.events import draw_events
from arena.view.screen.scores import appearances, draw_legend, draw_scores
from arena.view.screen.table import draw_table, shows_choices

SCORES_HEIGHT = 42
LEGEND_HEIGHT = 26


@dataclass
class ViewState:
    """What the viewer has chosen to look at."""

    time: float = 0
    """In steps, with a fraction while one is under way."""
    seat: int = 0
    pane: int = 0
    """Which of two episodes side by side the panel is about."""
    focus: int | None = None
    overlays: set[str] = field(default_factory=choose_overlays)
    zoom: float = 1
    fog: bool = False
    """Whether to show only what the selected seat observes."""

    def shown(self, lens: Lens) -> list[Overlay]:
        return [o for o in OVERLAYS if o.name in self.overlays and o.available(lens)]


def framing(episodes: Sequence[Episode]) -> Rectangle:
    """What the fixed camera shows. A battle fills little of its map, so it gets a closer frame."""
    scene = episodes[0].scenes[0]
    bounds = open_bounds(scene)
    if episodes[0].person is not None or all(entity.health is None for entity in scene.entities):
        return bounds
    places = np.concatenate([episode.positions.reshape(-1, 2) for episode in episodes])
    margin = 1 + 2 * max(entity.radius for entity in scene.entities)
    west, south = np.maximum(places.min(axis=0) - margin, bounds[:2]).tolist()
    east, north = np.minimum(places.max(axis=0) + margin, bounds[2:]).tolist()
    return (west, south, east, north) if west < east and south < north else bounds


def scene_area(pane: FRect) -> FRect:
    """What the scores and the legend leave of a pane."""
    height = pane.height - SCORES_HEIGHT - LEGEND_HEIGHT
    return FRect(pane.left, pane.top + SCORES_HEIGHT, pane.width, height)


def make_lens(episodes: Sequence[Episode], pane: int, view: ViewState, area: FRect) -> Lens:
    """The selected seat, with the scene filling `area`."""
    episode = episodes[pane]
    time = min(view.time, episode.length)
    scene = episode.scene(time)
    followed = scene.entities[view.seat] if scene.entities else None
    camera = Camera.fit(framing(episodes), area, view.zoom, followed)
    return Lens(episode, time, view.seat, view.focus, scene, appearances(episode), camera, view.fog)


def _draw_selection(canvas: Canvas, at: Vector2, reach: float) -> None:
    """Brackets, as rings mean other things. Their dark edge keeps them clear in a crowd."""
    for corner in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
        tip = at + Vector2(corner) * reach
        arms = [tip - (corner[0] * reach * 0.4, 0), tip, tip - (0, corner[1] * reach * 0.4)]
        canvas.line(arms, theme.BACKDROP, 3.5, 0.8)
        canvas.line(arms, theme.TEXT, 1.5)


def _draw_scene(canvas: Canvas, lens: Lens, view: ViewState, pane: int) -> None:
    scene, camera = lens.scene, lens.camera
    shown = view.shown(lens)[::-1]  # the first is drawn last, and so on top
    overlays = [o for o in shown if lens.step >= 0 and (lens.acting or not o.needs)]
    draw_ground(canvas, camera, scene, theme.mix(theme.GROUND, theme.BACKDROP, 0.55 * view.fog))
    if view.fog:
        draw_sight(canvas, lens)
    for overlay in overlays:
        if overlay.below:
            overlay.below(canvas, lens)
    draw_effects(canvas, camera, scene, lens.time % 1 or 0.7, lens.hidden)
    dimmed = {entity for overlay in overlays if overlay.dims for entity in overlay.dims(lens)}
    inked = [
        replace(appearance, colour=theme.mix(appearance.colour, theme.GROUND, 0.68))
        if e in dimmed
        else appearance
        for e, appearance in enumerate(lens.appearances)
    ]
    draw_entities(canvas, camera, scene, inked, lens.hidden)
    if scene.entities[lens.seat].present:
        _draw_selection(canvas, lens.place(lens.seat), lens.radius(lens.seat) + 4)
    for overlay in overlays:
        if overlay.above:
            overlay.above(canvas, lens)
    draw_badges(canvas, camera, scene, inked, lens.hidden)
    draw_events(canvas, lens)
    for index, entity in sorted(enumerate(scene.entities), key=lambda row: row[1].kind == "agent"):
        if entity.present and index not in lens.hidden:
            spot = FRect((0, 0), (2 * max(lens.radius(index), 8),) * 2)
            spot.center = tuple(lens.place(index))
            canvas.hotspots.append((spot.clip(camera.area), ("select", pane, index)))


def draw_view(canvas: Canvas, lens: Lens, view: ViewState, pane: int = 0) -> None:
    """Whatever there is to see of the game, in the camera's area."""
    area = lens.camera.area
    with canvas.clipped(area):
        if lens.scene.grid or lens.scene.walls or not lens.scene.entities:  # the ground ends
            canvas.fill(area, theme.WALL)
        if shows_choices(lens.episode):
            draw_table(canvas, lens, "predictions" in view.overlays, pane)
        elif lens.scene.image is not None:
            draw_picture(canvas, area, lens.scene.image)
        elif lens.scene.entities:
            _draw_scene(canvas, lens, view, pane)
        else:
            message = "This environment gives no picture."
            canvas.text(message, area.center, 13, theme.MUTED, "centre")


def draw_pane(canvas: Canvas, lens: Lens, view: ViewState, area: FRect, pane: int = 0) -> None:
    inner = area.inflate(-2 * PADDING, 0)
    for strip in (area.topleft, (area.left, area.bottom - SCORES_HEIGHT - CORNER)):
        # The scene covers the rest, and filling it twice would show in the time of a frame.
        canvas.fill(FRect(strip, (area.width, SCORES_HEIGHT + CORNER)), theme.CARD, CORNER)
    draw_scores(canvas, lens, FRect(inner.topleft, (inner.width, SCORES_HEIGHT)), pane)
    legend = FRect(inner.left, lens.camera.area.bottom, inner.width, LEGEND_HEIGHT)
    if shows_choices(lens.episode):
        canvas.text(
            "A ring, or a lit cell, marks who earned most.", legend.midleft, 10, theme.MUTED
        )
    else:
        draw_legend(canvas, lens, legend)
    draw_view(canvas, lens, view, pane)

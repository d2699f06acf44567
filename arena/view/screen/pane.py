"""One episode's box on the screen: scores above, the scene with its overlays, a legend below."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
from pygame import FRect, Vector2

from arena.envs.scene import Rectangle
from arena.view.drawing import theme
from arena.view.drawing.camera import Camera, open_bounds
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import CORNER, PADDING, number, verdict
from arena.view.drawing.world import (
    Appearance,
    appearances_of,
    draw_badges,
    draw_body,
    draw_effects,
    draw_entities,
    draw_ground,
    draw_picture,
    unit_kind,
)
from arena.view.overlays import OVERLAYS, choose_overlays
from arena.view.overlays.base import Lens, Overlay
from arena.view.overlays.senses import draw_sight
from arena.view.recording.episode import Episode, own_outcome

SCORES_HEIGHT = 42
LEGEND_HEIGHT = 26
NARROWEST_SCORE = 90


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


@lru_cache(maxsize=2)
def _appearances(episode: Episode) -> list[Appearance]:
    return appearances_of(episode.scenes[0], episode.person) or [
        Appearance(
            str(index), theme.PERSON if index == episode.person else theme.side_colour(seat.side)
        )
        for index, seat in enumerate(episode.spec.seats)
    ]


def make_lens(episodes: Sequence[Episode], pane: int, view: ViewState, area: FRect) -> Lens:
    """The selected seat, as a pane that fills `area` shows it."""
    episode = episodes[pane]
    time = min(view.time, episode.length)
    scene = episode.scene(time)
    height = area.height - SCORES_HEIGHT - LEGEND_HEIGHT
    window = FRect(area.left, area.top + SCORES_HEIGHT, area.width, height)
    followed = scene.entities[view.seat] if scene.entities else None
    camera = Camera.fit(framing(episodes), window, view.zoom, followed)
    return Lens(
        episode, time, view.seat, view.focus, scene, _appearances(episode), camera, view.fog
    )


def _seat_list(seats: Sequence[int]) -> str:
    if len(seats) > 2 and seats[-1] - seats[0] == len(seats) - 1:
        return f"{seats[0]}\N{EN DASH}{seats[-1]}"
    return ",".join(map(str, seats))


def _draw_scores(canvas: Canvas, lens: Lens, area: FRect, pane: int) -> None:
    """Each entrant's name, seats and return so far."""
    episode, spec = lens.episode, lens.episode.spec
    teams: dict[tuple[int, str, bool], list[int]] = {}
    for seat, name in enumerate(episode.names):
        teams.setdefault((spec.seats[seat].side, name, seat == episode.person), []).append(seat)
    outcome = episode.outcome if lens.moment == episode.length else None
    room = max(int(area.width // NARROWEST_SCORE), 1)
    shown = sorted(sorted(teams.values(), key=lambda seats: lens.seat not in seats)[:room])
    width = min(area.width / len(shown), 250)
    for column, seats in enumerate(shown):
        box = FRect(area.left + column * width, area.top, width - 14, area.height)
        returns = episode.returns[lens.moment, seats]
        score = number(returns[0] if spec.common_reward else returns.sum())
        result = verdict(own_outcome(spec, seats[0], outcome))
        name, left = episode.names[seats[0]], box.left + 10
        where = f"seat{'s' * (len(seats) > 1)} {_seat_list(seats)}"
        stripe = [(box.left + 1.5, box.top + 9), (box.left + 1.5, box.bottom - 9)]
        canvas.line(stripe, lens.appearances[seats[0]].colour, 3)
        if width >= 165:
            used = canvas.text(name, (left, box.top + 14), 13, bold=True, room=box.width - 74)
            detail = f"{where} · {result}" if result else where
            under = canvas.text(detail, (left, box.top + 30), 10, theme.MUTED, room=box.width - 74)
            canvas.text(score, (left + max(used, under) + 10, box.centery), 17, room=64)
        else:
            canvas.text(name, (left, box.top + 14), 11, bold=True, room=box.width - 4)
            used = 4 + canvas.text(result or score, (left, box.top + 29), 10, room=box.width - 4)
            canvas.text(where, (left + used, box.top + 29), 9, theme.MUTED, room=box.width - used)
        canvas.hotspots.append((box, ("select", pane, seats[0])))


def _draw_legend(canvas: Canvas, lens: Lens, area: FRect) -> None:
    """One of each kind of entity, for as long as there is room."""
    episode, seats = lens.episode, lens.episode.spec.seats
    kinds: dict[str, int] = {}
    for index, entity in enumerate(episode.scenes[0].entities):
        name = seats[index].role if index < len(seats) else entity.kind
        kinds.setdefault("you" if index == episode.person else unit_kind(entity) or name, index)
    scripted = [e.kind == "agent" for e in episode.scenes[0].entities[len(seats) :]]
    if any(scripted):
        kinds["enemy"] = len(seats) + scripted.index(True)
    x = area.left
    for name, index in kinds.items():
        entity, appearance = episode.scenes[0].entities[index], lens.appearances[index]
        if x + 18 + canvas.measure(name, 10) > area.right:
            return
        if name == unit_kind(entity):  # either side may field this kind
            appearance = Appearance(appearance.tag, theme.LANDMARK, outline=appearance.outline)
        elif name == "enemy":
            appearance = Appearance(appearance.tag, appearance.colour)
        draw_body(
            canvas,
            entity,
            appearance,
            Vector2(x + 6, area.centery),
            4.5 if entity.kind == "landmark" else 5.5,
        )
        x += 32 + canvas.text(name, (x + 18, area.centery), 10, theme.MUTED)
    for gauge, colour in (("health", theme.HEALTH), ("shield", theme.SHIELD)):
        if any(getattr(e, gauge) is not None for e in lens.scene.entities) and x + 56 < area.right:
            canvas.shape((x + 6, area.centery), 5, colour, width=1.8)
            x += 32 + canvas.text(gauge, (x + 18, area.centery), 10, theme.MUTED)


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
    appearances = [
        replace(appearance, colour=theme.mix(appearance.colour, theme.GROUND, 0.68))
        if e in dimmed
        else appearance
        for e, appearance in enumerate(lens.appearances)
    ]
    draw_entities(canvas, camera, scene, appearances, lens.hidden)
    if scene.entities[lens.seat].present:
        _draw_selection(canvas, lens.place(lens.seat), lens.radius(lens.seat) + 4)
    for overlay in overlays:
        if overlay.above:
            overlay.above(canvas, lens)
    draw_badges(canvas, camera, scene, appearances, lens.hidden)
    for index, entity in sorted(enumerate(scene.entities), key=lambda row: row[1].kind == "agent"):
        if entity.present and index not in lens.hidden:
            spot = FRect((0, 0), (2 * max(lens.radius(index), 8),) * 2)
            spot.center = tuple(lens.place(index))
            canvas.hotspots.append((spot.clip(camera.area), ("select", pane, index)))


def draw_pane(canvas: Canvas, lens: Lens, view: ViewState, area: FRect, pane: int = 0) -> None:
    window, inner = lens.camera.area, area.inflate(-2 * PADDING, 0)
    canvas.fill(area, theme.CARD, CORNER)
    canvas.fill(window, theme.WALL)
    _draw_scores(canvas, lens, FRect(inner.topleft, (inner.width, SCORES_HEIGHT)), pane)
    _draw_legend(canvas, lens, FRect(inner.left, window.bottom, inner.width, LEGEND_HEIGHT))
    with canvas.clipped(window):
        if lens.scene.image is not None:
            draw_picture(canvas, window, lens.scene.image)
        elif lens.scene.entities:
            _draw_scene(canvas, lens, view, pane)
        else:
            message = "This environment gives no picture."
            canvas.text(message, window.center, 13, theme.MUTED, "centre")

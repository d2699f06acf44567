"""Overlays that any policy has: how it chooses, what it can see, and where everyone has been."""

from collections import defaultdict

import numpy as np
from pygame import FRect
from scipy.special import softmax

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import PanelCard, action_label, bar, number, rows
from arena.view.overlays.base import Lens, Overlay

MOST_ACTIONS = 12
TRAIL_STEPS = 12


def _probabilities_card(lens: Lens) -> PanelCard:
    episode, seat = lens.episode, lens.seat
    actions, taken = episode.spec.seats[seat].actions, int(episode.actions[lens.step, seat])
    legal = episode.legal[lens.step, seat, : len(actions)]
    odds = softmax(np.where(legal, np.nan_to_num(lens.now("logits"), nan=-1e30), -3e38))
    usable = np.flatnonzero(
        episode.legal[episode.active[:, seat], seat, : len(actions)].any(axis=0)
    )
    ranked = sorted(usable.tolist(), key=lambda a: (a != taken, not legal[a], -odds[a]))
    shown = sorted(ranked[:MOST_ACTIONS])

    def draw(canvas: Canvas, area: FRect) -> None:
        for action, row in zip(shown, rows(area, len(shown)), strict=True):
            ink = theme.TEXT if action == taken else theme.MUTED if legal[action] else theme.FAINT
            size = min(11, row.height * 0.85)
            canvas.text(action_label(actions[action]), row.midleft, size, ink, room=74)
            if legal[action]:
                colour = theme.mix(
                    theme.CARD, lens.appearances[seat].colour, 1 if action == taken else 0.5
                )
                track = FRect(row.left + 78, row.top, row.width - 116, row.height)
                bar(canvas, track, odds[action], colour)
            canvas.text(
                f"{odds[action]:.0%}" if legal[action] else "illegal",
                row.midright,
                size,
                ink,
                "right",
            )

    remark = "greedy; softmax of scores" if episode.greedy[seat] else "action probabilities"
    return PanelCard("Choice", 17 * len(shown), draw, remark)


def _forces_card(lens: Lens) -> PanelCard:
    episode, seat, bounds = lens.episode, lens.seat, lens.episode.spec.bounds
    assert bounds is not None
    actions = episode.spec.seats[seat].actions[:MOST_ACTIONS]
    taken = episode.actions[lens.step, seat]
    spreads = None if episode.greedy[seat] else episode.output("action_std", seat)
    low, high = np.nan_to_num(bounds, posinf=1, neginf=-1)

    def draw(canvas: Canvas, area: FRect) -> None:
        for index, row in enumerate(rows(area, len(actions))):
            left, width = row.left + 66, row.width - 112
            values = [low[index], high[index], 0, taken[index]]
            if spreads is not None:
                values += list(
                    lens.now("action")[index] + spreads[lens.step, index] * np.array([-1, 1])
                )
            shares = np.interp(np.nan_to_num(values), (low[index], high[index]), (0, 1))
            start, end, zero, value, *band = (
                (left + width * s, row.centery) for s in shares.tolist()
            )
            canvas.text(actions[index].name, row.midleft, 11, theme.MUTED, room=60)
            canvas.line([start, end], theme.LINE, 4)
            if band:
                canvas.line(band, lens.appearances[seat].colour, 10, 0.25)
            canvas.line([zero, value], lens.appearances[seat].colour, 4)
            canvas.shape(value, 4.5, theme.TEXT)
            canvas.text(number(taken[index]), row.midright, 11, align="right", room=40)

    remark = "action taken" if spreads is None else "action taken; mean ± spread"
    return PanelCard("Choice", 18 * len(actions), draw, remark)


def _choice_card(lens: Lens) -> PanelCard | None:
    if lens.episode.spec.continuous:
        return _forces_card(lens)
    return None if lens.episode.output("logits", lens.seat) is None else _probabilities_card(lens)


def draw_sight(canvas: Canvas, lens: Lens) -> None:
    """Light up as far as the seat can see."""
    own = lens.scene.entities[lens.seat]
    if own.sight is None or not own.present:
        return
    if lens.scene.grid:
        reach = own.sight + 0.5
        window = lens.camera.rectangle((own.x - reach, own.y - reach, own.x + reach, own.y + reach))
        box = window.clip(lens.camera.rectangle(lens.scene.bounds))
        corners = [box.topleft, box.topright, box.bottomright, box.bottomleft, box.topleft]
        canvas.polygon(corners, theme.SHIELD, 0.07)
        canvas.line(corners, theme.SHIELD, 1, 0.4)
    else:
        centre, radius = lens.camera.point(own.x, own.y), own.sight * lens.camera.unit
        canvas.shape(centre, radius, theme.SHIELD, 0.06)
        canvas.shape(centre, radius, theme.SHIELD, 0.4, width=1)


def _sight_lines(canvas: Canvas, lens: Lens) -> None:
    draw_sight(canvas, lens)
    if lens.scene.entities[lens.seat].sight is None:
        seen = set(lens.episode.slots[lens.moment, lens.seat].tolist())
        ends = map(lens.place, sorted(seen - {lens.seat, -1} - lens.hidden))
        canvas.lines([(lens.place(lens.seat), end) for end in ends], theme.SHIELD, 1, 0.3, True)


def _trails(canvas: Canvas, lens: Lens) -> None:
    """Each agent's last few steps, fading with age."""
    moments = range(max(lens.moment - TRAIL_STEPS, 0), lens.moment + 1)
    past = lens.episode.positions[moments]
    if lens.fog:  # a line breaks off at a NaN
        for places, moment in zip(past, moments, strict=True):
            places[list(lens.episode.unseen(lens.seat, moment))] = np.nan
    now = [(entity.x, entity.y) for entity in lens.scene.entities]
    trails = lens.camera.points(np.vstack([past, [now]])).swapaxes(0, 1)
    alike = defaultdict[tuple[Colour, float], list[int]](list)
    for index, entity in enumerate(lens.scene.entities):
        if entity.kind == "agent" and entity.present and index not in lens.hidden:
            width = min(max(lens.radius(index) / 4, 1.5), 4)
            alike[lens.appearances[index].colour, width].append(index)
    for (colour, width), agents in alike.items():
        for steps in (TRAIL_STEPS + 2, TRAIL_STEPS // 2):
            canvas.lines(trails[agents, -steps:], colour, width, 0.17)


CHOICE = Overlay("choice", "c", "its action probabilities", theme.SIDES[0], card=_choice_card)
VISION = Overlay(
    "vision",
    "v",
    "what it can see",
    theme.SHIELD,
    below=_sight_lines,
    dims=lambda lens: lens.episode.unseen(lens.seat, lens.moment),
    default=False,
)
TRAILS = Overlay("trails", "k", "where everyone has been", theme.SIDES[0], below=_trails)

"""ATOM's weights: what an agent attends to, and what it takes each other entity to attend to."""

import numpy as np
from pygame import FRect, Vector2

from arena.view import theme
from arena.view.canvas import Canvas
from arena.view.overlays.base import Lens, Overlay
from arena.view.theme import Colour
from arena.view.widgets import Card, shades
from arena.view.world import draw_token

FAINTEST = 0.005
"""Smaller weights get no arrow."""
MOST_COLUMNS = 12
LABELLED_ARROWS = 3


def _weights(lens: Lens, row: np.ndarray) -> dict[int, float]:
    """From weights on slots to weights on the entities that fill them in this step."""
    weights = np.nan_to_num(row).clip(0, 1).tolist()
    return {entity: weights[slot] for entity, slot in lens.slots.items()}


def _draw_arrows(
    canvas: Canvas, lens: Lens, source: int, weights: dict[int, float], colour: Colour
) -> None:
    """An arrow to each entity and a halo round it, both as bold as its weight."""
    start, heaviest = lens.place(source), max([*weights.values(), FAINTEST])
    ranked = sorted(weights, key=weights.__getitem__, reverse=True)
    labels = []
    for entity in ranked[::-1]:
        if (weight := weights[entity]) < FAINTEST or entity in lens.hidden:
            continue
        end, strength = lens.place(entity), 0.2 + 0.75 * weight / heaviest
        halo = lens.radius(entity) + 4 + 14 * weight**0.5
        canvas.shape(end, halo, colour, 0.3 * strength)
        room = start.distance_to(end) - lens.radius(source) - lens.radius(entity)
        if room > 12:
            tail = start.move_towards(end, lens.radius(source) + 2)
            tip = end.move_towards(start, lens.radius(entity) + 3)
            canvas.arrow(tail, tip, colour, 1 + 8 * weight, strength)
        if entity in ranked[:LABELLED_ARROWS] and room > 76 and weight >= 0.05:
            labels.append((start.lerp(end, 0.55), weight))
    placed: list[Vector2] = []
    for middle, weight in labels[::-1]:
        if any(middle.distance_to(other) < 34 for other in placed):
            continue
        placed.append(middle)
        canvas.line([middle - Vector2(9, 0), middle + Vector2(9, 0)], theme.BACKDROP, 15)
        canvas.text(f"{weight:.0%}", middle, 10, colour, "centre", True)


def _attention_arrows(canvas: Canvas, lens: Lens) -> None:
    _draw_arrows(canvas, lens, lens.seat, _weights(lens, lens.now("attention")), theme.ATTENTION)


def _belief_arrows(canvas: Canvas, lens: Lens) -> None:
    if lens.focus is not None and lens.focus in lens.slots:
        row = lens.now("beliefs")[lens.slots[lens.focus]]
        _draw_arrows(canvas, lens, lens.focus, _weights(lens, row), theme.PREDICTION)


def _columns(lens: Lens, weights: dict[int, float]) -> tuple[list[int], str]:
    """As many of the entities as can be read, the heaviest by choice, and a word on the rest."""
    ranked = sorted(weights, key=lambda e: (e not in (lens.seat, lens.focus), -weights[e]))
    shown = [entity for entity in weights if entity in ranked[:MOST_COLUMNS]]
    return shown, f"top {len(shown)} of {len(weights)}" if len(shown) < len(weights) else ""


def _attention_card(lens: Lens) -> Card:
    weights = _weights(lens, lens.now("attention"))
    shown, remark = _columns(lens, weights)

    def draw(canvas: Canvas, area: FRect) -> None:
        width = min(area.width / max(len(shown), 1), 44)
        floor, top = area.bottom - 21, max([*weights.values(), 0.25])
        for column, entity in enumerate(shown):
            x = area.centerx + (column + 0.5 - len(shown) / 2) * width
            height = max((floor - area.top - 13) * weights[entity] / top, 1)
            canvas.fill(
                FRect(x - width * 0.3, floor - height, width * 0.6, height), theme.ATTENTION
            )
            label = f"{100 * weights[entity]:.0f}"
            canvas.text(label, (x, floor - height - 7), 10, theme.MUTED, "centre")
            draw_token(canvas, lens.looks[entity], (x, area.bottom - 9), 8)

    return Card("Attention", 74, draw, remark or "weights, %", theme.ATTENTION)


def _beliefs_card(lens: Lens) -> Card:
    beliefs = np.nan_to_num(lens.now("beliefs"))
    shown, remark = _columns(lens, _weights(lens, beliefs.mean(axis=0)))
    slots = [lens.slots[entity] for entity in shown]
    matrix = beliefs[np.ix_(slots, slots)]

    def draw(canvas: Canvas, area: FRect) -> None:
        if not shown:
            return
        grid = FRect(area.left + 24, area.top + 19, area.width - 26, area.height - 19)
        width, height = min(grid.width / len(shown), 56), min(grid.height / len(shown), 40)
        grid.size = (width * len(shown), height * len(shown))
        levels = matrix / max(matrix.max(), 0.25)
        canvas.image(grid, shades(levels, theme.PREDICTION))
        for index, entity in enumerate(shown):
            row = FRect(area.left, grid.top + index * height, grid.right - area.left, height)
            left, look = grid.left + index * width, lens.looks[entity]
            canvas.fill(FRect(grid.left, row.top, grid.width, 1), theme.CARD)
            canvas.fill(FRect(left, grid.top, 1, grid.height), theme.CARD)
            draw_token(canvas, look, (left + width / 2, area.top + 8), 8)
            draw_token(canvas, look, (row.left + 11, row.centery), min(height / 2, 8))
            canvas.hotspots.append((row, ("focus", entity)))
        if lens.focus in shown:
            index = shown.index(lens.focus)
            row = FRect(area.left, grid.top + index * height, grid.right - area.left, height)
            corners = [row.topleft, row.topright, row.bottomright, row.bottomleft, row.topleft]
            canvas.line(corners, theme.TEXT, 1.2)
            for column, weight in enumerate(matrix[index].tolist()):
                ink = theme.BACKDROP if levels[index, column] > 0.6 else theme.TEXT
                middle = (grid.left + (column + 0.5) * width, row.centery)
                canvas.text(f"{100 * weight:.0f}", middle, min(10, height * 0.8), ink, "centre")

    height = 19 + 21 * min(lens.episode.slots.shape[-1], 9)
    return Card("Beliefs", height, draw, remark or "row attends to column", theme.PREDICTION)


ATTENTION = Overlay(
    "attention",
    "t",
    "what it attends to",
    theme.ATTENTION,
    "attention",
    below=_attention_arrows,
    card=_attention_card,
)
BELIEFS = Overlay(
    "beliefs",
    "b",
    "what it thinks others attend to",
    theme.PREDICTION,
    "beliefs",
    below=_belief_arrows,
    card=_beliefs_card,
)

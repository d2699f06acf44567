"""ATOM's weights: what an agent attends to, and what it takes each other entity to attend to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import PanelCard, shades
from arena.view.drawing.world import draw_token
from arena.view.overlays.base import MOST_ENTITIES, Lens, Overlay

FAINTEST = 0.005
"""Smaller weights get no arrow."""
LABELLED = 0.1
"""Smaller weights get no label."""


def _weights(lens: Lens, row: np.ndarray) -> dict[int, float]:
    """From weights on slots to weights on the entities that fill them in this step."""
    weights = np.nan_to_num(row).clip(0, 1).tolist()
    return {entity: weights[slot] for entity, slot in lens.slots.items()}


class AttentionRow(NamedTuple):
    """One entity's weights on the entities in view, the heaviest last."""

    source: int
    weights: dict[int, float]
    colour: Colour

    def strength(self, entity: int) -> float:
        return 0.2 + 0.75 * self.weights[entity] / max(self.weights.values())


def _attention_row(lens: Lens, source: int, row: np.ndarray, colour: Colour) -> AttentionRow:
    ranked = sorted(_weights(lens, row).items(), key=lambda pair: pair[1])
    shown = {e: weight for e, weight in ranked if weight >= FAINTEST and e not in lens.hidden}
    return AttentionRow(source, shown, colour)


def _own_row(lens: Lens) -> AttentionRow:
    return _attention_row(lens, lens.seat, lens.now("attention"), theme.ATTENTION)


def _ascribed_row(lens: Lens) -> AttentionRow:
    if lens.focus is None or lens.focus not in lens.slots:
        return AttentionRow(lens.seat, {}, theme.PREDICTION)
    return _attention_row(
        lens, lens.focus, lens.now("beliefs")[lens.slots[lens.focus]], theme.PREDICTION
    )


def _spans(lens: Lens, row: AttentionRow) -> Iterator[tuple[int, Vector2, Vector2]]:
    """The tail and tip of the arrow to each of the heaviest that is not too close for one."""
    start, own = lens.place(row.source), lens.radius(row.source)
    for entity in list(row.weights)[-MOST_ENTITIES:]:
        end, radius = lens.place(entity), lens.radius(entity)
        if start.distance_to(end) - own - radius > 12:
            yield entity, start.move_towards(end, own + 2), end.move_towards(start, radius + 3)


def _draw_row(canvas: Canvas, lens: Lens, row: AttentionRow) -> None:
    """Arrows as bold as their weights. Halos also show those on itself and on what it touches."""
    for entity, weight in row.weights.items():
        reach = lens.radius(entity) + 3 + 18 * weight
        canvas.shape(lens.place(entity), reach, row.colour, 0.3 * row.strength(entity))
    for entity, tail, tip in _spans(lens, row):
        canvas.arrow(tail, tip, row.colour, 1 + 8 * row.weights[entity], row.strength(entity))


def _draw_labels(canvas: Canvas, lens: Lens, row: AttentionRow) -> None:
    """The weights of the heaviest arrows, where they cover nothing."""
    crowd = [(lens.place(e), lens.radius(e)) for e in range(len(lens.scene.entities))]
    for entity, tail, tip in reversed(list(_spans(lens, row))):
        weight, middle = row.weights[entity], tail.lerp(tip, 0.42)
        if weight < LABELLED:
            break
        clear = all(middle.distance_to(other) > radius + 15 for other, radius in crowd)
        if clear and tail.distance_to(tip) > 55:
            crowd.append((middle, 15))
            canvas.line([middle - Vector2(9, 0), middle + Vector2(9, 0)], theme.BACKDROP, 15)
            canvas.text(f"{weight:.0%}", middle, 10, row.colour, "centre", True)


def _columns(lens: Lens, weights: dict[int, float]) -> tuple[list[int], str]:
    """As many of the entities as can be read, the heaviest by choice, and a word on the rest."""
    ranked = sorted(weights, key=lambda e: (e not in (lens.seat, lens.focus), -weights[e]))
    shown = [entity for entity in weights if entity in ranked[:MOST_ENTITIES]]
    return shown, f"top {len(shown)} of {len(weights)}" if len(shown) < len(weights) else ""


def _full_scale(weights: list[float] | np.ndarray, entities: int) -> float:
    """The weight that fills a bar or a cell. Even weights stay low, but not too low to see."""
    return float(np.max(weights, initial=3 / max(entities, MOST_ENTITIES)))


def _attention_card(lens: Lens) -> PanelCard:
    weights = _weights(lens, lens.now("attention"))
    shown, remark = _columns(lens, weights)

    def draw(canvas: Canvas, area: FRect) -> None:
        width = min(area.width / max(len(shown), 1), 44)
        floor, top = area.bottom - 21, _full_scale(list(weights.values()), len(weights))
        for column, entity in enumerate(shown):
            x = area.centerx + (column + 0.5 - len(shown) / 2) * width
            height = max((floor - area.top - 13) * weights[entity] / top, 1)
            canvas.fill(
                FRect(x - width * 0.3, floor - height, width * 0.6, height), theme.ATTENTION
            )
            label = f"{100 * weights[entity]:.0f}"
            canvas.text(label, (x, floor - height - 7), 10, theme.MUTED, "centre")
            draw_token(canvas, lens.appearances[entity], (x, area.bottom - 9), 8)

    return PanelCard("Attention", 74, draw, f"{remark or 'weights'}, %", theme.ATTENTION)


def _beliefs_card(lens: Lens) -> PanelCard:
    beliefs = np.nan_to_num(lens.now("beliefs")).clip(0, 1)
    shown, remark = _columns(lens, _weights(lens, beliefs.mean(axis=0)))
    slots = [lens.slots[entity] for entity in shown]
    matrix = beliefs[np.ix_(slots, slots)]

    def draw(canvas: Canvas, area: FRect) -> None:
        if not shown:
            return
        grid = FRect(area.left + 24, area.top + 19, area.width - 26, area.height - 19)
        width, height = min(grid.width / len(shown), 56), min(grid.height / len(shown), 40)
        grid.size = (width * len(shown), height * len(shown))
        grid.centerx = area.centerx + 11
        levels = matrix / _full_scale(matrix, len(lens.slots))
        canvas.image(grid, shades(levels, theme.PREDICTION))
        for index, entity in enumerate(shown):
            row = FRect(grid.left - 24, grid.top + index * height, grid.width + 24, height)
            left, appearance = grid.left + index * width, lens.appearances[entity]
            canvas.fill(FRect(grid.left, row.top, grid.width, 1), theme.CARD)
            canvas.fill(FRect(left, grid.top, 1, grid.height), theme.CARD)
            draw_token(canvas, appearance, (left + width / 2, area.top + 8), 8)
            draw_token(canvas, appearance, (row.left + 11, row.centery), min(height / 2, 8))
            canvas.hotspots.append((row, ("focus", entity)))
        for index, entity in enumerate(shown):
            row = FRect(grid.left - 24, grid.top + index * height, grid.width + 24, height)
            if entity == lens.focus:
                canvas.border(row, theme.TEXT, 3, 1.2)
            if entity == lens.focus or width >= 40:
                for column, weight in enumerate(matrix[index].tolist()):
                    level = levels[index, column]
                    light = theme.TEXT if level > 0.1 else theme.FAINT
                    ink = theme.BACKDROP if level > 0.6 else light
                    middle = (grid.left + (column + 0.5) * width, row.centery)
                    canvas.text(f"{100 * weight:.0f}", middle, min(10, height * 0.8), ink, "centre")

    height = 19 + 21 * min(lens.episode.slots.shape[-1], 9)
    return PanelCard("Beliefs", height, draw, remark or "row attends to column", theme.PREDICTION)


ATTENTION = Overlay(
    "attention",
    "t",
    "its attention weights",
    theme.ATTENTION,
    "attention",
    below=lambda canvas, lens: _draw_row(canvas, lens, _own_row(lens)),
    above=lambda canvas, lens: _draw_labels(canvas, lens, _own_row(lens)),
    card=_attention_card,
)
BELIEFS = Overlay(
    "beliefs",
    "b",
    "the weights it ascribes to others",
    theme.PREDICTION,
    "beliefs",
    below=lambda canvas, lens: _draw_row(canvas, lens, _ascribed_row(lens)),
    above=lambda canvas, lens: _draw_labels(canvas, lens, _ascribed_row(lens)),
    card=_beliefs_card,
)

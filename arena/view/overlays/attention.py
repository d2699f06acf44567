"""ATOM's weights: what an agent attends to, and what it takes each other entity to attend to."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import PanelCard, pill, shades
from arena.view.drawing.world import draw_token
from arena.view.overlays.base import MOST_ENTITIES, Lens, Overlay
from arena.view.recording.predictions import belief_checks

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


def _true_row(lens: Lens, source: int) -> dict[int, float]:
    """What the agent `source` really attends to, if its policy says."""
    episode = lens.episode
    weights = episode.output("attention", source) if source < len(episode.names) else None
    if weights is None or source == lens.seat:
        return {}
    pairs = zip(
        episode.slots[lens.step, source].tolist(), weights[lens.step].tolist(), strict=False
    )
    return {
        e: weight for e, weight in pairs if e >= 0 and weight >= LABELLED and e not in lens.hidden
    }


def _spans(lens: Lens, row: AttentionRow) -> Iterator[tuple[int, Vector2, Vector2]]:
    """The tail and tip of the arrow to each of the heaviest."""
    for entity in list(row.weights)[-MOST_ENTITIES:]:
        if entity != row.source:
            yield entity, *lens.span(row.source, entity)


def _draw_halos(canvas: Canvas, lens: Lens, row: AttentionRow) -> None:
    for entity, weight in row.weights.items():
        reach = lens.radius(entity) + 3 + 18 * weight
        canvas.shape(lens.place(entity), reach, row.colour, 0.3 * row.strength(entity))


def _draw_arrows(canvas: Canvas, lens: Lens, row: AttentionRow) -> None:
    """As bold as their weights, and over the units, which would hide them in a melee."""
    if not (spans := list(_spans(lens, row))):
        return
    for entity, tail, tip in spans:
        canvas.arrow(tail, tip, row.colour, 1 + 8 * row.weights[entity], row.strength(entity))
    places, radii = lens.discs

    # An agent whose number lies under an arrow gets it back, on top.
    tails, tips = np.array([(tuple(tail), tuple(tip)) for _, tail, tip in spans]).swapaxes(0, 1)
    ways, offsets = tips - tails, places[:, None] - tails
    shares = ((offsets * ways).sum(axis=2) / np.square(ways).sum(axis=1).clip(1e-9)).clip(0, 1)
    crossed = np.linalg.norm(offsets - shares[..., None] * ways, axis=2).min(axis=1) < 7
    for entity in np.flatnonzero(crossed).tolist():
        appearance, body = lens.appearances[entity], lens.scene.entities[entity]
        if appearance.agent and body.present and not body.sprite and entity not in lens.hidden:
            whole = lens.radius(entity)  # a token of that size would hide the arrow again
            draw_token(canvas, appearance, lens.place(entity), min(max(whole / 2, 5.5), whole, 8))

    # The heaviest get their weight, at the first spot along them that covers nothing.
    for entity, tail, tip in reversed(spans):
        if row.weights[entity] < LABELLED or tail.distance_to(tip) < 45:
            continue
        for spot in (tail.lerp(tip, share) for share in (0.45, 0.3, 0.6, 0.2, 0.75)):
            if (np.linalg.norm(places - tuple(spot), axis=1) > radii + 14).all():
                places, radii = np.vstack([places, tuple(spot)]), np.append(radii, 14)
                pill(canvas, f"{row.weights[entity]:.0%}", spot, row.colour)
                break


def _draw_belief(canvas: Canvas, lens: Lens) -> None:
    """The belief, broad and pink, under the truth, thin and white."""
    _draw_arrows(canvas, lens, row := _ascribed_row(lens))
    for entity, weight in _true_row(lens, row.source).items():
        if entity != row.source:
            canvas.arrow(*lens.span(row.source, entity), theme.TEXT, 1.2, 0.3 + 0.7 * weight)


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
    checks = belief_checks(lens.episode, lens.seat)
    checked = checks.truth[: lens.step + 1] >= 0
    caption = "Row attends to column."
    if checked.any():
        right, odds = (
            part[: lens.step + 1][checked].mean() for part in (checks.right, checks.odds)
        )
        caption += f" {remark.capitalize()}." if remark else " Boxed: its true top."
        remark = f"top {right:.0%} right, chance {odds:.0%}"

    def draw(canvas: Canvas, area: FRect) -> None:
        if not shown:
            return
        grid = FRect(area.left + 24, area.top + 19, area.width - 26, area.height - 33)
        canvas.text(caption, (area.left, area.bottom - 4), 10, theme.MUTED, room=area.width)
        width, height = min(grid.width / len(shown), 56), min(grid.height / len(shown), 40)
        grid.size = (width * len(shown), height * len(shown))
        grid.centerx = area.centerx + 11
        levels = matrix / _full_scale(matrix, len(lens.slots))
        canvas.image(grid, shades(canvas, levels, theme.PREDICTION))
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
            if (truth := checks.truth[lens.step, slots[index]]) in shown:
                cell = FRect(grid.left + shown.index(truth) * width, row.top, width, height)
                canvas.border(cell.inflate(-2, -2), theme.TEXT, 0, 1.4)
            if entity == lens.focus:
                canvas.border(row, theme.PREDICTION, 3, 1.2)
            if entity == lens.focus or width >= 40:
                for column, weight in enumerate(matrix[index].tolist()):
                    level = levels[index, column]
                    light = theme.TEXT if level > 0.1 else theme.FAINT
                    ink = theme.BACKDROP if level > 0.6 else light
                    middle = (grid.left + (column + 0.5) * width, row.centery)
                    canvas.text(f"{100 * weight:.0f}", middle, min(10, height * 0.8), ink, "centre")

    height = 33 + 21 * min(lens.episode.slots.shape[-1], 9)
    return PanelCard("Beliefs", height, draw, remark, theme.PREDICTION)


ATTENTION = Overlay(
    "attention",
    "t",
    "its attention weights",
    theme.ATTENTION,
    "attention",
    below=lambda canvas, lens: _draw_halos(canvas, lens, _own_row(lens)),
    above=lambda canvas, lens: _draw_arrows(canvas, lens, _own_row(lens)),
    card=_attention_card,
)
BELIEFS = Overlay(
    "beliefs",
    "b",
    "the weights it ascribes to others",
    theme.PREDICTION,
    "beliefs",
    below=lambda canvas, lens: _draw_halos(canvas, lens, _ascribed_row(lens)),
    above=_draw_belief,
    card=_beliefs_card,
)

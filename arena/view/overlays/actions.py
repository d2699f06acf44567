"""Predicted actions: drawn at the agents that they are about, and scored as the episode goes."""

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import (
    PanelCard,
    action_label,
    compass,
    directions,
    mark,
    paragraph,
    push,
    rows,
)
from arena.view.drawing.world import draw_token
from arena.view.overlays.base import MOST_ENTITIES, Lens, Overlay
from arena.view.recording.predictions import STILL, Predictions, predictions_about, predictions_by

REACH = 34
"""The length in points of the arrow for a certain move, or a full force."""
RECENT = 10
"""The running accuracy is over this many steps."""
CHART_HEIGHT = 30
UNLIKELY = 0.06
MOST_ROWS = 7
NO_PREDICTOR = "No co-player predicts actions."


def _draw_move(
    canvas: Canvas, lens: Lens, seat: int, way: Vector2, colour: Colour, width: float
) -> None:
    """An arrow out of the agent, longer for a longer `way`, which is in the scene's axes."""
    if (length := way.length()) > 0.02:
        heading = Vector2(way.x, -way.y) / length
        tail = lens.place(seat) + heading * (lens.radius(seat) + 3)
        tip = tail + heading * (7 + REACH * min(length, 1.2))
        canvas.arrow(tail, tip, colour, width, 0.9)


def _draw_discrete(
    canvas: Canvas, lens: Lens, seat: int, odds: np.ndarray, colour: Colour, width: float
) -> None:
    """Moves as arrows, attacks as lines to their target, and the rest as a ring."""
    at, radius, in_place = lens.place(seat), lens.radius(seat), 0.0
    for action, chance in zip(lens.episode.spec.seats[seat].actions, odds.tolist(), strict=False):
        if action.target is None and action.direction is None:
            in_place += chance
        elif chance < UNLIKELY or action.target in lens.hidden:
            continue
        elif action.target is not None:
            canvas.arrow(*lens.span(seat, action.target), colour, width / 2, 0.15 + 0.75 * chance)
        elif action.direction:
            _draw_move(canvas, lens, seat, Vector2(action.direction) * chance, colour, width)
    if in_place >= UNLIKELY:
        canvas.shape(at, radius + 5, colour, 0.15 + 0.75 * in_place, width=0.5 + width / 2)


def _draw_prediction(canvas: Canvas, lens: Lens, seat: int, predicted: np.ndarray) -> None:
    """The prediction, broad and pink, under the action that was taken, thin and white."""
    spec, taken = lens.episode.spec, lens.episode.actions[lens.step, seat]
    if not lens.scene.entities[seat].present or seat in lens.hidden:
        return
    if spec.continuous:
        _draw_move(canvas, lens, seat, push(spec, seat, predicted), theme.PREDICTION, 5.5)
        _draw_move(canvas, lens, seat, push(spec, seat, taken), theme.TEXT, 1.5)
    else:
        _draw_discrete(canvas, lens, seat, predicted, theme.PREDICTION, 5.5)
        _draw_discrete(canvas, lens, seat, np.arange(len(predicted)) == taken, theme.TEXT, 1.5)


def _predictions(lens: Lens) -> Predictions:
    """A person makes no predictions, so theirs are the ones that the others make of them."""
    personal = lens.seat == lens.episode.person
    return (predictions_about if personal else predictions_by)(lens.episode, lens.seat)


def _listed(lens: Lens, seats: list[int], most: int) -> list[int]:
    """The first `most` of `seats`, and always the picked one, in the order of their numbers."""
    return sorted(sorted(seats, key=lambda seat: (seat != lens.focus, seat))[:most])


def _arrows(canvas: Canvas, lens: Lens) -> None:
    predictions = _predictions(lens)
    now = predictions.where(predictions.step == lens.step)
    for subject in _listed(lens, np.unique(now.subject).tolist(), MOST_ENTITIES):
        _draw_prediction(canvas, lens, subject, now.predicted[now.subject == subject].mean(axis=0))


def _describe(lens: Lens, seat: int, action: np.ndarray) -> str:
    """An action, or the likeliest of a prediction, in a few characters."""
    spec, actions = lens.episode.spec, lens.episode.spec.seats[seat].actions
    if not spec.continuous:
        if action.ndim == 0:
            return action_label(actions[int(action)])
        likeliest = int(action[: len(actions)].argmax())
        return f"{action_label(actions[likeliest])} · {action[likeliest]:.0%}"
    if not directions(actions).any():
        return " ".join(f"{value:z.1f}" for value in action[: len(actions)])
    force = push(spec, seat, action)
    return "still" if force.length() < STILL else f"{compass(force)} {force.length():.1f}"


def _draw_progress(canvas: Canvas, area: FRect, predictions: Predictions, lens: Lens) -> None:
    """The share right in the last few steps, as the episode has gone on, over a line for chance."""
    seen = predictions.where(predictions.step <= lens.step)
    canvas.fill(area, theme.BACKDROP)
    if not len(seen.step):
        return
    made, right = (
        np.convolve(np.bincount(seen.step, counts), np.ones(RECENT))[seen.step[0] : 1 - RECENT]
        for counts in (None, seen.right)
    )
    plot, steps = area.inflate(-4, -4), max(lens.episode.length, min(lens.episode.spec.horizon, 25))
    across = plot.left + plot.width * (seen.step[0] + np.arange(len(made) + 1)) / steps
    heights = plot.bottom - plot.height * right / made.clip(1)
    curve = np.stack([across, np.append(heights[0], heights)], axis=1)
    floor = [(across[-1], plot.bottom), (across[0], plot.bottom)]
    canvas.line(np.vstack([curve, floor]), theme.PREDICTION, 0, 0.25)
    canvas.line(curve, theme.PREDICTION, 1.5)
    y = plot.bottom - plot.height * seen.chance(lens.step)
    canvas.line([(plot.left, y), (plot.right, y)], theme.MUTED, 1, 0.8, dashed=True)


def _card(lens: Lens) -> PanelCard:
    episode, predictions = lens.episode, _predictions(lens)
    personal = lens.seat == episode.person
    others = predictions.observer if personal else predictions.subject
    step = lens.step if lens.acting else predictions.step.max(initial=-1)  # a fallen player's last
    now = {int(others[index]): index for index in np.flatnonzero(predictions.step == step)}
    shown = [now[other] for other in _listed(lens, list(now), MOST_ROWS)]
    most = min(len(episode.names) - 1 if personal else lens.modelled.shape[1], MOST_ROWS)

    def draw(canvas: Canvas, area: FRect) -> None:
        if not len(predictions.step):
            paragraph(canvas, area, _why_none(lens))
            return
        chart = FRect(area.left, 0, area.width, max(area.height - 22 * (most + 1), 16))
        chart.bottom = area.bottom
        _draw_progress(canvas, chart, predictions, lens)
        table = FRect(area.topleft, (area.width, chart.top - area.top - 4))
        header, *lines = rows(table, len(shown) + 1)
        expected, did = area.left + 26, area.left + 26 + (area.width - 26) * 0.47
        part = f", {len(shown)} of {len(now)}" if len(now) > len(shown) else ""
        canvas.text(f"expected{part}", (expected, header.centery - 2), 10, theme.PREDICTION)
        canvas.text("you did" if personal else "did", (did, header.centery - 2), 10, theme.MUTED)
        measure = "in 45°" if episode.spec.continuous else "right"
        canvas.text(measure, (area.right, header.centery - 2), 10, theme.MUTED, "right")
        for index, row in zip(shown, lines, strict=True):
            other, subject, y = int(others[index]), int(predictions.subject[index]), row.centery
            if not personal:
                canvas.hotspots.append((row, ("focus", other)))
                if other == lens.focus:
                    canvas.fill(row.inflate(10, 0), theme.LINE, 5)
            draw_token(
                canvas, lens.appearances[other], (row.left + 9, y), min(row.height / 2 - 0.5, 8)
            )
            forecast = _describe(lens, subject, predictions.predicted[index])
            canvas.text(forecast, (expected, y), 11, room=did - expected - 6)
            mark(canvas, predictions.right[index], (did, y))
            taken = _describe(lens, subject, episode.actions[step, subject])
            canvas.text(taken, (did + 13, y), 11, room=area.right - did - 49)
            accuracy = predictions.where(others == other).accuracy(lens.step)
            canvas.text(f"{accuracy:.0%}", (area.right, y), 11, theme.MUTED, "right")

    accuracy = predictions.accuracy(lens.step)
    remark = ""
    if accuracy is not None:
        remark = f"{accuracy:.0%} right, chance {predictions.chance(lens.step):.0%}"
    title = "They predict you" if personal else "Predictions"
    silent = lens.step >= 0 and "predicted_actions" not in episode.outputs
    return PanelCard(
        title, 24 if silent else 24 + CHART_HEIGHT + 20 * most, draw, remark, theme.PREDICTION
    )


def _why_none(lens: Lens) -> str:
    episode = lens.episode
    if lens.step < 0:
        return "After each move, see what the others expected you to do."
    if "predicted_actions" in episode.outputs:
        return "No prediction about this seat yet." if lens.seat == episode.person else "None yet."
    return NO_PREDICTOR


PREDICTIONS = Overlay(
    "predictions",
    "p",
    "what it expects others to do",
    theme.PREDICTION,
    "predicted_actions",
    above=_arrows,
    card=_card,
)

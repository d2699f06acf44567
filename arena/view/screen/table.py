"""The picture of a game that has no places, only choices: who chose what, and who saw it coming.

It shows the step that was played last, so a player sees a prediction only after choosing.
"""

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.theme import Colour
from arena.view.drawing.widgets import bar, draw_icon, mark
from arena.view.overlays.base import Lens
from arena.view.recording.episode import Episode
from arena.view.recording.predictions import Predictions, predictions_about, predictions_by

MOST_SEATS = 4
LABEL_WIDTH = 76


def shows_choices(episode: Episode) -> bool:
    """Whether the game asks for this picture, or has no other and few enough seats for it."""
    blank = not (episode.pictures or episode.scenes[0].entities)
    fits = len(episode.names) <= MOST_SEATS and not episode.spec.continuous
    return fits and (blank or bool(episode.guide.icons))


def _draw_action(
    canvas: Canvas, lens: Lens, seat: int, action: int, at: Vector2, radius: float, colour: Colour
) -> None:
    name = lens.episode.spec.seats[seat].actions[action].name
    if icon := lens.episode.guide.icons.get(name):
        draw_icon(canvas, icon, at, radius, colour)
    else:
        canvas.text(str(action), at, radius * 1.2, colour, "centre", True)


def _draw_latest(canvas: Canvas, lens: Lens, area: FRect, pane: int) -> None:
    """Each seat's choice in large, ringed if it earned the most."""
    episode, seats = lens.episode, len(lens.episode.names)
    radius = min((area.height - 52) / 2, area.width / seats * 0.36, 88)
    for seat in range(seats):
        offset = (seat + 0.5 - seats / 2) * min(area.width / seats, 3.2 * radius)
        at = Vector2(area.centerx + offset, area.centery - 14)
        colour = lens.appearances[seat].colour
        canvas.shape(at, radius, theme.mix(theme.GROUND, colour, 0.09))
        canvas.hotspots.append(
            (FRect(at, (0, 0)).inflate(2 * radius, 2 * radius), ("select", pane, seat))
        )
        if lens.step < 0 or not episode.active[lens.step, seat]:
            canvas.text("?", at, radius * 0.8, theme.FAINT, "centre", True)
            continue
        action, rewards = int(episode.actions[lens.step, seat]), episode.rewards[lens.step]
        ahead = rewards[seat] == rewards.max() > rewards.min()
        growth = min(0.75 + (lens.time % 1 or 1), 1)
        _draw_action(canvas, lens, seat, action, at, 0.72 * radius * growth, colour)
        if ahead:
            canvas.shape(at, radius, colour, width=3)
        gain = f"{rewards[seat]:+z.3g}".replace("-", "\N{MINUS SIGN}") if rewards[seat] else "0"
        caption = f"{episode.spec.seats[seat].actions[action].name}  {gain}"
        ink = theme.TEXT if ahead else theme.MUTED
        canvas.text(caption, at + Vector2(0, radius + 17), 15, ink, "centre", ahead, 3 * radius)


def _draw_expectation(canvas: Canvas, lens: Lens, area: FRect, made: Predictions) -> None:
    """The odds that the latest prediction gave the likeliest actions."""
    if not len((now := made.where(made.step == lens.step)).step):
        return
    episode, subject, odds = lens.episode, int(now.subject[0]), now.predicted[0]
    actions = episode.spec.seats[subject].actions
    whom = "you" if subject == episode.person else episode.names[subject]
    headline = f"{episode.names[now.observer[0]]} expected from {whom}"
    canvas.text(headline, (area.centerx, area.top + 9), 12, theme.MUTED, "centre", room=area.width)
    shown = sorted(np.argsort(-odds[: len(actions)], kind="stable")[:3].tolist())
    width = min(area.width / len(shown), 170)
    for column, action in enumerate(shown):
        left, y = area.centerx + (column - len(shown) / 2) * width + 8, area.top + 34
        likeliest = action == odds.argmax()
        ink = theme.PREDICTION if likeliest else theme.mix(theme.GROUND, theme.PREDICTION, 0.5)
        _draw_action(canvas, lens, subject, action, Vector2(left + 12, y + 3), 14, ink)
        label, bright = f"{actions[action].name} {odds[action]:.0%}", theme.TEXT
        canvas.text(
            label, (left + 30, y - 4), 12, bright if likeliest else theme.MUTED, room=width - 34
        )
        bar(canvas, FRect(left + 30, y + 6, width - 50, 8), float(odds[action]), ink, 5)


def _draw_history(canvas: Canvas, lens: Lens, area: FRect, made: Predictions) -> None:
    """A row of recent choices for each seat, the latest on the right, then the predictions."""
    episode, seats = lens.episode, len(lens.episode.names)
    cell = area.height / (seats + 1.7 * bool(len(made.step)))
    count = int((area.width - LABEL_WIDTH) // cell)
    steps = range(max(lens.step + 1 - count, 0), lens.step + 1)
    labels = [*episode.names, *["expected"] * bool(len(made.step))]
    for row, label in enumerate(labels):
        ink = theme.MUTED if row < seats else theme.PREDICTION
        canvas.text(
            label, (area.left, area.top + (row + 0.5) * cell), 11, ink, room=LABEL_WIDTH - 4
        )
    for column, step in enumerate(steps):
        at = Vector2(area.left + LABEL_WIDTH + (column + 0.5) * cell, area.top + cell / 2)
        rewards = episode.rewards[step]
        for seat in np.flatnonzero(episode.active[step]).tolist():
            colour, place = lens.appearances[seat].colour, at + Vector2(0, seat * cell)
            if rewards[seat] == rewards.max() > rewards.min():
                plate = FRect(place, (0, 0)).inflate(cell - 2, cell - 2)
                canvas.fill(plate, theme.mix(theme.GROUND, colour, 0.24), 4)
            _draw_action(
                canvas, lens, seat, episode.actions[step, seat], place, cell * 0.42, colour
            )
        for index in np.flatnonzero(made.step == step)[:1]:
            subject, action = made.subject[index], int(made.predicted[index].argmax())
            place = at + Vector2(0, seats * cell)
            if action < len(episode.spec.seats[subject].actions):
                _draw_action(canvas, lens, subject, action, place, cell * 0.42, theme.PREDICTION)
            mark(canvas, made.right[index], place + Vector2(-5, 0.85 * cell))


def draw_table(canvas: Canvas, lens: Lens, predicting: bool, pane: int) -> None:
    """With `predicting`, it also shows what the selected seat, or a person's opponent, expected."""
    episode, whole = lens.episode, lens.camera.area
    personal = lens.seat == episode.person
    made = (predictions_about if personal else predictions_by)(episode, lens.seat)
    made = made.where(np.full(len(made.step), predicting))
    canvas.fill(whole, theme.GROUND)
    area = whole.inflate(-28, -20)
    cell = min(area.height / 14, 30)
    history = FRect(
        area.left, 0, area.width, cell * (len(episode.names) + 1.7 * bool(len(made.step)))
    )
    history.bottom = area.bottom
    odds = FRect(area.left, history.top - 66, area.width, 60)
    top = (odds if len(made.step) else history).top
    _draw_latest(canvas, lens, FRect(area.topleft, (area.width, top - area.top)), pane)
    _draw_expectation(canvas, lens, odds, made)
    _draw_history(canvas, lens, history, made)

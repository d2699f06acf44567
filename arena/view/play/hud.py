"""What only a player sees: the controls, marks on the targets in reach, and the results."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas, Command
from arena.view.drawing.widgets import (
    PanelCard,
    action_label,
    bar,
    compass,
    keycap,
    number,
    rows,
    verdict,
)
from arena.view.overlays.base import Lens
from arena.view.play.boards import PlayerRating
from arena.view.play.person import Person

PLAIN_KEYS = ("space", "e")
"""For the first legal actions that neither move nor aim."""
NEAREST_KEY = "q"
MOST_BUTTONS = 16


class Button(NamedTuple):
    key: str
    label: str
    command: Command | None = None
    legal: bool = True
    lit: bool = False


def _continuous_buttons(person: Person) -> list[Button]:
    if person.steers:
        keys = {"←": "left", "→": "right", "↑": "up", "↓": "down"}
        pushes = [
            Button(cap, key, ("key", key), lit=key in person.held) for cap, key in keys.items()
        ]
        return [*pushes, Button("Mouse", "steer"), Button("Space", "coast", ("key", "space"))]
    return [
        Button("Space", "rest", ("key", "space")),
        Button("Shift", "lower"),
        *(
            Button(str(d) if d < 10 else "·", f"raise {d}", ("act", d))
            for d in range(len(person.actions))
        ),
    ][:MOST_BUTTONS]


def _discrete_buttons(person: Person, legal: np.ndarray, cursor: int) -> list[Button]:
    if not person.steers:
        first = cursor - cursor % MOST_BUTTONS
        return [
            Button(str(a) if a < 10 else "·", f"action {a}", ("act", a), legal[a], a == cursor)
            for a in range(first, min(first + MOST_BUTTONS, len(person.actions)))
        ]
    asked = {person.order, *map(person.resolve, person.held.values())}

    def button(key: str, index: int) -> Button:
        label = action_label(person.actions[index]).removeprefix(f"{key} ")
        return Button(key, label, ("act", index), legal[index], index in asked)

    actions = list(enumerate(person.actions))
    moves = (button(compass(action.direction), a) for a, action in actions if action.direction)
    buttons = sorted(moves, key=lambda move: "←→↑↓".find(move.key))
    buttons += map(button, map(str.capitalize, PLAIN_KEYS), person.plain(legal))
    targets = {a: action.target for a, action in actions if action.target is not None}
    if targets:
        any_legal = bool(legal[list(targets)].any())
        buttons.append(Button(NEAREST_KEY.upper(), "nearest", ("key", NEAREST_KEY), any_legal))
    shown = sorted(sorted(targets, key=lambda a: not legal[a])[: MOST_BUTTONS - len(buttons)])
    return buttons + [button(str(targets[a] % 10), a) for a in shown]


def controls_card(person: Person, legal: np.ndarray, cursor: int) -> PanelCard:
    """Each action with its key, struck out while it is illegal."""
    continuous = person.spec.continuous
    buttons = (
        _continuous_buttons(person) if continuous else _discrete_buttons(person, legal, cursor)
    )

    def draw(canvas: Canvas, area: FRect) -> None:
        across = 2 if area.width < 400 else 3 if len(buttons) <= 6 else 4
        lines = rows(area, math.ceil(len(buttons) / across), 66)
        for index, button in enumerate(buttons):
            cell = lines[index // across].inflate(0, -4)
            cell.width = (area.width + 4) / across - 4
            cell.left += index % across * (cell.width + 4)
            ink = theme.TEXT if button.legal else theme.FAINT
            shade = theme.STONE if button.lit else theme.LINE
            canvas.fill(cell, shade if button.legal else theme.mix(theme.CARD, theme.LINE, 0.25), 6)
            left = keycap(canvas, button.key, (cell.left + 6, cell.centery), ink).right + 7
            width = canvas.text(
                button.label, (left, cell.centery), 11, ink, room=cell.right - left - 2
            )
            if not button.legal:
                canvas.line([(left, cell.centery + 1), (left + width, cell.centery + 1)], ink)
            if button.command:
                canvas.hotspots.append((cell, button.command))

    return PanelCard("Controls", 14 * len(buttons), draw, "keys or clicks")


def help_rows(person: Person) -> list[tuple[str, str]]:
    if person.steers:
        keys = [("← ↑ ↓ →", "move; or W A S D"), ("Mouse", "move towards the pointer")]
        keys += [("Space", "do nothing for a step")]
        if any(action.target is not None for action in person.actions):
            keys += [("0-9", "target, by its last digit"), ("Q", "the nearest target")]
            keys += [("Click", "target that unit")]
        elif len(person.plain(np.ones(len(person.actions), bool))) > 1:
            keys += [("E", "the other action; or Enter")]
    elif person.spec.continuous:
        keys = [("0-9", "raise it; with Shift, lower"), ("← → ↓ ↑", "dimensions 0 and 1")]
    else:
        keys = [("0-9", "take that action"), ("← ↑ ↓ →", "pick an action"), ("Enter", "take it")]
    return [*keys, ("M", "step by step, or real time")]


def draw_marks(canvas: Canvas, lens: Lens, person: Person, legal: np.ndarray) -> None:
    """Rings round the targets in reach, and before the first step a flag on the player."""
    if not lens.scene.entities:
        return
    for index, action in enumerate(person.actions):
        if action.target is not None and legal[index] and action.target not in lens.hidden:
            at, radius = lens.place(action.target), lens.radius(action.target) + 4
            ordered = index == person.order
            canvas.shape(at, radius, theme.ATTENTION, 0.9, 2.2 if ordered else 1.2, not ordered)
    if lens.episode.length == 0:
        at, reach = lens.place(lens.seat), lens.radius(lens.seat) + 14
        others = [lens.place(e) for e in range(len(lens.scene.entities)) if e != lens.seat]
        spots = [at + Vector2(way) * (reach + 12) for way in ((0, -1), (0, 1), (-1.3, 0), (1.3, 0))]
        flag = max(
            (spot for spot in spots if lens.camera.area.inflate(-40, -20).collidepoint(spot)),
            key=lambda spot: min([40, *map(spot.distance_to, others)]),
            default=spots[0],
        )
        canvas.arrow(flag, at.move_towards(flag, reach - 5), theme.PERSON, 4)
        canvas.line([flag - Vector2(11, 0), flag + Vector2(11, 0)], theme.PERSON, 17)
        canvas.text("YOU", flag, 10, theme.BACKDROP, "centre", True)


def _table(
    title: str, remark: str, lines: Sequence[tuple[PlayerRating, float, str]], texts_width: float
) -> PanelCard:
    """A name, a bar for a value, and a text in each row. The person's stands out."""
    values = [value for _, value, _ in lines]
    best, span = max(values), (max(values) - min(values)) or 1

    def draw(canvas: Canvas, area: FRect) -> None:
        for (rating, value, text), row in zip(lines, rows(area, len(lines)), strict=True):
            own, size = rating.personal, min(11, row.height * 0.85)
            ink = theme.TEXT if own else theme.MUTED
            canvas.text(rating.name, row.midleft, size, ink, bold=own, room=84)
            track = FRect(row.left + 90, row.top, row.width - 96 - texts_width, row.height)
            share = 1 - 0.96 * (best - value) / span
            bar(canvas, track, share, theme.PERSON if own else theme.SIDES[0])
            canvas.text(text, row.midright, size, ink, "right", own)

    return PanelCard(title, 20 * len(lines), draw, remark)


def result_cards(ratings: Sequence[PlayerRating], boards: int) -> list[PanelCard]:
    by_score = sorted(ratings, key=lambda row: (-round(row.score, 9), not row.personal))
    scores = [(row, row.score, f"{verdict(row.outcome)} {number(row.score)}") for row in by_score]
    mus = [(row, row.mu, f"{row.mu:.1f} ± {row.sigma:.1f}") for row in ratings]
    return [
        _table("This board", "each in your seat", scores, 44 if ratings[0].outcome is None else 72),
        _table("Rating", f"OpenSkill, {boards} board{'s' * (boards != 1)}", mus, 72),
    ]

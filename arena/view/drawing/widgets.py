"""The small parts that panels are made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pygame import FRect, Vector2

from arena.envs.guide import Stroke
from arena.envs.spec import Action, Spec
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas, Point
from arena.view.drawing.theme import Colour

GAP = 10
CORNER = 8
PADDING = 12
TITLE_HEIGHT = 32
ROW_HEIGHT = 22
KEY_NAMES = {"return": "Enter", "escape": "Esc"}
_COMPASS = "→↗↑↖←↙↓↘"
_WAY_NAMES = {"→": "right", "↑": "up", "←": "left", "↓": "down"}


@dataclass(frozen=True)
class PanelCard:
    """One box of the side panel."""

    title: str
    height: float
    """What it would like for its body. It may get a third less, or a half more."""
    draw: Callable[[Canvas, FRect], object]
    remark: str = ""
    colour: Colour = theme.MUTED
    filler: bool = False
    """Whether it is shown only where there is room to spare."""


def draw_card(canvas: Canvas, card: PanelCard, area: FRect) -> None:
    canvas.fill(area, theme.CARD, CORNER)
    left, right, middle = area.left + PADDING, area.right - PADDING, area.top + 17
    used = canvas.text(card.title, (left, middle), 12, bold=True, room=right - left)
    canvas.text(
        card.remark, (right, middle), 11, card.colour, "right", room=right - left - used - 8
    )
    top = area.top + TITLE_HEIGHT
    card.draw(canvas, FRect(left, top, right - left, area.bottom - top - PADDING + 2))


def rows(area: FRect, count: int, tallest: float = ROW_HEIGHT + 4) -> list[FRect]:
    """`count` equal rows from the top of `area`."""
    height = min(area.height / max(count, 1), tallest)
    return [FRect(area.left, area.top + row * height, area.width, height) for row in range(count)]


def keycap(canvas: Canvas, key: str, at: Point, colour: Colour = theme.TEXT) -> FRect:
    """A key as it looks on a keyboard."""
    cap = FRect(at[0], at[1] - 8.5, max(canvas.measure(key, 10, True) + 8, 17), 17)
    canvas.fill(cap, theme.mix(theme.CARD, colour, 0.2), 4)
    canvas.text(key, cap.center, 10, colour, "centre", True)
    return cap


def draw_button(
    canvas: Canvas,
    right: tuple[float, float],
    key: str,
    label: str,
    on: bool = False,
    colour: Colour | None = theme.TEXT,
) -> float:
    """A key and its purpose, faint with no `colour`. Gives the `right` of the next one along."""
    name = KEY_NAMES.get(key, key.upper())
    cap = max(canvas.measure(name, 10, True) + 8, 17)
    button = FRect(0, right[1] - 13, cap + (canvas.measure(label, 11) + 17 if label else 10), 26)
    button.right = right[0]
    if on:
        canvas.fill(button, theme.LINE if colour else theme.CARD, 6)
    ink = theme.FAINT if colour is None else theme.TEXT if on else theme.MUTED
    keycap(canvas, name, (button.left + 5, right[1]), colour if colour and on else ink)
    canvas.text(label, (button.left + cap + 10, right[1]), 11, ink)
    canvas.hotspots.append((button, ("key", key)))
    return button.left - 4


def large_button(canvas: Canvas, area: FRect, key: str, label: str, main: bool = True) -> None:
    """A button that leads to another page, with the key that does the same."""
    canvas.fill(area, theme.SIDES[0] if main else theme.LINE, CORNER)
    ink, name = theme.BACKDROP if main else theme.TEXT, KEY_NAMES.get(key, key.upper())
    width = canvas.measure(label, 14, True) + canvas.measure(name, 10, True) + 18
    left = area.centerx - width / 2
    left += 10 + canvas.text(label, (left, area.centery), 14, ink, bold=True)
    keycap(canvas, name, (left, area.centery))
    canvas.hotspots.append((area, ("key", key)))


def bar(canvas: Canvas, area: FRect, share: float, colour: Colour, thickness: float = 7) -> None:
    """A level from 0 to 1, along the middle of `area`."""
    start = Vector2(area.left + thickness / 2, area.centery)
    end = Vector2(area.right - thickness / 2, area.centery)
    canvas.line([start, end], theme.LINE, thickness)
    if share > 0.004:
        canvas.line([start, start.lerp(end, min(share, 1))], colour, thickness)


def pill(canvas: Canvas, text: str, at: Vector2, colour: Colour, size: float = 10) -> None:
    """A short label on a ground of its own, so that it can be read over anything."""
    half = Vector2(min(canvas.measure(text, size, True), 160) / 2 - 2, 0)
    canvas.line([at - half, at + half], theme.BACKDROP, size + 5)
    canvas.text(text, at, size, colour, "centre", True, 160)


def mark(canvas: Canvas, right: bool, at: Point) -> None:
    """A tick or a cross."""
    canvas.text("✓" if right else "✗", at, 11, theme.HEALTH if right else theme.SIDES[1], bold=True)


def draw_icon(
    canvas: Canvas, icon: Sequence[Stroke], at: Vector2, radius: float, colour: Colour
) -> None:
    """A picture from a game's guide."""
    strokes = np.array(icon, np.float64).reshape(-1, 5)
    ends = strokes[:, :4].reshape(-1, 2, 2) * (radius, -radius) + tuple(at)
    for width in set(strokes[:, 4].tolist()):
        canvas.lines(ends[strokes[:, 4] == width], colour, max(width * radius, 0.1))


def wrap(canvas: Canvas, text: str, size: float, room: float) -> list[str]:
    lines: list[str] = []
    for word in text.split():
        if lines and canvas.measure(f"{lines[-1]} {word}", size) <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def paragraph(
    canvas: Canvas, area: FRect, text: str, colour: Colour = theme.MUTED, size: float = 11
) -> float:
    """As many lines as fit in `area`. Gives the height that they take."""
    leading = round(size * 1.42)
    lines, most = wrap(canvas, text, size, area.width), max(int(area.height // leading), 0)
    if 0 < most < len(lines):  # the last line then ends in an ellipsis
        lines[most - 1] = " ".join(lines[most - 1 :])
    for row, line in enumerate(lines[:most]):
        at = (area.left, area.top + (row + 0.5) * leading)
        canvas.text(line, at, size, colour, room=area.width + 1)
    return leading * len(lines[:most])


def chart(
    canvas: Canvas, area: FRect, series: Sequence[tuple[np.ndarray, Colour]], step: int
) -> None:
    """Lines over a whole episode's steps, on one fixed axis, and bright as far as `step`."""
    known = np.concatenate([values[~np.isnan(values)] for values, _ in series])
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    high += high == low
    plot = FRect(area.left + 40, area.top + 6, area.width - 44, area.height - 12)
    for level, y in ((high, plot.top), (low, plot.bottom)):
        canvas.text(number(level), (plot.left - 6, y), 9, theme.MUTED, "right", room=36)
        canvas.line([(plot.left, y), (plot.right, y)], theme.LINE)
    for values, colour in series:
        heights = plot.bottom - (values - low) / (high - low) * plot.height
        across = plot.left + plot.width * np.arange(len(values)) / max(len(values) - 1, 10)
        points = np.stack([across, heights], axis=1)
        canvas.line(points[step:], colour, 1.2, 0.22)
        canvas.line(points[: step + 1], colour, 1.7)
        if not np.isnan(values[step]):
            canvas.shape(tuple(points[step]), 3, colour)


def shades(canvas: Canvas, shares: np.ndarray, colour: Colour) -> np.ndarray:
    """uint8 [..., 3]: from the backdrop at 0 to `colour` at 1."""
    low, high = np.array([canvas.ink(theme.BACKDROP), canvas.ink(colour)])
    return (low + (high - low) * np.nan_to_num(shares).clip(0, 1)[..., None]).astype(np.uint8)


def number(value: float) -> str:
    """A score with about three digits, or none after the point if it is whole, and a true minus."""
    digits = 0 if round(value, 6) % 1 == 0 or abs(value) >= 100 else 2 if abs(value) < 10 else 1
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def verdict(outcome: float | None) -> str:
    """A side's outcome in a word, if there is one."""
    return (
        "" if outcome is None else "drew" if outcome == 0.5 else "won" if outcome > 0.5 else "lost"
    )


def compass(direction: Point) -> str:
    return _COMPASS[round(Vector2(direction).as_polar()[1] / 45) % 8]


def directions(actions: Sequence[Action]) -> np.ndarray:
    """[A, 2]: the way that each action, or each dimension of one, moves an agent in the scene."""
    return np.array([action.direction or (0, 0) for action in actions], np.float64)


def action_label(action: Action) -> str:
    """Targets go by their numbers in the picture, and moves by their way in it."""
    if action.target is not None:
        return f"{action.name.replace('_', ' ').split(' ')[0]} {action.target}"
    if action.name.isdigit():
        return f"action {action.name}"
    way = compass(action.direction) if action.direction else ""
    return f"{way} {_WAY_NAMES.get(way, action.name)}".strip()


def push(spec: Spec, seat: int, action: np.ndarray) -> Vector2:
    """The net force of a continuous action, in the scene's axes."""
    ways = directions(spec.seats[seat].actions)
    return Vector2(*(np.nan_to_num(action[: len(ways)]) @ ways))

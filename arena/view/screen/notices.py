"""What is laid over the screen for a while: messages, banners, the countdown and help."""

from collections.abc import Sequence

from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import CORNER, keycap, wrap
from arena.view.overlays import OVERLAYS

HELP_COLUMN = 290


def _dim(canvas: Canvas, area: FRect, share: float) -> None:
    corners = [area.topleft, area.topright, area.bottomright, area.bottomleft]
    canvas.polygon(corners, theme.BACKDROP, share)


def _plate(canvas: Canvas, area: FRect) -> None:
    canvas.fill(area, theme.CARD, CORNER)
    canvas.border(area, theme.STONE, CORNER, 1.3)


def draw_toast(canvas: Canvas, pane: FRect, text: str) -> None:
    room = pane.width - 60
    lines = wrap(canvas, text, 12, room)[:3]
    width = min(max(canvas.measure(line, 12) for line in lines), room)
    plate = FRect(0, 0, width + 28, 14 + 17 * len(lines))
    plate.midbottom = (pane.centerx, pane.bottom - 38)
    _plate(canvas, plate)
    for row, line in enumerate(lines):
        canvas.text(
            line, (plate.centerx, plate.top + 15.5 + 17 * row), 12, align="centre", room=room
        )


def draw_banner(canvas: Canvas, scene: FRect, avoid: Vector2, headline: str, detail: str) -> None:
    """At the top of the scene or at the bottom, whichever is further from the point to `avoid`."""
    room = scene.width - 70
    width = min(max(canvas.measure(headline, 19, True), canvas.measure(detail, 12)), room)
    plate = FRect(0, scene.top + 10, width + 44, 62)
    plate.centerx = scene.centerx
    if avoid.y < scene.centery:
        plate.bottom = scene.bottom - 10
    _plate(canvas, plate)
    canvas.text(headline, (plate.centerx, plate.top + 21), 19, align="centre", bold=True, room=room)
    canvas.text(detail, (plate.centerx, plate.top + 45), 12, theme.MUTED, "centre", room=room)


def draw_help(
    canvas: Canvas, keys: Sequence[tuple[str, str]], common: Sequence[tuple[str, str]]
) -> None:
    overlays = [(overlay.key.upper(), overlay.purpose) for overlay in OVERLAYS]
    columns = {"Keys": keys, "Window": common, "Overlays": overlays}
    width = min(HELP_COLUMN, (canvas.area.width - 44) / 3)
    size = 12 if width == HELP_COLUMN else 11
    plate = FRect(0, 0, 3 * width + 30, 72 + 27 * max(map(len, columns.values())))
    plate.center = canvas.area.center
    _dim(canvas, canvas.area, 0.7)
    _plate(canvas, plate)
    for column, (title, lines) in enumerate(columns.items()):
        left = plate.left + 22 + column * width
        indent = max(canvas.measure(key, 10, True) for key, _ in lines) + 18
        canvas.text(title, (left, plate.top + 30), 15, bold=True)
        for row, (key, purpose) in enumerate(lines):
            y = plate.top + 64 + 27 * row
            keycap(canvas, key, (left, y))
            canvas.text(purpose, (left + indent, y), size, theme.MUTED, room=width - indent - 4)

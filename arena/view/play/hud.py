"""What only a player sees: marks in the scene, and how the board went."""

from collections.abc import Sequence

import numpy as np
from pygame import FRect, Vector2

from arena.envs.spec import Action
from arena.tournament.stats.rating import places
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import PanelCard, number, paragraph, rows, verdict, wrap
from arena.view.overlays.base import Lens
from arena.view.play.boards import BoardResult, PlayerRating
from arena.view.play.person import Person


def picture_part(lens: Lens, part: tuple[float, float, float, float]) -> FRect:
    """Where a part of an outside game's picture, given in fractions of it, is on the canvas."""
    assert lens.scene.image is not None
    whole = FRect((0, 0), lens.scene.image.shape[1::-1]).fit(lens.camera.area)
    left, top, right, bottom = np.multiply(part, whole.size * 2).tolist()
    return FRect(whole.left + left, whole.top + top, right - left, bottom - top)


def draw_places(
    canvas: Canvas, lens: Lens, actions: Sequence[Action], legal: np.ndarray, cursor: int | None
) -> None:
    """Let the legal moves be clicked in the picture, and frame the one under the cursor."""
    for index, action in enumerate(actions):
        if action.area and legal[index] and lens.scene.image is not None:
            canvas.hotspots.append((area := picture_part(lens, action.area), ("act", index)))
            if index == cursor:
                canvas.border(area.inflate(-3, -3), theme.BACKDROP, 4, 5)
                canvas.border(area.inflate(-3, -3), theme.ATTENTION, 4, 2.5)


def draw_marks(canvas: Canvas, lens: Lens, person: Person, legal: np.ndarray) -> None:
    """Rings round the targets in reach, and before the first step a flag on the player.

    What the picture shows but the player may not know, such as another's cards, is covered.
    """
    for secret in lens.scene.secrets:
        if secret.seat == lens.seat and lens.scene.image is not None:
            canvas.fill(area := picture_part(lens, secret.area), theme.LINE)
            canvas.border(area, theme.STONE, 0)
            words = wrap(canvas, secret.label, 11, area.width - 4)
            for row, word in enumerate(words):
                y = area.centery + 14 * (row + 0.5 - len(words) / 2)
                canvas.text(word, (area.centerx, y), 11, align="centre", bold=True, room=area.width)
    if not lens.scene.entities or lens.episode.guide.icons:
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


def headline(result: BoardResult) -> str:
    return "You " + (verdict(result.outcome) or f"scored {number(result.score)}")


def comparison(ratings: Sequence[PlayerRating]) -> str:
    """How the person's score on the latest board compares with the policies'."""
    order = places(np.array([row.latest.score for row in ratings]))
    own, total = order[[row.personal for row in ratings]].item(), len(ratings) - 1
    counts = {
        "ahead of": (order > own).sum(),
        "level with": (order == own).sum() - 1,
        "behind": (order < own).sum(),
    }
    parts = [f"{word} {'all ' * int(n == total > 1)}{n}" for word, n in counts.items() if n]
    return f"Of the policies that took your seat, you are {', '.join(parts)}."


def result_card(title: str, text: str = "", ratings: Sequence[PlayerRating] = ()) -> PanelCard:
    """How the board went. With `ratings`, also everyone's score on it, and their rating."""
    lines = sorted(ratings, key=lambda row: (-round(row.latest.score, 6), not row.personal))

    def draw(canvas: Canvas, area: FRect) -> None:
        canvas.text(title, (area.left, area.top + 8), 20, bold=True, room=area.width)
        used = 28 + paragraph(canvas, FRect(area.left, area.top + 24, area.width, 32), text)
        if not lines:
            return
        table = FRect(area.left, area.top + used, area.width, area.height - used)
        header, *cells = rows(table, len(lines) + 1)
        middle = area.right - 76
        canvas.text("this board", (middle, header.centery), 10, theme.MUTED, "right")
        canvas.text("rating", header.midright, 10, theme.MUTED, "right")
        for line, row in zip(lines, cells, strict=True):
            own, size = line.personal, min(11, row.height * 0.85)
            ink, (outcome, score) = theme.MUTED, (line.latest.outcome, line.latest.score)
            if own:
                ink = theme.TEXT
                canvas.fill(row.inflate(10, 0), theme.LINE, 5)
            result = f"{verdict(outcome)} {number(score) * (score != outcome)}".strip()
            width = canvas.text(result, (middle, row.centery), size, ink, "right", own)
            canvas.text(
                line.name, row.midleft, size, ink, bold=own, room=middle - width - row.left - 6
            )
            canvas.text(f"{line.mu:.1f} ± {line.sigma:.1f}", row.midright, size, ink, "right")

    boards = next((row.boards for row in ratings if row.personal), 0)
    remark = f"{boards} rated so far" if boards else ""
    return PanelCard(
        "Board over", 30 + 42 * bool(text) + 20 * (len(lines) + bool(lines)), draw, remark
    )

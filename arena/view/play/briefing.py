"""What a player reads before the first board: their role and side, the goal, scoring and keys."""

from collections.abc import Sequence

from pygame import FRect

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import CORNER, keycap, large_button, paragraph, wrap
from arena.view.drawing.world import draw_token, unit_kind
from arena.view.overlays.base import Lens
from arena.view.recording.episode import Episode

SIZES = (15, 14, 13, 12, 11, 10)
"""Of the type. The largest that fits is used."""
LABEL_WIDTH = 70


def company(episode: Episode, seat: int) -> str:
    """Who is on the seat's side and who is against it, in a sentence or two."""
    seats, sentences = episode.spec.seats, []
    for lead, allied in (("With you", True), ("Against you", False)):
        others = [
            n for n, s in enumerate(seats) if n != seat and (s.side == seats[seat].side) == allied
        ]
        names = [episode.names[other] for other in others]
        counts = {name: names.count(name) for name in names}.items()
        listed = ", ".join(name + f" in {count} seats" * (count > 1) for name, count in counts)
        sentences += [f"{lead}: {listed}."] * bool(others)
    return " ".join(sentences) or "You play alone."


def sections(
    episode: Episode, seat: int, description: str, waits: bool, speed: float = 1
) -> list[tuple[str, str]]:
    """Each paragraph of the briefing, with its label."""
    guide, spec = episode.guide, episode.spec
    role = guide.roles.get(spec.seats[seat].role)
    length = f"A board lasts up to {spec.horizon} steps"
    seconds = spec.horizon / (episode.pace * speed)
    length += ", and the game waits for you." if waits else f", or {seconds:.0f} seconds."
    scoring = "Your score is the sum of your seat's rewards."
    if spec.duel and spec.has_outcome:
        scoring = "A win scores 1, a draw 0.5 and a loss 0."
    found = [
        ("Goal", role.goal if role else description),
        ("Scoring", role.scoring if role else scoring),
        ("Sides", company(episode, seat)),
        ("Rules", " ".join([*guide.notes, length])),
    ]
    return [(label, text) for label, text in found if text]


def draw_briefing(
    canvas: Canvas,
    area: FRect,
    lens: Lens,
    paragraphs: Sequence[tuple[str, str]],
    keys: Sequence[tuple[str, str]],
    button: str,
) -> None:
    episode, inner = lens.episode, area.inflate(-36, -28)
    canvas.fill(area, theme.CARD, CORNER)
    own, entities = episode.spec.seats[lens.seat], lens.scene.entities
    kind = unit_kind(entities[lens.seat]) if entities and entities[lens.seat].health else ""
    title = kind or (episode.guide.title(own.role) if own.role in episode.guide.roles else "")
    headline = f"You are {title} {lens.seat}" if title else f"You are {own.name}"
    draw_token(canvas, lens.appearances[lens.seat], (inner.left + 13, inner.top + 13), 13)
    canvas.text(headline, (inner.left + 36, inner.top + 13), 20, bold=True, room=inner.width - 36)

    body = FRect(inner.left + LABEL_WIDTH, inner.top + 38, inner.width - LABEL_WIDTH, 0)
    key_rows, foot = (len(keys) + 1) // 2, inner.bottom - 42
    for size in SIZES:
        lines = sum(len(wrap(canvas, text, size, body.width)) for _, text in paragraphs)
        gap, leading = size - 4, round(size * 1.42)
        if body.top + lines * leading + len(paragraphs) * gap + key_rows * (size + 10) <= foot:
            break
    for label, text in paragraphs:
        canvas.text(label, (inner.left, body.top + leading / 2), size - 1, theme.MUTED)
        body.height = foot - body.top
        body.top += paragraph(canvas, body, text, theme.TEXT, size) + gap
    canvas.text("Keys", (inner.left, body.top + leading / 2), size - 1, theme.MUTED)
    for index, (key, purpose) in enumerate(keys):
        column, row = divmod(index, key_rows)
        left, y = body.left + column * body.width / 2, body.top + leading / 2 + row * (size + 10)
        used = keycap(canvas, key, (left, y)).width + 7
        canvas.text(purpose, (left + used, y), min(size, 11), room=body.width / 2 - used - 2)
    large_button(canvas, FRect(inner.left, inner.bottom - 34, inner.width, 34), "return", button)

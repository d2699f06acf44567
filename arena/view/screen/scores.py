"""The strips above and below a scene: who plays and how they are doing, and what is what."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import number, verdict
from arena.view.drawing.world import Appearance, appearances_of, draw_body, unit_kind
from arena.view.overlays.base import Lens
from arena.view.recording.episode import Episode, own_outcome

NARROWEST_SCORE = 90


def teams(episode: Episode) -> list[list[int]]:
    """The seats that each entrant holds on each side."""
    held: dict[tuple[int, str, bool], list[int]] = {}
    for seat, name in enumerate(episode.names):
        key = (episode.spec.seats[seat].side, name, seat == episode.person)
        held.setdefault(key, []).append(seat)
    return list(held.values())


@lru_cache(maxsize=2)
def appearances(episode: Episode) -> list[Appearance]:
    """Each entrant on a side has a colour of its own.

    Beside an outside game's picture they are grey, as nothing says which colours that gave them.
    """
    seats = episode.spec.seats
    shown = appearances_of(episode.scenes[0], episode.person)
    shown = shown or [Appearance(str(seat), theme.PERSON) for seat in range(len(seats))]
    sides: list[int] = []
    for team in teams(episode):
        if team[0] != episode.person:
            side = seats[team[0]].side
            colour = theme.MUTED if episode.pictures else theme.side_colour(side, sides.count(side))
            sides.append(side)
            for seat in team:
                shown[seat] = replace(shown[seat], colour=colour)
    return shown


def _seat_list(seats: Sequence[int]) -> str:
    if len(seats) > 2 and seats[-1] - seats[0] == len(seats) - 1:
        return f"{seats[0]}\N{EN DASH}{seats[-1]}"
    return ",".join(map(str, seats))


def draw_scores(canvas: Canvas, lens: Lens, area: FRect, pane: int) -> None:
    """Each entrant's name, seats and return so far. That is per seat, so that any two compare."""
    episode, spec = lens.episode, lens.episode.spec
    outcome = episode.outcome if lens.moment == episode.length else None
    room = max(int(area.width // NARROWEST_SCORE), 1)
    shown = sorted(sorted(teams(episode), key=lambda seats: lens.seat not in seats)[:room])
    width = min(area.width / len(shown), 250)
    for column, seats in enumerate(shown):
        box = FRect(area.left + column * width, area.top, width - 14, area.height)
        score = number(episode.returns[lens.moment, seats].mean())
        result = verdict(own_outcome(spec, seats[0], outcome))
        name, left = episode.names[seats[0]], box.left + 10
        where = f"seat{'s' * (len(seats) > 1)} {_seat_list(seats)}"
        shared = spec.common_reward and (spec.sides == spec.sides[seats[0]]).sum() > 1
        basis = "shared" if shared else "mean" if len(seats) > 1 else ""
        stripe = [(box.left + 1.5, box.top + 9), (box.left + 1.5, box.bottom - 9)]
        canvas.line(stripe, lens.appearances[seats[0]].colour, 3)
        if width >= 200:
            used = canvas.text(name, (left, box.top + 14), 13, bold=True, room=box.width - 74)
            detail = " · ".join(filter(None, (where, result or basis)))
            under = canvas.text(detail, (left, box.top + 30), 10, theme.MUTED, room=box.width - 74)
            canvas.text(score, (left + max(used, under) + 10, box.centery), 17, room=64)
        else:
            canvas.text(name, (left, box.top + 14), 11, bold=True, room=box.width - 4)
            used = 4 + canvas.text(result or score, (left, box.top + 29), 10, room=box.width - 4)
            after = (left + used, box.top + 29)
            canvas.text(f"· {where}", after, 9, theme.MUTED, room=box.width - used)
        canvas.hotspots.append((box, ("select", pane, seats[0])))


def draw_legend(canvas: Canvas, lens: Lens, area: FRect) -> None:
    """One of each kind of entity, for as long as there is room."""
    episode = lens.episode
    seats, entities = episode.spec.seats, episode.scenes[0].entities
    kinds: dict[str, int] = {}
    for index, entity in enumerate(entities):
        name = episode.guide.title(seats[index].role) if index < len(seats) else entity.kind
        kinds.setdefault("you" if index == episode.person else unit_kind(entity) or name, index)
    scripted = [entity.kind == "agent" for entity in entities[len(seats) :]]
    if any(scripted):
        kinds["enemy"] = len(seats) + scripted.index(True)
    x = area.left
    for name, index in kinds.items():
        entity, appearance = entities[index], lens.appearances[index]
        if x + 18 + canvas.measure(name, 10) > area.right:
            return
        if name == unit_kind(entity):  # either side may field this kind
            appearance = replace(appearance, colour=theme.LANDMARK)
        elif name == "enemy":
            appearance = replace(appearance, outline=None)
        radius = 4.5 if entity.kind == "landmark" else 5.5
        draw_body(canvas, entity, appearance, Vector2(x + 6, area.centery), radius)
        x += 32 + canvas.text(name, (x + 18, area.centery), 10, theme.MUTED)
    for gauge, colour in (("health", theme.HEALTH), ("shield", theme.SHIELD)):
        if any(getattr(e, gauge) is not None for e in entities) and x + 56 < area.right:
            canvas.shape((x + 6, area.centery), 5, colour, width=1.8)
            x += 32 + canvas.text(gauge, (x + 18, area.centery), 10, theme.MUTED)
    if lens.scene.boundary and x + 70 < area.right:
        canvas.line([(x, area.centery), (x + 13, area.centery)], theme.MUTED, 1.5, dashed=True)
        canvas.text("boundary", (x + 18, area.centery), 10, theme.MUTED)

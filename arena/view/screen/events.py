"""What has just happened, such as a catch or a meal, marked for long enough to be seen."""

import math

from pygame import Vector2

from arena.envs.scene import Effect
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import number, pill
from arena.view.overlays.base import Lens
from arena.view.recording.episode import Episode

SECONDS = 0.8
"""For how long a mark stays, at normal speed."""


def events_before(episode: Episode, moment: int) -> list[Effect]:
    """The events of the step that ended at `moment`: the game's own, and food that was taken."""
    before, after = episode.scenes[moment - 1 : moment + 1]
    events = [effect for effect in after.effects if effect.kind == "event"]
    taken = [
        index
        for index, (old, new) in enumerate(zip(before.entities, after.entities, strict=True))
        if old.kind == "food" and old.present and not new.present
    ]
    if len(taken) == 1:
        gain = f"+{number(episode.spec.team_return(episode.rewards[moment - 1]).item())}"
        return [*events, Effect("event", taken[0], taken[0], gain)]
    return events + [Effect("event", food, food, "gathered") for food in taken]


def draw_events(canvas: Canvas, lens: Lens) -> None:
    """A ring that spreads from the target of each, and its label. One that repeats shows once."""
    episode, span = lens.episode, max(SECONDS * lens.episode.pace, 1)
    latest = {
        event.target: (moment, event)
        for moment in range(max(math.floor(lens.time - span) + 1, 1), lens.moment + 1)
        for event in events_before(episode, moment)
    }
    for target, (moment, event) in latest.items():
        entity = episode.scenes[moment].entities[target]
        before = episode.scenes[moment - 1].entities[target]
        if lens.fog and target in episode.unseen(lens.seat, moment - (not entity.present)):
            continue
        entity, age = entity if entity.present else before, (lens.time - moment) / span
        at, radius = lens.camera.place(entity), lens.camera.radius(entity)
        canvas.shape(at, radius + 4 + 20 * age, theme.ATTENTION, 1 - age, 3 - 2 * age)
        above = at - Vector2(0, radius + 17 + 12 * age)
        above.y = max(above.y, lens.camera.area.top + 10)
        pill(canvas, event.label, above, theme.ATTENTION, 11)

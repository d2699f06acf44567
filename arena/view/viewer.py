"""Watching: what keys and clicks do to the view of a recorded episode."""

import math
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

from pygame import FRect, Vector2

from arena.errors import ArenaError
from arena.files import safe_name
from arena.view.drawing import theme
from arena.view.drawing.canvas import Command
from arena.view.drawing.widgets import draw_button
from arena.view.overlays import OVERLAYS
from arena.view.overlays.base import Lens
from arena.view.recording.episode import Episode
from arena.view.recording.replay import SUFFIX, save_replay
from arena.view.saving import MOST_ZOOM, NO_FOG, SPEEDS, check_range, save_picture
from arena.view.screen import notices
from arena.view.screen.frame import (
    Regions,
    draw_agent_panel,
    draw_panes,
    draw_timeline,
    draw_title,
    draw_toggles,
)
from arena.view.screen.page import Page
from arena.view.screen.pane import ViewState, make_lens, scene_area

SAVES = Path("replays")
WATCH_KEYS = (
    ("Space", "pause, or play"),
    ("← →", "a step back, or forward"),
    ("Home End", "the start, or the end"),
    ("Tab", "next agent; or click one"),
    ("↑ ↓", "pick a row; or click one"),
    ("X", "the other line-up's panel"),
    ("N", "next seed; with Shift, last"),
)
COMMON_KEYS = (
    ("- +", "slower, faster"),
    ("F", "fog: only what it observes"),
    ("Wheel", "zoom in on the agent"),
    ("Ctrl+S", "save a replay"),
    ("F12", "save a screenshot"),
    ("F11", "full screen"),
    ("Esc", "close"),
)


class Viewer(Page):
    """One episode, or two side by side."""

    leaves_to = ""
    """Where Esc leads, if it is to another page."""

    def __init__(
        self,
        episodes: Sequence[Episode],
        view: ViewState,
        speed: float = 1,
        record_seed: Callable[[int], Sequence[Episode]] | None = None,
    ) -> None:
        """`record_seed` plays the same line-ups from another seed."""
        super().__init__()
        self.episodes, self.view, self._record_seed = episodes, view, record_seed
        self.speed = check_range("speed", speed, SPEEDS[0], SPEEDS[-1])
        self.playing, self.helping, self._track, self._scrubbing = True, False, FRect(), False
        self.title = episodes[0].scenario if episodes else ""

    @property
    def length(self) -> int:
        return max(episode.length for episode in self.episodes)

    @property
    def lens(self) -> Lens:
        pane = Regions.lay_out(self.canvas, self.episodes).panes[self.view.pane]
        return make_lens(self.episodes, self.view.pane, self.view, scene_area(pane))

    def press(self, key: str, shift: bool = False) -> None:
        view, way = self.view, -1 if shift else 1
        toggles = {overlay.key: overlay.name for overlay in OVERLAYS}
        match key:
            case "h":
                self.helping = not self.helping
            case "escape" if self.helping:
                self.helping = False
            case "escape":
                self.open = False
            case "space" if view.time >= self.length:
                view.time, self.playing = 0, True
            case "space":
                self.playing = not self.playing
            case "left":
                self.seek(math.ceil(view.time) - 1)
            case "right":
                self.seek(int(view.time) + 1)
            case "home" | "end":
                self.seek(0 if key == "home" else self.length)
            case "tab":
                self._select_next(way)
            case "up" | "down":
                self._pick_next(1 if key == "down" else -1)
            case "x":
                view.pane = (view.pane + 1) % len(self.episodes)
            case "n":
                self.next_seed(way)
            case "+":
                self.speed = min((s for s in SPEEDS if s > self.speed), default=self.speed)
            case "-":
                self.speed = max((s for s in SPEEDS if s < self.speed), default=self.speed)
            case "f" if self.episodes[0].spec.seats[view.seat].layout is None:
                self.say(NO_FOG)
            case "f":
                view.fog = not view.fog
            case "ctrl+s" if self.length:
                self._save(SUFFIX, lambda path: save_replay(self.episodes, path))
            case "f12":
                self.toast = ""
                self.draw()
                self._save(".png", lambda path: save_picture(self.canvas.pixels(), path))
            case _ if key in toggles:
                view.overlays ^= {toggles[key]}

    def repeats(self, key: str) -> bool:
        return key in ("left", "right", "up", "down", "tab")

    def release(self, key: str) -> None:
        self._scrubbing &= key != "mouse"

    def click(self, point: Vector2) -> None:
        if self.helping:
            self.helping = False
        elif self._track.collidepoint(point):
            self._scrubbing = True
            self.drag(point)
        else:
            super().click(point)

    def obey(self, command: Command) -> None:
        view = self.view
        match command:
            case "focus", int(entity):
                view.focus = None if view.focus == entity else entity
            case "select", int(pane), int(entity):
                view.pane = pane
                if entity >= len(self.episodes[pane].names):
                    self.obey(("focus", entity))
                elif entity != view.seat:
                    view.seat, view.focus = entity, None
            case _:
                super().obey(command)

    def drag(self, point: Vector2) -> bool:
        if self._scrubbing:
            self.seek(round((point.x - self._track.left) / self._track.width * self.length))
        return self._scrubbing

    def scroll(self, notches: int) -> None:
        self.view.zoom = min(max(self.view.zoom * 1.2**notches, 1), MOST_ZOOM)

    def seek(self, time: float) -> None:
        self.view.time, self.playing = min(max(time, 0), self.length), False

    def next_seed(self, way: int) -> None:
        if self._record_seed is None:
            self.say("A replay holds one seed. Use `arena watch` to play others.")
        elif (seed := self.episodes[0].seed + way) >= 0:
            self.episodes, self.view.time, self.playing = self._record_seed(seed), 0, True

    def _select_next(self, way: int) -> None:
        """The next seat that is still in play."""
        lens, seats = self.lens, len(self.episodes[0].names)
        order = [(lens.seat + way * turn) % seats for turn in range(1, seats + 1)]
        acting = lens.episode.active[lens.step]
        self.view.seat, self.view.focus = next((s for s in order if acting[s]), order[0]), None

    def _pick_next(self, way: int) -> None:
        lens = self.lens
        if lens.episode.output("beliefs", lens.seat) is not None:
            choices = [None, *lens.slots]
        else:
            choices = [None, *sorted(s for s in lens.modelled[lens.step].tolist() if s >= 0)]
        place = choices.index(lens.focus) if lens.focus in choices else 0
        self.view.focus = choices[(place + way) % len(choices)]

    def _save(self, suffix: str, write: Callable[[Path], None]) -> None:
        stem = f"{safe_name(self.episodes[0].scenario)}-seed{self.episodes[0].seed}"
        names = (f"{stem}-{copy}{suffix}" if copy > 1 else stem + suffix for copy in count(1))
        try:
            write(path := next(SAVES / name for name in names if not (SAVES / name).exists()))
        except (ArenaError, OSError) as error:
            self.say(str(error))
        else:
            self.say(f"Saved {path}")

    def run(self, seconds: float) -> bool:
        if self.helping or not self.playing:
            return False
        steps = seconds * self.speed * self.episodes[0].pace
        self.view.time = min(self.view.time + steps, self.length)
        self.playing = self.view.time < self.length
        return True

    def draw(self) -> None:
        regions, lens = draw_panes(self.canvas, self.episodes, self.view)
        self.draw_surround(regions, lens)
        if self.toast:
            notices.draw_toast(self.canvas, regions.panes[0].union(regions.panes[-1]), self.toast)
        if self.helping:
            notices.draw_help(self.canvas, self.keys(), COMMON_KEYS)

    def keys(self) -> Sequence[tuple[str, str]]:
        absent = {"X": len(self.episodes) == 1, "N": self._record_seed is None}
        return [row for row in WATCH_KEYS if not absent.get(row[0])]

    def draw_surround(self, regions: Regions, lens: Lens) -> None:
        draw_agent_panel(self.canvas, regions, lens, self.view)
        self.draw_bars(regions, lens, [("n", "next seed")] if self._record_seed else [])

    def draw_bars(self, regions: Regions, lens: Lens, buttons: Sequence[tuple[str, str]]) -> None:
        canvas, bottom = self.canvas, regions.bottom

        def draw_top() -> None:
            toggles = draw_toggles(canvas, regions.top, self.view, lens)
            draw_title(canvas, regions.top, lens.episode, toggles - regions.top.left - 8)

        canvas.reuse(regions.top, (lens.episode, lens.seat, sorted(self.view.overlays)), draw_top)
        icon = Vector2(bottom.left + 11, bottom.centery)
        if self.playing:
            for side in (-3.5, 3.5):
                canvas.line([icon + Vector2(side, -5), icon + Vector2(side, 5)], theme.TEXT, 3.5)
        else:
            canvas.polygon([icon + Vector2(way) for way in ((-5, -7), (7, 0), (-5, 7))], theme.TEXT)
        canvas.hotspots.append((FRect(bottom.topleft, (26, bottom.height)), ("key", "space")))
        end = self.draw_buttons(bottom, buttons)
        line = FRect(bottom.left + 32, bottom.top, end - bottom.left - 44, bottom.height)
        self._track = draw_timeline(canvas, line, self.view.time, self.length)

    def draw_buttons(self, area: FRect, buttons: Sequence[tuple[str, str]]) -> float:
        """The bottom bar's buttons, from the right. Gives where they begin."""
        canvas, x, y = self.canvas, area.right + 4, area.centery
        foggy = self.episodes[0].spec.seats[self.view.seat].layout is not None
        leave = [("escape", self.leaves_to)] * bool(self.leaves_to)
        for key, label in (*leave, ("h", "help"), *[("f", "fog")] * foggy, *buttons):
            x = draw_button(canvas, (x, y), key, label, key == "f" and self.view.fog)
        x = draw_button(canvas, (x, y), "+", "")
        canvas.text(f"{self.speed:g}\N{MULTIPLICATION SIGN}", (x - 14, y), 11, align="centre")
        return draw_button(canvas, (x - 28, y), "-", "")

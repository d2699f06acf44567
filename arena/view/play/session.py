"""Playing: a person takes a seat, board after board, and is rated against the zoo."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pygame import FRect, Vector2

from arena.accuracy import predicts
from arena.errors import ArenaError
from arena.scenario import Scenario
from arena.view.drawing.canvas import Command
from arena.view.drawing.widgets import action_label, number, verdict
from arena.view.overlays.actions import NO_PREDICTOR
from arena.view.overlays.base import Lens
from arena.view.play import hud
from arena.view.play.boards import BoardHistory, PlayerRating
from arena.view.play.person import WAYS, Intent, Person
from arena.view.recording.episode import Recording
from arena.view.recording.lineup import Lineup, fill_seats, find_seat
from arena.view.saving import opening_view
from arena.view.screen import notices
from arena.view.screen.frame import (
    Regions,
    agent_cards,
    draw_panel,
    draw_timeline,
    draw_title,
    draw_toggles,
)
from arena.view.screen.pane import ViewState
from arena.view.viewer import WATCH_KEYS, Viewer

COUNTDOWN = 3.0
SETTLING = 1.0
"""Seconds after a board ends in which the steering keys do nothing."""
STEP_MODE_PACE = 7
"""Steps a second at which a move is shown, when the game waits for the key."""
FULL_PUSH = 70
"""How many points from the agent the pointer must be, for a full force."""
LIVE_OVERLAYS = ("predictions", "vision", "trails")
"""The others draw a policy's outputs, and a person has none. They wait for the review."""
STEERING_KEYS = ("space", "left", "right", "up", "down")
REVIEW_KEYS = (*STEERING_KEYS, "home", "end", "tab", "n")


class PlaySession(Viewer):
    """While a board is `live` the keys steer. Afterwards they review it, as in watching."""

    def __init__(
        self,
        scenario: Scenario,
        lineup: Lineup = None,
        seat: int | str = 0,
        name: str = "you",
        seed: int | None = None,
        speed: float = 1,
        stepping: bool | None = None,
        fog: bool = False,
        kept: bool = True,
    ) -> None:
        """With no `seed`, it is the first that `name` has not played. Unless the game is `kept`,
        no boards are read or written."""
        spec, self.seat = scenario.spec, find_seat(scenario.spec, seat, scenario.rules.guide)
        self.scenario, self._env, self._kept = scenario, scenario.make_env(), kept
        self.history = BoardHistory(name, scenario, self.seat)
        self.person = Person(self.history.name, spec, self.seat)
        self.holders = fill_seats(scenario, lineup, {self.seat: self.person})
        if kept:
            self.history.load()
        super().__init__([], ViewState(), speed)
        self.ratings: list[PlayerRating] = []
        self.failures: list[str] = []
        """Why any finished boards could not be kept."""
        self._pointer, self._cursor, self._settling = Vector2(), 0, 0.0
        self._start(self.history.fresh_seed() if seed is None else seed)
        self.view = opening_view(self.episodes[0], fog=fog)
        waits = self.episodes[0].scenes[0].grid or not self.person.steers
        self.stepping = waits if stepping is None else stepping

    def _start(self, seed: int) -> None:
        self._recording = Recording(self.scenario, self._env, self.holders, seed, self.seat)
        self.episodes, self.countdown, self._track = [self._recording.episode()], COUNTDOWN, FRect()
        self.view.time, self.view.seat, self.view.focus, self.playing = 0, self.seat, None, True
        self.person.taps.clear()
        self.person.order = None

    @property
    def live(self) -> bool:
        return not self._recording.finished

    @property
    def legal(self) -> np.ndarray:
        """bool [A]: what the person may do in the coming step."""
        return self.episodes[0].legal[-1, self.seat]

    @property
    def _acting(self) -> bool:
        return bool(self.episodes[0].active[-1, self.seat])

    def _advance(self) -> None:
        self._recording.advance()
        self.episodes = [self._recording.episode()]
        if self._recording.finished:
            self._settling = SETTLING
            board = self.history.compare(self.episodes[0], self.holders)
            self.ratings = self.history.ratings()
            try:
                if self._kept:
                    self.history.keep(board, self.episodes[0])
            except ArenaError as error:
                self.failures.append(str(error))
                self.say(str(error))

    def intent(self, key: str, shift: bool = False) -> Intent | None:
        """What a key asks of the agent, if anything."""
        person, legal = self.person, self.legal
        if key in WAYS and person.ways.any():
            return Vector2(WAYS[key])
        if person.spec.continuous:
            if key.isdigit() and int(key) < len(person.actions) and not person.steers:
                return ~int(key) if shift else int(key)
            return Vector2() if key == "space" else None
        if not person.steers:
            choices = {str(index): index for index in range(min(len(person.actions), 10))}
            return (choices | {"return": self._cursor, "space": int(legal.argmax())}).get(key)
        plain = dict(zip(hud.PLAIN_KEYS, person.plain(legal), strict=False))
        if (key := "e" if key == "return" else key) in plain:
            return plain[key]
        # A digit is the last of its target's number. Of several, it means the nearest in reach.
        places = self.episodes[0].positions[-1]
        aimed = [
            (not legal[index], math.dist(places[action.target], places[self.seat]), index)
            for index, action in enumerate(person.actions)
            if action.target is not None and key in (hud.NEAREST_KEY, str(action.target % 10))
        ]
        return min(aimed)[-1] if aimed else None

    def ask(self, intent: Intent, source: str | None = None) -> None:
        """A tap. With a `source`, a key or the mouse, it is held until that is released."""
        person = self.person
        repeated = source in person.held
        if source:
            person.held[source] = intent
        if not self._acting or (not self.stepping and (repeated or self.countdown > 0)):
            return
        action = None if person.spec.continuous else person.resolve(intent)
        if action is not None and not self.legal[action]:
            self.say(f"Not available now: {action_label(person.actions[action])}")
            return
        self.toast = ""
        person.taps.append(intent)
        if self.stepping:
            self.view.time = self.length
            self._advance()

    def press(self, key: str, shift: bool = False) -> None:
        if not self.live:
            # A key that was meant for the game must not start the review.
            if self._settling <= 0 or key not in STEERING_KEYS:
                super().press(key, shift)
        elif not self.helping and (intent := self.intent(key, shift)) is not None:
            self.ask(intent, key)
        elif key in WAYS:  # with no directions to go in, the arrows move through the actions
            across, upwards = WAYS[key]
            self._cursor = (self._cursor + across - 2 * upwards) % len(self.person.actions)
        elif key == "m" or (key == "escape" and not (self.stepping or self.helping)):
            self.stepping, self.countdown = not self.stepping, COUNTDOWN
            self.person.taps.clear()
            self.say("The game now waits for each key. M lets it run." if self.stepping else "")
        elif key not in REVIEW_KEYS:
            super().press(key, shift)

    def repeats(self, key: str) -> bool:
        if self.live and self.intent(key) is not None:
            return True
        return super().repeats(key) and key not in self.person.held

    def release(self, key: str) -> None:
        self.person.held.pop(key, None)
        super().release(key)

    def _aim(self) -> Vector2:
        offset = (self._pointer - self.lens.place(self.seat)) / FULL_PUSH
        return Vector2(offset.x, -offset.y) / max(abs(offset.x), abs(offset.y), 1)

    def click(self, point: Vector2) -> None:
        if not self.live or self.helping:
            super().click(point)
            return
        self._pointer, command = point, self.canvas.command_at(point)
        aimed = {action.target: index for index, action in enumerate(self.person.actions)}
        if command and command[0] != "select":
            self.obey(command)
        elif self.lens.camera.area.collidepoint(point):
            if command and isinstance(entity := command[-1], int) and entity in aimed:
                self.ask(aimed[entity])
            elif self.person.steers:
                self.ask(self._aim(), "mouse")

    def obey(self, command: Command) -> None:
        match command:
            case "act", int(action):
                self.ask(action)
            case _:
                super().obey(command)

    def drag(self, point: Vector2) -> bool:
        self._pointer = point
        return super().drag(point)

    def next_seed(self, way: int) -> None:
        self._start(self.history.fresh_seed(self.episodes[0].seed + 1))

    def run(self, seconds: float) -> bool:
        view = self.view
        if not self.live:
            self._settling -= seconds
            return super().run(seconds)
        if self.stepping and self._acting:
            moving = view.time < self.length
            view.time = min(view.time + seconds * STEP_MODE_PACE, self.length)
            return moving
        if self.countdown > 0 and self._acting:
            shown, self.countdown = math.ceil(self.countdown), self.countdown - seconds
            return math.ceil(self.countdown) != shown
        time = view.time + seconds * self.speed * self.episodes[0].pace * (1 if self._acting else 2)
        if time > self.length:
            if "mouse" in self.person.held:
                self.person.held["mouse"] = self._aim()
            self._advance()
        view.time = min(time, self.length)
        return True

    def keys(self) -> Sequence[tuple[str, str]]:
        if self.live:
            return hud.help_rows(self.person)
        return [*(row for row in WATCH_KEYS if row[0] not in ("X", "N")), ("N", "the next board")]

    def draw_surround(self, regions: Regions, lens: Lens) -> None:
        (self._draw_live if self.live else self._draw_review)(regions, lens)

    def _draw_live(self, regions: Regions, lens: Lens) -> None:
        canvas, bottom, scene = self.canvas, regions.bottom, lens.camera.area
        cards = [hud.controls_card(self.person, self.legal & self._acting, self._cursor)]
        view, note = self.view, self.scenario.description
        if not any(map(predicts, self.holders)):
            view, note = replace(view, overlays=set()), f"{note} {NO_PREDICTOR}"
        draw_panel(canvas, regions, lens, cards + agent_cards(lens, view)[0], note)
        toggles = draw_toggles(canvas, regions.top, self.view, lens, LIVE_OVERLAYS)
        draw_title(canvas, regions.top, lens.episode, toggles - regions.top.left - 8)
        end = self.draw_buttons(bottom, [("m", "let it run" if self.stepping else "step by step")])
        line = FRect(bottom.topleft, (end - bottom.left - 12, bottom.height))
        draw_timeline(canvas, line, self.view.time, self.scenario.spec.horizon)
        if not self._acting:
            notices.draw_banner(canvas, scene, Vector2(), "You are out", "The others play on.")
            return
        with canvas.clipped(scene):
            hud.draw_marks(canvas, lens, self.person, self.legal)
        if self.countdown > 0 and not self.stepping:
            notices.draw_banner(
                canvas, scene, Vector2(), str(math.ceil(self.countdown)), "Get ready"
            )

    def _draw_review(self, regions: Regions, lens: Lens) -> None:
        cards, note = agent_cards(lens, self.view)
        if lens.seat == self.seat:
            cards = [*hud.result_cards(self.ratings, len(self.history.rated())), *cards]
            note = "Tab shows what the others attended to and expected."
        draw_panel(self.canvas, regions, lens, cards, note)
        self.draw_bars(regions, lens, [("n", "next board")])
        if lens.moment == self.length and lens.seat == self.seat:
            own = next(row for row in self.ratings if row.personal)
            place = 1 + sum(row.score > own.score + 1e-9 for row in self.ratings)
            headline = "You " + (verdict(own.outcome) or f"scored {number(own.score)}")
            detail = f"Place {place} of {len(self.ratings)} on this board. N for the next."
            notices.draw_banner(self.canvas, lens.camera.area, Vector2(), headline, detail)

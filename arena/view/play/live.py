"""A board while a person plays it: the briefing, the clock, and keys and clicks that act."""

import math
from abc import abstractmethod
from collections import deque
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pygame import FRect, Vector2

from arena.accuracy import predicts
from arena.policies.base import Policy
from arena.scenario import Scenario
from arena.view.drawing.canvas import Command
from arena.view.drawing.widgets import GAP, action_label, directions
from arena.view.overlays.actions import NO_PREDICTOR
from arena.view.overlays.base import Lens
from arena.view.play import briefing, hud
from arena.view.play.boards import lengthened
from arena.view.play.controls import Controls
from arena.view.play.person import WAYS, Intent, Person
from arena.view.recording.episode import Episode, Recording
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
from arena.view.screen.pane import ViewState, draw_pane, make_lens, scene_area
from arena.view.viewer import Viewer

COUNTDOWN = 3.0
SETTLING = 1.0
"""Seconds after a board ends in which the keys that played it do nothing."""
STEP_MODE_PACE = 7
"""Steps a second at which a move is shown, when the game waits for the key."""
REPEAT_DELAY = 0.22
"""Seconds: longer than a tap, where a game wants exact keys."""
EXACT_TAPS = 12
"""How far the fingers may run ahead in such a game."""
FULL_PUSH = 70
"""How many points from the agent the pointer must be, for a full force."""
LIVE_OVERLAYS = ("predictions", "vision", "trails")
"""The others draw a policy's outputs, and a person has none. They wait for the review."""
REVIEW_KEYS = ("space", "left", "right", "up", "down", "home", "end", "tab", "n")


class LivePlay(Viewer):
    """While the board is `live` the keys play it. What follows is up to a subclass."""

    def __init__(
        self,
        scenario: Scenario,
        holders: Sequence[Policy],
        seed: int,
        *,
        steps: int | None = None,
        speed: float = 1,
        stepping: bool | None = None,
        fog: bool = False,
        briefing: bool = False,
    ) -> None:
        """`holders` has a policy for each seat, and one of them is a `Person`."""
        super().__init__([], ViewState(), speed)
        ((self.seat, self.person),) = (
            (seat, holder) for seat, holder in enumerate(holders) if isinstance(holder, Person)
        )
        self.scenario, self.holders, guide = scenario, holders, scenario.rules.guide
        self.played = lengthened(scenario, steps)
        """The scenario that is stepped. The zoo and the rating belong to the original one."""
        self._env, self.controls = self.played.make_env(), Controls(self.person, guide.keys)
        self._exact = guide.exact
        if guide.exact:
            self.person.taps = deque(maxlen=EXACT_TAPS)
        self.briefing, self.title = briefing, scenario.name
        self._pointer, self._settling, self._pause = Vector2(), 0.0, 0.0
        if not self._env.is_adapter:  # compile now, so that the first step does not stall the clock
            Recording(scenario, self._env, holders, seed, self.seat).advance()
        self.start(seed)
        self.view = opening_view(self.episodes[0], fog=fog)
        waits = not directions(self.person.actions).any() if guide.waits is None else guide.waits
        self.stepping = scenario.spec.turn_based or (waits if stepping is None else stepping)

    def start(self, seed: int) -> None:
        self._recording = Recording(self.scenario, self._env, self.holders, seed, self.seat)
        self.episodes = [self.shown(self._recording.episode())]
        self.countdown, self._track = COUNTDOWN, FRect()
        self.view.time, self.view.seat, self.view.focus, self.playing = 0, self.seat, None, True
        if self.scenario.rules.guide.icons:  # its letter may play the game, and so cannot toggle it
            self.view.overlays.add("predictions")
        self.person.taps.clear()
        self.person.order = None

    def shown(self, episode: Episode) -> Episode:
        """As much of the episode as the person may see."""
        return episode

    @abstractmethod
    def finish(self, episode: Episode) -> None:
        """The board has ended."""

    @abstractmethod
    def draw_afterwards(self, regions: Regions, lens: Lens) -> None: ...

    @property
    def live(self) -> bool:
        return not self._recording.finished

    @property
    def acting(self) -> bool:
        return self._recording.acts(self.seat)

    @property
    def out(self) -> bool:
        """Whether the others play on without the person, who is not just waiting for a turn."""
        return self.live and not (self.acting or self._recording.waits(self.seat))

    @property
    def legal(self) -> np.ndarray:
        """bool [A]: what the person may do in the coming step."""
        return self.episodes[0].legal[-1, self.seat] & self.acting

    @property
    def turn_note(self) -> str:
        if not self.scenario.spec.turn_based:
            return ""
        whose = "Your move." if self.acting else "The others are to move." * self.live
        episode = self.episodes[0]
        if not (episode.guide.open_moves and episode.length):
            return whose
        mover = int(episode.active[-2].argmax())
        move = action_label(episode.spec.seats[mover].actions[episode.actions[-1, mover]])
        return f"{episode.names[mover]}: {move}. {whose}".strip()

    def _advance(self, skipping: bool = False) -> None:
        """Play a step or, if `skipping`, all those in which the person is out."""
        self._recording.advance()
        while skipping and self.out:
            self._recording.advance()
        self.episodes = [self.shown(episode := self._recording.episode())]
        if skipping or episode.spec.turn_based:
            self.view.time, self._pause = self.length, 0
        if self._recording.finished:
            self._settling = SETTLING
            self.finish(episode)

    def intent(self, key: str, shift: bool = False) -> Intent | None:
        """What a key asks of the agent, if anything."""
        places = np.array([(e.x, e.y) for e in self.episodes[0].scenes[-1].entities])
        away = np.linalg.norm(places - places[self.seat], axis=1) if len(places) else places
        return self.controls.intent(key, shift, self.legal, away)

    def ask(self, intent: Intent, source: str | None = None) -> None:
        """A tap. With a `source`, a key or the mouse, it is held until that is released."""
        person = self.person
        repeated = source in person.held
        if source:
            person.held[source] = intent
        if source and self._exact and not repeated:
            person.delays[source] = math.inf if isinstance(intent, int) else REPEAT_DELAY
        if not self.acting or (not self.stepping and (repeated or self.countdown > 0)):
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
        if self.briefing and key != "escape":
            self.briefing, self.countdown = False, COUNTDOWN
        elif not self.live:
            # A key that was meant for the game must not start what comes after it.
            if self._settling <= 0 or (key not in REVIEW_KEYS[:5] and self.intent(key) is None):
                self.press_afterwards(key, shift)
        elif self.helping or self.briefing:
            self.press_other(key, shift)
        elif self.out and key == "return":
            self._advance(skipping=True)
        elif (intent := self.intent(key, shift)) is not None:
            self.ask(intent, key)
        elif key in WAYS:  # with no directions to go in, the arrows move through the menu
            across, upwards = WAYS[key]
            self.controls.move_cursor(across - 2 * upwards, self.legal)
        elif key == "i":
            self.briefing = True
        else:
            self.press_other(key, shift)

    def press_other(self, key: str, shift: bool) -> None:
        """During a board, a key that does not play it."""
        pausing = key == "escape" and not (self.stepping or self.helping or self.briefing)
        if (key == "m" or pausing) and not self.scenario.spec.turn_based:
            self.stepping, self.countdown = not self.stepping, COUNTDOWN
            self.person.taps.clear()
            self.say("The game now waits for each key. M lets it run." if self.stepping else "")
        elif key not in REVIEW_KEYS:
            super().press(key, shift)

    def press_afterwards(self, key: str, shift: bool) -> None:
        super().press(key, shift)

    def repeats(self, key: str) -> bool:
        if self.live and self.intent(key) is not None:
            # Only a key that has acted goes on acting, and never in a game of turns.
            goes_on = key in self.person.held and self.person.delays.get(key, 0) < math.inf
            return goes_on and not self.scenario.spec.turn_based
        return super().repeats(key) and key not in self.person.held

    def release(self, key: str) -> None:
        self.person.held.pop(key, None)
        super().release(key)

    def _aim(self) -> Vector2:
        offset = (self._pointer - self.lens.place(self.seat)) / FULL_PUSH
        return Vector2(offset.x, -offset.y) / max(abs(offset.x), abs(offset.y), 1)

    def click(self, point: Vector2) -> None:
        self._pointer, command = point, self.canvas.command_at(point)
        aimed = {action.target: index for index, action in enumerate(self.person.actions)}
        if self.briefing:
            self.press("return")
        elif not self.live or self.helping:
            super().click(point)
        elif command and command[0] != "select":
            self.obey(command)
        elif self.lens.camera.area.collidepoint(point):
            if command and isinstance(entity := command[-1], int) and entity in aimed:
                self.ask(aimed[entity])
            elif self.person.steers:
                self.ask(self._aim(), "mouse")

    def obey(self, command: Command) -> None:
        match command:
            case "act", int(action):
                if self.live:  # the screen may not have caught up with the last step
                    self.ask(action)
            case _:
                super().obey(command)

    def drag(self, point: Vector2) -> bool:
        self._pointer = point
        match self.canvas.command_at(point):
            case "act", int(action) if action != self.controls.cursor(self.legal):
                self.controls.point_at(action)
                return self.controls.has_menu
        return super().drag(point)

    def scroll(self, notches: int) -> None:
        if self.live and self.controls.has_menu:
            self.controls.move_cursor(-2 * notches, self.legal)
        else:
            super().scroll(notches)

    def run(self, seconds: float) -> bool:
        view, steps = self.view, seconds * self.speed * self.episodes[0].pace
        self.person.delays = {key: left - seconds for key, left in self.person.delays.items()}
        if self.briefing or self.helping:
            return False
        if not self.live:
            self._settling -= seconds
            return super().run(seconds)
        if self.stepping and self.acting:
            moving = view.time < self.length
            view.time = min(view.time + seconds * STEP_MODE_PACE, self.length)
            return moving
        if self.scenario.spec.turn_based:  # each of the others' moves stays up for a moment
            self._pause += steps
            if due := self._pause >= 1:
                self._advance()
            return due
        if self.countdown > 0 and self.acting:
            shown, self.countdown = math.ceil(self.countdown), self.countdown - seconds
            return math.ceil(self.countdown) != shown
        time = view.time + steps * (1 if self.acting else 2)
        if time > self.length:
            if "mouse" in self.person.held:
                self.person.held["mouse"] = self._aim()
            self._advance()
        view.time = min(time, self.length)
        return True

    def keys(self) -> Sequence[tuple[str, str]]:
        others = [("M", "step by step, or real time"), ("I", "the briefing")]
        return [*self.controls.help_rows(), *others[self.scenario.spec.turn_based :]]

    def draw(self) -> None:
        if not self.briefing:
            super().draw()
            return
        canvas, whole = self.canvas, self.canvas.area.inflate(-2 * GAP, -2 * GAP)
        text = FRect(0, GAP, min(max(whole.width * 0.53, 500), 640), whole.height)
        text.right = whole.right
        pane = FRect(whole.topleft, (text.left - 2 * GAP, whole.height))
        lens = make_lens(self.episodes, 0, self.view, scene_area(pane))
        canvas.clear()
        draw_pane(canvas, lens, self.view, pane)
        with canvas.clipped(lens.camera.area):
            hud.draw_marks(canvas, lens, self.person, self.legal)
        about = self.scenario.description
        words = briefing.sections(lens.episode, self.seat, about, self.stepping, self.speed)
        button = "Go on" if self.length else "Start"
        briefing.draw_briefing(canvas, text, lens, words, self.controls.help_rows(), button)

    def draw_surround(self, regions: Regions, lens: Lens) -> None:
        if not self.live:
            self.draw_afterwards(regions, lens)
            return
        canvas, scene, legal = self.canvas, lens.camera.area, self.legal
        key = (lens.episode, lens.moment, self.controls.buttons(legal), sorted(self.view.overlays))
        canvas.reuse(regions.panel, key, lambda: self.draw_live_panel(regions, lens))
        self.draw_live_bars(regions, lens)
        own = lens.place(self.seat) if lens.scene.entities else Vector2()
        with canvas.clipped(scene):
            hud.draw_marks(canvas, lens, self.person, legal)
            hud.draw_places(canvas, lens, self.person.actions, legal, self.controls.cursor(legal))
        if self.out:
            notices.draw_banner(canvas, scene, own, "You are out", "Enter skips to the end.")
        elif self.countdown > 0 and not self.stepping:
            notices.draw_banner(canvas, scene, own, str(math.ceil(self.countdown)), "Get ready")

    def draw_live_panel(self, regions: Regions, lens: Lens) -> None:
        view, note = self.view, ""
        if not any(map(predicts, self.holders)):
            view, note = replace(view, overlays=set()), NO_PREDICTOR
        cards = [self.controls.card(self.legal), *agent_cards(lens, view)[0]]
        draw_panel(self.canvas, regions, lens, cards, self.turn_note or note)

    def draw_live_bars(self, regions: Regions, lens: Lens) -> None:
        canvas, top, bottom = self.canvas, regions.top, regions.bottom
        toggles = top.right
        if lens.scene.entities and not lens.episode.guide.icons:
            toggles = draw_toggles(canvas, top, self.view, lens, LIVE_OVERLAYS)
        draw_title(canvas, top, lens.episode, toggles - top.left - 8)
        mode = [("m", "let it run" if self.stepping else "step by step")]
        end = self.draw_buttons(bottom, [("i", "briefing"), *mode[self.scenario.spec.turn_based :]])
        line = FRect(bottom.topleft, (end - bottom.left - 12, bottom.height))
        draw_timeline(canvas, line, self.view.time, lens.episode.spec.horizon)

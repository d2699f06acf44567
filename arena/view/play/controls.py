"""What a player's keys mean in each kind of game, and the buttons that show it."""

import math
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas, Command
from arena.view.drawing.widgets import PanelCard, action_label, compass, keycap, rows
from arena.view.play.person import WAYS, Intent, Person

PLAIN_KEYS = ("space", "e")
"""For the first legal actions that neither move nor aim, unless the game gives them letters."""
NEAREST_KEY = "q"
MOST_BUTTONS = 16


class Button(NamedTuple):
    key: str
    label: str
    command: Command | None = None
    legal: bool = True
    lit: bool = False


class Controls:
    """A game is steered, if its actions have directions. Otherwise they are picked from a menu.

    `legal` is always bool [A]: what the person may do in the coming step.
    """

    def __init__(self, person: Person, letters: Mapping[str, str]) -> None:
        """`letters` are the game's own keys, by the names of their actions."""
        self.person, named = person, enumerate(action.name for action in person.actions)
        self._letters = {letters[name].lower(): index for index, name in named if name in letters}
        self.has_menu = not (person.steers or person.spec.continuous)
        self._lettered = len(self._letters) == len(person.actions)
        self._cursor = 0

    def _menu(self, legal: np.ndarray) -> list[int]:
        """A few actions keep their places. Of many, or of a turn's moves, only the legal show."""
        few = len(self.person.actions) <= MOST_BUTTONS and not self.person.spec.turn_based
        return [action for action in range(len(self.person.actions)) if few or legal[action]]

    def cursor(self, legal: np.ndarray) -> int | None:
        """The action of the menu that Enter would take."""
        return min(self._menu(legal), key=lambda action: abs(action - self._cursor), default=None)

    def point_at(self, action: int) -> None:
        self._cursor = action

    def move_cursor(self, places: int, legal: np.ndarray) -> None:
        if (cursor := self.cursor(legal)) is not None:
            menu = self._menu(legal)
            self._cursor = menu[(menu.index(cursor) + places) % len(menu)]

    def _plain(self, legal: np.ndarray) -> dict[str, int]:
        others = [a for a in self.person.plain(legal) if a not in self._letters.values()]
        free = [key for key in PLAIN_KEYS if key not in self._letters]
        return dict(zip(free, others, strict=False)) | self._letters

    def intent(self, key: str, shift: bool, legal: np.ndarray, away: np.ndarray) -> Intent | None:
        """What a key asks of the agent, if anything. `away` [E] is how far each entity is."""
        person, digit = self.person, int(key) if key in tuple("0123456789") else None
        index = digit if digit is not None and digit < len(person.actions) else None
        if key in self._letters:
            return self._letters[key]
        if key in WAYS and person.ways.any():
            return Vector2(WAYS[key])
        if person.spec.continuous:
            if index is not None and not person.steers:
                return ~index if shift else index
            return Vector2() if key == "space" else None
        if self.has_menu:
            if self._lettered:
                return index
            idle = None if person.spec.turn_based else int(legal.argmax())
            return {"return": self.cursor(legal), "space": idle}.get(key, index)
        if (key := "e" if key == "return" else key) in (plain := self._plain(legal)):
            return plain[key]
        # A digit is the last of its target's number. Of several, it means the nearest in reach.
        aimed = [
            (not legal[index], away[action.target], index)
            for index, action in enumerate(person.actions)
            if action.target is not None and (key == NEAREST_KEY or digit == action.target % 10)
        ]
        return min(aimed)[-1] if aimed else None

    def buttons(self, legal: np.ndarray) -> list[Button]:
        if self.has_menu:
            return self._menu_buttons(legal)
        return self._force_buttons() if self.person.spec.continuous else self._move_buttons(legal)

    def _menu_buttons(self, legal: np.ndarray) -> list[Button]:
        """The page of the menu that the cursor is on."""
        menu, cursor = self._menu(legal), self.cursor(legal)
        first = 0 if cursor is None else menu.index(cursor) // MOST_BUTTONS * MOST_BUTTONS
        keys = {a: str(a) for a in range(10)} | {a: k.upper() for k, a in self._letters.items()}
        return [
            Button(
                keys.get(action, ""),
                action_label(self.person.actions[action]),
                ("act", action),
                bool(legal[action]),
                action == cursor and not self._lettered,
            )
            for action in menu[first : first + MOST_BUTTONS]
        ]

    def _force_buttons(self) -> list[Button]:
        person = self.person
        if person.steers:
            keys = {"←": "left", "→": "right", "↑": "up", "↓": "down"}.items()
            pushes = [Button(cap, key, ("key", key), lit=key in person.held) for cap, key in keys]
            return [*pushes, Button("Mouse", "steer"), Button("Space", "coast", ("key", "space"))]
        dimensions = range(min(len(person.actions), MOST_BUTTONS - 2))
        raises = (Button(str(d) * (d < 10), f"raise {d}", ("act", d)) for d in dimensions)
        return [Button("Space", "rest", ("key", "space")), Button("Shift", "lower"), *raises]

    def _move_buttons(self, legal: np.ndarray) -> list[Button]:
        person = self.person
        asked = {person.order, *map(person.resolve, person.held.values())}

        def button(key: str, index: int) -> Button:
            label = action_label(person.actions[index]).removeprefix(f"{key} ")
            return Button(
                key.capitalize(), label, ("act", index), bool(legal[index]), index in asked
            )

        actions = list(enumerate(person.actions))
        moves = (button(compass(action.direction), a) for a, action in actions if action.direction)
        buttons = sorted(moves, key=lambda move: "←→↑↓".find(move.key))
        buttons += [button(key, action) for key, action in self._plain(legal).items()]
        targets = {a: action.target for a, action in actions if action.target is not None}
        if targets:
            any_legal = bool(legal[list(targets)].any())
            buttons.append(Button(NEAREST_KEY.upper(), "nearest", ("key", NEAREST_KEY), any_legal))
        shown = sorted(sorted(targets, key=lambda a: not legal[a])[: MOST_BUTTONS - len(buttons)])
        return buttons + [button(str(targets[a] % 10), a) for a in shown]

    def card(self, legal: np.ndarray) -> PanelCard:
        """Each action with its key, struck out while it is illegal."""
        buttons, count = self.buttons(legal), len(self._menu(legal))
        long = self.has_menu and count > MOST_BUTTONS
        remark = f"{len(buttons)} of {count}: scroll for more" if long else "keys or clicks"
        height = max(28 * math.ceil(len(buttons) / 2), 28)
        return PanelCard("Controls", height, partial(_draw_buttons, buttons=buttons), remark)

    def help_rows(self) -> list[tuple[str, str]]:
        """Each key, and what it does."""
        person = self.person
        keys = [
            (k.capitalize(), person.actions[action].name) for k, action in self._letters.items()
        ]
        if self.has_menu:
            menu = [("Click", "take an action"), ("← ↑ ↓ →", "pick one"), ("Enter", "take it")]
            return keys if self._lettered else [*keys, *menu, ("0-9", "take one by its number")]
        if not person.steers:
            return [("0-9", "raise it; with Shift, lower"), ("← → ↓ ↑", "dimensions 0 and 1")]
        moves = [("← ↑ ↓ →", "move; or W A S D"), ("Mouse", "go to the pointer")]
        if any(action.target is not None for action in person.actions):
            keys += [("Q", "target the nearest"), ("Click", "target that unit")]
            keys += [("0-9", "target by last digit")]
        elif (other := self._plain(np.ones(len(person.actions), bool)).get("e")) is not None:
            keys += [("E", f"{person.actions[other].name}; or Enter")]
        idle = [("Space", "do nothing for a step")] * ("space" not in self._letters)
        return [*moves, *keys, *idle]


def _draw_buttons(canvas: Canvas, area: FRect, buttons: list[Button]) -> None:
    across = 2 if area.width < 400 else 3 if len(buttons) <= 6 else 4
    lines = rows(area, math.ceil(len(buttons) / across), 46)
    for index, button in enumerate(buttons):
        cell = lines[index // across].inflate(0, -3)
        cell.width = (area.width + 4) / across - 4
        cell.left += index % across * (cell.width + 4)
        ink, left = theme.TEXT if button.legal else theme.FAINT, cell.left + 6
        shade = theme.STONE if button.lit else theme.LINE
        canvas.fill(cell, shade if button.legal else theme.mix(theme.CARD, theme.LINE, 0.25), 6)
        if button.key:
            left = keycap(canvas, button.key, (left, cell.centery), ink).right + 7
        width = canvas.text(button.label, (left, cell.centery), 11, ink, room=cell.right - left - 2)
        if not button.legal:
            canvas.line([(left, cell.centery + 1), (left + width, cell.centery + 1)], ink)
        if button.command:
            canvas.hotspots.append((cell, button.command))

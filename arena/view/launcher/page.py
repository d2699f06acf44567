"""The launcher's page: a tile for each game, and beside them the choices for the selected one."""

import math
from typing import Literal

from pygame import FRect

from arena.view.drawing import theme
from arena.view.drawing.canvas import Command
from arena.view.drawing.widgets import CORNER, GAP, keycap, large_button, paragraph, rows
from arena.view.launcher.games import GameEntry, list_games
from arena.view.play.boards import BoardHistory, PlayerRating, tidy_name
from arena.view.recording.lineup import PLAYED_FIRST, WATCHED_FIRST
from arena.view.screen import notices
from arena.view.screen.page import Page

Mode = Literal["play", "watch"]

HEADER_HEIGHT = 50
SIDE_WIDTH = 280
TILE = (160, 170)
"""The least width and height of a game's tile."""
_OTHER_MODE: dict[Mode, Mode] = {"play": "watch", "watch": "play"}


class Launcher(Page):
    """It closes with a `choice` of what to do with the `selected` game, or with none to quit."""

    def __init__(self, mode: Mode, name: str) -> None:
        """Enter chooses `mode`. `name` is whose rating to show."""
        super().__init__()
        self.mode, self.name = mode, tidy_name(name)
        self.games = list_games(PLAYED_FIRST if mode == "play" else WATCHED_FIRST)
        self.choice: Mode | None = None
        self._index, self._top_row = 0, 0
        self._ratings: dict[tuple[int, str], list[PlayerRating]] = {}

    @property
    def selected(self) -> GameEntry:
        return self.games[self._index]

    def reopen(self) -> None:
        self.open, self.choice, self._ratings = True, None, {}

    @property
    def _grid(self) -> tuple[FRect, int, int]:
        """The area of the tiles, and how many columns and rows it has."""
        whole = self.canvas.area
        width, height = whole.width - SIDE_WIDTH - 3 * GAP, whole.height - HEADER_HEIGHT
        area = FRect(GAP, HEADER_HEIGHT, width, height)
        return area, max(int(width // TILE[0]), 1), max(int(height // TILE[1]), 1)

    def _visible(self) -> range:
        _, columns, count = self._grid
        last = max(math.ceil(len(self.games) / columns) - count, 0)
        self._top_row = min(max(self._top_row, 0), last)
        return range(len(self.games))[self._top_row * columns :][: count * columns]

    def _select(self, index: int) -> None:
        _, columns, count = self._grid
        self._index = min(max(index, 0), len(self.games) - 1)
        row = self._index // columns
        self._top_row = min(max(self._top_row, row - count + 1), row)

    def press(self, key: str, shift: bool = False) -> None:
        columns, way = self._grid[1], -1 if shift else 1
        moves = {"left": -1, "right": 1, "up": -columns, "down": columns}
        if key in moves:
            self._select(self._index + moves[key])
        elif key in ("s", "c"):
            self.obey(("seat" if key == "s" else "entrant", way))
        elif key in ("return", "p", "w"):
            self.choice = "play" if key == "p" else "watch" if key == "w" else self.mode
            self.open = False
        elif key == "escape":
            self.open = False

    def repeats(self, key: str) -> bool:
        return key in ("left", "right", "up", "down")

    def scroll(self, notches: int) -> None:
        self._top_row -= notches

    def obey(self, command: Command) -> None:
        game = self.selected
        match command:
            case "game", int(index):
                self._select(index)
            case "seat", int(way):
                game.seat = (game.seat + way) % len(game.scenario.spec.seats)
            case "entrant", int(way):
                game.entrant = (game.entrant + way) % len(game.entrants)
            case _:
                super().obey(command)

    def run(self, seconds: float) -> bool:
        """Pictures arrive one a frame, so that the keys work meanwhile."""
        wanted = (self.selected, *(self.games[index] for index in self._visible()))
        if game := next((game for game in wanted if game.scene is None), None):
            game.prepare()
        return game is not None

    def draw(self) -> None:
        canvas, (area, columns, count) = self.canvas, self._grid
        canvas.clear()
        x = 26 + canvas.text("marl-arena", (14, 26), 20, bold=True)
        canvas.text("Choose a game with the arrows or a click", (x, 28), 12, theme.MUTED)
        width, height = area.width / columns, area.height / count
        for place, index in enumerate(self._visible()):
            row, column = divmod(place, columns)
            corner = (area.left + column * width, area.top + row * height)
            self._draw_tile(FRect(corner, (width - GAP, height - GAP)), index)
        if (total := math.ceil(len(self.games) / columns)) > count:
            track = FRect(area.right - 2, area.top, 4, area.height - GAP)
            top = track.top + track.height * self._top_row / total
            canvas.fill(track, theme.CARD, 2)
            canvas.fill(FRect(track.left, top, 4, track.height * count / total), theme.FAINT, 2)
        self._draw_side(FRect(area.right + GAP, GAP, SIDE_WIDTH, canvas.area.height - 2 * GAP))
        if self.toast:
            notices.draw_toast(canvas, area, self.toast)

    def _draw_tile(self, area: FRect, index: int) -> None:
        canvas, game = self.canvas, self.games[index]
        canvas.fill(area, theme.CARD, CORNER)
        picture = FRect(area.left + 6, area.top + 6, area.width - 12, area.height - 76)
        game.draw(canvas, picture)
        left, room = area.left + 9, area.width - 18
        size = 12 if canvas.measure(game.scenario.name, 12, True) <= room else 10
        canvas.text(game.scenario.name, (left, picture.bottom + 14), size, bold=True, room=room)
        words = FRect(left, picture.bottom + 23, room, 42)
        paragraph(canvas, words, game.scenario.description, theme.MUTED, 10)
        if index == self._index:
            canvas.border(area, theme.SIDES[0], CORNER, 2)
        canvas.hotspots.append((area, ("game", index)))

    def _draw_side(self, area: FRect) -> None:
        canvas, game, inner = self.canvas, self.selected, area.inflate(-28, -24)
        canvas.fill(area, theme.CARD, CORNER)
        canvas.text(
            game.scenario.name, (inner.left, inner.top + 11), 18, bold=True, room=inner.width
        )
        words = FRect(inner.left, inner.top + 28, inner.width, 52)
        paragraph(canvas, words, game.scenario.description, theme.MUTED, 12)
        line = FRect(inner.left, words.bottom + 6, inner.width, 28)
        if game.scene:
            self._draw_choice(line, "seat", "s", "Seat", game.seats[game.seat])
            entrant = game.entrants[game.entrant]
            self._draw_choice(line.move(0, 34), "entrant", "c", "Co-players", entrant)
            top = line.bottom + 48
            self._draw_rating(FRect(inner.left, top, inner.width, inner.bottom - 46 - top))
        main = FRect(inner.left, inner.bottom - 36, inner.width * 0.56, 36)
        other = FRect(main.right + 6, main.top, inner.right - main.right - 6, 36)
        large_button(canvas, main, "return", self.mode.capitalize())
        mode = _OTHER_MODE[self.mode]
        large_button(canvas, other, mode[0], mode.capitalize(), main=False)

    def _draw_choice(self, area: FRect, verb: str, key: str, label: str, value: str) -> None:
        canvas = self.canvas
        left = keycap(canvas, key.upper(), area.midleft, theme.MUTED).right + 6
        canvas.text(label, (left, area.centery), 11, theme.MUTED)
        box = FRect(area.left + 92, area.top, area.width - 92, area.height)
        canvas.fill(box, theme.LINE, 6)
        canvas.text(value, box.center, 12, align="centre", bold=True, room=box.width - 34)
        canvas.hotspots.append((box, (verb, 1)))
        canvas.hotspots.append((FRect(box.topleft, (34, box.height)), (verb, -1)))
        for arrow, x in (("◂", box.left + 10), ("▸", box.right - 10)):
            canvas.text(arrow, (x, box.centery - 1), 15, theme.MUTED, "centre")

    def _draw_rating(self, area: FRect) -> None:
        canvas, game = self.canvas, self.selected
        role = game.scenario.spec.seats[game.seat].role
        if (self._index, role) not in self._ratings:
            (history := BoardHistory(self.name, game.scenario, role)).load()
            self._ratings[self._index, role] = history.ratings()
        ratings, y = self._ratings[self._index, role], area.top + 8
        canvas.text("Your rating", (area.left, y), 12, bold=True)
        body = FRect(area.left, area.top + 22, area.width, area.height - 22)
        if not ratings:
            text = "None yet. After each board, every policy takes your seat on it too, and you "
            paragraph(canvas, body, text + "are rated against them.")
            return
        boards = next(row.boards for row in ratings if row.personal)
        canvas.text(
            f"{boards} board{'s' * (boards > 1)}", (area.right, y), 11, theme.MUTED, "right"
        )
        fitting = sorted(ratings, key=lambda row: not row.personal)[: int(body.height // 15)]
        listed = [row for row in ratings if row in fitting]
        for rating, row in zip(listed, rows(body, len(listed), 22), strict=True):
            own = rating.personal
            ink = theme.TEXT if own else theme.MUTED
            if own:
                canvas.fill(row.inflate(10, 0), theme.LINE, 5)
            canvas.text(rating.name, row.midleft, 11, ink, bold=own, room=row.width - 80)
            canvas.text(f"{rating.mu:.1f} ± {rating.sigma:.1f}", row.midright, 11, ink, "right")

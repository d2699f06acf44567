"""The scene alone, for a paper: at one step, or as a filmstrip of several."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pygame import FRect

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.recording.episode import Episode
from arena.view.screen.pane import ViewState, draw_view, framing, make_lens
from arena.view.screen.scores import teams
from arena.view.screen.table import shows_choices

MOST_COLUMNS = 6
GAP = 6
CAPTION_HEIGHT = 22
WIDEST, LONGEST_TILE = 900, 480
"""In points: the whole figure's width, and a scene's longer side."""
LARGE_TYPE = 1.6
"""How much less room a figure with large type is laid out in."""


@dataclass(frozen=True)
class Filmstrip:
    """Tiles for some episodes at some steps. Two episodes get a row each, or share a single row."""

    columns: int
    rows: int
    tile: tuple[float, float]
    caption: float
    """The height of the line under each tile. A lone tile has none."""

    @classmethod
    def lay_out(cls, episodes: Sequence[Episode], steps: int, large_type: bool) -> "Filmstrip":
        first, count = episodes[0], steps * len(episodes)
        columns = count if steps == 1 else math.ceil(steps / math.ceil(steps / MOST_COLUMNS))
        west, south, east, north = framing(episodes)
        shape = (east - west) / (north - south)
        if shows_choices(first):
            shape = 1.3
        elif (image := first.scene(0).image) is not None:
            shape = image.shape[1] / image.shape[0]
        shape, shrink = min(max(shape, 0.4), 2.5), LARGE_TYPE if large_type else 1
        width = min(LONGEST_TILE * min(shape, 1), WIDEST / columns) / shrink
        if shows_choices(first):  # it is mostly text, which cannot be squeezed
            width = LONGEST_TILE
        rows = 1 if steps == 1 else math.ceil(steps / columns) * len(episodes)
        return cls(columns, rows, (width, width / shape), CAPTION_HEIGHT * (count > 1))

    @property
    def size(self) -> tuple[float, float]:
        """In points."""
        width, height = self.tile[0] + GAP, self.tile[1] + self.caption + GAP
        return self.columns * width - GAP, self.rows * height - GAP

    def draw(
        self, canvas: Canvas, episodes: Sequence[Episode], view: ViewState, times: Sequence[float]
    ) -> None:
        canvas.clear()
        for turn, time in enumerate(times):
            for pane, episode in enumerate(episodes):
                band, column = divmod(turn, self.columns)
                row, column = (
                    (0, pane) if len(times) == 1 else (band * len(episodes) + pane, column)
                )
                left, top = column * (self.tile[0] + GAP), row * (self.tile[1] + self.caption + GAP)
                area, shown = FRect((left, top), self.tile), replace(view, time=time)
                draw_view(canvas, make_lens(episodes, pane, shown, area), shown)
                if canvas.light:
                    canvas.border(area.inflate(-1, -1), theme.LINE, 0)
                names = ", ".join(dict.fromkeys(episode.names[team[0]] for team in teams(episode)))
                words = [names] * (len(episodes) > 1)
                words += [f"step {min(time, episode.length):g}"] * (len(times) > 1)
                middle = (area.centerx, area.bottom + self.caption / 2 + 1)
                canvas.text(" · ".join(words), middle, 12, align="centre", room=area.width)

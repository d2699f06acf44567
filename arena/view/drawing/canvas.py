"""What everything is drawn on, whether it ends up as pixels or in a vector file.

Lengths are in points: a point is `scale` pixels, and y grows downwards.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from typing import Literal

import numpy as np
from matplotlib.path import Path
from pygame import FRect, Vector2

from arena.view.drawing import theme
from arena.view.drawing.fonts import fit
from arena.view.drawing.theme import Colour

Point = Vector2 | tuple[float, float]
Align = Literal["left", "centre", "right"]
Command = tuple[int | str, ...]
"""What a click asks for: a verb and its objects."""
Hotspot = tuple[FRect, Command]
Placing = tuple[float, float, float, float]
"""From a path to the canvas: the factors for its x and y, and where its origin goes."""

_CIRCLE = Path.unit_circle()
_SHIFT = {"left": 0.0, "centre": 0.5, "right": 1.0}


@cache
def regular_polygon(corners: int, turn: float = 0.0) -> Path:
    """A polygon that looks as large as the unit circle. With no `turn`, a corner points up."""
    angles = 2 * np.pi * (np.arange(corners + 1) + turn) / corners
    reach = 1 + 0.5 / corners
    return Path(reach * np.stack([np.sin(angles), np.cos(angles)], axis=1), closed=True)


@lru_cache(maxsize=512)
def arc(degrees: int) -> Path:
    """Part of the unit circle, clockwise from the top."""
    angles = np.radians(np.linspace(0, degrees, 2 + degrees // 11))
    return Path(np.stack([np.sin(angles), np.cos(angles)], axis=1))


def rounded(area: FRect, corner: float) -> list[Vector2]:
    """The closed outline of a rectangle with round corners."""
    inner = area.inflate(-2 * corner, -2 * corner)
    centres = (inner.bottomright, inner.bottomleft, inner.topleft, inner.topright)
    points = [
        Vector2(corner, 0).rotate(90 * quarter + angle) + centre
        for quarter, centre in enumerate(centres)
        for angle in range(0, 91 if corner else 1, 15)
    ]
    return [*points, points[0]]


def dashes(width: float) -> tuple[float, float]:
    """The lengths of a dash and of a gap, in a line of `width`."""
    return 2 + width, 2 + 2 * width


class Canvas(ABC):
    """`size` is in pixels. With `light`, the theme's colours are those for paper."""

    def __init__(self, size: tuple[int, int], scale: float = 1.0, light: bool = False) -> None:
        self.size, self.scale, self.light = size, scale, light
        self.area = FRect(0, 0, size[0] / scale, size[1] / scale)
        self.hotspots: list[Hotspot] = []
        """What can be clicked, from back to front."""

    def ink(self, colour: Colour) -> Colour:
        """`colour` as this canvas shows it."""
        return theme.on_paper(colour) if self.light else colour

    def _rgba(self, colour: Colour, alpha: float = 1) -> tuple[float, float, float, float]:
        red, green, blue = self.ink(colour)
        return red / 255, green / 255, blue / 255, min(max(alpha, 0.0), 1.0)

    def clear(self, colour: Colour = theme.BACKDROP) -> None:
        self.fill(self.area, colour)
        self.hotspots.clear()

    def command_at(self, point: Point) -> Command | None:
        return next((what for area, what in self.hotspots[::-1] if area.collidepoint(point)), None)

    def reuse(self, area: FRect, key: object, draw: Callable[[], None]) -> None:
        """Call `draw`, or put back what it last drew in `area` if that was under the same `key`."""
        draw()

    @abstractmethod
    def clipped(self, area: FRect) -> AbstractContextManager[None]:
        """Within this block, nothing is drawn outside `area`."""

    @abstractmethod
    def fill(self, area: FRect, colour: Colour, corner: float = 0) -> None:
        """A rectangle, perhaps with round corners."""

    @abstractmethod
    def image(self, area: FRect, pixels: np.ndarray, smooth: bool = False) -> None:
        """Stretch uint8 [H, W, 3] over `area`: as a grid of cells, or as a `smooth` picture."""

    @abstractmethod
    def _draw(
        self, path: Path, place: Placing, colour: Colour, alpha: float, width: float, dashed: bool
    ) -> None:
        """Fill `path`, or with a `width` stroke it."""

    @abstractmethod
    def _write(
        self, text: str, at: Point, size: float, colour: Colour, shift: float, bold: bool
    ) -> None:
        """Set `text` with `shift` of its width to the left of `at`."""

    def shape(
        self,
        centre: Point,
        radius: float,
        colour: Colour,
        alpha: float = 1,
        width: float = 0,
        dashed: bool = False,
        outline: Path | None = None,
    ) -> None:
        """A disc, or another `outline` of unit size. With a `width`, only its edge."""
        place = (radius, -radius, centre[0], centre[1])
        self._draw(outline or _CIRCLE, place, colour, alpha, width, dashed)

    def line(
        self,
        points: Sequence[Point] | np.ndarray,
        colour: Colour,
        width: float = 1,
        alpha: float = 1,
        dashed: bool = False,
    ) -> None:
        path = Path(points if isinstance(points, np.ndarray) else [(x, y) for x, y in points])
        self._draw(path, (1, 1, 0, 0), colour, alpha, width, dashed)

    def lines(
        self,
        lines: Sequence[Sequence[Point]] | np.ndarray,
        colour: Colour,
        width: float = 1,
        alpha: float = 1,
        dashed: bool = False,
    ) -> None:
        """L lines of P points each, [L, P, 2], in one stroke: crossings are no brighter."""
        if len(lines):
            breaks = np.full((len(lines), 1, 2), np.nan)
            points = np.hstack([np.asarray(lines), breaks]).reshape(-1, 2)
            self.line(points, colour, width, alpha, dashed)

    def border(self, area: FRect, colour: Colour, corner: float, width: float = 1) -> None:
        """The edge of a rectangle with round corners."""
        self.line(rounded(area, corner), colour, width)

    def polygon(self, points: Sequence[Point], colour: Colour, alpha: float = 1) -> None:
        self.line(points, colour, 0, alpha)

    def arrow(
        self, start: Vector2, tip: Vector2, colour: Colour, width: float = 2, alpha: float = 1
    ) -> None:
        length = start.distance_to(tip)
        if length < 1:
            return
        along = (tip - start) / length
        head = min(5 + 1.7 * width, length)
        neck, across = tip - along * head, along.rotate(90)
        shaft, barb = across * width / 2, across * max(head * 0.52, width * 0.8)
        corners = [start + shaft, neck + shaft, neck + barb, tip]
        self.polygon([*corners, neck - barb, neck - shaft, start - shaft], colour, alpha)

    def text(
        self,
        text: str,
        at: Point,
        size: float = 13,
        colour: Colour = theme.TEXT,
        align: Align = "left",
        bold: bool = False,
        room: float = 4000,
    ) -> float:
        """Set one line, at most `room` wide, with its middle at `at`'s height. Gives its width."""
        shown, width = fit(text, self._type_size(size), bold, int(room * self.scale))
        if width:
            self._write(shown, at, size, colour, _SHIFT[align], bold)
        return width / self.scale

    def measure(self, text: str, size: float = 13, bold: bool = False) -> float:
        return fit(text, self._type_size(size), bold, 1 << 20)[1] / self.scale

    def _type_size(self, size: float) -> int:
        return max(round(size * self.scale), 1)

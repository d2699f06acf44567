"""Anti-aliased drawing, with no display.

pygame fills, copies and sets text; Agg, which works below the pixel and blends, draws the shapes.
Both write to one buffer. Lengths are in points: a point is `scale` pixels, and y grows downwards.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Literal

import matplotlib
import numpy as np
import pygame
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from pygame import FRect, Vector2

from arena.terminal import printable
from arena.view.drawing import theme
from arena.view.drawing.theme import Colour

Point = Vector2 | tuple[float, float]
Align = Literal["left", "centre", "right"]
Command = tuple[int | str, ...]
"""What a click asks for: a verb and its objects."""

MAX_TEXT = 200
_CIRCLE = Path.unit_circle()
_SHIFT = {"left": 0.0, "centre": 0.5, "right": 1.0}


@cache
def _font(pixels: int, bold: bool) -> pygame.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # outside environments shut pygame down as they close
    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    return pygame.Font(f"{matplotlib.get_data_path()}/fonts/ttf/{name}.ttf", pixels)


@lru_cache(maxsize=2048)
def _lettering(text: str, pixels: int, bold: bool, colour: Colour, room: int) -> pygame.Surface:
    """One line of text, cut short with an ellipsis if it is wider than `room` pixels."""
    font = _font(pixels, bold)
    shown = kept = printable(text[:MAX_TEXT]).replace("\n", " ")
    while kept and font.size(shown)[0] > room:
        kept = kept[:-1]
        shown = kept.rstrip() + "…"
    # SDL refuses to set text that has no width.
    lettering = font.render(shown if font.size(shown)[0] else " ", True, colour)
    size = lettering.get_size()
    # It blends many times faster if its channels are in the canvas's order.
    return pygame.image.frombytes(pygame.image.tobytes(lettering, "RGBA"), size, "RGBA")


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


class Canvas:
    def __init__(self, size: tuple[int, int], scale: float = 1.0) -> None:
        self.size, self.scale = size, scale
        self.area = FRect(0, 0, size[0] / scale, size[1] / scale)
        self.hotspots: list[tuple[FRect, Command]] = []
        """What can be clicked, from back to front."""
        self._kept: tuple[object, pygame.Surface, list[tuple[FRect, Command]]] | None = None
        self._agg = RendererAgg(*size, dpi=72 * scale)
        self._pen = self._agg.new_gc()
        self._pen.set_capstyle("round")
        self._pen.set_snap(False)
        self._to_pixels = Affine2D().scale(scale, -scale).translate(0, size[1])
        # Making a transform, or setting the pen, takes as long as drawing a small shape.
        self._placing = Affine2D(np.eye(3))
        self._stroke: tuple[float, bool] | None = None
        self._surface = pygame.image.frombuffer(self._agg.buffer_rgba(), size, "RGBA")
        self.picture = pygame.image.frombuffer(self._agg.buffer_rgba(), size, "RGBX")
        """The same pixels with no transparency, which is quicker to copy to a window."""

    def pixels(self) -> np.ndarray:
        """A copy of the picture, uint8 [H, W, 3]."""
        packed = bytearray(pygame.image.tobytes(self.picture, "RGB"))
        return np.frombuffer(packed, np.uint8).reshape(self.size[1], self.size[0], 3)

    def clear(self, colour: Colour = theme.BACKDROP) -> None:
        self._surface.fill(colour)
        self.hotspots.clear()

    def command_at(self, point: Point) -> Command | None:
        return next((what for area, what in self.hotspots[::-1] if area.collidepoint(point)), None)

    def _in_pixels(self, area: FRect) -> pygame.Rect:
        left, top, right, bottom = (
            round(edge * self.scale) for edge in (*area.topleft, *area.bottomright)
        )
        return pygame.Rect(left, top, right - left, bottom - top)

    @contextmanager
    def clipped(self, area: FRect) -> Iterator[None]:
        box, height = self._in_pixels(area), self.size[1]
        self._surface.set_clip(box)
        self._pen.set_clip_rectangle(
            Bbox.from_bounds(box.left, height - box.bottom, box.width, box.height)
        )
        try:
            yield
        finally:
            self._surface.set_clip(None)
            self._pen.set_clip_rectangle(None)

    def reuse(self, area: FRect, key: object, draw: Callable[[], None]) -> None:
        """Call `draw`, or put back what it last drew in `area` if that was under the same `key`."""
        box = self._in_pixels(area).clip(self.picture.get_rect())
        if self._kept is None or self._kept[0] != (key, box):
            first = len(self.hotspots)
            draw()
            kept = self._surface.subsurface(box).copy()
            kept.set_alpha(None)  # so that it is copied, not blended
            self._kept = (key, box), kept, self.hotspots[first:]
        else:
            self._surface.blit(self._kept[1], box)
            self.hotspots += self._kept[2]

    def fill(self, area: FRect, colour: Colour, corner: float = 0) -> None:
        """A rectangle on whole pixels."""
        if corner:
            radius = round(corner * self.scale)
            pygame.draw.rect(self._surface, colour, self._in_pixels(area), border_radius=radius)
        else:
            self._surface.fill(colour, self._in_pixels(area).clip(self._surface.get_clip()))

    def image(self, area: FRect, pixels: np.ndarray, smooth: bool = False) -> None:
        """Stretch uint8 [H, W, 3] over `area`."""
        source = pygame.image.frombytes(pixels.tobytes(), pixels.shape[1::-1], "RGB")
        box = self._in_pixels(area)
        stretch = pygame.transform.smoothscale if smooth else pygame.transform.scale
        self._surface.blit(stretch(source, (max(box.width, 1), max(box.height, 1))), box)

    def _draw(
        self, path: Path, place: Affine2D, colour: Colour, alpha: float, width: float, dashed: bool
    ) -> None:
        """Fill `path`, or with a `width` stroke it."""
        rgba = (colour[0] / 255, colour[1] / 255, colour[2] / 255, min(max(alpha, 0.0), 1.0))
        if self._stroke != (width, dashed):
            self._stroke = width, dashed
            self._pen.set_linewidth(width)
            self._pen.set_dashes(0, (2 + width, 2 + 2 * width) if dashed else None)
        if width:
            self._pen.set_foreground(rgba, isRGBA=True)
        self._agg.draw_path(self._pen, path, place, None if width else rgba)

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
        matrix = self._placing.get_matrix()
        matrix[0, 0] = matrix[1, 1] = radius * self.scale
        matrix[0, 2], matrix[1, 2] = centre[0] * self.scale, self.size[1] - centre[1] * self.scale
        self._draw(outline or _CIRCLE, self._placing, colour, alpha, width, dashed)

    def line(
        self,
        points: Sequence[Point] | np.ndarray,
        colour: Colour,
        width: float = 1,
        alpha: float = 1,
        dashed: bool = False,
    ) -> None:
        path = Path(points if isinstance(points, np.ndarray) else [(x, y) for x, y in points])
        self._draw(path, self._to_pixels, colour, alpha, width, dashed)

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
        inner = area.inflate(-2 * corner, -2 * corner)
        centres = (inner.bottomright, inner.bottomleft, inner.topleft, inner.topright)
        points = [
            Vector2(corner, 0).rotate(90 * quarter + angle) + centre
            for quarter, centre in enumerate(centres)
            for angle in range(0, 91, 15)
        ]
        self.line([*points, points[0]], colour, width)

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
        pixels = max(round(size * self.scale), 1)
        lettering = _lettering(text, pixels, bold, colour, int(room * self.scale))
        width, height = lettering.get_size()
        left = at[0] * self.scale - width * _SHIFT[align]
        self._surface.blit(lettering, (round(left), round(at[1] * self.scale - height / 2)))
        return width / self.scale

    def measure(self, text: str, size: float = 13, bold: bool = False) -> float:
        pixels = max(round(size * self.scale), 1)
        return _lettering(text, pixels, bold, theme.TEXT, 1 << 20).get_width() / self.scale

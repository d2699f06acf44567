"""Anti-aliased drawing in pixels, with no display.

pygame fills, copies and sets text; Agg, which works below the pixel and blends, draws the shapes.
Both write to one buffer.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import pygame
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from pygame import FRect

from arena.view.drawing.canvas import Canvas, Hotspot, Placing, Point, dashes
from arena.view.drawing.fonts import font
from arena.view.drawing.theme import Colour


@lru_cache(maxsize=2048)
def _lettering(text: str, pixels: int, bold: bool, colour: Colour) -> pygame.Surface:
    lettering = font(pixels, bold).render(text, True, colour)
    size = lettering.get_size()
    # It blends many times faster if its channels are in the canvas's order.
    return pygame.image.frombytes(pygame.image.tobytes(lettering, "RGBA"), size, "RGBA")


class PixelCanvas(Canvas):
    def __init__(self, size: tuple[int, int], scale: float = 1.0, light: bool = False) -> None:
        super().__init__(size, scale, light)
        self._kept: dict[tuple[int, ...], tuple[object, pygame.Surface, list[Hotspot]]] = {}
        self._agg = RendererAgg(*size, dpi=72 * scale)
        self._pen = self._agg.new_gc()
        self._pen.set_capstyle("round")
        self._pen.set_snap(False)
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
        box = self._in_pixels(area).clip(self.picture.get_rect())
        if (kept := self._kept.get(tuple(box))) and kept[0] == key:
            self._surface.blit(kept[1], box)
            self.hotspots += kept[2]
            return
        first = len(self.hotspots)
        draw()
        copy = self._surface.subsurface(box).copy()
        copy.set_alpha(None)  # so that it is copied, not blended
        self._kept[tuple(box)] = key, copy, self.hotspots[first:]

    def fill(self, area: FRect, colour: Colour, corner: float = 0) -> None:
        colour = self.ink(colour)
        if corner:
            radius = round(corner * self.scale)
            pygame.draw.rect(self._surface, colour, self._in_pixels(area), border_radius=radius)
        else:
            self._surface.fill(colour, self._in_pixels(area).clip(self._surface.get_clip()))

    def image(self, area: FRect, pixels: np.ndarray, smooth: bool = False) -> None:
        source = pygame.image.frombytes(pixels.tobytes(), pixels.shape[1::-1], "RGB")
        box = self._in_pixels(area)
        stretch = pygame.transform.smoothscale if smooth else pygame.transform.scale
        self._surface.blit(stretch(source, (max(box.width, 1), max(box.height, 1))), box)

    def _draw(
        self, path: Path, place: Placing, colour: Colour, alpha: float, width: float, dashed: bool
    ) -> None:
        rgba, matrix, scale = self._rgba(colour, alpha), self._placing.get_matrix(), self.scale
        matrix[0, 0], matrix[1, 1] = place[0] * scale, -place[1] * scale
        matrix[0, 2], matrix[1, 2] = place[2] * scale, self.size[1] - place[3] * scale
        if self._stroke != (width, dashed):
            self._stroke = width, dashed
            self._pen.set_linewidth(width)
            self._pen.set_dashes(0, dashes(width) if dashed else None)
        if width:
            self._pen.set_foreground(rgba, isRGBA=True)
        self._agg.draw_path(self._pen, path, self._placing, None if width else rgba)

    def _write(
        self, text: str, at: Point, size: float, colour: Colour, shift: float, bold: bool
    ) -> None:
        lettering = _lettering(text, self._type_size(size), bold, self.ink(colour))
        width, height = lettering.get_size()
        left, top = at[0] * self.scale - width * shift, at[1] * self.scale - height / 2
        self._surface.blit(lettering, (round(left), round(top)))

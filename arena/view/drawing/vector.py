"""A canvas that keeps shapes and text as they are, and writes them as SVG or PDF."""

import pathlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.image import BboxImage
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from pygame import FRect

from arena.view.drawing.canvas import Canvas, Placing, Point, dashes, rounded
from arena.view.drawing.fonts import font_file
from arena.view.drawing.theme import Colour

FINENESS = 8
"""Text is measured in pixels. With this many for each one asked for, their rounding is unseen."""
BASELINE = 0.346
"""How far the baseline lies below the middle of a line, as a share of the size of the type."""
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "path",  # so that it looks the same where the typeface is not installed
    "svg.hashsalt": "arena",  # equal pictures give equal bytes
    "savefig.bbox": None,
}


class VectorCanvas(Canvas):
    """The page is as large as `area`, at 72 points to the inch."""

    def __init__(self, size: tuple[int, int], scale: float = 1.0, light: bool = False) -> None:
        super().__init__((size[0] * FINENESS, size[1] * FINENESS), scale * FINENESS, light)
        width, height = self.area.size
        self._figure = Figure((width / 72, height / 72), frameon=False)
        inches = Affine2D().scale(1, -1).translate(0, height).scale(1 / 72)
        self._to_page = inches + self._figure.dpi_scale_trans
        self._clip: TransformedBbox | None = None

    def write(self, path: pathlib.Path) -> None:
        """Save as SVG or PDF, by the suffix of `path`."""
        kind = path.suffix.lower()[1:]
        with matplotlib.rc_context(_SETTINGS):
            undated = {"Date" if kind == "svg" else "CreationDate": None}
            self._figure.savefig(path, format=kind, dpi=300, metadata=undated)

    def _add(self, artist: Artist) -> None:
        artist.set(zorder=0, snap=False, clip_box=self._clip)  # equal ranks keep their order
        self._figure.add_artist(artist)

    def _box(self, area: FRect) -> TransformedBbox:
        corners = Bbox([area.topleft, area.bottomright])
        return TransformedBbox(corners, self._to_page)

    @contextmanager
    def clipped(self, area: FRect) -> Iterator[None]:
        self._clip = self._box(area)
        try:
            yield
        finally:
            self._clip = None

    def fill(self, area: FRect, colour: Colour, corner: float = 0) -> None:
        self.polygon(rounded(area, corner), colour)

    def image(self, area: FRect, pixels: np.ndarray, smooth: bool = False) -> None:
        if smooth:
            self._add(BboxImage(self._box(area), data=pixels, origin="upper"))
            return
        rows, columns = pixels.shape[:2]
        across = np.linspace(area.left, area.right, columns + 1)
        down = np.linspace(area.top, area.bottom, rows + 1)
        colours = pixels.reshape(-1, 3) / 255
        cells = QuadMesh(np.dstack(np.meshgrid(across, down)), transform=self._to_page)
        cells.set(facecolor=colours, edgecolor=colours, linewidth=0.2)  # edges hide the seams
        self._add(cells)

    def _draw(
        self, path: Path, place: Placing, colour: Colour, alpha: float, width: float, dashed: bool
    ) -> None:
        rgba, placing = self._rgba(colour, alpha), Affine2D().scale(*place[:2])
        with matplotlib.rc_context({"lines.scale_dashes": False}):
            patch = PathPatch(
                path,
                transform=placing.translate(*place[2:]) + self._to_page,
                facecolor="none" if width else rgba,
                edgecolor=rgba if width else "none",
                linewidth=width,
                linestyle=(0, dashes(width)) if dashed else "solid",
                capstyle="round",
                joinstyle="round",
            )
        self._add(patch)

    def _write(
        self, text: str, at: Point, size: float, colour: Colour, shift: float, bold: bool
    ) -> None:
        lettering = Text(
            at[0],
            at[1] + BASELINE * size,
            text,
            color=self._rgba(colour),
            horizontalalignment="right" if shift == 1 else "center" if shift else "left",
            fontproperties=font_file(bold),
            fontsize=size,
            transform=self._to_page,
            usetex=False,
            parse_math=False,
        )
        self._add(lettering)

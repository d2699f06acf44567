"""An agent's latent: a strip over time, and a path in the plane that shows most of it."""

from functools import lru_cache

import numpy as np
from pygame import FRect

from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas
from arena.view.drawing.widgets import PanelCard, shades
from arena.view.overlays.base import Lens, Overlay
from arena.view.recording.episode import Episode

COLOUR = theme.SIDES[2]


def principal_path(latents: np.ndarray) -> np.ndarray:
    """[T, 2] within the unit square: `latents` [T, Z] on their two principal axes.

    The axes come from the whole episode, so they do not move as it plays.
    """
    known = ~np.isnan(latents).any(axis=1)
    path = np.full((len(latents), 2), np.nan)
    if known.any():
        centred = latents[known].astype(np.float64) - latents[known].mean(axis=0, dtype=np.float64)
        axes = np.linalg.svd(centred, full_matrices=False)[2][:2]
        # A singular vector's sign is arbitrary, and would differ between machines.
        axes *= np.sign(np.take_along_axis(axes, np.abs(axes).argmax(axis=1)[:, None], axis=1))
        places = np.pad(centred @ axes.T, ((0, 0), (0, 2 - len(axes))))
        low, high = places.min(axis=0), places.max(axis=0)
        path[known] = 0.5 + (places - (low + high) / 2) / ((high - low).max() or 1)
    return path


@lru_cache(maxsize=8)
def _pictures(episode: Episode, seat: int) -> tuple[np.ndarray, np.ndarray]:
    """The latent as levels [Z, T], mostly from -1 to 1, and the path."""
    latents = episode.output("latent", seat)
    assert latents is not None
    levels = latents.T / (np.nanpercentile(np.abs(latents), 98) or 1)
    return levels, principal_path(latents)


def _card(lens: Lens) -> PanelCard:
    strip, path = _pictures(lens.episode, lens.seat)

    def draw(canvas: Canvas, area: FRect) -> None:
        side = min(area.height - 14, area.width * 0.42)
        plane = FRect(area.right - side, area.top, side, area.height - 14)
        band = FRect(area.left, area.top, area.width - side - 8, plane.height)
        levels = strip.copy()
        levels[:, lens.step + 1 :] /= 3
        warm, cold = shades(canvas, levels, theme.SIDES[1]), shades(canvas, -levels, theme.SIDES[0])
        canvas.image(band, np.where(levels[..., None] > 0, warm, cold))
        x = band.left + band.width * (lens.step + 1) / strip.shape[1]
        canvas.line([(x, band.top), (x, band.bottom)], theme.TEXT, 1.2)

        canvas.fill(plane, theme.BACKDROP)
        canvas.line([plane.midleft, plane.midright], theme.LINE)
        canvas.line([plane.midtop, plane.midbottom], theme.LINE)
        points = plane.center + (path - 0.5) * (side - 14, 14 - side)
        canvas.line(points[lens.step :], COLOUR, 1, 0.22)
        canvas.line(points[: lens.step + 1], COLOUR, 1.5)
        if not np.isnan(points[lens.step]).any():
            canvas.shape(tuple(points[lens.step]), 3.5, theme.TEXT)
        for caption, box in (("time →", band), ("main 2 axes", plane)):
            canvas.text(caption, (box.centerx, area.bottom - 4), 9, theme.MUTED, "centre")

    return PanelCard("Latent", 104, draw, f"{len(strip)} dimensions", COLOUR)


LATENT = Overlay("latent", "l", "its latent over time", COLOUR, "latent", card=_card)

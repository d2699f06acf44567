"""The typeface, which comes with matplotlib, and how much of a text fits."""

from functools import cache, lru_cache
from pathlib import Path

import matplotlib
import pygame

from arena.terminal import printable

MAX_TEXT = 200


def font_file(bold: bool) -> Path:
    name = "DejaVuSans-Bold" if bold else "DejaVuSans"
    return Path(matplotlib.get_data_path(), "fonts", "ttf", f"{name}.ttf")


@cache
def font(pixels: int, bold: bool) -> pygame.Font:
    pygame.font.init()
    pygame.register_quit(font.cache_clear)  # outside environments shut pygame down as they close
    return pygame.Font(font_file(bold), pixels)


@lru_cache(maxsize=4096)
def fit(text: str, pixels: int, bold: bool, room: int) -> tuple[str, int]:
    """One line, cut short with an ellipsis if it is wider than `room` pixels, and its width."""
    face = font(pixels, bold)
    shown = kept = printable(text[:MAX_TEXT]).replace("\n", " ")
    while kept and face.size(shown)[0] > room:
        kept = kept[:-1]
        shown = kept.rstrip() + "…"
    return shown, face.size(shown)[0]

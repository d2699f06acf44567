"""Drawing the sprites that a game brings with it."""

import numpy as np

from arena.envs.scene import Sprite
from arena.view.drawing import theme
from arena.view.drawing.canvas import Canvas, Point
from arena.view.drawing.theme import Colour

FURTHEST = 1e4
LARGEST_TEXT = 200
SMALLEST_TEXT = 5
"""All in points. A replay may ask for any size."""


def draw_sprite(
    canvas: Canvas, sprite: Sprite, origin: Point, unit: float, own: Colour = theme.LANDMARK
) -> None:
    """At `unit` points to a unit of the scene. Shapes with no colour get `own`."""
    for shape in sprite:
        points = np.multiply(shape.points, (unit, -unit)) + (origin[0], origin[1])  # noqa: RUF005
        points = points.clip(-FURTHEST, FURTHEST)
        colour, width = shape.colour or own, min(shape.width * unit, FURTHEST)
        x, y = points[0].tolist()
        if shape.text:
            if width >= SMALLEST_TEXT:
                canvas.text(shape.text, (x, y), min(width, LARGEST_TEXT), colour, "centre", True)
        elif len(points) == 1:
            canvas.shape((x, y), width / 2, colour, shape.alpha)
        else:
            canvas.line(points, colour, width, shape.alpha)

"""Our drawings of the things in a kitchen, seen from above. A cell is one unit wide."""

import cmath
import math
from dataclasses import replace
from functools import cache

from arena.envs.scene import Colour, Shape, Sprite
from arena.games.overcooked.kernels import COOKING_TIME, DISH, FULL, NOTHING, ONION, SOUP

INK, WHITE, CHINA = (38, 30, 30), (250, 250, 246), (206, 214, 224)
SKIN, BLUSH = (236, 188, 148), (214, 146, 112)
PEEL, RIB, SPROUT = (236, 190, 84), (188, 132, 46), (126, 184, 92)
BROTH, BUBBLE, FLAME, DONE = (224, 126, 44), (250, 190, 104), (255, 150, 50), (84, 214, 140)
STEEL, IRON, STOVE = (164, 174, 188), (74, 82, 96), (44, 48, 58)
CRATE, SLAT, AWNING, GLOW = (66, 46, 34), (160, 118, 72), (204, 66, 62), (255, 226, 130)

_TURNS = (1, -1, -1j, 1j)
"""From north to each facing. Points are complex numbers here, so turning is a product."""
_HEAP = (-0.12 - 0.08j, 0.12 - 0.08j, 0.11j)


def line(colour: Colour | None, width: float, *points: complex, alpha: float = 1) -> Shape:
    """With one point, a disc. With no `width`, the polygon inside the line."""
    corners = tuple((round(point.real, 3), round(point.imag, 3)) for point in points)
    return Shape(corners, colour, round(width, 3), alpha)


def box(colour: Colour, low: complex, high: complex, alpha: float = 1) -> Shape:
    corners = (low, complex(high.real, low.imag), high, complex(low.real, high.imag))
    return line(colour, 0, *corners, alpha=alpha)


def placed(sprite: Sprite, at: complex, factor: complex = 1) -> Sprite:
    """`sprite` scaled and turned by `factor`, then moved to `at`."""

    def move(shape: Shape) -> Shape:
        points = (at + factor * complex(*point) for point in shape.points)
        moved = line(shape.colour, shape.width * abs(factor), *points)
        return replace(shape, points=moved.points, width=moved.width)

    return tuple(map(move, sprite))


def _arc(colour: Colour, width: float, radius: float, share: float) -> Shape:
    """Clockwise from the top."""
    count = math.ceil(32 * share)
    angles = (math.tau * (0.25 - share * index / count) for index in range(count + 1))
    return line(colour, width, *(cmath.rect(radius, angle) for angle in angles))


def _rays(count: int) -> list[complex]:
    return [cmath.rect(1, math.tau * (index + 0.5) / count) for index in range(count)]


def _written(text: str, colour: Colour, size: float, at: complex = 0) -> Shape:
    return replace(line(colour, size, at), text=text)


_ONION = (
    line(SPROUT, 0.05, -0.05 + 0.23j, 0.14j, 0.05 + 0.24j),
    line(INK, 0.33, 0),
    line(PEEL, 0.3, 0),
    line(PEEL, 0, -0.08 + 0.11j, 0.2j, 0.08 + 0.11j),
    line(
        RIB, 0.018, 0.17j, -0.07 + 0.04j, -0.07 - 0.05j, -0.14j, 0.07 - 0.05j, 0.07 + 0.04j, 0.17j
    ),
)
_DISH = (line(INK, 0.45, 0), line(WHITE, 0.42, 0), line(CHINA, 0.29, 0), line(WHITE, 0.24, 0))
_SOUP = (
    *_DISH[:2],
    line(BROTH, 0.32, 0),
    line(BUBBLE, 0.03, -0.09 - 0.02j, -0.04 - 0.07j, 0.03 - 0.08j),
    line(SPROUT, 0.05, 0.02 + 0.06j, 0.06 + 0.03j),
)
THINGS: dict[int, Sprite] = {NOTHING: (), ONION: _ONION, DISH: _DISH, SOUP: _SOUP}

ONION_STACK = (
    box(SLAT, -0.41 - 0.37j, 0.41 + 0.41j),
    box(CRATE, -0.35 - 0.31j, 0.35 + 0.35j),
    *(shape for at in _HEAP[::-1] for shape in placed(_ONION, 1.45 * at - 0.01j)),
)
DISH_STACK = tuple(shape for at in (-0.09j, 0, 0.09j) for shape in placed(_DISH, at + 0.02j, 1.35))


@cache
def passing_place(thing: int) -> Sprite:
    """A mat on a counter that both sides can reach."""
    return (line(SLAT, 0.66, 0), *placed(THINGS[thing], 0, 1.15))


@cache
def cook(seat: int, facing: int, load: int) -> Sprite:
    """Its jacket takes the colour of whoever plays it."""
    hands = [side * (0.17 if load else 0.27) + (0.34j if load else 0.17j) for side in (-1, 1)]
    arms = (hands[0], -0.27 - 0.02j, 0.27 - 0.02j, hands[1])
    shoulders = (-0.14 - 0.06j, 0.14 - 0.06j)
    puffs = [0.12 * ray - 0.09j for ray in _rays(6)]
    body = (
        line(INK, 0.44, *shoulders),
        line(INK, 0.19, *arms),
        line(None, 0.4, *shoulders),
        line(None, 0.15, *arms),
        *(line(SKIN, 0.14, hand) for hand in hands),
        line(INK, 0.39, 0.07j),
        line(SKIN, 0.36, 0.07j),
        line(BLUSH, 0.08, 0.25j),
        *(line(INK, 0.05, side * 0.075 + 0.175j) for side in (-1, 1)),
        *(line(IRON, 0.21, puff) for puff in puffs),
        *(line(WHITE, 0.18, puff) for puff in puffs),
        line(WHITE, 0.26, -0.09j),
    )
    turn = _TURNS[facing]
    number = _written(str(seat), INK, 0.22, -0.09j * turn)
    return (*placed(body, 0, turn), number, *placed(THINGS[load], 0.42j * turn, 0.9))


@cache
def pot(onions: int, cooked: int) -> Sprite:
    """Onions drop in one by one. Then a ring closes round the steps that are left."""
    stove = [box(STOVE, -0.45 - 0.41j, 0.45 + 0.45j)]
    if onions == FULL and cooked < COOKING_TIME:
        flicker = 0.4 + 0.025 * (cooked % 2)
        stove += [line(FLAME, 0.1, flicker * ray, alpha=0.9) for ray in _rays(4)]
    vessel = [line(STEEL, 0.1, -0.39, 0.39), line(STEEL, 0.7, 0), line(IRON, 0.58, 0)]
    inside: list[Shape] = []
    if onions < FULL:
        inside = [shape for at in _HEAP[:onions] for shape in placed(_ONION, at + 0.05j, 0.75)]
    elif cooked < COOKING_TIME:
        bubbles = (0.21 * ray * cmath.rect(1, 0.9 * cooked) for ray in _rays(3))
        inside = [
            line(BROTH, 0.58, 0),
            *(line(BUBBLE, 0.07, bubble) for bubble in bubbles),
            _arc(DONE, 0.07, 0.32, cooked / COOKING_TIME),
            _written(str(COOKING_TIME - cooked), INK, 0.3),
        ]
    else:
        tick = line(WHITE, 0.075, -0.13, -0.03 - 0.1j, 0.14 + 0.11j)
        inside = [line(DONE, 0.9, 0, alpha=0.3), line(DONE, 0.71, 0), line(BROTH, 0.56, 0), tick]
    return (*stove, *placed((*vessel, *inside), 0.02j))


@cache
def hatch(serving: bool) -> Sprite:
    """A window under an awning, with a bell. It lights up as a soup goes out."""
    window = [
        box(STEEL, -0.45 - 0.41j, 0.45 + 0.45j),
        box(GLOW if serving else STOVE, -0.39 - 0.33j, 0.39 + 0.4j),
    ]
    if serving:
        window += [line(GLOW, 0.05, 0.55 * ray, 0.75 * ray) for ray in _rays(12)]
        window += placed(_SOUP, -0.1j)
    else:
        dome = (cmath.rect(0.19, math.pi * index / 10) - 0.19j for index in range(11))
        window += [line(PEEL, 0.07, 0.03j), line(PEEL, 0, *dome)]
        window += [line(RIB, 0.05, -0.23 - 0.2j, 0.23 - 0.2j)]
    for index in range(5):
        colour, x = WHITE if index % 2 else AWNING, 0.18 * (index - 2)
        window += [box(colour, x - 0.09 + 0.25j, x + 0.09 + 0.45j), line(colour, 0.18, x + 0.25j)]
    return tuple(window)

"""The colours, for a dark screen and for white paper.

Hues are Okabe and Ito's colour-blind-safe set, lightened for the dark ground.
"""

from functools import lru_cache

Colour = tuple[int, int, int]


class _Themed(tuple[int, int, int]):
    """A colour of the dark theme, which knows what stands for it in the light one."""

    light: Colour


def _themed(dark: Colour, light: Colour) -> Colour:
    colour = _Themed(dark)
    colour.light = light
    return colour


def on_paper(colour: Colour) -> Colour:
    """`colour` in the light theme. One that is not from this file stays as it is."""
    return getattr(colour, "light", colour)


BACKDROP = _themed((13, 16, 23), (255, 255, 255))
CARD = _themed((23, 28, 39), (242, 244, 248))
GROUND = _themed((28, 34, 48), (250, 251, 253))
LINE = _themed((42, 50, 68), (214, 219, 228))
WALL = _themed((17, 21, 30), (228, 231, 238))
STONE = _themed((72, 83, 106), (160, 169, 186))

TEXT = _themed((234, 238, 246), (22, 26, 35))
MUTED = _themed((152, 163, 184), (84, 94, 114))
FAINT = _themed((96, 107, 130), (146, 154, 170))

SIDES = (
    _themed((86, 180, 233), (0, 114, 178)),
    _themed((245, 138, 66), (213, 94, 0)),
    _themed((170, 160, 250), (106, 90, 205)),
    _themed((190, 205, 130), (112, 130, 40)),
)
_COOL = (SIDES[2], _themed((120, 232, 226), (0, 140, 148)), _themed((92, 128, 238), (30, 56, 138)))
_WARM = (_themed((250, 204, 150), (150, 100, 30)), _themed((238, 96, 96), (176, 32, 48)), SIDES[3])
PERSON = _themed((255, 255, 255), (10, 12, 18))
LANDMARK = _themed((176, 186, 204), (88, 98, 118))
FOOD = HEALTH = _themed((52, 199, 154), (0, 148, 108))
SHIELD = _themed((200, 226, 255), (100, 140, 200))
ATTENTION = _themed((240, 228, 66), (214, 148, 0))
PREDICTION = _themed((232, 140, 200), (190, 70, 150))


def side_colour(side: int, entrant: int = 0) -> Colour:
    """A side's colour. Its further entrants get related ones: cool for side 0, warm for side 1."""
    family = (SIDES[side % len(SIDES)], *(_WARM if side % 2 else _COOL))
    return family[entrant % len(family)]


@lru_cache(maxsize=1024, typed=True)
def mix(base: Colour, tint: Colour, share: float) -> Colour:
    """`base` moved `share` of the way to `tint`, in either theme."""

    def blend(start: Colour, end: Colour) -> Colour:
        red, green, blue = (round(a + (b - a) * share) for a, b in zip(start, end, strict=True))
        return red, green, blue

    return _themed(blend(base, tint), blend(on_paper(base), on_paper(tint)))

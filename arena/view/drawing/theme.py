"""The colours. Hues are Okabe and Ito's colour-blind-safe set, lightened for a dark ground."""

Colour = tuple[int, int, int]

BACKDROP = (13, 16, 23)
CARD = (23, 28, 39)
GROUND = (28, 34, 48)
LINE = (42, 50, 68)
WALL = (17, 21, 30)
STONE = (72, 83, 106)

TEXT = (234, 238, 246)
MUTED = (152, 163, 184)
FAINT = (96, 107, 130)

SIDES = ((86, 180, 233), (245, 138, 66), (170, 160, 250), (190, 205, 130))
PERSON = (255, 255, 255)
LANDMARK = (176, 186, 204)
FOOD = HEALTH = (52, 199, 154)
SHIELD = (200, 226, 255)
ATTENTION = (240, 228, 66)
PREDICTION = (232, 140, 200)


def side_colour(side: int) -> Colour:
    return SIDES[side % len(SIDES)]


def mix(base: Colour, tint: Colour, share: float) -> Colour:
    """`base` moved `share` of the way to `tint`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(base, tint, strict=True))
    return red, green, blue

"""What a person is told before roshambo, and the hands that they see."""

from arena.envs.guide import Guide, RoleGuide, Stroke

_FINGERS = (-0.39, -0.13, 0.13, 0.39)
_PALM: tuple[Stroke, ...] = (
    (-0.2, -0.3, 0.2, -0.3, 0.62),
    (-0.36, -0.08, 0.36, -0.08, 0.3),
    (0, -0.5, 0, -0.7, 0.56),
)
_CURLED: tuple[Stroke, ...] = tuple((x, 0, x, 0.24, 0.23) for x in _FINGERS)
_THUMB: Stroke = (-0.4, -0.38, -0.62, -0.04, 0.24)

GUIDE = Guide(
    roles={
        "player": RoleGuide(
            "player",
            "Win more throws than you lose. Rock beats scissors, scissors beat paper, and paper "
            "beats rock.",
            "A win scores 1, a draw 0 and a loss -1.",
        )
    },
    notes=(
        "You both throw at once. Your opponent sees only your earlier throws, and looks for a "
        "habit in them.",
    ),
    pace=2,
    waits=True,
    keys={"rock": "r", "paper": "p", "scissors": "s"},
    icons={
        "rock": (*_PALM, *_CURLED, _THUMB),
        "paper": (
            *_PALM,
            *((x, 0, 1.25 * x, 0.88 - abs(x) * 0.45, 0.23) for x in _FINGERS),
            (-0.4, -0.38, -0.82, 0.06, 0.24),
        ),
        "scissors": (
            *_PALM,
            *_CURLED[2:],
            (-0.37, 0, -0.58, 0.76, 0.23),
            (-0.13, 0, 0.04, 0.84, 0.23),
            _THUMB,
        ),
    },
)

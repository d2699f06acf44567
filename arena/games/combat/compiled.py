"""How the simulator is compiled, and the plane geometry that all its parts share.

A point or a vector is a complex number: x + iy.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba.extending import register_jitable

from arena import compiling

# Nothing here allocates, so Numba's runtime is left out, and with it the counting of references
# to every array at every call.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}

kernel: Callable[..., Any] = partial(compiling.kernel, **_OPTIONS)
"""An entry point, called from Python and kept on disk."""
routine = register_jitable(**_OPTIONS)
"""A part of a kernel. Called from Python it stays Python."""
inlined = register_jitable(forceinline=True, **_OPTIONS)
"""A part of a kernel that costs less than passing it its arguments would."""


@inlined
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inlined
def cross(a: complex, b: complex) -> float:
    return a.real * b.imag - a.imag * b.real


@inlined
def squared(a: complex) -> float:
    return dot(a, a)


@inlined
def scaled(a: complex, factor: float) -> complex:
    """`a * factor`, without the cost of a complex product."""
    return complex(a.real * factor, a.imag * factor)


@inlined
def turned(a: complex) -> complex:
    """A quarter turn anticlockwise."""
    return complex(-a.imag, a.real)


@inlined
def normalised(a: complex) -> complex:
    length = math.sqrt(squared(a))
    return complex(a.real / length, a.imag / length)


@inlined
def single(a: complex) -> complex:
    """`a` rounded to float32."""
    return complex(np.float64(np.float32(a.real)), np.float64(np.float32(a.imag)))


@inlined
def within(offset: complex, limit: float) -> bool:
    """Whether `offset` is no longer than `limit`, worked out in float32 as SMAClite does."""
    x, y = np.float32(offset.real), np.float32(offset.imag)
    return bool(x * x + y * y <= np.float32(limit * limit))


@inlined
def tangent(centre: complex, radius: float) -> complex:
    """The direction from the origin to a disc's left edge, or right for a negative radius."""
    distance_squared = squared(centre)
    leg = np.sqrt(distance_squared - radius * radius)
    direction = scaled(centre, leg) + scaled(turned(centre), radius)
    return complex(direction.real / distance_squared, direction.imag / distance_squared)

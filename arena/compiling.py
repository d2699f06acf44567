"""How the environments' kernels are compiled."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile a function once, keep it on disk, and let it run beside other threads."""
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return njit(function, cache=True, **options)
    except RuntimeError:  # no folder can be written, as on some clusters' nodes
        return njit(function, **options)

"""An outside environment's own time limit, wherever among its wrappers it is kept."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from arena.envs.rules import MAX_HORIZON
from arena.errors import ArenaError

LONGEST_GAME = 10_000
"""Moves. The horizon of a turn-based game that has no limit, as such games end by themselves."""

_NAMES = ("max_cycles", "max_steps", "_max_episode_steps", "max_episode_steps", "episode_limit")
_INNER = ("env", "aec_env", "_env", "unwrapped")


def _own(layer: Any, name: str) -> Any:
    """An attribute of this very layer. A wrapper would pass the question inwards."""
    has = name in getattr(layer, "__dict__", ()) or hasattr(type(layer), name)
    return getattr(layer, name, None) if has else None


def _limits(instance: Any) -> Iterator[tuple[Any, str, Any]]:
    """Each limit, from the outermost wrapper inwards, with its holder and its name there."""
    layers = [instance]
    for layer in layers:
        for name in _NAMES:
            if isinstance(limit := _own(layer, name), int | float | np.number) and limit > 0:
                yield layer, name, limit
        for name in _INNER:
            inner = _own(layer, name)
            if inner is not None and all(inner is not known for known in layers):
                layers.append(inner)


def own_limit(instance: Any, turns: int | None) -> int:
    """The limit in steps. A turn-based game gives its `turns` to a cycle."""
    found = [limit * (turns or 1) for _, _, limit in _limits(instance)]
    if not found and turns:
        return LONGEST_GAME
    if not found or found[0] > MAX_HORIZON:
        problem = f"past the limit of {MAX_HORIZON:,} steps" if found else "unknown"
        raise ArenaError(f"its time limit is {problem}. Give one as 'horizon' in a scenario file.")
    return int(found[0])


def raise_limits(instance: Any, horizon: int) -> None:
    """Let an instance run for `horizon` steps."""
    # From the inside, as a wrapper may have a property that only shows the limit within.
    for holder, name, _ in reversed(list(_limits(instance))):
        if (limit := getattr(holder, name)) < horizon:
            try:
                setattr(holder, name, horizon)
            except AttributeError:
                raise ArenaError(
                    f"its {name} of {limit} cannot be raised to the horizon of {horizon}. "
                    "Set it under 'kwargs'."
                ) from None

"""Whether a Stable-Baselines3 model saw normalised observations, which it never says outright.

A model keeps its last observation twice. Behind VecNormalize, `_last_original_obs` is `_last_obs`
before normalising. Without it, PPO and A2C leave the original empty, but DQN, SAC and TD3 keep the
step before there, so the two arrays have to be compared.
"""

import base64
import pickletools
from typing import Any

import numpy as np


def may_be_normalised(seen: Any, original: Any, on_policy: bool, dtype: Any, width: int) -> bool:
    """False only if the model's `_last_obs` and `_last_original_obs` rule it out."""
    if not original or on_policy:
        return bool(original)
    try:
        (form, after), (original_form, before) = _split(seen), _split(original)
        if form != original_form:
            return True
        rows = [np.frombuffer(each, dtype).reshape(-1, width) for each in (before, after)]
        return _may_be_rescaled(*rows)
    except (LookupError, TypeError, ValueError):
        return True


def _split(field: Any) -> tuple[list[Any], bytes]:
    """A pickled array's shape and type, and its values. The pickle is only scanned, never run."""
    pickle = base64.b64decode(field[":serialized:"])
    parts = [part for _, part, _ in pickletools.genops(pickle)]
    values = max((part for part in parts if isinstance(part, bytes | bytearray)), key=len)
    return [part for part in parts if part is not values], bytes(values)


def _may_be_rescaled(before: np.ndarray, after: np.ndarray) -> bool:
    """Normalising changes every value but perhaps a zero, and keeps the order of each column."""
    if ((before == after) & (before != 0)).any():
        return False
    order = before.argsort(axis=0)
    before, after = (
        np.diff(np.take_along_axis(rows, order, 0), axis=0) for rows in (before, after)
    )
    return bool((after >= 0).all() and not after[before == 0].any())

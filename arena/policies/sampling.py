"""From a policy's outputs to its actions, with noise that all policies share."""

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.errors import ArenaError
from arena.policies.inputs import Inputs, Outputs, Playable


@kernel
def _best_legal(scores: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Each row's first best legal action, or -1 where its scores hold NaN or single none out.

    It goes action by action, so that rows are compared many at once. Row by row, the processor
    guesses at each random comparison, and takes six times as long.
    """
    rows, never = len(scores), np.float32(-np.inf)
    best, column = np.full(rows, never), np.empty(rows, np.float32)
    numbers = np.zeros(rows, np.int32)  # counted from 1
    for action in range(scores.shape[1]):
        for row in range(rows):
            score = scores[row, action]
            column[row] = never if (score < np.inf) & ~legal[row, action] else score
        for row in range(rows):
            numbers[row] = max(numbers[row], np.int32((column[row] > best[row]) * (action + 1)))
            best[row] = np.maximum(best[row], column[row])  # NaN stays
    return numbers.astype(np.int64) * (best < np.inf) - 1


def _output(policy: Playable, outputs: Outputs, name: str, inputs: Inputs) -> np.ndarray:
    rows, widest = inputs.legal.shape
    if name not in outputs:
        raise ArenaError(f"Entrant {policy.name!r} gave no {name!r}, which this scenario needs.")
    values = np.asarray(outputs[name], np.float32)
    width = values.shape[1] if values.ndim == 2 and len(values) == rows else None
    # An output may be narrower than the widest seat's, but must cover its own seats' actions.
    if width != widest and (width is None or width > widest or inputs.legal[:, width:].any()):
        raise ArenaError(
            f"Entrant {policy.name!r} gave {name!r} of shape {list(values.shape)}, "
            f"but {[rows, widest]} was expected."
        )
    return values


def choose_discrete(policy: Playable, outputs: Outputs, inputs: Inputs) -> np.ndarray:
    """int64 [R]. Gumbel-max sampling makes similar policies draw similar actions."""
    scores = _output(policy, outputs, "logits", inputs)
    if not policy.card.greedy:
        scores = scores + noise.gumbels(inputs.key, scores.shape[1])
    actions = _best_legal(scores, inputs.legal)
    if actions.min() < 0:
        raise ArenaError(
            f"Entrant {policy.name!r} returned NaN or infinite logits, or ruled out every legal "
            "action. Its training may have diverged: try an earlier checkpoint."
        )
    return actions


def choose_continuous(policy: Playable, outputs: Outputs, inputs: Inputs) -> np.ndarray:
    """float32 [R, A], not yet clipped."""
    actions = _output(policy, outputs, "action", inputs)
    if "action_std" in outputs and not policy.card.greedy:
        spread = _output(policy, outputs, "action_std", inputs)
        actions = actions + spread * noise.normals(inputs.key, actions.shape[1])
    if not np.isfinite(actions).all():
        raise ArenaError(
            f"Entrant {policy.name!r} returned NaN or infinite actions. "
            "Its training may have diverged: try an earlier checkpoint."
        )
    missing = inputs.legal.shape[1] - actions.shape[1]
    return np.pad(actions, ((0, 0), (0, missing))) if missing else actions

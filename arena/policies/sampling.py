"""From a policy's outputs to its actions, with noise that all policies share."""

import numpy as np

from arena import noise
from arena.errors import ArenaError
from arena.policies.base import Inputs, Outputs, Policy


@noise.kernel
def _best_legal(scores: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Each row's best legal action, or -1 where its scores hold NaN or single none out."""
    chosen = np.empty(len(scores), np.int64)
    for row in range(len(scores)):
        best, best_score, broken = -1, -np.inf, False
        for action in range(scores.shape[1]):
            broken |= not scores[row, action] < np.inf
            score = scores[row, action] if legal[row, action] else -np.inf
            best = action if score > best_score else best
            best_score = max(score, best_score)
        chosen[row] = -1 if broken else best
    return chosen


def _output(policy: Policy, outputs: Outputs, name: str, inputs: Inputs) -> np.ndarray:
    rows, widest = inputs.legal.shape
    if name not in outputs:
        raise ArenaError(f"Entrant {policy.name!r} gave no {name!r}, which this scenario needs.")
    values = np.asarray(outputs[name], np.float32)
    if values.ndim != 2 or len(values) != rows or values.shape[1] > widest:
        raise ArenaError(
            f"Entrant {policy.name!r} gave {name!r} of shape {list(values.shape)}, "
            f"but {[rows, widest]} was expected."
        )
    return values


def choose_discrete(policy: Policy, outputs: Outputs, inputs: Inputs) -> np.ndarray:
    """int64 [R]. Gumbel-max sampling makes similar policies draw similar actions."""
    scores = _output(policy, outputs, "logits", inputs)
    if not policy.card.greedy:
        scores = scores + noise.gumbels(inputs.key, scores.shape[1])
    actions = _best_legal(scores, inputs.legal)
    if actions.min() < 0:
        raise ArenaError(
            f"Entrant {policy.name!r} returned NaN or infinite logits. "
            "Its training may have diverged: try an earlier checkpoint."
        )
    return actions


def choose_continuous(policy: Policy, outputs: Outputs, inputs: Inputs) -> np.ndarray:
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

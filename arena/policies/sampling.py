"""From a policy's outputs to its actions, with noise that all policies share."""

from collections.abc import Sequence

import numpy as np

from arena import noise
from arena.compiling import kernel
from arena.errors import ArenaError
from arena.policies.inputs import Inputs, Outputs, Playable

Answer = tuple[Playable, Outputs, Inputs]
"""A policy, what it gave, and what it was given."""


def choose(answers: Sequence[Answer], inputs: Inputs, continuous: bool) -> np.ndarray:
    """The actions of several policies, whose rows in turn make up `inputs`.

    They are int64 [R], or float32 [R, A] and not yet clipped.
    """
    if continuous:
        return np.concatenate([_choose_continuous(*answer) for answer in answers])
    rows, widest = inputs.legal.shape
    sampled = not all(policy.card.greedy for policy, _, _ in answers)
    # Gumbel-max sampling makes similar policies draw similar actions.
    scores = noise.gumbels(inputs.key, widest) if sampled else np.empty((widest, rows), np.float32)
    end = 0
    for policy, outputs, own in answers:
        logits = _output(policy, outputs, "logits", own).T
        start, end = end, end + logits.shape[1]
        part = scores[: len(logits), start:end]
        if policy.card.greedy:
            part[:] = logits
        else:
            part += logits
        if len(logits) < widest:
            scores[len(logits) :, start:end] = 0
    actions = _best_legal(scores, inputs.legal)
    if actions.min() < 0:
        ends = np.cumsum([len(own.obs) for _, _, own in answers])
        policy = answers[np.searchsorted(ends, actions.argmin(), side="right")][0]
        raise ArenaError(
            f"Entrant {policy.name!r} returned NaN or infinite logits, or ruled out every legal "
            "action. Its training may have diverged: try an earlier checkpoint."
        )
    return actions


@kernel
def _best_legal(scores: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """Each row's first best legal action, or -1 where its scores hold NaN or single none out.

    `scores` is [A, R], so that rows are compared many at once. Row by row, the processor guesses
    at each random comparison, and takes six times as long.
    """
    actions, rows = scores.shape
    never, masked = np.float32(-np.inf), not legal.all()
    best, numbers = np.full(rows, never), np.zeros(rows, np.int32)  # counted from 1
    for action in range(actions):
        column = scores[action]
        for row in range(rows * masked):
            column[row] = never if (column[row] < np.inf) & ~legal[row, action] else column[row]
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


def _choose_continuous(policy: Playable, outputs: Outputs, inputs: Inputs) -> np.ndarray:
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

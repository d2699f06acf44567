"""Habits as policies."""

import math
from collections.abc import Set
from itertools import product

import numpy as np
from scipy.special import softmax

from arena import noise
from arena.envs.spec import Spec
from arena.policies.base import Inputs, Outputs, Policy, certain
from arena.policies.habits import kernels
from arena.policies.habits.counting import table_shape

# The shares of idle, loop, dither, repeat, react and count.
_SHARES = (0.13, 0.66, 0.06, 0.1, 0.05, 0)
_SHARES_WATCHING = (0.01, 0.08, 0.08, 0.04, 0.34, 0.45)
_MOST_WATCHED_KEYS = 27  # five steps of history must fit a float32
_RETURNS = 0.7
"""The chance that a changed habit is to follow the other policy again."""


class ActionKeys:
    """A game's actions as keys. A continuous game has rest, and each bound of each axis."""

    def __init__(self, spec: Spec) -> None:
        self.thrusts, self.size = None, spec.action_size
        if spec.bounds is not None:
            low, high = np.array(spec.bounds, np.float32)
            rest, axes = np.zeros_like(low).clip(low, high), np.eye(len(low), dtype=bool)
            self.thrusts = np.vstack([rest, np.where(axes, low, rest), np.where(axes, high, rest)])
            self.size = len(self.thrusts)
        self._restful = np.zeros(spec.own_actions.shape, bool)
        for row, seat in zip(self._restful, spec.seats, strict=True):
            row[: len(seat.actions)] = [
                action.direction is None and action.target is None for action in seat.actions
            ]

    def idle(self, inputs: Inputs) -> np.ndarray:
        """int64 [R]: the first legal key that moves nowhere and is aimed at nothing."""
        if self.thrusts is not None:
            return np.zeros(len(inputs.seat), np.int64)
        return (inputs.legal * (1 + self._restful[inputs.seat])).argmax(axis=1)

    def last(self, inputs: Inputs) -> np.ndarray:
        """int64 [R]: the key nearest to the last action."""
        if self.thrusts is None:
            return inputs.last_action
        return np.square(inputs.last_action[:, None] - self.thrusts).sum(axis=2).argmin(axis=1)

    def press(self, keys: np.ndarray) -> Outputs:
        if self.thrusts is None:
            return {"logits": certain(keys, self.size)}
        return {"action": self.thrusts[keys]}


class Habits(Policy):
    """Each seat of each episode draws a habit of its own, and some change it midway.

    A habit idles, goes round a loop of keys, dithers, holds keys down or reacts to what it sees.
    Where the game shows the other's last action, it may also count those and answer them. Any
    habit may slip or pause. The logits are its true chances, so a model can learn from them.

    Args:
        spec: The game's.
        policy: A policy to follow instead, with those slips, pauses and changes of habit.
    """

    def __init__(self, spec: Spec, policy: Policy | None = None) -> None:
        self.name = "habits" if policy is None else f"{policy.name} with habits"
        self.digest = "habits" if policy is None else policy.digest and f"habits/{policy.digest}"
        self._policy, self._action_keys = policy, ActionKeys(spec)
        shown, keys = spec.seats[0].shown_action, self._action_keys.size
        shown = None if keys > _MOST_WATCHED_KEYS else shown
        first = later = np.array([*(_SHARES if shown is None else _SHARES_WATCHING), 0])
        if policy is not None:
            first = np.eye(len(later))[kernels.FOLLOW]
            later = _RETURNS * first + (1 - _RETURNS) * later
        kinds = np.cumsum([first, later], axis=1)
        self._distribution = kernels.HabitDistribution(
            kinds / kinds[:, -1:], spec.horizon, -1 if shown is None else shown
        )
        self._own = kernels.TABLES + (0 if shown is None else math.prod(table_shape(keys)))
        self.memory_size = self._own + (policy.memory_size if policy else 0)

    def roles(self, spec: Spec) -> list[str]:
        return self._policy.roles(spec) if self._policy else list(spec.roles)

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        keyboard, own = self._action_keys, memory[:, : self._own].copy()
        keys = keyboard.last(inputs), keyboard.idle(inputs), inputs.key, keyboard.size
        chances = kernels.next_keys(self._distribution, own, inputs.obs, *keys)
        followed: Outputs = {}
        if self._policy is not None:
            followed, kept = self._policy.act(inputs, memory[:, self._own :], frozenset())
            own = np.hstack([own, kept]) if kept.size else own
        mix = self._mix_logits if keyboard.thrusts is None else self._draw_thrust
        return mix(chances, followed, inputs), own

    def _mix_logits(self, chances: np.ndarray, followed: Outputs, inputs: Inputs) -> Outputs:
        mixed = chances[:, :-1]
        if self._policy is not None:
            width = followed["logits"].shape[1]
            logits = np.where(inputs.legal[:, :width], followed["logits"], -np.inf)
            if self._policy.card.greedy:
                logits = certain(logits.argmax(axis=1), width)
            mixed[:, :width] += chances[:, -1:] * softmax(logits, axis=1)
        return {"logits": np.log(mixed + np.float32(1e-20))}  # an illegal key leaves all equal

    def _draw_thrust(self, chances: np.ndarray, followed: Outputs, inputs: Inputs) -> Outputs:
        luck = noise.uniforms(~inputs.key, 1)  # apart from the draws of the followed policy
        keys = (chances[:, :-1].cumsum(axis=1) < luck * chances.sum(1, keepdims=True)).sum(axis=1)
        follows = keys == self._action_keys.size
        outputs = self._action_keys.press(keys * ~follows)
        if self._policy is not None:
            outputs["action_std"] = np.zeros_like(outputs["action"])
            for name in outputs.keys() & followed.keys():
                if name == "action" or not self._policy.card.greedy:
                    outputs[name][follows, : followed[name].shape[1]] = followed[name][follows]
        return outputs


class Loops(Policy):
    """Goes round a loop of keys without a slip: a test for a policy that trained with `Habits`.

    Args:
        spec: The game's.
        length: The number of keys in a loop, from 1 to 4. Each seat of each episode draws a loop.
        held_out: Whether to draw only from the loops that `Habits` never plays cleanly, or all.
    """

    memory_size = 2

    def __init__(self, spec: Spec, length: int, held_out: bool = True) -> None:
        self.name = self.digest = f"{'held-out ' * held_out}loops of {length}"
        self._action_keys = ActionKeys(spec)
        self.loops = np.array(
            [
                loop
                for loop in product(range(self._action_keys.size), repeat=length)
                if all(loop != loop[turn:] + loop[:turn] for turn in range(1, length))
                and (not held_out or kernels.is_held_out(np.array(loop)))
            ]
        )

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        age, loop = memory.T.astype(np.int64)
        drawn = (inputs.key % np.uint64(len(self.loops))).astype(np.int64)
        loop = np.where(age == 0, drawn, loop)
        outputs = self._action_keys.press(self.loops[loop, age % self.loops.shape[1]])
        return outputs, np.stack([age + 1, loop], axis=1).astype(np.float32)

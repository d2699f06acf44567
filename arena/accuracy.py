"""How well a modelling policy predicts the others' actions, beside a predictor that never looks."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

from arena.envs.spec import Spec
from arena.errors import ArenaError
from arena.files import Record
from arena.policies.base import Policy
from arena.policies.card import Order, misordered, prediction_order
from arena.rollout import Step

WANTED = frozenset({"predicted_actions", "slots"})
"""What a rollout must be asked for, if its predictions are to be counted."""


class Accuracy(Record):
    metric: Literal["accuracy", "r2"]
    """The share of discrete actions predicted, or the R² of continuous ones."""
    value: float
    baseline: float
    """What always naming each role's most frequent, or mean, action would get."""
    predictions: int


def predicts(policy: Policy) -> bool:
    return "predicted_actions" in policy.explanations


def count_given(predicted: np.ndarray) -> int:
    """How many others `predicted` [R, K, ...] is about. NaN pads it to another policy's K."""
    return int((~np.isnan(predicted)).swapaxes(0, 1).reshape(predicted.shape[1], -1).any(1).sum())


class AccuracyMeter:
    """Sums over the predictions that one entrant's active seats make about active seats."""

    def __init__(self, spec: Spec, name: str, order: Order | None = None) -> None:
        """`order` is what the entrant's card says of its predictions."""
        self._spec, self._name, self._order = spec, name, order
        self._role = np.array([list(spec.roles).index(seat.role) for seat in spec.seats])
        self._most = max(map(spec.modelled_count, range(len(spec.seats))))
        self._counts = np.zeros(len(spec.roles), np.int64)
        # By the target's role: how often each action was taken, or each dimension's sum.
        self._taken = np.zeros((len(spec.roles), spec.action_size))
        self._squares = 0.0
        self._error = 0.0

    def watch(
        self, steps: Iterable[Step], observers: np.ndarray, targets: np.ndarray
    ) -> Iterator[Step]:
        """Pass `steps` on, counting what `observers` predict of `targets`, both bool [B, N]."""
        for step in steps:
            if (predicted := step.output("predicted_actions")) is not None:
                active = step.before.active
                looking, seen = observers[step.episodes] & active, targets[step.episodes] & active
                for seat in np.flatnonzero(looking.any(axis=0)).tolist():
                    count = count_given(predicted[looking[:, seat], seat])
                    about = self._spec.modelled_seats(seat, step.before.slots, count)
                    self._check_order(seat)
                    self._check_shape(predicted[looking[:, seat], seat], about.shape[1])
                    counted = (about >= 0) & np.take_along_axis(seen, about, axis=1)
                    rows, places = np.nonzero(counted & looking[:, seat, None])
                    others = about[rows, places]
                    self._add(predicted[rows, seat, places], step.actions[rows, others], others)
            yield step

    def _check_order(self, seat: int) -> None:
        if misordered(self._order, self._spec.seats[seat]):
            own = prediction_order([self._spec.seats[seat]])
            raise ArenaError(
                f"The card of entrant {self._name!r} says that it predicts by {self._order}, but "
                f"this scenario's predictions are by {own}, so they cannot be tested here. "
                "Play it with --no-accuracy."
            )

    def _check_shape(self, predicted: np.ndarray, others: int) -> None:
        """`predicted` is [R, K, A]. Rows too many, unless they are padding, mean other agents."""
        if (
            predicted.ndim != 3
            or predicted.shape[1] < others
            or np.nan_to_num(predicted[:, max(self._most, others) :]).any()
        ):
            raise ArenaError(
                f"Entrant {self._name!r} gave 'predicted_actions' of shape "
                f"{list(predicted.shape[1:])} a seat, but {[others, self._spec.action_size]} "
                "was expected. Export it again."
            )

    def _add(self, predicted: np.ndarray, actions: np.ndarray, seats: np.ndarray) -> None:
        """`predicted` [R, A] against the `actions` [R] or [R, A] that `seats` [R] took."""
        if not np.isfinite(predicted[:, 0]).all():
            raise ArenaError(
                f"Entrant {self._name!r} returned NaN or infinite predictions. "
                "Its training may have diverged: try an earlier checkpoint."
            )
        width, roles = self._spec.action_size, self._role[seats]
        guesses = np.zeros((len(seats), width))
        guesses[:, : predicted.shape[1]] = np.nan_to_num(predicted[:, :width])  # NaN is padding
        self._counts += np.bincount(roles, minlength=len(self._counts))
        if self._spec.bounds is None:
            self._error += np.count_nonzero(guesses.argmax(axis=1) != actions)
            cells = np.bincount(roles * width + actions, minlength=self._taken.size)
            self._taken += cells.reshape(self._taken.shape)
        else:
            actions = actions.astype(np.float64)
            self._error += np.square(guesses.clip(*self._spec.bounds) - actions).sum()
            self._squares += np.square(actions).sum()
            for role in range(len(self._counts)):
                self._taken[role] += actions[roles == role].sum(axis=0)

    def result(self) -> Accuracy | None:
        """None if there was nothing to predict, or no continuous action ever varied."""
        total = int(self._counts.sum())
        if not total:
            return None
        if not self._spec.continuous:
            value, baseline = 1 - self._error / total, self._taken.max(axis=1).sum() / total
            return Accuracy(metric="accuracy", value=value, baseline=baseline, predictions=total)
        explained = np.square(self._taken).sum(axis=1) / np.maximum(self._counts, 1)
        spread = self._squares - explained.sum()
        if spread <= 1e-9 * self._squares:
            return None
        return Accuracy(metric="r2", value=1 - self._error / spread, baseline=0, predictions=total)

"""What policies are given in a step. It is built here alone, so that it is the same everywhere."""

from collections.abc import Set
from typing import NamedTuple, Protocol

import numpy as np

from arena import noise
from arena.envs.base import BatchEnv
from arena.envs.spec import Spec
from arena.errors import no_exit
from arena.policies.card import Card

Outputs = dict[str, np.ndarray]
"""Arrays [R, ...] under the names that a policy file gives its outputs."""


class Inputs(NamedTuple):
    """R rows, each one active seat of one episode."""

    obs: np.ndarray
    """float32 [R, O]."""
    seat: np.ndarray
    """int64 [R]."""
    last_action: np.ndarray
    """The seat's own latest: int64 [R], or float32 [R, A]. Until it has acted, -1 or zeros."""
    legal: np.ndarray
    """bool [R, A]."""
    key: np.ndarray
    """uint64 [R]: each row's key into `arena.noise`, for a policy that draws for itself."""
    team: np.ndarray
    """int64 [R]: equal for rows on one side of one episode, which alone may exchange messages."""


class Playable(Protocol):
    """As much of a `Policy` as playing it takes. `Policy.start` is built on code that plays one."""

    name: str
    card: Card
    memory_size: int

    def roles(self, spec: Spec) -> list[str]: ...

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]: ...


class InputBuilder:
    """Makes the inputs of every seat in a batch of at most `episodes` episodes."""

    def __init__(self, spec: Spec, episodes: int = 1) -> None:
        self._seats = np.tile(spec.seat_inputs, episodes)
        self._teams = (np.arange(episodes)[:, None] * len(spec.seats) + spec.sides).ravel()

    def __call__(
        self, obs: np.ndarray, legal: np.ndarray, last: np.ndarray, seeds: np.ndarray, time: int
    ) -> Inputs:
        """B * N rows, from `obs`, `legal` and the `last` actions [B, N, ...] and `seeds` [B]."""
        episodes, seats = obs.shape[:2]
        rows = episodes * seats
        return Inputs(
            obs=obs.reshape(rows, -1),
            seat=self._seats[:rows],
            last_action=last.reshape(rows, *last.shape[2:]),
            legal=legal.reshape(rows, -1),
            key=noise.seat_keys(seeds, seats, time),
            team=self._teams[:rows],
        )


def no_actions(spec: Spec, episodes: int = 1) -> np.ndarray:
    """[B, N, ...]: the last actions of seats that have not yet acted."""
    blank = spec.blank_actions(episodes * len(spec.seats), -1)
    return blank.reshape(episodes, len(spec.seats), *blank.shape[1:])


def first_inputs(env: BatchEnv) -> tuple[Inputs, np.ndarray]:
    """Every seat's inputs at the start of seed 0, and bool [N]: which seats are in the game."""
    spec, seeds = env.spec, np.zeros(1, np.int64)
    with no_exit("The game"):
        env.reset(seeds)
    obs, legal, active = env.observe()
    present = np.ones(len(spec.seats), bool) if active is None else active[0]
    if (waiting := env.waiting()) is not None:
        present = present | waiting[0]
    legal = spec.own_actions[None] if legal is None else legal
    return InputBuilder(spec)(obs, legal, no_actions(spec), seeds, 0), present

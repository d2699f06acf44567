"""The one loop that steps policies through a batch of episodes.

Tournaments, evaluation, training, watching and playing all run on it. An episode depends only on
the scenario, the engine, its seed and its line-up, never on what else is in the batch, but that
some ONNX operators round their last bit differently at different batch sizes.
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from arena.compiling import kernel
from arena.envs.base import BatchEnv, Feedback
from arena.envs.scene import Scene
from arena.envs.spec import Spec
from arena.errors import no_exit
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.inputs import InputBuilder, no_actions
from arena.policies.sampling import choose


class Moment(NamedTuple):
    """B episodes between two steps. `BatchEnv` gives the meaning of each array."""

    obs: np.ndarray
    legal: np.ndarray
    active: np.ndarray
    waiting: np.ndarray | None
    last_actions: np.ndarray
    """[B, N, ...]: each seat's own latest action, however long ago it was, as policies get it."""
    state: np.ndarray | None
    slots: np.ndarray | None
    scenes: np.ndarray | None
    """A `Scene` for each episode."""

    @property
    def in_game(self) -> np.ndarray:
        """bool [B, N]: the seats that act or wait."""
        return self.active if self.waiting is None else self.active | self.waiting

    def take(self, rows: np.ndarray) -> "Moment":
        return Moment._make(None if part is None else part.take(rows, axis=0) for part in self)


class Decision(NamedTuple):
    """What one policy computed in one step."""

    policy: int
    rows: np.ndarray
    """int64 [R]: the seats it acted for, each as `row * N + seat`."""
    outputs: Outputs


class Step(NamedTuple):
    """One step of the B episodes that were still running."""

    time: int
    episodes: np.ndarray
    """int64 [B]: each row's index among the seeds that the rollout was given."""
    before: Moment
    decisions: list[Decision]
    draws: np.ndarray
    """The actions as they were sampled, before any clipping."""
    actions: np.ndarray
    feedback: Feedback
    after: Moment

    def output(self, name: str) -> np.ndarray | None:
        """One output as float32 [B, N, ...], padded with NaN. None if no policy gave it."""
        given = [(made.rows, made.outputs[name]) for made in self.decisions if name in made.outputs]
        if not given:
            return None
        shape = np.max([values.shape[1:] for _, values in given], axis=0)
        dense = np.full((self.before.active.size, *shape), np.nan, np.float32)
        for rows, values in given:
            corner: tuple[Any, ...] = (rows, *map(slice, values.shape[1:]))
            dense[corner] = values
        return dense.reshape(*self.before.active.shape, *shape)


@dataclass
class _Player:
    """A policy with the seats that it holds across the batch, and its memory for each."""

    index: int
    policy: Policy
    rows: np.ndarray
    memory: np.ndarray

    def act(self, inputs: Inputs, active: np.ndarray | None, wanted: Set[str]) -> Outputs:
        """`active` marks those of its seats that `inputs` are for. None: all of them."""
        if active is None:
            outputs, self.memory = self.policy.act(inputs, self.memory, wanted)
        else:
            outputs, memory = self.policy.act(inputs, self.memory[active], wanted)
            self.memory = self.memory.copy()  # the policy may have handed the old one out
            self.memory[active] = memory
        return outputs

    def keep(self, running: np.ndarray, seats: int) -> None:
        """Forget finished episodes, and follow the others to their new rows."""
        episode, seat = np.divmod(self.rows, seats)
        kept = np.flatnonzero(running[episode])
        self.rows = ((np.cumsum(running) - 1)[episode] * seats + seat)[kept]
        self.memory = self.memory.take(kept, axis=0)


def _decide(
    players: list[_Player], everyone: Inputs, active: np.ndarray, wanted: Set[str], spec: Spec
) -> tuple[list[Decision], np.ndarray]:
    """Each policy's outputs, and the actions [B * N, ...] that are drawn from them.

    Inputs are gathered and actions drawn once for all policies, so each of many costs little more
    than its own call.
    """
    marks = [None] * len(players) if active.all() else [active.take(one.rows) for one in players]
    held = [
        one.rows if mark is None else one.rows[mark]
        for one, mark in zip(players, marks, strict=True)
    ]
    acting = np.concatenate(held)
    whole = len(held[0]) == active.size
    inputs = everyone if whole else Inputs(*[part.take(acting, axis=0) for part in everyone])
    decisions, answers, end = [], [], 0
    for player, mark, rows in zip(players, marks, held, strict=True):
        start, end = end, end + len(rows)
        if start < end:
            own = Inputs(*[part[start:end] for part in inputs])
            outputs = player.act(own, mark, wanted)
            decisions.append(Decision(player.index, rows, outputs))
            answers.append((player.policy, outputs, own))
    if whole:
        return decisions, choose(answers, inputs, spec.continuous)
    draws = spec.blank_actions(active.size, 0)
    if answers:
        draws[acting] = choose(answers, inputs, spec.continuous)
    return decisions, draws


def observe(
    env: BatchEnv, wanted: Set[str] = frozenset(), last_actions: np.ndarray | None = None
) -> Moment:
    """The present moment, with those of `state`, `slots` and `scenes` that are `wanted`."""
    obs, legal, active = env.observe()
    if legal is None:
        legal = env.spec.own_actions[None].repeat(len(obs), axis=0)
    scenes = [env.scene(row) for row in range(len(obs))] if "scenes" in wanted else None
    return Moment(
        obs,
        legal,
        np.ones(obs.shape[:2], bool) if active is None else active,
        env.waiting(),
        no_actions(env.spec, len(obs)) if last_actions is None else last_actions,
        env.state() if "state" in wanted else None,
        env.slots() if "slots" in wanted else None,
        None if scenes is None else np.array(scenes, dtype=Scene),
    )


def rollout(
    env: BatchEnv,
    policies: Sequence[Policy],
    lineups: np.ndarray | Sequence[int] | int,
    seeds: np.ndarray | Sequence[int],
    wanted: Set[str] = frozenset(),
) -> Iterator[Step]:
    """Play one episode per seed, and yield every step.

    `lineups`, which is broadcast to [B, N], gives the index of the policy in each seat. `wanted`
    names the optional parts of a `Moment` and the explanatory outputs to compute. A policy is
    called only for seats that act, so a seat's memory stands still while it waits.
    """
    spec, seats = env.spec, len(env.spec.seats)
    seeds = np.asarray(seeds, np.int64)
    holders = np.broadcast_to(lineups, (len(seeds), seats)).ravel()
    players = []
    for index in np.unique(holders).tolist():
        rows, policy = np.flatnonzero(holders == index), policies[index]
        memory = np.zeros((len(rows), policy.memory_size), np.float32)
        players.append(_Player(index, policy, rows, memory))
    bounds = np.array(spec.bounds, np.float32) if spec.continuous else None

    episodes, build_inputs = np.arange(len(seeds)), InputBuilder(spec, len(seeds))
    with no_exit("The game"):
        env.reset(seeds)
    before = observe(env, wanted)

    for time in range(spec.horizon):
        everyone = build_inputs(before.obs, before.legal, before.last_actions, seeds, time)
        decisions, draws = _decide(players, everyone, before.active, wanted, spec)
        draws = draws.reshape(len(episodes), seats, *draws.shape[1:])
        actions = draws if bounds is None else draws.clip(*bounds)

        with no_exit("The game"):
            feedback, latest = env.step(actions), actions
        if not before.active.all():
            acted = before.active[..., None] if spec.continuous else before.active
            latest = np.where(acted, actions, before.last_actions)
        after = observe(env, wanted, latest)
        yield Step(time, episodes, before, decisions, draws, actions, feedback, after)

        running = ~(feedback.terminated | feedback.truncated)
        if not running.any():
            return
        if not running.all():
            rows = np.flatnonzero(running)
            env.keep(rows)
            for player in players:
                player.keep(running, seats)
            episodes, seeds, after = episodes[rows], seeds[rows], after.take(rows)
        before = after


class Totals(NamedTuple):
    """How B episodes went."""

    returns: np.ndarray
    """float64 [B, N], undiscounted."""
    lengths: np.ndarray
    """int64 [B]."""
    outcomes: np.ndarray
    """float64 [B]: 1 if side 0 won, 0.5 for a draw, otherwise 0. NaN if the game has none."""


@kernel
def _accumulate(totals: Totals, episodes: np.ndarray, rewards: np.ndarray) -> None:
    for row, episode in enumerate(episodes):
        totals.lengths[episode] += 1
        for seat in range(rewards.shape[1]):
            totals.returns[episode, seat] += rewards[row, seat]


def tally(steps: Iterable[Step]) -> Totals:
    """Run a rollout to its end and add it up."""
    for step in steps:
        if step.time == 0:
            count, seats = step.before.active.shape
            totals = Totals(
                np.zeros((count, seats)), np.zeros(count, np.int64), np.full(count, np.nan)
            )
        _accumulate(totals, step.episodes, step.feedback.rewards)
        if step.feedback.outcome is not None:
            totals.outcomes[step.episodes] = step.feedback.outcome
    return totals

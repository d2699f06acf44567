"""One batch of an outside environment's episodes, stepped by several processes at once.

An episode depends on its seed alone, so how the batch is shared out changes only the speed. This
process steps a share too, and never waits for another to start. Episodes live in their process
from reset to end, so these are conversations over a pipe and not jobs for the scheduler.
"""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy as np

from arena.envs.base import BatchEnv, Feedback, Observation
from arena.envs.scene import Scene
from arena.errors import ArenaError, describe_failure
from arena.execution.workers import one_process

WORTH_HELP_SECONDS = 2.0
"""Of stepping alone, before other processes are started."""
SMALLEST_SHARE_SECONDS = 3e-4
"""Of a step. A smaller share would take longer to send than to play."""


class _Reply(NamedTuple):
    """A share's episodes after a reset or a step."""

    feedback: Feedback | None
    observation: Observation
    waiting: np.ndarray | None
    state: np.ndarray | None


def _perform(env: BatchEnv, method: str, argument: np.ndarray, with_state: bool) -> _Reply:
    feedback = getattr(env, method)(argument)
    return _Reply(feedback, env.observe(), env.waiting(), env.state() if with_state else None)


def _serve(pipe: Connection, make_env: Callable[[], BatchEnv], with_state: bool) -> None:
    env = make_env()
    with suppress(EOFError, OSError):  # the pipe is closed when there is no more to do
        pipe.send(None)
        while True:
            method, argument = pipe.recv()
            if method == "keep":
                env.keep(argument)
                continue
            try:
                pipe.send(_perform(env, method, argument, with_state))
            except ArenaError as error:
                pipe.send(describe_failure(error))
    env.close()


class _Worker:
    """A process with an environment of its own."""

    def __init__(self, make_env: Callable[[], BatchEnv], with_state: bool) -> None:
        self._pipe, self._far_end = multiprocessing.Pipe()
        self._executor = one_process()
        self._serving = self._executor.submit(_serve, self._far_end, make_env, with_state)

    def is_ready(self) -> bool:
        """One that fails to start is never ready, and the others do its work."""
        if not self._far_end.closed and self._pipe.poll():
            self._pipe.recv()
            self._far_end.close()  # or its death would not close the pipe
        return self._far_end.closed

    def send(self, method: str, argument: np.ndarray) -> None:
        with suppress(OSError):  # `receive` reports it
            self._pipe.send((method, argument))

    def receive(self) -> _Reply | str:
        try:
            return self._pipe.recv()
        except (EOFError, OSError):
            return "The environment crashed a worker process. Run it again with --workers 1."

    def close(self) -> None:
        self._pipe.close()
        if self._far_end.closed:
            with suppress(Exception):
                self._serving.result(timeout=5)  # time to close its instances
        self._executor.shutdown(kill_workers=True)


class MultiprocessEnv(BatchEnv):
    """An environment for training, which gives no slots and no scenes. It must be closed."""

    is_adapter = True

    def __init__(
        self, env: BatchEnv, make_env: Callable[[], BatchEnv], workers: int, with_state: bool
    ) -> None:
        """`env` steps this process's share. Up to `workers - 1` others call `make_env`."""
        self.spec, self._env, self._make_env = env.spec, env, make_env
        self._workers, self._with_state = workers, with_state
        self._others: list[_Worker] = []
        self._seconds, self._steps = 0.0, 0

    def reset(self, seeds: np.ndarray) -> None:
        if not self._others and self._seconds >= WORTH_HELP_SECONDS:
            shares = int(self._seconds / max(self._steps, 1) / SMALLEST_SHARE_SECONDS)
            others = min(self._workers, len(seeds), shares) - 1
            self._others = [_Worker(self._make_env, self._with_state) for _ in range(others)]
        self._busy = [worker for worker in self._others if worker.is_ready()]
        self._shares = np.arange(len(seeds)) * (len(self._busy) + 1) // len(seeds)
        """For each episode, 0 if it is played here, or else 1 more than its worker's index."""
        self._call("reset", seeds)

    def step(self, actions: np.ndarray) -> Feedback:
        started = time.perf_counter()
        self._call("step", actions)
        self._seconds, self._steps = self._seconds + time.perf_counter() - started, self._steps + 1
        assert self._now.feedback is not None
        return self._now.feedback

    def _call(self, method: str, argument: np.ndarray) -> None:
        here, *parts = (argument[self._shares == share] for share in range(len(self._busy) + 1))
        asked = [
            (worker, part) for worker, part in zip(self._busy, parts, strict=True) if len(part)
        ]
        for worker, part in asked:
            worker.send(method, part)
        try:
            replies = [_perform(self._env, method, here, self._with_state)] if len(here) else []
        finally:
            answers = [worker.receive() for worker, _ in asked]
        for answer in answers:
            if isinstance(answer, str):
                raise ArenaError(answer)
            replies.append(answer)
        self._now: _Reply = _each(np.concatenate, replies)

    def keep(self, rows: np.ndarray) -> None:
        for share in np.unique(self._shares).tolist():
            own = rows[self._shares[rows] == share] - np.searchsorted(self._shares, share)
            if share:
                self._busy[share - 1].send("keep", own)
            else:
                self._env.keep(own)
        self._shares = self._shares[rows]
        self._now = _each(lambda arrays: arrays[0][rows], [self._now])

    def observe(self) -> Observation:
        return self._now.observation

    def waiting(self) -> np.ndarray | None:
        return self._now.waiting

    def state(self) -> np.ndarray:
        assert self._now.state is not None
        return self._now.state

    def slots(self) -> np.ndarray:
        raise NotImplementedError

    def scene(self, row: int) -> Scene:
        raise NotImplementedError

    def close(self) -> None:
        while self._others:
            self._others.pop().close()
        self._env.close()


def _each(combine: Callable[[Sequence[np.ndarray]], np.ndarray], parts: Sequence[Any]) -> Any:
    """Combine like arrays, or like named tuples of them field by field."""
    if isinstance(first := parts[0], tuple):
        return type(first)(*(_each(combine, column) for column in zip(*parts, strict=True)))
    return None if first is None else combine(parts)

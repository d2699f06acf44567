"""Rates of work, in this process or in a peer's. Peers import it, so it needs only Python."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from typing import NamedTuple, TypeVar

ResultT = TypeVar("ResultT")

ROOT = Path(__file__).resolve().parent.parent


class Sample(NamedTuple):
    units: float
    seconds: float


Side = Callable[[], Sample]
"""One side of a ratio. Each call does one more piece of its work."""


class Failure(Exception):
    """A program that was being timed did not run."""


def clocked(work: Iterator[int]) -> Side:
    """The CPU time of each piece of `work`, which yields the number of units in it."""

    def side() -> Sample:
        started = time.process_time()
        return Sample(next(work), time.process_time() - started)

    return side


def _rate(side: Side, seconds: float) -> float:
    samples = [side()]
    while sum(sample.seconds for sample in samples) < seconds:
        samples.append(side())
    units, spent = map(sum, zip(*samples, strict=True))
    return units / spent


class Pace(NamedTuple):
    rounds: int
    seconds: float
    """The least that a side works in each round."""

    def rates(self, *sides: Side | None) -> list[float | None]:
        """Units a second: each side's median over rounds in which the sides take turns."""
        present = [side for side in sides if side]
        for side in present:
            side()  # compiles, and fills caches
        rounds = [{side: _rate(side, self.seconds) for side in present} for _ in range(self.rounds)]
        return [median(rates[side] for rates in rounds) if side else None for side in sides]

    def fastest(self, make: Callable[[int], Side], batches: Iterable[int]) -> tuple[Side, str]:
        """The side at its best batch size, and a note of it. Time it afresh: it won with luck."""
        sides = {batch: make(batch) for batch in batches}
        rates = self._replace(rounds=1).rates(*sides.values())
        _, best = max(zip(rates, sides, strict=True))
        return sides[best], f"batch {best}"


@contextmanager
def one_core() -> Iterator[None]:
    """Hold this thread, and the threads and processes that it starts, to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def apart(function: Callable[..., ResultT], *arguments: object) -> ResultT:
    """Call `function` in a new process. What ran before changes how fast memory is handed out."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


class Peer(ExitStack):
    """A module of `benchmarks.peers` in a process of its own, which works only when asked.

    `path` is its PYTHONPATH. Packages print as they please, so it answers on its standard input,
    which is one end of a socket pair.
    """

    def __init__(
        self, module: str, *arguments: object, python: str = sys.executable, path: str = ""
    ) -> None:
        super().__init__()
        self._name = module
        self._log = self.enter_context(TemporaryFile("w+"))  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            process = subprocess.Popen(
                [python, "-m", f"benchmarks.peers.{module}", *map(str, arguments)],
                stdin=theirs,
                stdout=self._log,
                stderr=self._log,
                cwd=ROOT,
                env=os.environ | {"PYTHONPATH": path, "JAX_PLATFORMS": "cpu"},
            )
        self._requests = self.enter_context(ours)
        self._replies = self.enter_context(ours.makefile())
        self.callback(self.enter_context(process).terminate)

    def side(self, batch: int = 1) -> Side:
        return partial(self._ask, batch)

    def _ask(self, batch: int) -> Sample:
        try:
            self._requests.sendall(b"%d\n" % batch)
            return Sample(*json.loads(self._replies.readline()))
        except (ConnectionError, json.JSONDecodeError):
            self._log.seek(0)
            raise Failure(f"The peer {self._name} stopped:\n{self._log.read()[-2000:]}") from None


def _reply(sample: Sample) -> None:
    os.write(sys.stdin.fileno(), f"{json.dumps(sample)}\n".encode())


def serve(work: Callable[[int], Iterator[int]]) -> None:
    """In a peer: answer each request with one piece of the work at that batch size."""
    side = cache(lambda batch: clocked(work(batch)))
    for request in sys.stdin:
        _reply(side(int(request))())


class Ticker:
    """In a peer that runs its own loop: called after each piece, it waits for the next request."""

    def __init__(self, clock: Callable[[], float] = time.process_time) -> None:
        self._clock = clock
        self._wait()

    def __call__(self, units: int) -> None:
        _reply(Sample(units, self._clock() - self._started))
        self._wait()

    def _wait(self) -> None:
        if not sys.stdin.readline():
            sys.exit()
        self._started = self._clock()

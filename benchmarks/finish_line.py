"""Ends a process that trains once its return is good enough. Peers import it: only Python here."""

import os
import time
from collections import deque
from statistics import mean

UPDATES = 3
"""The return is the mean over this many updates' episodes."""


class FinishLine:
    """Called with each update's return. It prints the CPU seconds since the process started."""

    def __init__(self, goal: float, limit: float) -> None:
        self._goal, self._limit = goal, limit
        self._latest: deque[float] = deque(maxlen=UPDATES)

    def __call__(self, mean_return: float) -> None:
        self._latest.append(float(mean_return))
        if len(self._latest) == UPDATES and mean(self._latest) >= self._goal:
            self.stop(time.process_time())
        if time.process_time() > self._limit:
            self.stop()

    @staticmethod
    def stop(seconds: float = float("inf")) -> None:
        print(f"\n{seconds}", flush=True)
        os._exit(0)  # JAX calls from a thread of its own, which an exception would not leave

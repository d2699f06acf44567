"""Who goes where. SciPy solves one assignment per call, which is too slow for a batch."""

import numpy as np

from arena.compiling import kernel
from arena.games.particles.scripts.steering import length

CHUNK = 64
"""Rows whose tables of costs are held at once."""


@kernel
def assign(costs: np.ndarray) -> np.ndarray:
    """int64 [R, W]: each worker's job, so that the total of `costs` [R, W, J] is least. W <= J.

    Workers join one at a time, each along the cheapest path of swaps that ends in a free job.
    """
    _, workers, size = costs.shape
    jobs = np.empty((len(costs), workers), np.int64)
    wage, price, slack = np.empty(workers), np.empty(size + 1), np.empty(size)
    holder, came_from = np.empty(size + 1, np.int64), np.empty(size, np.int64)
    reached = np.empty(size + 1, np.bool_)
    for row in range(len(costs)):
        wage[:], price[:], holder[:] = 0, 0, -1
        for newcomer in range(workers):
            job = size  # an extra job, where the newcomer starts
            holder[job], slack[:], reached[:] = newcomer, np.inf, False
            while holder[job] >= 0:
                reached[job] = True
                worker, cheapest, least = holder[job], -1, np.inf
                for other in range(size):
                    if not reached[other]:
                        cost = costs[row, worker, other] - wage[worker] - price[other]
                        if not cost >= slack[other]:  # true of NaN too, so the search always ends
                            slack[other], came_from[other] = cost, job
                        if cheapest < 0 or slack[other] < least:
                            cheapest, least = other, slack[other]
                for other in range(size + 1):
                    if reached[other]:
                        wage[holder[other]] += least
                        price[other] -= least
                    elif other < size:
                        slack[other] -= least
                job = cheapest
            while job != size:
                holder[job] = holder[came_from[job]]
                job = came_from[job]
        for job in range(size):
            if holder[job] >= 0:
                jobs[row, holder[job]] = job
    return jobs


@kernel
def _farthest(costs: np.ndarray, count: int) -> int:
    """The job, among the first `count`, that would cost all workers most."""
    farthest, most = 0, 0.0
    for job in range(count):
        total = costs[:, job].sum()
        if total > most:
            farthest, most = job, total
    return farthest


@kernel
def share_out(points: np.ndarray, allies: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """int64 [R, 1 + allies]: the point that the observer, then each ally, should make for.

    Together they travel least. Any who are left over take the target that is farthest from all.
    """
    workers, count = 1 + len(allies), len(targets)
    shares = np.empty((len(points), workers), np.int64)
    for start in range(0, len(points), CHUNK):
        chunk = points[start : start + CHUNK]
        costs = np.zeros((len(chunk), workers, max(workers, count)), np.float32)
        for row in range(len(chunk)):
            for job, target in enumerate(targets):
                costs[row, 0, job] = length(chunk[row, target])
                for worker, ally in enumerate(allies):
                    costs[row, worker + 1, job] = length(chunk[row, target] - chunk[row, ally])
        jobs = assign(costs)
        for row in range(len(chunk)):
            for worker in range(workers):
                job = jobs[row, worker]
                if job >= count:
                    job = _farthest(costs[row], count)
                shares[start + row, worker] = targets[job]
    return shares


def claim(points: np.ndarray, allies: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """complex64 [R]: the offset of the observer's own share."""
    return points[np.arange(len(points)), share_out(points, allies, targets)[:, 0]]

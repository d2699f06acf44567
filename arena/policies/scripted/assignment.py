"""Who goes where. SciPy solves one assignment per call, which is too slow for a batch."""

import numpy as np

from arena.noise import kernel
from arena.policies.scripted.steering import length

CHUNK = 64
"""Rows whose tables of costs are held at once."""


@kernel
def assign(costs: np.ndarray) -> np.ndarray:
    """For `costs` [R, K, K], int64 [R, K]: each worker's job, so that the total cost is least.

    Workers join one at a time, each along the cheapest path of swaps that ends in a free job.
    """
    size = costs.shape[1]
    jobs = np.empty((len(costs), size), np.int64)
    wage, price, slack = np.empty(size), np.empty(size + 1), np.empty(size)
    holder, came_from = np.empty(size + 1, np.int64), np.empty(size, np.int64)
    reached = np.empty(size + 1, np.bool_)
    for row in range(len(costs)):
        wage[:], price[:], holder[:] = 0, 0, -1
        for newcomer in range(size):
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
            jobs[row, holder[job]] = job
    return jobs


@kernel
def claim(points: np.ndarray, allies: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """complex64 [R]: the observer's target when it and its allies travel least in all.

    If there are too few targets and it is left over, it takes the farthest from any of them.
    """
    size = max(len(allies) + 1, len(targets))
    goals = np.empty(len(points), np.complex64)
    for start in range(0, len(points), CHUNK):
        chunk = points[start : start + CHUNK]
        costs = np.zeros((len(chunk), size, size), np.float32)
        for row in range(len(chunk)):
            for job, target in enumerate(targets):
                costs[row, 0, job] = length(chunk[row, target])
                for worker, ally in enumerate(allies):
                    costs[row, worker + 1, job] = length(chunk[row, target] - chunk[row, ally])
        for row, job in enumerate(assign(costs)[:, 0]):
            if job >= len(targets):
                job = costs[row, :, : len(targets)].sum(axis=0).argmax()
            goals[start + row] = chunk[row, targets[job]]
    return goals

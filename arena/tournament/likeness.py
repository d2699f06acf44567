"""Which players are near-copies: those that choose alike when shown the same episodes."""

from collections.abc import Sequence, Set
from itertools import islice
from typing import NamedTuple

import numpy as np

from arena.envs.spec import Spec
from arena.policies.base import Inputs, Outputs, Policy
from arena.policies.onnx.policy import OnnxPolicy
from arena.policies.random import RandomPolicy
from arena.policies.sampling import choose
from arena.policies.scripted import script_or_random
from arena.rollout import rollout
from arena.scenario import Scenario
from arena.tournament.batches import NamedOnFailure

NEAR = 0.08
"""Near-copies choose differently at most this often, given the same random draws."""
NEAR_IN_ONE_STEP = 0.5
"""And at most this often in any one step, since a single choice can fix a convention."""
FEWEST_CHOICES = 16
"""A step with fewer is too noisy to be judged alone."""
STEPS = 64
KERNEL_STEPS, ADAPTER_STEPS = 4096, 1024
"""Of all the episodes together, so that a short game gets more of them."""
MOST_ROWS = 256
"""Seats in one step."""
MOST_AUTHORS = 6
"""How many of the players make the episodes, beside `random`."""


class _Shown(NamedTuple):
    """One step of the shared episodes."""

    inputs: Inputs
    places: np.ndarray
    """int64 [R]: each row's `episode * N + seat`."""


class _Recorded(NamedOnFailure):
    def __init__(self, policy: Policy, log: list[Inputs]) -> None:
        super().__init__(policy)
        self._log = log

    def act(
        self, inputs: Inputs, memory: np.ndarray, wanted: Set[str]
    ) -> tuple[Outputs, np.ndarray]:
        self._log.append(inputs)
        return super().act(inputs, memory, wanted)


def _shared_episodes(scenario: Scenario, players: Sequence[Policy]) -> list[_Shown]:
    """Self-play visits the states that matter to the players, and random play the others."""
    spec, log = scenario.spec, list[Inputs]()
    authors = [RandomPolicy(spec), *players[:MOST_AUTHORS]]
    lineups = np.array(
        [
            [index if seat.role in roles else len(authors) for seat in spec.seats]
            for index, roles in enumerate(author.roles(spec) for author in authors)
        ]
    )
    env, seats = scenario.make_env(), len(spec.seats)
    steps_in_all = ADAPTER_STEPS if env.is_adapter else KERNEL_STEPS
    seeds = np.arange(min(steps_in_all // min(spec.horizon, STEPS), max(MOST_ROWS // seats, 8)))
    policies = [_Recorded(each, log) for each in (*authors, script_or_random(scenario))]
    shown = []
    steps = rollout(env, policies, lineups[seeds % len(lineups)], seeds)
    for step in islice(steps, STEPS):
        if log:
            episode, seat = np.divmod(np.concatenate([made.rows for made in step.decisions]), seats)
            inputs = Inputs._make(map(np.concatenate, zip(*log, strict=True)))
            shown.append(_Shown(inputs, step.episodes[episode] * seats + seat))
            log.clear()
    return shown


def _for_roles(shown: list[_Shown], spec: Spec, roles: Sequence[str]) -> list[_Shown]:
    seats = [seat for role in roles for seat in spec.roles[role]]
    rows = (np.flatnonzero(np.isin(places % len(spec.seats), seats)) for _, places in shown)
    return [
        _Shown(Inputs._make(part[own] for part in inputs), places[own])
        for (inputs, places), own in zip(shown, rows, strict=True)
        if len(own)
    ]


def _choices(policy: Policy, shown: list[_Shown], spec: Spec) -> list[np.ndarray]:
    """What `policy` would have done in each step, remembering the steps before."""
    size = 1 + max(places.max() for _, places in shown)
    memory = np.zeros((size, policy.memory_size), np.float32)
    named, choices = NamedOnFailure(policy), []
    for inputs, places in shown:
        outputs, memory[places] = named.act(inputs, memory[places], frozenset())
        choices.append(choose([(policy, outputs, inputs)], inputs, spec.continuous))
    if isinstance(policy, OnnxPolicy):
        policy.close()
    return choices


def _differences(actions: np.ndarray, legal: np.ndarray, spec: Spec) -> tuple[np.ndarray, int]:
    """From one step's `actions` [M, R, ...]: [M, M] summed over its free choices, and how many."""
    if spec.bounds is None:
        free = actions[:, legal.sum(axis=1) > 1]
        points, count = np.eye(spec.action_size, dtype=np.float32)[free], free.shape[1]
        points /= np.sqrt(2)
    else:  # scaled so that two random players differ by 1
        low, high = np.array(spec.bounds)
        span = np.where(high > low, high - low, 1) * np.sqrt(legal.sum(axis=1)[:, None] / 6)
        points, count = actions.clip(low, high) * legal / span, actions.shape[1]
    points = points.reshape(len(points), -1)
    products = points @ points.T
    return (np.add.outer(products.diagonal(), products.diagonal()) - 2 * products).clip(0), count


def _distances(players: Sequence[Policy], shown: list[_Shown], spec: Spec) -> np.ndarray:
    """[M, M]: the share of choices that differ, or how far apart continuous actions are."""
    choices = [_choices(player, shown, spec) for player in players]
    total, worst = np.zeros((2, len(players), len(players)))
    count = 0
    for (inputs, _), actions in zip(shown, zip(*choices, strict=True), strict=True):
        differences, rows = _differences(np.stack(actions), inputs.legal, spec)
        total, count = total + differences, count + rows
        if rows >= FEWEST_CHOICES:
            worst = np.maximum(worst, differences / rows)
    if not count:  # nothing was seen of them
        return 1 - np.eye(len(players))
    power = 0.5 if spec.continuous else 1
    return np.maximum((total / count) ** power, worst**power * NEAR / NEAR_IN_ONE_STEP)


def _clusters(distances: np.ndarray) -> np.ndarray:
    """Average linkage, so that a chain of small steps does not join two distant behaviours."""
    pairs = distances[np.triu_indices(len(distances), 1)]
    if (pairs > NEAR).all():
        return np.arange(len(distances))
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and seldom needed

    return fcluster(linkage(pairs, "average"), NEAR, "distance")


def find_behaviours(scenario: Scenario, players: Sequence[Policy], roles: Set[str]) -> list[int]:
    """A number for each of `players`, equal for near-copies. Only play in `roles` is compared."""
    spec, by_roles = scenario.spec, dict[tuple[str, ...], list[int]]()
    for index, player in enumerate(players):
        by_roles.setdefault(tuple(sorted(roles & set(player.roles(spec)))), []).append(index)
    behaviours = list(range(len(players)))
    comparable = {own: members for own, members in by_roles.items() if len(members) > 1}
    episodes = _shared_episodes(scenario, players) if comparable else []
    for own, members in comparable.items():
        if shown := _for_roles(episodes, spec, own):
            labels = _clusters(_distances([players[each] for each in members], shown, spec))
            firsts: dict[int, int] = {}
            for member, label in zip(members, labels, strict=True):
                behaviours[member] = firsts.setdefault(label, member)
    return behaviours

"""From what users type or pass to the members of a pool."""

import glob
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from arena.errors import ArenaError
from arena.files import exists
from arena.policies.base import Policy
from arena.policies.entrants import Source, load_entrants, matching
from arena.scenario import Scenario

Pool = Iterable[Source] | Mapping[Source, float]
"""Entrants, globs of policy files, or either with its weight. Text may end in `@WEIGHT`."""

MAX_WEIGHT = 1e6


class Member(NamedTuple):
    policy: Policy
    weight: float = 1.0


def load_pool(scenario: Scenario, *pools: Pool) -> list[Member]:
    """Every policy in `pools`, in order. Each file of a folder or a glob gets its whole weight.

    Raises:
        ArenaError: For a bad weight, a glob without a match, a policy that does not fit the
            scenario, or two members of one name.
    """
    members: dict[str, Member] = {}
    for pool in pools:
        for source, weight in pool.items() if isinstance(pool, Mapping) else map(_weighed, pool):
            if not (isinstance(weight, int | float) and 0 < weight <= MAX_WEIGHT):
                raise ArenaError(
                    f"pool: {source} has the weight {weight!r}. "
                    f"Give a number above 0, and at most {MAX_WEIGHT:,.0f}."
                )
            for policy in load_entrants(scenario, _matches(source)):
                if policy.name in members:
                    raise ArenaError(
                        f"pool: two members are named {policy.name!r}. Give one a weight instead, "
                        "as in NAME@2, or enter the other as NAME=PATH."
                    )
                members[policy.name] = Member(policy, weight)
    return list(members.values())


def _weighed(source: Source) -> tuple[Source, float]:
    match = isinstance(source, str) and re.fullmatch(r"(.+)@(-?\d*\.?\d+)", source)
    return (match[1], float(match[2])) if match and not exists(match[0]) else (source, 1.0)


def _matches(source: Source) -> list[Source]:
    if not isinstance(source, str) or not glob.has_magic(source) or exists(source):
        return [source]
    if not (files := [path for path in matching(source) if path.suffix.lower() == ".onnx"]):
        raise ArenaError(f"pool: no .onnx file matches {source}.")
    return list(files)

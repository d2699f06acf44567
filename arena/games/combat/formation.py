"""Where the units stand when a battle starts."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator, Field, field_validator

from arena.envs.rules import MAX_ENTITIES
from arena.files import Record
from arena.games.combat.units import UnitType

GAP = 0.05

Coordinate = Annotated[float, Field(ge=-1000, le=1000, strict=True)]


def _as_pairs(units: Any) -> Any:
    """The order of units matters, and a mapping would lose it wherever keys get sorted."""
    if not isinstance(units, dict):
        return units
    for name, count in units.items():
        if type(count) is not int or not 0 <= count <= MAX_ENTITIES:
            raise ValueError(f"the count of {name} must be a whole number up to {MAX_ENTITIES}")
    return list(units.items())


class UnitGroup(Record):
    """Units of one side in a square round (x, y)."""

    faction: Literal["ALLY", "ENEMY"]
    x: Coordinate
    y: Coordinate
    units: Annotated[
        tuple[tuple[str, Annotated[int, Field(ge=0, strict=True)]], ...], BeforeValidator(_as_pairs)
    ]
    """Names and counts, in order of creation."""

    @field_validator("units")
    @classmethod
    def _each_kind_once(cls, units: tuple[tuple[str, int], ...]) -> tuple[tuple[str, int], ...]:
        if len(dict(units)) < len(units):
            raise ValueError("a kind of unit appears twice. Start another group for it")
        return units


class Recruit(NamedTuple):
    """One unit at the start. Its number is its index among all of them."""

    name: str
    kind: UnitType
    side: int
    """0 for allies and 1 for enemies."""
    x: float
    y: float


def deploy(groups: Iterable[UnitGroup], kinds: Mapping[str, UnitType]) -> list[Recruit]:
    """All units, in order of creation."""
    recruits = []
    for group in groups:
        side, facing = (0, 1) if group.faction == "ALLY" else (1, -1)
        names = [name for name, count in group.units for _ in range(count)]
        places = _square([kinds[name].radius for name in names]) if names else ()
        for name, (x, y) in zip(names, places, strict=True):
            place = group.x + facing * x, group.y + facing * y
            recruits.append(Recruit(name, kinds[name], side, *place))
    return recruits


def _square(radii: Sequence[float]) -> Iterator[tuple[float, float]]:
    """Offsets from the centre. As in SMAClite, gaps count towards the height but not the width."""
    side = math.ceil(math.sqrt(len(radii)))
    rows = [radii[start : start + side] for start in range(0, len(radii), side)]
    width = max(2 * sum(row) for row in rows)
    south = -(2 * sum(max(row) for row in rows) + GAP * (side - 1)) / 2
    for row in rows:
        west = -width / 2
        for radius in row:
            yield west + radius, south + max(row)
            west += 2 * radius + GAP
        south += 2 * max(row) + GAP


def find_twins(recruits: Sequence[Recruit], width: int, height: int) -> list[int]:
    """For each unit, the number of its like on the other side, a half turn away, or -1."""
    twins = [-1] * len(recruits)
    for number, unit in enumerate(recruits):
        opposite = width - unit.x, height - unit.y
        for other_number, other in enumerate(recruits):
            if (
                twins[number] == twins[other_number] == -1
                and other.side != unit.side
                and other.name == unit.name
                and math.dist((other.x, other.y), opposite) < 1e-6
            ):
                twins[number], twins[other_number] = other_number, number
    return twins

"""The parameters of a battle. The map's fields are those of SMAClite's scenario files."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, ValidationInfo, field_validator, model_validator

from arena.envs.rules import MAX_ENTITIES, Horizon
from arena.errors import suggest
from arena.files import Record
from arena.games.combat.formation import Coordinate, Recruit, UnitGroup, deploy, find_twins
from arena.games.combat.terrain import MAX_SIDE, MAX_WALLS, Rows, Terrain, find_walls, presets
from arena.games.combat.units import UnitType, stock_units

MAX_UNIT_TYPES = 32

Extent = Annotated[int, Field(ge=1, le=MAX_SIDE, strict=True)]
CodeIndex = Annotated[int, Field(ge=0, le=MAX_UNIT_TYPES, strict=True)]


class CombatParameters(Record):
    """Once validated, these name no file: whatever a scenario took from one is inlined."""

    horizon: Horizon = 150
    duel: StrictBool = False
    """Whether policies command both armies. The map must be mirrored."""
    jitter: float = Field(0, ge=0, le=16, strict=True)
    """Each army starts up to this far from its place, along each axis. In a duel 1 by default."""

    groups: tuple[UnitGroup, ...] = Field(max_length=MAX_ENTITIES)
    attack_point: tuple[Coordinate, Coordinate]
    """Where the scripted enemies head."""
    terrain_preset: str | None = None
    terrain: Terrain | None = None
    """Rows of cells, the first at y = 0."""
    width: Extent = 32
    height: Extent = 32
    ally_has_shields: StrictBool = False
    enemy_has_shields: StrictBool = False
    """Whether that side's units have a shield entry in observations."""
    num_unit_types: CodeIndex = 0
    """The length of the one-hot code that observations give for a unit's kind."""
    unit_type_ids: dict[str, CodeIndex] = Field(default_factory=dict)
    custom_units: dict[str, UnitType] = Field(default_factory=dict)

    def __hash__(self) -> int:
        return hash(self.groups)

    @property
    def rows(self) -> Rows:
        """The terrain, whether it is a preset or not."""
        return self.terrain or presets()[str(self.terrain_preset)]

    @property
    def recruits(self) -> list[Recruit]:
        """All units, in order of creation."""
        return deploy(self.groups, stock_units() | self.custom_units)

    def army_size(self, faction: str) -> int:
        groups = (group for group in self.groups if group.faction == faction)
        return sum(count for group in groups for _, count in group.units)

    @field_validator("terrain_preset")
    @classmethod
    def _known_preset(cls, name: str | None) -> str | None:
        if name is not None and name not in presets():
            raise ValueError(f"unknown preset {name!r}. {suggest(name.upper(), presets())}")
        return name

    @field_validator("num_unit_types")
    @classmethod
    def _one_kind_needs_no_code(cls, length: int) -> int:
        return 0 if length == 1 else length

    @field_validator("unit_type_ids")
    @classmethod
    def _drop_unused_ids(cls, ids: dict[str, int], info: ValidationInfo) -> dict[str, int]:
        return ids if info.data.get("num_unit_types") else {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        self._check_terrain()
        self._check_names()
        self._check_armies()
        if self.duel:
            self._check_mirrored()
        return self

    def _check_terrain(self) -> None:
        if (self.terrain is None) == (self.terrain_preset is None):
            raise ValueError("give exactly one of terrain_preset, terrain and terrain_file")
        if self.terrain and len(find_walls(self.terrain)) > MAX_WALLS:
            raise ValueError(f"terrain: its cells form more than the limit of {MAX_WALLS:,} walls")

    def _check_names(self) -> None:
        if taken := sorted(stock_units().keys() & self.custom_units):
            raise ValueError(f"custom_units: {taken[0]} is a stock unit. Choose another name")
        known = stock_units() | self.custom_units
        length = self.num_unit_types
        for index, group in enumerate(self.groups):
            for name, count in group.units:
                if name not in known:
                    hint = suggest(name.upper(), known)
                    raise ValueError(f"groups.{index}.units: unknown unit {name!r}. {hint}")
                if count and length and self.unit_type_ids.get(name, length) >= length:
                    raise ValueError(
                        f"unit_type_ids: {name} needs a place from 0 to {length - 1}, "
                        f"as num_unit_types is {length}"
                    )

    def _check_armies(self) -> None:
        sizes = self.army_size("ALLY"), self.army_size("ENEMY")
        if not all(sizes):
            raise ValueError("groups: each of ALLY and ENEMY needs at least one unit")
        if sum(sizes) > MAX_ENTITIES:
            raise ValueError(f"groups: {sum(sizes):,} units are past the limit of {MAX_ENTITIES}")
        recruits = self.recruits
        if any(unit.kind.plane == "COLOSSUS" for unit in recruits):
            for unit in recruits:
                if unit.side == 1 and "COLOSSUS" not in unit.kind.valid_targets:
                    raise ValueError(
                        f"valid_targets: with a unit on the COLOSSUS plane, every enemy must list "
                        f"that plane, and {unit.name} does not"
                    )

    def _check_mirrored(self) -> None:
        rows, recruits = self.rows, self.recruits
        twins = find_twins(recruits, self.width, self.height)
        if self.army_size("ALLY") != self.army_size("ENEMY"):
            reason = f"{self.army_size('ALLY')} allies face {self.army_size('ENEMY')} enemies"
        elif -1 in twins:
            unit = recruits[twins.index(-1)]
            reason = f"no opposing {unit.name} mirrors the one at ({unit.x:g}, {unit.y:g})"
        elif (len(rows[0]), len(rows)) != (self.width, self.height):
            reason = f"the terrain is not width by height ({self.width} by {self.height}) cells"
        elif rows != tuple(row[::-1] for row in reversed(rows)):
            reason = "the terrain differs"
        else:
            return
        raise ValueError(f"duel: the map must look the same after a half turn, but {reason}")

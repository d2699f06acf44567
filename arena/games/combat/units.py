"""Kinds of unit. The fields are those of SMAClite's unit files."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from arena.files import Record, read_yaml

MELEE_RANGE = 0.1

Attribute = Literal[
    "LIGHT", "ARMORED", "MASSIVE", "BIOLOGICAL", "MECHANICAL", "PSIONIC", "STRUCTURE", "HEROIC"
]
Plane = Literal["GROUND", "AIR", "COLOSSUS"]
Weapon = Literal["STANDARD", "KAMIKAZE", "LASER_BEAM", "HEAL"]

Amount = Annotated[float, Field(ge=0, le=1e6, strict=True)]
Modifier = Annotated[float, Field(ge=-1e6, le=1e6, strict=True)]
Length = Annotated[float, Field(ge=0, le=1000, strict=True)]

WEAPON_SETTINGS = {"KAMIKAZE": {"radius"}, "LASER_BEAM": {"width", "height"}}


def _melee(value: Any) -> Any:
    return MELEE_RANGE if value == "MELEE" else value


class UnitType(Record):
    """Distances are in cells and times in seconds."""

    hp: Annotated[Amount, Field(gt=0)]
    shield: Amount = 0
    armor: Modifier
    hp_regen: Amount = 0
    energy: Amount = 0
    starting_energy: Amount = 0
    damage: Amount
    attacks: int = Field(1, ge=1, le=100, strict=True)
    """Hits per attack."""
    bonuses: dict[Attribute, Amount] = Field(default_factory=dict)
    """Extra damage per hit, by the victim's attribute."""
    cooldown: Amount
    attack_range: Annotated[Length, BeforeValidator(_melee)]
    minimum_scan_range: Length = 5
    """How far it notices opponents when the script commands it."""
    speed: Length
    size: Annotated[Length, Field(gt=0)]
    """The diameter."""
    attributes: tuple[Attribute, ...]
    plane: Plane = "GROUND"
    valid_targets: tuple[Plane, ...]
    combat_type: Literal["DAMAGE", "HEALING"] = "DAMAGE"
    targeter: Weapon = "STANDARD"
    targeter_kwargs: dict[str, Length] = Field(default_factory=dict)
    """An explosion's `radius`, or a beam's `width` and `height` (its depth)."""

    @property
    def radius(self) -> float:
        return self.size / 2

    @property
    def healer(self) -> bool:
        return self.combat_type == "HEALING"

    def strength_against(self, victim: "UnitType") -> float:
        """The damage of one hit, before shield and armour."""
        bonuses = (extra for name, extra in self.bonuses.items() if name in victim.attributes)
        return self.damage + sum(bonuses)

    @model_validator(mode="after")
    def _check_weapon(self) -> Self:
        if self.targeter == "HEAL" and not self.healer:
            raise ValueError("targeter: HEAL needs the combat_type HEALING")
        needed = WEAPON_SETTINGS.get(self.targeter, set())
        if set(self.targeter_kwargs) != needed:
            wanted = " and ".join(sorted(needed)) or "nothing"
            raise ValueError(f"targeter_kwargs: the targeter {self.targeter} takes {wanted}")
        return self


@cache
def stock_units() -> dict[str, UnitType]:
    """SMAClite's nine units, by name."""
    table = read_yaml(Path(__file__).with_name("units.yaml"))
    return {name: UnitType(**fields) for name, fields in table.items()}

"""Which numbers of an observation describe which entity."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

SlotKind = Literal["self", "ally", "enemy", "landmark"]


@dataclass(frozen=True)
class Slot:
    """The part of an observation that describes one entity."""

    kind: SlotKind
    columns: tuple[int, ...]
    """Slots of one kind list columns of the same meaning in the same order."""
    position: tuple[int, int] | None = None
    """The two columns that say where the entity is."""
    presence: int | None = None
    """The slot is empty unless this column is above zero. None: it is never empty."""


@dataclass(frozen=True)
class Layout:
    """One seat's observation as slots, the observer's own first."""

    slots: tuple[Slot, ...]
    relative: bool = True
    """Whether others' positions are already offsets from the observer."""
    axes: tuple[tuple[float, float], tuple[float, float]] = ((1, 0), (0, 1))
    """The distance in the scene, as (x, y), of one unit of each position column."""
    anonymous: bool = False
    """Whether other agents appear only as nearest neighbours, with no way to tell who is who."""
    closes_up: bool = False
    """Whether an unseen ally leaves no gap, so that those after it move up a slot."""

    @property
    def agent_slots(self) -> list[int]:
        """The slots that hold allies and enemies."""
        return [index for index, slot in enumerate(self.slots) if slot.kind in ("ally", "enemy")]

    def filled(self, obs: np.ndarray) -> np.ndarray:
        """bool [..., M]: which slots of `obs` [..., O] hold an entity."""
        always = np.ones(obs.shape[:-1], bool)
        return np.stack(
            [
                always if slot.presence is None else obs[..., slot.presence] > 0
                for slot in self.slots
            ],
            axis=-1,
        )

    def offsets(self, obs: np.ndarray) -> np.ndarray:
        """[..., M, 2]: each entity's place in the scene less the observer's; NaN if unknown."""
        places = np.full((*obs.shape[:-1], len(self.slots), 2), np.nan)
        for index, slot in enumerate(self.slots):
            if slot.position is not None:
                places[..., index, :] = obs[..., slot.position]
        if not self.relative:
            places = places - places[..., :1, :]
        places[..., 0, :] = 0
        places[~self.filled(obs)] = np.nan
        return places @ np.array(self.axes)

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
    """Slots of one kind and label list columns of the same meaning in the same order."""
    position: tuple[int, int] | None = None
    """The two columns that say where the entity is."""
    presence: int | None = None
    """The slot is empty unless this column is above zero. None: it is never empty."""
    label: str = ""
    """What tells sorts of one kind apart, such as a door from a key."""
    cells: tuple[tuple[int, float, float], ...] = ()
    """In place of `position`, on a grid: each column that is 1 when the entity is on some cell,
    with that cell's two coordinates."""
    place: tuple[float, float] | None = None
    """In place of `position`: the coordinates of an entity that never moves."""

    @property
    def located(self) -> bool:
        return bool(self.position or self.cells or self.place)

    def readout(self) -> tuple[list[int], np.ndarray, np.ndarray]:
        """C columns, a weight [C, 2] and a bias [2] that give the entity's coordinates."""
        terms = (
            ((self.position[0], 1, 0), (self.position[1], 0, 1)) if self.position else self.cells
        )
        weight = np.array([term[1:] for term in terms], np.float64).reshape(-1, 2)
        return [term[0] for term in terms], weight, np.array(self.place or (0, 0), np.float64)


@dataclass(frozen=True)
class Layout:
    """One seat's observation as slots, the observer's own first."""

    slots: tuple[Slot, ...]
    relative: bool = True
    """Whether others' positions are already offsets from the observer."""
    axes: tuple[tuple[float, float], tuple[float, float]] = ((1, 0), (0, 1))
    """The distance in the scene, as (x, y), of one unit of each coordinate."""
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

    def readout(self, obs_size: int) -> tuple[np.ndarray, np.ndarray]:
        """A weight [M, 2, O] and a bias [M, 2] that give each entity's offset from the observer.

        Offsets are in the observation's own coordinates, and zero for an entity with no place.
        """
        weight, bias = np.zeros((len(self.slots), 2, obs_size)), np.zeros((len(self.slots), 2))
        for index, slot in enumerate(self.slots):
            columns, part, bias[index] = slot.readout()
            weight[index][:, columns] = part.T
        if not self.relative:
            weight, bias = weight - weight[0], bias - bias[0]
        blank = [index == 0 or not slot.located for index, slot in enumerate(self.slots)]
        weight[blank], bias[blank] = 0, 0
        return weight, bias

    def offsets(self, obs: np.ndarray) -> np.ndarray:
        """[..., M, 2]: each entity's place in the scene less the observer's; NaN if unknown."""
        places = np.full((*obs.shape[:-1], len(self.slots), 2), np.nan)
        for index, slot in enumerate(self.slots):
            if slot.located:
                columns, weight, bias = slot.readout()
                places[..., index, :] = obs[..., columns] @ weight + bias
        if not self.relative:
            places = places - places[..., :1, :]
        places[..., 0, :] = 0
        places[~self.filled(obs)] = np.nan
        return places @ np.array(self.axes)

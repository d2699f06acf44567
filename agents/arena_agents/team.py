"""The seats that are being trained."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.envs.layout import Layout
from arena.envs.spec import Spec


@dataclass(frozen=True)
class Team:
    spec: Spec
    roles: list[str]
    models_enemy: bool = False
    """Whether predictions in a duel go on to the enemy's seats."""

    @cached_property
    def seats(self) -> list[int]:
        """In order. In a duel only the first side's, as the second sees itself as the first."""
        return [
            index
            for index, seat in enumerate(self.spec.seats)
            if seat.role in self.roles and self.spec.seat_inputs[index] == index
        ]

    @cached_property
    def layouts(self) -> list[Layout | None]:
        """One for each role."""
        return [self.spec.seats[self.spec.roles[role][0]].layout for role in self.roles]

    @cached_property
    def shares_reward(self) -> bool:
        """Whether one value serves all seats. Where they take turns, it would not know whose."""
        one_side = not self.spec.adversarial(self.seats)
        return self.spec.common_reward and one_side and not self.spec.turn_based

    @cached_property
    def modelled_count(self) -> int:
        """K, the number of others that a seat makes predictions about."""
        if self.models_enemy:
            return len(self.spec.seats) - 1
        return max(map(self.spec.modelled_count, self.seats))

    @cached_property
    def varying(self) -> np.ndarray:
        """int64, ascending: the columns of an observation that tell any seat anything."""
        declared = [seat.varying for seat in self.spec.seats]
        if None in declared:
            return np.arange(self.spec.obs_size)
        return np.unique([column for columns in declared for column in columns or ()])

    def owners(self, share: bool) -> list[int]:
        """Which copy of the weights each seat uses: its role's, or its own."""
        if not share:
            return list(range(len(self.seats)))
        return [self.roles.index(self.spec.seats[seat].role) for seat in self.seats]

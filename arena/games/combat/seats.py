"""How a battle looks from outside: its seats, their actions and the layout of what they see."""

from pathlib import PurePath

import numpy as np

from arena.envs.layout import Layout, Slot, SlotKind
from arena.envs.spec import Action, Seat, Spec
from arena.games.combat.battle import FIRST_ENGAGE, MOVES, NOBODY, SIGHT, Battlefield
from arena.games.combat.observation import ACROSS, ALONG, HP, Entries
from arena.games.combat.parameters import CombatParameters

ROLE = "ally"
SEAT_NAMES = ("ally", "rival")
MOVE_NAMES = ("north", "south", "east", "west")


class UnitNumbering:
    """Who is who. Scenes list the seats' units first, which is not their order of creation."""

    def __init__(self, rules: CombatParameters, field: Battlefield) -> None:
        self._rules, self._field, self._recruits = rules, field, rules.recruits
        self.entries = Entries(
            int(rules.ally_has_shields), int(rules.enemy_has_shields), rules.num_unit_types
        )
        self.cast = field.seats if rules.duel else np.concatenate([field.seats, field.foes[0]])
        """int64 [U]: the unit that each entity of a scene is."""
        self.entity = np.argsort(self.cast)
        """int64 [U]: the entity that each unit is."""
        self.labels = [
            PurePath(recruit.name).name.removesuffix(".json").lower().replace("_", " ")
            for recruit in self._recruits
        ]
        self._slots = np.array([self._slot_entities(number) for number in field.seats])
        self.spec = self._make_spec()

    def filled_slots(self, obs: np.ndarray) -> np.ndarray:
        """int64 [B, N, M]: the entity in each slot of `obs` [B, N, O], or -1 if it is unseen."""
        layout = self.spec.seats[0].layout
        assert layout is not None
        return np.where(layout.filled(obs), self._slots, NOBODY)

    def _slot_entities(self, number: int) -> np.ndarray:
        side = self._recruits[number].side
        friends, foes = self._field.friends[side], self._field.foes[side]
        return self.entity[[number, *foes, *friends[friends != number]]]

    def _layout(self, facing: int) -> Layout:
        friend_shield, foe_shield, code = self.entries
        others: list[tuple[SlotKind, int]] = [("enemy", foe_shield)] * self._field.foes.shape[1]
        others += [("ally", friend_shield)] * (self._field.friends.shape[1] - 1)
        slots, start = [], len(MOVES)
        for kind, shield in others:
            columns = tuple(range(start, start + HP + 1 + shield + code))
            slots.append(Slot(kind, columns, (start + ACROSS, start + ALONG), start + HP))
            start += len(columns)
        own = Slot("self", (*range(len(MOVES)), *range(start, start + 1 + friend_shield + code)))
        return Layout((own, *slots), axes=((facing * SIGHT, 0), (0, facing * SIGHT)))

    def _actions(self, seat: int, facing: int) -> tuple[Action, ...]:
        """Moves are named as the seat sees them, and point where they lead in the scene."""
        actions = [Action("no-op"), Action("stop")]
        for name, way in zip(MOVE_NAMES, MOVES, strict=True):
            actions.append(Action(name, (facing * int(way.real), facing * int(way.imag))))
        verb = "heal" if self._recruits[self._field.seats[seat]].kind.healer else "attack"
        for slot, aim in enumerate(self._field.aims[seat, FIRST_ENGAGE:]):
            if aim == NOBODY:
                actions.append(Action(f"unused {slot}"))
            else:
                name = f"{verb} {self.labels[aim]} {slot}"
                actions.append(Action(name, target=int(self.entity[aim])))
        return tuple(actions)

    def _make_spec(self) -> Spec:
        field, (friend_shield, foe_shield, code) = self._field, self.entries
        allies, enemies = field.friends.shape[1], field.foes.shape[1]
        seats: list[Seat] = []
        for side, facing in enumerate((1, -1) if field.duel else (1,)):
            layout = self._layout(facing)
            size = sum(len(slot.columns) for slot in layout.slots)
            for slot in range(allies):
                actions = self._actions(len(seats), facing)
                seats.append(Seat(f"{SEAT_NAMES[side]}_{slot}", ROLE, size, actions, layout, side))
        # Every unit has hit points and a place; a seat adds its readiness and its last action.
        state_size = allies * (3 + friend_shield + code) + enemies * (3 + foe_shield + code)
        state_size += len(seats) + field.aims.size
        return Spec(
            tuple(seats),
            self._rules.horizon,
            state_size,
            common_reward=True,
            has_outcome=True,
            mirrored=field.duel,
        )

"""The shape of a game: its seats, what they see and do, and how they are scored."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from arena.envs.layout import Layout


@dataclass(frozen=True)
class Action:
    """The meaning of a discrete action, or of one dimension of a continuous one."""

    name: str
    direction: tuple[float, float] | None = None
    """The way it moves the agent in the scene."""
    target: int | None = None
    """The scene entity that it is aimed at."""
    area: tuple[float, float, float, float] | None = None
    """Where to click for it: left, top, right and bottom, as fractions of the scene's image."""


@dataclass(frozen=True)
class ObsPart:
    """One key of a Dict observation."""

    key: str
    size: int
    first: int | None = None
    """If it is a Discrete value, and so one-hot: the value that its first column stands for."""


@dataclass(frozen=True)
class Seat:
    name: str
    role: str
    """Seats of one role have the same shapes, and one policy can play any of them."""
    obs_size: int
    actions: tuple[Action, ...]
    layout: Layout | None = None
    side: int = 0
    """A game with more than one side is adversarial."""
    scripted: bool = False
    """Whether the scenario's script plays this seat unless someone asks for it."""
    obs_shape: tuple[int, ...] | None = None
    """The observation's shape before it was flattened, with channels last. None: a vector."""
    obs_parts: tuple[ObsPart, ...] = ()
    """If the observation was a Dict: its keys, in the order of their columns."""
    action_parts: tuple[int, ...] = ()
    """If the action was MultiDiscrete: each part's size. Each combination is one action here."""
    shown_action: int | None = None
    """In a game for two: the column at which the other's last action begins, if shown one-hot."""
    varying: tuple[int, ...] | None = None
    """The ascending columns that tell everything: the rest are constant, or repeat one of these.
    None: all of them."""


@dataclass(frozen=True)
class Spec:
    """Arrays are padded with zeros on the right to the widest seat's `obs_size` and actions."""

    seats: tuple[Seat, ...]
    horizon: int
    """No episode is longer."""
    state_size: int
    bounds: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    """The lowest and highest value of each dimension of a continuous action. None: discrete."""
    common_reward: bool = False
    """Whether the seats of a side all get the same reward, which counts once."""
    turn_based: bool = False
    """Whether seats wait for their turns. A step is then one move."""
    has_outcome: bool = False
    """Whether episodes are won and lost."""
    mirrored: bool = False
    """Whether this is a duel: two equal sides, each of which sees itself as the first."""
    events: tuple[str, ...] = ()
    """The names of the deeds that `BatchEnv.events` counts."""

    @property
    def continuous(self) -> bool:
        return self.bounds is not None

    @property
    def duel(self) -> bool:
        """Whether one entrant meets one other, and either could take either side."""
        pair = self.sides.tolist() == [0, 1] and len(self.roles) == 1
        return self.mirrored or pair

    @cached_property
    def obs_size(self) -> int:
        return max(seat.obs_size for seat in self.seats)

    @cached_property
    def action_size(self) -> int:
        return max(len(seat.actions) for seat in self.seats)

    @cached_property
    def roles(self) -> dict[str, list[int]]:
        """The seats of each role."""
        roles: dict[str, list[int]] = {}
        for index, seat in enumerate(self.seats):
            roles.setdefault(seat.role, []).append(index)
        return roles

    @cached_property
    def open_roles(self) -> dict[str, list[int]]:
        """The roles that entrants play by default."""
        return {
            role: seats for role, seats in self.roles.items() if not self.seats[seats[0]].scripted
        }

    @cached_property
    def open_seats(self) -> tuple[int, ...]:
        """The seats that entrants play by default."""
        return tuple(index for index, seat in enumerate(self.seats) if not seat.scripted)

    @cached_property
    def sides(self) -> np.ndarray:
        """int64 [N]: each seat's side."""
        return np.array([seat.side for seat in self.seats])

    @cached_property
    def seat_inputs(self) -> np.ndarray:
        """int64 [N]: the index that a policy is given for each seat."""
        count = len(self.seats)
        return np.arange(count) % (count // 2 if self.mirrored else count)

    @cached_property
    def own_actions(self) -> np.ndarray:
        """bool [N, A]: each seat's actions, without the padding."""
        return np.arange(self.action_size) < [[len(seat.actions)] for seat in self.seats]

    def blank_actions(self, rows: int, discrete_value: int) -> np.ndarray:
        """float32 [rows, A] of zeros, or int64 [rows] of `discrete_value`."""
        if self.continuous:
            return np.zeros((rows, self.action_size), np.float32)
        return np.full(rows, discrete_value, np.int64)

    def team_return(self, returns: np.ndarray) -> np.ndarray:
        """[...] from `returns` [..., N]: the sum over open seats, or the common reward once."""
        return joint_return(returns, self.open_seats, self.common_reward)

    def held_return(self, returns: np.ndarray, held: np.ndarray) -> np.ndarray:
        """[B]: the `joint_return` of each episode's own seats. Both arguments are [B, N]."""
        if self.common_reward:
            return returns[np.arange(len(held)), held.argmax(axis=1)]
        return (returns * held).sum(axis=1)

    def in_roles(self, roles: Collection[str]) -> np.ndarray:
        """bool [N]: the seats of `roles`."""
        return np.array([seat.role in roles for seat in self.seats])

    def seats_taken(self, roles: Collection[str]) -> np.ndarray:
        """bool [N]: where a player of `roles` sits. It takes scripted seats only if it must."""
        return self.in_roles(self.open_roles.keys() & roles or roles)

    def adversarial(self, seats: Sequence[int]) -> bool:
        """Whether `seats` are on more than one side."""
        return len({self.seats[seat].side for seat in seats}) > 1

    def stations(self, seats: Sequence[int], whole_side: bool) -> tuple[tuple[int, ...], ...]:
        """What one player may hold of `seats` beside co-players: each alone, or each side's."""
        if not whole_side:
            return tuple((seat,) for seat in seats)
        sides = sorted({self.seats[seat].side for seat in seats})
        return tuple(tuple(seat for seat in seats if self.sides[seat] == side) for side in sides)

    def station_masks(self, stations: Sequence[Sequence[int]]) -> np.ndarray:
        """bool [stations, N]: the seats of each."""
        return np.array([np.isin(range(len(self.seats)), station) for station in stations])

    def modelled_count(self, seat: int) -> int:
        """K, the number of others that `seat` makes predictions about, without a duel's enemy."""
        layout = self.seats[seat].layout
        return len(layout.agent_slots if layout and layout.anonymous else self.modelled_seats(seat))

    def modelled_seats(
        self, seat: int, slots: np.ndarray | None = None, count: int = 0
    ) -> np.ndarray:
        """int64 [..., K]: the seat that each of `seat`'s predictions is about, or -1.

        These are the other seats in order. In a duel they are those of its own side, and then the
        enemy's if the `count` of its predictions has room for them. Where neighbours are
        anonymous they are whoever fills its agent slots, read from `slots` [..., N, M].
        """
        own = self.seats[seat]
        if own.layout is not None and own.layout.anonymous:
            assert slots is not None
            return slots[..., seat, :][..., own.layout.agent_slots]
        others = [
            index
            for index, other in enumerate(self.seats)
            if index != seat and (other.side == own.side or not self.mirrored)
        ]
        if self.mirrored and count >= len(self.seats) - 1:
            others += np.flatnonzero(self.sides != own.side).tolist()
        batch = () if slots is None else slots.shape[:-2]
        return np.broadcast_to(np.array(others, np.int64), (*batch, len(others)))


def side_outcome(side: np.ndarray | int, outcome: np.ndarray | float) -> np.ndarray:
    """1 if `side` won, 0.5 for a draw, otherwise 0, from the `outcome` for side 0."""
    return np.where(side == 0, outcome, 1 - outcome)


def joint_return(returns: np.ndarray, seats: Sequence[int], common_reward: bool) -> np.ndarray:
    """[...] from `returns` [..., N]: the sum over `seats`, or their common reward counted once."""
    return returns[..., seats[0]] if common_reward else returns[..., list(seats)].sum(axis=-1)
